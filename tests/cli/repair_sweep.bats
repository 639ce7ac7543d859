#!/usr/bin/env bats
# Whatever has happened to a file, a repair that succeeds leaves one that verifies.
# running.bash and live.bash set these variables:
# shellcheck disable=SC2154

load common
load running
load live

ROUNDS=${MMBITS_SWEEP_ROUNDS:-12}
KINDS=('--bloom --capacity=50K' '--counting --capacity=20K' '--bitmap --span=0:1999999'
    '--tally --span=0:1999999')

# draw LIMIT: sets $drawn to a number below it. $RANDOM would differ between versions of bash.
draw() {
    seed=$(((seed * 48271) % 2147483647))
    drawn=$((seed % $1))
}

# Most of a file is payload, so each of its small parts gets a like share of the damage.
draw_offset() {
    local size
    size=$(size_of set)
    local parts=("512 96" "640 384" "1024 40" "0 4096" "4096 $((size - 4096))"
        "$((size - 384)) 384")
    draw ${#parts[@]}
    read -r offset size <<<"${parts[drawn]}"
    draw "$size"
    offset=$((offset + drawn))
}

damage() {
    local offset
    draw_offset
    draw 7
    case $drawn in
    0 | 1 | 2)
        draw 256
        echo "byte $offset becomes $drawn"
        unhex "$(printf %02x "$drawn")" | overwrite set "$offset"
        ;;
    3 | 4)
        echo "the word at $offset is zeroed"
        zero set $((offset / 8 * 8)) 8
        ;;
    5)
        echo "the sector at $offset is zeroed"
        zero set $((offset / 512 * 512)) 512
        ;;
    6)
        draw 2
        echo "the length becomes $offset + $drawn pages"
        truncate --size=$((offset + drawn * PAGE_SIZE)) set
        ;;
    esac
}

# Counts the outcome in $accepted or $rejected.
repair_and_verify() {
    local status=0
    mmbits repair set || status=$?
    case $status in
    0)
        mmbits verify set
        accepted=$((accepted + 1))
        ;;
    2) rejected=$((rejected + 1)) ;;
    *) fail "repair exited with $status" ;;
    esac
}

# open_changed KIND: `set` has a running writer, which has changed some chunks and not others.
open_changed() {
    local options
    echo "$1"
    read -ra options <<<"$1"
    rm -f set
    seq 1 100 1200000 | mmbits build -o set "${options[@]}"
    start dedup set
    send 2
    receive 2
}

# sweep SEED COMMAND...: the command ends the writer. Each round damages what it left.
sweep() {
    local kind round seed=$1 accepted=0 rejected=0
    work_in_memory
    for kind in "${KINDS[@]}"; do
        open_changed "$kind"
        "${@:2}"
        cp set intact
        for ((round = 0; round < ROUNDS; round++)); do
            cp intact set
            damage
            repair_and_verify
        done
    done
    ((accepted > 0 && rejected > 0)) || fail "$accepted were accepted, and $rejected rejected"
}

@test "repair passes no damaged sealed file that verify rejects" {
    sweep 1001 finish 0
}

@test "repair passes no damaged abandoned file that verify rejects" {
    sweep 2002 kill_running
}

# keep_torn_copy RESTORE: puts back a copy whose first page is older than the rest.
keep_torn_copy() {
    head -c "$PAGE_SIZE" set >copy
    seq 3 10000 1200000 | mmbits add set
    tail -c +$((PAGE_SIZE + 1)) set >>copy
    finish 0
    "$1" copy set
}

@test "repair passes no damaged copy of a live file that verify rejects" {
    sweep 3003 keep_torn_copy mv
}

@test "repair passes no damaged copy, restored in place, that verify rejects" {
    sweep 4004 keep_torn_copy cp
}

@test "repair passes no damaged live file, nor afterwards one that verify rejects" {
    local seed=5005 accepted=0 rejected=0
    work_in_memory
    for kind in "${KINDS[@]}"; do
        for ((round = 0; round < ROUNDS / 2; round++)); do
            open_changed "$kind"
            damage
            run mmbits repair set
            between "$status" 1 2
            exec {to}>&-
            wait "$running" || equal $? 2
            repair_and_verify
        done
    done
    ((accepted > 0 && rejected > 0)) || fail "$accepted were accepted, and $rejected rejected"
}
