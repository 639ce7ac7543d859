#!/usr/bin/env bats
# No command prints into a file that it uses.

load common
load foreign

make_files() {
    seq 5 >input
    mmbits create set --bitmap
    mmbits build --bitmap -o other input
    mmbits ring init ring a b
    mmbits ring add ring c
    guava_of ff >guava
    roaring_of_seven >roaring
}

# spares FILE COMMAND...: each command, if appended to FILE, is refused and leaves it as it was.
spares() {
    local file=$1 command status
    cp "$file" before
    for command in "${@:2}"; do
        status=0
        # shellcheck disable=SC2086
        mmbits $command >>"$file" 2>errors || status=$?
        equal "$command: $status" "$command: 2"
        grep -q 'is also the output' errors || fail "$command: $(<errors)"
        cmp "$file" before
    done
}

@test "standard output may not be a command's set" {
    make_files
    ln set hard
    ln -s set soft
    spares set {dedup,add,remove,filter}' set input' 'dedup hard input' 'dedup soft input' \
        'has set 1' {list,info,map,verify,dump,repair}' set' 'export --to roaring -o new set' \
        'build --like set -o new input' 'build --bitmap -o set input' 'import -o set roaring'
    spares guava 'has guava key' 'filter guava input' 'info guava'
    [[ ! -e new ]]
}

@test "standard output may not be any set of a merge" {
    make_files
    spares set 'merge --dry-run set other' 'merge --dry-run other set' 'merge -o new other set' \
        'merge -o set other'
}

@test "standard output may not be a command's ring" {
    make_files
    spares ring 'ring '{show,log}' ring' 'ring locate ring input' 'ring moves ring 1 2 input' \
        'ring add ring d' 'ring set ring a=2' 'ring remove ring a' 'ring split ring -o new input' \
        {info,verify,dump}' ring'
}

@test "standard output may not be a command's input" {
    make_files
    cp input copy
    spares input {dedup,add,remove,filter}' set input' {top,occurs}' copy input' \
        {intersect,union,diff,xor}' copy input' 'build -o new input' 'ring locate ring input' \
        'ring moves ring 1 2 input' 'ring split ring -o new input'
    # shellcheck disable=SC2094
    spares input 'dedup set' top <input
    spares roaring 'import -o new roaring'
    # shellcheck disable=SC2094
    spares roaring 'import -o new -' <roaring
}

@test "not even the refusal is written into a set" {
    make_files
    cp set before
    run -2 bash -c 'mmbits dedup set input >>set 2>&1'
    run -2 bash -c 'mmbits dedup set missing 2>>set'
    cmp set before
}

@test "a device may be both input and output, and a key may spell the output's name" {
    mmbits build -o set -e answer
    run -1 bash -c 'mmbits filter set /dev/null >/dev/null'
    # shellcheck disable=SC2094
    mmbits has set answer >answer
    equal "$(<answer)" $'maybe\tanswer'
}
