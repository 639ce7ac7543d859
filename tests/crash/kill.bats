#!/usr/bin/env bats
# SIGKILL at random points. SEED=N picks other points.

load common

@test "1,000 killed writers lose no acknowledged key, stop no other writer and alarm no reader" {
    run -0 crash kill_writers "${SEED:-1}"
    echo "# $output" >&3
}

@test "a killed build leaves the old file or the new one, whole" {
    run -0 crash kill_builds "${SEED:-1}"
    echo "# $output" >&3
}

@test "the count is exact under an exclusive writer that follows a killed one" {
    crash aftermath count
}

@test "a killed growth and its repair, both during a reader's open, are not damage" {
    crash aftermath length
}

@test "control: without the turn, writers that are killed spoil the file" {
    fails_without turn 'lost|damaged|the count is|differs' kill_writers "${SEED:-1}"
}

@test "control: without the writer lock, a file is sealed under the survivor" {
    fails_without writer 'lost|damaged|the count is|differs' kill_writers "${SEED:-1}"
}
