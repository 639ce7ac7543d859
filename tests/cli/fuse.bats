#!/usr/bin/env bats
# A real FUSE mount. It has no unnamed files, RENAME_NOREPLACE, fallocate, holes or birth times, and
# neither its pages nor its locks are those of the folder beneath.
# shellcheck disable=SC2154

load common
load running
load jobs
load mounts
load everyday

# mount_fuse NAME [OPTION...]: shows `disk` there.
mount_fuse() {
    mkdir "$1"
    spawn bin/enter bindfs -f --no-allow-other "${@:2}" disk "$1"
    eventually enter mountpoint --quiet "$1"
}

# on_fuse [OPTION...]
on_fuse() {
    need_device /dev/fuse
    mkdir disk
    contain :
    mount_fuse fuse "$@"
    stay_inside
}

@test "on FUSE, every kind builds, merges and answers, with the same bytes" {
    make_references
    on_fuse
    builds_and_reads fuse
    eventually has_no_drafts disk
    equal "$(find disk -type f -links +1)" ''
}

@test "on FUSE, sets change in place and are followed, and rings and spills work" {
    make_references
    on_fuse
    changes_in_place fuse
    follows fuse
    keeps_rings fuse
    spills fuse
    eventually has_no_drafts disk
}

@test "on FUSE, a new file has its input's privacy, and a rebuilt one the old file's" {
    on_fuse
    keys 1 10 >input
    chmod 600 input
    mmbits build -o fuse/set input
    equal "$(stat --format=%a disk/set)" 600
    chmod 640 disk/set
    mmbits build -o fuse/set input
    equal "$(stat --format=%a disk/set)" 640
}

@test "on FUSE, a file that appears during a build is kept" {
    on_fuse
    start build -o fuse/set
    send key
    echo precious >disk/set
    finish 2
    grep -q 'meanwhile, which was kept' errors
    equal "$(<disk/set)" precious
}

@test "on FUSE, one of many creates wins, and writers through one mount pass each key once" {
    local i workers=()
    on_fuse
    seq 1 7 700000 >input
    for i in 1 2 3 4; do
        spawn sh -c "mmbits create fuse/set --bitmap --span 0:999999 2>refusal$i
            mmbits dedup fuse/set input >passed$i"
        workers+=("$spawned")
    done
    for i in "${workers[@]}"; do
        ends_with 0 "$i"
    done
    equal "$(cat refusal? | wc -l)" 3
    sort -n passed? | cmp - input
    mmbits build --bitmap --span 0:999999 -o expected input
    cmp disk/set expected
}

# keeps_apart FIRST SECOND PATTERN: while a writer has the first name, the second takes no key.
keeps_apart() {
    start dedup "$1"
    send "first-$1"
    receive "first-$1"
    refused "$3" add "$2" --wait 0 -e refused
    refused 'cannot be checked' merge -o snapshot "$2"
    finish 0
    try 0 add "$2" -e "second-$2"
    try 0 verify disk/set
    try 0 has disk/set "first-$1" "second-$2"
}

@test "a writer whose locks do not reach another's is refused, and no key is lost" {
    on_fuse
    mount_fuse other
    mmbits create disk/set --capacity 1000
    keeps_apart fuse/set disk/set 'another mount'
    keeps_apart disk/set fuse/set 'another mount'
    keeps_apart other/set fuse/set 'another mount'
    ln disk/set disk/link
    keeps_apart fuse/link fuse/set 'another mount, name'
}

# As with two clients of NFS.
@test "a writer whose locks reach another's, and whose pages do not, waits for it" {
    on_fuse --multithreaded --enable-lock-forwarding
    mmbits create disk/set --capacity 1000
    keeps_apart disk/set fuse/set 'busy: it is open for writing through another mount'
}

@test "a file that was abandoned through another mount takes keys after a repair" {
    on_fuse
    mmbits create disk/set --capacity 1000
    abandon fuse/set kept
    try 0 has fuse/set kept
    refused "run 'mmbits repair'" add disk/set -e new
    try 0 repair disk/set
    abandon disk/set new
    refused "run 'mmbits repair'" add fuse/set -e newer
    try 0 repair fuse/set
    try 0 has disk/set kept new
}

@test "where FUSE has no shared mappings, sets build and answer, and a writer names the cause" {
    make_references
    on_fuse -o direct_io
    builds_and_reads fuse
    refused 'cannot share a mapping' add fuse/set2 -e 5
    cmp disk/set2 both2
}
