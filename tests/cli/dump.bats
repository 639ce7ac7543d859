#!/usr/bin/env bats
# The dump command.
# `run` sets these variables:
# shellcheck disable=SC2154

load common
load running

build_addresses() {
    mmbits build --bitmap --keys ip -o set -e 1.2.3.4 -e 1.2.3.8/30 -e 10.0.0.0/20
}

@test "dump names each field, lists members and folds what repeats" {
    build_addresses
    try 0 dump set
    shows '^00000000  89 4d 4d 42 0d 0a 1a 0a  magic +mmbits$' '^00000014  02 +kind +bitmap$' \
        'state +sealed, 321 of 8192' 'count +4101 set$' '^\* +31 more empty$' \
        '^00215060  10 0f .* 1\.2\.3\.4 1\.2\.3\.8-1\.2\.3\.11$' '2\.0 MiB of zeros' \
        '^\* +31 more with the same bytes$' '^01421000$'
    between "${#lines[@]}" 30 60
    between "$(wc -L <<<"$output")" 60 100
}

@test "dump names the fields of an open file, and calls none of it damage" {
    mmbits build --bitmap --span 0:1999999 -o set -e 1 -e 1000000
    abandon set 2
    try 0 dump set
    shows '^00000200 .* state +open, 2 of 4 chunks' '^00000208 .* session +0x[0-9a-f]{16}$' \
        '^00000210 .* extent +2 chunks$' '^00000250 .* origin +0x[0-9a-f]{16}$' \
        'chunk 0 +dirty, with a floor of 1$' 'chunk 1 +1 set$' '^00001000 .* 1-2$' '[Tt]railer'
    [[ $output != *'!!'* ]]
}

@test "a whole dump finds a key that an abandoned file has lost, as verify does" {
    mmbits build --bitmap --span 0:1999999 -o set -e 1 -e 1000000
    abandon set 2
    unhex 02 | overwrite set $((0x1000))
    try 2 verify set
    try 2 dump set
    shows '^00000240 .* count .*!! the cells do not add up to it'
    try 0 dump set --length 1K
}

@test "dump takes a stretch in decimal, hexadecimal or units" {
    build_addresses
    for offset in 1024 0x400 1K; do
        try 0 dump set --offset "$offset" --length 16
        shows '^00000400 .* chunk 0 ' '^00000408 .* chunk 1 ' '^00000410$'
        equal "${#lines[@]}" 4
    done
    refused 'leading zero' dump set --offset 00000400
    refused 'at least one' dump set --length 0
    refused 'ends before' dump set --offset 1T
}

@test "dump marks a damaged chunk, and exits 2 only if it shows it" {
    build_addresses
    unhex 01 | overwrite set $((0x215000))
    try 2 dump set
    shows '^00000500 .*chunk 32 .*!! fails its checksum' '^chunk 32 .*!!' '10\.0\.0\.0-'
    says 'damaged'
    try 0 dump set --offset 0x1411000
}

@test "dump goes on past a damaged header checksum" {
    build_addresses
    unhex 0000 | overwrite set 504
    try 2 dump set
    shows 'checksum .*!!' '1\.2\.3\.4'
    equal "$(grep -c '!!' <<<"$output")" 1
}

@test "dump shows truncated, overlong, newer and foreign files" {
    build_addresses
    head -c 3000000 set >short
    try 2 dump short
    shows '1\.2\.3\.4' 'missing .*!! the file is truncated'

    cat set - <<<extra >long
    try 2 dump long
    shows '!! past the end' '\|extra\.\|'

    unhex 02 | overwrite set 8
    unhex "$(head -c 504 set | xxhsum -H3 --little-endian | grep -oE '[0-9a-f]{16}')" |
        overwrite set 504
    try 2 dump set
    shows 'format version +2 +!! unknown' 'not decoded'
    says 'newer'

    printf 'text\033\n' >text
    try 2 dump text
    shows '\|text\.\.\|'
    says 'not an mmbits file'
}

@test "dump --key gives a filter's hash and bits" {
    mmbits build -o set -e apple
    try 0 dump set --key apple
    shows "^hash +0x$(printf apple | xxhsum -H3 | grep -oE '[0-9a-f]{16}')$" 'maybe: 8 of its 8 bits'
    try 0 dump set --key pear
    shows 'no: 0 of its 8 bits'
    refused 'cannot be used' dump set --key apple --length 1
}

@test "dump --key gives a bitmap's value and bit" {
    build_addresses
    try 0 dump set --key ::ffff:1.2.3.4 --key ::1
    shows '^value +1\.2\.3\.4$' '^ +16909060 +0x215060 +4 +1$' 'yes: its bit is 1' 'no: .*only IPv4'
    refused 'apple' dump set --key apple
}

@test "dump has colour on a terminal or on request, and the same words without" {
    build_addresses
    local escape=$'\033'
    equal "$(mmbits dump set --color always | sed "s/$escape\[[0-9;]*m//g")" "$(mmbits dump set)"

    on_terminal() {
        env -u NO_COLOR TERM=xterm "$@" script -qec 'mmbits dump set' /dev/null </dev/null
    }
    [[ $(on_terminal) == *"$escape"* ]]
    [[ $(on_terminal NO_COLOR=1) != *"$escape"* ]]
    [[ $(on_terminal TERM=dumb) != *"$escape"* ]]
    refused 'auto, always or never' dump set --color sometimes
}
