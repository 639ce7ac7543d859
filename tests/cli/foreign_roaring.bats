#!/usr/bin/env bats
# Importing and exporting Roaring bitmaps.

load common
load foreign

# round_trip BUILD_OPTION...: the members of such a bitmap survive an export and an import.
round_trip() {
    mmbits build --bitmap --force -o set "$@"
    mmbits export --to roaring --force -o set.roaring set
    mmbits import --force -o again set.roaring
    equal "$(mmbits list --ranges again)" "$(mmbits list --ranges set)"
}

@test "an import is the build of the same values, and its export is no larger" {
    need_shared interop
    for file in "$INTEROP"/bitmap/*.roaring; do
        mmbits import --force -o imported "$file"
        mmbits build --bitmap --force -o built "${file%.roaring}.values.txt"
        same_bytes imported built
        mmbits export --to roaring --force -o exported imported
        (($(size_of exported) <= $(size_of "$file") + 1))
        mmbits import --force -o imported exported
        same_bytes imported built
    done
}

@test "the format's own two samples hold the same values" {
    need_data
    mmbits import -o runs "$DATA/bitmapwithruns.bin"
    mmbits import -o plain "$DATA/bitmapwithoutruns.bin"
    cmp runs plain
    equal "$(fact runs count)" 200100
    mmbits export --to roaring -o exported plain
    cmp exported "$DATA/bitmapwithruns.bin"
}

@test "each invalid sample is refused for its fault, and the old file stays" {
    need_shared interop
    local -A faults=(
        [truncated-header]='truncated.*table of keys' [truncated-body]='truncated.*container'
        [bad-cookie]=cookie [huge-count]='containers.*65536' [unsorted-keys]='keys.*order'
        [duplicate-keys]='two containers' [unsorted-array]='values.*order'
        [overlapping-runs]=overlap [run-overflow]='past 65535' [bad-offset]=offset
        [wrong-cardinality-run]=cardinality [wrong-cardinality-bitset]=cardinality
    )
    mmbits build --bitmap -o set -e 1
    cp set before
    for file in "$INTEROP"/bitmap/invalid/*.roaring; do
        local name=${file##*/}
        refused "standard input: .*${faults[${name%.roaring}]:?}" import -o set - <"$file"
        cmp set before
    done
    folder_holds before set
}

@test "an import may be compressed or piped, and must be whole" {
    roaring_of_seven >seven
    for compress in cat gzip zstd xz; do
        $compress <seven >packed
        mmbits import -o from-file packed
        $compress <seven | mmbits import -o from-pipe -
        cmp from-file from-pipe
        equal "$(mmbits list from-file)" 7
        head -c -1 packed >short
        refused 'short: .*(truncated|ends)' import -o none short
    done
    cat seven seven >long
    refused 'more follows' import -o none long
    refused empty import -o none /dev/null
    refused 'missing: No such' import -o none missing
    [[ ! -e none ]]
}

@test "an import holds integers or addresses" {
    roaring_of_seven >seven
    mmbits import --keys ip -o set seven
    equal "$(mmbits list set)" 0.0.0.7
    refused 'int, uint or ip' import --keys text -o other seven
    refused force import -o set seven
    mmbits import -o set seven --force
    equal "$(mmbits list set)" 7
}

@test "an export is the same from any span" {
    printf '%s\n' 100 163-70000 131071 131072 524287-524289 1000000 >values
    round_trip values
    mv set.roaring expected
    for span in -1:1000000 -524289:2000000 -70001:1000063 1:1000001 37:1048575 100:1000000; do
        round_trip values --span "$span"
        cmp set.roaring expected
    done
    round_trip -e 4294967295 -e 4294900000-4294967290 --span 4294899999:5000000000
    round_trip /dev/null --span -9223372036854775808:-9223372036854775000
    round_trip /dev/null --span 9223372036854775000:9223372036854775807
}

@test "an export refuses what Roaring cannot hold" {
    for value in -1 4294967296; do
        mmbits build --bitmap --span -5:5000000000 -o set -e 3 -e "$value"
        refused 'set: .*4294967295' export --to roaring -o out set
    done
    mmbits build -o filter -e 1
    refused 'only a bitmap' export --to roaring -o out filter
    refused 'bloom, roaring or roaring64' export --to csv -o out set
    folder_holds filter set
}

@test "only --force replaces what is not Roaring" {
    mmbits build --bitmap -o set -e 7
    mmbits build --bitmap -o empty /dev/null
    printf ';0 starts like a cookie\n' >text
    { printf ';0' && seq 100000; } >long-text
    for old in text long-text empty; do
        cp "$old" out
        refused force export --to roaring -o out set
        cmp out "$old"
    done
    refused force export --to roaring -o set set
    mmbits export --to roaring -o out set --force
    mmbits export --to roaring -o out set
    roaring_of_seven | cmp - out
    refused 'not an mmbits file' info text
}

@test "an empty export replaces a stale one, but an empty import needs --force" {
    mmbits build --bitmap -o set -e 7
    mmbits export --to roaring -o out set
    mmbits import -o imported out
    mmbits merge --diff -o set set set
    try 0 export --to roaring -o out set
    unhex 3a30000000000000 | cmp - out
    refused 'empty.*force' import -o imported out

    mmbits build --counting -o counting -e key
    mmbits export --to bloom -o flat counting
    mmbits remove counting -e key
    try 0 export --to bloom -o flat counting
    try 1 has flat key
}
