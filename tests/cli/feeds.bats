#!/usr/bin/env bats
# Lists of addresses as they are downloaded, and the advice on those that cannot be read as given.
# shellcheck disable=SC2154

load common
load advice

build_ip() {
    mmbits build --force --bitmap --keys ip -o set "$@"
}

# holds RANGE...: the set is exactly these.
holds() {
    try 0 list --ranges set
    prints "$@"
}

@test "a semicolon begins a comment, unless a key follows it or it is the delimiter" {
    printf '; DROP list\n;192.0.2.200\n192.0.2.0/25 ; SBL1\n  ; indented\n' >input
    for options in '' '--field 1' '--field all'; do
        # shellcheck disable=SC2086
        build_ip $options input
        holds 192.0.2.0-192.0.2.127
    done
    refused "';'" build --bitmap --field all -o other <<<'1 ; 2'
    build_ip --field 2 --delimiter ';' <<<$';192.0.2.1\nx ; 192.0.2.2'
    holds 192.0.2.1-192.0.2.2
    build_ip --field 2 --delimiter , <<<'Foo ; Bar,192.0.2.1 ; note'
    holds 192.0.2.1-192.0.2.1
    build_ip --field 2 --delimiter '#' <<<$'#192.0.2.1\nx #192.0.2.2'
    holds 192.0.2.1-192.0.2.2
    mmbits build -o text <<<$';a\nb ; c'
    try 0 has text ';a' 'b ; c'
}

@test "where a long line is cut changes neither its keys nor its count of invalid fields" {
    for first in 1 10 100; do
        try 0 build --force --bitmap --field all --skip-invalid --memory 32M -o set \
            < <(seq -s ' ; ' "$first" 400000)
        says "skipped $((400000 - first)) invalid fields"
        equal "$(fact set count)" $((400001 - first))
    done
}

@test "commands that store keys see comments between fields, however many lines precede them" {
    { seq -f '192.0.2.%.0f x' 9 && echo '#192.0.2.77 x' && echo ';192.0.2.78 x'; } >input
    build_ip --field 1 input
    holds 192.0.2.1-192.0.2.9
    { seq -f 'x 192.0.2.%.0f' 9 && echo 'x #y 192.0.2.77'; } >input
    refused 'input:10: .*no field 2' build --bitmap --keys ip --field 2 -o set input
}

@test "a range with blanks is never taken for its first address" {
    printf '192.000.002.%s - 192.000.002.%s , 000 , Some Org\n' 000 009 020 029 >input
    for options in '' '--field 1'; do
        # shellcheck disable=SC2086
        refused 'input:1: ' build --bitmap --keys ip -o set $options input
        build_ip "$(advised field)" "$(advised delimiter)" input
        holds 192.0.2.0-192.0.2.9 192.0.2.20-192.0.2.29
    done

    printf '%s\n' '192.0.2.1 x' '192.0.2.2 x' '192.0.2.4 - 192.0.2.5 Org' >input
    refused 'input:3: .*start of a range.*LO-HI' build --bitmap --keys ip --field 1 -o set input
    build_ip --field 1 "$(advised delimiter)" input
    holds 192.0.2.1-192.0.2.2 192.0.2.4-192.0.2.4
    refused 'leave out --field' build --bitmap --keys ip --field 1 -o set <<<'192.0.2.1 - 192.0.2.9'
    build_ip --field 1 <<<'192.0.2.7 - - [14/Mar/2024] "GET /"'
    holds 192.0.2.7-192.0.2.7
}

@test "the advice for other lists of addresses reads them whole" {
    follows() {
        printf %b "$1" >input
        refused 'input:1: ' build --bitmap --keys ip -o set input
        read_advice
        build_ip "${ADVICE[@]}" input
        holds 192.0.2.1-192.0.2.4
    }
    follows '192.0.2.1\t7\n192.0.2.2/31\t5\n192.0.2.4\t1\n'
    follows '192.0.2.1; a\n192.0.2.2/31; b\n192.0.2.4; c\n'
    follows 'Some Org:192.0.2.1-192.0.2.3\nOther:192.0.2.4-192.0.2.4\n'
    follows '192.0.2.1:8080\n192.0.2.2:80\n192.0.2.3:80\n192.0.2.4:3128\n'
    follows 'a b|192.0.2.1-192.0.2.3|c\nd|192.0.2.4|e\n'
    follows '192.0.2.1,192.0.2.2,192.0.2.3,192.0.2.4'
    follows 'deny from 192.0.2.1\ndeny from 192.0.2.2-192.0.2.4\n'
    follows 'Report\nseen,"Source IP"\n"May 1, 2024","192.0.2.1"\nx,192.0.2.2-192.0.2.4\n'
    follows '{"n":1,"src":{"ip":"192.0.2.1"}}\n{"src":{"ip":"192.0.2.2-192.0.2.4"}}\n'
    follows '{\n "prefixes": [\n  {"net": "192.0.2.1-192.0.2.3"},\n  {"net": "192.0.2.4/32"}]}'
    follows '["192.0.2.1", "192.0.2.2-192.0.2.4"]'
}

@test "digests with counts or file names get advice that reads the digests" {
    local first second
    first=$(sha1sum <<<1 | cut -c 1-40)
    second=$(sha1sum <<<2 | cut -c 1-40)
    mmbits build --keys hex -o expected -e "$first" -e "$second"
    for format in '%s:12\r\n' '%s  a.txt\n' 'a.txt,%s\n'; do
        # shellcheck disable=SC2059
        printf "$format" "${first^^}" "$second" >input
        refused 'input:1: ' build --keys hex -o set input
        read_advice
        mmbits build --keys hex -o set "${ADVICE[@]}" input
        cmp set expected
    done
}

@test "no option is advised that would store other keys than were meant, or none" {
    for text in '0.0.0.0 ads.example\n' '||ads.example^\n' 'a.example\nb.example\n'; do
        refused 'filter with --keys host$' build --bitmap --keys ip -o set < <(printf %b "$text")
    done
    refused 'ADDRESS/MASK[^-]*$' build --bitmap --keys ip -o set <<<'192.0.2.0 255.255.255.0'
    for text in 'Start\tEnd\tN\n192.0.2.0\t192.0.2.255\t24' 1.0.0.0,1.0.0.255,AU \
        '192.0.2.0 to 192.0.2.9' '192.0.2.0 – 192.0.2.9' '192.0.2.0 - 192.0.2.9 Some Org'; do
        refused 'LO-HI[^-]*$' build --bitmap --keys ip -o set < <(printf '%b\n' "$text")
    done
    refused 'make the set with --exact' build --keys ip -o set <<<192.0.2.0/24
    refused 'begins a comment' build --keys ip --field 2 --delimiter : -o set <<<'Org #1:192.0.2.1'
    refused 'input:2: [^;]*; --skip-invalid' top --keys host <<<$'0.0.0.0 a.example\n0 e.example'
    refused 'not an IP address$' build --bitmap --keys ip -o set <<<$'no\nkeys\nhere'
    refused 'thousands[^-]*--skip-invalid' build --bitmap -o set <<<$'1,234,567\n8'
    refused 'address; --skip-invalid' build --bitmap --keys ip -o set \
        <<<$'192.0.2.1\n192.0.2.2\nsee 192.0.2.3'
}

@test "a build that skips every line fails, and the old file stays" {
    build_ip -e 192.0.2.1
    cp set copy
    refused 'every line was skipped' build --bitmap --keys ip --skip-invalid --force -o set <<<x
    refused 'every line was skipped' build --field 2 --skip-invalid -o new <<<x
    refused 'every line was skipped' build --keys host -o new <<<'site.example##.ad'
    same_bytes set copy
    folder_holds copy set
    mmbits build --bitmap --skip-invalid -o empty <<<'# nothing yet'
    equal "$(fact empty count)" 0
}

@test "a web page replaces no list" {
    mmbits build -o set -e key
    cp set copy
    for page in '<!DOCTYPE html>\n<p>Gone' '\r\n\n<html><head>404' '<HTML lang="en">' \
        '<?xml version="1.0"?>\n<Error>'; do
        printf %b "$page" >page
        refused 'page: is a web page' build -o set page
        refused 'web page' build --field all --skip-invalid -o set < <(gzip <page)
    done
    same_bytes set copy
    try 1 filter set page
    mmbits build --force -o set page
    try 0 has set '<Error>'
    mmbits build -o set <<<'<1234@mail.example>'
}

@test "with no --keys, a list that looks like something else builds, and says so once" {
    # notes TEXT KEY: the options in the note make a set that has the key.
    notes() {
        printf %b "$1" >input
        try 0 build --force -o set input input
        equal "$(wc -l <<<"$stderr")" 1
        stderr=${stderr% (*}
        read_advice
        mmbits build --force -o set "${ADVICE[@]}" input
        try 0 has set "$2"
        try 0 build --force --keys text -o set input
        equal "$stderr" ''
    }
    notes '# nets\n192.0.2.200\n192.0.2.0/25 ; SBL1\n' 192.0.2.5
    notes '# hosts\n127.0.0.1 localhost\n0.0.0.0 ads.example\n' ads.example
    notes '[Adblock Plus 2.0]\n! Title\n||ads.example^\n' ads.example
    notes '5BAA61E4C9B93F3F:3\r\n7C4A8D09CA3762AF:24\r\n' 5baa61e4c9b93f3f
    notes '192.0.2.1\t7\n192.0.2.2\t5\n' 192.0.2.2
    notes '192.0.2.1,192.0.2.2,192.0.2.3,192.0.2.4\n' 192.0.2.4
    notes 'Some Org:192.0.2.0-192.0.2.9\n' 192.0.2.5
    notes '{"mail":"a@b.example"}\n' a@b.example

    try 0 build --force -o set <<<$'id;mail\n1;a@b.example\n2;c@d.example'
    says "--column NAME.*--delimiter ';'"
    for text in 'https://a.example/?x=1,2\nhttps://b.example/\n' '192.0.2.1\n192.0.2.2\n' \
        '[12/Mar/2024] a\n[1] b\n' '{x}\n' 'two words\nthree more words\n'; do
        try 0 build -o set < <(printf %b "$text")
        equal "$stderr" ''
    done
}

@test "--binary u64le is for uint keys, and no type is read under the other sign" {
    unhex ffffffffffffffff0100000000000000 >input
    mmbits build --binary u64le -o set input
    mmbits build --keys uint -o expected -e 18446744073709551615 -e 1
    cmp set expected
    refused 'u64le needs --keys uint' build --binary u64le --keys int -o other input
    refused 'holds uint keys.*i64le' filter set --binary i64le input
}
