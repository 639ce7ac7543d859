#!/usr/bin/env bats
# The exact jobs keep to their memory, and leave no temporary file.

load common
load jobs
load mounts
load running

# long_key LETTER SIZE
long_key() {
    head -c "$2" /dev/zero | tr '\0' "$1"
    echo
}

@test "distinct text keys fit 32M" {
    wide_keys 1 600000 >a
    within_32m occurs --max 1 < <(cat a) >once
    spilled
    sort once | cmp - a
    within_32m intersect a <(wide_keys 500001 700000) >both
    sort both | cmp - <(tail -n 100000 a)
}

@test "a list is intersected with a far longer input with no spill, in either order" {
    wide_keys 599001 601000 >list
    wide_keys 1 600000 >long
    within_32m intersect list - < <(cat long) >both
    equal "$(stat_of spilled)" 0
    sort both | cmp - <(head -n 1000 list)

    within_32m intersect - list < <(cat long) >both
    equal "$(stat_of spilled)" 0
    sort both | cmp - <(head -n 1000 list)

    within_32m intersect long list >both
    equal "$(stat_of spilled)" 0
    sort both | cmp - <(head -n 1000 list)

    within_32m diff list long >only
    equal "$(stat_of spilled)" 0
    sort only | cmp - <(tail -n 1000 list)

    within_32m diff long list >only
    sort only | cmp - <(head -n 599000 long)
}

@test "a list stays first beside a file that only looks as if it fits" {
    wide_keys 1 2000 >list
    wide_keys 1 250000 >long
    within_32m intersect - long < <(cat list) >both
    equal "$(stat_of spilled)" 0
    sort both | cmp - list

    yes "$(head -n 1 list)" | head -n 400000 | zstd -1 >long.zst
    within_32m intersect list long.zst >both
    equal "$(stat_of spilled)" 0
    head -n 1 list | cmp - both
}

@test "short keys fit 32M, whether or not their index does" {
    local count
    seq 2 2 3000000 >even
    for count in 400000 500000 550000 600000 700000; do
        within_32m diff <(seq "$count") even >odd
        sort -n odd | cmp - <(seq 1 2 "$count")
    done
}

@test "distinct integers fit 32M, narrow or wide" {
    local first
    for first in 0 5000000000; do
        seq $first $((first + 4000000)) >a
        within_32m occurs --max 1 --keys int < <(tac a) >once
        cmp once a
    done
}

@test "one key repeated fits 32M" {
    local rule
    for rule in text int; do
        within_32m top --keys $rule < <(yes 1234567890 | head -n 10000000) >counts
        equal "$(<counts)" $'10000000\t1234567890'
    done
}

@test "keys of nearly a sixteenth of the budget fit 32M" {
    local letter
    for letter in {a..t}; do
        long_key "$letter" 2090000
    done >long
    within_32m occurs --min 2 --max 2 long long >twice
    sort twice | cmp - long
    within_32m top -n 2 long <(tail -n 1 long) >counts
    equal "$(cut -c 1-3 counts)" $'2\tt\n1\ta'
}

@test "a longer key is refused, with a budget that takes it" {
    long_key a $((3 << 20)) >long
    refused '48 ?M' top --memory 32M long
    mmbits occurs --max 1 --memory 48M long | cmp - long
}

holds_temporary_file() {
    find "/proc/$1/fd" -lname "$(pwd -P)/spill/*" | grep .
}

@test "kill -9 leaves nothing in the temporary folder" {
    mkdir spill
    start top --memory 32M --temp-dir spill
    # shellcheck disable=SC2154
    wide_keys 1 600000 >&"$to"
    # shellcheck disable=SC2154
    eventually holds_temporary_file "$running"
    kill -KILL "$running"
    finish 137
    equal "$(ls -A spill)" ""
}

@test "a full temporary folder is exit 2, with no partial answer" {
    local mount=(mount --types tmpfs --options size=1m tmpfs spill)
    need_mounts
    mkdir spill
    wide_keys 1 600000 >a
    # shellcheck disable=SC2154
    run -2 --separate-stderr "${private[@]}" \
        sh -c "${mount[*]} && exec mmbits top --memory 32M --temp-dir spill a"
    says spill 'no space'
    prints ""
}

@test "a temporary folder that cannot take the spill is exit 2" {
    wide_keys 1 600000 >a
    refused 'missing' top --memory 32M --temp-dir missing a
    ulimit -f 64
    refused 'too large' top --memory 32M --temp-dir . a
}
