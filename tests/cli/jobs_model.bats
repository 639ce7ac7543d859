#!/usr/bin/env bats
# Every job under every key rule gives what sort, uniq and comm give.

load common
load jobs

# draw NAME SEED: writes the input NAME, and NAME.counts with "ORDER<TAB>KEY<TAB>COUNT" in key
# order. The input repeats its keys $copies times: that spills, and costs the model nothing.
draw() {
    local part copy
    awk -v name="$1" -v seed="$2" -v rule="$rule" -v count="$count" -v range="$count" \
        -f "$BATS_TEST_DIRNAME/jobs_keys.awk" | sort | uniq -c |
        awk -v copies="$copies" '{ print substr($0, 9) "\t" $1 * copies }' >"$1.counts"
    for part in early late; do
        for ((copy = 0; copy < copies; copy++)); do
            cat "$1.$part"
        done
    done >"$1"
}

# gives ARGUMENT...: the job prints standard input, in that order where one is promised.
gives() {
    cat >expected
    [[ -s expected ]] || fail "the model of $* is empty"
    if ((copies > 1)); then
        within_32m "$@" "${options[@]}" >actual
        spilled
    else
        mmbits "$@" "${options[@]}" --stats >actual 2>stats
        equal "$(stat_of spilled)" 0
    fi
    if [[ $1 != top && $rule != int && $rule != uint && $rule != ip ]]; then
        sort -o actual actual
        sort -o expected expected
    fi
    cmp expected actual || fail "mmbits $* ${options[*]}" "$(diff expected actual | head)"
}

# counted LEAST MOST: "COUNT<TAB>KEY" for the keys of `a` that were drawn that often.
counted() {
    awk -F '\t' -v least=$(($1 * copies)) -v most=$(($2 * copies)) \
        '$3 >= least && $3 <= most { print $3 "\t" $2 }' a.counts
}

commonest() {
    counted 1 1000 | sort --stable -k 1,1nr | head -n "$1"
}

# compared COMM_OPTION...: those columns of comm, as one list of keys.
compared() {
    comm --output-delimiter='|' "$@" <(cut -f 1,2 a.counts) <(cut -f 1,2 b.counts) | cut -f 2
}

# check_jobs RULE COUNT COPIES
check_jobs() {
    local rule=$1 count=$2 copies=$3 options=(--keys "$1")
    [[ $rule != caseless ]] || options=(--ignore-case)
    draw a 1
    draw b 2

    gives top -n 10000 a < <(commonest 10000)
    gives occurs --max "$copies" a < <(counted 1 1 | cut -f 2)
    gives xor a b < <(compared -3)
    gives diff a b < <(compared -23)
    ((copies == 1)) || return 0

    gives top a < <(commonest 10)
    gives occurs --max 2 a < <(counted 1 2 | cut -f 2)
    gives occurs --min 2 --max 2 a < <(counted 2 2 | cut -f 2)
    gives occurs --min 3 a < <(counted 3 1000 | cut -f 2)
    gives occurs --min 4 a < <(counted 4 1000 | cut -f 2)
    gives occurs --min 2 --max 4 --counts a < <(counted 2 4)
    gives intersect a b < <(compared -12)
    gives union a b < <(compared)
}

@test "text and bytes keys, in memory" {
    check_jobs text 5000 1
    check_jobs bytes 5000 1
    check_jobs caseless 5000 1
}

@test "integers, addresses and digests, in memory" {
    check_jobs int 5000 1
    check_jobs ip 5000 1
    check_jobs hex 5000 1
}

@test "unsigned integers and hosts, in memory" {
    check_jobs uint 5000 1
    check_jobs host 5000 1
}

@test "text keys that spill" {
    check_jobs text 25000 32
}

@test "bytes keys that spill" {
    check_jobs bytes 25000 32
}

@test "keys in either case that spill" {
    check_jobs caseless 25000 32
}

@test "hosts that spill" {
    check_jobs host 25000 32
}

@test "digests that spill" {
    check_jobs hex 25000 32
}

@test "integers that spill before the first negative or wide one" {
    check_jobs int 25000 100
}

@test "addresses that spill before the first IPv6 one" {
    check_jobs ip 25000 100
}
