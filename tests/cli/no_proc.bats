#!/usr/bin/env bats
# With no /proc, as in a chroot, or no /proc/sys, as under systemd's ProcSubset=pid.
# shellcheck disable=SC2154

load common
load running
load foreign
load jobs
load live
load mounts
load everyday

# hide FOLDER
hide() {
    [[ $1 != /proc ]] || ! is_sanitized || skip "the sanitizers need /proc"
    mkdir folder
    contain "mount --types tmpfs tmpfs $1"
}

@test "with no /proc, every kind builds, merges and answers, and jobs spill" {
    make_references
    hide /proc
    stay_inside
    builds_and_reads folder
    spills folder
    has_no_drafts folder
}

@test "with no /proc, sets change in place and are followed, and rings work" {
    make_references
    hide /proc
    stay_inside
    changes_in_place folder
    follows folder
    keeps_rings folder
    has_no_drafts folder
}

@test "with no /proc/sys, sets change in place" {
    make_references
    hide /proc/sys
    inside changes_in_place folder
}

@test "with no /proc, a build is as private as its standard input" {
    hide /proc
    keys 1 10 >input
    chmod 600 input
    inside try 0 build -o set <input
    equal "$(stat --format=%a set)" 600
}

@test "with no /proc, a compressed filter of another tool answers" {
    hide /proc
    dcso_of ff | gzip >full.gz
    dcso_of 00 | gzip >empty.gz
    inside try 0 has full.gz key
    inside try 1 has empty.gz key
    inside try 0 info full.gz
}

@test "writers with and without /proc share a file, and recover it for each other" {
    hide /proc
    mmbits create set --bitmap --span 0:999
    start dedup set
    send 1
    receive 1
    inside try 0 add set -e 2
    kill_running
    inside try 0 has set 1 2
    inside abandon set 3
    try 0 add set -e 4
    mmbits build --bitmap --span 0:999 -o expected -e 1-4
    cmp set expected
}

@test "with no /proc, damage is called damage, even once the file has lost its name" {
    hide /proc
    seq 1 100 1500000 | mmbits build --bitmap --span 0:1999999 -o folder/set
    unhex 01 | overwrite folder/set $((PAYLOAD_OFFSET + CHUNK_SIZE + 1))
    inside refused 'set: damaged' has folder/set 1000001
    inside start filter folder/set
    send 1
    receive 1
    mv folder moved
    send 1000001
    finish 2
    grep -q 'set: damaged' errors
}
