#!/usr/bin/env bats
# The key rule `domain`: names that hold those beneath them, and exceptions.

load common

# domains FILE LINE...
domains() {
    printf '%s\n' "${@:2}" | mmbits build --force --keys domain -o "$1"
}

# holds FILE LINE...: list prints these, and they build the same file.
holds() {
    try 0 list "$1"
    prints "${@:2}"
    mmbits build --force --like "$1" -o again <<<"$output"
    cmp "$1" again
}

@test "a name holds those beneath it, and no other" {
    domains set Ads.Example. x.ads.example bücher.example
    equal "$(fact set kind) $(fact set keys) $(fact set count)" 'exact domain 2'
    holds set ads.example xn--bcher-kva.example
    try 1 has --which set A.b.ADS.example. https://www.bücher.example/x example bads.example ads.example.org
    prints $'yes\tA.b.ADS.example.\tads.example' $'yes\thttps://www.bücher.example/x\txn--bcher-kva.example' \
        $'no\texample' $'no\tbads.example' $'no\tads.example.org'
}

@test "a difference frees a name beneath a blocked one" {
    domains blocked ads.example
    domains allowed good.ads.example other.example
    mmbits merge --diff -o set blocked allowed
    holds set ads.example -good.ads.example
    domains worse bad.good.ads.example
    mmbits merge -o set set worse
    holds set ads.example -good.ads.example bad.good.ads.example
    try 1 has --which set x.good.ads.example x.bad.good.ads.example
    prints $'no\tx.good.ads.example' $'yes\tx.bad.good.ads.example\tbad.good.ads.example'
    try 0 dump set --key good.ads.example
    shows 'no: .*exception'
}

@test "a sign goes before any spelling of a name" {
    domains set example ' -Bücher.example # ours' -https://a.example/x '-*.b.example' --c.example +d.test +-e.test
    holds set example --c.example -a.example -b.example -xn--bcher-kva.example +-e.test d.test
    mmbits build --keys domain -o set -e example -e -a.example
    holds set example -a.example
}

@test "only a list's own line can be an exception" {
    stores_the_name() {
        printf '%b\n' "$1" | mmbits build --force --keys domain -o set "${@:2}"
        holds set +-a.example
    }
    stores_the_name '0.0.0.0 -a.example'
    stores_the_name '||-a.example^'
    stores_the_name 'http://-a.example/'
    stores_the_name '-me@-a.example'
    stores_the_name '-a.example 7' --field 1
    stores_the_name 'name\n-a.example' --column name
    stores_the_name '{"query": "-a.example"}' --json-key query
    try 1 has set -- -a.example a.example
    prints $'yes\t-a.example' $'no\ta.example'
    try 0 filter set <<<$'a.example\n-a.example\nx.-a.example'
    prints -a.example x.-a.example
}

@test ".NAME and *.NAME are NAME, and other patterns are refused" {
    domains set .a.example '*.b.example' +.c.example '*.bücher.example' '*.-d.example'
    holds set +-d.example a.example b.example c.example xn--bcher-kva.example
    for line in '*' '*.' . + ..a.example 'ads*.example' 'a.*.example' '*.*.example' '- a.example' -+a.example; do
        refused 'input:1: ' build --keys domain -o other <<<"$line"
    done
    refused wildcard has set '*.a.example'
}

@test "filter takes hosts out of logs, and asks sets of hosts and of domains together" {
    domains wide.mmb ads.example
    mmbits build --exact --keys host -o narrow.mmb -e ads.example
    printf '%s\n' 'GET https://x.ads.example/a' 'query (ads.example):' 'GET https://example/' >log
    try 0 filter --set . --which --field all log
    prints $'wide\tGET https://x.ads.example/a' $'narrow,wide\tquery (ads.example):'
}

@test "nothing but an exact set takes the rule" {
    for kind in bloom counting bitmap tally; do
        refused '--exact' build "--$kind" --keys domain -o set -e a.example
    done
    refused 'mmbits build' create --keys domain set
    refused 'expected host' top --keys domain -e a.example
    refused 'expected host' intersect --approx --keys domain /dev/null /dev/null
    refused 'expected host' ring init ring a b --keys domain
    folder_holds
}

@test "map charts domains by their last label" {
    domains set a.example b.example c.test
    LC_ALL=C COLUMNS=41 try 0 map set
    prints '3 entries, by last label' 'example  2 ##############################' '   test  1 ###############'
}

@test "a real hosts file and adblock list" {
    need_data
    mmbits build --exact --keys host -o hosts "$DATA/adaway.hosts"
    mmbits build --keys domain -o domains "$DATA/adaway.hosts"
    equal "$(fact hosts count) $(fact domains count)" '6540 4267'
    equal "$(mmbits list hosts | sed 's/^/www./' | mmbits filter -c domains)" 6540
    try 0 build --exact --keys host -o rules "$DATA/nocoin.adblock"
    says 'passed over 269 adblock rules'
    mmbits build --keys domain -o blocked "$DATA/nocoin.adblock"
    equal "$(mmbits list rules | mmbits filter -c blocked)" 48
}

@test "real lists of domains merge, and are smaller than their text" {
    need_data
    for size in large small; do
        mmbits build --exact --keys host -o "$size" "$DATA/domains_$size.txt"
    done
    for fact in union:75,181 intersect:7,842 diff:493; do
        try 0 merge --dry-run "--${fact%:*}" small large
        shows '^ 8,335  small' '^74,688  large' "^ *${fact#*:}  \("
    done
    mmbits build --keys domain -o domains "$DATA/domains_large.txt"
    equal "$(mmbits filter -c domains "$DATA/domains_large.txt")" 74688
    for set in large domains; do
        between "$(size_of "$set")" 1 "$(size_of "$DATA/domains_large.txt")"
    done
}

@test "a real DNS log has 619 queries at or under a domain" {
    need_data
    domains set wrccdc.org
    try 0 filter -c --skip-invalid set --json-key query "$DATA/zeek_dns.jsonl"
    prints 619
}
