#!/usr/bin/env bats
# The server in docs/c-api.md is compiled, and server_scenarios.py plays its clients.

load ../cli/common
load examples

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    fenced_under "$ROOT/docs/c-api.md" 'A server with hot reload' c >server.c
    compile server.c
}

SERVER=$BATS_FILE_TMPDIR/example

scenario() {
    /usr/bin/python3 "$BATS_TEST_DIRNAME/server_scenarios.py" "$SERVER" "$1"
}

@test "the server answers every client through a rebuild, a damaged file and another rebuild" {
    scenario reloading
}

@test "the server answers a bad key, a long line or a truncated set with an error, not with no" {
    scenario errors
}

@test "the server outlives clients that hang up" {
    scenario hanging_up
}

@test "the server stops while clients are idle, or do not read" {
    scenario stopping
}

@test "the server does not start without its set" {
    run -1 --separate-stderr "$SERVER" missing.mmb socket
    says '^cannot start: MMB_ERR_SYSTEM: missing.mmb'
    folder_holds
}
