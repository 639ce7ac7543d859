# For tests that make thousands of files and simulate the disk themselves: a real one would only
# slow them down.

setup() {
    WORK=$(mktemp --directory --tmpdir=/dev/shm mmbits-faults.XXXXXX)
    cd "$WORK" || return
}

teardown() {
    rm -rf "$WORK"
}
