#!/usr/bin/env bats
# `.ci/run tsan` runs this under ThreadSanitizer.

load common

@test "threads share a builder" {
    for_each_kind threads build
}

@test "threads share a reader that is refreshed" {
    for_each_kind threads refresh
}

@test "threads query a follower while its file is rebuilt and replaced" {
    for_each_kind threads follow
}

@test "the stripes order the stores of threads that add batches" {
    for_each_kind threads batches
    crash threads batches strict-bloom
    crash threads batches strict-counting
}

@test "threads add keys and batches through one writer, beside syncs, queries and test-and-adds" {
    for_each_kind threads change
    crash threads change strict-bloom
}

@test "threads share a writer while its stages are begun, retired and reused" {
    crash threads change growing
    crash threads change window
}

@test "threads query a file through the handle that is growing it" {
    crash threads grow bitmap
    crash threads grow tally
}

# printed_by ARGUMENT...: how many lines a job prints on four threads.
printed_by() {
    "$MMBITS_BUILD_DIR/bin/mmbits" "$@" --threads 4 --temp-dir . >answer && wc -l <answer
}

@test "threads share a counter, its semijoin and a sieve" {
    seq 1000001 1400000 >a
    seq 1300001 1700000 >b
    [[ $(printed_by intersect a b) == 100000 ]]
    [[ $(printed_by intersect --keys int a b) == 100000 ]]
    [[ $(printed_by intersect --approx --fpr 1e-9 a b) == 100000 ]]
    [[ $(printed_by xor a b) == 600000 ]]
    [[ $(printed_by occurs --min 10 --memory 32M a b a b a b a b a b) == 100000 ]]
}

@test "threads build a static filter" {
    seq 1 400000 >keys
    "$MMBITS_BUILD_DIR/bin/mmbits" build --static --threads 4 -o threads.mmb keys
    "$MMBITS_BUILD_DIR/bin/mmbits" build --static --threads 1 -o plain.mmb keys
    cmp threads.mmb plain.mmb
}

# races_without GUARD ARGUMENT...
races_without() {
    grep -q '^MMBITS_SANITIZE:.*thread' "$MMBITS_BUILD_DIR/CMakeCache.txt" ||
        skip "only ThreadSanitizer sees these races"
    fails_without "$1" 'data race' threads "${@:2}"
}

@test "control: without their mutexes, a builder, a follower and a sync each have a race" {
    races_without mutexes build bloom
    races_without mutexes follow bloom
    races_without mutexes change bloom
}

@test "control: without the stripes, threads that add batches have a race" {
    races_without stripes batches bitmap
    races_without stripes batches counting
}
