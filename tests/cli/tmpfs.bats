#!/usr/bin/env bats
# Sparse files on tmpfs, where a hole that is read through a mapping takes room, and on overlays.
# shellcheck disable=SC2154

load common
load running
load jobs
load live
load mounts
load everyday

on_tmpfs() {
    mkdir small
    contain 'mount --types tmpfs --options size=16m tmpfs small'
    stay_inside
}

# on_overlay: `small` shows the folder `image`, copied to a tmpfs that also has the upper layer.
on_overlay() {
    mkdir -p image layers small
    contain 'mount --types tmpfs --options size=96m tmpfs layers
        cp -r --sparse=always image layers
        mkdir layers/upper layers/work
        mount -t overlay -o lowerdir=layers/image,upperdir=layers/upper,workdir=layers/work overlay small'
    stay_inside
}

room() {
    enter df --output=avail small | tail -n 1
}

fill_up() {
    run -1 enter sh -c 'cat /dev/zero >small/filler'
    equal $(($(room))) 0
}

# Each has a page or two of every chunk that is not empty.
make_sparse_sets() {
    seq 5 700001 99999999 >members
    seq 6 30011 99999999 | grep -vxFf members >others
    mkdir -p "$1"
    mmbits build --bitmap --span 0:99999999 -o "$1/bitmap" members
    mmbits build --bitmap --span 3:99999999 -o "$1/shifted" members
    mmbits build --tally --span 0:99999999 -o "$1/tally" members members members
    mmbits build --capacity 5M -o "$1/bloom" members
    mmbits build --counting --capacity 2M -o "$1/counting" members
    mmbits create "$1/growing" --from "$1/bloom"
}

# reads_sparse_sets FOLDER: they answer as those in `image` do.
reads_sparse_sets() {
    local name
    mmbits build --exact --keys int -o exact members
    for name in bitmap shifted tally bloom counting growing; do
        mmbits filter "$1/$name" members others | cmp - members
        try 0 has "$1/$name" 700006
        try 1 has "$1/$name" 740000
        try 0 verify "$1/$name"
        try 0 info "$1/$name"
        try 0 map "$1/$name"
        try 0 dump "$1/$name"
        run mmbits dump "$1/$name" --key 740000
        between "$status" 0 1
    done
    for name in bitmap shifted tally; do
        mmbits list "$1/$name" | cmp - members
        mmbits list --ranges "$1/$name" | cut -d - -f 1 | cmp - members
    done
    for name in bitmap bloom; do
        mmbits merge --force --intersect -o merged "$1/$name" "$1/$name"
        mmbits merge --force --intersect -o expected "image/$name" "image/$name"
        same_bytes merged expected
    done
    for name in bitmap shifted; do
        mmbits merge --force --intersect -o merged exact "$1/$name"
        mmbits list merged | cmp - members
        mmbits export --force --to roaring -o roaring "$1/$name"
        mmbits import --force --exact --keys int -o imported roaring
        mmbits list imported | cmp - members
    done
    try 0 merge --dry-run --intersect "$1/bloom" "$1/bloom"
    mmbits export --force --to bloom -o flat "$1/counting"
    mmbits filter flat members | cmp - members
    rm -f grown
    mmbits create grown --from "$1/bloom"
    mmbits filter grown members | cmp - members
}

@test "reading sparse sets on tmpfs takes no room, and works when there is none" {
    local before
    make_sparse_sets image
    on_tmpfs
    enter cp --sparse=always image/* small
    before=$(room)
    reads_sparse_sets small
    equal "$(room)" "$before"
    fill_up
    reads_sparse_sets small
}

@test "nor does reading them in an overlay's layer that is on tmpfs" {
    local before
    make_sparse_sets image
    on_overlay
    before=$(room)
    reads_sparse_sets small
    equal "$(room)" "$before"
}

@test "a reader on tmpfs sees a key that is added in what was a hole, and its removal" {
    on_tmpfs
    mmbits build --bitmap --span 0:999999 -o small/set -e 1
    start filter small/set
    send 100000 1
    receive 1
    try 0 add small/set -e 100000
    send 200000 100000
    receive 100000
    try 0 remove small/set -e 100000
    try 0 add small/set -e 200000
    send 100000 200000
    receive 200000
    finish 0
}

@test "damage in what was a hole is found on tmpfs" {
    mmbits build --bitmap --span 0:999999 -o set -e 1
    unhex 01 | overwrite set $((PAYLOAD_OFFSET + 20000))
    on_tmpfs
    enter cp --sparse=always set small
    refused 'damaged' has small/set 1
    refused 'damaged' merge -o merged small/set
    try 2 verify small/set
}

@test "on an overlay, sets are built, changed and followed, and rings work" {
    make_references
    on_overlay
    builds_and_reads small
    changes_in_place small
    follows small
    # In a user namespace, an overlay may be unable to rename a folder into one of a lower layer.
    enter mkdir small/upper
    keeps_rings small/upper
    has_no_drafts small
}

@test "a set in an overlay's lower layer is followed through a rebuild, and takes keys" {
    mkdir image
    mmbits build --bitmap --span 0:999999 -o image/rebuilt -e 1 -e 9
    mmbits build --bitmap --span 0:999999 -o image/changed -e 1
    on_overlay
    start filter small/rebuilt
    send 2 1
    receive 1
    try 0 build --bitmap --span 0:999999 -o small/rebuilt -e 2 -e 9
    send 1 2
    receive 2
    finish 0
    try 0 add small/changed -e 900000
    try 0 verify small/changed
    try 0 has small/changed 1 900000
    enter cmp layers/image/changed image/changed
}
