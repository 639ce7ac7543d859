#!/usr/bin/env bats
# Copies of a file that writers are changing. HISTORIES=1000 makes a longer search.

load ../cli/common
load in_memory

# copies_hold KIND [CHUNKS]
copies_hold() {
    live_copy "$1" "${2:-4}" "${HISTORIES:-4}"
}

@test "a copy of a live Bloom filter recovers, or is called damaged where it may be" {
    copies_hold bloom
}

@test "a copy of a live bitmap recovers, or is called damaged where it may be" {
    copies_hold bitmap
    copies_hold bitmap 10
}

@test "a copy of a live counting filter recovers, or is called damaged where it may be" {
    copies_hold counting
}

@test "a copy of a live tally recovers, or is called damaged where it may be" {
    copies_hold tally
}

@test "a copy of a live growing filter recovers, or is called damaged where it may be" {
    live_copy growing 1 "${HISTORIES:-2}"
}

@test "a copy of a live window filter recovers, or is called damaged where it may be" {
    copies_hold window 2
}
