#!/usr/bin/env bats
# top, occurs and the set operations: known answers, pipes, and the approximate intersection.

load common
load jobs

TAB=$'\t'

@test "the access log has 1,753 clients, 680 of them seen once" {
    need_data
    local log=$DATA/apache_access.log rule
    for rule in ip text; do
        equal "$(mmbits occurs --min 1 --keys $rule --field 1 "$log" | wc -l)" 1753
        equal "$(mmbits occurs --max 1 --keys $rule --field 1 "$log" | wc -l)" 680
        equal "$(mmbits occurs --max 2 --keys $rule --field 1 "$log" | wc -l)" 1004
        try 0 top -n 3 --keys $rule --field 1 "$log"
        equal "${lines[0]}" "482${TAB}66.249.73.135"
        equal "$(cut -f 1 <<<"$output" | xargs)" "482 364 357"
    done
    equal "$(mmbits occurs --min 1 --field 7 "$log" | wc -l)" 1498
    equal "$(mmbits top -n 1 --field 7 "$log")" "807$TAB/favicon.ico"
}

@test "the lists of domains share 7,842, and the census columns 245" {
    need_data
    local domains=("$DATA"/domains_{small,large}.txt)
    equal "$(mmbits intersect "${domains[@]}" | wc -l)" 7842
    equal "$(mmbits union "${domains[@]}" | wc -l)" 75181
    equal "$(mmbits diff "${domains[@]}" | wc -l)" 493
    equal "$(mmbits xor "${domains[@]}" | wc -l)" $((75181 - 7842))
    between "$(mmbits intersect --approx "${domains[1]}" "${domains[0]}" | wc -l)" 7842 7847

    local census=(--keys int --field all --delimiter ',' "$DATA"/census1881.csv6{3,8}.txt)
    equal "$(mmbits intersect "${census[@]}" | wc -l)" 245
    equal "$(mmbits union "${census[@]}" | wc -l)" 128168
}

@test "ties in top are in the order of the key rule" {
    try 0 top -n 4 < <(printf '%s\n' é b ab z a z B)
    prints "2${TAB}z" "1${TAB}B" "1${TAB}a" "1${TAB}ab"
    try 0 top -n 4 --keys int < <(printf '%s\n' 10 4294967296 9 -1 -20)
    prints "1$TAB-20" "1$TAB-1" "1${TAB}9" "1${TAB}10"
    try 0 top --keys ip < <(printf '%s\n' ::1 10.0.0.1 9.0.0.1)
    prints "1${TAB}9.0.0.1" "1${TAB}10.0.0.1" "1$TAB::1"
}

@test "integers at the edges of 32 and 64 bits stay apart, and ascend" {
    local edges=(-9223372036854775808 -4294967296 -1 0 2147483648 4294967295 4294967296
        9223372036854775807)
    try 0 occurs --max 1 --keys int < <(printf '%s\n' "${edges[@]}" | tac)
    prints "${edges[@]}"
}

@test "integers of every length are printed as they were given" {
    local power
    for ((power = 10; power <= 10 ** 17; power *= 10)); do
        printf '%s\n' $((power - 1)) $power $((-power)) $((1 - power)) $((power * 9 + 1))
    done | sort -n >numbers
    mmbits occurs --keys int --max 1 numbers | cmp - numbers
}

@test "an empty result is exit 1" {
    keys 1 3 >a
    try 1 top /dev/null
    try 1 occurs --min 2 a
    try 1 intersect a /dev/null
    try 1 intersect --approx /dev/null a
    try 1 union /dev/null /dev/null
    try 1 diff a a
    try 1 xor a a
    prints ""
}

@test "either side may be a pipe" {
    try 0 diff --keys int - <(seq 3 9) < <(seq 5)
    prints 1 2
    try 0 diff --keys int <(seq 3 7) - < <(seq 5)
    prints 6 7
    try 0 intersect --approx --fpr 1e-9 <(seq 5) - < <(printf '%s\n' 4 9 4)
    prints 4 4
}

# approximates MEMBERS FPR MOST_NON_MEMBERS: of 200,000 non-members, with every tenth member asked.
approximates() {
    seq "$1" >a
    seq 1 10 "$1" >asked
    seq -200000 -1 | cat - asked >b
    within_32m intersect --approx --keys int --fpr "$2" a b >passed
    equal "$(stat_of spilled)" 0
    grep -v '^-' passed | sort -n | cmp - asked
    between "$(grep -c '^-' passed)" 0 "$3"
}

@test "--approx misses nothing and keeps to --fpr in one pass" {
    approximates 50000 0.01 2180
    approximates 1000000 0.001 260
}

@test "--approx takes several passes over files, and on a pipe names the memory for one" {
    # At 45 bits a key, these take 32 MiB.
    approximates 6000000 1e-9 0
    local job=(intersect --approx --keys int --fpr 1e-9) needed
    refused 'memory' "${job[@]}" --memory 32M a - < <(cat b)
    refused '--memory [0-9]+M' "${job[@]}" --memory 32M - b < <(cat a)
    # shellcheck disable=SC2154
    needed=$(grep -oE -- '--memory [0-9]+M' <<<"$stderr" | tail -n 1)
    mmbits "${job[@]}" --memory "${needed#* }" - b < <(cat a) | sort -n | cmp - asked
}
