#!/usr/bin/env bats
# list --cidr.

load common

# lists KEY...: a bitmap of these is listed as blocks, from which build makes the same file.
lists() {
    printf '%s\n' "$@" | mmbits build --force --bitmap --keys ip -o set
    try 0 list --cidr set
    mmbits build --force --like set -o again <<<"$output"
    same_bytes set again
}

@test "Amazon's blocks collapse to iprange's 1,752, which build the same file" {
    need_data
    mmbits build --bitmap --keys ip -o set "$DATA/amazon_ipv4.cidr"
    mmbits list --cidr set >ours
    iprange "$DATA/amazon_ipv4.cidr" | cmp - ours
    equal "$(wc -l <ours)" 1752
    mmbits build --like set -o again ours
    same_bytes set again
}

@test "neighbours join, and a lone address has no /32" {
    lists 0.0.0.0 10.0.0.0/25 10.0.0.128/25 10.0.1.0 192.0.2.1-192.0.2.6 255.255.255.255
    prints 0.0.0.0 10.0.0.0/24 10.0.1.0 192.0.2.1 192.0.2.2/31 192.0.2.4/31 192.0.2.6 255.255.255.255
    lists 0.0.0.0-0.0.0.2 255.255.255.253-255.255.255.255
    prints 0.0.0.0/31 0.0.0.2 255.255.255.253 255.255.255.254/31
}

@test "the whole space is one block, and without its ends it is the most" {
    work_in_memory
    mmbits build --bitmap --keys ip -o set -e 0.0.0.0-255.255.255.255
    try 0 list --cidr set
    prints 0.0.0.0/0
    mmbits build --like set -o set -e 0.0.0.1-255.255.255.254
    try 0 list --cidr set
    prints "$(iprange <<<0.0.0.1-255.255.255.254)"
    equal "${#lines[@]}" 62
}

@test "thousands of ranges of many blocks each agree with iprange" {
    for second in {0..19}; do
        for third in {0..255}; do echo "10.$second.$third.1-10.$second.$third.254"; done
    done >ranges
    mmbits build --bitmap --keys ip -o set ranges
    mmbits list --cidr set | cmp - <(iprange ranges)
}

@test "an empty set has no blocks" {
    mmbits build --bitmap --keys ip -o set </dev/null
    try 0 list --cidr set
    prints ""
}

@test "a tally's blocks hold the addresses that --min and --max choose" {
    mmbits build --bitmap --keys ip -o set -e 10.0.0.0/18
    { mmbits list set && printf '10.0.0.%s\n' 0 1 2 3 3; } | mmbits build --tally --keys ip -o tally
    try 0 list --cidr tally
    prints 10.0.0.0/18
    try 0 list --cidr --min 1 tally
    prints 10.0.0.0/18
    try 0 list --cidr --min 2 tally
    prints 10.0.0.0/30
    try 0 list --cidr --min 2 --max 2 tally
    prints 10.0.0.0/31 10.0.0.2
    try 0 list --cidr --max 1 tally
    prints "$(iprange <<<10.0.0.4-10.0.63.255)"
}

@test "--cidr needs addresses, and excludes the other forms" {
    mmbits build --bitmap -o integers -e 1-5
    refused 'integers: holds int keys.*--ranges' list --cidr integers
    try 0 list --ranges integers
    prints 1-5
    mmbits build --keys ip -o filter -e 10.0.0.1
    refused 'Bloom filter' list --cidr filter
    mmbits build --tally --keys ip -o tally -e 10.0.0.1
    refused '--cidr.*--ranges' list --cidr --ranges tally
    refused '--cidr.*--counts' list --cidr --counts tally
}
