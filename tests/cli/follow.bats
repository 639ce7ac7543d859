#!/usr/bin/env bats
# A running filter whose file is replaced.
# running.bash sets these variables:
# shellcheck disable=SC2154

load common
load running

# answers_from KEY: of the keys old and new, the filter passes only this one.
answers_from() {
    send old new end
    receive "$1" && receive end
}

# keeps_old PATTERN: the filter goes on as it was, and has one more message, which gives this cause.
keeps_old() {
    answers_from old
    answers_from old
    messages=$((${messages:-0} + 1))
    equal "$(wc -l <errors)" "$messages"
    tail -n 1 errors | grep -iE "set: .*$1.*keeping the old file"
}

@test "a line sent after a replacement is answered from the new file" {
    mmbits build -o set -e old -e end
    start filter set
    for _ in 1 2 3; do
        answers_from old
        mmbits build --counting -o next -e new -e end
        mv set backup
        mv next set
        answers_from new
        mv backup set
    done
    finish 0
    equal "$(<errors)" ''
}

@test "each bad replacement is reported once, and a good one is still followed" {
    mmbits build -o set -e old -e end
    start filter set

    echo 'some text that is not a set' >next
    mv next set
    keeps_old 'not an mmbits file'

    mmbits build -o next -e new -e end
    head -c 4096 /dev/zero | tr '\0' x | overwrite next $(($(size_of next) - 4096))
    mv next set
    keeps_old damaged

    rm set
    keeps_old 'no such file'

    mmbits build --keys bytes -o set -e new -e end
    keeps_old 'key rule'

    mmbits build --force --ignore-case -o set -e new -e end
    keeps_old 'key rule'

    mmbits build --force -o set -e new -e end
    answers_from new
    finish 0
}

@test "worker threads lose no line while the file is replaced again and again" {
    seq 1 300000 >input
    mmbits build --bitmap -o set input
    start filter -c --threads 4 set
    for _ in {1..10}; do
        cat input >&"$to" 3>&- &
        mmbits build --bitmap -o set input
        wait "$!"
    done
    finish 0
    receive 3000000
    equal "$(<errors)" ''
}
