#!/usr/bin/env bats
# Filters that grow, --create, and going on from a full filter.

load common

# under_rate FILE RATE: of 200,000 keys that were never added, at most that share are found.
under_rate() {
    between "$(keys 9000001 9200000 | mmbits filter -c "$1")" 0 "$(gojq -n "200000 * $2 | floor")"
}

@test "with no capacity, a filter starts small and takes any number of keys" {
    mmbits create set
    equal "$(fact set kind)" growing
    between "$(fact set disk_size)" 1 65536
    keys 1 300000 >input
    mmbits add set input
    equal "$(mmbits filter -c set input)" 300000
    equal "$(fact set 'stages | length')" 2
    between "$(fact set count)" 297000 303000
    under_rate set 0.001
    try 0 verify set
}

@test "--capacity sizes the first stage of --grow, and alone makes a plain filter" {
    mmbits add --create grown --grow --capacity 1M -e a
    between "$(fact grown 'stages[0].capacity')" 1000000 1100000
    mmbits add --create plain --capacity 1M -e a
    equal "$(fact plain kind)" bloom
}

@test "build --grow makes a filter of its input, which can then take more" {
    keys 1 5000 | mmbits build --grow --fpr 0.01 -o set
    keys 5001 200000 | mmbits add set
    equal "$(keys 1 200000 | mmbits filter -c set)" 200000
    under_rate set 0.01
}

@test "dedup --create needs no other option, and finds the file the next time" {
    try 0 dedup --create set -e a -e b -e a
    prints a b
    try 0 dedup --create set -e b -e c
    prints c
}

@test "workers that all create one filter print no key twice, while it grows" {
    keys 1 200000 >input
    for worker in 1 2 3 4 5 6; do
        mmbits dedup --create set --grow --capacity 1000 --seed random input >"out$worker" &
        workers+=($!)
    done
    for worker in "${workers[@]}"; do
        wait "$worker"
    done
    equal "$(sort out* | uniq --repeated)" ""
    between "$(cat out* | wc -l)" 199800 200000
    try 0 verify set
}

@test "--create makes any kind that takes keys, and leaves nothing after a refusal" {
    mmbits add --create addresses --bitmap --keys ip -e 10.0.0.0/30
    equal "$(fact addresses count)" 4
    unhex 0100000002000000 | mmbits add --create raw --binary u32le
    equal "$(fact raw keys)" int
    try 0 has raw 2

    refused 'mmbits build' add --create set --exact -e a
    refused 'mmbits build' add --create set --keys domain -e a
    refused --capacity add --create set --bloom -e a
    refused --binary add --create set --keys hex --binary u32le /dev/null
    refused 'absent.*no such file' dedup --create set absent
    refused 'or add --create' dedup set -e a
    folder_holds addresses raw
}

@test "options that disagree with the file are an error, and change nothing" {
    mmbits create set --window 1h --fpr 0.01 --seed 5
    mmbits create other --window 1h --fpr 0.01
    cp set before
    refused 'window.*3600 s.*7200 s' dedup --create set --window 2h -e a
    refused 'is a window filter, not a growing' dedup --create set --grow -e a
    refused 'error rate' add --create set --fpr 0.001 -e a
    refused 'key rule' add --create set --keys bytes -e a
    refused 'ignore case' add --create set --ignore-case -e a
    refused capacity add --create set --capacity 5 -e a
    refused seed add --create set --seed 6 -e a
    refused seed add --create set --seed 0 -e a
    refused seed add --create set --like other -e a
    refused 'no random seed' add --create other --seed random -e a
    refused 'error rate' add set --fpr 0.001 -e a
    cmp set before
    try 0 dedup --create set --window 60m --fpr 1e-2 --seed 5 -e a
    prints a
}

@test "the full error gives a command that rescues the filter in place" {
    keys 1 100000 >input
    mmbits create set --capacity 1000 --ignore-case --seed 7
    try 2 dedup set input
    printf '%s\n' "$output" >first
    says 'full.*: mmbits create set --grow --from set$'

    try 0 create set --grow --from set
    says 'about 2,[0-9]{3} keys, at an error rate of 0.002; as it grows, the rate stays under 0.003'
    mmbits dedup set input >second
    equal "$(sort first second | uniq --repeated)" ""
    between "$(wc -l <second)" 97000 98000
    try 0 has set KEY-1
    under_rate set "$(fact set target_fpr)"
}

@test "--from takes its key rule from the old filter, and leaves that as it was" {
    seq 1000 | mmbits build --keys int -o old
    cp old before
    mmbits create new --from old
    try 0 has new 007
    mmbits add --create later --window 1d --from old -e 5000
    try 0 has later 7 5000
    cmp old before
}

@test "--from refuses what cannot start a filter" {
    mmbits create old --capacity 1000
    keys 1 2300 | mmbits add old
    mmbits create counting --counting --capacity 1000
    refused 'only a Bloom filter' create new --grow --from counting
    refused 'at least 0.00' create new --grow --from old --fpr 1e-6
    refused 'key rule' create new --grow --from old --keys int
    refused '--grow or --window' create new --bitmap --from old
    refused 'exists already' create counting --grow --from old
    refused 'absent.*no such file' create new --grow --from absent
    refused --create add old --from old -e a
    folder_holds counting old
}

@test "a filter that has reached its hash's limit does not advise a capacity" {
    mmbits create set --fpr 1e-15
    keys 1 10000 >input
    refused '64-bit hash.*several filters$' add set input
}

@test "a snapshot has every key and goes on growing, and other merges are refused by name" {
    keys 1 150000 | mmbits add --create set
    mmbits merge -o copy set
    keys 150001 160000 | mmbits add copy
    equal "$(keys 1 160000 | mmbits filter -c copy)" 160000
    mmbits create plain --capacity 1000
    for operation in --union --intersect --diff --xor; do
        refused 'set: a growing filter cannot .*snapshot' merge "$operation" -o result set copy
    done
    refused 'set: a growing filter cannot be merged' merge -o result plain set
    refused 'growing filter' remove set -e key-1
    refused 'growing filter' list set
    folder_holds copy plain set
}
