# Each test works in a folder of its own on tmpfs. A kill loses nothing that a sync would save, so
# a disk would only add time.
bats_require_minimum_version 1.5.0

setup() {
    folder=$(mktemp -d /dev/shm/mmbits-crash.XXXXXX)
    cd "$folder" || return
}

teardown() {
    rm -rf "$folder"
}

# crash PROGRAM ARGUMENT...: the time limit only turns a deadlock into a failure.
crash() {
    timeout 600 "${MMBITS_BUILD_DIR:?run this through tests/run}/bin/crash_$1" "${@:2}"
}

# for_each_kind PROGRAM ARGUMENT...
for_each_kind() {
    local kind
    for kind in bloom bitmap counting tally; do
        echo "$kind"
        rm -f ./*.mmb
        crash "$@" "$kind"
    done
}

# fails_without LOCK FAULT PROGRAM ARGUMENT...: with the lock removed, the program must report a
# fault that matches the pattern. A race need not show in every run, so it has many.
fails_without() {
    local attempt report
    ulimit -c 0
    for ((attempt = 0; attempt < 100; attempt++)); do
        if ! report=$(WITHOUT_LOCK=$1 crash "${@:3}" 2>&1) && grep -E "^fault: .*($2)" <<<"$report"; then
            return
        fi
    done
    echo "the fault never showed; the last run said: $report"
    return 1
}
