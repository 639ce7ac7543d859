#!/usr/bin/env bats
# A live file, as a container sees it.
# running.bash and live.bash set these variables:
# shellcheck disable=SC2154

load common
load running
load live
load mounts

# As systemd-nspawn does.
contain_with_own_boot_id() {
    echo 00000000-1111-4222-8333-444444444444 >boot_id
    contain 'mount --bind boot_id /proc/sys/kernel/random/boot_id'
}

# Three chunks, of which a running writer has changed the first.
open_bitmap() {
    seq 1 100 1500000 >sealed
    mmbits build --bitmap --span 0:1999999 -o set sealed
    start dedup set
    send 2
    receive 2
}

@test "under another boot id, a healthy live file answers, merges and takes keys" {
    contain_with_own_boot_id
    open_bitmap
    equal "$(inside fact set state) $(inside fact set count)" 'live 15001'
    inside holds_all set sealed
    inside try 1 verify set
    inside try 0 merge -o snapshot set
    inside try 0 add set -e 3
    equal "$stderr" ''
    finish 0
    mmbits build --bitmap --span 0:1999999 -o expected sealed -e 2
    cmp snapshot expected
    try 0 verify set
    try 0 has set 2 3
}

# is_damaged_to_all [inside]
is_damaged_to_all() {
    "$@" refused 'set: damaged' has set 1000001
    "$@" try 2 verify set
    "$@" refused 'set: damaged' merge -o snapshot set
    "$@" refused 'set: damaged' add set -e 1000003
}

# One bit too many, which after a reboot could be a key that was being added.
set_stray_bit() {
    unhex 01 | overwrite set $((PAYLOAD_OFFSET + CHUNK_SIZE + 1))
}

@test "under another boot id, the checksums of a live file are checked as on the host" {
    contain_with_own_boot_id
    open_bitmap
    set_stray_bit
    is_damaged_to_all inside
    is_damaged_to_all
}

@test "the host checks and merges a live file whose writer has another boot id" {
    contain_with_own_boot_id
    inside open_bitmap
    try 0 merge -o healthy set
    holds_all healthy sealed
    set_stray_bit
    is_damaged_to_all
}

@test "a file abandoned under another boot id is repaired with its keys" {
    contain_with_own_boot_id
    inside open_bitmap
    kill_running
    try 0 repair set
    mmbits build --bitmap --span 0:1999999 -o expected sealed -e 2
    cmp set expected
}

# follows_copy_up LOWER: the first write copies `set` out of the lower layer, which is that folder.
follows_copy_up() {
    mkdir image layers root
    mmbits build --capacity 100 -o image/set -e old -e end
    contain "mount -t tmpfs tmpfs layers
        cp -r image layers
        mkdir layers/upper layers/work
        mount -t overlay -o lowerdir=$1,upperdir=layers/upper,workdir=layers/work overlay root"
    inside start filter root/set
    send new old
    receive old
    for key in new newer; do
        inside try 0 add root/set -e "$key"
        send "$key" end
        receive "$key"
        receive end
    done
    finish 0
    equal "$(<errors)" ''
}

@test "filter sees a key added to a set in an overlay's lower layer" {
    follows_copy_up layers/image
}

@test "filter sees it too if the layers are on different file systems" {
    follows_copy_up image
}
