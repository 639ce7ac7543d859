#!/usr/bin/env bats
# has, filter, list and info on healthy files.

load common

@test "has says yes or no from a bitmap, and exits 1 if any is no" {
    mmbits build --bitmap -o set -e 7
    try 0 has set 7 007
    prints $'yes\t7' $'yes\t007'
    try 1 has set 8 7 99999999999
    prints $'no\t8' $'yes\t7' $'no\t99999999999'
    try 2 has set seven
    says seven
}

@test "has says maybe from a filter, under the file's own key rule" {
    mmbits build --ignore-case -o set -e Example.org
    try 1 has set EXAMPLE.ORG example.net
    prints $'maybe\tEXAMPLE.ORG' $'no\texample.net'
}

@test "an IPv6 address is absent from an IPv4 bitmap" {
    mmbits build --bitmap --keys ip -o set -e 192.0.2.1
    try 1 has set 2001:db8::1 ::ffff:192.0.2.1
    prints $'no\t2001:db8::1' $'yes\t::ffff:192.0.2.1'
    try 1 filter set <<<2001:db8::1
}

@test "filter is like grep" {
    mmbits build -o set -e b -e c
    printf '%s\n' c a b c >input
    try 0 filter set input
    prints c b c
    try 0 filter -v set input
    prints a
    try 0 filter -c set input input
    prints 6
    try 0 filter -vc set - <input
    prints 1
    try 1 filter -c set -e a
    prints 0
    try 1 filter -v set -e b
    prints ""
}

@test "filter passes lines on unchanged" {
    mmbits build --bitmap -o set -e 7
    printf '  007\tcaf\xe9 \0 x\r\n7 # seven\n' >input
    mmbits filter --field 1 set input | cmp - input
}

@test "filter keeps the order of a large input, from a file or a pipe" {
    seq 0 3 1500000 | tee expected | mmbits build --bitmap -o set
    seq 0 1500000 | tee input | mmbits filter set | cmp - expected
    mmbits filter set input | cmp - expected
}

@test "--field 1 ignores an address in the user agent, and --field all does not" {
    mmbits build --bitmap --keys ip -o set -e 1.9.0.1
    printf '%s\n' '192.0.2.1 GET / Gecko 1.9.0.1' '1.9.0.1 GET / curl' >log
    try 0 filter --field 1 set log
    prints '1.9.0.1 GET / curl'
    try 0 filter --field all -c set log
    prints 2
}

@test "filter takes an invalid line as no match, goes on, then exits 2" {
    mmbits build --bitmap -o set -e 1 -e 3
    printf '%s\n' 1 two 3 4 >input
    try 2 filter set input
    prints 1 3
    says 'input[^0-9]+2[^0-9]'
    try 2 filter -v set input
    prints two 4
    try 0 filter --skip-invalid set input
    prints 1 3
    says '\b1\b'
}

@test "filter passes on each line as soon as input pauses" {
    mmbits build -o set -e a -e b
    mkfifo in out
    mmbits filter set <in >out 3>&- &
    exec {to}>in {from}<out
    printf 'x\na\nb' >&"$to"
    read -r -t 20 -u "$from" line
    equal "$line" a
    printf '\n' >&"$to"
    read -r -t 20 -u "$from" line
    equal "$line" b
    exec {to}>&-
    wait "$!"
}

@test "output that cannot be written is an error" {
    mmbits build --bitmap -o set -e 1
    to_full_disk() { mmbits "$@" >/dev/full; }
    run -2 to_full_disk has set 1
    run -2 to_full_disk filter set -e 1
    run -2 to_full_disk list set
    run -2 to_full_disk info set
}

@test "list is ascending, and its ranges build the same file" {
    printf '%s\n' 4000000 -2 9 7 8 -3 7 | mmbits build --bitmap --span -5:5000000 -o set
    try 0 list set
    prints -3 -2 7 8 9 4000000
    try 0 list --ranges set
    [[ $output == $'-3--2\n7-9\n4000000'* ]]
    mmbits build --like set -o copy <<<"$output"
    cmp set copy
}

@test "list prints addresses as addresses" {
    mmbits build --bitmap --keys ip -o set -e 192.0.2.255-192.0.3.0 -e 10.0.0.0/31
    try 0 list set
    prints 10.0.0.0 10.0.0.1 192.0.2.255 192.0.3.0
    try 0 list --ranges set
    prints 10.0.0.0-10.0.0.1 192.0.2.255-192.0.3.0
}

@test "a filter cannot be listed" {
    mmbits build -o set -e key
    refused 'bloom|filter' list set
}

@test "info describes a bitmap" {
    mmbits build --bitmap --keys ip -o set -e 192.0.2.0/24
    mmbits info --json set | jq --exit-status '
        .kind == "bitmap" and .keys == "ip" and .format_version == 1 and .state == "sealed"
        and .bits == 4294967296 and .count == 256'
    try 0 info set
    [[ $output == *bitmap* && $output == *sealed* && $output == *256* ]]
}

@test "info describes a filter" {
    keys 1 10000 | mmbits build --capacity 10000 --fpr 1e-4 --seed 255 -o set
    mmbits info --json set | jq --exit-status '
        .kind == "bloom" and .keys == "text" and .state == "sealed" and .capacity == 10000
        and .hash_count == 16 and .target_fpr == 0.0001
        and .current_fpr > 0.00002 and .current_fpr < 0.00011
        and .count > 9700 and .count < 10300
        and (.seeds | length == 3 and (.[0] | test("^(0x)?0*ff$")))'
}
