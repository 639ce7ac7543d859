#!/usr/bin/env bats
# The fields of logs, and the addresses anywhere in them.
# shellcheck disable=SC2154

load common
load advice
load running

make_net() {
    mmbits build --bitmap --keys ip -o net -e 192.0.2.0/24
}

# finds LINE ADDRESS...: these are the line's addresses, in order.
finds() {
    run --separate-stderr mmbits occurs --keys ip --field all <<<"$1"
    equal "$stderr" ''
    prints "${@:2}"
}

# passes LINE OPTION...: filter prints it, and has no complaint.
passes() {
    try 0 filter net "${@:2}" <<<"$1"
    prints "$1"
    equal "$stderr" ''
}

@test "an IPv4 address is found whatever punctuation or port touches it" {
    for line in '192.0.2.5' '192.0.2.5, x' '192.0.2.5:5196' 'from 192.0.2.5: 11: Bye' \
        'from 192.0.2.5.' 'unknown[192.0.2.5]:25' 'SRC=192.0.2.5' '@0x7f 192.0.2.5#53' \
        $'1521911720.865716\tCq\t192.0.2.5\t53' '{"ip":"192.0.2.5"}' 'DIRECT/192.0.2.5' \
        'HIER_DIRECT/192.0.2.5' 'http://192.0.2.5/' '/192.0.2.5:80' 'db.example/192.0.2.5' \
        'alice/192.0.2.5:1194' 'GET /lookup/192.0.2.5' 'outside:192.0.2.5/443' 'root@192.0.2.5' \
        '192.0.2.5.51234' 'IP 192.0.2.5.22 > x' 'x > 192.0.2.5.22: S' '::ffff:192.0.2.5' \
        '[::ffff:192.0.2.5]:80' '192.000.002.005' '09:12:13:14:192.0.2.5' 'a\n192.0.2.5' \
        $'\033[1;31m192.0.2.5' 'ip_192.0.2.5' 'wait...192.0.2.5' 'user version 192.0.2.5' \
        'http%3A%2F%2F192.0.2.5%2Fa' 'wget%20192.0.2.5' '\u003c192.0.2.5\u003e' '\x22192.0.2.5\x22' \
        'a#011192.0.2.5' '100%192.0.2.5' 'x#192.0.2.5' 'cifs/192.0.2.5' 'user version: 192.0.2.5'; do
        finds "$line" 192.0.2.5
    done
    finds 'a%201.2.3.4 b%2010.0.0.1' 1.2.3.4 10.0.0.1
    finds '192.0.2.6,192.0.2.5/192.0.2.7-192.0.2.8:192.0.2.9' 192.0.2.{5..9}
}

@test "an IPv6 address is found as servers write it" {
    for line in 'from 2001:db8::5 port 22' 'from 2001:db8::5: 11: Bye' '[2001:db8::5]:80' \
        '[IPv6:2001:DB8::5]' 'SRC=2001:0db8:0000:0000:0000:0000:0000:0005 ' '2001:db8::5#53' \
        '[client 2001:db8::5:51234]' '/2001:db8:0:0:0:0:0:5:80' '2001:db8::5%eth0' \
        'src:2001:db8::5' 'added:2001:db8::5' '"a":2001:db8::5' '2001:db8::5.443' \
        'to 2001:db8::5.' '2001:db8::5:error' 'dmz-1:2001:db8::5/443' 'file:12:2001:db8::5' \
        '\x222001:db8::5\x22' 'a%202001:db8::5'; do
        finds "$line" 2001:db8::5
    done
    finds 'addr:::1 64:ff9b::192.0.2.5 fdab::cafe 192.0.2.1:fe80::1' \
        192.0.2.1 ::1 64:ff9b::c000:205 fdab::cafe fe80::1
}

@test "what only looks like an address is none" {
    for line in 'Chrome/120.0.0.0 Safari/537.36 Edg/120.0.0.0 OPR/106.0.0.0' 'openresty/1.21.4.1' \
        '(X11; rv:1.9.2.13)' 'app.js?ver=1.2.3.4' 'Version=4.0.0.0' v1.2.3.4 1.2.3.4b \
        1.3.6.1.4.1 192.0.2.5.6 1192.0.2.5 192.0.2.2555 192.0.2.256 192.0.2 \
        5.2.0.192.in-addr.arpa static.5.2.0.192 '[14/Mar/2024:09:12:13 +0000]' \
        'MAC=00:11:22:33:44:55:66:77:88:99:aa:bb:08:00' 00:11:22:33:44:55 \
        20:00:00:25:b5:00:00:0f std::vector Face::add SHA256::add 'a :: b' :::80 1:2:3:4:5:6:7 \
        'XiaoMi/MiuiBrowser/17.8.2.1' 'a%20Chrome%2F120.0.0.0' 'Chrome\/120.0.0.0' \
        '{"version":"1.2.3.4", "v": "1.2.3.4"}' 'Version="4.0.0.0"' 'AVG/120.0.0.0'; do
        finds "$line"
    done
}

@test "filter --field all passes a line on any address, and one with none is not invalid" {
    make_net
    passes '203.0.113.1:5196 192.0.2.6, GET /' --field all
    passes "$(seq -s , -f '10.0.0.%.0f' 255 | sed 's/.*/&,&,&,&,&/') 192.0.2.1" --field all
    try 1 filter net --field all <<<$'session opened\nChrome/192.0.2.0'
    equal "$stderr" ''
    try 0 filter -v net --field all <<<$'session opened\n\nfrom 192.0.2.1'
    prints 'session opened'
}

@test "filter finds IPv6 once its bitmap is replaced by a filter, and mapped IPv4 in either" {
    make_net
    start filter net --field all
    send 'a 2001:db8::1 2001:db8::5 2001:db8::192.0.2.5' 'b 2001:db8::1 0000:0:0:0:0:ffff:c000:205'
    receive 'b 2001:db8::1 0000:0:0:0:0:ffff:c000:205'
    mmbits build --force --keys ip --fpr 1e-9 -o net -e 2001:db8::5
    send 'c 2001:db8::1 2001:db8::5'
    receive 'c 2001:db8::1 2001:db8::5'
    finish 0
}

@test "commands that store keys take whole fields, blocks included" {
    mmbits build --bitmap --keys ip --field all -o set <<<'192.0.2.0/30 192.0.2.9'
    equal "$(fact set count)" 5
    refused '192.0.2.5:80' add set --field all <<<192.0.2.5:80
}

@test "the jobs scan a line of any length" {
    seq -f '#x a=10.0.0.%.0f;' 200 | tr '\n' ' ' >part
    { echo -n start ' ' && for _ in {1..800}; do cat part; done; } >input
    try 0 occurs -c --min 800 --max 800 --keys ip --field all --memory 32M input
    prints 200
    tr -d ' #' <input | tr ';' , >packed
    try 0 occurs -c --min 800 --max 800 --keys ip --field all --memory 32M packed
    prints 200
}

@test "a list of blocks that is searched for addresses gets a note" {
    try 0 occurs --keys ip --field all <<<$'192.0.2.0/24 ; x\n10.0.0.1-10.0.0.9\n10.0.0.2/22 GET'
    prints 10.0.0.1 10.0.0.2 10.0.0.9 192.0.2.0
    says '2 lines are a block or range'
}

@test "no visitor hides behind a comment mark" {
    make_net
    passes '10.0.0.1 user #x from 192.0.2.5' --field all
    passes '10.0.0.1 user #x from 192.0.2.5' --field 5
    passes '10.0.0.1 user ; from 192.0.2.5' --field 5
    passes '#general,192.0.2.5' --field 2 --delimiter ,
    passes '# 192.0.2.5' --field all
    try 0 occurs --keys ip --field all <<<$'# 192.0.2.4\n ; 192.0.2.4\nuser #x 192.0.2.5'
    prints 192.0.2.5
    try 0 occurs --keys ip --field 3 <<<$'# a 192.0.2.4\nuser #x 192.0.2.5\n#b c 192.0.2.4'
    prints 192.0.2.5
    mmbits create --bitmap --keys ip seen
    try 0 dedup seen --field 2 <<<$'#a 192.0.2.5\n#b 192.0.2.5'
    prints '#a 192.0.2.5'
}

@test "a remark that has no key is no error for filter or dedup" {
    make_net
    printf '%s\n' '# made today' '#' 'x 192.0.2.1' >input
    try 0 filter net --field 2 input
    prints 'x 192.0.2.1'
    mmbits create --bitmap --keys ip seen
    mmbits dedup seen --field 2 input | cmp - input
    try 1 filter -v net <<<'# 203.0.113.1'
}

@test "--field takes several numbers" {
    make_net
    printf '%s\n' 'a 192.0.2.1 b 10.0.0.1' 'a 10.0.0.2 192.0.2.9 10.0.0.3' 'a - b 192.0.2.2' \
        'a 192.0.2.3' >input
    try 0 filter -c net --field 4,2 input
    prints 3
    try 0 occurs --keys int --field 1,3,3 --delimiter , <<<$'1,2,3\n,5,6'
    prints 1 3 6
    refused 'input:4: .*no field 4' occurs --field 2,4 input
    try 0 top -n 1 --field 1,2,3 < <(seq -f 'k %.0f k' 3000)
    prints $'6000\tk'
    for fields in 1,,2 '1,' 0,1 1,all "$(seq -s , 33)"; do
        refused 'invalid --field' top --field "$fields" input
    done
    refused 'one key' dedup net --field 1,2 input
}

@test "dedup prints a line whose field is empty, in its place" {
    mmbits create --capacity 100 seen
    printf '%s\n' x,,boom a,1,b x,,boom c,1,d y,, >input
    try 0 dedup seen --field 2 --delimiter , input
    prints x,,boom a,1,b x,,boom y,,
    try 0 dedup seen --column k <<<$'a,k\n1,\n1,'
    prints a,k 1, 1,
    try 2 dedup seen --field 2 --delimiter , <<<$'x,\nshort\ny,'
    prints x,
}

@test "a stray carriage return after the key hides no line, and lines that end in one are refused" {
    make_net
    passes $'192.0.2.5 GET /a\rb 200' --field 1
    printf '10.0.0.1 GET /\n192.0.2.5 GET /a\rb 200\nx\r192.0.2.6 y\n' >input
    try 2 filter -c net --field 1 input
    prints 1
    says 'input:3: .*carriage return'
    try 0 filter -c net --field all input
    prints 2
    head -n 2 input >log
    for rule in ip text; do
        try 0 occurs -c --keys "$rule" --field 1 log
        prints 2
        refused 'carriage return' top --keys "$rule" --field 1 \
            <<<$'10.0.0.1 a\n10.0.0.2 b\r10.0.0.3 c'
    done
}

@test "filter names the first invalid line at once, and gives the count however it ends" {
    make_net
    for signal in INT TERM HUP; do
        start filter net --field 1
        send 'a b' 'c d' '192.0.2.1 e'
        receive '192.0.2.1 e'
        eventually grep -q "in:1: 'a'" errors
        send 192.0.2.2
        receive 192.0.2.2
        kill -s "$signal" "$running"
        finish $((128 + $(kill -l "$signal")))
        grep -q "2 invalid lines" errors
    done
    { echo x && seq 100000 | sed 's/.*/192.0.2.1/'; } >input
    run --separate-stderr mmbits filter net input < <(gzip <input | head -c 10) -
    says '1 invalid line' truncated
}

@test "an invalid line of a log gets advice that finds its address" {
    make_net
    for line in 'Failed password for root from 192.0.2.5 port 22' '192.0.2.5:5196 x' \
        'x,192.0.2.5,y' '192.0.2.5 - - "GET /"' '{"a":{"b":"192.0.2.5"}}'; do
        try 2 filter net <<<"$line"
        stderr=$(head -n 1 <<<"$stderr")
        read_advice
        passes "$line" "${ADVICE[@]}"
    done
}

@test "--column reads the logs of Zeek and of W3C" {
    make_net
    printf '%b\n' '#separator \\x09' '#set_separator\t,' '#path\thttp' \
        '#fields\tts\tid.orig_h\tagent' '#types\ttime\taddr\tstring' '1\t192.0.2.1\t"open' \
        '2\t-\t(empty)' '3\t10.0.0.1\tcurl' '#close\t2024' >zeek.log
    try 0 occurs --keys ip --column id.orig_h < <(cat zeek.log zeek.log)
    prints 10.0.0.1 192.0.2.1
    try 0 top --column agent zeek.log
    prints $'1\t"open' $'1\tcurl'
    try 0 filter net --column id.orig_h zeek.log
    prints $'#fields\tts\tid.orig_h\tagent' $'1\t192.0.2.1\t"open'
    refused "columns are 'ts', 'id.orig_h', 'agent'" top --column x zeek.log
    refused 'input:13: .*other columns' top --column ts --skip-invalid \
        < <(cat zeek.log && sed 's/ts\tid.orig_h/id.orig_h\tts/' zeek.log)

    printf '#Version: 1.0\r\n#Fields: date c-ip status\r\n2024-01-01 192.0.2.1 200\r\n' >iis.log
    try 0 occurs --column c-ip iis.log
    prints 192.0.2.1
    sed '3s/ /\t/g' iis.log >cloud.log
    refused 'fewer fields' occurs --column c-ip cloud.log
    try 0 occurs --column c-ip "$(advised delimiter)" cloud.log
    prints 192.0.2.1
}
