#!/usr/bin/env bats
# Disks that really fill. Each is mounted in a private namespace, and so goes when its test ends.

load ../cli/common

# fill MOUNT_ARGUMENT...
fill() {
    local private=(unshare --mount)
    ((EUID == 0)) || private+=(--map-root-user)
    mkdir disk
    "${private[@]}" mount "$@" disk || skip "mounting is not allowed here"
    # shellcheck disable=SC2016
    "${private[@]}" sh -c 'mount "$@" disk && exec full_disk disk' sh "$@"
}

@test "a full tmpfs gives errors, not SIGBUS, and loses no key" {
    fill --types tmpfs --options size=24m tmpfs
}

@test "a full ext4 gives errors, not SIGBUS, and loses no key" {
    PATH=$PATH:/usr/sbin mkfs.ext4 -q -b 4096 -m 0 image 32M
    fill --types ext4 --options loop image
}
