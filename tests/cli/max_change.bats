#!/usr/bin/env bats
# build refuses to replace a set with a far smaller one.

load common

# addresses COUNT: that many, with no two neighbours.
addresses() {
    awk -v count="$1" 'BEGIN { for (i = 0; i < count; i++) print "10." int(i / 32768) "." int(i / 128) % 256 "." i % 128 * 2 }'
}

@test "the first 29 of 36,974 addresses do not replace the list, until the advice is followed" {
    addresses 36974 >whole
    head -n 29 whole >short
    for kind in bloom counting bitmap tally; do
        mmbits build "--$kind" --keys ip -o "$kind" whole
        cp "$kind" copy
        refused "$kind: has (about 3[67][0-9]{3} keys|36974 (ranges|values)) and the new set only (about )?29," \
            build "--$kind" --keys ip -o "$kind" short
        says 'not replaced; --force replaces it'
        cmp "$kind" copy
        try 0 build "--$kind" --keys ip -o "$kind" short --force
        equal "$(fact "$kind" count)" 29
    done
}

@test "--max-change sets the factor" {
    addresses 4000 | mmbits build --bitmap --keys ip -o set
    refused 'over 1.5 times fewer' build --like set -o set --max-change 1.5 < <(addresses 2000)
    refused 'over 10 times fewer' build --like set -o set < <(addresses 399)
    try 0 build --like set -o set --max-change 100 < <(addresses 40)
    for factor in 0 0.9 -1 nan many ''; do
        refused 'max-change.*at least 1' build --like set -o set --max-change "$factor" -e 10.0.0.1
    done
}

@test "a bitmap's entries are its ranges, however wide" {
    addresses 2000 | mmbits build --bitmap --keys ip -o set -e 1.0.0.0/8 -
    refused 'has 2001 ranges and the new set only 1,' build --like set -o set -e 1.0.0.0/8
    try 0 build --like set -o set < <(addresses 2000)
    equal "$(fact set count)" 2000
}

@test "a list of addresses that was cut short is refused though its last block has grown" {
    for third in {0..7}; do seq -f "10.0.$third.%.0f" 0 2 254; done |
        mmbits build --bitmap --keys ip -o set
    refused '1024 ranges .* only 2' build --bitmap --keys ip -o set <<<$'10.0.0.0\n192.0.0.0/2'
}

@test "a set of integers with no fewer members is never refused" {
    seq 2 2 4096 | mmbits build --bitmap -o set
    refused ranges build --like set -o set -e 1-2047
    try 0 build --like set -o set -e 1-2048
}

@test "an intersection of filters has no count to keep to" {
    keys 1 5000 | mmbits build -o a
    mmbits merge --intersect -o set a a
    try 0 build -o set -e key
}

@test "merge and import have no such guard" {
    addresses 2000 | mmbits build --bitmap --keys ip -o set
    cp set other
    mmbits build --like set -o one -e 10.0.0.0
    mmbits export --to roaring -o one.roaring one
    try 0 merge --intersect -o set set one
    try 0 import --keys ip -o other one.roaring
    equal "$(fact set count) $(fact other count)" "1 1"
}
