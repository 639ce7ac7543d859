#!/usr/bin/env bats
# The command and the specification's reader on open files, one rule of sharing.md at a time.

load common
load ../cli/running

# The bitmap of these tests has one chunk, of 128 bytes.
STATE=512 STALE=584 ORIGIN=592 LOCK=640 DELTA=656 ENTRY=1024 PAYLOAD=4096 TRAILER=4224

build_set() {
    mmbits build -o set --bitmap --span 0:999 -e 3 -e 500
}

# Leaves 3 and 500 under a floor of 2, and 77 counted only in a delta.
abandon_set() {
    build_set
    abandon set 77
}

# Leaves only 77, under an entry that still says 2.
abandon_falling_set() {
    build_set
    start dedup set
    send 77
    receive 77
    mmbits remove set -e 3 -e 500
    kill_running
}

# lose FILE KEY...: zeroes the byte of each key's cell.
lose() {
    local key
    for key in "${@:2}"; do
        unhex 00 | overwrite "$1" $((PAYLOAD + key / 8))
    done
}

# copy_while_adding KEY: the copy has the first page from before the key, and the rest from after.
copy_while_adding() {
    cp set copy
    send "$1"
    receive "$1"
    tail -c "+$((PAYLOAD + 1))" set | overwrite copy "$PAYLOAD"
}

# put_back FILE OLDER OFFSET SIZE
put_back() {
    tail -c "+$(($3 + 1))" "$2" | head -c "$4" | overwrite "$1" "$3"
}

state_tag() {
    echo $(($(od -An -tu1 -j "$STATE" -N 1 "$1") % 4))
}

# both_read FILE KEY...: both find the file open and sound, with just these members.
both_read() {
    equal "$(reader verify "$1")" open
    try 1 verify "$1"
    equal "$(reader count "$1")" $(($# - 1))
    equal "$(fact "$1" bits_set)" $(($# - 1))
    equal "$(reader list "$1" | xargs)" "${*:2}"
    equal "$(mmbits list "$1" | xargs)" "${*:2}"
}

both_find_damage() {
    equal "$(reader verify "$1")" damaged
    try 2 verify "$1"
}

# For damage that shows in one chunk, and so stops a lookup too.
both_refuse_lookups() {
    both_find_damage "$1"
    run -1 reader has "$1" 3
    shows Damaged
    refused 'restore a copy' has "$1" 3
}

@test "a live file is never torn, whatever its origin" {
    build_set
    start dedup set
    send 77
    receive 77
    unhex 0100000000000000 | overwrite set "$ORIGIN"
    both_read set 3 77 500
    lose set 77
    both_find_damage set
    equal "$(reader count set)" 3
    equal "$(fact set bits_set)" 3
    kill_running
}

@test "beside a writer the running count is a lower bound, and unknown once the file is falling" {
    build_set
    start dedup set
    send 77
    receive 77
    unhex 18 | overwrite set "$PAYLOAD"
    equal "$(reader verify set)" open
    try 1 verify set
    unhex 08 | overwrite set "$PAYLOAD"
    mmbits remove set -e 500
    lose set 77
    equal "$(reader verify set)" open
    try 1 verify set
    kill_running
    both_find_damage set
}

@test "a live file is torn once a copy that was made across a change is put back" {
    build_set
    start dedup set
    copy_while_adding 77
    cp copy set
    both_read set 3 77 500
    kill_running
}

@test "an abandoned file has tag 3, and its cells must add up to the running count" {
    abandon_set
    equal "$(state_tag set)" 3
    both_read set 3 77 500
    lose set 77
    both_find_damage set
}

@test "a dead holder or a stale of 2 makes the count a lower bound, and a stale of 1 unknown" {
    abandon_set
    unhex 18 | overwrite set "$PAYLOAD"
    both_find_damage set
    cp set extra-cell
    for sign in "$LOCK 08" "$STALE 02"; do
        cp extra-cell set
        unhex "${sign#* }" | overwrite set "${sign% *}"
        both_read set 3 4 77 500
        lose set 3
        both_find_damage set
    done
    unhex 01 | overwrite set "$STALE"
    both_read set 77 500
}

@test "a falling file has no floors, and a copy of it no count" {
    abandon_falling_set
    both_read set 77
    lose set 77
    both_find_damage set
    cp set copy
    both_read copy
}

@test "a copy is torn, so its cells are counted" {
    abandon_set
    cp set copy
    both_read copy 3 77 500
    lose copy 77
    both_read copy 3 500
}

@test "only in a torn file may a chunk be newer than its clean entry, and only by gaining a cell" {
    build_set
    cp set sealed
    abandon set 77
    put_back set sealed "$ENTRY" 8
    both_refuse_lookups set
    cp set copy
    both_read copy 3 77 500
    lose copy 500
    both_refuse_lookups copy
}

@test "the echoes show that a copy restored in place is torn" {
    build_set
    start dedup set
    copy_while_adding 77
    kill_running
    cp copy set
    both_read set 3 77 500

    # With echoes that equal their sequences, nothing explains the newer chunk.
    for stripe in {0..5}; do
        tail -c "+$((LOCK + 64 * stripe + 9))" copy | head -c 8 |
            overwrite set $((TRAILER + 64 * stripe))
    done
    both_refuse_lookups set
}

@test "a file whose trailer is cut off is torn, and its running count a lower bound" {
    abandon_set
    truncate --size="$TRAILER" set
    unhex 18 | overwrite set "$PAYLOAD"
    both_read set 3 4 77 500
    lose set 3
    both_find_damage set
}

@test "a wiped trailer does not make a falling file torn, so its count is still a lower bound" {
    abandon_falling_set
    head -c 384 /dev/zero | overwrite set "$TRAILER"
    both_read set 77
    lose set 77
    both_find_damage set
}

@test "the falling mark excuses a copy that read the state before the first removal" {
    build_set
    start dedup set
    send 77
    receive 77
    cp set copy
    mmbits remove set -e 3 -e 500
    tail -c "+$((PAYLOAD + 1))" set | overwrite copy "$PAYLOAD"
    kill_running
    cp copy set
    both_read copy 77
    both_read set 77

    head -c 8 /dev/zero | overwrite copy $((TRAILER + 8))
    both_refuse_lookups copy
}

@test "a chunk below its floor is damaged, in a copy too" {
    abandon_set
    lose set 77 500
    cp set copy
    both_refuse_lookups set
    both_refuse_lookups copy
}

@test "an entry marked as missing cells is damaged, even in a falling file that has them all" {
    abandon_falling_set
    cp set sound
    lose set 77
    try 2 repair set
    put_back set sound "$PAYLOAD" 128
    both_refuse_lookups set
    put_back set sound "$ENTRY" 8
    both_read set 77
}

@test "a damaged delta spoils the count, but no lookup" {
    abandon_set
    unhex ff | overwrite set $((DELTA + 3))
    cp set copy
    both_find_damage set
    both_find_damage copy
    run -1 reader count set
    shows 'Damaged: a delta'
    refused damaged info set
    equal "$(reader has set 77)" $'yes\t77'
    equal "$(mmbits has set 77)" $'yes\t77'
}

@test "a file that 0.1.0 left open has tag 2, and is torn by another boot but not by a copy" {
    need_release
    build_set
    cp set sealed
    old abandon set 77
    equal "$(state_tag set)" 2
    both_read set 3 77 500

    cp set copy
    put_back copy sealed "$ENTRY" 8
    both_refuse_lookups copy
    unhex 0100000000000000 | overwrite copy "$ORIGIN"
    both_read copy 3 77 500
    # That release did not say when it lowered a cell, so there are no floors.
    lose copy 3 500
    both_read copy 77
}

@test "the count word of a file with tag 2 is exact, unless its writer died in a change" {
    need_release
    build_set
    old abandon set 77
    lose set 77
    both_find_damage set
    unhex 01 | overwrite set "$STALE"
    both_read set 3 500
}
