#!/usr/bin/env bats
# --column: CSV with a header.
# shellcheck disable=SC2154

load common
load jobs
load running

# gives TEXT NAME KEY...: the text, as printf's %b takes it, has these keys in that column.
gives() {
    printf %b "$1" >input
    try 0 top -n 100 --column "$2" input
    output=$(cut -f 2- <<<"$output")
    prints "${@:3}"
}

# rejects TEXT NAME PATTERN OPTION...
rejects() {
    printf %b "$1" >input
    refused "$3" top --column "$2" "${@:4}" input
}

@test "quoted fields may hold separators, newlines and doubled marks" {
    gives 'a,k\n"1,\n2",x\n"say ""hi""",y\n' k x y
    gives 'a,k\n1,"x,y"\n2, "p ""q""" \n3,"z"' k 'p "q"' x,y z
    gives 'k,a\r\n"x\r\ny",1\r\n' k x y
    gives 'a\tk\n5" disk\t3.5" x\n6" disk\ty\n' k '3.5" x' y
}

@test "the header decides between comma, semicolon and tab" {
    gives 'a,k\n1;2,x;y\n' k 'x;y'
    gives 'a, b, c;k\n1,5;x,y\n' k x,y
    gives '"a";"k"\n"1";"x"\n' k x
    gives 'a\tk\tb\n\tx,y;z\t\n' k 'x,y;z'
    gives 'sep=|\r\na|k\r\n1|x\r\n' k x
    gives '\xef\xbb\xbf"sep=;"\nk\nx,y\n' k x,y
    try 0 top --column k --delimiter '|' <<<$'a|k\n1|x,y'
    prints $'1\tx,y'
}

@test "the name may be in any letter case, with blanks around it" {
    gives '\xef\xbb\xbf"E-Mail",a\nx,1\n' e-mail x
    gives 'a,"  Größe Ä "\n1,x\n' ' GRÖßE ä' x
    gives 'a,caf\xe9\n1,x\n' $'CAF\xe9' x
}

@test "title rows, empty rows and empty cells are passed over" {
    gives 'Report\na,k\n\n1,x\n,\n"",""\n2,\n,,,,\n3,y\n' k x y
    gives 'Report;;\n"Made on\nMonday";;\n;;\na;k;b\n1;x;2\n' k x
    gives 'Made,2024-01-01\n\na,k\n1,x\n' k x
    gives '# a, b, c\nk\nx\n' k x
    gives ',k,\n0,x,\n1,y\n' k x y
    try 1 top --column k </dev/null
    try 1 top --column k <<<a,k
}

@test "a cell of data, or a title, is not taken for the header" {
    rejects 'address,type\n192.0.2.1,ip\n192.0.2.2,x\n' ip "'address', 'type'.*line 2"
    rejects 'type\nhost\nip\nx\n' ip "'type'.*line 3"
    rejects 'Email,\nid,email\n1,x\n' email 'input:2: .*more fields'
}

@test "an unknown name lists the columns, also of endless input" {
    rejects 'Report\nid;"Full name";mail\n1;a;b\n' email "no column 'email'.*'id', 'Full name', 'mail'$"
    rejects 'x;y\n1,5;2,5\n' z "'x', 'y'$"
    rejects 'a|b\n' b "'a\|b'.*--delimiter"
    rejects 'a,\033[2J\n' b 'x1b'
    rejects "$(seq -s , 1 5000)" b "'1', '2'.* and more"
    refused "'a', 'b'" top --column c < <(yes a,b 2>/dev/null)
}

@test "a name that is there twice is refused" {
    rejects 'Title\nid,x,ID\n1,2,3\n' id 'line 2 .*twice.* 1 and 3'
    gives 'x,k,x\n1,a,2\n' k a
}

@test "a faulty row is named by its line, counting titles and quoted newlines" {
    local above='Title\n\na,k,b\n"1\n2",3,4\n'
    rejects "${above}5\n" k 'input:6: .*fewer fields'
    rejects "${above}5,6" k 'input:6: .*fewer fields'
    rejects "${above}5,6,7,8\n" k 'input:6: .*more fields'
    rejects "${above}5,\"6\"7,8\n" k 'input:6: text follows'
    rejects "${above}5,6\r7,8\n" k 'input:6: .*carriage return'
    rejects "${above}5,x,7\n" k "input:6: 'x'" --keys int
    printf %b "${above}5\n5,\"6\"7,8\n5,3,7\n" >input
    try 0 top --column k --skip-invalid input
    prints $'2\t3'
    says '2 invalid rows'
}

@test "an unclosed quote cannot be skipped, since it hides the rows after it" {
    rejects 'a,k\n1,x\n2,"y\n3,z\n' k 'input:3: .*not closed' --skip-invalid
    rejects 'a,k\nshort\n2,"y\n3,z\n4,"w"\n' k 'input:3: .*not closed' --skip-invalid
    rejects 'a,"k\n1,x\n' k 'quotation mark'
    refused 'input:2: .*4.* MiB.*never closed' top --column k < <(
        printf 'a,k\n1,"x\n' && yes 2,y 2>/dev/null
    )
}

@test "an integer as a spreadsheet spells it is named, never misread" {
    rejects 'k,a\n"1,234",x\n' k "input:2: '1,234'.*thousands" --keys int
    rejects 'k;a\n1.234;x\n' k "input:2: '1.234'.*thousands" --keys int
    rejects 'k,a\n1.2E+11,x\n' k "input:2: '1.2E\+11'.*scientific" --keys int
    for text in 'k,a\n1,234,x\n' 'k,a\n1,234,\n' 'k\n1,234\n'; do
        rejects "$text" k 'input:2: .*more fields.*thousands' --keys int
    done
    refused thousands build --bitmap -o set <<<1,234
    refused scientific build --bitmap -o set <<<1.2E+11
}

@test "with numeric keys a short row may be a comment, but a whole one is data" {
    try 0 occurs --min 1 --keys int --column k <<<$'a,k\n#12,5\n# the end'
    prints 5
}

@test "bytes keys keep their blanks" {
    try 0 top --keys bytes --column k <<<$'a,k\n1, x \n"2", x \n3," x "'
    prints $'3\t x '
}

@test "filter and dedup print the header once, and whole records unchanged" {
    printf 'Title\r\na,k\r\n"1\r\n""2""", x\r\n3,y\r\n4,x' >input
    mmbits build -o set -e x
    mmbits filter --column k set input input |
        cmp - <(printf 'a,k\r\n' && printf '"1\r\n""2""", x\r\n4,x\n%.0s' 1 2)
    mmbits filter -v --column k set input | cmp - <(printf 'a,k\r\n3,y\r\n')
    try 0 filter -c --column k set input
    prints 2
    try 1 filter --column k set <<<$'a,k\n1,z'
    prints a,k
    mmbits create --capacity 100 seen
    mmbits dedup --column k seen input input | cmp - <(printf 'a,k\r\n"1\r\n""2""", x\r\n3,y\r\n')
}

@test "each input has its own header, and records are never printed under another" {
    printf 'a,k\n1,x\n' >first
    printf 'K;b;a\ny;2;3\n' | iconv --to-code=UTF-16 | gzip >second
    mmbits build --column k -o set first second
    mmbits build -o expected -e x -e y
    cmp set expected
    try 0 filter --count --column k set first second
    prints 2
    for other in 'k,a\ny,2' 'a;k\n2;y' 'a,k,b\n2,y,3' 'b,k\n2,y'; do
        printf '%b\n' "$other" >second
        try 2 filter --column k set first second
        prints a,k 1,x
        says 'second: its header differs'
    done

    mmbits ring init ring node
    refused 'header differs' ring split ring -o shards --column k first second
    [[ ! -e shards ]]
}

@test "dedup adds no key from under another header, however many blocks follow it" {
    printf 'a,k\n1,x\n' >first
    { echo k,a && seq --format '%.0f,0' 300000; } >second
    mmbits create --capacity 1M seen
    try 2 dedup --column k seen first second
    prints a,k 1,x
    equal "$(fact seen count)" 1
}

@test "headers that differ only in quotes, letter case and line ending are the same" {
    printf 'a,k\n1,x\n' >first
    printf '"A", "k"\r\n2,y\n' >second
    mmbits build -o set -e x -e y
    try 0 filter --column k set first second
    prints a,k 1,x 2,y
    equal "$stderr" ""
}

@test "a repeat of the header is passed over, unless it is a lone name" {
    gives 'a,k\n1,x\n\xef\xbb\xbfa,k\r\n2,y\na,k' k x y
    gives '\xef\xbb\xbf"a\nb";"k"\r\n1;x\r\n"a\nb";"k"\n' k x
    gives 'a,k\nb,k\na,kk\n' k k kk
    gives 'k\nx\nk\n' k k x
    rejects 'a,k\na,k\n1,x\n' k "input:3: 'x'" --keys int
    { seq -s , 1000 && seq -s , 2 1001; } >wide
    try 0 top --column 1000 < <(cat wide wide)
    prints $'2\t1001'
    mmbits build --bitmap -o set -e 1
    printf 'a,k\nx,1\ny,2\n' | gzip >part
    try 0 filter -v --column k set < <(cat part part)
    prints a,k y,2 y,2
}

@test "ring split starts every file with the header" {
    mmbits ring init ring a b c
    printf 'Title\nn,k\n"1\n2",x\n' >input
    mmbits ring split ring -o shards --column k input input
    local owner node
    owner=$(mmbits ring locate ring --column k input | cut -f 1)
    for node in a b c; do
        [[ $node == "$owner" ]] || equal "$(<shards/$node)" n,k
    done
    equal "$(<"shards/$owner")" $'n,k\n"1\n2",x\n"1\n2",x'
}

@test "records are passed on when a pipe pauses, but not halves of them" {
    mmbits build -o set -e x
    start filter --column k set
    send Title k,a x,1 'x,"2'
    receive k,a
    receive x,1
    send '3"'
    receive 'x,"2'
    receive '3"'
    finish 0
}

@test "a large input with quoted newlines is cut only between records" {
    { echo note,k && seq 1 300000 | sed 's/.*/"a ""&"",\n7,&\n",&/'; } >input
    within_32m occurs --max 1 --keys int --column k input >once
    seq 1 300000 | cmp - once
    mmbits build --bitmap -o set once
    mmbits filter --column k set < <(cat input) | cmp - input
    echo short >>input
    refused input:900002: top --column k input
}

@test "long records fit the budget, and a longer one names a budget that takes it" {
    for letter in {a..z}; do
        printf '"%s"\n' "$(head -c 520000 /dev/zero | tr '\0' "$letter")"
    done >records
    within_32m occurs --max 1 --column k < <(echo k && cat records) >once
    sort once | cmp - <(tr -d '"' <records)
    printf 'k,a\nx,%04000000d\n' 1 >input
    refused 'input:2: .*--memory 256M' top --column k --memory 32M input
    try 0 top --column k --memory 256M input
}

@test "--column excludes the other ways to choose a key" {
    refused '--column.*--field' top --column k --field 1 </dev/null
    refused '--column.*--binary' top --column k --binary u32le </dev/null
    refused 'name of a column' top --column ' ' </dev/null
}
