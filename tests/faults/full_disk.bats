#!/usr/bin/env bats
# Disks that really fill. Each is mounted in a private namespace, and so goes when its test ends.
# shellcheck disable=SC2154

load ../cli/common
load ../cli/mounts

# fill SCRIPT [tmpfs]: the script mounts `disk`.
fill() {
    need_mounts
    mkdir disk
    "${private[@]}" sh -ec "$1; exec full_disk disk ${2:-}"
}

make_ext4() {
    need_loop_mounts
    PATH=$PATH:/usr/sbin mkfs.ext4 -q -b 4096 -m 0 image 32M
}

# The folder `layers` must be a mount.
overlay='mkdir layers/lower layers/upper layers/work
    mount -t overlay -o lowerdir=layers/lower,upperdir=layers/upper,workdir=layers/work overlay disk'

@test "a full tmpfs gives errors, not SIGBUS, and loses no key" {
    fill 'mount --types tmpfs --options size=24m tmpfs disk' tmpfs
}

@test "a full ext4 gives errors, not SIGBUS, and loses no key" {
    make_ext4
    fill 'mount --types ext4 --options loop image disk'
}

@test "so does an overlay on a full tmpfs, where no hole may be punched" {
    mkdir layers
    fill "mount --types tmpfs --options size=24m tmpfs layers; $overlay" tmpfs
}

@test "so does an overlay on a full ext4, where holes are punched" {
    make_ext4
    mkdir layers
    fill "mount --types ext4 --options loop image layers; $overlay"
}

@test "a long add, which takes huge pages, stops cleanly at a full ext4" {
    make_ext4
    mkdir -p disk
    seq 12000000 >keys
    for kind in --capacity=30M --grow; do
        run "${private[@]}" sh -ec "mount --types ext4 --options loop image disk
            rm -f disk/set
            mmbits create disk/set $kind --fpr 1e-6
            mmbits add disk/set -e first
            mmbits add disk/set keys || echo \"status \$?\"
            mmbits verify disk/set
            mmbits has disk/set first"
        [[ $status == 0 && $output == *'No space left'*'status 2'* ]] || fail "$kind: $output"
    done
}
