#!/usr/bin/env bats
# A file that is overwritten in place while a command has it open.
# running.bash sets these variables:
# shellcheck disable=SC2154

load common
load running
load live

# build_both [OPTION...]: the filter `old`, and `new`, which has its keys and more. At this rate the
# two can be told apart by any key.
build_both() {
    keys 1 20000 >old-keys
    keys 1 21000 >new-keys
    mmbits build --fpr 1e-9 -o old "$@" old-keys
    mmbits build --fpr 1e-9 -o new "$@" new-keys
}

# lacks_none INPUT: the running `filter -v` prints no line of it, and does print a non-member.
lacks_none() {
    cat "$1" - <<<non-member >&"$to" 3>&- &
    receive non-member
    wait "$!"
}

lacks_newest() {
    send key-21000
    receive key-21000
}

follows_each_tool() {
    local put
    for put in "${IN_PLACE_TOOLS[@]}"; do
        echo "$put"
        cp old set
        start filter --invert-match set
        lacks_none old-keys
        lacks_newest
        "$put" new set
        lacks_none new-keys
        "$put" old set
        lacks_none old-keys
        lacks_newest
        finish 0
        equal "$(<errors)" ''
    done
}

@test "filter follows a larger or smaller file that cp, cat or rsync puts over its own" {
    build_both
    follows_each_tool
}

@test "filter follows an overwrite that has the same header" {
    build_both --capacity 30K
    cmp --bytes=512 old new
    follows_each_tool
}

@test "filter answers nothing from half an overwrite, and goes on once it is whole" {
    build_both
    for written in 0 100 600 4096 70000; do
        for truncating in true false; do
            echo "$written bytes written; truncating: $truncating"
            cp old set
            start filter --invert-match set
            lacks_newest
            ! $truncating || : >./set
            head -c "$written" new | overwrite set 0
            # No more than a pipe holds.
            head -n 2000 old-keys >&"$to"
            # Either order must work. This makes it likely that the keys meet half a file.
            sleep 0.05
            overwrite set 0 <new
            lacks_none new-keys
            finish 0
        done
    done
}

@test "filter in full flow misses no member while its file is overwritten again and again" {
    for capacity in '' --capacity=30K; do
        rm -f old new
        build_both ${capacity:+"$capacity"}
        for put in "${IN_PLACE_TOOLS[@]}"; do
            echo "$put $capacity"
            cp old set
            start filter --invert-match --count --threads 2 set
            : >flowing
            while [[ -e flowing ]]; do cat old-keys; done >&"$to" 3>&- &
            for _ in {1..4}; do
                "$put" new set
                "$put" old set
            done
            rm flowing
            wait "$!" || fail "$(<errors)"
            finish 1
            receive 0
        done
    done
}

@test "filter follows a bitmap that grows and shrinks by overwriting" {
    mmbits build --bitmap -o small -e 1 -e 2
    mmbits build --bitmap -o large -e 1 -e 3000000
    for put in "${IN_PLACE_TOOLS[@]}"; do
        cp small set
        start filter set
        for _ in 1 2; do
            send 3000000 2 1
            receive 2
            receive 1
            "$put" large set
            send 3000000 2 1
            receive 3000000
            receive 1
            "$put" small set
        done
        finish 0
    done
}

# restore_under_add BACKUP TOOL [KEY]: takes a backup when the file is sealed or live, adds more,
# and puts the backup back between batches. Then the writer gets the key, if any, and no more.
restore_under_add() {
    echo "$*"
    rm -f set backup
    seq 1 2000 >first
    seq 2001 4000 >second
    mmbits create set --capacity 100K
    mmbits add set first
    [[ $1 == live ]] || cp set backup
    start add set
    [[ $1 == sealed ]] || cp set backup
    feed set second
    "$2" backup set
    [[ -z ${3:-} ]] || send "$3"
    finish 2
    grep 'set: was overwritten' errors

    cmp set backup
    try 0 repair set
    holds_all set first
}

@test "add fails if an older, sealed copy is restored under it, and leaves the copy alone" {
    for put in "${IN_PLACE_TOOLS[@]}"; do
        restore_under_add sealed "$put" 5000
        restore_under_add sealed "$put"
    done
}

@test "add fails if a copy from its own run is restored under it, and leaves the copy alone" {
    for put in "${IN_PLACE_TOOLS[@]}"; do
        restore_under_add live "$put" 5000
        restore_under_add live "$put"
    done
}

@test "a copy restored under a busy add fails it, and is then sound or called damaged" {
    seq 1 20000 >first
    for put in "${IN_PLACE_TOOLS[@]}"; do
        for backup in sealed live sealed live; do
            echo "$put $backup"
            rm -f set
            mmbits build --capacity 300K -o set first
            cp set sealed
            trickle set 1000000 1
            cp set live
            mmbits add set -e after-the-backup
            "$put" "$backup" set
            end_trickle 2
            is_sound_or_damaged set first
        done
    done
}

@test "add fails, and does not crash, if its file is emptied" {
    mmbits create set --bitmap
    start dedup set
    send 1
    receive 1
    : >./set
    send 2
    finish 2
    grep 'set: .*truncated' errors
    equal "$(size_of set)" 0
}
