#!/usr/bin/env bats
# Filters with an error rate of 0.5 or more, which 0.1.0 made and never found full.

load common

@test "no command makes a filter with such a rate" {
    need_release
    old mmbits create stored --capacity 10K --fpr 0.5
    refused 'below 0\.5' create new --capacity 10K --fpr 0.5
    refused 'below 0\.5' build -o new --counting --fpr 0.99 -e key
    refused 'below 0\.5' create new --like stored
    refused 'below 0\.5' build -o new --like stored -e key
    refused 'below 0\.5' intersect --approx --fpr 0.5 /dev/null /dev/null
    folder_holds stored
}

@test "a stored one that is overfull still answers and is copied, and dedup refuses it" {
    need_release
    keys 1 200000 >input
    for kind in bloom counting; do
        rm -f set copy
        old mmbits create set "--$kind" --capacity 10K --fpr 0.5
        old mmbits add set input
        try 0 verify set
        equal "$(mmbits filter --count set input) $(fact set count)" '200000 null'
        try 0 info set
        shows ' 0 until full'
        mmbits merge -o copy set
        refused full dedup set -e new
        refused full add set -e new
        cmp copy set
    done
    try 0 remove set -e key-1
}

@test "a stored one takes its capacity, and is full halfway from its rate to 1" {
    need_release
    keys 1 200000 >input
    for rate in 0.5 0.9 0.99; do
        old mmbits create "$rate" --capacity 10K --fpr "$rate"
        keys 1 10000 | mmbits add "$rate"
        try 2 dedup "$rate" input
        says full
        between "$(fact "$rate" "current_fpr - (1 + $rate) / 2 | . * 1000 | round")" -20 20
        try 0 verify "$rate"
    done
}

@test "stored ones merge, unless that overfills them" {
    need_release
    for part in 0 1 2 3; do
        keys "${part}0000" "${part}4999" | old mmbits build -o "$part" --capacity 10K --fpr 0.5
    done
    try 0 merge -o half 0 1
    refused full merge -o all 0 1 2 3
}
