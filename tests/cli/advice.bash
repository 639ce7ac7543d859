# Following the advice of the last command's message. `run` sets these variables:
# shellcheck disable=SC2154

# advised NAME: the last --NAME and its value in the message, as one word.
advised() {
    grep -oE -- "--$1 ('[^']*'|[^ ]+)" <<<"$stderr" | tail -n 1 | sed "s/ /=/; s/'//g"
}

# Puts the options that follow "use" into ADVICE, split as a shell would.
read_advice() {
    local options=${stderr##*use --}
    [[ $options != "$stderr" ]] || fail "no advice in: $stderr" || return
    # shellcheck disable=SC2034 # The tests read it.
    mapfile -t ADVICE < <(xargs printf '%s\n' <<<"--${options%%, or *}")
}
