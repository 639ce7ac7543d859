#!/usr/bin/env bats
# filter with several sets, and --which.
# running.bash sets these variables:
# shellcheck disable=SC2154

load common
load foreign
load running

TAB=$'\t'

# feeds/ gets a set of each kind, of the multiples of 2, 3, 5 and 7 up to 1,000.
make_feeds() {
    mkdir feeds
    seq 2 2 1000 | mmbits build --bitmap -o feeds/two.mmb
    seq 3 3 1000 | mmbits build --tally -o feeds/three.mmb
    seq 5 5 1000 | mmbits build --keys int --fpr 1e-9 -o feeds/five.mmb
    seq 7 7 1000 | mmbits build --keys int --fpr 1e-9 --counting -o feeds/seven.mmb
}

@test "a line passes if any set has its key, and every operand is an input" {
    make_feeds
    seq 1 5 >low
    seq 6 11 >high
    try 0 filter low --set feeds/three.mmb --set feeds/five.mmb high
    prints 3 5 6 9 10
    try 0 filter --set feeds -v low high
    prints 1 11
    try 0 filter --set feeds -c <low
    prints 4
    try 1 filter --set feeds -e 1
    refused 'two.mmb: .*mmbits' filter feeds/two.mmb --set feeds/five.mmb low
    refused 'missing.mmb: No such file' filter --set feeds --set missing.mmb low
}

@test "--which names the sets in the order given, and a folder's sorted" {
    make_feeds
    try 0 filter --which --set feeds -e 210 -e 1 -e 9
    prints "five,seven,three,two${TAB}210" "three${TAB}9"
    try 0 filter --which --set feeds/two.mmb --set feeds/ -e 30
    prints "two,five,three${TAB}30"
    try 0 filter --which feeds/two.mmb -e 30
    prints "two${TAB}30"
    cp feeds/two.mmb even.v2
    try 0 filter --which even.v2 -e 30
    prints "even.v2${TAB}30"
}

@test "--which agrees with awk on lines of no keys, a few or several batches" {
    make_feeds
    awk 'BEGIN {
        srand(1)
        for (line = 0; line < 3000; line++) {
            keys = line % 20 ? int(rand() * 4) : int(rand() * 1600)
            for (i = 0; i < keys; i++) printf "%s ", rand() * keys < 1.5 ? int(1 + rand() * 1000) : i % 2 ? "word" : 11
            print (keys ? 1 : "")
        }
    }' >input
    awk 'BEGIN { split("five seven three two", name); split("5 7 3 2", factor) }
        {
            names = ""
            for (set = 1; set <= 4; set++)
                for (i = 1; i <= NF; i++)
                    if ($i != "word" && $i % factor[set] == 0) { names = names "," name[set]; break }
            if (names) print substr(names, 2) "\t" $0
        }' input >expected
    between "$(wc -l <expected)" 1000 2900
    for threads in 1 4; do
        mmbits filter --which --set feeds --field all --threads "$threads" input | cmp - expected
        mmbits filter --set feeds --field all --threads "$threads" input | cmp - <(cut -f 2 expected)
    done
}

@test "a line is invalid once, and only if all of its keys are" {
    make_feeds
    printf '%s\n' 'word 1' 'word other' 'word 2' >input
    try 2 filter --which --set feeds --field all input
    prints "two${TAB}word 2"
    says "input:2: 'other'"
    equal "$stderr" "$(mmbits filter feeds/two.mmb --field all input 2>&1 >/dev/null)"
    try 0 filter --which --set feeds --field all --skip-invalid input
}

@test "a CSV header gets a column for the names" {
    make_feeds
    printf '%s\n' id,note '6,"two' 'lines"' 1,none ,empty >input.csv
    try 0 filter --which --set feeds --column id input.csv
    prints "sets${TAB}id,note" "three,two${TAB}6,\"two" 'lines"'
}

@test "raw integers are asked of every set" {
    make_feeds
    unhex 010000000200000005000000 >input
    mmbits filter --set feeds --binary u32le input | cmp - <(unhex 0200000005000000)
}

@test "a folder gives only its .mmb files that are not hidden, and must have some" {
    mkdir -p feeds/nested.mmb
    for name in .hidden.mmb .mmb old.mmb.bak mmb nested.mmb/inner.mmb; do
        mmbits build -o "feeds/$name" -e key
    done
    refused 'feeds: .*no .mmb files' filter --set feeds -e key
    mmbits build -o feeds/a.b.mmb -e key
    try 0 filter --which --set feeds -e key
    prints "a.b${TAB}key"
    echo text >feeds/bad.mmb
    refused 'feeds/bad.mmb: .*not an mmbits file' filter --set feeds -e key
}

@test "sets must share a key rule, but each has its own case and may be another tool's" {
    mmbits build -o exact.mmb -e Key
    mmbits build -o any.mmb --ignore-case -e Key
    mmbits build -o raw.mmb --keys bytes -e Key
    guava_of ff >guava
    refused 'exact.mmb holds text keys and raw.mmb holds bytes' \
        filter --set exact.mmb --set any.mmb --set raw.mmb -e Key
    try 0 filter --which --set exact.mmb --set any.mmb -e Key -e KEY
    prints "exact,any${TAB}Key" "any${TAB}KEY"
    try 0 filter --which --set raw.mmb --set guava -e Key
    prints "raw,guava${TAB}Key"
    try 0 filter --set raw.mmb --set guava -e 1
    says 'guava: .*funnel'
}

@test "--which refuses what it could not print plainly, and links get round its names" {
    make_feeds
    for option in -v -c --binary=u32le; do
        refused '--which.*-v, -c or --binary' filter --which --set feeds "$option" </dev/null
    done
    for name in a,b $'a\tb' $'a\nb' two; do
        cp feeds/two.mmb "$name.mmb"
        refused "--which.*link of another name" filter --which --set feeds --set "$name.mmb" -e 2
        try 0 filter --set feeds --set "$name.mmb" -e 2
        ln -sf "$name.mmb" link.mmb
        try 0 filter --which --set feeds --set link.mmb -e 2
        prints "two,link${TAB}2"
    done
}

@test "each set is followed as it is rebuilt, but a folder is read once" {
    mkdir feeds
    mmbits build -o feeds/a.mmb -e x -e end
    mmbits build -o feeds/b.mmb -e y
    start filter --which --set feeds
    send x y end
    receive "a${TAB}x"
    receive "b${TAB}y"
    receive "a${TAB}end"

    mmbits build -o feeds/b.mmb -e x
    mmbits build -o feeds/c.mmb -e y
    rm feeds/a.mmb
    send x y end
    receive "a,b${TAB}x"
    receive "a${TAB}end"
    finish 0
    grep 'feeds/a.mmb: .*keeping the old file' errors
}

@test "one file counts once, until a link to it leads elsewhere" {
    mmbits build -o first.mmb -e x
    mmbits build -o second.mmb -e x -e y
    ln -s first.mmb latest.mmb
    start filter --which --set first.mmb --set ./first.mmb --set latest.mmb --set "$PWD/latest.mmb"
    send x
    receive "first${TAB}x"
    ln -sf second.mmb latest.mmb
    send x y
    receive "first,latest${TAB}x"
    receive "latest${TAB}y"
    finish 0
}

@test "no set may be standard output or standard error" {
    make_feeds
    mkdir empty
    cp feeds/two.mmb copy
    for sets in feeds 'feeds/five.mmb --set feeds/two.mmb'; do
        run -2 bash -c "mmbits filter --set $sets -e 2 >>feeds/two.mmb"
        shows 'two.mmb: is also the output'
        run -2 bash -c "mmbits filter --set $sets --which -v -e bad 2>>feeds/two.mmb"
    done
    run -2 bash -c 'mmbits filter --set empty --set feeds/two.mmb -e 2 2>>feeds/two.mmb'
    cmp copy feeds/two.mmb
}

@test "hundreds of sets pass the soft limit on descriptors, and the hard one is named" {
    mkdir feeds
    mmbits build -o set -e key
    for name in {001..300}; do
        cp set "feeds/$name.mmb"
    done
    (
        ulimit -S -n 64
        try 0 filter --which --set feeds -e key
        prints "$(seq -w -s , 1 300)${TAB}key"
        ulimit -n 64
        refused 'feeds/.*too many open files' filter --set feeds -e key
    )
}
