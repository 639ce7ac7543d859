#!/usr/bin/env bats
# Exact sets of numbers, addresses and text: building, asking, listing and merging.
# running.bash sets these variables:
# shellcheck disable=SC2154

load common
load advice
load running

export LC_ALL=C
unset COLUMNS

ALL_IPV6=::-ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff

# exact FILE RULE KEY...
exact() {
    printf '%s\n' "${@:3}" | mmbits build --force --exact --keys "$2" -o "$1"
}

# round_trips FILE OPTION...: what list prints with them builds the same file.
round_trips() {
    mmbits list "$@" | mmbits build --force --like "$1" -o again
    cmp "$1" again
}

@test "each key rule lists its members once, in order and in their plain form" {
    lists() {
        exact set "$1" "${@:3}"
        try 0 list set
        equal "${lines[*]}" "$2"
        equal "$(fact set kind) $(fact set keys) $(fact set count)" "exact $1 ${#lines[@]}"
        round_trips set
        try 0 has set -- "${@:3:1}"
        shows '^yes'
        try 0 verify set
    }
    lists text 'B a ab' ' ab ' a B a
    lists bytes ' a a' a ' a'
    lists int '-9223372036854775808 -1 0 1 7 9223372036854775807' \
        007 9223372036854775807 -1-1 -9223372036854775808
    lists uint '0 9223372036854775807 9223372036854775808 18446744073709551615' \
        18446744073709551615 9223372036854775807-9223372036854775808 0
    lists hex '00112233445566778899aabbccddeeff c0ffee' C0FFEE 00112233-4455-6677-8899-AABBCCDDEEFF
    lists host '-a.example b.example xn--bcher-kva.example' https://B.example./x bücher.example -a.example
    lists ip '10.0.0.0 10.0.0.1 ::1:0 2001:db8::2 2001:db8::3' \
        2001:DB8:0::2 2001:db8::2/127 ::ffff:10.0.0.0/127 ::0.1.0.0
}

@test "text is the default rule, and may ignore case" {
    mmbits build --exact --ignore-case -o set -e Ann@Example.org
    try 1 has --which set ANN@example.org bob
    prints $'yes\tANN@example.org\tann@example.org' $'no\tbob'
}

@test "a long key is listed whole" {
    { echo a && head -c 300000 /dev/zero | tr '\0' b && echo && echo c; } >input
    mmbits build --exact -o set input
    mmbits list set | cmp - input
}

@test "a key that holds a newline is never listed as two" {
    mmbits build --exact -o set -e a -e $'b\nc'
    try 2 list set
    prints a
    says 'holds a newline.*-z'
    mmbits list -z set | cmp - <(printf 'a\0b\nc\0')
    printf '["a\\u0000b"]' | mmbits build --exact --json-key '[]' -o zero
    refused 'holds a NUL' list -z zero
    exact numbers int 1
    refused 'leave out -z' list -z numbers
    refused 'needs int, uint or ip' list --ranges set
    refused 'needs ip keys$' list --cidr set
    refused tally list --counts numbers
}

@test "both families are listed as ranges and as the fewest blocks, IPv4 first" {
    exact set ip 2001:db8::/33 2001:db8:8000::/33 192.0.2.1-192.0.2.3 ::1 \
        '2001:0:0:1:0:0:0:1 - 2001:0:0:1::3' 1:0:0:2:0:0:3:4 1:0:2:3:4:5:6:7
    try 0 list --cidr set
    prints 192.0.2.1 192.0.2.2/31 ::1 1::2:0:0:3:4 1:0:2:3:4:5:6:7 2001:0:0:1::1 2001:0:0:1::2/127 2001:db8::/32
    try 0 list --ranges set
    shows '^192.0.2.1-192.0.2.3$' '^::1-::1$' '^2001:db8::-2001:db8:ffff:ffff:ffff:ffff:ffff:ffff$'
    round_trips set --cidr
    round_trips set --ranges
}

@test "no IPv6 range holds an IPv4 address" {
    exact set ip ::/0
    try 1 has set 192.0.2.1 ::ffff:192.0.2.1 ::1
    prints $'no\t192.0.2.1' $'no\t::ffff:192.0.2.1' $'yes\t::1'
    try 0 list --cidr set
    prints ::/0
    exact set ip ::fffe:ffff:ffff-::1:0:0:0
    try 0 list set
    prints ::fffe:ffff:ffff ::1:0:0:0
    round_trips set --cidr
    exact set ip ::1-ffff:ffff:ffff:ffff:ffff:ffff:ffff:fffe
    round_trips set --cidr
}

@test "a set too large to list one by one names the forms that suit it" {
    exact set ip 2001:db8::/64
    refused '18,446,744,073,709,551,616 addresses.*--cidr or --ranges' list set
    exact set uint 0-1099511627776
    refused 'values.*use --ranges' list set
}

@test "counts past 2^64 are exact" {
    exact all ip "$ALL_IPV6" 0.0.0.0/0
    try 0 info all
    shows '^count: +340,282,366,920,938,463,463,374,607,431,768,211,456$' \
        '^IPv4: +4,294,967,296 addresses in 1 range$' '^IPv6: +340,.*,427,473,244,160 addresses in 1 range$'
    equal "$(fact all count)" 340282366920938463463374607431768211456
    equal "$(fact all 'count | type')" number
    equal "$(fact all ipv6_count)" 340282366920938463463374607427473244160
    equal "$(fact all ipv4_count) $(fact all ranges) $(fact all ipv6_ranges)" '4294967296 2 1'
    for last in 9223372036854775807:9223372036854775808 18446744073709551614:18446744073709551615 \
        18446744073709551615:18446744073709551616; do
        exact set uint "0-${last%:*}"
        equal "$(fact set count)" "${last#*:}"
    done
    exact half ip 8000::/1
    try 0 merge --dry-run --intersect half all
    prints '170,141,183,460,469,231,731,687,303,715,884,105,728  half' \
        '340,282,366,920,938,463,463,374,607,431,768,211,456  all' \
        '170,141,183,460,469,231,731,687,303,715,884,105,728  (intersection)'
}

@test "info gives the smallest and the largest member" {
    exact set int -5-5 9
    try 0 info set
    shows '^ranges: +2$' '^smallest: +-5$' '^largest: +9$'
    equal "$(fact set smallest) $(fact set largest)" '-5 9'
}

@test "has --which gives the whole range, from a bitmap too" {
    exact set ip 192.0.2.0/25 192.0.2.128/25 2001:db8::/112
    try 1 has --which set 192.0.2.200 2001:db8::7 10.0.0.1
    prints $'yes\t192.0.2.200\t192.0.2.0-192.0.2.255' $'yes\t2001:db8::7\t2001:db8::-2001:db8::ffff' $'no\t10.0.0.1'
    try 2 has --which set nonsense 192.0.2.0
    prints $'yes\t192.0.2.0\t192.0.2.0-192.0.2.255'
    mmbits build --bitmap --span -9:99 -o bitmap -e -3-70
    try 0 has --which bitmap 64
    prints $'yes\t64\t-3-70'
    mmbits build -o filter -e a
    refused 'does not keep its keys; --which needs' has --which filter a
}

@test "IPv6 blocks and ranges pass through every format" {
    local block=2001:db8::/32 range=fe80::1-fe80::9
    exact expected ip "$block" "$range" ::/127 192.0.2.0/24
    reads() {
        printf '%b' "$1" | mmbits build --exact --keys ip -o set "${@:2}"
        cmp set expected
    }
    reads "# feed\r\n$block ; SBL1\r\nfe80::1 - fe80::9 # x\r\n\r\n::/127\r\n192.0.2.0/24"
    reads "a $block\nb $range\nc ::/127\nd 192.0.2.0/24\n" --field 2
    reads "$block,$range,::/127,192.0.2.0/24" --field all --delimiter ,
    reads "Feed\n\nn;net\n1;$range\n2;\"$block\"\n3;::/127\n4;192.0.2.0/24\n" --column net
    reads "{\"v4\":[{\"p\":\"192.0.2.0/24\"}],\n\"v6\":[\"2001:db8::\\\\/32\",\"$range\",\"::/127\"]}" \
        --json-key v4.p --json-key v6

    for text in "$block 1\n$range 2\n::/127 3\n192.0.2.0/24 4\n" \
        "net,n\n$range,1\n$block,2\n::/127,3\n192.0.2.0/24,4\n" \
        "[\"$block\",\"$range\",\"::/127\",\"192.0.2.0/24\"]"; do
        refused 'input:1: ' build --exact --keys ip -o set < <(printf '%b' "$text")
        read_advice
        reads "$text" "${ADVICE[@]}"
    done
    refused 'start of a range' build --exact --keys ip --field 1 -o set <<<'fe80::1 - fe80::9 Org'
    refused 'two fields.*LO-HI' build --exact --keys ip -o set <<<'2001:db8::,2001:db8::ffff,NL'
}

@test "what only an exact set holds is advised to go into one" {
    refused 'IPv6.*--exact' build --bitmap --keys ip -o set -e 2001:db8::/32
    refused --exact build --keys ip -o set -e 2001:db8::/32
    refused --exact build --keys int -o set -e 1-5
    refused --exact build --bitmap -o set -e 9000000000
    refused --exact build --bitmap --span 0:2T -o set -e 1
    try 0 build -o set <<<2001:db8::/32
    says 'use --exact --keys ip'
    refused '--keys ip' build --exact --keys uint -o other -e 2001:db8::1
}

@test "the options of other kinds are refused" {
    for option in --fpr=0.1 --capacity=9 --seed=1 --span=0:9; do
        refused "${option%=*} does not apply to .*exact set" build --exact "$option" -o set -e 1
    done
    refused 'only one of' build --exact --bitmap -o set -e 1
    refused 'mmbits build' create --exact set
    folder_holds
}

@test "raw values build what their text does" {
    unhex ffffffffffffffff0100000000000000 >values
    mmbits build --exact --binary u64le -o set values
    exact expected uint 1 18446744073709551615
    cmp set expected
    mmbits filter set --binary u64le values | cmp - values
    unhex 010200c0 | mmbits build --exact --keys ip --binary u32le -o addresses
    try 0 list addresses
    prints 192.0.2.1
    refused 'value 1' build --exact --keys ip --binary u64le -o addresses values
    refused 'needs --keys' build --keys domain --binary u32le -o names values
}

@test "a far shorter list does not replace a set" {
    keys 1 2000 | mmbits build --exact -o set
    refused 'times fewer' build --like set -o set -e one
    try 0 build --like set -o set --max-change 2000 -e one
    printf '2001:db8:%x::/64\n' {1..2000} | mmbits build --exact --keys ip -o blocks
    refused 'times fewer' build --like blocks -o blocks -e ::/0
    refused 'empty|no keys' build --like blocks -o blocks /dev/null
}

@test "filter finds both families anywhere in a line, and names the sets" {
    mkdir feeds
    exact feeds/six.mmb ip 2001:db8::/32
    exact feeds/four.mmb ip 192.0.2.0/24
    mmbits build --bitmap --keys ip --span 192.0.2.0:192.0.2.255 -o feeds/bits.mmb -e 192.0.2.5
    printf '%s\n' 'from [2001:db8::7]:22' 'from 192.0.2.5 port 1' 'from 2001:db9::1' 'x ::ffff:192.0.2.9' >log
    try 0 filter --set feeds --which --field all log
    prints $'six\tfrom [2001:db8::7]:22' $'bits,four\tfrom 192.0.2.5 port 1' $'four\tx ::ffff:192.0.2.9'
    try 0 filter feeds/four.mmb --field all log
    prints 'from 192.0.2.5 port 1' 'x ::ffff:192.0.2.9'
    try 0 filter -v --set feeds --field all log
    prints 'from 2001:db9::1'
}

@test "a running filter follows a rebuild that brings the first IPv6 block" {
    exact set ip 192.0.2.1
    start filter set --field all
    send 'a 2001:db8::1' 'b 192.0.2.1'
    receive 'b 192.0.2.1'
    exact more ip 2001:db8::/32
    mmbits merge -o set set more
    send 'c 2001:db8::1'
    receive 'c 2001:db8::1'
    finish 0
}

@test "each merge gives the file that its result would build, with a bitmap among the inputs" {
    exact a ip 10.0.0.0/24 2001:db8::/32
    exact b ip 2001:db8::/33 2001:db9::1
    mmbits build --bitmap --keys ip --span 10.0.0.0:10.0.9.0 -o bitmap -e 10.0.0.128-10.0.1.0
    gives() {
        read -ra operands <<<"$1"
        mmbits merge -o result "${operands[@]}"
        exact expected ip "${@:2}"
        cmp result expected
    }
    gives '--union bitmap a b' 10.0.0.0-10.0.1.0 2001:db8::/32 2001:db9::1
    gives '--intersect a b' 2001:db8::/33
    gives '--intersect bitmap a' 10.0.0.128/25
    gives '--diff a b bitmap' 10.0.0.0/25 2001:db8:8000::/33
    gives '--xor a b bitmap' 10.0.0.0/25 10.0.1.0 2001:db8:8000::/33 2001:db9::1
    exact numbers int 1
    refused 'key rule.*--keys' merge -o result a numbers
    mmbits build --keys ip -o filter -e 10.0.0.1
    refused 'filter' merge -o result a filter
}

@test "a merge whose result outgrows --memory spills to --temp-dir" {
    seq -f '%0200.0f' 100000 | rev >input
    head -n 60000 input | mmbits build --exact -o a
    tail -n 60000 input | mmbits build --exact -o b
    refused missing merge --memory 32M --temp-dir missing -o set a b
    mkdir spill
    mmbits merge --memory 32M --temp-dir spill -o set a b
    mmbits build --exact -o expected input
    cmp set expected
}

@test "add, remove and dedup fail, and the merge that they name does the job" {
    exact set text a b
    cp set before
    follow_advice() {
        refused 'never changes' "$1" set -e "$2"
        cmp set before
        grep -oP "'\Kmmbits build[^']*" <<<"$stderr" | sed "s/\$/ -e $2/" | sh -e
        grep -oP "'\Kmmbits merge[^']*" <<<"$stderr" | sh -e
        cp set before
    }
    follow_advice add c
    follow_advice remove a
    follow_advice dedup d
    says 'filter -v'
    try 0 list set
    prints b c d
}

@test "dump decodes an exact set, and explains a lookup" {
    exact set ip 192.0.2.0/24 2001:db8::/112
    try 0 dump set
    shows 'kind +exact' '^Payload' '\|[^|]{16}\|$'
    [[ $output != *'of 128 set'* ]]
    try 0 dump set --key 2001:db8::5 --key 10.0.0.1
    shows 'yes: .*range 2001:db8::-2001:db8::ffff$' 'no: .*no stored range'
}

@test "damage is found by verify and repair, and is never listed" {
    keys 1 2000 | mmbits build --exact -o set
    try 0 repair set
    printf xxxx | overwrite set $(($(size_of set) - 4000))
    try 2 verify set
    shows damaged
    for command in list map repair; do
        refused damaged "$command" set
    done
    refused damaged has set key-1
}

@test "map draws each family, and zooms to a block" {
    exact set ip 10.0.0.0/24 10.0.4.200 2001:db8::/48 2001:db8:ff::1 2001:db8:ff::9
    try 0 map set
    shows '^257 members from 10.0.0.0 to 10.0.4.200$' '^ *2001:db8:: \|####\.+$' \
        '^Members in 65,537 of the /64 networks from 2001:db8:: to 2001:db8:ff::$'
    try 0 map set --span 2001:db8:ff::/60
    shows '^Members in 1 of' '^2001:db8:ff:: \|#\.{15}$'
    try 0 map set --span 10.0.0.128/25
    shows '^128 members'
    refused 'no narrower than /64' map set --span 2001:db8::/65
    refused outside map set --span -9:-1
    exact set int 1
    refused 'IPv6 block' map set --span ::/0
}

@test "map of an exact set is that of a bitmap of the same members" {
    seq -70000 37 99999 >input
    mmbits build --bitmap --span -1M:1M -o bitmap input -e 500-9000
    mmbits build --exact --keys int -o set input -e 500-9000
    diff <(mmbits map set) <(mmbits map bitmap)
    diff <(mmbits map set --span 7:777) <(mmbits map bitmap --span 7:777)
}

@test "map covers all 64 bits and all of IPv6, in any width from 40" {
    exact signed int -9223372036854775808-9223372036854775807
    exact unsigned uint 0-18446744073709551615
    exact addresses ip ::/0
    for set in signed unsigned addresses; do
        for width in 40 80 500; do
            COLUMNS=$width try 0 map "$set"
            shows 18,446,744,073,709,551,616
            between "$(wc -L <<<"$output")" 20 "$width"
        done
    done
    try 0 map unsigned --span 18446744073709551610:18446744073709551615
    shows '^6 members'
}

@test "map charts other keys by how they start" {
    exact set text apple avocado banana $'\e[31m' {c..z}
    COLUMNS=40 try 0 map set
    shows '^28 entries, by first character$' '^   a  2 #{32}$' '^\\x1b  1 #{16}$' '^and 11 in 11 more$'
    refused span map set --span 0:9
    for rule in text ip; do
        mmbits build --exact --keys "$rule" -o "$rule" /dev/null
        try 0 map "$rule"
        prints 'no members'
    done
}

@test "real IPv6 lists collapse to their known blocks" {
    need_data
    for list in microsoft_ipv6:62 clouds_ipv6:12872 googlebot_ipv6:24 amazon_ipv4:1752; do
        mmbits build --exact --keys ip -o "${list%%_*}" "$DATA/${list%:*}.cidr"
        equal "$(mmbits list --cidr "${list%%_*}" | wc -l)" "${list#*:}"
        round_trips "${list%%_*}" --cidr
    done
    mmbits list --cidr clouds | sort | cmp - <(sort "$DATA/clouds_ipv6.cidr" | sed 's|/128$||')
    mmbits merge --intersect -o common clouds microsoft
    cmp common microsoft
    equal "$(fact amazon count)" 101845892
    equal "$(mmbits filter -c amazon --field 1 "$DATA/apache_access.log")" 181
}

@test "a real list of both families keeps its blocks and its count" {
    need_data
    mmbits build --exact --keys ip -o set "$DATA/china_mixed.cidr"
    mmbits list --cidr set >blocks
    equal "$(head -n 4604 blocks | grep -cv :) $(tail -n +4605 blocks | grep -c :)" '4604 1641'
    equal "$(wc -l <blocks)" 6245
    equal "$(fact set count)" 2012766387090905951852496716052845
}

@test "ipsum is no larger than as Roaring, and meets Amazon's bitmap in 3,167 addresses" {
    need_data
    work_in_memory
    mmbits build --exact --keys ip --field 1 -o set "$DATA/ipsum.txt"
    equal "$(fact set count)" 120430
    between "$(size_of set)" 1 345050
    equal "$(mmbits filter -c set --field 1 "$DATA/apache_access.log")" 32
    mmbits build --bitmap --keys ip -o amazon "$DATA/amazon_ipv4.cidr"
    try 0 merge --dry-run --intersect set amazon
    shows ' 3,167  \(intersection\)'
}
