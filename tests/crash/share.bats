#!/usr/bin/env bats
# Processes that change one file at once.

load common

@test "eight writers lose no key under eight readers, and seal what an offline build has" {
    for_each_shape share add
}

@test "writers that close at the same moment leave the file sealed" {
    for_each_kind share close
}

@test "test-and-add says absent to one of eight callers, with single keys and batches mixed" {
    for_each_shape contest together
}

@test "test-and-add says absent to one of eight callers in different PID namespaces" {
    use_namespaces
    for_each_shape contest apart
}

@test "test-and-add says absent to one caller, though a stage is begun while the other is stalled" {
    crash overtaken growing
    crash overtaken window
}

@test "a snapshot or a merge beside busy writers verifies, and has every key added before it" {
    for_each_shape snapshot
}

@test "control: without the stripes, eight writers spoil the file" {
    fails_without stripes 'lost|damaged|differs' share add counting
}

@test "control: without the writer lock, eight writers spoil the file or each other's session" {
    fails_without writer-lock 'lost|damaged|differs|overwritten' share add bloom
}

@test "control: without the exclusive lock, writers that close together do not seal the file" {
    fails_without exclusive-lock 'not sealed|damaged|overwritten' share close bloom
}

@test "control: without the stripes, test-and-add says absent twice" {
    local shape
    for shape in bloom bitmap counting tally strict-bloom strict-counting growing window; do
        fails_without stripes 'callers were told' contest together "$shape"
    done
}

@test "control: without the pause, a snapshot beside busy writers goes wrong" {
    fails_without pause-lock 'damaged|the count is' snapshot counting
}
