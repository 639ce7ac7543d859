#!/usr/bin/env bats
# Making and changing rings, and asking them about keys.
# `run` sets these variables:
# shellcheck disable=SC2154

load ring

INTEROP=$ROOT/../shared/interop/ring

teardown() {
    [[ -n ${public:-} ]] || return 0
    chmod u+w "$public"
    rm -rf "$public"
}

# init_case CASE SCHEME: makes CASE.ring of that case's nodes, and lists its keys in CASE.keys.
init_case() {
    local nodes
    mapfile -t nodes < <(tail -n +2 "$INTEROP/$1.nodes.tsv" | tr '\t' =)
    mmbits ring init "$1.ring" --scheme "$2" "${nodes[@]}"
    tail -n +2 "$INTEROP/$1.keys.tsv" | cut -f 1 >"$1.keys"
}

# matches_interop SCHEME COLUMN
matches_interop() {
    local file name
    for file in "$INTEROP"/*.keys.tsv; do
        name=$(basename "$file" .keys.tsv)
        init_case "$name" "$1"
        [[ -s $name.keys ]]
        mmbits ring locate "$name.ring" "$name.keys" >actual
        tail -n +2 "$file" | cut -f "$2" | paste - "$name.keys" | diff - actual
    done
}

# harmless PATTERN ARGUMENT...: `ring ARGUMENT...` is refused, and the folder is as it was.
harmless() {
    local before
    before=$(ls -A && find . -type f -exec cksum {} +)
    refused "$1" ring "${@:2}" && equal "$(ls -A && find . -type f -exec cksum {} +)" "$before"
}

@test "ketama gives libmemcached's answers" {
    need_shared interop/ring
    matches_interop ketama 2
}

@test "twemproxy gives that program's answers" {
    need_shared interop/ring
    matches_interop twemproxy 3
}

@test "when one of two nodes on a point is removed, the other has the point" {
    need_shared interop/ring
    pair=(127.1.98.147:11211 127.1.103.118:11211)
    for scheme in ketama twemproxy; do
        for gone in 0 1; do
            kept=${pair[1 - gone]}
            rm -f tie-ab.ring never.ring
            init_case tie-ab "$scheme"
            mmbits ring remove tie-ab.ring "${pair[gone]}"
            mmbits ring init never.ring --scheme "$scheme" "$kept" 127.1.9.1:11211
            equal "$(owners tie-ab.ring tie-ab.keys)" "$(owners never.ring tie-ab.keys)"
            mmbits ring moves tie-ab.ring 1 2 tie-ab.keys | cut -f 1 >losers
            run -1 grep -vxF "${pair[gone]}" losers
            owners tie-ab.ring tie-ab.keys | grep -qxF "$kept"
        done
    done
}

@test "the order of the nodes does not matter to a balanced ring" {
    keys 1 20000 >input
    mmbits ring init one a b=2 c d=5
    mmbits ring init other d=5 c a b=2
    cmp <(mmbits ring locate one input) <(mmbits ring locate other input)
    equal "$(owners one input | sort -u | xargs)" "a b c d"
}

@test "a change prints its version and the share that moves" {
    mmbits ring init ring a b c
    try 0 ring add ring d
    prints "version 2 moves 25.00% of the keys"
    try 0 ring set ring a=5
    prints "version 3 moves 37.50% of the keys"
    try 0 ring remove ring b c
    prints "version 4 moves 25.00% of the keys"
    equal "$(shown ring '[.nodes[] | [.name, .weight]]')" '[["a",5],["d",1]]'
    folder_holds ring
}

@test "--dry-run says the same and stores nothing" {
    mmbits ring init ring a b c d
    cp ring before
    try 0 ring add --dry-run ring e=4
    prints "version 2 would move 50.00% of the keys"
    try 0 ring set --dry-run ring a=3
    prints "version 2 would move 25.00% of the keys"
    try 0 ring remove --dry-run ring a
    prints "version 2 would move 25.00% of the keys"
    cmp ring before
}

@test "changes from several processes at once all take effect" {
    mmbits ring init ring first
    seq 24 | xargs -P 12 -I N mmbits ring add ring node-N >reports
    equal "$(cut -d ' ' -f 2 reports | sort -n)" "$(seq 2 25)"
    equal "$(fact ring node_count)" 25
    try 0 verify ring
}

@test "a weight is decimal, whole and within its limit" {
    mmbits ring init ring a=010 b=1000
    equal "$(shown ring '[.nodes[].weight]')" '[10,1000]'
    for weight in 0 -1 +1 1.5 2.0 1e3 1K 0x10 ' 1' '' x 1=2 1000001 4294967297; do
        harmless 'weight.*1 to 1000000' init new "c=$weight"
        harmless 'weight.*1 to 1000000' add ring "c=$weight"
        harmless 'weight.*1 to 1000000' set ring "a=$weight"
    done
    harmless 'no weight' set ring a
    harmless 'only its name' remove ring a=10
    harmless 'weight' add ring c=1 d=1000000
}

@test "a bad name is refused" {
    mmbits ring init ring a
    for name in '' =2 x/y x,y $'x\ty' $'x\ny' $'\e[2J' $'\xff' . .. ' x' "$(printf '%0256d' 0)"; do
        harmless 'node name' init new "$name"
        harmless 'node name' add ring fine "$name"
    done
}

@test "duplicate and unknown nodes, and an empty ring, are refused" {
    mmbits ring init ring a b
    harmless "'c' is named twice" init new c d c=2
    harmless "'c' is named twice" add ring c c
    harmless "'b' is already in" add ring c b
    harmless "'c' is not in" set ring a=2 c=2
    harmless "'c' is not in" remove ring a c
    harmless 'would be empty' remove ring a b
    harmless 'missing operand.*NODE' init new
    harmless 'exists already' init ring c
}

@test "more nodes than the limit are refused" {
    harmless 'limit of 10000' init ring n{0..10000}
    mmbits ring init ring n{1..10000}
    harmless 'limit of 10000' add ring n0
}

@test "more replicas than nodes, and versions that do not exist, are refused" {
    mmbits ring init ring a b
    harmless '3 replicas.* has 2' locate ring --replicas 3 /dev/null
    harmless 'invalid --replicas' locate ring --replicas 0 -e key
    harmless 'no version 2' locate ring --at 2 -e key
    harmless 'invalid --at' show ring --at 0
    harmless 'no version 2' moves ring 1 2 -e key
    harmless 'invalid OLD' moves ring 0 1 -e key
    harmless 'no version 2' split ring --at 2 -o shards -e key
}

@test "an option of another scheme is refused, not ignored" {
    harmless 'no virtual nodes' init ring a --vnodes 10
    harmless 'exact bytes' init ring a --scheme ketama --keys int
    harmless 'exact bytes' init ring a --scheme twemproxy --ignore-case
    harmless 'only text' init ring a --keys int --ignore-case
    harmless 'invalid --vnodes' init ring a --scheme ketama --vnodes 0
    harmless 'invalid --scheme' init ring a --scheme modulo
}

@test "a file that is truncated or not a ring is refused by every command" {
    mmbits ring init ring a b
    head -c 20000 ring >short
    keys 1 5000 >text
    mmbits build -o set text
    touch empty
    for case in short:truncated 'text:not a ring' 'set:is a set' empty:empty 'absent:no such'; do
        file=${case%:*}
        cause="$file.*${case#*:}"
        harmless "$cause" add "$file" c
        harmless "$cause" set "$file" a=2
        harmless "$cause" remove "$file" a
        harmless "$cause" locate "$file" -e key
        harmless "$cause" moves "$file" 1 1 -e key
        harmless "$cause" split "$file" -o shards -e key
        harmless "$cause" show "$file"
        harmless "$cause" log "$file"
    done
}

@test "a ring is neither a set nor a list of keys" {
    mmbits ring init ring a b
    refused 'ring.*not a set' has ring key
    refused 'ring.*not a set' add ring -e key
    refused 'is an mmbits ring' build -o set ring
    refused 'is an mmbits ring' ring locate ring ring
    refused 'is an mmbits ring' top <ring
    folder_holds ring
}

@test "an ordinary user reads a ring in a read-only folder" {
    # The test's own folder is closed to other users.
    public=$(mktemp --directory)
    cd "$public"
    cp "$BUILD/bin/mmbits" "$BUILD"/lib/libmmbits.so.* .
    mmbits ring init ring a b
    expected=$(mmbits ring locate ring -e key)
    chmod -R a=rX .
    # shellcheck disable=SC2317 # `try` calls it.
    mmbits() {
        local become=()
        ((EUID != 0)) || become=(setpriv --reuid=65534 --regid=65534 --clear-groups)
        LD_LIBRARY_PATH=$PWD "${become[@]}" ./mmbits "$@"
    }
    try 0 ring locate ring -e key
    prints "$expected"
    for command in 'ring show' 'ring log' info verify dump; do
        read -ra words <<<"$command"
        try 0 "${words[@]}" ring
    done
    try 0 ring add --dry-run ring c
    harmless 'ring.*permission denied' add ring c
    harmless 'shards.*permission denied' split ring -o shards -e key
}

@test "locate keeps the input's order on any number of threads" {
    keys 1 400000 >input
    mmbits ring init ring n{1..7}
    mmbits ring locate ring --threads 1 input >one
    mmbits ring locate ring --threads 4 input | cmp - one
    cut -f 2 one | cmp - input
}

@test "replicas are distinct and begin with the owner" {
    keys 1 1000 >input
    for scheme in balanced ketama; do
        mmbits ring init "$scheme" --scheme "$scheme" n{1..40}
        owners "$scheme" --replicas 40 input >all
        equal "$(awk -F , '{ split("", seen); n = 0; for (i = 1; i <= NF; i++) n += !seen[$i]++
                             print NF, n }' all | uniq -c | xargs)" "1000 40 40"
        equal "$(cut -d , -f 1-3 all)" "$(owners "$scheme" --replicas 3 input)"
        equal "$(cut -d , -f 1 all)" "$(owners "$scheme" input)"
    done
}

@test "--at answers as the ring did, and moves lists just the difference" {
    keys 1 5000 >input
    for scheme in balanced ketama twemproxy; do
        mmbits ring init "$scheme" --scheme "$scheme" b c d
        mmbits ring locate "$scheme" input >before
        # These give b, c and d other numbers.
        mmbits ring add "$scheme" a
        mmbits ring remove "$scheme" c
        mmbits ring locate "$scheme" --at 1 input | cmp - before
        mmbits ring locate "$scheme" input | paste <(cut -f 1 before) - | awk '$1 != $2' >expected
        between "$(wc -l <expected)" 1000 4000
        mmbits ring moves "$scheme" 1 3 input | diff expected -
        try 0 ring moves "$scheme" 2 2 input
        prints ""
    done
}

@test "the key rule says which spellings share an owner" {
    mmbits ring init text --ignore-case n{1..100}
    equal "$(owners text -e ' HOST ' -e Host -e host | uniq | wc -l)" 1
    mmbits ring init ip --keys ip n{1..100}
    equal "$(owners ip -e 1.2.3.4 -e ::ffff:1.2.3.4 | uniq | wc -l)" 1
    mmbits ring init int --keys int n{1..100}
    owner=$(owners int -e 7)
    try 0 ring locate int <<<$' 007 # seven\r'
    prints "$owner"$'\t007'
    try 0 ring locate int --binary u32le < <(unhex 07000000)
    prints "$owner"$'\t7'
    refused 'binary u32le needs' ring locate text --binary u32le /dev/null
}

@test "locate takes its keys from fields" {
    mmbits ring init ring only
    try 0 ring locate ring --field 2 --delimiter , <<<$'1,x\n2,\n3,y'
    prints $'only\tx' $'only\ty'
    try 0 ring locate ring --field all <<<'x y'
    prints $'only\tx' $'only\ty'
}

@test "an invalid key stops locate and moves, unless it is to be skipped" {
    mmbits ring init ring --keys int a
    mmbits ring add ring b
    mmbits ring remove ring a
    printf '%s\n' 1 x 3 y >input
    try 2 ring locate ring input
    prints $'b\t1'
    says "input:2: .*'x'"
    try 0 ring locate ring --at 2 --replicas 2 --skip-invalid input
    equal "$(cut -f 2 <<<"$output" | xargs)" "1 3"
    says 'skipped 2 invalid lines'
    try 2 ring moves ring 1 3 input
    prints $'a\tb\t1'
    try 0 ring moves ring 1 3 --skip-invalid input
    prints $'a\tb\t1' $'a\tb\t3'
}

@test "the ring commands have help, and name their mistakes" {
    try 0 ring --help
    overview=$output
    try 0 help ring
    prints "$overview"
    for command in init add set remove locate moves split show log; do
        grep -q "^  $command " <<<"$overview"
        try 0 ring "$command" --help
        [[ $output == "Usage: mmbits ring $command RING"* ]]
        equal "$(mmbits help ring "$command")" "$output"
        refused "usage: mmbits ring $command" ring "$command"
        refused "see 'mmbits ring $command --help'" ring "$command" --frobnicate
    done
    refused "missing command.*'mmbits ring --help'" ring
    refused "unknown command 'frobnicate'.*'mmbits ring --help'" ring frobnicate
}
