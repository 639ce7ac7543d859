#!/usr/bin/env bats
# The rules uint and host, UUIDs and blocks, in each command that takes keys.

load common

TOP=18446744073709551615
UUID=123E4567-E89B-12D3-A456-426614174000

# one_key RULE PLAIN SPELLING...: every command takes the spellings for the key PLAIN.
one_key() {
    local rule=$1 plain=$2 spelling owner
    rm -f ./*
    mmbits ring init ring --keys "$rule" node-{1..50}
    owner=$(mmbits ring locate ring -e "$plain" | cut -f 1)
    for spelling in "${@:3}"; do
        echo "$spelling" >spelled
        for kind in bloom counting; do
            mmbits build --force -o plain "--$kind" --keys "$rule" -e "$plain"
            mmbits build --force -o set "--$kind" --keys "$rule" spelled
            cmp plain set
        done
        try 0 has set "$spelling"
        try 0 filter set spelled
        prints "$spelling"
        equal "$(mmbits dump set --key "$spelling" | tail -n +2)" \
            "$(mmbits dump set --key "$plain" | tail -n +2)"
        mmbits remove set spelled
        try 1 has set "$plain"

        equal "$(mmbits ring locate ring spelled | cut -f 1)" "$owner"
        try 0 top --keys "$rule" spelled - <<<"$plain"
        prints "2"$'\t'"$plain"
        echo "$plain" >other
        for options in '' --approx; do
            try 0 intersect --keys "$rule" ${options:+"$options"} other spelled
            prints "$plain"
            try 0 intersect --keys "$rule" ${options:+"$options"} spelled other
            prints "$plain"
        done
    done
}

@test "an unsigned integer is one key however it is spelled" {
    one_key uint "$TOP" "+$TOP" "00$TOP"
}

@test "a host is one key in any case, with or without its last dot" {
    one_key host _a-1.example _A-1.Example _a-1.example.
}

@test "a UUID is one key with or without its hyphens" {
    one_key hex 123e4567e89b12d3a456426614174000 "$UUID" "${UUID,,}"
}

@test "a block of one address is that address" {
    one_key ip 192.0.2.1 192.0.2.1/32 192.0.2.1/255.255.255.255
    one_key ip 2001:db8::1 2001:DB8::01/128
    mmbits build -o tally --tally --keys ip -e 192.0.2.1/32 -e 192.0.2.1
    try 0 has tally 192.0.2.1/32
    try 0 list tally --min 2
    prints 192.0.2.1
    refused 'is a range' build -o filter --keys ip -e 192.0.2.0/31
}

@test "unsigned integers come out in their own order" {
    printf '%s\n' "$TOP" 9223372036854775808 4294967296 7 9223372036854775807 0 >numbers
    for job in 'occurs --max 1' 'occurs --max 5'; do
        read -ra words <<<"$job"
        try 0 "${words[@]}" --keys uint numbers
        prints 0 7 4294967296 9223372036854775807 9223372036854775808 "$TOP"
    done
}

@test "int and uint each name the other" {
    refused 'rule uint' build -o set --keys int -e "$TOP"
    refused 'rule int' build -o set --keys uint -e -1
    folder_holds
}

@test "a bitmap or tally of uint keys has no negative value, and none from 2^63" {
    for kind in bitmap tally; do
        refused 'span of uint keys' create set "--$kind" --keys uint --span -1:5
        mmbits build --force -o set "--$kind" --keys uint -e 5 -e 6 -e 4294967295
        equal "$(fact set keys)" uint
        try 1 has set 5 "$TOP"
        prints $'yes\t5' $'no\t'"$TOP"
        refused "$TOP.* outside the span" add set -e "$TOP"
        try 0 dump set --key "$TOP"
        shows "^value +$TOP" 'outside the span'
    done
}

@test "a uint range that passes 2^63 cannot be added, and removes what it covers" {
    mmbits build -o set --bitmap --keys uint -e 3-9
    refused 'outside the span' add set -e "5-$TOP"
    mmbits remove set -e "9223372036854775808-$TOP"
    mmbits remove set -e "5-$TOP"
    try 0 list set
    prints 3 4
}

@test "a uint bitmap travels as Roaring" {
    mmbits build -o set --bitmap --keys uint -e 7 -e 4294967295
    mmbits export --to roaring -o roaring set
    mmbits import --keys uint -o copy roaring
    same_bytes set copy
}

@test "a netmask is a block, if it is contiguous" {
    mmbits build -o masked --bitmap --keys ip -e 192.0.2.0/255.255.255.0
    mmbits build -o prefixed --bitmap --keys ip -e 192.0.2.0/24
    same_bytes masked prefixed
    refused 'not contiguous' build -o other --bitmap --keys ip -e 192.0.2.0/0.0.0.255
}

@test "a download cut short in a prefix length changes nothing" {
    mmbits build -o set --bitmap --keys ip -e 192.0.2.67/30 -e 10.1.2.3/8
    cp set before
    printf '192.0.2.0/24\n185.3.132.0/2' >feed
    refused 'cut short' build -o set --bitmap --keys ip feed
    refused 'cut short' add set -e 185.3.132.0/2
    refused 'cut short' remove set -e 185.3.132.0/2
    refused 'cut short' remove set -e 2001:db8::/3
    same_bytes set before
}

@test "--keys hex finds sha1sum's digests in a DCSO filter of capitals" {
    # Three hashes and 64 bits, holding the SHA-1 of `known` in capitals.
    local one=0100000000000000 half=000000000000e03f three=0300000000000000 bits=4000000000000000
    unhex "$one$one$half$three$bits${one}0008000200000800" >hashlookup
    echo known >known
    echo unknown >unknown
    sha1sum known unknown >digests
    try 0 has hashlookup "$(head -c 40 digests | tr a-f A-F)"
    try 1 filter hashlookup --field 1 digests
    try 0 filter hashlookup --keys hex --field 1 digests
    prints "$(sha1sum known)"
    refused 'not a hex digest' has hashlookup --keys hex known
    refused 'bytes or hex' has hashlookup --keys host known
}
