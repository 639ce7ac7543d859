#!/usr/bin/env bats
# A ring among real processes. SEED=N picks other points to kill at.

load common

@test "a killed creation leaves a whole ring or nothing" {
    run -0 crash ring creators "${SEED:-1}"
    echo "# $output" >&3
    [[ -z $(ls -A) ]]
}

@test "a killed change leaves the old version or the new one" {
    run -0 crash ring changers "${SEED:-1}"
    echo "# $output" >&3
}

@test "200 killed readers stop no change, and the ring stays small" {
    crash ring readers "${SEED:-1}"
}

@test "readers that never pause do not keep a change out" {
    crash ring crowd 1
}

@test "changes from several processes and threads all take effect" {
    crash ring together 1
}

@test "5,000 nodes join while a reader is open, and the ring stays small" {
    crash ring growth 1
}
