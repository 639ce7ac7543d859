#!/usr/bin/env bats
# Simulated power loss. HISTORIES=1000 makes a longer search.

load ../cli/common
load in_memory

# survives KIND [CHUNKS]
survives() {
    power_loss "$1" "${2:-4}" "${HISTORIES:-4}"
}

# needs NAME PATTERN [KIND CHUNKS]: without that sync, a power loss does this harm. It stops at the
# first.
needs() {
    run -1 --separate-stderr power_loss "${3:-bitmap}" "${4:-4}" 200 "$1"
    says "after a power loss: .*($2)"
}

# damage_lasts FINDER: and it would not, but for the sync that follows.
damage_lasts() {
    local kind
    for kind in bloom bitmap counting tally; do
        lasting_damage "$kind" "$1"
        rm set.mmb
        run -1 --separate-stderr lasting_damage "$kind" "$1" drop
        says "after a power loss: the file looks sound"
        rm set.mmb
    done
}

@test "a Bloom filter survives power loss" {
    survives bloom
}

@test "a bitmap survives power loss" {
    survives bitmap
}

@test "a bitmap that is extended twice in a session survives power loss" {
    survives bitmap 10
}

@test "a counting filter survives power loss" {
    survives counting
}

@test "a tally survives power loss" {
    survives tally
}

@test "a growing filter survives power loss while it grows" {
    power_loss growing 4 "${HISTORIES:-2}"
}

@test "a window filter survives power loss while it reuses stages, and brings back no key" {
    survives window 2
}

@test "a window filter survives power loss while it punches holes and gains a page of its table" {
    run -0 power_loss window 511 1
    shows ' [1-9][0-9]* holes punched'
}

@test "a floor that a sync has raised shows a lost key after power loss" {
    damage_lasts floor
}

@test "damage that sealing finds is still known after power loss" {
    damage_lasts sealing
}

@test "damage that recovery finds is still known after power loss" {
    damage_lasts recovery
}

@test "200,000 ascending values take a handful of syncs, one by one or in batches" {
    # They fill 382 chunks. Opening takes two syncs, sealing three, and each eightfold growth one.
    local batch
    for batch in 1 4096; do
        run -0 count_syncs 200000 1000 "$batch"
        ((output >= 6 && output <= 8)) || fail "batches of $batch took $output syncs"
        rm set.mmb
    done
}

@test "control: without the first writer's sync of the folder, power loss undoes a move" {
    needs open-folder 'the keys are'
}

@test "control: without the sync after marking a file open, power loss damages it" {
    needs open 'damaged|too long'
}

@test "control: without that sync for a file that was left open, power loss damages it" {
    needs reopen 'damaged|too long'
}

@test "control: without the sync in undoing a failed open, power loss damages the file" {
    needs undo-open 'too long'
}

@test "control: without the sync in growth, power loss damages the file" {
    needs grow 'damaged|truncated'
}

@test "control: without the sync in extending a file for a stage, power loss damages it" {
    needs grow 'damaged|truncated' growing
}

@test "control: without the sync after discarding chunks, power loss breaks their floors" {
    needs discard 'damaged' window 2
}

@test "control: without the sync after clearing chunks, power loss brings back forgotten keys" {
    needs clear 'the keys are' window 2
}

@test "control: without the sync before the first removal, power loss breaks a floor" {
    needs fall 'damaged'
}

@test "control: without that sync in a second writer too, power loss breaks a floor" {
    needs fall-again 'damaged'
}

@test "control: without the sync in mmb_sync, power loss loses keys or breaks a floor" {
    needs sync 'the keys are|may have been lost'
}

@test "control: without the sync of a writer that leaves before another, power loss does the same" {
    needs leave 'the keys are|may have been lost'
}

@test "control: without the sync of a last writer that cannot seal, power loss loses keys" {
    needs close-unsealed 'the keys are'
}

@test "control: without sealing's sync of the cells, power loss damages the file" {
    needs seal-cells 'damaged'
}

@test "control: without sealing's sync of the table, power loss damages the file" {
    needs seal-table 'damaged|too long'
}

@test "control: without sealing's sync of the state, power loss leaves the file unsealed" {
    needs seal-state 'not sealed'
}

@test "control: without the sync before publishing, power loss leaves half a file" {
    needs publish 'empty|not an mmbits file|damaged|truncated'
}

@test "control: without the sync of the folder after publishing, power loss loses the file" {
    needs publish-folder 'the file is gone|the keys are'
}

@test "control: without a new boot id, power loss passes for damage" {
    needs boot-id 'damaged'
}
