#!/usr/bin/env bats
# -c, which has a job print only the number of keys in its answer.

load common

# counts NUMBER ARGUMENT...: -c prints that, and the job without it as many lines.
counts() {
    try $(($1 == 0)) "${@:2}" -c && prints "$1" && equal "$(mmbits "${@:2}" | wc -l)" "$1"
}

@test "each job counts each key once, under every method" {
    { seq 1 30000 && seq 1 100; } >a
    { seq 20001 70000 && seq 20001 20007; } >b
    sed 's/$/000000000000/' a >wide-a
    sed 's/$/000000000000/' b >wide-b
    for case in text: int: int:wide-; do
        local rule=(--keys "${case%:*}") a=${case#*:}a b=${case#*:}b
        counts 10000 intersect "${rule[@]}" "$a" "$b"
        counts 70000 union "${rule[@]}" "$a" "$b"
        counts 20000 diff "${rule[@]}" "$a" "$b"
        counts 60000 xor "${rule[@]}" "$a" "$b"
        counts 30000 occurs "${rule[@]}" "$a"
        counts 7 occurs "${rule[@]}" --min 3 "$a" "$b"
    done
}

@test "an empty answer is 0 with status 1, and a failure has no count" {
    echo 1 >a
    echo 2 >b
    counts 0 intersect a b
    counts 0 intersect --approx a b
    counts 0 xor a a
    counts 0 occurs --min 2 a
    echo bad >>b
    refused bad union -c --keys int a b
    refused bad intersect -c --approx --keys int a b
}

@test "the approximate count has the repeats, and adds up over passes" {
    seq 1 10 >a
    printf '%s\n' 3 3 4 11 >b
    counts 3 intersect --approx a b

    seq 1 5000000 >a
    seq 4990001 5010000 >b
    local tight=(intersect --approx --fpr 1e-9 --memory 32M)
    refused passes "${tight[@]}" -c - b < <(cat a)
    try 0 "${tight[@]}" -c a b
    prints 10000
}

@test "--count is -c, but in occurs is short for --counts" {
    printf '%s\n' x x >a
    for job in intersect union; do
        try 0 "$job" --count a a
        prints 1
    done
    try 0 occurs --count a
    prints $'2\tx'
    try 0 occurs --total a
    prints 1
    refused '-c .*--counts' occurs -c --counts a
}
