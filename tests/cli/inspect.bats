#!/usr/bin/env bats
# What info, map and verify tell a person.

load common
load running

export LC_ALL=C COLUMNS=80

# How many cells of the last map are not empty.
inked_cells() {
    sed -n 's/.*|//p' <<<"$output" | tr -cd ':oO#' | wc -c
}

@test "info gives a bitmap's count, bounds and fill" {
    mmbits build --bitmap --span -10000:9999 -o set -e -1500-3499
    try 0 info set
    shows '^count: +5,000$' '^smallest: +-1,500$' '^largest: +3,499$' '^span: +-10,000 to 9,999$' \
        '^fill: +\[#{5}\.{15}\] 25\.0% ' '^size: .* on disk'
    equal "$(fact set smallest) $(fact set largest)" '-1500 3499'
}

@test "info spells addresses, and an empty set has no bounds" {
    mmbits create set --tally --keys ip
    equal "$(fact set smallest) $(fact set largest)" 'null null'
    try 0 info set
    [[ $output != *smallest* ]]
    mmbits add set -e 10.0.0.1 -e 192.0.2.9
    try 0 info set
    shows '^smallest: +10\.0\.0\.1$' '^largest: +192\.0\.2\.9$'
}

@test "info gives a filter's rates and room, and points to --capacity only when that is short" {
    keys 1 50000 | mmbits build --capacity 100K -o roomy
    try 0 info roomy
    shows '^capacity: +100,000$' '^fill: +\[#{10}\.{10}\] (49|50)\.' \
        '^error rate: +[0-9.]+e-05 now.* 0\.001$' '^room left: +about (49|50),[0-9]{3} keys'
    [[ $output != *--capacity* ]]
    keys 1 50000 | mmbits build --fpr 1e-12 -o tight
    try 0 info tight
    shows --capacity
    between "$(wc -L <<<"$output")" 1 80
}

@test "info reads none of a filter's payload, and only the ends of a bitmap's" {
    keys 1 100000 | mmbits build -o filter
    mmbits build --bitmap -o bitmap -e 0-9999999
    for set in filter bitmap; do
        echo damage | overwrite "$set" 150000
        try 2 verify "$set"
        try 0 info "$set"
    done
}

@test "info says what it can of a bitmap whose bounds are damaged" {
    mmbits build --bitmap -o set -e 5
    unhex 01 | overwrite set $(($(size_of set) - 1))
    try 2 info set
    says damaged
    shows '^kind: +bitmap'
    [[ $output != *smallest* ]]
    refused damaged info --json set
    refused damaged map set
}

@test "verify names each damaged range and its values" {
    mmbits build --bitmap --keys ip --span 10.0.0.0:10.31.255.255 -o set -e 10.0.0.0/11
    echo x | overwrite set 5000
    echo x | overwrite set 140000
    try 2 verify set
    shows '^set: bytes 4096-69631 \(64.0 KiB\) are damaged' 'addresses 10.0.0.0-10.7.255.255$' \
        '^set: bytes 135168-200703 ' 'addresses 10.16.0.0-10.23.255.255$'
    says 'damaged in 2 places, 128.0 KiB in all'
}

@test "verify names what a dead writer left unchecked, and the cure" {
    mmbits create set --bitmap
    abandon set 7
    try 1 verify set
    shows 'are unchecked' 'values 0-524287$' 'abandoned.*mmbits repair'
}

@test "map zooms to the members, and --span zooms elsewhere" {
    mmbits build --bitmap -o set -e 1000003-1000005 -e 1000009
    try 0 map set
    shows '^4 members from 1,000,003 to 1,000,009$' '^1,000,000 \|   ###\.\.\.#$' '^\. none   # 1$'
    try 0 map set --span 1000000:1000004
    shows '^2 members' '^1,000,000 \|\.\.\.##$'
    try 0 map set --span -5:4
    shows '^0 members from 0 to 4$'
    refused 'span.*outside' map set --span -9:-1
    refused span map set --span 9:1
}

@test "map shades by density, and never hides a lone member" {
    mmbits build --bitmap --keys ip -o set -e 0.0.0.0/10 -e 0.64.0.0/11 -e 255.255.255.255
    try 0 map set
    shows '^ +0\.0\.0\.0 \|#o\.{62}$' '^240\.0\.0\.0 \|\.{63}:$' '4,194,304 addresses'
}

@test "map fits any width from 40, for every kind" {
    for kind in bloom counting bitmap tally; do
        seq 1 997 9999999 | mmbits build "--$kind" -o "$kind"
        for width in 40 61 80 132 500; do
            COLUMNS=$width try 0 map "$kind"
            between "$(wc -L <<<"$output")" 20 "$width"
            equal "$(head -n 1 <<<"${output//,/}" | cut -d ' ' -f 1)" "$(fact "$kind" bits_set)"
        done
    done
}

@test "map reaches both ends of the integers" {
    mmbits build --bitmap --span -9223372036854775808:-9223372036854000000 -o low \
        -e -9223372036854775808 -e -9223372036854000000
    mmbits build --bitmap --span 9223372036854000000:9223372036854775807 -o high \
        -e 9223372036854000000 -e 9223372036854775807
    for set in low high; do
        try 0 map "$set"
        equal "$(inked_cells)" 2
    done
}

@test "map of an empty bitmap says so" {
    mmbits create set --bitmap
    try 0 map set
    prints 'no members'
}

@test "only a UTF-8 locale gets more than ASCII, and a pipe gets colour only on request" {
    mmbits build --bitmap --span 0:99 -o set -e 0-49
    for command in info map verify; do
        equal "$(mmbits "$command" set | tr -d ' -~\n')" ''
        [[ $(mmbits "$command" --color always set) == *$'\e['* ]]
    done
    LC_ALL=C.UTF-8 mmbits map set | grep █
    LC_ALL=C.UTF-8 mmbits info set | grep █
}
