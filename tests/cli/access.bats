#!/usr/bin/env bats
# Who may use the files that the command makes. tests/unit/access_test.c has other users try them.

load common
load foreign

make_inputs() {
    umask 022
    seq 5 >list
    mmbits build --bitmap -o bitmap list
    mmbits build --counting -o counting list
    roaring_of_seven >roaring
    mmbits ring init ring a b
}

# have_mode MODE FILE...
have_mode() {
    local file
    for file in "${@:2}"; do
        equal "$file: $(stat --format=%a "$file")" "$file: $1" || return
    done
}

need_acls() {
    setfacl --modify user:4001:rx . || skip "this file system has no ACLs"
}

access_of() {
    stat --format='%u %g %a' "$1" && getfacl --omit-header --numeric "$1"
}

# convert FOLDER
convert() {
    mmbits export --to roaring -o "$1/exported" bitmap
    mmbits export --to bloom -o "$1/flat" counting
    mmbits import -o "$1/imported" roaring
    mmbits import -o "$1/redirected" - <roaring
}

@test "an export or import is no wider than its input, nor than the umask" {
    make_inputs
    for modes in 600:600 640:640 644:644 666:644 400:600; do
        chmod "${modes%:*}" bitmap counting roaring
        mkdir "$modes"
        convert "$modes"
        have_mode "${modes#*:}" "$modes"/*
    done
}

@test "a merge is no wider than any of its inputs" {
    make_inputs
    cp bitmap private
    chmod 600 private
    mmbits merge -o copy private
    mmbits merge -o union bitmap private bitmap
    mmbits merge --diff -o difference bitmap private
    have_mode 600 copy union difference
    (umask 002 && mmbits merge -o public bitmap bitmap)
    have_mode 644 public
}

@test "a build or a split is closed to those who may not read an input" {
    make_inputs
    cp list private
    for mode in 600 640; do
        chmod $mode private
        mmbits build -o "named$mode" list private
        mmbits build -o "redirected$mode" <private
        mmbits ring split ring -o "shards$mode" list private
        have_mode $mode "named$mode" "redirected$mode" "shards$mode"/{a,b}
    done
}

@test "a pipe, a here-document or a read-only list leaves a build to the umask" {
    make_inputs
    umask 002
    chmod 444 list
    seq 5 | mmbits build -o piped
    mmbits build -o here <<<"$(seq 100000)"
    mmbits build -o listed list
    have_mode 664 piped here listed
}

@test "an output that exists keeps its access, as with cp" {
    make_inputs
    need_acls
    mkdir out
    convert out
    cp bitmap out/built
    cp bitmap out/merged
    chmod 600 out/* list bitmap counting roaring
    setfacl --modify user:4001:r out/*
    ((EUID != 0)) || chown 4002:4003 out/*
    before=$(access_of out/built)

    convert out
    mmbits build --bitmap -o out/built list
    mmbits merge -o out/merged bitmap
    for file in out/*; do
        equal "$(access_of "$file")" "$before"
    done
}

@test "a folder's default ACL reaches a new file, but not a rebuilt or a private one" {
    make_inputs
    need_acls
    chmod 640 bitmap
    before=$(access_of bitmap)
    setfacl --default --modify user:4001:r .

    mmbits build --bitmap -o bitmap list
    equal "$(access_of bitmap)" "$before"
    mmbits export --to roaring -o exported bitmap
    have_mode 600 exported
    mmbits create new --bitmap
    touch plain
    equal "$(access_of new)" "$(access_of plain)"
}

@test "a split keeps its folder's access, and its files take what that folder gives" {
    make_inputs
    need_acls
    mkdir shards
    ((EUID != 0)) || chown 4002:4003 shards
    chmod 2700 shards
    setfacl --modify user:4001:rx,default:user:4004:r shards
    touch shards/plain
    folder=$(access_of shards)
    file=$(access_of shards/plain)
    rm shards/plain

    mmbits ring split ring -o shards list
    equal "$(access_of shards)" "$folder"
    equal "$(access_of shards/a)" "$file"
    equal "$(access_of shards/b)" "$file"
}

@test "no output goes to a link that stands for an open file" {
    make_inputs
    mkdir out out/folder
    exec {deleted}>out/deleted {named}>out/named {folder}<out/folder
    rm out/deleted
    ln -s "/dev/fd/$deleted" link
    for path in "/proc/self/fd/$deleted" "/dev/fd/$named" link /dev/stdout; do
        refused 'stands for an open file' build -o "$path" list
        refused 'stands for an open file' merge -o "$path" bitmap
        refused 'stands for an open file' export --to roaring -o "$path" bitmap
        refused 'stands for an open file' export --to bloom -o "$path" counting
        refused 'stands for an open file' import -o "$path" roaring
        refused 'stands for an open file' create "$path" --bitmap
        refused 'stands for an open file' ring init "$path" a
    done
    refused 'stands for an open file' ring split ring -o "/dev/fd/$folder" list

    # A link on the way to the folder is no trouble.
    mmbits build -o "/dev/fd/$folder/set" list
    equal "$(find out -mindepth 1 | sort | xargs)" "out/folder out/folder/set out/named"
}

@test "a user whom an ACL denies does not become one of the others" {
    make_inputs
    need_acls
    # The copy's mask would be empty, and Linux would then pass over its ACL.
    setfacl --set user::rw,user:4001:-,group::r,mask::r,other::r bitmap
    setfacl --default --set user::rw,user:4001:-,group::r,mask::w,other::r .
    mmbits export --to roaring -o exported bitmap
    have_mode 600 exported
}
