#!/usr/bin/env bats
# Roaring of both widths, into and out of exact sets.

load common
load foreign

SEVEN=3a3000000100000000000000100000000700
NOTHING=3a30000000000000

# buckets KEY BITMAP...: 64-bit Roaring of these buckets, all in hexadecimal and little-endian.
buckets() {
    unhex "$(printf '%02x00000000000000' $(($# / 2)) && printf %s "$@")"
}

@test "an exact import is the build of the same values, and exports as the bitmap does" {
    need_shared interop
    for file in "$INTEROP"/bitmap/*.roaring; do
        mmbits import --exact --force -o imported "$file"
        mmbits build --exact --keys int --force -o built "${file%.roaring}.values.txt"
        cmp imported built
        mmbits import --force -o bitmap "$file"
        for format in roaring roaring64; do
            mmbits export --to $format --force -o from-exact imported
            mmbits export --to $format --force -o from-bitmap bitmap
            cmp from-exact from-bitmap
        done
    done
    for file in "$INTEROP"/bitmap/invalid/*.roaring; do
        refused Roaring import --exact -o none "$file"
    done
    [[ ! -e none ]]
}

@test "the format's own 64-bit samples hold their values, and export to the same bytes" {
    need_data
    while read -r name count last; do
        mmbits import --exact -o set "$DATA/$name"
        mmbits verify set
        equal "$(fact set count)" "$count"
        equal "$(mmbits list set | sed -n '1p;$p' | xargs)" "0 $last"
        mmbits export --to roaring64 -o exported set
        cmp exported "$DATA/$name"
    done <<END
portable_bitmap64.bin 188424 4295557118
bitmap64.bin 1032769 $((1 << 48))
END
    { seq 0 2 65535 && echo $((1 << 32))-$(((1 << 32) + 999999)) && echo $((1 << 48)); } >values
    mmbits build --exact --keys uint -o built values
    cmp set built
}

@test "the key rule follows the width, and must hold every value" {
    roaring_of_seven >narrow
    mmbits import --exact -o set narrow
    mmbits build --exact --keys int -o built -e 7
    cmp set built

    buckets 00000000 $SEVEN | gzip >low
    buckets 00000000 $SEVEN ffffff7f $SEVEN >middle
    buckets 00000000 $SEVEN 00000080 $SEVEN >high
    refused 'int keys.*uint keys.*--force' import --exact -o set high
    mmbits import --exact --force -o set high
    try 0 list set
    prints 7 9223372036854775815
    mmbits import --exact --force --keys int -o set middle
    try 0 list set
    prints 7 9223372032559808519
    mmbits import --exact --force --keys ip -o set - <low
    try 0 list set
    prints 0.0.0.7

    refused 'high: .*9223372036854775815.*needs uint' import --exact --keys int -o none high
    refused 'middle: .*9223372032559808519.*needs uint' import --exact --keys ip -o none middle
    refused 'int, uint or ip' import --exact --keys domain -o none low
    [[ ! -e none ]]
}

@test "a 64-bit file names the command that takes it" {
    buckets 00000000 $SEVEN >one # It starts as a DCSO filter does.
    buckets 00000000 $SEVEN 01000000 $SEVEN | gzip >two
    buckets >empty
    for file in one two empty; do
        refused '64-bit.*--exact' import -o none $file
        refused '64-bit.*import --exact' info $file
        refused '64-bit.*import --exact' has $file 7
        refused '64-bit.*import --exact' build -o none $file
    done
    folder_holds empty one two
}

@test "an empty set or bucket is valid, but only --force lets it replace members" {
    buckets 00000000 $NOTHING 01000000 $SEVEN 02000000 $NOTHING >sparse
    mmbits import --exact -o set sparse
    equal "$(mmbits list set)" 4294967303
    buckets >empty
    refused 'empty.*force' import --exact -o set empty
    mmbits import --exact --force -o set empty
    equal "$(fact set count)" 0
    mmbits export --to roaring64 -o out set
    cmp out empty
}

@test "a 64-bit file is checked as strictly as a 32-bit one" {
    buckets 02000000 $SEVEN 01000000 $SEVEN >unsorted
    refused 'bucket 1: .*order' import --exact -o none unsorted
    buckets 01000000 $SEVEN 01000000 $SEVEN >repeated
    refused 'bucket 1: .*repeated' import --exact -o none repeated
    buckets 00000000 $SEVEN 01000000 "${SEVEN/3a/3c}" >cookie
    refused 'bucket 1: .*cookie' import --exact -o none cookie
    # An offset counts from its bucket's cookie, and not from the start of the file.
    buckets 00000000 "${SEVEN/%100000000700/1c0000000700}" >offset
    refused 'bucket 0: .*offset' import --exact -o none offset

    buckets 00000000 $SEVEN 01000000 $SEVEN >whole
    cat whole whole >long
    refused 'more follows' import --exact -o none long
    for size in $(seq 1 $(($(size_of whole) - 1))); do
        head -c "$size" whole >short
        refused 'truncated|not a portable' import --exact -o none short
    done
    head -c 100 /dev/zero >zeros
    refused 'not a portable' import --exact -o none zeros
    [[ ! -e none ]]
}

@test "ranges survive 64-bit Roaring at each edge of its containers and buckets" {
    printf '%s\n' 0 65535-65536 4294967295-4294967296 8589934590-17179869185 \
        9223372036854775807-9223372036854775808 18446744073709000000-18446744073709551615 >ranges
    mmbits build --exact --keys uint -o set ranges
    mmbits export --to roaring64 -o out set
    mmbits import --exact -o again out
    cmp set again

    mmbits build --bitmap --span -77:9000000000 -o bitmap -e 5 -e 4294967290-4294967300 -e 9000000000
    mmbits export --to roaring64 -o out bitmap
    mmbits import --exact -o again out
    equal "$(mmbits list --ranges again)" "$(mmbits list --ranges bitmap)"
}

@test "an export names the member that does not fit" {
    mmbits build --exact --keys int -o negative -e 3 -e -9223372036854775808
    mmbits build --exact --keys uint -o large -e 3 -e 4294967290-4294967297
    mmbits build --exact --keys ip -o mixed -e 192.0.2.1 -e 2001:db8::/32
    mmbits build --exact -o text -e 3
    mmbits build --tally -o tally -e 3
    for format in roaring roaring64; do
        refused 'negative: .*member -9223372036854775808' export --to $format -o out negative
        refused 'mixed: has IPv6' export --to $format -o out mixed
        refused 'text: has text keys' export --to $format -o out text
        refused 'only a bitmap or an exact set' export --to $format -o out tally
    done
    refused 'large: .*member 4294967296.*roaring64' export --to roaring -o out large
    folder_holds large mixed negative tally text
}

@test "an export that no disk could hold fails at once" {
    mmbits build --exact --keys uint -o set -e 0-18446744073709551615
    ulimit -f 10000
    refused '18446744073709551616 members.*No space' export --to roaring64 -o out set
    refused 'member 4294967296' export --to roaring -o out set
    folder_holds set
}

@test "only --force changes the width of a Roaring file" {
    mmbits build --exact --keys int -o set -e 7
    mmbits export --to roaring -o out set
    refused '64-bit.*force' export --to roaring64 -o out set
    mmbits export --to roaring64 --force -o out set
    mmbits export --to roaring64 -o out set
    refused '32-bit.*force' export --to roaring -o out set
    buckets 00000000 $SEVEN | cmp - out
}

@test "an export stops once it meets more members than the header counts" {
    refused 'more members than its header' export --to roaring64 -o out \
        "$ROOT/format-spec/golden/invalid-exact-count.mmb"
    folder_holds
}
