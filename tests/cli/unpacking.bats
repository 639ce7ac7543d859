#!/usr/bin/env bats
# A small compressed file may unpack to very much. No more of it is stored than its header declares.

load common
load foreign
load running
load gate

# bomb PACKER: standard input and then 64 MiB of zeros, compressed.
bomb() {
    { cat && head -c 64M /dev/zero; } | "$1" -1
}

@test "unpacking stops at the size that a Guava filter declares" {
    for packer in zstd gzip xz; do
        guava_of ff | bomb $packer >packed
        (
            ulimit -f 1
            refused 'packed: overlong Guava.* 14 bytes' has packed key
            refused 'packed: overlong Guava.* 14 bytes' filter packed -e key
            refused 'packed: overlong Guava.* 14 bytes' info packed
        )
    done
    { guava_of ff && echo; } | zstd >packed
    refused 'overlong Guava' has packed key
    guava_of ff | zstd >packed
    try 0 has packed key
}

@test "what is attached to a DCSO filter is measured, but never written" {
    dcso_of ff | bomb zstd >packed
    equal "$(fact packed data_size)" $((64 << 20))

    # A shell's count includes its children's, once they have ended.
    written=$(bash -c 'mmbits has packed key >/dev/null && sed -n "s/^wchar: //p" /proc/$$/io')
    between "$written" 56 4096
}

@test "a filter that declares more than the disk holds is refused before it is unpacked" {
    dcso_of ff >header
    unhex 0000000000000080 | overwrite header 32
    bomb zstd <header >packed
    (ulimit -f 1 && refused 'packed: .*declares.*no room' has packed key)
}

@test "a filter that a larger one replaces while it is being opened loses no member" {
    dcso_of ff | gzip >packed
    { dcso_of ff && head -c 8184 /dev/zero | tr '\0' '\377'; } >larger
    unhex 0000010000000000 | overwrite larger 32
    gzip larger
    seq 100 >keys

    close_gate
    gated fstatvfs spawn mmbits filter -c packed keys >count
    await_arrival
    mv larger.gz packed
    open_gate
    # shellcheck disable=SC2154
    ends_with 0 "$spawned"
    equal "$(<count)" 100
}

@test "an import stops at the end of its bitmap" {
    roaring_of_seven | bomb zstd >packed
    (ulimit -f 1024 && refused 'more follows its end, at byte 18' import -o set packed)
    folder_holds packed
}
