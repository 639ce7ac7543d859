#!/usr/bin/env bats
# Public blocklists and logs, with answers from sort, awk, comm, grepcidr and iprange.

load common

@test "ipsum picks 32 lines of the access log" {
    need_data
    work_in_memory
    mmbits build --bitmap --keys ip --field 1 -o set "$DATA/ipsum.txt"
    equal "$(fact set count)" 120430
    mmbits filter --field 1 set "$DATA/apache_access.log" >picked
    equal "$(wc -l <picked)" 32
    awk 'NR == FNR { listed[$1]; next } $1 in listed' "$DATA/ipsum.txt" "$DATA/apache_access.log" |
        cmp - picked
}

@test "Amazon's overlapping blocks count 101,845,892 and pick 181 lines" {
    need_data
    mmbits build --bitmap --keys ip -o set "$DATA/amazon_ipv4.cidr"
    equal "$(fact set count)" 101845892
    equal "$(mmbits filter -c --field 1 set "$DATA/apache_access.log")" 181
    try 0 filter -c --field 1 set "$DATA/ipsum.txt"
    prints 3167
}

@test "Googlebot's IPv4 blocks pick 539 lines, and its IPv6 blocks are refused by name" {
    need_data
    mmbits build --bitmap --keys ip -o set "$DATA/googlebot_ipv4.cidr"
    equal "$(fact set count)" 5056
    equal "$(mmbits filter -c --field 1 set "$DATA/apache_access.log")" 539
    refused 'cidr.*IPv6' build --bitmap --keys ip -o set "$DATA/googlebot_ipv6.cidr"
}

@test "a filter finds all 74,688 domains and meets its error rate" {
    need_data
    mmbits build -o set "$DATA/domains_large.txt"
    equal "$(mmbits filter -c set "$DATA/domains_large.txt")" 74688
    between "$(mmbits filter -c set "$DATA/domains_small.txt")" 7842 7847
    # Ten near misses of each domain: 747 false positives at the target rate.
    awk '{ for (i = 0; i < 10; i++) print $0 "/" i }' "$DATA/domains_large.txt" >others
    between "$(mmbits filter -c set others)" 400 907
}

@test "a line of 119,482 integers is read field by field" {
    need_data
    mmbits build --bitmap --field all --delimiter , -o set "$DATA/census1881.csv68.txt"
    equal "$(fact set count)" 119482
    equal "$(tr , '\n' <"$DATA/census1881.csv63.txt" | mmbits filter -c set)" 245
    mmbits list set | cmp - <(grep -oE '[0-9]+' "$DATA/census1881.csv68.txt" | sort -n)
}

# facts_hold FORM...: the answers are the same when each file has been through that filter.
facts_hold() {
    local file log=apache_access.log
    for file in "$DATA"/{ipsum.txt,*.log,*.cidr,domains_*.txt,census*.txt}; do
        "$@" <"$file" >"${file##*/}"
    done

    equal "$(mmbits occurs --min 1 --keys ip --field 1 ipsum.txt | wc -l)" 120430
    equal "$(mmbits occurs --min 1 --keys ip --field 1 $log | wc -l)" 1753
    equal "$(mmbits occurs --max 1 --keys ip --field 1 $log | wc -l)" 680
    equal "$(mmbits occurs --max 2 --keys ip --field 1 $log | wc -l)" 1004
    equal "$(mmbits top -n 3 --field 1 $log | cut -f 1 | xargs)" '482 364 357'
    equal "$(mmbits occurs --min 1 --field 7 $log | wc -l)" 1498
    equal "$(mmbits top -n 1 --field 7 $log)" $'807\t/favicon.ico'
    mmbits build --keys ip --field 1 --fpr 1e-9 -o ipsum ipsum.txt
    equal "$(mmbits filter -c --field 1 ipsum $log)" 32

    mmbits build --bitmap --keys ip -o google googlebot_ipv4.cidr
    equal "$(fact google count) $(mmbits filter -c --field 1 google $log)" '5056 539'
    mmbits build --bitmap --keys ip -o amazon amazon_ipv4.cidr
    equal "$(fact amazon count) $(mmbits filter -c --field 1 amazon $log)" '101845892 181'
    equal "$(mmbits filter -c --field 1 amazon ipsum.txt)" 3167
    refused IPv6 build --bitmap --keys ip -o six googlebot_ipv6.cidr

    equal "$(mmbits intersect domains_small.txt domains_large.txt | wc -l)" 7842
    equal "$(mmbits union domains_small.txt domains_large.txt | wc -l)" 75181
    equal "$(mmbits diff domains_small.txt domains_large.txt | wc -l)" 493
    equal "$(mmbits intersect --keys int --field all --delimiter , census* | wc -l)" 245
    equal "$(mmbits union --keys int --field all --delimiter , census* | wc -l)" 128168
}

@test "the facts hold for the files' gzip forms" {
    need_data
    work_in_memory
    facts_hold gzip -1
}

@test "the facts hold for the files' zstd forms" {
    need_data
    work_in_memory
    facts_hold zstd -1
}

@test "the facts hold for the files' xz forms" {
    need_data
    work_in_memory
    facts_hold xz -0
}

@test "the facts hold for the files' CRLF forms" {
    need_data
    work_in_memory
    facts_hold sed 's/$/\r/'
}
