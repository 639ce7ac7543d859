#!/usr/bin/env bats
# --keys host: plain lists, hosts files, adblock lists, and the hosts of URLs.
# shellcheck disable=SC2016 # Adblock rules have dollar signs.
# shellcheck disable=SC2154

load common

# names TEXT NAME...: the text, as printf's %b takes it, gives exactly these, here in sorted order.
names() {
    printf %b "$1" >input
    run --separate-stderr mmbits occurs --keys host input
    ((status < 2)) || fail "$stderr"
    output=$(LC_ALL=C sort <<<"$output")
    prints "${@:2}"
}

@test "a hosts file gives its names, without comments or those of the machine itself" {
    names '0.0.0.0 ads.example # breaks video.example\n#0.0.0.0 unblocked.example
track.example #note\n' ads.example track.example
    equal "$stderr" ''
    names '\xef\xbb\xbf127.0.0.1\tlocalhost LOCALHOST.localdomain\r\n255.255.255.255 broadcasthost
::1 localhost ip6-loopback\nfe80::1%lo0 localhost\nff02::2 ip6-allrouters\n0.0.0.0 0.0.0.0
  ::  A.example.  b.example#note\n192.0.2.1 localhost.example\n; c.example\n' \
        a.example b.example localhost.example
    names 'localhost\n192.0.2.1\n' 192.0.2.1 localhost
}

@test "a line of a hosts file may have any number of names" {
    { echo -n 0.0.0.0 && seq -f ' h%.0f.example localhost' 2000 | tr -d '\n'; } >input
    try 0 occurs -c --keys host input
    prints 2000
    mmbits create --keys host --capacity 100 seen
    refused 'input:1: .*several keys' dedup seen input
}

@test "an adblock list gives its rules for whole hosts, and counts the others" {
    names '[Adblock Plus 2.0]\n! Title: x\n||a.example^\n||b.example^|\n||c.example^$third-party
||d.example/ads^\n||*.e.example^\n@@||f.example^\nsite.example##.ad\nminer.js\n/banner/*
http://g.example/ad.js\nh.example/ads/\n|https://i.example\n||j.example\n' a.example b.example
    says 'passed over 11 adblock rules'
    names 'site.example##.ad\nsite.example#@#.ad\na.example,b.example#?#div:has(> a)\nc.example\n' \
        c.example
    says 'passed over 3 '
    names '! list\n0.0.0.0 a.example\n||b.example^\nc.example\nd.example/ads/\n-banner.\n' \
        a.example b.example c.example
}

@test "what an input has shown of itself lasts to its end, and no further" {
    { echo '[Adblock Plus 2.0]' && seq -f 'b.example/ads%.0f' 300000 && echo '||a.example^'; } >rules
    try 0 occurs --keys host rules <(echo a.example/path)
    prints a.example
    says 'passed over 300000 '
    try 0 top --keys host rules <(echo a.example/path)
    prints $'2\ta.example'
}

@test "a plain list may follow an adblock list, and for filter no line hides another" {
    names '[Adblock Plus 2.0]\n||a.example^\n_ads.gif\nb.example\n' a.example b.example
    mmbits build --keys host -o set -e a.example
    try 0 filter set <<<$'!\n||b.example^\nhttp://a.example/x'
    prints http://a.example/x
}

@test "filter finds a host within the punctuation of a field" {
    mmbits build --keys host --fpr 1e-9 -o set -e a.example
    printf '%s\n' 'query (a.example): x' 'x host=a.example' 'x from=<u@a.example>, size' \
        'from a.example[192.0.2.1]' 'x url="http://a.example/?a=b"' >input
    mmbits filter set --field all input | cmp - input
    try 1 filter set --field 2 <<<'x http://b.example/?u=a.example'
}

@test "the host is taken out of a URL, NAME:PORT or USER@NAME" {
    for key in 'https://A.example' 'http://a.example./x?u=http://b.example/@c.example' \
        'ftp://user:p@ss@a.example:21/' 'http://b.example@a.example/' 'http://a.example\@b.example' \
        'http://a.example?@b.example' 'http://a.example/##x' //a.example/x a.example/x \
        a.example:443 'a.example#note' user@a.example mailto:user@a.example \
        'Some One <user@a.example>' '"http://a.example/a b"' 'svn+ssh://a.example'; do
        printf '%s\n' "$key" >input
        try 0 occurs --keys host input
        prints a.example
    done
}

@test "Unicode names become punycode, in every format and as operands" {
    names 'Bücher.example\nhttp://straße.example/ü\n||例え。テスト^\n0.0.0.0 ☃.example\n' \
        xn--bcher-kva.example xn--n3h.example xn--r8jz45g.xn--zckzah xn--strae-oqa.example
    mmbits build --keys host -o set -e https://bücher.example/
    try 0 has set xn--bcher-kva.example BÜCHER.example:80
    try 0 dump set --key me@bücher.example
    shows maybe
    try 0 filter -c set --column url <<<$'n,url\n1,"http://bücher.example/a,b"'
    try 0 filter -c set --json-key url <<<'{"url":"http:\/\/b\u00fccher.example"}'
    try 0 filter -c set --field all <<<'GET http://bücher.example/ 200'
    try 0 occurs -c --keys host < <(seq -f 'ü%.0f.example' 2000)
    prints 2000
}

@test "a line with no host is invalid, and never stored as a part of itself" {
    for line in 192.0.2.0/24 '*.a.example' 'a.example b.example' 1,a.example etc/passwd \
        address=/a.example/0.0.0.0 a.example:x 'http://[::1]/' 'http:///x' 'x,user@a.example' \
        'a b user@a.example' '\xff.example' '192.0.2.1\t7' '192.0.2.1 - - GET x'; do
        refused 'input:2: ' build --keys host -o set < <(printf 'z.example\n%b\n' "$line")
    done
}

@test "ring locate prints a URL as it was written, after the node of its host" {
    mmbits ring init ring --keys host a b c d e
    try 0 ring locate ring <<<$'site.example\nhttp://site.example/1'
    prints "${lines[0]}" "${lines[0]%$'\t'*}"$'\thttp://site.example/1'
}

@test "real hosts files and adblock lists have their known names" {
    need_data
    mmbits occurs --keys host "$DATA/adaway.hosts" | sort >names
    awk '!/^#/ && NF && $2 != "localhost" { print $2 }' "$DATA/adaway.hosts" | sort -u | cmp - names
    equal "$(wc -l <names)" 6540
    mmbits build --keys host -o expected names
    mmbits build --keys host -o set "$DATA/adaway.hosts"
    cmp set expected

    try 0 occurs -c --keys host "$DATA/nocoin.adblock"
    prints 48
    says 'passed over 269 '
}
