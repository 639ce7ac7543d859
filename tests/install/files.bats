#!/usr/bin/env bats
# What `cmake --install` installs.

load common

@test "the installed command runs with the library beside it" {
    keys 1 1000 | gzip >keys.gz
    "$PREFIX/bin/mmbits" build -o set.mmb keys.gz
    equal "$(keys 999 1002 | "$PREFIX/bin/mmbits" filter set.mmb)" "$(keys 999 1000)"
    [[ $(ldd "$PREFIX/bin/mmbits" | awk '/libmmbits/ { print $3 }') -ef $PREFIX/lib/libmmbits.so ]]
}

@test "no installed text names the checkout or the build" {
    run -1 grep -rIF -e "$ROOT" -e "$BUILD" "$PREFIX"
}

@test "every file belongs to one of three components" {
    for component in runtime development command; do
        cmake --install "$BUILD" --prefix "$component" --component "mmbits_$component"
    done
    equal "$(files_under runtime)" "$(cd "$PREFIX" && printf '%s\n' lib/libmmbits.so.*)"
    equal "$(for part in *; do files_under "$part"; done | LC_ALL=C sort)" "$(files_under "$PREFIX")"
}

@test "both libraries define only names of their own" {
    nm --dynamic --defined-only "$PREFIX/lib/libmmbits.so" | awk '$2 != "A" { print $3 }' >shared
    nm --extern-only --defined-only "$PREFIX/lib/libmmbits.a" | awk 'NF == 3 { print $3 }' >static
    grep -q '^mmb_open@' shared
    grep -qx mmb_open static
    run -1 grep -v '^mmb_' shared
    run -1 grep -v '^mmb' static
}

@test "each header compiles alone as C11 and as C++17, and so do its _INIT macros" {
    for header in "$PREFIX"/include/mmbits/*.h; do
        echo "#include <mmbits/${header##*/}>" >use.c
        sed -nE 's/^#define (MMB_\w+)_INIT\b.*/\L\1 a_\1\E = \1_INIT;/p' "$header" | tee -a uses >>use.c
        for compiler in 'gcc -std=c11' 'g++ -std=c++17'; do
            $compiler -Wall -Wextra -Wpedantic -Wshadow -Werror -fsyntax-only -I "$PREFIX/include" use.c
        done
    done
    grep -q MMB_PARAMS_INIT uses
}

@test "man finds both pages, and formats them without a warning" {
    for page in mmbits libmmbits; do
        MANPATH=$PREFIX/share/man MANWIDTH=80 man --warnings "$page" >text 2>warnings
        grep -q "$page.*Bloom filters" text
        equal "$(<warnings)" ""
    done
}

@test "the man page has every command and option" {
    MANWIDTH=1000 LC_ALL=C man --local-file "$PREFIX/share/man/man1/mmbits.1" >text
    commands >names
    grep -qx 'ring add' names
    while read -ra command; do
        grep -qE "^   (\w.*, )?${command[*]}(,|$)" text || fail "no section on ${command[*]}"
        for option in $(options "${command[@]}"); do
            grep -qE -- "$option([^a-z-]|$)" text || fail "no word of $option"
        done
    done <names
}
