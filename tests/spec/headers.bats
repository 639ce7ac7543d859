#!/usr/bin/env bats
# Valid headers that this release would not write.

load common

OPTIONAL_FLAGS=16 HASH_ID=22 CAPACITY=40 FPR=48 SET_LIMIT=56 WINDOW=56 LAST_PROBE_SEED=192 RESERVED=200
MADE=200 STAGED_RESERVED=208

# forge FILE OFFSET HEX: changes the header, and makes every check right again.
forge() {
    python - "$@" "$BATS_TEST_DIRNAME" <<'END'
import pathlib, sys

sys.path.append(sys.argv[4])
import forge, reader

path, offset, new = sys.argv[1], int(sys.argv[2]), bytes.fromhex(sys.argv[3])
original = reader.Set(path)
data = bytearray(original.data)
data[offset : offset + len(new)] = new
forge.fix_all(data, original)
pathlib.Path(path).write_bytes(data)
END
}

# merges_as_before OFFSET HEX: a with that change merges with b as a does, in either order.
merges_as_before() {
    cp a marked
    forge marked "$@"
    try 0 verify marked
    mmbits merge --force -o expected a b
    for inputs in 'marked b' 'b marked'; do
        read -ra inputs <<<"$inputs"
        mmbits merge --force -o merged "${inputs[@]}"
        cmp merged expected
    done
    equal "$(mmbits merge --dry-run marked b | tail -n 1)" "$(mmbits merge --dry-run a b | tail -n 1)"
}

@test "what a reader ignores in a header does not hinder a merge, or reach its result" {
    for kind in bloom counting bitmap tally; do
        mmbits build --force -o a "--$kind" --keys int -e 1
        mmbits build --force -o b --like a -e 2
        merges_as_before "$OPTIONAL_FLAGS" 02000080
        merges_as_before "$RESERVED" 01
        [[ $kind == bloom ]] || merges_as_before "$OPTIONAL_FLAGS" 01
        [[ $kind == bitmap || $kind == tally ]] || merges_as_before "$LAST_PROBE_SEED" 01
    done
}

@test "a change in place keeps an unknown optional flag" {
    mmbits build -o set --counting --capacity 100 -e 1
    forge set "$OPTIONAL_FLAGS" 02
    head -c 512 set >header
    mmbits add set -e 2
    mmbits remove set -e 1
    cmp -n 512 set header
    try 0 verify set
}

@test "the least difference in a parameter still prevents a merge" {
    mmbits build -o a -e 1
    for offset in "$FPR" "$SET_LIMIT" 72; do
        cp a b
        forge b "$offset" fb
        refused 'differ in' merge -o merged a b
    done
}

# make_staged: a filter of each kind with stages, named for its kind.
make_staged() {
    mmbits build -o growing --grow --fpr 0.49 -e 1
    mmbits build -o window --window 7d --fpr 0.49 -e 1
}

# both_say VERDICT FILE OFFSET HEX: of that file with that change.
both_say() {
    cp "$2" forged
    forge forged "$3" "$4"
    equal "$* $(reader verify forged)" "$* $1"
    case $1 in
    sealed) try 0 has forged 1 ;;
    newer) refused 'newer mmbits' has forged 1 ;;
    damaged) refused 'restore a copy' has forged 1 ;;
    esac
}

@test "a filter with stages keeps what a reader ignores in its header, and a snapshot drops it" {
    make_staged
    for file in growing window; do
        mmbits merge --force -o expected "$file"
        forge "$file" "$OPTIONAL_FLAGS" 03000080
        forge "$file" "$STAGED_RESERVED" 01
        head -c 512 "$file" >header
        mmbits add "$file" -e 2
        cmp -n 512 "$file" header

        mmbits merge --force -o snapshot "$file"
        cmp -n "$MADE" snapshot expected
        cmp -i "$STAGED_RESERVED" -n $((504 - STAGED_RESERVED)) snapshot expected
        equal "$(reader verify snapshot)" sealed
        equal "$(reader has snapshot 1 2 3 | xargs)" "maybe 1 maybe 2 no 3"
    done
}

@test "each header field of a filter with stages has the bounds that its page gives" {
    make_staged
    for file in growing window; do
        both_say sealed "$file" "$MADE" ffffffffffffffff
        both_say damaged "$file" "$HASH_ID" 00
        both_say newer "$file" "$HASH_ID" 02
        both_say damaged "$file" $((HASH_ID + 1)) 08
        both_say damaged "$file" $((CAPACITY - 1)) 01
        both_say damaged "$file" "$CAPACITY" 0000000000000000
        both_say sealed "$file" "$CAPACITY" ffffffffffffffff
        both_say damaged "$file" "$FPR" 0000000000000000
        both_say sealed "$file" "$FPR" 0100000000000000
        both_say sealed "$file" "$FPR" ffffffffffffdf3f
        both_say damaged "$file" "$FPR" 000000000000e03f
        both_say damaged "$file" "$FPR" 000000000000f87f
    done
    both_say damaged growing "$WINDOW" e803000000000000
    both_say damaged window "$WINDOW" 0000000000000000
    both_say damaged window "$WINDOW" e703000000000000
    both_say sealed window "$WINDOW" 0000000000040000
    both_say damaged window "$WINDOW" 0100000000040000
}
