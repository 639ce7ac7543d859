#!/usr/bin/env bats
# Which LMDB rings need, which files are LMDB's but not ours, and carrying a ring with LMDB's tools.
# `run` sets these variables:
# shellcheck disable=SC2154

load ring

PAGE=$(getconf PAGESIZE)
ROOT_AT=128
LAST_PAGE_AT=136

setup_file() {
    gcc -Wall -Wextra -Werror -shared -fPIC -o "$BATS_FILE_TMPDIR/other_lmdb.so" \
        "$BATS_TEST_DIRNAME/other_lmdb.c"
}

# with_lmdb VERSION COMMAND...: runs a command or a function as if that liblmdb were installed.
with_lmdb() {
    OTHER_LMDB=$1 LD_PRELOAD=$BATS_FILE_TMPDIR/other_lmdb.so \
        ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0 "${@:2}"
}

# blameless PATTERN ARGUMENT...: mmbits fails with that cause, and does not blame the file.
blameless() {
    try 2 "${@:2}"
    says "$1"
    [[ $stderr != *damaged* && $stderr != *again* ]] || fail "$stderr"
}

# all_refuse PATTERN: each way to use ./ring gives that cause, and leaves the file alone.
all_refuse() {
    cp ring before
    blameless "$1" info ring
    blameless "$1" verify ring
    blameless "$1" dump ring
    blameless "$1" ring locate ring -e key
    blameless "$1" ring log ring
    blameless "$1" ring add ring newcomer
    cmp ring before
}

# configure_with MAJOR MINOR PATCH: runs CMake where pkg-config leads to a header of that version.
configure_with() {
    rm -rf lmdb build
    mkdir lmdb
    printf '#define MDB_VERSION_%s %s\n' MAJOR "$1" MINOR "$2" PATCH "$3" >lmdb/lmdb.h
    printf '%s\n' 'Name: lmdb' 'Description: LMDB' "Version: $1.$2.$3" "Cflags: -I$PWD/lmdb" \
        'Libs: -llmdb' >lmdb/lmdb.pc
    PKG_CONFIG_PATH=$PWD/lmdb cmake -S "$ROOT" -B build 2>&1 | tr -s ' \n' ' '
    return "${PIPESTATUS[0]}"
}

# carry FROM TO
carry() {
    mdb_dump -n "$1" | mdb_load -n "$2"
    rm "$1-lock" "$2-lock"
}

# same_history RING RING VERSION...
same_history() {
    local version
    equal "$(mmbits ring log --json "$2")" "$(mmbits ring log --json "$1")"
    keys 1 500 >asked
    for version in "${@:3}"; do
        mmbits ring locate "$1" --at "$version" --replicas 2 asked >expected
        mmbits ring locate "$2" --at "$version" --replicas 2 asked | cmp - expected
    done
    try 0 verify "$2"
}

@test "configuring refuses LMDB 1.0 and mdb.master3 by name, and takes a later 0.9" {
    run -1 configure_with 1 0 0
    shows 'needs liblmdb 0\.9' 'reports LMDB 1\.0\.0'
    run -1 configure_with 0 9 90
    shows 'needs liblmdb 0\.9' 'reports LMDB 0\.9\.90' mdb.master3
    run -0 configure_with 0 9 35
}

@test "with LMDB 1.0 or mdb.master3 loaded, rings are refused by that name, and none is made" {
    mmbits ring init ring a b
    with_lmdb 1.0.0 all_refuse 'need liblmdb 0\.9, but .* LMDB 1\.0\.0,'
    with_lmdb 0.9.90 all_refuse 'need liblmdb 0\.9, but .* LMDB 0\.9\.90 \(mdb\.master3'
    with_lmdb 1.0.0 blameless 'LMDB 1\.0\.0' ring init new a b
    with_lmdb 0.9.90 blameless mdb.master3 ring init new a b
    folder_holds before ring
}

@test "a liblmdb that calls itself 0.9 but refuses a good ring takes the blame" {
    mmbits ring init ring a b
    with_lmdb 0.9.70 try 0 verify ring
    with_lmdb 0.9.70 blameless 'LMDB 0\.9\.70, which has another file format' ring add ring c
}

@test "sets work with any liblmdb" {
    with_lmdb 1.0.0 try 0 build -o set -e key
    with_lmdb 1.0.0 try 0 has set key
}

@test "a file in another of LMDB's formats is named as such" {
    # The header of page 0, the magic and the format. The first is as mdb.master3 wrote it.
    while read -r front cause; do
        unhex "$front" >ring
        truncate --size 16K ring
        all_refuse "written by $cause.*mdb_dump"
        refused 'LMDB file' has ring key
    done <<'END'
000000000000000000000000000000000000080000000000dec0efbe02000000 LMDB 1\.0 or .* mdb\.master3
000000000000000000000000000000000000080000000000dec0efbe03000000 LMDB 1\.0
000000000000080000000000dec0efbe01000000 LMDB on a 32-bit
00000000000000000000000800000000beefc0de00000001 LMDB on .* big-endian
00000000000000000000080000000000dec0efbe03000000 a version of LMDB other than 0\.9
END
}

@test "a set whose span spells LMDB's magic where LMDB 1.0 has it is still a set" {
    mmbits build -o set --bitmap --span "0:$((0xBEEFC0DE - 1))" -e 7
    equal "$(od -An -tx1 -j24 -N4 set | xargs)" 'de c0 ef be'
    equal "$(fact set kind)" bitmap
}

@test "a last page of 2^64-1 and a root of 2^40, in a sparse file of 16 TiB, are damage" {
    work_in /dev/shm
    mmbits ring init ring a b
    unhex 0000000000010000 | overwrite ring $((PAGE + ROOT_AT))
    unhex ffffffffffffffff | overwrite ring $((PAGE + LAST_PAGE_AT))
    truncate --size 16T ring
    refused 'damaged: LMDB page 1' info ring
    refused 'damaged: LMDB page 1' ring locate ring -e key
    refused 'damaged: LMDB page 1' ring add ring c
    refused 'damaged: LMDB page 1' verify ring
}

@test "mdb_dump and mdb_load carry a ring with its history, and it goes on as the original does" {
    for scheme in balanced ketama twemproxy; do
        rm -f ring copy
        mmbits ring init ring --scheme "$scheme" a b c=2
        mmbits ring add ring d
        mmbits ring set ring a=3
        mmbits ring remove ring b
        carry ring copy
        same_history ring copy 1 2 3 4

        mmbits ring add ring b
        mmbits ring add copy b
        equal "$(owners copy asked)" "$(owners ring asked)"
        try 0 verify copy
    done
}

@test "they carry zones, a revert and a rebalance" {
    mmbits ring init ring a b c d
    mmbits ring zone ring a=east b=east c=west
    mmbits ring remove ring d
    mmbits ring rebalance ring
    mmbits ring revert ring 2
    carry ring copy
    same_history ring copy 1 2 3 4 5
}

@test "they carry a history that mdb_load stores in several commits" {
    work_in /dev/shm
    mmbits ring init ring --scheme ketama --vnodes 4 a b
    for weight in {2..205}; do
        mmbits ring set ring "a=$weight" 2>/dev/null
        ((weight % 100 >= 98 || weight % 100 == 0)) || continue
        rm -f copy
        carry ring copy
        same_history ring copy 1 2
    done
    try 0 ring add copy c
    try 0 verify copy
}

@test "a dump that lost a version, or was loaded over a longer history, is damaged" {
    mmbits ring init ring a b
    mmbits ring add ring c
    mdb_dump -n ring >text
    head -n -3 text | mdb_load -n short
    refused 'damaged: it has 1 records for 2 versions' ring locate short -e key

    mmbits ring add ring d
    mdb_load -n -f text ring
    refused 'damaged: it has 3 records for 2 versions' ring locate ring -e key
}
