#!/usr/bin/env bats
# UTF-16, and lines that end in a carriage return alone.
# shellcheck disable=SC2154

load common
load running

# utf16 LE|BE: converts standard input, and puts a byte order mark first.
utf16() {
    { printf '\xef\xbb\xbf' && cat; } | iconv --from-code=UTF-8 --to-code="UTF-16$1"
}

@test "UTF-16 with a byte order mark gives the keys of its UTF-8 form" {
    # The second character has a newline's byte in it, and the third is a surrogate pair.
    seq 1 60000 | sed 's/$/é上😀/' >plain
    mmbits build -o set plain
    for order in LE BE; do
        utf16 $order <plain >wide
        mmbits filter set wide | cmp - plain
        gzip <wide | mmbits filter set | cmp - plain
        sed 's/$/\r/' plain | utf16 $order | mmbits build -o other
        cmp set other
    done
}

@test "a long UTF-16 line is one key" {
    { printf a && yes € | head -n 300000 | tr -d '\n' && echo; } >plain
    utf16 LE <plain >wide
    mmbits occurs --min 1 wide | cmp - plain
}

@test "UTF-16 lines are passed on when a pipe pauses" {
    mmbits build -o set -e a
    start filter set
    echo a | utf16 LE >&"$to"
    receive a
    finish 0
}

@test "invalid or truncated UTF-16 is an error" {
    refused 'UTF-16.*invalid' top < <(unhex fffe61000a0000dc0a00)
    refused 'UTF-16.*invalid' top < <(unhex feffd83d0061000a)
    refused 'UTF-16.*truncated' top < <(unhex fffe61000a0062)
    refused 'UTF-16.*truncated' top < <(unhex fffe61000a003dd8)
}

@test "no other encoding is guessed at" {
    refused 'UTF-16LE.*iconv' top < <(echo abc | iconv --to-code=UTF-16LE)
    refused 'UTF-16BE.*iconv' top < <(echo abc | iconv --to-code=UTF-16BE)
    refused 'UTF-32.*iconv' top < <(echo abc | iconv --to-code=UTF-32)
    printf 'caf\xe9\n' >latin
    mmbits occurs --min 1 latin | cmp - latin
}

@test "lines may all end in a carriage return alone" {
    for last in 2 100000; do
        seq 1 $last | tr '\n' '\r' | mmbits occurs --min 1 --keys int | cmp - <(seq 1 $last)
    done
    refused "input:3: 'x'" top --keys int < <(printf '1\r\rx\r' | utf16 LE)
}

@test "a mix of lone carriage returns and newlines is refused" {
    refused 'input:1: .*carriage return' top < <(printf 'a\rb\rc\n')
    refused 'carriage return.*newline' top < <(seq 1 100000 | tr '\n' '\r' && echo)
}

@test "messages show control codes in keys and file names as text" {
    local name=$'list\e[2J\xc2\x9b\n'
    printf '1\e]0;title\a\n' >"$name"
    refused 'list\\x1b\[2J\\xc2\\x9b\\x0a:1: ' top --keys int "$name"
    [[ $stderr != *[$'\e\a\n']* ]]
}
