#!/usr/bin/env bats
# What the shared library offers to other programs, and what it takes from the C library.

load ../cli/common

# symbols NM_OPTION: the names, less their versions.
symbols() {
    nm --dynamic "$1" "$BUILD/lib/libmmbits.so" | awk '$2 != "A" { sub(/@.*/, "", $NF); print $NF }'
}

@test "the library exports exactly the MMB_API functions of its headers" {
    cat "$ROOT"/libmmbits/include/mmbits/*.h | grep -v '^#' | tr '\n' ' ' |
        grep -oP 'MMB_API [^;(]*\b\Kmmb_\w+(?=\()' | sort >declared
    grep -qx mmb_open declared
    symbols --defined-only | sort | diff declared -
}

@test "the library calls nothing that prints or exits" {
    symbols --undefined-only >used
    grep -q mmap used
    run -1 grep -xE 'stdout|stderr|printf|puts|perror|_?exit' used
}

@test "each public header compiles alone" {
    for header in "$ROOT"/libmmbits/include/mmbits/*.h; do
        gcc -std=c11 -Wall -Wextra -Wpedantic -Werror -fsyntax-only \
            -I "$ROOT/libmmbits/include" -x c - <<<"#include <mmbits/${header##*/}>"
    done
}
