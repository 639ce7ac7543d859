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

@test "the command builds the specification's exact set for every key rule, and they answer alike" {
    python "$BATS_TEST_DIRNAME/compare_exact.py" answers
}

@test "the command reads any choice of an exact set's blocks, and merges it to the canonical one" {
    python "$BATS_TEST_DIRNAME/compare_exact.py" blocks
}

@test "they agree on the verdict when an exact set is changed under good checksums" {
    python "$BATS_TEST_DIRNAME/compare_exact.py" damage
}
