# A real-time clock that moves only when a test sets it. See clock.c.

clock_source=$(dirname "${BASH_SOURCE[0]}")/clock.c

# use_clock DIRECTORY: every program that this shell starts from now on reads the clock there.
use_clock() {
    gcc -D_GNU_SOURCE -Wall -Wextra -Werror -shared -fPIC -o "$1/clock.so" "$clock_source"
    export CLOCK_FILE=$1/clock
    set_clock 0
    # AddressSanitizer would rather be loaded first, but works either way.
    export LD_PRELOAD=$1/clock.so ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0
}

# set_clock MILLISECONDS: since 2026-01-01 00:00 UTC.
set_clock() {
    echo $((1767225600000 + ($1))) >"$CLOCK_FILE.new"
    mv "$CLOCK_FILE.new" "$CLOCK_FILE"
}
