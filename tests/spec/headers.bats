#!/usr/bin/env bats
# Valid headers that this release would not write.

load common

OPTIONAL_FLAGS=16 FPR=48 SET_LIMIT=56 LAST_PROBE_SEED=192 RESERVED=200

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
