# Talking to a command while it runs.

# A test that fails can leave a command suspended or waiting, which would never end. Bats has jobs
# of its own.
stop_started() {
    local pid
    for pid in $(jobs -p); do
        [[ " ${started[*]} " == *" $pid "* ]] || continue
        { kill -KILL "$pid" && wait "$pid"; } || true
    done 2>/dev/null
}

teardown() {
    stop_started
    remove_outside_folder
}

# start ARGUMENT...: runs mmbits on the pipe `in`, with its messages going to `errors`. A command
# opens its input after its set, so it has the set when this returns.
start() {
    rm -f in out
    mkfifo in out
    # A shell has its background jobs ignore SIGINT.
    env --default-signal mmbits "$@" in >out 2>errors 3>&- &
    running=$!
    started+=("$running")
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

kill_running() {
    kill -KILL "$running"
    finish 137
}

# spawn COMMAND...: runs it in the background, as $spawned, without keeping `start`'s pipe open.
spawn() {
    (
        # As a redirection of a function, this would only set the descriptor aside.
        exec 3>&-
        [[ -z ${to:-} ]] || exec {to}>&-
        [[ $(type -t "$1") == function ]] || exec "$@"
        "$@"
    ) &
    spawned=$!
    started+=("$spawned")
}

# eventually COMMAND...
eventually() {
    local tries
    for ((tries = 0; tries < 2000; tries++)); do
        "$@" >/dev/null && return
        sleep 0.01
    done
    fail "never true: $*"
}

# abandon FILE KEY: leaves the file as a writer does that is killed after adding the key.
abandon() {
    start dedup "$1"
    send "$2"
    receive "$2"
    kill_running
}
