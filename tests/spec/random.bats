#!/usr/bin/env bats
# The command against the specification's reader, on seeded random files.

load common

@test "they agree on answers, counts and members for every kind and key rule" {
    python "$BATS_TEST_DIRNAME/compare.py" answers
}

@test "they size a filter to the same header" {
    python "$BATS_TEST_DIRNAME/compare.py" sizing
}

@test "they agree on the verdict when bytes are changed" {
    python "$BATS_TEST_DIRNAME/compare.py" damage
}

@test "they agree on open files that a crash, a copy or damage has changed" {
    python "$BATS_TEST_DIRNAME/compare_open.py"
}
