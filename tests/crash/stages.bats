#!/usr/bin/env bats
# SIGKILL at every step of beginning a stage.

load common

# kill_at_every_step PLOT
kill_at_every_step() {
    run -0 crash kill_steps "$1"
    echo "# $output" >&3
}

@test "a writer killed while it begins the first stage holds up nobody" {
    kill_at_every_step first
}

@test "a writer killed while a filter grows loses no key, and leaves each stage within its limit" {
    kill_at_every_step grow
}

@test "a writer killed while it retires, clears and reuses a stage loses no key and revives none" {
    kill_at_every_step reuse
    # Four stages have had the room of two.
    [[ $output == *" 16 chunks" ]]
}

@test "a sync that counted a stage as it was being cleared gives its chunks no floors" {
    kill_at_every_step late-sync
}

@test "a writer killed while it punches out a large stage loses no key and revives none" {
    kill_at_every_step punch
    [[ $output == *"a hole punched"* ]]
}

@test "a writer killed while it adds a page to the table holds up nobody" {
    kill_at_every_step table-page
    [[ $output =~ ([0-9]+)\ chunks ]]
    ((BASH_REMATCH[1] > 512))
}
