#!/usr/bin/env bats
# Several processes on one file, and writers that are stopped or killed.
# running.bash sets these variables:
# shellcheck disable=SC2154

load common
load running
load live

all_succeed() {
    local pid
    for pid; do
        ends_with 0 "$pid"
    done
}

@test "eight parallel adds equal an offline build, for each kind" {
    seq 1 37 4455874 >input
    split --number=r/8 input part-
    for kind in '--bloom --capacity=120430' '--counting --capacity=120430' --bitmap --tally; do
        read -ra options <<<"$kind"
        rm -f set expected
        mmbits create set "${options[@]}"
        start filter -c set
        pids=()
        for part in part-*; do
            mmbits add set "$part" 3>&- &
            pids+=($!)
        done
        all_succeed "${pids[@]}"
        cat input >&"$to"
        finish 0
        receive 120430
        mmbits build -o expected "${options[@]}" input
        cmp set expected
    done
}

@test "four dedups that append to one file print each line once" {
    seq 1 300000 >input
    mmbits create set --bitmap
    pids=()
    for _ in 1 2 3 4; do
        mmbits dedup set input >>new 3>&- &
        pids+=($!)
    done
    all_succeed "${pids[@]}"
    sort -n new | cmp - input
    try 0 verify set
}

@test "eight readers of one 512 MiB file cost about one copy" {
    mmbits build --bitmap -o set -e 0-4294967295
    seq 0 32768 4294967295 >one-in-each-page
    pids=()
    inputs=()
    for reader in {1..8}; do
        mkfifo "in-$reader"
        mmbits filter set "in-$reader" >"out-$reader" 3>&- &
        pids+=($!)
    done
    for reader in {1..8}; do
        exec {input}>"in-$reader"
        inputs+=("$input")
        cat one-in-each-page >&"$input"
        eventually cmp -s one-in-each-page "out-$reader"
    done
    read -r resident proportional < <(for pid in "${pids[@]}"; do cat "/proc/$pid/smaps"; done |
        awk '/^[0-9a-f]+-/ { ours = /\/set$/ }
             ours { kib[$1] += $2 }
             END { print int(kib["Rss:"] / 1024), int(kib["Pss:"] / 1024) }')
    for input in "${inputs[@]}"; do
        exec {input}>&-
    done
    all_succeed "${pids[@]}"
    between "$resident" 4000 4200
    between "$proportional" 500 530
}

@test "a file is live while it has a writer, and repair leaves it so" {
    mmbits create set --bitmap
    start add set
    send 7
    eventually mmbits has set 7
    equal "$(fact set state)" live
    try 1 verify set
    try 1 repair set
    [[ $output == *'still live'* ]]
    refused --wait build --bitmap -o set -e 1 --wait 0
    finish 0
    try 0 verify set
}

@test "a killed writer's keys stay, and repair seals the file" {
    mmbits create set --bitmap
    abandon set 7
    equal "$(fact set state)" abandoned
    mmbits info set | grep 'mmbits repair'
    try 0 repair set
    [[ $output == *'now sealed'* ]]
    mmbits build --bitmap -o expected -e 7
    cmp set expected
}

@test "after a reboot, repair and add name what no longer matches" {
    mmbits build --bitmap -o set -e 1 -e 9000000
    last_byte=$(($(size_of set) - 1))
    abandon set 2
    pretend_reboot set
    unhex 01 | overwrite set "$last_byte"
    cp set copy
    try 0 repair set
    says 'set: .*bytes [0-9]+-[0-9]+ cannot be checked'
    try 0 add copy -e 2
    says 'copy: .*bytes [0-9]+-[0-9]+ cannot be checked'
    cmp set copy
    try 0 has set 1 2 9000000
}

@test "a signal seals the file, then ends a writer that waits for input" {
    mmbits create set --bitmap
    for signal in INT TERM HUP; do
        number=$(kill -l "$signal")
        start dedup set
        printf '%s\n99' "$number" >&"$to"
        receive "$number"
        kill -"$signal" "$running"
        ends_with $((128 + number))
        grep '1 key went in' errors
        try 0 verify set
    done
    try 0 list set
    prints 1 2 15
}

@test "a dedup stopped in full flow has printed exactly what it added" {
    mmbits create set --bitmap
    seq 1 3000000 >input
    mkfifo out
    mmbits dedup set input >out 3>&- &
    dedup=$!
    exec {from}<out
    receive 1
    kill -TERM "$dedup"
    { echo 1 && cat <&"$from"; } >new
    ends_with 143 "$dedup"
    mmbits list set | cmp - new
    between "$(fact set count)" 1 2999999
    try 0 verify set
}

@test "a closed output pipe leaves the file sealed" {
    seq 1 1000000 >input
    mmbits create set --bitmap
    env --default-signal=PIPE mmbits dedup set input 2>errors | head -n 1
    equal "${PIPESTATUS[0]} $(<errors)" '141 '
    try 0 verify set
    env --ignore-signal=PIPE mmbits dedup set input 2>errors | head -n 1
    equal "${PIPESTATUS[0]}" 2
    grep 'standard output' errors
    try 0 verify set
}

@test "a writer says that it waits for a build, then adds to the new file" {
    mmbits create set --bitmap
    start build --bitmap -o set
    refused 'set.*--wait' add set -e 2 --wait 0.1
    mmbits add set -e 2 2>notice 3>&- {to}>&- &
    adder=$!
    eventually grep "set: waiting for a lock: .*(process $running)" notice
    send 1
    finish 0
    ends_with 0 "$adder"
    equal "$(wc -l <notice) $(mmbits list --ranges set)" '1 1-2'
}

@test "a signal ends a wait for a lock" {
    mmbits create set --bitmap
    start build --bitmap -o set
    mmbits add set -e 2 2>notice 3>&- {to}>&- &
    adder=$!
    eventually grep waiting notice
    kill -TERM "$adder"
    ends_with 143 "$adder"
    equal "$(wc -l <notice)" 1
    try 0 verify set
    finish 0
}

@test "a writer whose file is moved away fails rather than lose keys" {
    mmbits create set --bitmap
    start add set
    mv set old
    send 1
    finish 2
    grep set errors
}
