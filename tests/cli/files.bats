#!/usr/bin/env bats
# Files that are foreign, damaged, read-only or in the way.

load common
load mounts

teardown() {
    if [[ -n ${public:-} ]]; then
        chmod -R u+w "$public"
        rm -r "$public"
    fi
}

# Sets the format version to 2, and makes the header's checksum right again.
make_newer() {
    unhex 02000000 | overwrite "$1" 8
    local checksum
    checksum=$(head -c 504 "$1" | xxhsum -H3 --little-endian | grep -oE '[0-9a-f]{16}')
    unhex "$checksum" | overwrite "$1" 504
}

@test "an empty file, half a file, a text file and a newer version get four messages" {
    keys 1 100000 | tee c | mmbits build -o set
    : >a
    head -c $(($(size_of set) / 2)) set >b
    cp set d
    make_newer d
    for command in info map verify list filter add remove dedup repair; do
        refused 'a: .*empty' "$command" a
        refused 'b: .*(truncated|cut short)' "$command" b
        refused 'c: .*not an mmbits file' "$command" c
        refused 'd: .*version' "$command" d
    done
    refused 'absent.*no such file' has absent key
}

@test "a changed version with the old checksum is damage" {
    mmbits build -o set -e key
    unhex 02 | overwrite set 8
    refused 'damaged|corrupt' info set
}

@test "a page zeroed anywhere is an error, never a missing key" {
    keys 1 40000 | tee input | mmbits build -o set
    for ((offset = 0; offset < $(size_of set); offset += 4096)); do
        cp set damaged
        head -c 4096 /dev/zero | overwrite damaged "$offset"
        try 2 verify damaged
        refused damaged filter -v damaged input
    done
}

@test "one changed byte fails verify, list and has" {
    mmbits build --bitmap -o set -e 5
    try 0 verify set
    unhex 01 | overwrite set $(($(size_of set) - 1))
    try 2 verify set
    refused 'set.*(damaged|checksum)' list set
    refused 'set.*(damaged|checksum)' has set 5
}

@test "a file truncated under a running filter is an error, not a crash" {
    keys 1 100000 | mmbits build -o set
    mkfifo in out
    mmbits filter set <in >out 2>errors 3>&- &
    exec {to}>in {from}<out
    echo key-1 >&"$to"
    read -r -t 20 -u "$from"
    truncate --size=0 set
    echo key-2 >&"$to"
    exec {to}>&-
    wait "$!" || exit_status=$?
    equal "${exit_status:-0}" 2
    grep -q set errors
}

@test "a read-only file in a read-only folder answers an ordinary user" {
    # That user may be unable to reach the build, or this test's own folder.
    public=$(mktemp -d -p /tmp)
    cd "$public"
    cp -P "$BUILD/bin/mmbits" "$BUILD"/lib/libmmbits.so* .
    mmbits build --bitmap -o set -e 7
    chmod -R a=rX .
    mmbits() {
        local become=()
        ((EUID != 0)) || become=(setpriv --reuid=65534 --regid=65534 --clear-groups)
        LD_LIBRARY_PATH=$public "${become[@]}" ./mmbits "$@"
    }
    try 0 has set 7
    try 0 filter set -e 7
    try 0 info set
    try 0 verify set
    refused 'set.*permission denied' build --bitmap -o set -e 8
    refused 'set.*permission denied' add set -e 8
    try 0 list set
    prints 7
}

@test "a build whose write fails leaves the old file and nothing else" {
    mmbits build --bitmap -o set -e 1
    cp set copy
    mmbits() { (ulimit -f 1024 && command mmbits "$@"); }
    refused 'set.*too large' build --bitmap -o set -e 0-99999999
    cmp set copy
    folder_holds copy set
}

@test "a full disk is an error and leaves the old file" {
    need_mounts
    mkdir disk
    # shellcheck disable=SC2016,SC2154 # The inner shell expands them, and need_mounts sets private.
    run --separate-stderr "${private[@]}" bash -ec '
        mount -t tmpfs -o size=1m tmpfs disk
        mmbits build --bitmap -o disk/set -e 1
        mmbits build --bitmap -o disk/set -e 0-99999999 || echo "exit $?"
        mmbits list disk/set
        ls -A disk'
    says 'no space'
    prints 'exit 2' 1 set
}

@test "an add that may not grow the file fails, and keeps the keys before it" {
    mmbits create set --bitmap --span 0:99999999
    mmbits() { (ulimit -f 4096 && command mmbits "$@"); }
    refused 'set.*too large' add set -e 1 -e 99999999
    try 0 verify set
    try 0 list set
    prints 1
}

@test "a killed build leaves the old file and nothing else" {
    mmbits build -o set -e old
    cp set copy
    mkfifo in
    mmbits build -o set in 3>&- &
    builder=$!
    # More than a pipe holds, so the build is under way when this returns.
    exec {to}>in
    keys 1 500000 >&"$to"
    kill -KILL "$builder"
    wait "$builder" || true
    cmp set copy
    folder_holds copy in set
    try 0 build -o set -e new
}

@test "a missing folder is named" {
    refused 'absent.*no such file' build -o absent/set -e key
    folder_holds
}

@test "only --force replaces another kind or key rule, or a set with an empty one" {
    mmbits build -o set -e 1
    cp set copy
    refused --force build -o set --bitmap -e 1
    refused --force build -o set --keys int -e 1
    refused --force build -o set </dev/null
    cmp set copy
    try 0 build -o set --force </dev/null
    equal "$(fact set count)" 0
}

@test "only --force replaces a file of another format, such as the input" {
    echo key >input
    refused --force build -o input input
    equal "$(<input)" key
    try 0 build --force -o input input
    try 0 has input key
}

@test "a set that is damaged at open is refused with the remedy" {
    mmbits build -o set -e 1
    truncate --size=1028 set
    refused 'truncated.*build it again' has set 1
    refused 'truncated.*build it again' info set
    refused 'truncated.*build it again' list set
}
