#!/usr/bin/env bats
# DCSO and Guava filters, and what the other commands say of other tools' files.
# shellcheck disable=SC2154

load common
load foreign
load running

@test "every answer is that of the filter's own program" {
    need_shared interop
    local checked=0
    while read -r name kind keyset _; do
        local file=$INTEROP/bloom/$name members=$INTEROP/bloom/$keyset.members.txt rule=()
        [[ $kind != guava-long ]] || rule=(--keys int)
        awk -F '\t' -v name="$name" '
            NR == 1 { for (i = 2; i <= NF; i++) if ($i == name) column = i; next }
            { print ($column ? "maybe" : "no") "\t" $1 }' "$INTEROP/bloom/$keyset.probes.tsv" >answers
        cut -f 2 answers >probes
        mapfile -t probes <probes

        mmbits filter "$file" "${rule[@]}" "$members" | cmp - "$members"
        mmbits filter "$file" "${rule[@]}" probes | cmp - <(sed -n 's/^maybe\t//p' answers)
        try 1 has "$file" "${rule[@]}" -- "${probes[@]}"
        equal "$output" "$(cat answers)"
        checked=$((checked + 1))
    done < <(tail -n +2 "$INTEROP/bloom/index.tsv")
    equal "$checked" 7
}

@test "DCSO's own sample, plain and compressed" {
    need_data
    for file in "$DATA"/test.bloom{,.gz}; do
        try 1 has "$file" foo bar baz qux
        prints $'maybe\tfoo' $'maybe\tbar' $'maybe\tbaz' $'no\tqux'
        equal "$(mmbits info --json "$file" | jq -c '[.format, .capacity, .bits, .hash_count, .count]')" \
            '["dcso",1000,28755,20,3]'
    done
}

@test "a DCSO key keeps its blanks, and loses one carriage return" {
    need_data
    printf 'foo\n foo\nfoo \nbar\r\nbar\r\r\n\nbaz' >lines
    mmbits filter "$DATA/test.bloom" lines | cmp - <(printf 'foo\nbar\r\nbaz\n')
}

@test "info gives what the format records" {
    { dcso_of ff && printf 'notes'; } >dcso
    guava_of 0f >guava
    equal "$(fact dcso data_size) $(fact dcso keys) $(fact dcso target_fpr)" "5 bytes 0.5"
    equal "$(fact guava bits_set) $(fact guava keys) $(fact guava capacity)" "32 null null"
    equal "$(fact guava count) $(fact dcso count)" "44 null"
    try 0 info dcso
    [[ $output == *dcso*read-only*'data size:'*5* ]]
    try 0 info guava
    [[ $output == *guava*read-only*"--keys int"* ]]
}

@test "integers asked of Guava's string funnel get one note, unless it was chosen" {
    guava_of ff >guava
    try 0 has guava 1 2
    says '--keys int.*--keys bytes'
    { echo id && seq 300000; } >numbers
    try 0 filter -c guava numbers
    equal "$(grep -c -- '--keys int' <<<"$stderr")" 1
    for arguments in 'word 1' '--keys bytes 1' '--keys int 1'; do
        # shellcheck disable=SC2086
        try 0 has guava $arguments
        equal "$stderr" ""
    done
}

@test "Guava's long funnel takes raw integers, and no other text" {
    need_shared interop
    local file=$INTEROP/bloom/longs.guava
    perl -ne 'print pack "q<", $_' "$INTEROP/bloom/longs.members.txt" >raw
    try 0 filter -c "$file" --keys int --binary i64le raw
    prints "$(wc -l <"$INTEROP/bloom/longs.members.txt")"
    refused '--keys int' filter "$file" --binary i64le raw
    refused word has "$file" --keys int word
    refused word filter "$file" --keys int -e word
}

@test "--keys must suit the file" {
    dcso_of ff >dcso
    guava_of ff >guava
    mmbits build -o own -e 1
    refused 'DCSO.*bytes' has dcso --keys int 1
    refused 'Guava.*bytes, hex, int or uint' has guava --keys ip 1
    refused 'text keys, not int' has own --keys int 1
    refused 'text keys, not bytes' filter own --keys bytes -e 1
    try 0 has own --keys text 1
}

@test "a compressed filter is unpacked in TMPDIR, which is left empty" {
    mkdir temp
    for compress in gzip zstd xz; do
        { dcso_of ff && seq 100000; } | $compress >packed
        TMPDIR=temp try 0 has packed key
        head -c -1 packed >short
        TMPDIR=temp refused 'short: .*(truncated|ends)' has short key
    done
    TMPDIR=missing refused 'missing.*TMPDIR' has packed key
    rmdir temp
}

@test "a filter of the wrong length or strategy gives no answer" {
    dcso_of ff | head -c -1 >file
    refused 'truncated DCSO' has file key
    guava_of ff | head -c -1 >file
    refused 'truncated Guava' has file key
    { guava_of ff && echo; } >file
    refused 'overlong Guava' has file key
    guava_of ff >file
    unhex 00 | overwrite file 0
    refused legacy has file key
}

@test "filter follows a replaced filter, and passes over a bad one" {
    dcso_of 00 >file
    start filter -v file
    send first
    receive first
    echo junk >new && mv new file
    send second
    receive second

    dcso_of ff | gzip >new && mv new file
    send third
    finish 0
    equal "$(cat <&"$from")" ""
    equal "$(grep -c 'keeping the old file' errors)" 1
}

@test "every other command says what the file is, and leaves it alone" {
    dcso_of ff >dcso
    dcso_of ff | gzip >dcso.gz
    guava_of ff >guava
    roaring_of_seven >roaring
    mmbits build --counting -o own -e 1
    for file in dcso dcso.gz guava roaring; do
        local cause="$file: is a ${file%.gz} filter.*read-only"
        [[ $file != roaring ]] || cause='Roaring.*mmbits import'
        cp "$file" before
        for command in add remove dedup list verify map dump repair; do
            refused "$cause" "$command" "$file" </dev/null
        done
        refused "$cause" merge -o out own "$file"
        refused "$cause" build -o out --like "$file" -e 1
        refused "$cause" export --to roaring -o out "$file"
        refused "$cause.*--force" merge -o "$file" own own
        refused "$cause.*--force" build -o "$file" -e 1
        refused "$cause.*--force" import -o "$file" roaring
        refused "$cause.*--force" export --to bloom -o "$file" own
        cmp "$file" before
    done
    refused 'Roaring.*mmbits import' info roaring
    refused 'Roaring.*mmbits import' has roaring 7
    refused 'Roaring.*mmbits import' filter roaring -e 7
    mmbits build -o dcso -e 1 --force
}

@test "a file's name reaches no message or report as control codes" {
    local name=$'a\e[31m\a\xff\xc2\x9b"\n' LC_ALL=C
    dcso_of ff >"$name.dcso"
    guava_of ff >"$name.guava"
    guava_of ff | head -c -1 | gzip >"$name.short"
    roaring_of_seven >"$name.roaring"
    mmbits import -o "$name.own" "$name.roaring"
    mmbits ring init "$name.ring" 'a"\b' é
    for file in "$name".* "$name.missing"; do
        for command in info verify repair dump map 'import -o out' 'export --to roaring -o out' \
            'merge --dry-run' 'filter -e 1 -c' 'ring show' 'ring log'; do
            # shellcheck disable=SC2086
            mmbits $command "$file" >>printed 2>&1 || true
        done
    done
    grep -qF 'a\x1b[31m\x07\xff\xc2\x9b"\x0a.guava' printed
    iconv -f UTF-8 -t UTF-8 printed >/dev/null
    run ! grep -qP '[\x00-\x08\x0b-\x1f\x7f]|\xc2[\x80-\x9f]' printed
    for file in "$name".{dcso,guava,own,ring}; do
        mmbits info --json "$file" | jq --exit-status .kind
    done
}
