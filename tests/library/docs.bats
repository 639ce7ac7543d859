#!/usr/bin/env bats
# The examples in docs/ are compiled and run, and its links are followed.

load ../cli/common
load examples

check_page() {
    check_examples "$ROOT/docs/$1"
}

@test "the examples of the C API" {
    check_page c-api.md
}

@test "the examples of choosing a kind" {
    check_page choosing.md
}

@test "the examples of filters that grow" {
    check_page growing.md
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
