#!/usr/bin/env bats
# gzip, zstd and xz input, and the containers that are refused by name.
# shellcheck disable=SC2154

load common
load jobs
load running

PACKERS=(gzip zstd pzstd xz)

# pack PACKER: compresses standard input.
pack() {
    "$1" -1 --quiet --stdout
}

@test "compressed files and pipes give the same lines, in any number of members" {
    keys 1 100000 >plain
    mmbits build -o set plain
    for packer in "${PACKERS[@]}"; do
        # Members need not end where lines do, and may be empty.
        { head -c 500003 plain | pack "$packer" && pack "$packer" </dev/null; } >packed
        tail -c +500004 plain | pack "$packer" >>packed
        mmbits filter set packed | cmp - plain
        mmbits filter set < <(cat packed) | cmp - plain
        mmbits filter set packed plain packed | cmp - <(cat plain plain plain)
    done
}

@test "a pipe that gives a byte at a time is read the same" {
    for packer in "${PACKERS[@]}"; do
        { seq 1 2 | pack "$packer" && seq 3 4 | pack "$packer"; } >packed
        try 0 occurs --min 1 --keys int < <(
            for byte in $(od -An -v -tx1 packed); do unhex "$byte"; done
        )
        prints 1 2 3 4
    done
}

@test "lines are passed on when a compressed pipe pauses" {
    mmbits build -o set -e a -e b
    for packer in "${PACKERS[@]}"; do
        start filter set
        echo a | pack "$packer" >&"$to"
        receive a
        # All but the end of the member.
        echo b | pack "$packer" >member
        head -c -2 member >&"$to"
        receive b
        tail -c 2 member >&"$to"
        finish 0
    done
}

@test "every truncation is an error" {
    for packer in gzip zstd xz; do
        echo 1 | pack "$packer" >member
        for ((size = 1; size < $(size_of member); size++)); do
            { cat member && head -c "$size" member; } >packed
            run -2 mmbits top packed
            [[ $output =~ $packer.*(truncated|corrupt) ]] || fail "at $size: $output"
        done
    done
}

@test "truncated, corrupt or overlong data leaves the old file" {
    mmbits build -o set -e old
    cp set copy
    for packer in gzip zstd xz; do
        keys 1 50000 | pack "$packer" >packed
        head -c 1000 packed >short
        refused "short: .*$packer.*truncated" build -o set short
        refused "standard input: .*$packer.*truncated" build -o set --skip-invalid < <(cat short)
        for tail in 'a line that was appended\n' x '\0' '\0x'; do
            [[ $packer$tail != 'gzip\0' ]] || continue
            { cat packed && printf %b "$tail"; } >long
            refused "long: .*$packer.*(corrupt|truncated)" build -o set long
        done
        for offset in 1000 $(($(size_of packed) - 4)); do
            cp packed damaged
            printf XXXX | overwrite damaged "$offset"
            refused "damaged: .*$packer.*corrupt" build -o set damaged
        done
    done
    cmp set copy
}

@test "gzip may end in zeros, but nothing may follow them" {
    seq 1 3 | gzip >member
    for zeros in 1 512 200000; do
        { cat member member && head -c "$zeros" /dev/zero; } >padded
        try 0 occurs --min 2 --keys int padded
        prints 1 2 3
        try 0 occurs --min 2 --keys int < <(cat padded)
        prints 1 2 3
        refused 'gzip.*other bytes follow' top < <(cat padded && printf x)
        refused 'gzip.*other bytes follow' top < <(cat padded member)
        refused 'gzip.*(corrupt|truncated)' top < <(head -c -9 member && head -c "$zeros" /dev/zero)
    done
}

# le16 NUMBER: its two bytes in hexadecimal, the low one first.
le16() {
    printf %02x%02x $(($1 % 256)) $(($1 / 256))
}

# gzip_with_extra SUBFIELDS: compresses standard input, with these hexadecimal digits as the extra field.
gzip_with_extra() {
    unhex "1f8b08040000000000ff$(le16 $((${#1} / 2)))$1"
    gzip --no-name | tail -c +11
}

# bgzf_block [SUBFIELDS]: standard input as one block, with any other subfields before its own.
bgzf_block() {
    cat >block
    local size
    size=$(gzip_with_extra "${1:-}424302000000" <block | wc -c)
    gzip_with_extra "${1:-}42430200$(le16 $((size - 1)))" <block
}

@test "BGZF must have its end block, in each of several files that are joined" {
    unhex 1f8b08040000000000ff0600424302001b0003000000000000000000 >end
    bgzf_block </dev/null | cmp - end
    echo 4 | gzip >plain
    for subfields in '' 58590300424302; do
        { seq 1 2 | bgzf_block "$subfields" && echo 3 | bgzf_block "$subfields"; } >unended
        try 0 occurs --min 2 --keys int < <(cat unended end plain unended end && head -c 9 /dev/zero)
        prints 1 2 3
        refused 'unended: .*truncated.*BGZF.*end block' top unended
        refused 'truncated.*BGZF' top --skip-invalid < <(cat unended end unended)
        refused 'truncated.*BGZF' top < <(cat plain unended plain)
        refused 'truncated.*BGZF' top < <(cat unended && head -c 28 /dev/zero)
        refused 'truncated.*BGZF' top < <(for byte in $(od -An -v -tx1 unended); do unhex "$byte"; done)
    done
    try 1 top end
}

@test "gzip with another extra field needs no end block" {
    for subfields in 5859040042430200 4243010000 5859ffff 42; do
        try 0 occurs < <(echo key | gzip_with_extra "$subfields")
        prints key
    done
}

@test "a bad line in compressed input is named by its number" {
    { seq 1 300000 && echo bad; } | gzip -1 >input.gz
    refused "input.gz:300001: 'bad'" build --bitmap -o set input.gz
}

@test "a window above a quarter of the budget is refused, with a budget that takes it" {
    seq 1 3 | zstd --long=27 >long.zst
    seq 1 3 | xz --lzma2=preset=0,dict=12MiB >long.xz
    refused 'zstd.*128.* --memory 512M' top --memory 511M long.zst
    try 0 top -n 1 --memory 512M long.zst
    refused 'xz.*12.* --memory 48M' build -o set --memory 32M long.xz
    try 0 build -o set --memory 48M long.xz
    refused 'memory 512M' top --memory 32M < <(echo 1 | zstd && cat long.zst)

    try 0 filter set long.zst
    prints 1 2 3
    seq 1 3 | zstd --long=29 >longer.zst
    refused 'window.*decompress' filter set longer.zst
    try 0 top -n 1 --memory 2G longer.zst
}

@test "the window counts within the budget" {
    wide_keys 1 300000 >plain
    zstd -1 --long=23 <plain >packed.zst
    xz --lzma2=preset=0,dict=8MiB <plain >packed.xz
    within_32m intersect packed.zst - < <(cat packed.xz) >both
    spilled
    sort both | cmp - plain
}

@test "intersect --approx reads compressed files in several passes" {
    seq 1 10000000 | zstd -1 >a
    seq 9999001 10000000 | gzip >b
    refused passes intersect --approx --keys int --memory 32M --fpr 1e-6 <(cat a) b
    mmbits intersect --approx --keys int --memory 32M --fpr 1e-6 - b <a | sort -n |
        cmp - <(seq 9999001 10000000)
}

@test "archives, spreadsheets and other compressors are refused by name, compressed or not" {
    seq 1 3 >list
    bzip2 --keep list && mv list.bz2 bzip2
    tar --create --file=tar list
    tar --create --format=posix --file=tar.posix list
    unhex 504b030414000000 >zip
    unhex 504b030414000600 >xlsx
    unhex d0cf11e0a1b11ae1 >xls
    unhex 04224d186440a7 >lz4
    unhex 3a30000000000000 >Roaring
    unhex 0100000000000000e803 >DCSO
    unhex 010700000001ffffffffffffffff >Guava
    mmbits build -o mmbits list
    for name in bzip2 tar tar.posix zip xlsx xls lz4 Roaring DCSO Guava mmbits; do
        refused "standard input: is .*${name%.*}" top <"$name"
        refused "standard input: is .*${name%.*}" top < <(gzip <"$name")
    done
    refused 'compressed twice' top < <(gzip <list | xz)
}

@test "text that merely starts like a format is keys" {
    for key in 'BZh9' ';0ab' 'P*M' 'PK' '(' 'PAR1'; do
        try 0 top < <(printf %s "$key")
        prints "1"$'\t'"$key"
    done
}

@test "--binary input is never decompressed" {
    unhex 28b52ffd | mmbits build --bitmap --span 4247762216:4247762216 --binary u32le -o set
    try 0 list set
    prints 4247762216
}

@test "--binary refuses a compressed or NumPy file, and stores none of its bytes" {
    unhex 0700000009000000 >raw
    gzip --keep raw && zstd --quiet raw && xz --keep raw
    { printf '\x93NUMPY\x01\x00\x76\x00%-117s\n' "{'descr': '<u4', 'shape': (2,)}" && cat raw; } >raw.npy
    mmbits create set --bitmap
    for file in raw.gz raw.zst raw.xz; do
        refused "$file: is compressed" add set --binary u32le "$file"
    done
    refused 'is compressed' occurs --binary u32le <raw.xz
    refused 'raw.npy: is a NumPy file' add set --binary u32le raw.npy
    refused NumPy occurs --binary i64le < <(cat raw.npy)
    equal "$(fact set count)" 0

    cp raw misnamed.gz
    try 0 occurs --binary u32le misnamed.gz
    prints 7 9
}

@test "a compressed set is named as one" {
    mmbits build -o set -e key
    gzip set
    refused 'set.gz: is a compressed mmbits file' has set.gz key
    refused 'set.gz: is a compressed mmbits file' merge -o out set.gz
    for command in info verify dump; do
        refused 'set.gz: is a compressed mmbits file' "$command" set.gz
    done
}
