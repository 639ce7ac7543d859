#!/usr/bin/env bats
# The reader that every command takes its keys from.

load common

# same_keys CLEAN MESSY OPTION...: both texts, given as printf's %b takes them, build one file.
same_keys() {
    printf %b "$1" | mmbits build --force -o clean "${@:3}"
    printf %b "$2" >input
    mmbits build --force -o messy "${@:3}" input
    cmp clean messy
}

@test "CRLF, a byte order mark, empty lines and no last newline change nothing" {
    for rule in text bytes int hex; do
        same_keys '10\n20\n30\n' '\xef\xbb\xbf10\r\n\r\n\n20\r\n30' --keys "$rule"
    done
}

@test "each file may have its own byte order mark and lack its last newline" {
    printf '\xef\xbb\xbf1' >first
    printf '\xef\xbb\xbf2' >second
    mmbits build --bitmap -o set first second
    try 0 list set
    prints 1 2
}

@test "a hash sign begins a comment for numeric keys only" {
    same_keys '1\n2\n' '# head\n1 # one\n  # indented\n2\t#two\n' --bitmap
    same_keys '192.0.2.1\n' '#\n192.0.2.1 # host\n' --keys ip
    same_keys 'ab\n' 'AB # digest\n' --keys hex
    refused '1#one' build --bitmap -o other <<<'1#one'
    printf '#tag\na # b\n' | mmbits build -o text
    try 0 has text '#tag' 'a # b'
    try 1 has text a
}

@test "--field splits on runs of blanks, or on the delimiter" {
    printf 'b\ne\n' | mmbits build -o expected
    printf 'a b c\n  d \t e\n' | mmbits build -o blanks --field 2
    cmp expected blanks
    printf 'a a,b,c\n,e\nx,,z\n' | mmbits build -o commas --field 2 --delimiter ,
    cmp expected commas
}

@test "--field all takes every field" {
    same_keys '1\n2\n3\n' '1 2\t3\n' --bitmap --field all
    same_keys '1\n2\n3\n' '1,,2,\r\n3' --bitmap --field all --delimiter ,
}

@test "a line without the field stops a build" {
    printf 'a b\nc\n' >input
    refused 'input.*2' build -o set --field 2 input
    says field
}

@test "a 70 KB line is a key, and so are the lines after it" {
    { keys 1 3 && printf '%070000d\n' 7 && keys 4 6; } >input
    mmbits build -o set input
    mmbits filter set input | cmp - input
    try 1 has set "$(printf '%070000d' 8)"
}

@test "a key may be 16 MiB long and no longer" {
    head -c 16M /dev/zero | tr '\0' k >longest
    mmbits build -o set longest
    equal "$(mmbits filter -c set longest)" 1
    echo k >>longest
    refused '16 MiB' build -o other longest
}

@test "endless input with no newline is refused" {
    refused '16 MiB' build -o set --keys bytes < <(tr '\0' k </dev/zero 2>/dev/null)
}

@test "a padded address is never octal" {
    mmbits build --bitmap --keys ip -o octal -e 192.0.2.8
    run --separate-stderr mmbits has octal 192.000.002.010
    ((status == 1 || status == 2))
}

@test "a bad address is an error with its file and line, and the old file stays" {
    mmbits build --bitmap --keys ip -o set -e 192.0.2.1
    cp set copy
    for bad in 192.0.2.1001870 example.org localhost; do
        printf '# list\n192.0.2.7\n\n%s\n192.0.2.9\n' "$bad" >input
        refused "input[^0-9]+4[^0-9].*$bad" build --bitmap --keys ip -o set input
    done
    same_bytes set copy
    folder_holds copy input set
}

@test "the first bad line of a large input is the one named" {
    { seq 1 700000 && echo first && seq 1 700000 && echo second; } >input
    refused 'input[^0-9]+700,?001[^0-9].*first' build --bitmap -o set input
}

@test "--skip-invalid reports the count and builds the rest" {
    printf '1\nx\n2\ny\nz\n' >input
    try 0 build --bitmap --skip-invalid -o set input
    says '\b3\b'
    try 0 list set
    prints 1 2
}

@test "large integers are never taken for one another" {
    mmbits build --keys int -o set -e 9007199254740992 -e -1
    try 0 has set -- 9007199254740992 -1
    try 1 has set 9007199254740993
    try 2 has set 18446744073709551615
    [[ $output != *maybe* ]]
}

@test "a bitmap stores blocks and ranges" {
    printf '%s\n' 192.0.2.0/30 192.0.2.3-192.0.2.5 | mmbits build --bitmap --keys ip -o addresses
    equal "$(fact addresses count)" 6
    printf '%s\n' -5--3 -1-1 | mmbits build --bitmap --span -9:9 -o numbers
    try 0 list numbers
    prints -5 -4 -3 -1 0 1
}

@test "a filter refuses a block, which it cannot store" {
    refused '192.0.2.0/24' build --keys ip -o set <<<192.0.2.0/24
}

@test "--binary reads raw integers and sniffs nothing" {
    # These begin like a byte order mark and like gzip, and hold line ends.
    unhex efbbbf000d0a0000 >marked
    unhex 1f8b0800ffffffff >zipped
    mmbits build --bitmap --binary u32le -o narrow marked zipped
    try 0 list narrow
    prints 2573 559903 12565487 4294967295

    unhex ffffffffffffffff0100000000002000 | mmbits build --keys int --binary i64le -o wide
    mmbits build --keys int -o text -e -1 -e 9007199254740993
    cmp wide text
}

@test "--binary input that ends inside an integer is an error" {
    unhex 010000000200 >input
    refused input build --bitmap --binary u32le -o set input
    folder_holds input
}

@test "an mmbits file, a folder or a missing file as input is an error" {
    mmbits build -o set -e key
    mkdir folder
    refused 'set.*mmbits' build -o other set
    refused 'set.*mmbits' filter set set
    refused 'folder.*directory' build -o other folder
    refused 'absent.*no such file' build -o other absent
    folder_holds folder set
}

@test "addresses, blocks and ranges read as integers point to --keys ip" {
    for line in 192.0.2.1 192.0.2.0/24 192.0.2.1-192.0.2.9; do
        refused 'make the set with --keys ip' build --bitmap -o set <<<"$line"
    done
    refused 'not an integer.*--skip-invalid' build --bitmap -o set <<<1/2
}
