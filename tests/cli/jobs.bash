# What the tests of top, occurs and the set operations share.
# shellcheck disable=SC2154

export LC_ALL=C

# stat_of spilled|memory: that many bytes, by the --stats line in the file `stats`.
stat_of() {
    grep -oE "$1 [0-9]+" stats | grep -oE '[0-9]+'
}

# within_32m ARGUMENT...: runs mmbits with that budget, and checks its peak resident memory.
within_32m() {
    command time --quiet --format=%M --output=peak \
        mmbits "$@" --memory 32M --temp-dir . --stats 2>stats ||
        fail "mmbits $* failed" "$(<stats)" || return
    is_sanitized || between "$(<peak)" 1 $((32 * 1024))
}

spilled() {
    (($(stat_of spilled) > 0)) || fail "nothing was spilled"
}

# wide_keys FIRST LAST: distinct lines of 100 bytes, in sorted order.
wide_keys() {
    local padding
    printf -v padding '%092d' 0
    seq $((1000000 + $1)) $((1000000 + $2)) | paste --delimiters=- - <(yes "$padding") |
        head -n $(($2 - $1 + 1))
}
