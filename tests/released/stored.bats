#!/usr/bin/env bats
# What 0.1.0 stored opens, whole. 0.1.0/README.md describes the files.

load common

STORED=$BATS_FILE_TMPDIR
BOOT_WORD_OFFSET=592

setup_file() {
    tar --extract --file "$BATS_TEST_DIRNAME/0.1.0/files.tar.xz" --directory "$STORED"
}

# The boot word of a file that 0.1.0 abandons now, in little-endian hexadecimal.
this_boot() {
    local hash
    hash=$(head -c 36 /proc/sys/kernel/random/boot_id | xxhsum -H3 --little-endian |
        grep -oE '[0-9a-f]{16}')
    printf '%02x%s\n' $((16#${hash:0:2} | 1)) "${hash:2}"
}

# each_set CHECK: runs `CHECK FOLDER STATE` on a copy, ./set, of each stored set. An abandoned one is
# tried as it is stored, as from this boot, and as from another.
each_set() {
    local files=("$STORED"/sets/*/*.mmb) file boot boots state
    equal "${#files[@]}" 29
    for file in "${files[@]}"; do
        state=abandoned boots=(stored "$(this_boot)" 0100000000000000)
        [[ $file != */sealed.mmb ]] || state=sealed boots=(stored)
        for boot in "${boots[@]}"; do
            echo "${file#"$STORED/"}, boot word $boot"
            rm -f ./*
            cp "$file" set
            [[ $boot == stored ]] || unhex "$boot" | overwrite set "$BOOT_WORD_OFFSET"
            "$1" "${file%/*}" "$state"
        done
    done
}

# each_ring CHECK: runs `CHECK FOLDER` on a copy, ./ring, of each stored ring.
each_ring() {
    local folders=("$STORED"/rings/*) folder
    equal "${#folders[@]}" 5
    for folder in "${folders[@]}"; do
        echo "${folder#"$STORED/"}"
        cp "$folder/ring" ring
        "$1" "$folder"
    done
}

# includes FILE: the JSON on standard input has all that the file's has. Objects may gain members.
includes() {
    local actual
    actual=$(jq --slurpfile stored "$1" '
        def cut($like):
            if [., $like | type] == ["object", "object"] then
                with_entries(.key as $key | select($like | has($key)) | .value |= cut($like[$key]))
            elif [., $like | type] == ["array", "array"] then
                [keys[] as $index | .[$index] | cut($like[$index])]
            else . end;
        cut($stored[0]) | if . == $stored[0] then "same" else . end')
    [[ $actual == '"same"' ]] || fail "expected:" "$(<"$1")" "got:" "$actual"
}

check_answers() {
    cp set before
    mmbits filter set "$1/keys" >answers
    cmp answers "$1/keys"
    mmbits filter set "$1"/{keys,removed,absent} >answers
    cmp answers "$1/found"
    mmbits info --json set >facts
    includes "$1/info.json" <facts
    grep -qE "\"state\": *\"$2\"" facts
    case ${1##*/} in
    bitmap-*) mmbits list set | cmp - "$1/members" ;;
    tally-*) mmbits list --counts set | cmp - "$1/members" ;;
    esac
    if [[ $2 == sealed ]]; then
        try 0 verify set
    else
        try 1 verify set
    fi
    cmp set before
}

check_adding() {
    mmbits add set "$1/absent"
    mmbits build --like "$1/sealed.mmb" -o expected "$1"/{keys,absent}
    cmp set expected
}

check_repairing_and_merging() {
    mmbits repair set
    cmp set "$1/sealed.mmb"
    mmbits build --like set -o other "$1/absent"
    mmbits merge -o merged set other
    mmbits build --like set -o expected "$1"/{keys,absent}
    cmp merged expected
}

# has_version FOLDER VERSION: ./ring gives 0.1.0's owners and replicas there.
has_version() {
    mmbits ring locate ring --at "$2" --replicas 3 "$1/keys" | diff "$1/replicas-$2" -
    mmbits ring locate ring --at "$2" "$1/keys" | diff <(sed 's/,[^\t]*//' "$1/replicas-$2") -
}

check_history() {
    local version
    for version in 1 2 3 4; do
        has_version "$1" "$version"
    done
    mmbits ring log --json ring | includes "$1/log.json"
    try 0 verify ring
    cmp ring "$1/ring"
}

check_changing() {
    local version
    mmbits ring add ring newcomer=3
    for version in 1 2 3 4 5; do
        has_version "$1" "$version"
    done
    try 0 verify ring
}

check_carrying() {
    mdb_dump -n ring >text
    rm ring ring-lock
    mdb_load -n -f text ring
    mmbits ring log --json ring | includes "$1/log.json"
    check_changing "$1"
}

@test "the files that 0.1.0 wrote have not been changed or made again" {
    cd "$ROOT"
    sha256sum --check --strict --quiet tests/released/0.1.0/SHA256SUMS
}

@test "each set gives 0.1.0's answers, counts and verdict, and reading leaves it as it was" {
    each_set check_answers
}

@test "each set takes more keys, and then equals an offline build" {
    each_set check_adding
}

@test "each set is repaired to 0.1.0's sealed file, and then merges" {
    each_set check_repairing_and_merging
}

@test "0.1.0's keys and options still build the same bytes" {
    for folder in "$STORED"/sets/*; do
        read -ra options <"$folder/options"
        mmbits build --force -o set "${options[@]}" "$folder/keys"
        cmp set "$folder/sealed.mmb"
    done
}

@test "each ring gives 0.1.0's owners and replicas at every version, and its log" {
    each_ring check_history
}

@test "each ring takes a further change as 0.1.0 did, and keeps its history" {
    each_ring check_changing
}

@test "each ring keeps its history through mdb_dump and mdb_load" {
    each_ring check_carrying
}
