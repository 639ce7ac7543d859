#!/usr/bin/env bats
# Building: parameters, sizes and memory.

load common

@test "the default is a Bloom filter of text, built silently" {
    try 0 build -o set -e key
    prints ""
    equal "${stderr:-}" ""
    equal "$(fact set '| [.kind, .keys, .target_fpr] | join(" ")')" "bloom text 0.001"
}

@test "120,430 keys size their own filter, which meets its error rate" {
    keys 1 120430 | mmbits build -o set
    equal "$(keys 1 120430 | mmbits filter -c set)" 120430
    between "$(keys 120431 1120430 | mmbits filter -c set)" 500 1200
    between "$(fact set bits)" $((120430 * 15)) $((120430 * 17))
}

@test "tiny filters meet their error rate" {
    keys 1001 201000 >others
    for count in 5 100 1000; do
        keys 1 "$count" | mmbits build -o set
        equal "$(keys 1 "$count" | mmbits filter -c set)" "$count"
        between "$(mmbits filter -c set others)" 0 265
    done
}

@test "a million keys for a capacity of 1,000 are refused, naming the fix" {
    mmbits build -o set -e old
    cp set copy
    refused full build -o set --capacity 1000 < <(keys 1 1000000)
    says --capacity
    cmp set copy
    folder_holds copy set
}

@test "a capacity has three spellings" {
    for capacity in 1000000 1e6 1M; do
        mmbits build -o set -e key --capacity "$capacity"
        equal "$(fact set capacity)" 1000000
    done
}

@test "a filter above 4 GiB holds one key and no others" {
    mmbits build -o set -e key-0 --capacity 2.5e9
    (($(size_of set) > 4 << 30))
    try 0 filter set < <(keys 0 1000)
    prints key-0
}

@test "empty input gives a valid file that matches nothing" {
    for kind in bloom bitmap; do
        mmbits build "--$kind" -o "$kind" </dev/null
        mmbits verify "$kind"
        equal "$(fact "$kind" count)" 0
        try 1 filter "$kind" < <(seq 0 1000)
    done
}

@test "the whole IPv4 space counts 4,294,967,296, as a block or as a range" {
    mmbits build --bitmap --keys ip -o set -e 0.0.0.0/0
    equal "$(fact set count)" 4294967296
    try 0 has set 0.0.0.0 255.255.255.255
    rm set
    mmbits build --bitmap -o set -e 0-4294967295
    equal "$(fact set count)" 4294967296
    try 0 has set 0 4294967295
}

@test "--span sets both ends, and a value outside it stops the build" {
    mmbits build --bitmap --span -10:10 -o set -e -10 -e 10
    equal "$(fact set bits)" 21
    refused 'span' build --bitmap --span -10:10 -o other -e 11
    refused 'span' build --bitmap -o other -e -1
    folder_holds set
}

@test "a seed is reproducible unless it is random" {
    for name in a b; do
        mmbits build -o "fixed-$name" -e key --seed 7
        mmbits build -o "random-$name" -e key --seed random
    done
    cmp fixed-a fixed-b
    run -1 cmp random-a random-b
    try 0 has random-a key
}

@test "--like copies every parameter" {
    mmbits build -o filter -e Key --capacity 5000 --fpr 1e-5 --seed random --ignore-case
    mmbits build -o like-filter -e kEY --like filter
    cmp filter like-filter
    mmbits build -o bitmap -e -3 --bitmap --span -5:5
    mmbits build -o like-bitmap -e -3 --like bitmap
    cmp bitmap like-bitmap
}

@test "order, repeats and the split into files do not change the bytes" {
    keys 1 50000 | mmbits build -o plain
    keys 20000 50000 | tac >late
    keys 1 30000 | mmbits build -o mixed late - -e key-7
    cmp plain mixed
}

@test "every SIMD level gives the same bytes and answers" {
    seq 1 7 1400000 >input
    seq 1 300000 >queries
    for options in '--fpr 1e-2' '--fpr 1e-4 --ignore-case' '--fpr 1e-9 --keys int' --bitmap; do
        for level in scalar avx2 avx512; do
            # shellcheck disable=SC2086 # Several options.
            MMBITS_SIMD=$level mmbits build --force -o "$level" $options input
            MMBITS_SIMD=$level mmbits filter scalar queries >"$level.out"
            cmp scalar "$level"
            cmp scalar.out "$level.out"
        done
    done
}

# Builds from standard input, and compares with a build that has all the memory it wants.
build_within_32_mib() {
    cat >input
    mkdir spill
    command time --format=%M --output=peak \
        mmbits build -o tight --memory 32M --temp-dir spill "$@" input
    mmbits build -o roomy "$@" input
    cmp tight roomy
    rmdir spill
    # A sanitizer's own memory is in the peak.
    is_sanitized || between "$(<peak)" 0 $((32 << 10))
}

@test "a self-sized filter keeps to --memory" {
    seq 6000000 | build_within_32_mib
}

@test "a filter larger than --memory keeps to it" {
    seq 6000000 | build_within_32_mib --capacity 40M
}

@test "a bitmap larger than --memory keeps to it" {
    seq 0 61 600000000 | build_within_32_mib --bitmap
}
