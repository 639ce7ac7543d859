#!/usr/bin/env bats
# Copies and snapshots of a file that is being changed.
# running.bash and live.bash set these variables:
# shellcheck disable=SC2154

load common
load running
load live

# Each is several chunks long. The integers that the tests add reach all of them.
KINDS=('--bloom --capacity=300K' '--counting --capacity=300K' --bitmap --tally)

# begin KIND: makes `set`, with the keys of `sealed`.
begin() {
    local options
    echo "$1"
    read -ra options <<<"$1"
    rm -f set copy
    seq 1 100 2000000 >sealed
    seq 2 1000 2000000 >synced
    seq 3 1000 3000000 >later
    mmbits build -o set "${options[@]}" sealed
}

# tar exits with 1 if the file changes as it reads.
archive() {
    tar --create --warning=no-file-changed set || (($? == 1))
}

copy_by_cp() {
    cp set copy
}

copy_by_cat() {
    cat set >copy
}

copy_by_tar() {
    archive | tar --extract --to-stdout >copy
}

copy_by_rsync() {
    rsync set copy
}

stream_by() {
    if [[ $1 == cp ]]; then cp set pipe; else archive >pipe; fi
}

# copy_around TOOL COMMAND...: makes `copy` with cp or tar, which a full pipe holds up near the
# start of the file while the command runs.
copy_around() {
    local stream copier
    rm -f pipe
    mkfifo pipe
    spawn stream_by "$1"
    copier=$spawned
    exec {stream}<pipe
    dd bs=8K count=1 iflag=fullblock status=none <&"$stream" >streamed
    "${@:2}"
    cat <&"$stream" >>streamed
    exec {stream}<&-
    ends_with 0 "$copier"
    if [[ $1 == cp ]]; then
        mv streamed copy
    else
        tar --extract --to-stdout <streamed >copy
    fi
}

counts_what_it_lists() {
    [[ $(fact "$1" kind) != bitmap ]] || equal "$(fact "$1" count)" "$(mmbits list "$1" | wc -l)"
}

# recovers INPUT...: `set` has these keys before a repair, and after it.
recovers() {
    equal "$(fact set state)" abandoned
    holds_all set "$@"
    counts_what_it_lists set
    try 0 repair set
    try 0 verify set
    holds_all set "$@"
    counts_what_it_lists set
}

# restores INPUT...: `copy` recovers in the inode that it came from, and in another.
restores() {
    cp copy set
    recovers "$@"
    mv copy set
    recovers "$@"
}

@test "a copy of a busy file recovers with every synced key, by any tool and either way back" {
    for kind in "${KINDS[0]}" --bitmap; do
        for tool in cp cat tar rsync; do
            begin "$kind"
            trickle set 5 997
            mmbits add set synced
            "copy_by_$tool"
            end_trickle 0
            restores sealed synced
        done
    done
}

@test "a copy whose start is older than its end recovers, for each kind" {
    for kind in "${KINDS[@]}"; do
        for tool in cp tar; do
            begin "$kind"
            start add set
            mmbits add set synced
            copy_around "$tool" mmbits add set later
            finish 0
            restores sealed synced
        done
    done
}

@test "a copy recovers whose chunks were first changed after it had read their checksums" {
    for kind in "${KINDS[@]}"; do
        begin "$kind"
        start add set
        copy_around cp mmbits add set later
        finish 0
        restores sealed
    done
}

add_later_and_seal() {
    mmbits add set later
    finish 0
}

@test "a copy recovers though the file was sealed while it was made" {
    for kind in "${KINDS[@]}"; do
        for tool in cp tar; do
            begin "$kind"
            start add set
            mmbits add set synced
            copy_around "$tool" add_later_and_seal
            restores sealed synced
        done
    done
}

# begin_removing KIND: `set` has a running writer, and the keys of `doomed` too.
begin_removing() {
    begin "$1"
    seq 2 1000 2000000 >doomed
    start add set
    mmbits add set doomed -e 7
}

remove_and_grow() {
    mmbits remove set doomed
    mmbits add set -e 90000000
}

remove_and_seal() {
    mmbits remove set doomed
    finish 0
}

@test "a copy made while keys come out recovers with the others" {
    for kind in "${KINDS[@]:1}"; do
        for tool in cp tar; do
            begin_removing "$kind"
            mmbits remove set -e 7
            copy_around "$tool" mmbits remove set doomed
            finish 0
            restores sealed
        done
    done
}

@test "a copy made while keys come out recovers though the file grows, or is sealed" {
    begin_removing --bitmap
    mmbits remove set -e 7
    copy_around cp remove_and_grow
    finish 0
    restores sealed

    begin_removing --bitmap
    mmbits remove set -e 7
    copy_around cp remove_and_seal
    restores sealed
}

@test "a copy that the first removal overtakes recovers" {
    for kind in "${KINDS[@]:1}"; do
        for tool in cp tar; do
            begin_removing "$kind"
            copy_around "$tool" mmbits remove set doomed
            finish 0
            restores sealed
        done
    done
}

# The seal takes away the trailer, which alone says that cells may be below their floors.
@test "a copy that the first removal and a seal overtake is sound or called damaged" {
    for restore in cp mv; do
        begin_removing --bitmap
        copy_around cp remove_and_seal
        "$restore" copy set
        is_sound_or_damaged set sealed
    done
}

# tar puts zeros for the trailer that the seal cut off. In the same inode, those look like damage.
@test "an archive that removals and a seal overtake recovers by mv; by cp it may be damaged" {
    for kind in "${KINDS[@]:1}"; do
        begin_removing "$kind"
        mmbits remove set -e 7
        copy_around tar remove_and_seal
        cp copy set
        is_sound_or_damaged set sealed
        mv copy set
        recovers sealed
    done
}

@test "the next writer recovers a restored copy, and merge asks for that first" {
    for restore in cp mv; do
        begin --bitmap
        start add set
        copy_around cp mmbits add set later
        finish 0
        "$restore" copy set
        refused 'set: was copied while open.*repair' merge -o merged set
        try 0 add set synced
        says 'set: was copied while open.*cannot be checked'
        try 0 merge -o merged set
        holds_all merged sealed synced
        rm merged
    done
}

@test "a copy begun before the writer opened is called damaged, and never lacks a key" {
    for kind in "${KINDS[@]}"; do
        for tool in cp tar; do
            begin "$kind"
            copy_around "$tool" mmbits add set later
            try 2 verify copy
            try 2 repair copy
            says 'damaged|too long'
            refused 'damaged|too long' filter --invert-match copy sealed
        done
    done
}

@test "a user who may only read a busy file gets a sound snapshot of it" {
    # That user may be unable to reach the build, or this test's own folder.
    work_in /tmp
    cp -P "$BUILD/bin/mmbits" "$BUILD"/lib/libmmbits.so* .
    chmod a+rx . ./*
    mkdir --mode=777 snapshots
    as_reader=(env LD_LIBRARY_PATH=.)
    ((EUID != 0)) || as_reader+=(setpriv --reuid=65534 --regid=65534 --clear-groups)

    for kind in "${KINDS[@]}"; do
        begin "$kind"
        trickle set 5 97
        mmbits add set synced
        chmod a=r set
        run -2 "${as_reader[@]}" ./mmbits add set -e 1
        [[ $output == *'Permission denied'* ]]
        for _ in {1..4}; do
            "${as_reader[@]}" ./mmbits merge -o snapshots/set set
            try 0 verify snapshots/set
            holds_all snapshots/set sealed synced
            counts_what_it_lists snapshots/set
            rm -f snapshots/set
        done
        end_trickle 0
        try 0 verify set
    done
}
