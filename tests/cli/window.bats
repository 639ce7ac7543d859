#!/usr/bin/env bats
# Filters that forget, and how stages are shown. The tests set the clock.

load common
load clock

HOUR=3600000

setup() {
    mkdir "$BATS_TEST_TMPDIR/work"
    cd "$BATS_TEST_TMPDIR/work" || return
    use_clock "$BATS_TEST_TMPDIR"
}

# Bats times the test with `date`.
teardown() {
    unset LD_PRELOAD
}

@test "--window takes a time with a unit" {
    for pair in 1s=1 90s=90 30m=1800 1.5h=5400 24H=86400 7d=604800 1.25s=1.25; do
        mmbits create "$pair" --grow --window "${pair%=*}"
        equal "$(fact "$pair" 'window_seconds + 0')" "${pair#*=}"
    done
    for time in 24 1M 1w 1h30m -1h h 1.h 1.0001s '' 99999999999999999999d; do
        refused 'units s, m, h and d' create set --window="$time"
    done
    refused 'from 1s' create set --window 0.5s
    refused 'from 1s' create set --window 60000d
    refused '--window.*counting filter' create set --window 1h --counting --capacity 5
    refused '--window.*bitmap' create set --window 1h --bitmap
    [[ ! -e set ]]
}

@test "a key lasts for the window, and is gone a quarter later with no writer" {
    mmbits add --create set --window 4h -e first
    set_clock "$HOUR - 1"
    mmbits add set -e last
    set_clock "5 * $HOUR - 1"
    try 0 has set first last
    set_clock "5 * $HOUR"
    try 1 has set first
    equal "$(fact set count)" 0
}

@test "add renews a key, and dedup does not" {
    mmbits add --create set --window 4h -e renewed -e linked
    set_clock "3 * $HOUR"
    mmbits add set -e renewed
    try 0 dedup set -e linked
    prints ""
    set_clock "6 * $HOUR"
    try 0 dedup set -e renewed -e linked
    prints linked
}

@test "a running filter sees new stages, and forgets" {
    mmbits create set --window 4h
    coproc FILTER { mmbits filter -v set; }
    # Bash unsets its own variable as soon as the process ends.
    filter=$FILTER_PID
    # first_absent KEY...: the first of them that the filter lacks, or "none".
    first_absent() {
        local line first
        printf '%s\n' "$@" none >&"${FILTER[1]}"
        while [[ ${line:-} != none ]]; do
            read -r -t 60 line <&"${FILTER[0]}"
            first=${first:-$line}
        done
        answer=$first
    }
    first_absent a
    equal "$answer" a
    mmbits add set -e a
    set_clock "2 * $HOUR"
    mmbits add set -e b
    first_absent a b
    equal "$answer" none
    set_clock "6 * $HOUR"
    mmbits add set -e c
    first_absent b c a
    equal "$answer" a
    input=${FILTER[1]}
    exec {input}>&-
    wait "$filter"
}

@test "a steady stream reuses the file's space" {
    for hour in {0..29}; do
        set_clock "$hour * $HOUR"
        keys "$((hour * 1000))" "$((hour * 1000 + 999))" | mmbits add --create set --window 4h
        ((hour != 9)) || early=$(size_of set)
    done
    between "$(size_of set)" 1 "$((early * 5 / 4))"
    equal "$(keys 25000 29999 | mmbits filter -c set)" 5000
    between "$(keys 0 24999 | mmbits filter -c set)" 0 25
    try 0 verify set
}

@test "info, map and dump show the stages and their ages" {
    keys 1 50000 | mmbits add --create set --window 4h
    set_clock "2 * $HOUR"
    mmbits add set -e late
    set_clock "11 * $HOUR / 2"

    try 0 info set
    shows '^window: +4h \(a key is gone by 5h\)' '^count: +about 1$' \
        '^stage 1: +[0-9,]{6} keys in 256.0 KiB, begun 5h 30m ago, expired 30m ago$' \
        '^stage 2: +1 key in .*, begun 3h 30m ago, expires in 1h 30m$'
    equal "$(fact set 'stages | map([.serial, .start, .age_seconds + 0, .expiry, .expired]) | tojson')" \
        '[[1,"2026-01-01T00:00:00Z",19800,"2026-01-01T05:00:00Z",true],[2,"2026-01-01T02:00:00Z",12600,"2026-01-01T07:00:00Z",false]]'

    LC_ALL=C try 0 map set
    shows '^1 \[#{10}\.{10}\] .* begun 5h 30m ago, expired' '^2 \[\.{20}\] .* expires in 1h 30m$'
    refused 'no --span' map set --span 0:5

    try 0 dump set --length 4K
    shows '^Directory' '^stage 1 +chunks 0-3, begun 19800 s ago, expired$' '^stage 2 .*12600 s ago$'
    try 0 dump set --key late --key key-1
    shows '^stage +2, begun 3h 30m ago, expires in' '^answer +maybe: 16 of its 16' '^answer +no'
}

@test "a filter with no stage yet is shown too" {
    mmbits create set --window 7d
    for command in info map; do
        try 0 "$command" set
        shows 'until the first key'
    done
    try 0 dump set --key a
    shows '^answer +no'
    equal "$(fact set 'stages | length')" 0
}
