# Making and checking files that have, or had, a writer. It needs running.bash.
# The tests read these constants, and running.bash and `run` set the other variables:
# shellcheck disable=SC2034,SC2154

ORIGIN_OFFSET=592
PAGE_SIZE=4096
CHUNK_SIZE=65536
# In every set of up to 384 chunks.
PAYLOAD_OFFSET=4096

# holds_all FILE INPUT...: the set answers for every line of the inputs, and has them all.
holds_all() {
    run --separate-stderr mmbits filter --count --invert-match "$@"
    [[ $status == 1 && $output == 0 ]] || fail "$1 lacks '$output' keys of ${*:2}" "$stderr"
}

# is_sound_or_damaged FILE INPUT...: either a repair keeps these keys, or it and verify both fail.
is_sound_or_damaged() {
    run --separate-stderr mmbits repair "$1"
    if ((status == 0)); then
        try 0 verify "$1" && holds_all "$@"
    else
        says 'damaged|truncated|too long' && try 2 verify "$1"
    fi
}

# is_in_state PID LETTER: S is asleep, and T suspended.
is_in_state() {
    [[ $(cut -d ' ' -f 3 "/proc/$1/stat") == "$2" ]]
}

# feed FILE INPUT: gives the file's running writer these lines, and waits until it asks for more.
feed() {
    cat "$2" >&"$to"
    eventually holds_all "$1" "$2" 2>/dev/null
    eventually is_in_state "$running" S
}

# zero FILE OFFSET SIZE
zero() {
    head -c "$3" /dev/zero | overwrite "$1" "$2"
}

# pretend_reboot FILE: makes an abandoned file one that was left open in another boot.
pretend_reboot() {
    unhex 0123456789abcdef | overwrite "$1" "$ORIGIN_OFFSET"
}

# The ways in which operators put one file over another in place: TOOL FROM TO.
IN_PLACE_TOOLS=(put_by_cp put_by_cat put_by_rsync)

put_by_cp() {
    cp "$1" "$2"
}

put_by_cat() {
    cat "$1" >"$2"
}

put_by_rsync() {
    rsync --inplace --ignore-times "$1" "$2"
}

# trickle FILE FIRST STEP: starts an `add` that takes those integers, a few at a time, until
# `end_trickle`. It returns once the first is in. There are at most TRICKLE_LIMIT.
TRICKLE_LIMIT=200000
trickle() {
    start add "$1"
    : >trickling
    drip "$2" "$3" >&"$to" 3>&- &
    dripping=$!
    eventually mmbits has "$1" "$2"
}

drip() {
    local sent
    for ((sent = 0; sent < TRICKLE_LIMIT; sent += 20)); do
        [[ -e trickling ]] || break
        seq $(($1 + sent * $2)) "$2" $(($1 + (sent + 19) * $2))
    done
}

# end_trickle STATUS: that of the `add`.
end_trickle() {
    rm trickling
    # It dies of SIGPIPE if the add has failed.
    wait "$dripping" || true
    finish "$1"
}
