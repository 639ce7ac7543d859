#!/usr/bin/env bats
# The AArch64 build, under emulation, against the native one.

load ../cli/common

arm() {
    qemu-aarch64 "$MMBITS_AARCH64" "$@"
}

# alike ARGUMENT...: both builds print the same, and not nothing.
alike() {
    mmbits "$@" >native.out
    arm "$@" >arm.out
    [[ -s native.out ]]
    cmp native.out arm.out
}

# Keys of every length that the hash treats differently.
varied_keys() {
    awk -v first="$1" -v last="$2" 'BEGIN { for (i = first; i <= last; i++) printf "%0" i % 300 + 1 "d\n", i }'
}

# same_build OPTION...: a build and its answers, at each level.
same_build() {
    mmbits build --force -o native.mmb "$@" keys.txt
    for level in scalar neon; do
        MMBITS_SIMD=$level arm build --force -o arm.mmb "$@" keys.txt
        cmp native.mmb arm.mmb
        MMBITS_SIMD=$level alike filter native.mmb queries.txt
    done
    arm verify native.mmb
}

# same_bytes OPTION...: that, and adds to an empty file.
same_bytes() {
    same_build "$@"
    for level in scalar neon; do
        rm arm.mmb
        arm create arm.mmb --like native.mmb
        MMBITS_SIMD=$level arm add arm.mmb keys.txt
        cmp native.mmb arm.mmb
    done
}

@test "it has NEON kernels, and can do without" {
    [[ $(arm --version) == *"(neon)" ]]
    [[ $(MMBITS_SIMD=scalar arm --version) == *"(scalar)" ]]
}

@test "filters have the same bytes and answers" {
    varied_keys 1 20000 >keys.txt
    varied_keys 10000 40000 >queries.txt
    same_bytes --fpr 0.01
    same_bytes --fpr 1e-7 --seed 7 --keys bytes
    same_bytes --counting --ignore-case
}

@test "integers and addresses have the same bytes and answers" {
    seq -70000 7 900000 >keys.txt
    seq -100000 13 1000000 >queries.txt
    same_bytes --keys int
    same_bytes --bitmap --span -100000:1000000
    same_bytes --tally --span -100000:1000000

    printf '%s\n' 0.{0..40}.{0..250..25}.{1..255..17} >keys.txt
    printf '%s\n' 0.{0..60}.{0..250..5}.{1..255..34} >queries.txt
    same_bytes --keys ip
    same_bytes --keys ip --bitmap
}

# same_exact_set OPTION...: a build and its answers, and then its listing.
same_exact_set() {
    same_build --exact "$@"
    for level in scalar neon; do
        MMBITS_SIMD=$level alike list "${listing[@]}" native.mmb
    done
}

# numbers STEP: they give blocks of values, of ranges and of bits.
numbers() {
    seq -70000 "$1" 200000
    seq 1000000 100 2000000 | sed 's/.*/&-&/; s/0$/9/'
    seq 5000000000 "$1"000000000007 9000000000000000
}

@test "exact sets have the same bytes, answers and members" {
    listing=()
    varied_keys 1 20000 >keys.txt
    varied_keys 10000 40000 >queries.txt
    same_exact_set --keys bytes
    printf '%s\n' {a..z}{1..90}.example -{a..f}.{a..z}7.example >keys.txt
    printf '%s\n' {,a.,z.}{a..z}{1..120}.example >queries.txt
    same_exact_set --keys domain

    listing=(--ranges)
    numbers 3 >keys.txt
    { seq -100000 13 2100000 && numbers 6 | tail -n 500; } >queries.txt
    same_exact_set --keys int
    printf '%s\n' 0.{0..40}.{0..250..25}.{0..255..32}/28 2001:db8:{1..900..3}::/{52,128} >keys.txt
    printf '%s\n' 0.{0..60}.{0..250..5}.{1..255..34} 2001:db8:{1..999}::{,1} >queries.txt
    same_exact_set --keys ip
}

@test "static filters have the same bytes and answers, with narrow and wide fingerprints" {
    varied_keys 1 10000 >keys.txt
    varied_keys 5000 20000 >queries.txt
    # Fingerprints of 2, 9, 16, 17 and 32 bits. A NEON vector takes 16 of them.
    same_build --static --fpr 0.25
    same_build --static --fpr 0.002 --ignore-case
    same_build --static --fpr 2e-5 --seed 7 --keys bytes
    same_build --static --fpr 1e-5
    seq -70000 7 200000 >keys.txt
    seq -100000 13 300000 >queries.txt
    same_build --static --fpr 3e-10 --keys int
}

@test "merges of exact sets have the same bytes" {
    numbers 3 | mmbits build --exact --keys int -o a.mmb
    numbers 5 | mmbits build --exact --keys int -o b.mmb
    seq 0 7 3000000 | mmbits build --bitmap -o c.mmb
    for operation in union intersect diff xor; do
        mmbits merge "--$operation" -o native.mmb a.mmb b.mmb c.mmb
        arm merge "--$operation" -o arm.mmb a.mmb b.mmb c.mmb
        cmp native.mmb arm.mmb
    done
}

@test "merges have the same bytes" {
    seq 0 3 2000000 | mmbits build --bitmap -o a.mmb
    seq 0 5 3000000 | mmbits build --bitmap -o b.mmb
    for operation in union intersect diff xor; do
        mmbits merge "--$operation" -o native.mmb a.mmb b.mmb
        arm merge "--$operation" -o arm.mmb a.mmb b.mmb
        cmp native.mmb arm.mmb
    done
}

@test "counts are the same" {
    awk 'BEGIN { for (i = 0; i < 50000; i++) print "x", i * i % 1009, "y" }' >log.txt
    alike top --field 2 log.txt
    alike occurs --keys int --field 2 --min 3 log.txt
}

@test "rings give the same owners" {
    printf '%s\n' {é,k,鍵}{1..2000} >keys.txt
    for scheme in balanced ketama twemproxy; do
        mmbits ring init "$scheme.native" --scheme "$scheme" node{1..25}
        arm ring init "$scheme.arm" --scheme "$scheme" node{1..25}
        alike ring locate "$scheme.native" --replicas 2 keys.txt
        alike ring locate "$scheme.arm" --replicas 2 keys.txt
        mmbits ring locate "$scheme.native" --replicas 2 keys.txt | cmp - arm.out
    done
}
