#!/usr/bin/env bats
# Budgets and threads follow the process's limits, and not the machine's.
# shellcheck disable=SC2154

load common
load running
load jobs
load mounts

MIB=$((1 << 20))

# limits [COMMAND...]: under that command, the library's CPUs, memory in MiB, and default budget.
limits() {
    "$@" show_limits
}

# mock_cgroups GROUPS MOUNT...: `mocked` then runs a command that has those lines of
# /proc/self/cgroup. Each mount is 'ROOT FOLDER TYPE OPTIONS'.
mock_cgroups() {
    local mount root folder type options
    need_mounts
    printf '%b\n' "$1" >groups
    printf '20 1 0:9 / / rw - overlay overlay lowerdir=%09000d\n' 0 >mounts
    for mount in "${@:2}"; do
        read -r root folder type options <<<"$mount"
        echo "30 20 0:30 $root ${PWD// /\\040}/$folder rw shared:4 - $type cgroup $options"
    done >>mounts
}

# The shell's process becomes the command's.
mocked() {
    # shellcheck disable=SC2016
    "${private[@]}" sh -ec 'mount --bind groups /proc/$$/cgroup
        mount --bind mounts /proc/$$/mountinfo
        exec "$@"' sh "$@"
}

# put FILE TEXT
put() {
    mkdir -p "${1%/*}"
    printf '%b\n' "$2" >"$1"
}

mock_version_2() {
    mock_cgroups 0::/pod/job '/ v2 cgroup2 rw'
    put v2/pod/job/memory.max max
    put v2/pod/job/cpu.max 'max 100000'
    put v2/pod/memory.max $((256 * MIB))
    put v2/pod/cpu.max '100000 100000'
}

machine_mib() {
    echo $(($(getconf _PHYS_PAGES) * $(getconf PAGESIZE) / MIB))
}

@test "the tightest limit of a version 2 group and of those above it counts" {
    mock_version_2
    equal "$(limits mocked)" '1 256 128'
    put v2/pod/job/memory.high $((100 * MIB))
    equal "$(limits mocked)" '1 100 50'
    put v2/memory.max $((40 * MIB))
    equal "$(limits mocked)" '1 40 32'
}

@test "a quota is rounded up, and never gives more CPUs than the process may run on" {
    local cpus
    cpus=$(nproc)
    mock_version_2
    put v2/pod/cpu.max '5000 100000'
    equal "$(limits mocked)" '1 256 128'
    put v2/pod/cpu.max '100001 100000'
    equal "$(limits mocked)" "$((cpus < 2 ? cpus : 2)) 256 128"
    put v2/pod/cpu.max '900000000 100000'
    equal "$(limits mocked)" "$cpus 256 128"
}

@test "version 1 counts where it has the controller, even with only part of it mounted" {
    mock_cgroups '5:cpuset:/other\n4:memory:/docker/a/job\n3:cpu,cpuacct:/docker/a\n0::/' \
        '/docker/a mem\040ory cgroup rw,memory' '/docker/a cpu cgroup rw,cpu,cpuacct' \
        '/ cpuset cgroup rw,cpuset' '/ v2 cgroup2 rw'
    put v2/memory.max $((64 * MIB))
    put cpuset/docker/a/memory.limit_in_bytes $((64 * MIB))
    put 'mem ory/job/memory.limit_in_bytes' 9223372036854771712
    put 'mem ory/memory.limit_in_bytes' $((600 * MIB))
    put cpu/cpu.cfs_quota_us -1
    put cpu/cpu.cfs_period_us 100000
    equal "$(limits mocked)" "$(nproc) 600 300"
    put cpu/cpu.cfs_quota_us 50000
    put 'mem ory/job/memory.stat' "cache 5\nhierarchical_memory_limit $((400 * MIB))\nrss 7"
    equal "$(limits mocked)" '1 400 200'
}

@test "a group that is not the process's own, or a file that makes no sense, limits nothing" {
    local groups
    put v2/memory.max $((64 * MIB))
    put v2/pod/memory.max $((64 * MIB))
    put odd/memory.max 'lots'
    put odd/cpu.max '100000 0'
    for groups in 0::/../other 0::/podium nonsense; do
        mock_cgroups $groups '/pod v2 cgroup2 rw' '/ odd cgroup2 rw'
        equal "$(limits mocked | cut -d ' ' -f 1,2)" "$(nproc) $(machine_mib)"
    done
}

@test "with no /proc, the group at the usual mount counts" {
    ! is_sanitized || skip "the sanitizers need /proc"
    put v2/memory.max $((256 * MIB))
    put v2/cpu.max '100000 100000'
    contain 'mount --bind v2 /sys/fs/cgroup; mount --types tmpfs tmpfs /proc'
    equal "$(limits enter)" '1 256 128'
}

# A key may take a sixteenth of the budget, so that shows it exactly.
# budget_is MEBIBYTES COMMAND...
budget_is() {
    head -c $(($1 * MIB / 16)) /dev/zero | tr '\0' k >key
    "${@:2}" key >/dev/null
    echo k >>key
    run -2 "${@:2}" key
    shows 'too long'
}

@test "the command's default budget and its percentages follow the group" {
    mock_version_2
    budget_is 128 mocked mmbits top
    budget_is 128 mocked mmbits build --exact -o set
    budget_is 64 mocked mmbits top --memory 25%
    budget_is 32 mocked mmbits top --memory 1%
    budget_is 200 mocked mmbits top --memory 200M
}

# traced CALL COMMAND...: the calls that it makes, under the mocks. With -D, it is the command that
# keeps the process which has them.
traced() {
    ASAN_OPTIONS=detect_leaks=0 mocked strace -D -f -qq -o trace -e trace="$1" "${@:2}" >/dev/null
}

@test "the command starts no thread under a quota of one CPU" {
    (($(nproc) > 1)) || skip "there is only one CPU"
    mock_version_2
    seq 1000000 >input
    traced clone,clone3 mmbits build -o set input
    equal "$(grep -c CLONE_THREAD trace)" 0
    put v2/pod/cpu.max '200000 100000'
    traced clone,clone3 mmbits build -o set input
    grep -q CLONE_THREAD trace
}

@test "a file of more than half the group's memory is not mapped with huge pages" {
    mock_version_2
    seq 2000000 | mmbits build --capacity 20M -o set
    put v2/pod/memory.max $((256 * MIB))
    traced madvise mmbits verify set
    grep -q 'MADV_HUGEPAGE' trace
    put v2/pod/memory.max $((64 * MIB))
    traced madvise mmbits verify set
    grep -q 'MADV_NORMAL' trace
    equal "$(grep -c MADV_HUGEPAGE trace)" 0
}

# make_group CONTROLLER: sets `group` to a new child of the test's own, with `joined` beneath it.
make_group() {
    local own refusal
    own=$(sed -nE "s/^[0-9]+:(.*,)?$1(,[^:]*)?://p" /proc/self/cgroup)
    if [[ -n $own ]]; then
        own=/sys/fs/cgroup/$1$own
    else
        own=/sys/fs/cgroup$(sed -n 's/^0:://p' /proc/self/cgroup)
        grep -qsw "$1" "$own/cgroup.subtree_control" ||
            skip "the test's cgroup gives its children no $1 controller"
    fi
    refusal=$(mkdir "$own/mmbits-test-$$" 2>&1) || skip "$refusal"
    group=$own/mmbits-test-$$
    mkdir "$group/job"
}

# set_limit VERSION_1_FILE VERSION_2_FILE VALUE
set_limit() {
    [[ -e $group/$1 ]] || shift
    echo "${@: -1}" >"$group/$1"
}

joined() {
    # shellcheck disable=SC2016
    sh -ec 'echo $$ >"$0/job/cgroup.procs"; exec "$@"' "$group" "$@"
}

teardown() {
    stop_started
    [[ -z ${group:-} ]] || rmdir "$group/job" "$group"
}

@test "in a real group of 128 MiB, a job and a build that need more than that spill" {
    ! is_sanitized || skip "the sanitizers need more memory than that"
    make_group memory
    set_limit memory.limit_in_bytes memory.max $((128 * MIB))
    equal "$(limits joined | cut -d ' ' -f 2,3)" '128 64'
    wide_keys 1 1500000 >input
    joined mmbits occurs -c --temp-dir . --stats input >counted 2>stats
    spilled
    equal "$(<counted)" 1500000
    joined mmbits build --exact -o set input
    equal "$(fact set count)" 1500000
}

@test "in a real group with a quota of one CPU, there is one" {
    make_group cpu
    set_limit cpu.cfs_quota_us cpu.max 100000
    equal "$(limits joined | cut -d ' ' -f 1)" 1
}

# under OPTIONS COMMAND...: runs it with those options of ulimit.
under() {
    # shellcheck disable=SC2086
    (ulimit $1 && "${@:2}")
}

# gives_the_same LIMITS ARGUMENT...: as with no limit, in its output and in the file `made`.
gives_the_same() {
    rm -f made
    mmbits "${@:2}" | sort >expected
    [[ ! -e made ]] || mv made expected_file
    under "$1" mmbits "${@:2}" >actual
    sort actual | cmp - expected
    [[ ! -e made ]] || same_bytes made expected_file
}

@test "every job and build works in a small address space, whatever its budget and threads" {
    ! is_sanitized || skip "the sanitizers need terabytes of address space"
    local limit job more words
    seq 1 7 8000000 >a
    seq 1 1000 8000000 >b
    for limit in '-v 1000000' '-v 150000 -s 100000' '-d 150000'; do
        more=
        [[ $limit == '-v 1000000' ]] || more='--memory 8G --threads 16'
        for job in top 'occurs -c --keys int' 'intersect b' 'intersect --approx b' 'xor -c b' \
            'build -o made'{,' --counting',' --exact',' --static',' --bitmap',' --tally'} \
            'build -o made --exact --keys int' 'build -o made --capacity 2M'; do
            read -ra words <<<"$job a $more"
            gives_the_same "$limit" "${words[@]}"
        done
    done
}

@test "the library's own default budget fits a small address space" {
    ! is_sanitized || skip "the sanitizers need terabytes of address space"
    between "$(limits under '-v 1000000' | cut -d ' ' -f 3)" 200 244
    between "$(limits under '-d 400000' | cut -d ' ' -f 3)" 80 97
}

@test "bitmaps whose spans do not fit the address space are rebuilt, merged and asked" {
    ! is_sanitized || skip "the sanitizers need terabytes of address space"
    seq 1 1000 8000000 >low
    seq 4000000000 1000 4008000000 >high
    mmbits build --bitmap -o far low high
    under '-v 1000000' try 0 build --bitmap -o far low high
    under '-v 1000000' refused 'cut short' build --bitmap -o far -e 4000000000
    mmbits build --bitmap -o near low
    under '-v 150000' try 0 build --bitmap -o near low
    under '-v 150000' try 0 merge -o merged near near near
    under '-v 150000' try 0 has merged 1001
    under '-v 150000' try 1 has merged 4000000000
    under '-v 150000' refused 'cannot map' has far 1

    printf '#!/bin/sh\nulimit -v 150000\nexec "%s" "$@"\n' "$BUILD/bin/mmbits" >mmbits
    chmod +x mmbits
    PATH=$PWD:$PATH start filter near
    send 1
    receive 1
    try 0 add near -e 4000000000
    send 4000000000
    finish 2
    grep -q 'address space' errors
}
