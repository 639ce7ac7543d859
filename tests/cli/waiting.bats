#!/usr/bin/env bats
# Who waits for whom, when a command is suspended or its disk is slow.
# running.bash sets these variables:
# shellcheck disable=SC2154

load common
load running
load live
load gate

# A wait that should not happen lasts until the test ends it, so this bounds only a failure.
NO_WAIT=(--wait 20)

# as_job COMMAND...: what it starts gets a process group, as at a terminal. Without one, the kernel
# may discard SIGTSTP.
as_job() {
    set -m
    "$@"
    set +m
}

# others_go_on PID KEY: once that process has stopped, a writer and a snapshot need not wait for it.
others_go_on() {
    eventually is_in_state "$1" T
    try 0 add set -e "$2" "${NO_WAIT[@]}"
    try 0 merge -o snapshot set "${NO_WAIT[@]}"
    try 0 has snapshot "$2"
    kill -CONT "$1"
}

# hold_in_change COMMAND: starts that writer, and holds it up while it has the lock. It reserves
# disk space there, if its key is far from both ends of the file.
hold_in_change() {
    mmbits build --tally --span 0:19999999 -o set -e 1 -e 10000000 -e 19999999
    gated fallocate start "$1" set
    close_gate
    if [[ $1 == remove ]]; then send 10000000; else send 10000001; fi
    await_arrival
}

# press_ctrl_z_at_gate PID
press_ctrl_z_at_gate() {
    await_arrival
    kill -TSTP "$1"
    open_gate
}

@test "Ctrl-Z on an add in full flow never holds up another writer" {
    mmbits create set --counting --capacity 100K
    as_job start add set
    keys 1 50000 >input
    while cat input; do :; done >&"$to" 3>&- &
    eventually mmbits has set key-50000
    for round in {1..8}; do
        kill -TSTP "$running"
        others_go_on "$running" "other-$round"
    done
    kill -TERM "$running"
    finish 143
    try 0 verify set
}

@test "Ctrl-Z in the middle of a change takes effect after it" {
    for command in add dedup remove; do
        as_job hold_in_change "$command"
        press_ctrl_z_at_gate "$running"
        others_go_on "$running" 2
        finish 0
        try 0 verify set
    done
}

@test "Ctrl-Z while add opens its file takes effect after that" {
    mmbits create set --bitmap
    close_gate
    as_job gated fsync spawn env --default-signal mmbits add set -e 1
    press_ctrl_z_at_gate "$spawned"
    others_go_on "$spawned" 2
    ends_with 0 "$spawned"
    equal "$(mmbits list --ranges set)" 1-2
}

@test "Ctrl-Z while add seals its file takes effect after that" {
    mmbits create set --bitmap
    as_job gated fsync start dedup set
    send 1
    receive 1
    close_gate
    exec {to}>&-
    press_ctrl_z_at_gate "$running"
    others_go_on "$running" 2
    ends_with 0
    try 0 verify set
}

@test "Ctrl-Z suspends an add that is waiting for a lock" {
    mmbits create set --bitmap
    start build --bitmap -o set
    as_job spawn env --default-signal mmbits add set -e 2 2>notice
    eventually grep waiting notice
    kill -TSTP "$spawned"
    eventually is_in_state "$spawned" T
    send 1
    finish 0
    kill -CONT "$spawned"
    ends_with 0 "$spawned"
    equal "$(mmbits list --ranges set)" 1-2
}

@test "a long wait for a writer that is held up names its process" {
    hold_in_change add
    cause="in the middle of changing it \(process $running\)"
    refused "$cause" add set -e 2 --wait 0.1
    refused "$cause" merge -o snapshot set --wait 0.1
    refused "live writers.*\(process $running\)" build --like set -o set -e 2 --wait 0.1
    spawn mmbits add set -e 2 2>notice
    eventually grep -E "set: waiting for a lock: .*$cause" notice
    open_gate
    ends_with 0 "$spawned"
    finish 0
    try 0 has set 2 10000001
}

@test "a wait for a writer that is held up ends when that is killed" {
    hold_in_change add
    spawn mmbits add set -e 2 2>notice
    eventually grep waiting notice
    kill_running
    ends_with 0 "$spawned"
    try 0 verify set
    try 0 has set 1 2 10000000
}

@test "a wait for a merge or a build names its process" {
    mmbits create set --bitmap
    start build --bitmap -o set
    refused "replacing it \(process $running\)" add set -e 2 --wait 0.1
    send 1
    finish 0

    start dedup set --wait 0.1
    close_gate
    gated pwritev spawn mmbits merge -o snapshot set
    await_arrival
    refused "merging.*\(process $spawned\)" add set -e 2 --wait 0.1
    send 3
    eventually grep -E "merging.*\(process $spawned\)" errors
    open_gate
    ends_with 0 "$spawned"
    finish 2
}

# adds_go_on: the running dedup takes a key, and another writer comes and goes.
adds_go_on() {
    send running
    receive running
    try 0 add set -e newcomer "${NO_WAIT[@]}"
    try 0 has set running newcomer
}

@test "adds go on while another writer's sync is held up" {
    mmbits create set --capacity 100
    start dedup set
    close_gate
    gated fsync spawn mmbits add set -e synced
    await_arrival
    adds_go_on
    open_gate
    ends_with 0 "$spawned"
    finish 0
    try 0 verify set
}

@test "adds go on while a snapshot's sync is held up" {
    mmbits build --capacity 100 -o set -e before
    start dedup set
    close_gate
    gated fsync spawn mmbits merge -o snapshot set
    await_arrival
    adds_go_on
    open_gate
    ends_with 0 "$spawned"
    finish 0
    mmbits build --capacity 100 -o expected -e before
    cmp snapshot expected
}
