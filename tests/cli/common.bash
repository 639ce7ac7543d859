# What the command's tests share. Each test starts in an empty folder, with mmbits on its PATH.
# `run` sets these variables:
# shellcheck disable=SC2154

bats_require_minimum_version 1.8.0

ROOT=$(realpath "$BATS_TEST_DIRNAME/../..")
BUILD=${MMBITS_BUILD_DIR:-$ROOT/build/test}
# shellcheck disable=SC2034 # The tests read it.
DATA=$ROOT/../shared/data
PATH=$BUILD/bin:$PATH

setup() {
    mkdir "$BATS_TEST_TMPDIR/work"
    cd "$BATS_TEST_TMPDIR/work" || return
}

remove_outside_folder() {
    rm -rf "${OUTSIDE_FOLDER:-}"
}

teardown() {
    remove_outside_folder
}

fail() {
    printf '%s\n' "$@" >&2
    return 1
}

# need_shared FOLDER: skips the test without that folder of ../shared, but in CI fails it.
need_shared() {
    [[ -d $ROOT/../shared/$1 ]] && return
    [[ -z ${CI:-} ]] || fail "../shared/$1 is missing"
    skip "../shared/$1 is missing"
}

need_data() {
    need_shared data
}

# work_in PARENT: moves to a new folder there, which the teardown removes.
work_in() {
    OUTSIDE_FOLDER=$(mktemp --directory --tmpdir="$1" mmbits-test.XXXXXX)
    cd "$OUTSIDE_FOLDER" || return
}

# Moves to a tmpfs, if it has room. A disk that discards can take a minute to delete one file that
# has thousands of holes.
work_in_memory() {
    (($(df --output=avail --block-size=1G /dev/shm | tail -n 1) >= 4)) || return 0
    work_in /dev/shm
}

is_sanitized() {
    grep -q '^MMBITS_SANITIZE:STRING=.' "$BUILD/CMakeCache.txt"
}

# try STATUS ARGUMENT...: runs mmbits, which must exit with STATUS.
try() {
    local expected=$1
    shift
    run --separate-stderr mmbits "$@"
    ((status == expected)) || fail "mmbits $* exited with $status, not $expected" "$stderr"
}

# prints LINE...: the last command's standard output was exactly these lines.
prints() {
    local expected
    expected=$(printf '%s\n' "$@")
    [[ $output == "$expected" ]] || fail "expected:" "$expected" "got:" "$output"
}

# shows PATTERN...: some line of the last command's standard output matches each pattern.
shows() {
    local pattern
    for pattern; do
        grep -qE -- "$pattern" <<<"$output" || fail "no '$pattern' in:" "$output" || return
    done
}

# says PATTERN...: the last command's standard error matches each pattern, in either case.
says() {
    local pattern
    for pattern; do
        grep -qiE -- "$pattern" <<<"$stderr" || fail "no '$pattern' in: $stderr" || return
    done
}

# refused PATTERN ARGUMENT...: mmbits exits with 2, gives the cause, and prints no result.
refused() {
    try 2 "${@:2}" && says "$1" && prints ""
}

# fact FILE NAME: one value from `info --json`. jq 1.6 takes seven times as long to start.
fact() {
    mmbits info --json "$1" | gojq --raw-output ".$2"
}

equal() {
    [[ $1 == "$2" ]] || fail "expected: $2" "got: $1"
}

# same_bytes FILE FILE: for sparse files, such as bitmaps of addresses, where cmp takes seconds.
same_bytes() {
    /usr/bin/python3 "$ROOT/tests/cli/same_bytes.py" "$@"
}

# between VALUE LOW HIGH
between() {
    (($2 <= $1 && $1 <= $3)) || fail "$1 is not between $2 and $3"
}

# folder_holds NAME...: the test's folder has these files, in sorted order, and no others.
folder_holds() {
    equal "$(LC_ALL=C ls -A)" "$(printf '%s\n' "$@")"
}

# keys FIRST LAST: the lines key-FIRST to key-LAST.
keys() {
    seq "$1" "$2" | sed 's/^/key-/'
}

# unhex DIGITS: the bytes that the hexadecimal digits spell.
unhex() {
    basenc --decode --base16 <<<"${1^^}"
}

# overwrite FILE OFFSET: writes standard input into the file there.
overwrite() {
    dd of="$1" bs=64K seek="$2" oflag=seek_bytes conv=notrunc status=none
}

size_of() {
    stat --format=%s "$1"
}
