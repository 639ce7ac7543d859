#!/usr/bin/env bats
# ring split: every line in its owner's file, and the folder whole or not at all.

load ring
load running

# as_located DIR: each line of the folder's files after its file's name, grouped by file.
as_located() {
    (cd "$1" && awk '{ print FILENAME "\t" $0 }' ./*) | cut -c 3- | by_node
}

by_node() {
    LC_ALL=C sort --stable --field-separator=$'\t' --key=1,1
}

# Starts a split of a pipe, which stays open on descriptor 7, and returns once it is reading.
start_split() {
    mkfifo pipe
    mmbits ring split ring -o shards pipe 3>&- &
    exec 7>pipe
    keys 1 100000 >&7
}

@test "each node's file has its lines in the input's order" {
    keys 1 400000 >input
    seq 200000 >>input
    mmbits ring init ring a b=2 c
    mmbits ring add ring d
    try 0 ring split ring -o latest --threads 4 input
    prints ""
    cmp <(as_located latest) <(mmbits ring locate ring input | by_node)
    mmbits ring split ring -o first --at 1 <input
    cmp <(as_located first) <(mmbits ring locate ring --at 1 input | by_node)
    folder_holds first input latest ring
}

@test "a row with an empty key is not lost: there is then no folder" {
    mmbits ring init ring a b
    printf 'id,k\n1,x\n2,\n' >input
    refused '1 line whose field is empty.*--skip-invalid' ring split ring -o shards --column k input
    folder_holds input ring

    # Rows that hold nothing are not missed.
    printf 'id,k\n\n1,x\n,\n' >input
    try 0 ring split ring -o shards --column k input
    printf '# A list\n\n7 x\n  \n' >input
    mmbits ring init --keys int numbers a b
    try 0 ring split numbers -o more --field 1 input
}

@test "lines stay whole, and every node has a file" {
    mmbits ring init ring a b .c -- '-d é'
    owner=$(owners ring -e key)
    printf '1,key,x\r\n2,,y\n\n%0300000d,key' 3 >input
    try 0 ring split ring -o shards/ --field 2 --delimiter , --skip-invalid input
    says 'left out 1 line whose field is empty'
    printf '1,key,x\r\n%0300000d,key\n' 3 | cmp - "shards/$owner"
    equal "$(find shards -type f -empty | wc -l)" 3
    cd shards
    folder_holds '-d é' .c a b
}

@test "raw integers are written as they were read" {
    mmbits ring init ring --keys int a b
    unhex 0a0000000b0000000c0000000d000000 | mmbits ring split ring -o shards --binary u32le
    for node in a b; do
        equal "$(od -An -tu4 "shards/$node" | xargs)" \
            "$(seq 10 13 | mmbits ring locate ring | awk -v n=$node '$1 == n { print $2 }' | xargs)"
    done
}

@test "10,000 nodes need few descriptors and little memory" {
    work_in_memory
    mmbits ring init ring n{1..10000}
    seq --format=%0199.0f 750000 >input
    (ulimit -n 32 && command time -f %M -o peak mmbits ring split ring -o shards input)
    is_sanitized || between "$(<peak)" 1 100000
    equal "$(find shards -type f | wc -l)" 10000
    cmp <(as_located shards) <(mmbits ring locate ring input | by_node)
}

@test "a folder that holds anything is left alone, even if it holds the input" {
    mmbits ring init ring a b
    keys 1 100 | mmbits ring split ring -o shards
    cp -r shards before
    refused 'shards: is not empty' ring split ring -o shards -e other
    refused 'shards: is not empty' ring split ring -o shards shards/a
    refused 'ring: .*not a directory' ring split ring -o ring -e key
    diff -r before shards
    folder_holds before ring shards
}

@test "an empty folder is filled, and keeps its permissions" {
    mmbits ring init ring a
    mkdir -m 750 real
    ln -s real link
    mmbits ring split ring -o link -e key
    equal "$(stat --format=%a real) $(<link/a)" "750 key"
    (umask 022 && mmbits ring split ring -o new -e key)
    equal "$(stat --format=%a new new/a | xargs)" "755 644"
    mkdir here
    cd here
    refused 'current folder' ring split ../ring -o . -e key
}

@test "a failed split leaves nothing" {
    mmbits ring init ring --keys int a b
    seq 300000 >input
    refused 'standard input:1' ring split ring -o shards input - <<<oops
    (ulimit -f 64 && refused 'shards/.*too large' ring split ring -o shards input)
    refused 'no such' ring split ring -o absent/shards input
    refused 'field all' ring split ring -o shards --field all input
    refused 'missing -o' ring split ring input
    folder_holds input ring
}

@test "a signal leaves nothing" {
    mmbits ring init ring a b
    start_split
    kill -TERM $!
    ends_with 143 $!
    folder_holds pipe ring
}

@test "kill -9 leaves no folder of that name, and does not hinder the next split" {
    mmbits ring init ring a b
    start_split
    kill -KILL $!
    ends_with 137 $!
    [[ ! -e shards ]]
    try 0 ring split ring -o shards -e key
    equal "$(cat shards/*)" key
}

@test "files that appear in the folder meanwhile are not replaced" {
    mmbits ring init ring a b
    start_split
    mkdir shards
    echo mine >shards/a
    exec 7>&-
    ends_with 2 $!
    equal "$(cat shards/*)" mine
    folder_holds pipe ring shards
}
