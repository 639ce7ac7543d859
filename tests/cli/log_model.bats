#!/usr/bin/env bats
# The addresses in generated logs, against a model that knows where it put them, and grepcidr.
# shellcheck disable=SC2154

load common

model() {
    PYTHONPATH=$ROOT/tests/bench /usr/bin/python3 -B "$BATS_TEST_DIRNAME/log_model.py" "$1" "$LOGS"
}

setup_file() {
    local folder
    export LOGS=$BATS_FILE_TMPDIR/logs
    mkdir "$LOGS"
    model write
    for folder in "$LOGS"/*; do
        mmbits build --bitmap --keys ip -o "$folder/ipv4.mmb" "$folder/ipv4.list"
        mmbits build --fpr 1e-9 --keys ip -o "$folder/both.mmb" "$folder/both.list"
    done
}

# gives EXPECTED LOG ARGUMENT...: mmbits prints that file and no message, however it reads the log.
gives() {
    local expected=$1 log=$2 way
    shift 2
    [[ -s $expected ]] || fail "$expected is empty"
    mmbits "$@" "$log" >from-file 2>messages
    mmbits "$@" --threads 1 "$log" >one-thread 2>>messages
    mmbits "$@" < <(cat "$log") >from-pipe 2>>messages
    for way in from-file one-thread from-pipe; do
        cmp "$expected" "$way" || fail "$(diff "$expected" "$way" | head)"
    done
    equal "$(cat messages)" ''
}

agrees_on() {
    local folder=$LOGS/$1 set
    for set in "$folder/ipv4" "$folder/both"; do
        gives "$set.selected" "$folder/log" filter "$set.mmb" --field all
        gives "$set.others" "$folder/log" filter "$set.mmb" --field all -v
    done
    gives "$folder/counts" "$folder/log" top --keys ip --field all -n 1000000
}

@test "filter and top agree with the model on sshd's log" {
    agrees_on sshd
}

@test "filter and top agree with the model on nginx's logs" {
    agrees_on nginx
}

@test "filter and top agree with the model on Postfix's log" {
    agrees_on postfix
}

@test "filter and top agree with the model on iptables' log" {
    agrees_on iptables
}

@test "filter and top agree with the model on BIND's logs" {
    agrees_on bind
}

@test "filter and top agree with the model on Zeek's logs, as TSV and as JSON" {
    agrees_on zeek-tsv
    agrees_on zeek-json
}

@test "filter agrees with the model on a log that is long enough for threads to share" {
    local folder=$LOGS/nginx
    for _ in {1..40}; do
        cat "$folder/log" >>log
        cat "$folder/both.selected" >>selected
    done
    gives selected log filter "$folder/both.mmb" --field all
}

@test "each line on which grepcidr differs has a known reason" {
    for list in "$LOGS"/*/*.list; do
        grepcidr -f "$list" "${list%/*}/log" >"${list%.list}.grepcidr"
    done
    run -0 model explain
    # These also show that the logs hold the hard cases.
    shows 'takes a version' 'takes eight hexadecimal pairs' 'before a full stop' \
        'IPv6 before a colon' 'IPv6 after a label' 'IPv4 written in hexadecimal' \
        'IPv4 after ::ffff:' 'IPv4 after a label'
}
