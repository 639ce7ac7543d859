# Holding a command up inside a system call, for as long as a test likes. See gate.c.

setup_file() {
    gcc -D_GNU_SOURCE -Wall -Wextra -Werror -shared -fPIC -o "$BATS_FILE_TMPDIR/gate.so" \
        "$BATS_TEST_DIRNAME/gate.c" -ldl
}

# gated CALL COMMAND...: runs a command or a function, in which that call waits at a closed gate.
gated() {
    # AddressSanitizer would rather be loaded first, but works either way.
    GATED_CALL=$1 LD_PRELOAD=$BATS_FILE_TMPDIR/gate.so \
        ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0 "${@:2}"
}

close_gate() {
    rm -f at-gate
    : >gate
}

await_arrival() {
    eventually test -e at-gate
}

open_gate() {
    rm gate
}
