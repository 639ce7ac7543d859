#!/usr/bin/env bats
# Static filters: building, asking, and what they refuse.
# `run` and running.bash set these variables:
# shellcheck disable=SC2154

load common
load running

SHA1=5baa61e4c9b93f3f0682250b6cf8331b7ee68fd8
SHA256=5e884898da28047151d0e56f8dc6292773603d0d6aabbdd62a11ef721d1542d8

@test "it has every key, passes others at its real rate, and is a third smaller" {
    keys 1 200000 >members
    mmbits build --static -o set members
    equal "$(fact set kind) $(fact set count) $(fact set capacity)" 'static 200000 null'
    equal "$(mmbits filter -c set members)" 200000
    # 977 are expected, with a standard deviation of 31.
    between "$(keys 200001 1200000 | mmbits filter -c set)" 850 1100
    mmbits build -o bloom members
    between $((100 * $(size_of set) / $(size_of bloom))) 60 67
    try 0 info set
    shows '^error rate: +0.00098, against a target of 0.001$'
    try 0 verify set
}

@test "the rate is rounded down to a power of two, within bounds" {
    has_bits() {
        mmbits build --static --fpr "$1" -o set -e a
        equal "$(fact set 'current_fpr | log2 | round')" "-$2"
    }
    has_bits 0.49 2
    has_bits 0.25 2
    has_bits 0.249 3
    has_bits 1e-6 20
    has_bits 2.33e-10 32
    refused 'at least 2\^-32' build --static --fpr 2.32e-10 -o other -e a
    refused 'no capacity' build --static --capacity 10 -o other -e a
    refused 'needs --exact' build --static --keys domain -o other -e a.example
    refused 'only one of' build --static --exact -o other -e a
    folder_holds set
}

@test "each key rule finds another spelling of a key" {
    finds() {
        mmbits build --force --static --fpr 1e-9 -o set "${@:4}" -e "$1"
        try 1 has set -- "$2" "$3"
        prints $'maybe\t'"$2" $'no\t'"$3"
    }
    finds a ' a ' A
    finds a A b --ignore-case
    finds ' a' ' a' a --keys bytes
    finds -7 -007 7 --keys int
    finds 18446744073709551615 +18446744073709551615 1 --keys uint
    finds 1.2.3.4 ::ffff:1.2.3.4 ::1.2.3.4 --keys ip
    finds 2001:db8::1 2001:DB8:0::1 2001:db8::2 --keys ip --seed random
    finds c0ffee C0FFEE c0ffef --keys hex
    finds https://A.example/x a.example. b.a.example --keys host
}

@test "order, repeats, threads and memory leave the bytes alone" {
    seq 1500000 | mmbits build --static --seed 7 -o set
    { seq 1500000 -1 1 && seq 3 3 1500000; } |
        mmbits build --like set --threads 1 --memory 32M -o again
    cmp set again
}

@test "one of no keys says no to all, and replaces none that has some" {
    mmbits build --static --fpr 0.25 -o empty </dev/null
    keys 1 1000 >input
    try 1 filter -c empty input
    prints 0
    try 0 verify empty
    equal "$(fact empty count) $(fact empty current_fpr)" '0 0'

    keys 1 5000 | mmbits build --static -o set
    refused 'is empty' build --static -o set /dev/null
    refused 'times fewer' build --static -o set -e a
    refused 'is a static filter' build -o set input
    equal "$(fact set count)" 5000
}

@test "a change or a merge is refused, and names the way" {
    mmbits build --static -o set -e a
    mmbits build --static --fpr 0.1 -o other -e b
    mmbits build -o bloom -e b
    cp set before
    for command in add remove dedup; do
        refused 'cannot be changed: build it again' "$command" set -e b
    done
    refused 'build it again' merge -o both set other
    refused 'build it again' merge -o both bloom set
    refused 'build it again' merge --intersect --dry-run set set
    refused "'mmbits build'" create --static new
    refused "'mmbits build'" add --create --like set new -e a
    refused 'does not keep its keys' list set
    refused 'does not keep its keys' map set
    refused 'cannot show its cells' dump set --key a
    cmp set before
    folder_holds before bloom other set

    try 0 filter --set set --set bloom -e a -e b -e c
    prints a b
}

@test "the merge of one is a checked copy" {
    keys 1 100000 | mmbits build --static -o set
    mmbits merge -o copy set
    cmp set copy
    try 0 merge --dry-run set
    shows '100,?000'
    printf xxxx | overwrite set 70000
    refused damaged merge -o copy set
    try 0 verify copy
}

@test "a digest of another length is an error, however it is asked" {
    printf '%s:12\r\n' "${SHA1^^}" | mmbits build --static --keys hex --field 1 --delimiter : -o set
    equal "$(fact set hex_digits)" 40
    cause='64 hex digits \(as SHA-256\), but every key of set has 40 \(as SHA-1\)'
    refused "$cause" has set "$SHA256"
    refused "$cause" filter set -e "$SHA256"
    refused "$cause" filter set --field all <<<"file $SHA256  -"
    refused '32 hex digits' has set 123e4567-e89b-12d3-a456-426614174000
    refused 'not a hex digest' has set "${SHA1}0"

    try 2 filter set <<<"$SHA256"$'\n'"$SHA1"
    prints "$SHA1"
    try 0 filter set --field all <<<"$SHA256 $SHA1"
}

@test "digests of mixed lengths, or sets of each, take any" {
    mmbits build --static --keys hex -o mixed -e "$SHA1" -e "$SHA256"
    equal "$(fact mixed hex_digits)" 0
    try 1 has mixed "$SHA1" "$SHA256" c0ffee
    prints $'maybe\t'"$SHA1" $'maybe\t'"$SHA256" $'no\tc0ffee'

    mmbits build --static --keys hex -o sha1 -e "$SHA1"
    mmbits build --static --keys hex -o sha256 -e "$SHA256"
    try 0 filter --set sha1 --set sha256 --which -e "$SHA256" -e "$SHA1"
    prints $'sha256\t'"$SHA256" $'sha1\t'"$SHA1"
    refused '6 hex digits' filter --set sha1 --set sha256 -e c0ffee
}

@test "damage is an error for the keys that meet it, and for no others" {
    keys 1 200000 >members
    mmbits build --static -o set members
    printf xxxx | overwrite set $(($(size_of set) - 1000))
    try 0 info set
    refused damaged filter -c set members
    try 2 verify set

    outcomes=$(for key in key-{1..40}; do mmbits has set "$key" >/dev/null 2>&1 || echo $?; done)
    equal "$(sort -u <<<"$outcomes")" 2
    between "$(wc -l <<<"$outcomes")" 1 25
}

@test "a running filter follows a rebuild" {
    mmbits build --static -o set -e old -e end
    start filter set
    send old new end
    receive old && receive end
    mmbits build --static -o set -e new -e end
    send old new end
    receive new && receive end
    finish 0
}
