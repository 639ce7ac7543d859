#!/usr/bin/env bats
# Programs that follow 0.1.0's README, docs, man pages and headers work with this build.

load common
load ../library/examples

SOURCE=$RELEASE/source
PAGES=(big-jobs c-api choosing input inspecting other-formats recipes ring sharing)
# CHANGELOG.md has the reason: a removed node's key now goes to its second replica.
CHANGED_OUTPUT='s/^gamma gamma gamma beta$/beta gamma gamma beta/'
export LC_ALL=C.UTF-8 COLUMNS=80

need_python() {
    [[ $(configured MMBITS_PYTHON) == ON ]] || skip "this build has no Python module"
}

# check_pages TREE PAGE...: runs each page of 0.1.0 in a folder of its own, with TREE's headers.
check_pages() {
    local page
    for page in "${@:2}"; do
        echo "docs/$page.md"
        mkdir "$page"
        cd "$page" || return
        sed "$CHANGED_OUTPUT" "$SOURCE/docs/$page.md" >../page.md
        check_examples "$(realpath ../page.md)" "$1"
        cd ..
        rm -r "$page"
    done
}

# fenced LANGUAGE N: the README's Nth block in that language.
fenced() {
    awk -v fence='```'"$1" -v wanted="$2" \
        '/^```/ { inside = $0 == fence && ++n == wanted; next } inside' "$SOURCE/README.md"
}

# man_examples PAGE: the displays under its EXAMPLES.
man_examples() {
    sed -n '/^\.Sh EXAMPLES/,/^\.Sh SEE/ { /^\.Bd/,/^\.Ed/ { /^\./d; s/\\e/\\/g; p } }' "$SOURCE/$1"
}

# The files that the README and mmbits(1) speak of.
make_inputs() {
    printf '%s\n' https://example.org/ https://example.org/a >urls.txt
    gzip --keep urls.txt
    printf '%s\n' https://example.org/a https://example.org/b https://example.org/b >links.txt
    printf '%s\n' name,email Ann,ann@example.org Bo,bo@example.org >customers.csv
    gzip <customers.csv >reports.csv.gz
    echo ANN@example.org >opted-out.txt
    echo 192.0.2.0/25 | tee networks.txt >a.cidr
    echo 192.0.2.64-192.0.2.200 >b.cidr
    printf '%s\n' '192.0.2.7 GET /' '198.51.100.1 GET /a' '198.51.100.1 GET /b' >access.log
    printf '%s\n' red green >monday.txt
    printf '%s\n' green blue >tuesday.txt
}

# run_script TEXT: runs it with stand-ins for `tail -f` and for the user's own programs.
run_script() {
    cat >script <<'END'
tail() { cat "$2"; }
discover() { cat links.txt; }
fetch() { sed 's/^/fetch /'; }
END
    echo "$1" >>script
    run -0 --separate-stderr bash -e -o pipefail script
}

@test "the library has 0.1.0's name, and each of its symbols at the same version" {
    need_release
    interface() {
        readelf --dynamic "$1/lib/libmmbits.so" | grep -o 'soname: .*'
        nm --dynamic --defined-only "$1/lib/libmmbits.so" | awk '{ sub(/@@/, "@"); print $NF }'
    }
    interface "$RELEASE" | sort >released
    grep -q '^mmb_open\b' released
    equal "$(interface "$BUILD" | sort | comm -23 released -)" ""
}

@test "the examples of the docs, with 0.1.0's headers" {
    need_release
    check_pages "$SOURCE" "${PAGES[@]}"
}

@test "the pages that have C examples, with the current headers" {
    need_release
    mapfile -t pages < <(grep -lx '```c' "$SOURCE"/docs/*.md | xargs -d '\n' basename -s .md)
    ((${#pages[@]} > 0))
    check_pages "$ROOT" "${pages[@]}"
}

@test "0.1.0's command runs the examples on the current library, without being linked again" {
    need_release
    ! is_sanitized || skip "0.1.0's command is not built with sanitizers"
    export LD_LIBRARY_PATH=$BUILD/lib
    ldd "$RELEASE/bin/mmbits" | grep -F "$BUILD/lib/libmmbits.so"
    old check_pages "$SOURCE" "${PAGES[@]}"
}

@test "the Python examples" {
    need_release
    need_python
    check_pages "$SOURCE" python
}

@test "the Spark example" {
    need_release
    need_python
    [[ ${MMBITS_SLOW_TESTS:-} == true ]] || skip "it is slow; tests/run --all runs it"
    SPARK_LOCAL_IP=127.0.0.1 PYSPARK_PYTHON=$(configured Python_EXECUTABLE) \
        check_pages "$SOURCE" spark
}

@test "the README's commands" {
    need_release
    make_inputs
    run_script "$(fenced sh 2)"
    shows '^kind: +bloom' '^state: +sealed'
    # What `info` prints for people depends on the disk.
    output=$(sed '/^kind:/,/^seen.mmb: ok$/ { /^seen.mmb: ok$/!d }' <<<"$output")
    prints $'maybe\thttps://example.org/' \
        https://example.org/b https://example.org/b \
        '192.0.2.7 GET /' \
        https://example.org/a https://example.org/b \
        $'2\t198.51.100.1' $'1\t192.0.2.7' \
        green \
        $'alpha\thttps://example.org/' $'beta\thttps://example.org/a' \
        'seen.mmb: ok'
    try 0 has spam.mmb ann@example.org bo@example.org
}

@test "the README's Python" {
    need_release
    need_python
    mmbits build -o seen.mmb -e https://example.org/
    fenced python 1 >example.py
    equal "$(built_python example.py)" True
}

@test "the examples of mmbits(1)" {
    need_release
    make_inputs
    seq --format 'https://example.org/%.0f' 4 >>urls.txt
    run_script "$(man_examples tools/mmbits.1)"
    prints '192.0.2.7 GET /' \
        $'maybe\thttps://example.org/' \
        name,email Bo,bo@example.org \
        192.0.2.0-192.0.2.200 \
        'fetch https://example.org/a' 'fetch https://example.org/b' \
        $'2\t198.51.100.1' $'1\t192.0.2.7' \
        green \
        'version 2 moves 25.00% of the keys' \
        $'a\td\thttps://example.org/a' $'b\td\thttps://example.org/3' $'a\td\thttps://example.org/4'
    equal "$(sort shards/{a,b,c})" "$(sort urls.txt)"
}

@test "the example of libmmbits(3), with either headers" {
    need_release
    mmbits build --bitmap --keys ip -o blocked.mmb -e 192.0.2.0/24
    printf '%s\n' '#include <mmbits/mmbits.h>' '#include <stdio.h>' 'int main(void) {' \
        "$(man_examples libmmbits/libmmbits.3)" '}' >example.c
    for tree in "$SOURCE" "$ROOT"; do
        compile example.c "$tree"
        run -0 ./example
        prints blocked
    done
}
