#!/usr/bin/env bats
# The examples in docs/ are compiled and run. A fenced `output` block gives what the one before it
# prints, and only examples that have one are run.

load ../cli/common

# Writes each such example of a page to N.c or N.sh, and its output to N.out.
extract() {
    awk '/^```(c|sh)$/ { language = substr($0, 4); text = ""; inside = 1; next }
         /^```output$/ { n++; printf "%s", text > (n "." language); text = ""; inside = 2; next }
         /^```$/ { if (inside == 2) printf "%s", text > (n ".out"); inside = 0; next }
         inside { text = text $0 "\n" }' "$1"
}

compile() {
    local compiler sanitizers
    compiler=$(sed -n 's/^CMAKE_C_COMPILER:[A-Z]*=//p' "$BUILD/CMakeCache.txt")
    sanitizers=$(sed -n 's/^MMBITS_SANITIZE:STRING=//p' "$BUILD/CMakeCache.txt")
    "$compiler" -Wall -Wextra -Werror ${sanitizers:+"-fsanitize=$sanitizers"} "$1" -o example \
        -I "$ROOT/libmmbits/include" -L "$BUILD/lib" -Wl,-rpath,"$BUILD/lib" -lmmbits
}

check_page() {
    extract "$ROOT/docs/$1"
    local n
    for ((n = 1; ; n++)); do
        if [[ -f $n.c ]]; then
            compile "$n.c"
            ./example >actual
        elif [[ -f $n.sh ]]; then
            bash -e "$n.sh" >actual
        else
            break
        fi
        diff "$n.out" actual
    done
    ((n > 1))
}

@test "the examples of the C API" {
    check_page c-api.md
}

@test "the examples of choosing a kind" {
    check_page choosing.md
}

@test "the recipes" {
    check_page recipes.md
}

@test "the examples of input" {
    check_page input.md
}

@test "the examples of other tools' files" {
    check_page other-formats.md
}

@test "the examples of sharing" {
    check_page sharing.md
}

@test "the examples of inspecting and merging" {
    LC_ALL=C.UTF-8 COLUMNS=80 check_page inspecting.md
}

@test "the examples of jobs on big inputs" {
    check_page big-jobs.md
}

@test "the examples of rings" {
    LC_ALL=C.UTF-8 COLUMNS=80 check_page ring.md
}

@test "the README links to every page" {
    for page in "$ROOT"/docs/*.md; do
        grep -qF "(docs/${page##*/})" "$ROOT/README.md" || fail "no link to $page"
    done
}

@test "every link leads to a file, and to a heading in it" {
    grep -oP '\]\(\K(?!https?:)[^)]+' "$ROOT/README.md" "$ROOT"/docs/*.md >links
    while IFS=':#' read -r page path anchor; do
        target=${page%/*}/${path:-${page##*/}}
        [[ -e $target ]] || fail "$page: no $path"
        [[ -z $anchor ]] ||
            sed -n 's/^##* //p' "$target" | tr -cd '[:alnum:] _\n-' | tr ' ' - | grep -qix -- "$anchor" ||
            fail "$page: no $path#$anchor"
    done <links
}
