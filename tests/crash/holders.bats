#!/usr/bin/env bats
# Writers that are killed or stopped while they hold a stripe. SEED=N picks other points.

load common

@test "survivors take over from writers killed inside a lock, and lose no acknowledged key" {
    run -0 for_each_shape holders kill together "${SEED:-1}"
    printf '# %s\n' "${lines[@]}" >&3
}

@test "survivors take over from a killed writer that had their process id in another namespace" {
    use_namespaces
    run -0 for_each_shape holders kill apart "${SEED:-1}"
    printf '# %s\n' "${lines[@]}" >&3
}

@test "a stopped holder is not robbed, and finishes its change when it goes on" {
    for_each_shape holders stop together "${SEED:-1}"
}

@test "a stopped holder is not robbed by writers that have its process id in other namespaces" {
    use_namespaces
    for_each_shape holders stop apart "${SEED:-1}"
}

@test "control: without the takeover, survivors wait for a dead holder" {
    fails_without takeover 'nobody takes over' holders kill together "${SEED:-1}" bloom
}

@test "control: without the recount, a kill inside a lock leaves a wrong count" {
    fails_without recount 'the count is' holders kill together "${SEED:-1}" counting
}

@test "control: without its slot's lock, a stopped holder is robbed" {
    fails_without slot-lock 'was robbed' holders stop together "${SEED:-1}" bloom
}

@test "control: slots that follow from process ids work in one namespace, and fail across several" {
    WITHOUT_GUARD=unique-slots crash holders_control kill together "${SEED:-1}" bloom
    use_namespaces
    fails_without unique-slots 'nobody takes over' holders kill apart "${SEED:-1}" bloom
}
