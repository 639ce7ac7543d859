# What must work on every system. Each takes a folder to work in, and compares what it makes there
# with what `make_references` made in an ordinary one.

kinds=('--capacity 30000' '--counting --capacity 30000' '--bitmap --span 0:2999999'
    '--tally --span 0:2999999' '--exact --keys int' --exact --static)

make_references() {
    local kind options
    seq 1 100 2000000 >old
    seq 2 100 1000000 >new
    for kind in "${!kinds[@]}"; do
        read -ra options <<<"${kinds[kind]}"
        mmbits build "${options[@]}" -o "both$kind" old new
    done
    mmbits ring init ring a b c
    mmbits ring add ring d
    mmbits ring split ring -o shards old
}

# builds_and_reads FOLDER
builds_and_reads() {
    local kind options
    for kind in "${!kinds[@]}"; do
        read -ra options <<<"${kinds[kind]}"
        mmbits build "${options[@]}" -o "$1/set$kind" <old
        try 0 build "${options[@]}" -o "$1/set$kind" old new
        enter cmp "$1/set$kind" "both$kind"
        try 0 verify "$1/set$kind"
        try 0 has "$1/set$kind" 101 102
        try 0 filter -c "$1/set$kind" new
        prints 10000
    done
    mmbits build --bitmap --span 0:2999999 -o "$1/new" new
    try 0 merge -o "$1/merged" "$1/new" "$1/set2"
    enter cmp "$1/merged" both2
    try 0 export --to roaring -o "$1/roaring" "$1/merged"
    try 0 import --exact -o "$1/imported" "$1/roaring"
    equal "$(fact "$1/imported" count)" 30000
    refused 'cut short' build --bitmap --span 0:2999999 -o "$1/merged" -e 1
    refused 'is empty' build --bitmap --span 0:2999999 -o "$1/merged" /dev/null
}

# changes_in_place FOLDER
changes_in_place() {
    try 0 create "$1/live" --bitmap --span 0:2999999
    refused 'exists' create "$1/live" --bitmap
    start dedup "$1/live"
    send 1
    receive 1
    try 0 add "$1/live" old
    equal "$(fact "$1/live" state) $(fact "$1/live" count)" 'live 20000'
    try 1 verify "$1/live"
    try 0 merge -o "$1/snapshot" "$1/live"
    refused 'live writers' build --bitmap --span 0:2999999 --wait 0 -o "$1/live" old
    kill_running
    equal "$(fact "$1/live" state) $(fact "$1/live" count)" 'abandoned 20000'
    try 0 add "$1/live" new
    enter cmp "$1/live" both2

    try 0 create "$1/growing"
    try 0 add "$1/growing" old new
    try 0 filter -c "$1/growing" old new
    prints 30000
}

# follows FOLDER
follows() {
    mmbits build --exact -o "$1/followed" -e before -e end
    start filter "$1/followed"
    send after before
    receive before
    try 0 build --exact -o "$1/followed" -e after -e end
    send before after
    receive after
    finish 0
    equal "$(<errors)" ''
}

# keeps_rings FOLDER
keeps_rings() {
    try 0 ring init "$1/ring" a b c
    refused 'exists' ring init "$1/ring" a
    try 0 ring add "$1/ring" d
    cmp <(mmbits ring locate "$1/ring" new) <(mmbits ring locate ring new)
    try 0 ring split "$1/ring" -o "$1/shards" <old
    enter diff --recursive "$1/shards" shards
}

# spills FOLDER
spills() {
    wide_keys 1 400000 >wide
    mmbits occurs -c --memory 32M --temp-dir "$1" --stats wide >counted 2>stats
    spilled
    equal "$(<counted)" 400000
    between "$(stat_of memory)" 1000000 1000000000
    try 0 build --exact --memory 32M -o "$1/wide" wide
    mmbits list "$1/wide" | cmp - wide
}

# has_no_drafts FOLDER
has_no_drafts() {
    [[ -z $(enter find "$1" -name '.*' ! -name .) ]]
}
