#!/usr/bin/env bats
# Files whose checksums are valid and whose claims are absurd. No command may crash, hang or take
# memory in proportion to a claim.
# shellcheck disable=SC2154

load common

# Far beyond what any of these needs, so that only a hang meets it.
PATIENCE_SECONDS=60
MOST_KIB=$((48 << 10))

COMMANDS=("has f 1" "filter f -e 1" "list f" "info f" "verify f" "dump f" "dump f --key 1" "map f"
    "merge -o out f f" "merge --dry-run f f" "export --to bloom -o out f" "add f -e 1" "repair f")

SEALED=1
OPEN=2
NAN=0x7FF8000000000000
INFINITY=0x7FF0000000000000
ONE=0x3FF0000000000000
INT64_MAX=0x7FFFFFFFFFFFFFFF

# start KIND: makes the file `forged`, an honest and empty set of one chunk.
start() {
    rm -f forged
    case $1 in
    bloom | counting) mmbits create forged "--$1" --keys int --capacity 100 ;;
    *) mmbits create forged "--$1" --span 0:999 ;;
    esac
}

# claim FIELD=VALUE...: changes the header, and makes its checksum right again.
claim() {
    local -A places=([version]="8 4" [flags]="12 4" [kind]="20 1" [rule]="21 1" [hash]="22 1"
        [hashes]="23 1" [positions]="24 8" [base]="32 8" [capacity]="40 8" [fpr]="48 8"
        [limit]="56 8")
    local field offset size digits i checksum
    for field; do
        read -r offset size <<<"${places[${field%%=*}]}"
        digits=
        for ((i = 0; i < size; i++)); do
            printf -v digits %s%02x "$digits" $(((${field#*=}) >> 8 * i & 255))
        done
        unhex "$digits" | overwrite forged "$offset"
    done
    checksum=$(head -c 504 forged | xxhsum -H3 --little-endian | grep -oE '[0-9a-f]{16}')
    unhex "$checksum" | overwrite forged 504
}

# vouch STATE CHUNKS [COUNT]: writes a valid state, a count, and an empty entry for a first chunk.
vouch() {
    forge_word forged 512 32 $(($2 << 2 | $1))
    forge_word forged 576 44 "${3:-0}"
    (($2 == 0)) || forge_word forged 1024 22 1
}

# stretch BYTES: lengthens the file with a hole.
stretch() {
    truncate --size="$1" forged || skip "this file system cannot hold a file of $1 bytes"
}

# endure COMMAND: runs it on a copy of the forged file. It must end by itself, in little memory.
endure() {
    local words
    read -ra words <<<"$1"
    cp --sparse=always forged f
    rm -f out
    status=0
    command time --quiet --format=%M --output=peak timeout --signal=KILL "$PATIENCE_SECONDS" \
        mmbits "${words[@]}" >stdout 2>stderr || status=$?
    stderr=$(<stderr)
    ((status <= 2)) || fail "mmbits $1 ended with $status" "$stderr"
    [[ $stderr != *"unknown command"* && $stderr != *--help* ]] || fail "$stderr"
    is_sanitized || (($(<peak) <= MOST_KIB)) || fail "mmbits $1 took $(<peak) KiB"
}

all_endure() {
    local command
    for command in "${COMMANDS[@]}"; do
        endure "$command"
    done
}

# all_refuse PATTERN: every command gives this cause, and makes no file.
all_refuse() {
    local command
    for command in "${COMMANDS[@]}"; do
        endure "$command"
        ((status == 2)) || fail "mmbits $command exited with $status, not 2"
        says "f: .*($1)"
        [[ ! -e out ]] || fail "mmbits $command made a file"
    done
}

# each_is_refused PATTERN KIND CLAIM...
each_is_refused() {
    local field
    for field in "${@:3}"; do
        echo "a $2 with $field"
        start "$2"
        claim "$field"
        vouch $SEALED 1
        all_refuse "$1"
    done
}

@test "a forgery of honest values is the honest file" {
    start bloom
    cp forged honest
    head -c 1024 /dev/zero | overwrite forged 504
    claim capacity=100 version=1
    vouch $SEALED 1
    cmp forged honest
}

@test "impossible sizes and spans are refused" {
    each_is_refused 'invalid header' bloom positions={0,513,'(1<<43)+512',-512} base=1
    each_is_refused 'invalid header' tally positions={0,'(1<<40)+1',-1} base=$INT64_MAX
}

@test "impossible hash counts, capacities and limits are refused" {
    each_is_refused 'invalid header' counting hashes={0,7,136,248} hash=0 capacity=0 limit=-1
    each_is_refused 'invalid header' bitmap hashes=8 rule=1
}

@test "rates that are not between 0 and 1 are refused" {
    each_is_refused 'invalid header' counting fpr={0,$ONE,$NAN,$INFINITY,-1,'1<<63|1'}
}

@test "unknown versions, flags and ids ask for a newer release" {
    each_is_refused newer bloom version=-1 flags=-1 kind=255 rule=255 hash=255
}

@test "impossible chunk counts are refused" {
    for kind in counting bitmap; do
        start $kind
        for state in $SEALED $OPEN; do
            vouch "$state" $(((1 << 30) - 1))
            all_refuse state
        done
    done
}

@test "a small file that claims the largest size is truncated" {
    for largest in "bloom 43 24" "counting 43 26" "bitmap 40 21" "tally 40 22"; do
        read -r kind positions chunks <<<"$largest"
        start "$kind"
        claim "positions=1<<$positions"
        for state in $SEALED $OPEN; do
            vouch "$state" $((1 << chunks))
            all_refuse 'truncated|damaged'
        done
    done
}

@test "a filter with extreme but valid parameters works" {
    for field in capacity={1,-1} fpr={1,$ONE-1} limit={0,32768} hashes=128; do
        echo "with $field"
        start counting
        claim "$field"
        vouch $SEALED 1
        all_endure
        try 0 verify forged
        try 1 has forged 1
    done
}

@test "a count that the cells do not bear out is found, and never passed on" {
    for full in "counting 32768 1" "bitmap 1000 0"; do
        read -r kind count chunks <<<"$full"
        start "$kind"
        vouch $SEALED "$chunks" "$count"
        all_endure
        try 2 verify forged
        endure "merge -o out f f"
        ((status == 2)) || equal "$(fact out count)" 0
    done
}

@test "an empty set with the largest span, at either end of the integers, works" {
    for base in '1<<63' "$INT64_MAX-(1<<40)+1"; do
        start tally
        claim 'positions=1<<40' "base=$base"
        vouch $SEALED 0
        stretch $((4096 + (8 << 22)))
        all_endure
        try 0 verify forged
    done
}

@test "a hole as long as the largest bitmap is damaged" {
    start bitmap
    claim 'positions=1<<40'
    stretch $((4096 + (8 << 21) + (1 << 37)))
    for state in $SEALED $OPEN; do
        vouch "$state" $((1 << 21))
        all_endure
        try 2 verify forged
    done
}

@test "a hole as long as the largest filter is damaged" {
    start counting
    claim 'positions=1<<43'
    stretch $((4096 + (8 << 26) + (1 << 42)))
    for state in $SEALED $OPEN; do
        vouch "$state" $((1 << 26))
        all_endure
        try 2 verify forged
    done
}
