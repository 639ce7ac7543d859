#!/usr/bin/env bats
# The golden rings, and the command against the specification's ring reader.

load common

RINGS=(balanced host ketama revert twemproxy uint vnodes zones)

ring_reader() {
    python -m ring_reader "$@"
}

# load_ring NAME: makes NAME.ring from the golden text.
load_ring() {
    mdb_load -n -f "$GOLDEN/ring-$1.dump" "$1.ring"
    rm "$1.ring-lock"
}

# command_locate RING VERSION REPLICAS KEY...: as the reader's `locate`.
command_locate() {
    printf '%s\n' "${@:4}" | mmbits ring locate "$1" --at "$2" --replicas "$3"
}

# gives_answers NAME LOCATE...: the command LOCATE gives the ring's rows of ring-answers.tsv.
gives_answers() {
    local rows expected version asked nodes
    rows=$(grep "^ring-$1.dump" "$GOLDEN/ring-answers.tsv" | cut -f 2-)
    [[ -n $rows ]] || fail "ring-$1 has no answers"
    for version in $(cut -f 1 <<<"$rows" | uniq); do
        expected=$(awk -F '\t' -v version="$version" '$1 == version' <<<"$rows" | cut -f 2-)
        mapfile -t asked < <(cut -f 2 <<<"$expected")
        IFS=, read -ra nodes <<<"${expected%%$'\t'*}"
        equal "$("${@:2}" "$version" "${#nodes[@]}" "${asked[@]}")" "$expected"
    done
}

@test "these tests cover every golden ring" {
    cd "$GOLDEN"
    equal "$(printf '%s\n' *.dump)" "$(printf 'ring-%s.dump\n' "${RINGS[@]}")"
}

@test "the command verifies each golden ring, and gives the expected answers" {
    for name in "${RINGS[@]}"; do
        load_ring "$name"
        try 0 verify "$name.ring"
        gives_answers "$name" command_locate "$name.ring"
    done
}

@test "the reader verifies each golden ring, and gives the expected answers" {
    for name in "${RINGS[@]}"; do
        equal "$(ring_reader verify "$GOLDEN/ring-$name.dump")" sound
        gives_answers "$name" ring_reader locate "$GOLDEN/ring-$name.dump"
    done
}

@test "a golden ring can be changed further, and keeps its past" {
    mapfile -t asked < <(seq 200)
    for name in "${RINGS[@]}"; do
        load_ring "$name"
        next=$(($(grep "^ring-$name.dump" "$GOLDEN/ring-answers.tsv" | tail -n 1 | cut -f 2) + 1))
        try 0 ring add "$name.ring" newcomer=300
        try 0 verify "$name.ring"
        gives_answers "$name" command_locate "$name.ring"

        mdb_dump -n "$name.ring" >changed.dump
        located=$(command_locate "$name.ring" "$next" 1 "${asked[@]}")
        equal "$(ring_reader locate changed.dump "$next" 1 "${asked[@]}")" "$located"
        grep -q ^newcomer <<<"$located"
    done
}

@test "make leaves a ring that is there, and its recipes give the expected answers" {
    echo kept >ring-balanced.dump
    "$GOLDEN/make" .
    equal "$(cat ring-balanced.dump)" kept
    # Which arcs a balanced ring moves is the writer's choice, so those recipes promise no answers.
    for name in ketama revert twemproxy vnodes; do
        gives_answers "$name" ring_reader locate "ring-$name.dump"
    done
}

@test "they agree on random rings, and the command keeps a writer's rules" {
    python "$BATS_TEST_DIRNAME/compare_rings.py" answers
}

@test "they agree on the verdict when a ring's values are changed" {
    python "$BATS_TEST_DIRNAME/compare_rings.py" damage
}
