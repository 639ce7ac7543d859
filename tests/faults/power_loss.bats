#!/usr/bin/env bats
# Simulated power loss. HISTORIES=1000 makes a longer search.

load ../cli/common
load in_memory

survives() {
    power_loss "$1" "${HISTORIES:-4}"
}

# needs_sync NAME PATTERN: without that sync, a power loss does this harm.
needs_sync() {
    run -1 --separate-stderr power_loss bitmap 20 "$1"
    says "after a power loss: .*($2)"
}

@test "a Bloom filter survives power loss" {
    survives bloom
}

@test "a bitmap survives power loss" {
    survives bitmap
}

@test "a counting filter survives power loss" {
    survives counting
}

@test "a tally survives power loss" {
    survives tally
}

@test "control: without the sync after marking a file open, power loss damages it" {
    needs_sync open 'damaged|too long'
}

@test "control: without the first writer's sync of the folder, power loss undoes a move" {
    needs_sync open-folder 'the keys are'
}

@test "control: without the sync in growth, power loss damages the file" {
    needs_sync grow 'damaged|truncated'
}

@test "control: without the sync in mmb_sync, power loss loses keys" {
    needs_sync sync 'the keys are'
}

@test "control: without the sync of a writer that leaves before another, power loss loses keys" {
    needs_sync leave 'the keys are'
}

@test "control: without the sync before sealing, power loss damages the file" {
    needs_sync seal 'damaged'
}

@test "control: without the sync before publishing, power loss leaves half a file" {
    needs_sync publish 'empty|not an mmbits file|damaged|truncated'
}

@test "control: without the sync of the folder after publishing, power loss loses the file" {
    needs_sync publish-folder 'the file is gone|the keys are'
}
