#!/usr/bin/env bats
# Damage to chunks that have changed since their file was sealed, and so have no checksum.
# running.bash and live.bash set these variables:
# shellcheck disable=SC2154

load common
load running
load live

SECOND_CHUNK=$((PAYLOAD_OFFSET + CHUNK_SIZE))

# Each of these is a way to meet the damage, and must end in an error.

query() {
    refused 'set: damaged' filter --invert-match set sealed
}

verify() {
    try 2 verify set
    says 'set: damaged'
}

repair() {
    refused 'set: damaged' repair set
}

next_writer() {
    refused 'set: damaged' add set next
}

merge() {
    refused 'set: damaged' merge -o merged set
    [[ ! -e merged ]]
}

# It does not read a file that it cannot check.
merge_after_reboot() {
    refused 'set: (damaged|.*repair it first)' merge -o merged set
    [[ ! -e merged ]]
}

# become STATE: for the file of the running writer.
become() {
    [[ $1 == live ]] || kill_running
    [[ $1 != rebooted ]] || pretend_reboot set
}

# stays_damaged STATE WAY...: whichever way meets zeros first in a well-filled filter fails, and
# none makes the others miss them.
stays_damaged() {
    local size first way
    keys 1 30000 >sealed
    keys 30001 30100 >added
    keys 40001 40100 >next
    mmbits build --capacity 100K -o original sealed
    for size in "$PAGE_SIZE" "$CHUNK_SIZE"; do
        for first in "${@:2}"; do
            echo "$size zeros, met first by $first"
            cp original set
            start add set
            feed set added
            become "$1"
            zero set "$SECOND_CHUNK" "$size"
            for way in "$first" "${@:2}" query; do
                "$way"
            done
            if [[ $1 == live ]]; then
                finish 2
                grep 'set: damaged' errors
                repair
                query
            fi
        done
    done
}

@test "zeros in a live filter are an error to every command, and stay so" {
    stays_damaged live query verify repair next_writer merge
}

@test "zeros in an abandoned filter are an error to every command, and stay so" {
    stays_damaged abandoned query verify repair next_writer merge
}

@test "zeros in a filter after a reboot are an error to every command, and stay so" {
    stays_damaged rebooted query verify repair next_writer merge_after_reboot
}

@test "without the zeros, the same files answer and are repaired" {
    keys 1 30000 >sealed
    keys 30001 30100 >added
    for state in abandoned rebooted; do
        mmbits build --capacity 100K -o set sealed
        start add set
        feed set added
        become "$state"
        holds_all set sealed added
        try 0 repair set
        mmbits build --capacity 100K -o expected sealed added
        cmp set expected
    done
}

@test "zeros in keys that were synced, but never sealed, are found after a reboot" {
    keys 1 30000 >sealed
    mmbits create set --capacity 100K
    start add set
    mmbits add set sealed
    become rebooted
    zero set "$SECOND_CHUNK" "$PAGE_SIZE"
    query
    repair
}

# grow_and_zero KIND: an empty set takes all its keys from one running writer, and then loses a
# page. Its floors are 0, so only the running count can tell.
grow_and_zero() {
    local options
    echo "$1"
    read -ra options <<<"$1"
    rm -f set
    seq 1 50 1000000 >sealed
    seq 2 5000 1000000 >next
    mmbits create set "${options[@]}"
    start add set
    feed set sealed
    zero set "$SECOND_CHUNK" "$PAGE_SIZE"
}

KINDS=('--bloom --capacity=100K' '--counting --capacity=100K' '--bitmap --span=0:1999999'
    '--tally --span=0:1999999')

@test "merging and sealing find a zeroed page in a chunk that has grown far past its floor" {
    for kind in "${KINDS[@]}"; do
        grow_and_zero "$kind"
        merge
        verify
        finish 2
        grep 'set: damaged' errors
        for way in query verify repair next_writer merge query; do
            "$way"
        done
    done
}

@test "so do merge, repair and the next writer, if the writer is killed" {
    for kind in "${KINDS[@]}"; do
        for first in repair next_writer; do
            grow_and_zero "$kind"
            kill_running
            for way in merge verify "$first" query; do
                "$way"
            done
            pretend_reboot set
            query
            repair
        done
    done
}

@test "sealing finds a zeroed page after removals, which leave no floors" {
    for kind in "${KINDS[@]:1}"; do
        read -ra options <<<"$kind"
        seq 1 50 1000000 >sealed
        rm -f set
        mmbits build -o set "${options[@]}" sealed
        start add set
        seq 2 5000 1000000 | tee passing | mmbits add set
        mmbits remove set passing
        zero set "$SECOND_CHUNK" "$PAGE_SIZE"
        merge
        finish 2
        repair
        query
    done
}
