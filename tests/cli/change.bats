#!/usr/bin/env bats
# create, add, remove and dedup, one process at a time.
# `run` sets $stderr:
# shellcheck disable=SC2154

load common

@test "create makes an empty, sealed set of each kind" {
    mmbits create bloom --capacity 100
    mmbits create counting --counting --capacity 100
    mmbits create bitmap --bitmap
    mmbits create tally --tally
    for kind in bloom counting bitmap tally; do
        equal "$(fact "$kind" kind)" "$kind"
        try 0 verify "$kind"
        try 1 has "$kind" 1
    done
}

@test "create refuses what it cannot make, and leaves nothing behind" {
    refused --capacity create set --bloom
    refused --capacity create set --counting
    refused 'capacity.*tally' create set --tally --capacity 5
    refused 'only one' create set --tally --counting
    refused 'standard output' create - --bitmap
    refused 'absent.*no such file' create absent/set --bitmap
    for command in add remove dedup; do
        refused 'set.*no such file.*mmbits create' "$command" set -e 1
    done
    folder_holds
}

@test "create never replaces a file" {
    mmbits build -o set -e key
    cp set copy
    refused 'set: exists' create set --capacity 10
    [[ $stderr != *--force* ]]
    cmp set copy
    folder_holds copy set
}

@test "a bitmap takes values, ranges and raw integers, and gives them back" {
    mmbits create set --bitmap
    mmbits add set -e 1-9 -e 4000000000
    unhex 0b0000000c000000 | mmbits add set --binary u32le
    unhex 0c000000 | mmbits remove set --binary u32le
    try 0 remove set -e 3-5 -e 100
    says '1 key was not in the set'
    try 0 list --ranges set
    prints 1-2 6-9 11-11 4000000000-4000000000
    try 0 verify set
}

@test "--binary needs a set of integers" {
    mmbits create set --capacity 10
    refused 'set: holds text' add set --binary u32le /dev/null
}

@test "a full filter says how many keys went in, keeps them and is sealed" {
    keys 1 1000000 >input
    mmbits create set --capacity 1000
    refused 'full.*--grow --from set' add set input
    [[ $stderr =~ ([0-9]+)\ keys\ went\ in$ ]]
    count=${BASH_REMATCH[1]}
    between "$count" 1000 5000
    head -n "$count" input | mmbits build --like set -o expected
    cmp set expected
}

@test "a writer applies exactly the lines before the first invalid one" {
    { seq 1 500000 && echo oops && seq 500001 900000; } >input
    mmbits create set --bitmap
    refused 'input:500001:' add set input
    says '500000 keys went in'
    equal "$(mmbits list --ranges set)" 1-500000

    mmbits add set -e 1-900000
    refused 'input:500001:' remove set input
    says '500000 keys came out'
    equal "$(mmbits list --ranges set)" 500001-900000

    try 2 dedup set input
    equal "$(wc -l <<<"$output")" 500000
    try 0 verify set
}

@test "a line without the field stops a writer there too" {
    mmbits create set --bitmap
    refused ':2: .*no field 2' add set --field 2 <<<$'a 1\nb\nc 3'
    equal "$(mmbits list set)" 1
}

@test "--skip-invalid goes on, and applies no key twice" {
    mmbits create set --tally --span 0:9
    try 0 add set --skip-invalid <<<$'1\nx\n2\n10\n2'
    says 'skipped 2'
    try 0 list --counts set
    prints $'1\t1' $'2\t2'
}

@test "dedup prints each new key's first line, and remembers it" {
    mmbits create set --capacity 100
    try 0 dedup set --field 2 --skip-invalid <<<$'1 a\n2 b\nshort\n3 a\n4 c'
    prints '1 a' '2 b' '4 c'
    try 0 dedup set -e a -e d
    prints d
    try 0 dedup set -e d
    prints ''
    refused 'field all' dedup set --field all -e e
}

@test "dedup passes on raw integers" {
    mmbits create set --bitmap
    unhex 010000000200000001000000 | mmbits dedup set --binary u32le >new
    unhex 0100000002000000 | cmp - new
}

@test "dedup prints every line that it added before the filter filled" {
    mmbits create set --capacity 1000
    keys 1 100000 >input
    try 2 dedup set input
    says full
    mmbits build --like set -o expected <<<"$output"
    cmp set expected
}

@test "repair leaves a sealed file alone, damaged or not" {
    mmbits build --bitmap -o set -e 5
    cp set copy
    try 0 repair set
    prints 'set: already sealed, and no damage found'
    cmp set copy

    unhex 01 | overwrite set $(($(size_of set) - 1))
    cp set copy
    refused 'set: damaged' repair set
    refused damaged add set -e 6
    cmp set copy
}
