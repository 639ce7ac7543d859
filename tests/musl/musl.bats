#!/usr/bin/env bats
# The library as built with musl. tests/musl/run runs this.

load ../cli/common
load ../faults/in_memory

@test "the programs are linked with musl, and with nothing of glibc" {
    run -0 readelf --dynamic --program-headers "$BUILD/bin/tour"
    equal "$(grep -o 'Shared library: .*' <<<"$output")" 'Shared library: [libc.so]'
    shows ld-musl
}

@test "on a thread with musl's small stack, it gives the same answers and bytes as with glibc" {
    mkdir musl glibc
    (cd musl && tour >answers && rm ./*.ring)
    (cd glibc && "$MMBITS_NATIVE_DIR/bin/tour" >answers && rm ./*.ring)
    diff --recursive glibc musl
    grep -q '^tour ended$' musl/answers
}

@test "processes and threads share a file" {
    crash_share add counting
    rm -f ./*.mmb
    crash_threads change window
    rm -f ./*.mmb
    crash_threads follow bloom
}

@test "failing calls give errors, here and on a system that lacks much" {
    local system
    for system in '' bare; do
        injection rebuild bitmap ${system:+"$system"}
        injection write tally ${system:+"$system"}
        injection ring-read ketama ${system:+"$system"}
        name_races ${system:+"$system"}
    done
}
