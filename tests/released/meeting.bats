#!/usr/bin/env bats
# A process of 0.1.0 and a current one meet on one file. One of them waits or gets an error, no key is
# lost, and no answer is wrong.
# running.bash sets these variables:
# shellcheck disable=SC2154

load common
load ../cli/running

KINDS=('--bloom --capacity=100K' '--counting --capacity=100K' --bitmap --tally)

# each_kind CHECK: runs it on a ./set of each kind, in which 0.1.0 has stored the key 1. In a bitmap or
# tally, the key 9000000 makes the file grow.
each_kind() {
    local kind options
    need_release
    for kind in "${KINDS[@]}"; do
        echo "$kind"
        read -ra options <<<"$kind"
        rm -f ./*
        old mmbits build -o set "${options[@]}" -e 1
        "$1"
    done
}

# start_writer KEY: leaves a writer running that has added the key.
start_writer() {
    start dedup set
    send "$1"
    receive "$1"
}

# is_sealed_with KEY...: both versions read the set, which is what an offline build of the keys gives.
is_sealed_with() {
    printf '%s\n' "$@" | old mmbits build -o expected "${options[@]}"
    cmp set expected
    try 0 verify set
    try 0 has set "$@"
    old try 0 verify set
    old try 0 has set "$@"
}

old_is_refused() {
    cp set before
    old refused . add set -e 2 --wait 0.2
    old refused . has set 1 9000000
    old refused . repair set --wait 0.2
    old refused . merge -o merged set --wait 0.2
    [[ ! -e merged ]]
    cmp set before
}

check_current_writer() {
    start_writer 9000000
    old_is_refused
    send 3
    receive 3
    finish 0
    is_sealed_with 1 3 9000000
}

@test "0.1.0 refuses a file that a current writer has open, and reads it once it is sealed" {
    each_kind check_current_writer
}

check_abandoned_by_current() {
    abandon set 9000000
    old_is_refused
    try 0 repair set
    is_sealed_with 1 9000000
}

@test "0.1.0 refuses a file that a current writer abandoned, and reads it once it is repaired" {
    each_kind check_abandoned_by_current
}

check_old_build() {
    start_writer 9000000
    old refused --wait build -o set "${options[@]}" -e 2 --wait 0.2
    send 3
    receive 3
    finish 0
    is_sealed_with 1 3 9000000
}

@test "0.1.0's build waits for a current writer, and then fails" {
    each_kind check_old_build
}

# Starts 0.1.0's filter, which has answered for the key 1 when this returns.
start_old_filter() {
    { echo 1 && eventually test -e asked && printf '%s\n' 9000000 2 3 1; } 3>&- |
        "$RELEASE/bin/mmbits" filter set >answers 2>filter-errors 3>&- &
    filter=$!
    eventually test -s answers
}

# It prints every line that it should, or else the first few of them and an error.
old_filter_is_right_or_fails() {
    local status=0 right=(1 9000000 3 1)
    touch asked
    wait "$filter" || status=$?
    if ((status != 0)); then
        equal "$status" 2
        [[ -s filter-errors ]]
        right=("${right[@]:0:$(wc -l <answers)}")
    fi
    equal "$(xargs <answers)" "${right[*]}"
}

check_old_filter_during() {
    start_old_filter
    start_writer 9000000
    send 3
    receive 3
    old_filter_is_right_or_fails
    finish 0
    is_sealed_with 1 3 9000000
}

@test "a running filter of 0.1.0 answers rightly or fails, beside a current writer" {
    each_kind check_old_filter_during
}

check_old_filter_after() {
    start_old_filter
    try 0 add set -e 9000000 -e 3
    old_filter_is_right_or_fails
    is_sealed_with 1 3 9000000
}

@test "a running filter of 0.1.0 answers rightly or fails, after a current writer has left" {
    each_kind check_old_filter_after
}

check_waiting() {
    old start_writer 9000000
    refused . add set -e 2 --wait 0.2

    # The old writer's input would not end while this process held it open.
    mmbits add set -e 4 2>announcement 3>&- {to}>&- &
    local waiting=$!
    eventually test -s announcement
    try 1 has set 4
    send 3
    receive 3
    finish 0
    ends_with 0 "$waiting"
    is_sealed_with 1 3 4 9000000
}

@test "a current add waits until a writer of 0.1.0 has left" {
    each_kind check_waiting
}

check_reading() {
    old start_writer 9000000
    try 0 has set 1 9000000
    try 1 has set 2
    try 0 filter set -e 1 -e 2 -e 9000000
    prints 1 9000000
    equal "$(fact set state)" live
    equal "$(fact set count)" 2
    try 0 merge -o merged set
    old mmbits build -o expected "${options[@]}" -e 1 -e 9000000
    cmp merged expected

    send 3
    receive 3
    try 0 has set 3
    finish 0
    is_sealed_with 1 3 9000000
}

@test "current readers are right beside a writer of 0.1.0" {
    each_kind check_reading
}

check_current_build() {
    old start_writer 9000000
    refused --wait build -o set "${options[@]}" -e 2 --wait 0.2
    finish 0
    is_sealed_with 1 9000000
}

@test "a current build waits for a writer of 0.1.0, and then fails" {
    each_kind check_current_build
}

check_abandoned_by_old() {
    old abandon set 9000000
    equal "$(fact set state)" abandoned
    try 0 has set 1 9000000
    try 0 repair set
    is_sealed_with 1 9000000

    old abandon set 3
    try 0 add set -e 4
    is_sealed_with 1 3 4 9000000
}

@test "a current repair or add seals a file that 0.1.0 abandoned in this boot" {
    each_kind check_abandoned_by_old
}

# An add that is refused must have added nothing, or its repeat would count a key twice.
check_racing() {
    local key pid pids=() added=(1)
    for key in {1..6}000000; do
        mmbits add set -e "$key" 3>&- &
        pids+=($!)
        old eventually mmbits add set -e $((key + 1)) 3>&- &
        pids+=($!)
        added+=("$key" $((key + 1)))
    done
    for pid in "${pids[@]}"; do
        ends_with 0 "$pid"
    done
    is_sealed_with "${added[@]}"
}

@test "adds of both versions that race, and are repeated if refused, equal an offline build" {
    each_kind check_racing
}

@test "changes of both versions to one ring all take effect, and both give the same owners" {
    need_release
    old mmbits ring init ring first
    pids=()
    for n in 1 2 3; do
        mmbits ring add ring "current-$n" 3>&- &
        pids+=($!)
        old mmbits ring add ring "old-$n" 3>&- &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do
        ends_with 0 "$pid"
    done
    try 0 verify ring
    equal "$(fact ring node_count)" 7
    keys 1 200 >input
    old mmbits ring locate ring --replicas 3 input >expected
    mmbits ring locate ring --replicas 3 input | diff expected -
}

@test "0.1.0 calls a set or ring of uint or host keys newer, and leaves it alone" {
    need_release
    for rule in uint host; do
        mmbits build -o "$rule.bloom" --keys "$rule" -e 7
        mmbits ring init "$rule.ring" --keys "$rule" a b
        old refused 'newer mmbits' ring locate "$rule.ring" -e 7
        old refused 'newer mmbits' ring add "$rule.ring" c
        try 0 verify "$rule.ring"
    done
    mmbits build -o uint.bitmap --bitmap --keys uint -e 7
    for file in uint.bloom host.bloom uint.bitmap; do
        cp "$file" before
        old refused 'newer mmbits' has "$file" 7
        old refused 'newer mmbits' add "$file" -e 8
        old try 2 verify "$file"
        [[ $output$stderr == *'newer mmbits'* && $output$stderr != *damaged* ]]
        cmp "$file" before
    done
}

@test "0.1.0 calls an exact set or a static filter newer, and leaves it alone" {
    need_release
    for file in "$ROOT"/format-spec/golden/{exact,static}-*.mmb; do
        cp "$file" set
        old refused 'newer mmbits' has set 7
        old refused 'newer mmbits' add set -e 8
        old refused 'newer mmbits' repair set
        old try 2 verify set
        [[ $output$stderr == *'newer mmbits'* && $output$stderr != *damaged* ]]
        cmp set "$file"
    done
}

@test "0.1.0 finds a UUID and a block of one address by their plain spellings" {
    need_release
    mmbits build -o uuids --keys hex -e 123E4567-E89B-12D3-A456-426614174000
    old try 0 has uuids 123e4567e89b12d3a456426614174000
    mmbits build -o addresses --keys ip -e 192.0.2.1/32 -e 2001:db8::1/128
    old try 0 has addresses 192.0.2.1 2001:db8::1
}

@test "0.1.0 reads a removal and a return, and calls a ring with zones or a new action newer" {
    need_release
    seq 5000 >keys
    old mmbits ring init ring a b c d
    mmbits ring remove ring b
    mmbits ring add ring b
    old try 0 verify ring
    for version in 1 2 3; do
        cmp <(old mmbits ring locate ring --replicas 3 --at "$version" keys) \
            <(mmbits ring locate ring --replicas 3 --at "$version" keys)
    done
    for change in 'zone a=east' 'add --zone east e' 'revert 1' rebalance; do
        read -ra words <<<"$change"
        cp ring changed
        mmbits ring "${words[0]}" changed "${words[@]:1}"
        mmbits ring remove changed d
        old refused 'newer mmbits' ring locate changed -e key
        old refused 'newer mmbits' ring add changed f
    done
}
