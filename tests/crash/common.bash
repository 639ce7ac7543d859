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

# What each program is run through. The time limit only turns a deadlock into a failure.
launcher=(timeout 600)

# crash PROGRAM ARGUMENT...
crash() {
    "${launcher[@]}" "${MMBITS_BUILD_DIR:?run this through tests/run}/bin/crash_$1" "${@:2}"
}

# Lets the test's programs make PID namespaces, or skips it where the kernel will not.
use_namespaces() {
    local unshare=(unshare --user --map-root-user --pid --fork --kill-child) refusal
    command -v unshare >/dev/null
    refusal=$("${unshare[@]}" true 2>&1) || skip "the kernel refuses namespaces: $refusal"
    launcher+=("${unshare[@]}")
    # LeakSanitizer looks for its process in /proc under the wrong namespace's number.
    export ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0
}

kinds=(bloom bitmap counting tally)
# The strict filters have several probes a key, as do those with stages.
shapes=("${kinds[@]}" strict-bloom strict-counting growing window)

# for_each_shape PROGRAM ARGUMENT...
for_each_shape() {
    local shape
    for shape in "${shapes[@]}"; do
        echo -n "$shape: "
        rm -f ./*.mmb
        crash "$@" "$shape" || return
    done
}

# for_each_kind PROGRAM ARGUMENT...: for tests to which the probes make no difference.
for_each_kind() {
    local shapes=("${kinds[@]}")
    for_each_shape "$@"
}

# fails_without GUARD FAULT PROGRAM ARGUMENT...: with a guard of controls/guards.h removed, the
# program must report a fault that matches the pattern. A race need not show in every run, so it has
# many.
fails_without() {
    local attempt report
    ulimit -c 0
    for ((attempt = 0; attempt < 100; attempt++)); do
        rm -f ./*.mmb
        if ! report=$(WITHOUT_GUARD=$1 crash "$3_control" "${@:4}" 2>&1) &&
            grep -E "^(fault|WARNING: ThreadSanitizer): .*($2)" <<<"$report"; then
            return
        fi
    done
    echo "the fault never showed; the last run said: $report"
    return 1
}
