#!/usr/bin/env bats
# Systems that cannot be mounted here, by the errors that they give. See calls_act_as in calls.h.

load ../cli/common
load in_memory

# works_on SYSTEM: with no fault each of these must succeed, and with any it must lose nothing.
works_on() {
    local scenario words
    for scenario in 'create bloom' 'build exact' 'rebuild bitmap' 'merge tally' 'verify bitmap' \
        'follow bloom' 'write tally' 'ring-change ketama'; do
        read -ra words <<<"$scenario"
        injection "${words[@]}" "$1"
    done
}

@test "sets and rings are made, replaced, changed and read on NFS" {
    works_on nfs
    injection ring-create ketama nfs
}

@test "and on FUSE with no links, flock, SEEK_DATA or syncing of folders" {
    works_on bare
}

@test "and with no /proc" {
    works_on no-proc
}

@test "no create replaces another's file, and no two builds hold one file, on any system" {
    local system
    for system in '' nfs no-proc; do
        run -0 name_races ${system:+"$system"}
        shows ' 0 moments'
    done
    run -0 name_races bare
    shows ' [1-9][0-9]* moments'
    folder_holds
}
