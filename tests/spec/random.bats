#!/usr/bin/env bats
# The command against the specification's reader, on seeded random files.

load common
load ../cli/clock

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

compare_static() {
    python "$BATS_TEST_DIRNAME/compare_static.py" "$1"
}

@test "the command builds the specification's static filter at every width, and they answer alike" {
    compare_static widths
}

@test "they build the same static filter for every key rule, and for no key or one" {
    compare_static rules
}

@test "they cut a static filter into the same shards, and solve each at the same attempt" {
    compare_static shards
}

@test "the command reads any choice of a static filter's shards" {
    compare_static layouts
}

@test "they agree on the verdict and a lookup when a static filter is changed under good checksums" {
    compare_static damage
}

# In a subshell, so that bats keeps the true time.
compare_staged() (
    use_clock "$BATS_TEST_TMPDIR"
    python "$BATS_TEST_DIRNAME/compare_staged.py" "$1"
)

@test "they agree on the stages and answers of filters that grow and forget" {
    compare_staged history
}

@test "they agree on a filter that the command has spread over two groups of chunks" {
    compare_staged groups
}

@test "the command reads, copies and adds to any layout of stages" {
    compare_staged layouts
}

@test "they agree on the verdict when a filter with stages is changed" {
    compare_staged damage
}
