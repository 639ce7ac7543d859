#!/usr/bin/env bats
# Removals and returns, zones, --down, revert, rebalance and the moves of replicas.
# `run` sets these variables:
# shellcheck disable=SC2154

load ring

@test "every key of a removed node goes to its second replica, and no other key moves" {
    mmbits ring init ring n{1..10}
    seq 100000 >keys
    owners ring --replicas 2 keys | sed 's/^n3,//; s/,.*//' >expected
    mmbits ring remove ring n3
    owners ring keys | cmp - expected
    between "$(mmbits ring moves ring 1 2 keys | wc -l)" 9500 10500
}

@test "a node that is added again gets back every key that it had" {
    mmbits ring init ring n{1..10}
    seq 100000 >keys
    mmbits ring remove ring n3
    mmbits ring add ring n3
    cmp <(owners ring --replicas 3 keys) <(owners ring --replicas 3 --at 1 keys)
}

@test "--down answers as a removal would, under every scheme, and stores nothing" {
    seq 5000 >keys
    for scheme in balanced ketama twemproxy; do
        mmbits ring init "$scheme" --scheme "$scheme" a b=2 c d e=3
        cp "$scheme" before
        owners "$scheme" --replicas 3 --down e --down b keys >down
        mmbits ring split "$scheme" --down e --down b -o "$scheme.shards" keys
        shares=$(shown "$scheme" .nodes --down e --down b)
        cmp "$scheme" before

        mmbits ring remove "$scheme" b e
        owners "$scheme" --replicas 3 keys | cmp - down
        owners "$scheme" --replicas 3 --at 1 --down b --down e keys | cmp - down
        equal "$(shown "$scheme" .nodes)" "$shares"
        equal "$(wc -l <"$scheme.shards/a")" "$(grep -c ^a down)"
    done
}

@test "--down refuses a node that is not there, and all of them" {
    mmbits ring init ring a b
    refused "'x'" ring locate ring --down x -e key
    refused 'every node is down' ring locate ring --down a --down b -e key
    refused 'has 1, without those that are down' ring locate ring --down a --replicas 2 -e key
    try 0 ring locate ring --down a --down a -e key
    prints $'b\tkey'
}

@test "replicas lie in different zones while zones last, and owners stay" {
    mmbits ring init ring a{1..4} b{1..2} c1
    seq 5000 >keys
    try 0 ring zone ring a{1..4}=A b{1..2}=B c1=C
    prints 'version 2 moves 0.00% of the keys'
    cmp <(owners ring keys) <(owners ring --at 1 keys)
    equal "$(owners ring --replicas 3 keys | tr -d 0-9, | sort -u | xargs)" 'abc acb bac bca cab cba'
    equal "$(owners ring --replicas 7 keys | tr -d 0-9, | cut -c 4- | sort -u | xargs)" 'abaa baaa'
}

@test "a node returns to its zone unless given another, and one with none is mentioned" {
    mmbits ring init ring a b c
    mmbits ring zone ring a=east b=west 'c=far east'
    mmbits ring remove ring b c
    mmbits ring add ring b
    mmbits ring add ring --zone west c
    try 0 ring add ring d
    says '1 node has no zone'
    equal "$(shown ring '[.zone_count, .nodes[].zone]')" '[2,"east","west","west",null]'
    mmbits ring zone ring a= b= c=
    equal "$(shown ring '[.zone_count, .nodes[].zone]')" '[0,null,null,null,null]'
}

@test "show and log give the zones and the new actions" {
    mmbits ring init ring a b
    mmbits ring zone ring a=east b=west
    mmbits ring rebalance ring
    mmbits ring revert ring 2
    try 0 ring show ring
    shows '^zones: +2$'
    shows '^b +west +1 +50.00%'
    try 0 ring log ring
    shows ' zone a=east b=west$'
    shows ' rebalance$'
    shows ' revert 2$'
    try 0 ring log --json ring
    equal "$(jq -c 'map([.action, .reverted_to, .changed[0].zone])' <<<"$output")" \
        '[["init",null,null],["zone",null,"east"],["rebalance",null,null],["revert",2,null]]'
}

@test "a faulty zone, revert or rebalance is refused, and changes nothing" {
    mmbits ring init ring a b
    mmbits ring init ketama --scheme ketama a b
    cp ring before
    refused 'NODE=ZONE' ring zone ring a
    refused "'x'" ring zone ring x=east
    refused 'zone' ring zone ring a=east/1
    refused 'twice' ring zone ring a=east a=west
    refused 'version 2' ring revert ring 2
    refused 'VERSION' ring revert ring 0
    refused 'only a balanced ring' ring zone ketama a=east
    refused 'only a balanced ring' ring add ketama --zone east c
    refused 'only a balanced ring' ring rebalance ketama
    cmp ring before
}

@test "revert restores a version's owners and replicas under every scheme" {
    seq 5000 >keys
    for scheme in balanced ketama twemproxy; do
        mmbits ring init "$scheme" --scheme "$scheme" d c b=2 a
        mmbits ring remove "$scheme" c
        mmbits ring add "$scheme" e=4
        try 0 ring revert "$scheme" 1 --dry-run
        shows '^version 4 would move'
        mmbits ring revert "$scheme" 1
        cmp <(owners "$scheme" --replicas 3 --at 4 keys) <(owners "$scheme" --replicas 3 --at 1 keys)
        try 0 verify "$scheme"
    done
}

@test "rebalance evens out what removals left, and then has nothing to move" {
    mmbits ring init ring n{1..20}
    mmbits ring remove ring n{5..20}
    equal "$(shown ring 'all(.nodes[]; .share == 0.25)')" false
    mmbits ring rebalance ring
    equal "$(shown ring '[.nodes[].share]')" '[0.25,0.25,0.25,0.25]'
    try 0 ring rebalance ring
    prints 'version 4 moves 0.00% of the keys'
}

# copies VERSION: a sorted line for each of the three copies of each key.
copies() {
    mmbits ring locate ring --replicas 3 --at "$1" keys |
        awk -F '[,\t]' '{ for (i = 1; i <= 3; i++) print $i "\t" $4 }' | sort
}

@test "moves --replicas lists exactly the copies to drop and to make" {
    seq 5000 >keys
    mmbits ring init ring a b c d e f g
    mmbits ring remove ring c
    mmbits ring zone ring a=1 b=1 d=2 e=2 f=3 g=3
    mmbits ring add ring --zone 3 h=2
    for version in 2 3 4; do
        mmbits ring moves ring 1 "$version" --replicas 3 keys >listed
        cut -f 1,3 listed | sort | cmp - <(comm -23 <(copies 1) <(copies "$version"))
        cut -f 2,3 listed | sort | cmp - <(comm -13 <(copies 1) <(copies "$version"))
    done
    equal "$(mmbits ring moves ring 1 2 --replicas 3 keys | cut -f 1 | sort -u)" c
    refused 'version 1 has 7' ring moves ring 1 2 --replicas 8 keys
}

@test "moves --replicas has a dot where a version has fewer nodes than copies" {
    mmbits ring init ring a b c
    mmbits ring remove ring b c
    mmbits ring add ring d
    try 0 ring moves ring 2 3 --replicas 2 -e x -e y
    prints $'.\td\tx' $'.\td\ty'
    equal "$(mmbits ring moves ring 1 2 --replicas 3 -e x | sort)" $'b\t.\tx\nc\t.\tx'
    equal "$(mmbits ring moves ring 1 3 --replicas 3 -e x | cut -f 2 | xargs)" 'd .'
}

@test "a removal mentions shares that it leaves far from fair, and its advice works" {
    mmbits ring init ring a{1..10} b
    try 0 ring remove ring a10
    equal "$stderr" ""
    mmbits ring zone ring a{1..9}=A b=B
    try 0 ring remove ring a9
    says "skew of \\+[0-9.]+%; 'mmbits ring rebalance'"
    mmbits ring rebalance ring
    equal "$(shown ring 'all(.nodes[]; .share / .fair_share < 1.001)')" true
}

@test "a return to a zone that has been renamed meanwhile is mentioned" {
    mmbits ring init ring a1 a2 b
    mmbits ring zone ring a1=A a2=A b=B
    mmbits ring remove ring a2
    try 0 ring add ring a2
    equal "$stderr" ""
    mmbits ring remove ring a2
    mmbits ring zone ring a1=east
    try 0 ring add ring a2
    says 'a zone that no other was in'
}

@test "a node that a revert took out returns to its keys and its zone" {
    mmbits ring init ring a b c
    mmbits ring zone ring a=A b=B c=C
    mmbits ring add ring --zone A d
    mmbits ring revert ring 2
    mmbits ring add ring d
    equal "$(seq 10000 | mmbits ring moves ring 3 5 --replicas 3)" ""
    try 0 ring log ring
    shows '^ +5 .* add --zone A d$'
}
