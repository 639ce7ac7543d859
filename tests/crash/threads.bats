#!/usr/bin/env bats
# `.ci/run tsan` runs this under ThreadSanitizer.

load common

@test "threads share a builder, a reader that is refreshed, and a writer" {
    for_each_kind threads
}

# printed_by ARGUMENT...: how many lines a job prints on four threads.
printed_by() {
    "$MMBITS_BUILD_DIR/bin/mmbits" "$@" --threads 4 --temp-dir . >answer && wc -l <answer
}

@test "threads share a counter, its shortlist and a sieve" {
    seq 1000001 1400000 >a
    seq 1300001 1700000 >b
    [[ $(printed_by intersect a b) == 100000 ]]
    [[ $(printed_by intersect --keys int a b) == 100000 ]]
    [[ $(printed_by intersect --approx --fpr 1e-9 a b) == 100000 ]]
    [[ $(printed_by xor a b) == 600000 ]]
    [[ $(printed_by occurs --min 10 --memory 32M a b a b a b a b a b) == 100000 ]]
}
