#!/usr/bin/env bats
# The golden files, which every release must read.

load common
load ../cli/clock

# expected FILE: its rows of answers.tsv, as `has` prints them.
expected() {
    printf '%b\n' "$(grep "^$1" "$GOLDEN/answers.tsv" | cut -f 2-)"
}

# adopt FILE OFFSET...: gives the file the golden file's words at those offsets.
adopt() {
    local offset
    for offset in "${@:2}"; do
        dd if="$GOLDEN/$1" of="$1" bs=8 skip=$((offset / 8)) seek=$((offset / 8)) count=1 \
            conv=notrunc status=none
    done
}

count_of() {
    case $1 in
    exact-* | static-*) fact "$1" count ;;
    # `info` leaves out the cells that no live stage has.
    window-*) mmbits dump "$1" | awk '$1 == "00000240" { print $(NF - 1) }' ;;
    *) fact "$1" bits_set ;;
    esac
}

# In a subshell, so that bats keeps the true time.
check_timed_answers() (
    use_clock "$BATS_TEST_TMPDIR"
    while IFS=$'\t' read -r file now answer key; do
        echo "$now" >"$CLOCK_FILE"
        equal "$now $(reader has --at "$now" "$GOLDEN/$file" "$key")" "$now $answer"$'\t'"$key"
        equal "$now $(mmbits has "$GOLDEN/$file" "$key")" "$now $answer"$'\t'"$key"
    done <"$GOLDEN/timed-answers.tsv"
)

@test "files.tsv lists every golden file" {
    cd "$GOLDEN"
    equal "$(cut -f 1 files.tsv | sort)" "$(printf '%s\n' *.mmb | sort)"
}

@test "the command gives each file's verdict and count" {
    cp "$GOLDEN"/*.mmb .
    while read -r file verdict count; do
        case $verdict in
        sealed) try 0 verify "$file" ;;
        open) try 1 verify "$file" ;;
        foreign) refused 'not an mmbits file' has "$file" 7 ;;
        newer) refused 'newer mmbits' has "$file" 7 ;;
        *)
            [[ $file == invalid-* ]] || refused 'restore a copy' has "$file" 7
            try 2 verify "$file"
            ;;
        esac
        [[ $count == - ]] || equal "$(count_of "$file")" "$count"
        cmp "$file" "$GOLDEN/$file"
    done <"$GOLDEN/files.tsv"
}

@test "the reader gives each file's verdict and count" {
    while read -r file verdict count; do
        equal "$file $(reader verify "$GOLDEN/$file")" "$file $verdict"
        [[ $count == - ]] || equal "$(reader count "$GOLDEN/$file")" "$count"
    done <"$GOLDEN/files.tsv"
}

@test "the command and the reader give the expected answers" {
    while read -r file; do
        mapfile -t asked < <(expected "$file" | cut -f 2-)
        equal "$(reader has "$GOLDEN/$file" "${asked[@]}")" "$(expected "$file")"
        equal "$(mmbits has "$GOLDEN/$file" -- "${asked[@]}")" \
            "$(expected "$file" | grep -v ^malformed)"
    done < <(cut -f 1 "$GOLDEN/answers.tsv" | uniq)
}

@test "the command and the reader give the expected answers at each time" {
    check_timed_answers
}

@test "the reader lists members and sizes a filter" {
    equal "$(reader list "$GOLDEN/tally-int.mmb" | xargs)" "-100 -1 0 7 99"
    equal "$(reader size 1000 1e-4 | cut -d ' ' -f 1,2)" "2 32768"
}

@test "the command and the reader list the same members of each exact set" {
    for file in "$GOLDEN"/exact-*.mmb; do
        options=()
        [[ $(fact "$file" keys) != @(int|uint|ip) ]] || options=(--ranges)
        cmp <(reader list "$file") <(mmbits list "${options[@]}" "$file")
    done
}

@test "the specification's writer and a merge give each exact set's canonical file" {
    for file in "$GOLDEN"/exact-*.mmb; do
        python -m exact_writer "$file" >canonical.mmb
        [[ $file == *-other-blocks.mmb ]] || cmp canonical.mmb "$file"
        mmbits merge --force -o merged.mmb "$file"
        cmp merged.mmb canonical.mmb
    done
}

@test "making the files again gives the same bytes, but for what names a session" {
    "$GOLDEN/make" .
    equal "$(printf '%s\n' *.mmb abandoned.mmb rebooted.mmb | sort)" \
        "$(cut -f 1 "$GOLDEN/files.tsv" | sort)"
    session=520 last_join=536 origin=592 sequences=({648..968..64}) echoes=({4224..4544..64})
    for file in open.mmb open-falling.mmb damaged-floor.mmb damaged-missing.mmb; do
        adopt "$file" "$session" "$last_join" "$origin" "${sequences[@]}" "${echoes[@]}"
    done
    falling_mark=4232
    adopt open-falling.mmb "$falling_mark"
    for file in *.mmb; do
        cmp "$file" "$GOLDEN/$file"
    done
}

@test "release 0.1.0 makes the two files with tag 2 again, but for an origin" {
    need_release
    "$GOLDEN/make" . "$RELEASE/bin/mmbits"
    adopt abandoned.mmb 592
    cmp abandoned.mmb "$GOLDEN/abandoned.mmb"
    cmp rebooted.mmb "$GOLDEN/rebooted.mmb"
}

@test "make refuses to write among the golden files" {
    cp -R "$GOLDEN" golden
    run -2 golden/make golden
    shows 'never change'
    diff -r golden "$GOLDEN"
}

@test "the open files are repaired to the canonical file" {
    for file in abandoned.mmb rebooted.mmb open.mmb open-falling.mmb; do
        reader list "$GOLDEN/$file" | mmbits build --force --like "$GOLDEN/$file" -o built.mmb
        cp "$GOLDEN/$file" .
        try 0 repair "$file"
        cmp "$file" built.mmb
    done
}

@test "padding that is not zero is damage in an open file too" {
    cp "$GOLDEN/abandoned.mmb" .
    printf x | overwrite abandoned.mmb 2000
    equal "$(reader verify abandoned.mmb)" damaged
    try 2 verify abandoned.mmb
}

@test "the worked example has the numbers of the golden files" {
    fence='/^```/'
    equal "$(sed -n "$fence,${fence}p" "$SPEC/example.md")" \
        "$(python "$BATS_TEST_DIRNAME/example.py")"
}

@test "every link in the specification leads to a file and a heading" {
    python "$BATS_TEST_DIRNAME/links.py" "$SPEC"
}
