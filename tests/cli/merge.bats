#!/usr/bin/env bats
# Combining sets.

load common
load running

# bitmap FILE KEY...
bitmap() {
    printf '%s\n' "${@:2}" | mmbits build --bitmap -o "$1"
}

# holds FILE RANGE...
holds() {
    try 0 list --ranges "$1" && prints "${@:2}"
}

# shards_equal_whole LIST KIND...
shards_equal_whole() {
    local kind shard
    # Some addresses come again in other shards, so that counts must be summed.
    { cat "$1" && tail -n 9001 "$1" && tail -n 501 "$1"; } >all
    split --number=r/4 all shard-
    for kind in "${@:2}"; do
        mmbits build "--$kind" --keys ip --field 1 -o "$kind" all
        for shard in a b c d; do
            mmbits build --like "$kind" --field 1 -o "$kind-$shard" "shard-a$shard"
        done
        try 0 merge -o "$kind-merged" "$kind"-{a,b,c,d}
        same_bytes "$kind" "$kind-merged"
    done
}

@test "four shards of ipsum merge into the bytes of one build, for filters" {
    need_data
    shards_equal_whole "$DATA/ipsum.txt" bloom counting
}

@test "so do bitmaps and tallies" {
    need_data
    work_in_memory
    shards_equal_whole "$DATA/ipsum.txt" bitmap tally
}

@test "each operation on three bitmaps" {
    bitmap a 1-10 3000000
    bitmap b 5-15
    bitmap c 8-20 9000000
    mmbits merge -o out a b c
    holds out 1-20 3000000-3000000 9000000-9000000
    mmbits merge --intersect -o out a b c
    holds out 8-10
    mmbits merge --diff -o out a b c
    holds out 1-4 3000000-3000000
    mmbits merge --xor --threads 1 -o out a b c
    holds out 1-4 8-10 16-20 3000000-3000000 9000000-9000000
}

@test "a filter merged with itself does not double its count" {
    keys 1 10000 | mmbits build -o set
    try 0 merge -o twice set set
    cmp set twice
}

@test "an intersection of filters keeps every common key" {
    keys 1 6000 | mmbits build --capacity 10K -o a
    keys 4001 10000 | mmbits build --like a -o b
    try 0 merge --intersect -o both a b
    equal "$(keys 4001 6000 | mmbits filter -c both)" 2000
    between "$(keys 1 10000 | mmbits filter -c both)" 2000 2020
}

@test "disjoint filters are estimated to share next to nothing, and their intersection has no count" {
    keys 1 100000 | mmbits build --capacity 100K -o a
    keys 100001 200000 | mmbits build --like a -o b
    try 0 merge --dry-run --intersect a b
    shows 'about +[0-9]{1,3}  \(intersection\)'

    mmbits merge --intersect -o both a b
    mmbits add both -e more
    equal "$(fact both count)" null
    try 0 info both
    shows 'count: +unknown .*intersection'
    shows 'room left: +about 6[0-9],[0-9]{3} keys'
    try 0 dump both --length 24
    shows 'optional flags +intersected'
    try 0 merge --dry-run a both
    shows 'about [0-9,]+  a'
    shows 'unknown  both'
    shows 'unknown  \(union\)'

    keys 200001 300000 | mmbits build --like both -o c
    between "$(fact c count)" 99000 101000
    refused 'full: its capacity of 100000 is used up' merge -o out both c
}

@test "{0} with 0-4294901760 counts 4,294,901,761" {
    bitmap a 0
    bitmap b 0-4294901760
    try 0 merge -o out a b
    equal "$(fact out count)" 4294901761
}

@test "a mismatch names the field and its option" {
    mmbits build -o a -e 1 --capacity 1000
    differs() {
        mmbits build --force -o b -e 1 "${@:2}"
        refused "$1" merge -o out a b
    }
    differs 'seed.*--seed' --capacity 1000 --seed 7
    differs 'key rule.*--keys' --capacity 1000 --keys int
    differs 'key rule.*--ignore-case' --capacity 1000 --ignore-case
    differs 'target fpr.*--fpr' --capacity 1000 --fpr 0.01
    differs 'kind.*--like' --bitmap
    mmbits build --force -o a -e 1 --bitmap
    differs 'span.*--span' --bitmap --span 0:99
    folder_holds a b
}

@test "the capacity advised for parts of different sizes lets them merge" {
    keys 1 20000 | tee one | mmbits build -o a
    keys 20001 70000 | tee two | mmbits build -o b
    refused 'differ in capacity.*--capacity' merge -o out a b
    # shellcheck disable=SC2154 # `run` sets it.
    [[ $stderr =~ one\ capacity\ of\ ([0-9]+) ]]
    mmbits build -o a one --capacity "${BASH_REMATCH[1]}"
    mmbits build -o b two --like a
    try 0 merge -o out a b
    equal "$(mmbits filter -c out one two)" 70000
}

@test "a union that would be full is refused, and a dry run still counts it" {
    keys 1 10000 | mmbits build -o a
    keys 10001 20000 | mmbits build --like a -o b
    refused 'full.*--capacity' merge -o out a b
    try 2 merge --dry-run a b
    says full
    [[ $output =~ about\ (19|20),[0-9]{3}\ \ \(union\) ]]
    folder_holds a b
}

@test "--dry-run counts and writes nothing" {
    bitmap a 1-2000
    bitmap b 1901-2100
    try 0 merge --dry-run --diff -o out a b
    prints '2,000  a' '  200  b' '1,900  (difference)'
    folder_holds a b
}

@test "an operation that the kind lacks is refused, as are two at once" {
    for kind in bloom counting tally; do
        mmbits build "--$kind" -o "$kind" -e 1
        refused union merge --diff -o out "$kind" "$kind"
        refused union merge --xor -o out "$kind" "$kind"
    done
    refused union merge --intersect -o out counting counting
    refused 'only one' merge --union --xor -o out bloom bloom
    refused -o merge bloom bloom
    refused 'absent.*no such file' merge -o out bloom absent
    folder_holds bloom counting tally
}

@test "the output may be an input, and only an empty union needs --force" {
    bitmap a 1-5
    bitmap b 4-9
    try 0 merge -o a a b
    holds a 1-9
    try 0 merge --diff -o b a b
    holds b 1-3
    try 0 merge --xor -o a a a
    equal "$(fact a count)" 0
    refused --force merge -o b a a
    holds b 1-3
}

@test "a live input gives a sealed result, and its writer goes on" {
    bitmap live 1
    bitmap other 5
    start dedup live
    send 2
    receive 2
    try 0 merge -o result live other
    refused --wait merge --wait 0 -o live live other
    send 3
    receive 3
    finish 0
    try 0 verify result
    holds result 1-2 5-5
    holds live 1-3
}

@test "an abandoned input merges with all its keys" {
    bitmap set 1
    abandon set 2
    try 0 merge -o result set
    bitmap expected 1-2
    cmp result expected
}

@test "a damaged input is named, and the old output stays" {
    bitmap good 1
    bitmap bad 5
    cp good out
    unhex 01 | overwrite bad $(($(size_of bad) - 1))
    for option in --union --intersect --diff --xor --dry-run; do
        refused 'bad: .*(damaged|checksum)' merge "$option" -o out good bad
    done
    cmp good out
    folder_holds bad good out
}

@test "1,500 inputs pass a soft limit on descriptors, and a hard one is explained" {
    (($(ulimit -Hn) >= 2048)) || skip "the hard limit on open files is too low"
    mmbits build --tally --span 0:99 -o once -e 7
    mmbits build --like once -o filler -e 1
    tee part-{1..750} <filler >/dev/null
    tee part-{751..1499} <filler >/dev/null
    mv once part-1500
    (ulimit -Sn 256 && mmbits merge -o out part-{1..1500})
    try 0 list --counts out
    prints $'3+\t1' $'1\t7'
    mmbits() { (ulimit -n 256 && command mmbits "$@"); }
    refused 'ulimit -n' merge -o out part-{1..1500}
}
