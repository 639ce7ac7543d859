#!/usr/bin/env bats
# What DCSO's and Guava's formats do not record must not cost a member.

load common
load foreign
load running

@test "with no --keys, every member of a Guava filter of longs is found" {
    need_shared interop
    local members=$INTEROP/bloom/longs.members.txt
    mmbits filter "$INTEROP/bloom/longs.guava" "$members" | cmp - "$members"
    try 0 has "$INTEROP/bloom/longs.guava" -- "$(tail -n 1 "$members")"
}

@test "with no --keys, so is one of the filter that replaces it" {
    guava_of 00 >file
    start filter -v file
    send 7
    receive 7
    # It holds the longs 7 and 42.
    unhex 0103000000010104000010000080 >new && mv new file
    send 7 42 8
    receive 8
    finish 0
}

@test "filter waits while a larger DCSO filter is written over its own, with no truncation" {
    local one=0100000000000000 half=000000000000e03f bits=8000000000000000
    dcso_of ff >file
    start filter file
    send first
    receive first

    unhex "$one$one$half$one$bits${one}0000000000000000" | overwrite file 0
    send second
    eventually grep -q 'truncated DCSO' errors
    unhex ffffffffffffffffffffffffffffffff | overwrite file 48
    receive second
    finish 0
}
