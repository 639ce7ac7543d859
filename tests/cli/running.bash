# Talking to a command while it runs.

# start ARGUMENT...: runs mmbits on the pipe `in`, with its messages going to `errors`. A command
# opens its input after its set, so it has the set when this returns.
start() {
    rm -f in out
    mkfifo in out
    # A shell has its background jobs ignore SIGINT.
    env --default-signal mmbits "$@" in >out 2>errors 3>&- &
    running=$!
    exec {from}<out {to}>in
}

send() {
    printf '%s\n' "$@" >&"$to"
}

# receive LINE: that is the next line of the command's output.
receive() {
    local line
    read -r -t 20 -u "$from" line && equal "$line" "$1"
}

# ends_with STATUS [PID]
ends_with() {
    local actual=0
    wait "${2:-$running}" || actual=$?
    equal "$actual" "$1"
}

# finish STATUS: ends the command's input, and waits for it.
finish() {
    exec {to}>&-
    ends_with "$1"
}

# eventually COMMAND...
eventually() {
    local tries
    for ((tries = 0; tries < 400; tries++)); do
        "$@" >/dev/null && return
        sleep 0.05
    done
    fail "never true: $*"
}

# abandon FILE KEY: leaves the file as a writer does that is killed after adding the key.
abandon() {
    start dedup "$1"
    send "$2"
    receive "$2"
    kill -KILL "$running"
    finish 137
}
