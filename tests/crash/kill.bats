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

@test "the count is exact for whoever follows a writer killed between its count and its cell" {
    crash aftermath count
}

@test "a killed growth and its repair, both during a reader's open, are not damage" {
    crash aftermath length
}

@test "control: without the stripes, writers that are killed spoil the file" {
    fails_without stripes 'lost|damaged|the count is|differs' kill_writers "${SEED:-1}"
}

@test "control: without the writer lock, a new session begins under the survivor" {
    fails_without writer-lock 'overwritten' kill_writers "${SEED:-1}"
}

@test "control: without the recount, a killed writer's count is believed" {
    fails_without recount 'the count is' aftermath count
}
