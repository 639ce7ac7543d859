#!/usr/bin/env bats
# Processes that change one file at once.

load common

@test "eight writers lose no key under eight readers, and seal the bytes of an offline build" {
    for_each_kind share add
}

@test "test-and-add says absent to one of eight callers" {
    for_each_kind share test-and-add
}

@test "writers that close at the same moment leave the file sealed" {
    for_each_kind share close
}

@test "control: without the turn, eight writers spoil the file" {
    fails_without turn 'lost|damaged|differs' share add counting
}

@test "control: without the writer lock, eight writers spoil the file" {
    fails_without writer 'lost|damaged|differs' share add bloom
}

@test "control: without the turn, test-and-add says absent twice" {
    fails_without turn 'callers were told' share test-and-add bitmap
}
