#!/usr/bin/env bats
# --json-key: JSON lines and documents.
# shellcheck disable=SC2154

load common
load jobs
load running

# gives TEXT PATH KEY...: the text has these keys there, here in sorted order.
gives() {
    try 0 occurs --json-key "$2" < <(printf %s "$1")
    output=$(LC_ALL=C sort <<<"$output")
    prints "${@:3}"
}

# document COUNT SEPARATOR: an object whose array "items" has that many, with IDs from 1.
document() {
    echo -n '{"before": {"id": 0}, "items": ['
    seq -s ",$2" -f '{"note": "a, \"b\" ]}", "id": %.0f}' "$1" | head -c -1
    echo '], "id": 0}'
}

@test "a path leads through objects, arrays and names that hold dots" {
    gives '{"src":{"ip":"a","x":{"ip":"b"}},"ip":"c","dst":{"ip":"d"},"srcip":"e"}' src.ip a
    gives '{"a.b":{"c":1},"a":{"b.c":2,"b":{"c":3},"bc":4},"a.b.c":5,"a.":{"c":6}}' a.b.c 1 2 3 5
    for path in 'p[].n' p.n '.p[].n'; do
        gives '{"p":[{"n":"a"},{"m":"b"},{"n":["c",["d"]]},"e"],"n":"f"}' "$path" a c d
    done
    gives '[{"n":"a"},{"n":"b"}]' '[].n' a b
    gives '["a",1]' '[]' 1 a
    gives '{"tags[]":["a"]}' 'tags[]' a
}

@test "strings are unescaped, numbers keep their digits, and null is no key" {
    gives '{"k":["a\"\\\/\u00e9\ud83d\ude00",true,1.50,null,"",[]]}' k 1.50 'a"\/é😀' true
    try 0 occurs --keys uint --json-key k <<<'{"k":[18446744073709551615,"9007199254740993"]}'
    prints 9007199254740993 18446744073709551615
    try 0 occurs --keys int --json-key k <<<'{"k":-9223372036854775808}'
    prints -9223372036854775808
    refused "input:1: '1e3'" occurs --keys int --json-key k <<<'{"k":1e3}'
    gives $'{"k":"\xff"}' k $'\xff'
    gives "{\"k\":\"$(printf %0300d 1)\"}" k "$(printf %0300d 1)"
}

@test "line endings, byte order marks, blank lines and compression change nothing" {
    gives $'\xef\xbb\xbf\r\n{"k":1}\r\n\n \n\xef\xbb\xbf{"k":2} {"k":3}\n4\n{"k":5}' k 1 2 3 5
    gives $'\xef\xbb\xbf{\r\n"k":\r\n1}\r\n{\n"k": 2}' k 1 2
    try 0 occurs --json-key k < <(iconv --from-code=UTF-8 --to-code=UTF-16 <<<'{"k":"é"}' | zstd)
    prints é
}

@test "it may be repeated, and filter and dedup print whole lines" {
    mmbits build --bitmap --keys ip -o net -e 192.0.2.0/24
    printf '%s\n' '{"s": "192.0.2.1", "d": "10.0.0.1"}' '{"s": "10.0.0.2"}' '{"x": "192.0.2.1"}' \
        '{"d": ["name.example", "192.0.2.2"]}' >input
    mmbits filter net --json-key s --json-key d input | cmp - <(sed -n '1p; 4p' input)
    mmbits filter -v net --json-key s --json-key d input | cmp - <(sed -n 2,3p input)
    mmbits create --capacity 100 seen
    mmbits dedup seen --json-key s input input | cmp - <(cat input && sed -n 3,4p input)
    refused 'input:1: .*several keys' dedup seen --json-key s --json-key d input
    try 0 occurs -c --json-key h --json-key h.name <<<$'{"h":"a"}\n{"h":{"name":"b"}}'
    prints 2
}

@test "a line may have more keys than a batch" {
    mmbits build --bitmap -o set -e 2000
    for last in 511 512 513 1024 2000; do echo "{\"k\":[$(seq -s , "$last")]}"; done >input
    try 0 occurs -c --min 3 --keys int --json-key k input
    prints 513
    mmbits filter set --json-key k input | cmp - <(tail -n 1 input)
}

@test "a path that nothing has is an error, and the old file stays" {
    mmbits build -o set -e key
    cp set copy
    echo '{"src":{"ip":"a"},"tags":["b"],"n":null}' >input
    refused "nothing .* 'src.IP'.* src.ip, 'tags\[\]'" build -o set --json-key src.IP input
    refused "nothing .* 'dst'" build -o set --json-key src.ip --json-key dst input
    refused "nothing .* 'x'" filter -c set --json-key x input
    refused 'input:1: .*object' build -o set --json-key src input
    cmp set copy
    try 1 occurs --json-key n input
    try 1 filter set --json-key x </dev/null

    start filter set --json-key x
    send "$(seq -f '{"y":%.0f}' 100)"
    eventually grep -q "nothing so far .* 'x'" errors
    finish 2
}

@test "a line that is not JSON is invalid, gives no key, and spoils no other" {
    for bad in '{"k":9' '{"k":9}}' '{"k":9,"s":"open' '{"k":9} x' "{'k':9}" '{"k":9,}' tru; do
        printf '{"k":1}\n%s\n{"k":2}\n' "$bad" >input
        refused 'input:2: .*not JSON' occurs --json-key k input
        try 0 occurs --keys int --json-key k --skip-invalid input
        prints 1 2
        try 0 occurs --keys int --json-key k --skip-invalid < <(tail -n 2 input)
        prints 2
    done
}

@test "a document that is broken or cut short is an error that cannot be skipped" {
    document 100000 $'\n' >input
    for size in 1000 2000001 $(($(size_of input) - 2)); do
        refused 'not JSON' build --bitmap --json-key items.id --skip-invalid -o set \
            < <(head -c "$size" input)
    done
    sed '70000s/}/]/2' input >broken
    refused 'broken:70000: .*not JSON' top --json-key items.id --skip-invalid broken
    sed '70000s/70000/"x"/' input >broken
    refused "broken:70000: 'x'" top --keys int --json-key items.id broken
    folder_holds broken input
    mmbits build -o set -e 1
    refused 'whole lines.*jq -c' filter set --json-key items.id input
}

@test "a document of any size is read within the budget, on one line or many" {
    for separator in '' $'\n'; do
        document 1500000 "$separator" >input
        within_32m occurs --max 1 --keys int --json-key 'items[].id' input >once
        seq 1500000 | cmp - once
    done
    { echo '{"k":[0]}' && echo "{\"k\":[$(seq -s , 2000000)]}" && echo '{"k":-1}'; } >input
    within_32m occurs --keys int --json-key k input input >once
    seq -1 2000000 | cmp - once
}

@test "a string or a nesting past its limit is refused" {
    printf '{"blob":"%04000000d","k":1}' 0 >input
    refused 'input:1: .*string.*--memory 256M' top --json-key k --memory 32M input
    try 0 top --json-key k --memory 256M input
    refused 'limit of 4.* MiB' top --json-key k < <(echo -n '"' && tr '\0' a </dev/zero 2>/dev/null)

    nested() {
        printf "%$1s" '' | tr ' ' '[' && echo -n 7 && printf "%$1s\n" '' | tr ' ' ']'
    }
    gives "$(nested 512)" '[]' 7
    refused 'limit of 512' top --json-key '[]' < <(nested 513)
    refused 'limit of 512' top --json-key k < <(tr '\0' '[' </dev/zero 2>/dev/null)
}

@test "--json-key excludes the other ways to choose a key" {
    refused '--json-key.*--field' top --json-key k --field 1 </dev/null
    refused '--column.*--json-key' top --json-key k --column k </dev/null
    refused '--delimiter needs' top --json-key k --delimiter , </dev/null
    refused 'needs a path' top --json-key '' </dev/null
}

@test "a real Zeek log has its known values" {
    need_data
    local log=$DATA/zeek_dns.jsonl
    try 0 occurs -c --keys ip --json-key id.orig_h "$log"
    prints 40
    try 0 top -n 1 --keys ip --json-key id.orig_h "$log"
    prints $'184\t10.47.2.100'
    try 0 occurs -c --json-key query "$log"
    prints 177
    refused "'\*'" occurs --keys host --json-key query "$log"
    mmbits build --fpr 1e-9 --json-key answers -o answers "$log"
    try 0 occurs -c --json-key answers "$log"
    prints 321
    try 0 filter -c answers --json-key answers "$log"
    prints 1117
}
