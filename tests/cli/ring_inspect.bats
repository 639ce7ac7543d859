#!/usr/bin/env bats
# ring show and log, and what info, verify and dump make of a ring.

load ring

export LC_ALL=C COLUMNS=80

@test "show draws shares by weight, with names in natural order" {
    mmbits ring init ring n10 n2=2 n1
    COLUMNS=55 try 0 ring show ring
    equal "$(tail -n 3 <<<"$output")" "\
n1          1   25.00%     0.0%  ##########|
n2          2   50.00%     0.0%  ####################|
n10         1   25.00%     0.0%  ##########|"
}

@test "a bar passes its mark or falls short of it, and fits the width" {
    mmbits ring init ring --scheme ketama --vnodes 4 n{1..10}
    try 0 ring show ring
    shows '\+[0-9.]+%  #+\|#+$'
    shows '-[0-9.]+%  #+\.+\|$'
    between "$(wc -L <<<"$output")" 70 80
    equal "$(grep '^n[0-9]' <<<"$output" | cut -d '|' -f 1 | awk '{ print length }' | uniq | wc -l)" 1
}

@test "show lines up names of any width, and tells of a node with no keys" {
    mmbits ring init ring --scheme ketama 東京都=1000 é
    try 0 ring show ring
    shows '^nodes: +2 \(1 with no keys\)'
    shows '^é {13}1    0.00%  -100.0%'
    shows '^東京都 {5}1000  100.00%'
}

@test "show --json gives any version" {
    mmbits ring init ring 'a"\b' c=3
    mmbits ring add ring d=4
    equal "$(shown ring '[.version, .latest_version, .nodes[0]]' --at 1)" \
        '[1,2,{"name":"a\"\\b","zone":null,"weight":1,"share":0.25,"fair_share":0.25}]'
    equal "$(shown ring '[.scheme, .version, .total_weight, .nodes[].share]')" \
        '["balanced",2,8,0.125,0.375,0.5]'
}

@test "log lists each version, and only --json names every node" {
    mmbits ring init ring n{1..12}
    mmbits ring add ring a=12
    mmbits ring set ring a=1
    mmbits ring remove ring a
    try 0 ring log ring
    shows '^ +1  20[-0-9]+T[:0-9]+Z +12 +-  init n1 n2 n3 n4 and 8 more$'
    shows '^ +2 .* 13 +50.00%  add a=12$'
    shows '^ +3 .* set a=1$'
    shows '^ +4 .* 12 +7.69%  remove a$'
    try 0 ring log --json ring
    equal "$(jq -c 'map([.version, .action, .node_count, (.changed | length)])' <<<"$output")" \
        '[[1,"init",12,12],[2,"add",13,1],[3,"set",13,1],[4,"remove",12,1]]'
    equal "$(jq -c '.[1] | [.changed, (.moved * 1000 | round)]' <<<"$output")" \
        '[[{"name":"a","weight":12,"zone":null}],500]'
}

@test "info, verify and dump recognise a ring" {
    mmbits ring init ring --scheme ketama --vnodes 40 a b
    mmbits ring add ring c=2
    equal "$(fact ring 'kind, .scheme, .vnodes, .keys, .version, .node_count' | xargs)" \
        "ring ketama 40 bytes 2 3"
    try 0 info ring
    shows '^kind: +ring'
    try 0 verify ring
    prints 'ring: ok'
    try 0 dump ring
    shows '^scheme: +ketama'
    shows '^change: +add c=2'
    shows '^00000000  01 00 00 00 00 00 00 00 '
    refused 'ring locate' dump ring --key key
}

@test "dump shows the start of a long record, or the part that is asked for" {
    mmbits ring init ring a
    try 0 dump ring
    shows '^\* +131,008 more bytes'
    try 0 dump ring --offset 44 --length 2
    shows '^0000002c  61 00  .*\|a\.\|$'
}

@test "damage to an old version is found, and the versions before it are shown" {
    mmbits ring init ring --scheme ketama a b c d e f g h
    mmbits ring add ring victim
    mmbits ring remove ring a
    damage_record ring victim
    refused 'version 2 fails its checksum' verify ring
    refused 'version 2' ring log --json ring
    refused 'damaged' ring locate ring --at 2 -e key
    try 2 ring log ring
    shows 'init a'
    try 2 dump ring
    says 'version 2 fails its checksum'
    shows '^versions: +3'
    shows '^change: +init a=1'
    shows '!! damaged'
}

@test "dump shows the bytes of a ring that cannot be opened" {
    mmbits ring init ring a
    truncate --size=10000 ring
    refused truncated verify ring
    refused truncated info ring
    try 2 dump ring
    says truncated
    shows '^00000010  de c0 ef be'
}
