#!/usr/bin/env bats
# Counting filters and tallies.

load common

@test "a removed key is gone and the others stay" {
    keys 1 2000 | mmbits build --counting --capacity 2000 -o set
    keys 1001 2000 | mmbits remove set
    keys 1 1000 | mmbits build --like set -o expected
    cmp set expected
    try 1 has set key-1 key-2000
    prints $'maybe\tkey-1' $'no\tkey-2000'
}

@test "removing a list of non-members stops at the first, and loses no member" {
    keys 1 100000 >members
    keys 100001 200000 >others
    mmbits build --counting -o set members
    cp set before
    refused "set: cannot remove 'key-100001': .*--skip-absent" remove set others
    says '0 keys came out'
    refused key-100001 remove set --skip-invalid others
    cmp set before
}

@test "the keys before an absent one come out, and --skip-absent goes on" {
    mmbits build --counting --keys int --capacity 100 -o set -e 1 -e 2 -e 3 -e 4
    unhex 010000000900000002000000 >raw
    refused "cannot remove '9'" remove set --binary u32le raw
    says '1 key came out'
    try 0 remove set --skip-absent --binary u32le raw
    says '2 keys were not in the set'
    try 0 remove set --skip-absent -e 9 -e 3
    mmbits build --like set -o expected -e 4
    cmp set expected
}

@test "a tally refuses to remove a saturated value, and --skip-saturated removes the rest" {
    printf '%s\n' 1 5 7 7 7 9 | mmbits build --tally -o set
    printf '%s\n' 1 2 7 7 7 9 >input
    refused "set: cannot remove '7': .*lost count.*--skip-saturated" remove set input
    says 'after 2 keys, of which 1 came out'
    refused 'lost count' remove set --skip-absent --skip-invalid -e 7
    equal "$(mmbits list set | xargs)" '5 7 9'

    try 0 remove set --skip-saturated <(tail -n +3 input)
    says '3 keys were saturated'
    equal "$(mmbits list set | xargs)" '5 7'

    refused "input:2: 'x'" remove set --skip-saturated -e 7 - <<<$'5\nx'
    says 'after 2 keys, of which 1 came out'
}

@test "--skip-saturated removes every other value of a long list once" {
    seq 0 7 100000 >often
    seq 0 100000 >all
    mmbits build --tally -o set often often all all
    try 0 remove set --skip-saturated all
    says "$(wc -l <often) keys were saturated"
    mmbits build --tally -o expected often often all
    cmp set expected
}

@test "saturated counters lose no key, and info counts them" {
    mmbits create set --counting --capacity 100
    equal "$(fact set saturated)" 0
    yes A | head -n 300 >repeats
    keys 1 20 >others
    mmbits add set repeats others
    mmbits remove set repeats
    try 0 filter -c set others
    prints 20
    equal "$(fact set saturated)" "$(fact set hash_count)"
    mmbits info set | grep -E "^saturated: +$(fact set hash_count) "
}

@test "remove refuses a plain Bloom filter and leaves it unchanged" {
    mmbits build -o set -e key
    cp set copy
    refused 'set: .*--counting' remove set -e key
    refused 'set: .*--counting' remove set /dev/null
    cmp set copy
}

@test "export gives the Bloom filter that the keys would build" {
    keys 1 50000 >input
    mmbits build --counting --capacity 50000 -o counting input input
    mmbits build --capacity 50000 -o expected input
    try 0 export --to bloom -o flat counting
    cmp flat expected
}

@test "export needs a format, an output and a counting filter" {
    mmbits build --counting -o set -e key
    mmbits build --bitmap -o bitmap -e 1
    refused --to export -o flat set
    refused 'expected bloom' export --to csv -o flat set
    refused -o export --to bloom set
    refused 'bitmap.*counting' export --to bloom -o flat bitmap
    refused --force export --to bloom -o bitmap set
    folder_holds bitmap set
}

@test "a tally lists its members by count" {
    printf '%s\n' 1 2 3 3 4 4 4 5 5 5 5 9 | mmbits build --tally -o set
    try 0 list set
    prints 1 2 3 4 5 9
    try 0 list set --max 1
    prints 1 2 9
    try 0 list set --min 2 --max 2
    prints 3
    try 0 list set --min 2 --counts
    prints $'2\t3' $'3+\t4' $'3+\t5'
    try 0 list set --min 2 --ranges
    prints 3-5
    try 0 list set --counts --ranges
    prints $'1\t1-2' $'2\t3-3' $'3+\t4-5' $'1\t9-9'
    try 1 has set 3 6
    prints $'yes\t3' $'no\t6'
    equal "$(fact set count) $(fact set saturated)" '6 2'
}

@test "a long run of one count is one line" {
    { seq 1 20000 && seq 5000 15000; } | mmbits build --tally -o set
    try 0 list set --counts --ranges
    prints $'1\t1-4999' $'2\t5000-15000' $'1\t15001-20000'
}

@test "list refuses a question that the set cannot answer" {
    mmbits create tally --tally
    mmbits create bitmap --bitmap
    mmbits create counting --counting --capacity 10
    refused 'three from more' list tally --max 3
    refused 'three from more' list tally --min 4
    refused min list tally --min 0
    refused greater list tally --min 2 --max 1
    refused --tally list bitmap --counts
    refused 'does not keep its keys' list counting
}
