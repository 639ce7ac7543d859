#!/usr/bin/env bats
# A program outside the checkout links the library in each documented way, and does the main job.
# pkg-config's output is meant to be split into words:
# shellcheck disable=SC2046

load common

CONSUMER=$BATS_FILE_TMPDIR/consumer

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp -r "$BATS_TEST_DIRNAME/consumer/." "$CONSUMER"
    mmbits ring init nodes.ring alpha beta
}

does_the_job() {
    rm -f set.mmb
    equal "$("$1")" "1 0"
    try 1 has set.mmb member non-member
    prints $'maybe\tmember' $'no\tnon-member'
}

needed_mmbits() {
    objdump --private-headers "$1" | awk '$1 == "NEEDED" && /mmbits/ { print $2 }'
}

build_consumer() {
    cmake -S "$CONSUMER" -B build --log-level=WARNING "$@"
    cmake --build build --parallel "$(nproc)"
    does_the_job build/with_shared
    does_the_job build/with_static
    equal "$(needed_mmbits build/with_shared)" libmmbits.so.0
    equal "$(needed_mmbits build/with_static)" ""
}

@test "pkg-config links the shared library from C and C++, and needs no other package" {
    for compiler in gcc g++; do
        "$compiler" "$CONSUMER/main.c" -o program -Wl,-rpath,"$PREFIX/lib" \
            $(PKG_CONFIG_LIBDIR='' pkg-config --cflags --libs mmbits)
        does_the_job ./program
        equal "$(needed_mmbits program)" libmmbits.so.0
    done
    [[ $(mmbits --version) == "mmbits $(pkg-config --modversion mmbits) "* ]]
}

@test "pkg-config links a static program" {
    gcc -static "$CONSUMER/main.c" -o program $(pkg-config --static --cflags --libs mmbits)
    does_the_job ./program
}

@test "find_package gives both libraries" {
    build_consumer -DCMAKE_PREFIX_PATH="$PREFIX"
}

@test "FetchContent gives both libraries, from their own dependencies, and leaves the parent alone" {
    # A repository of the files as they are now, committed or not.
    git init --quiet --bare --initial-branch=main mmbits.git
    git --git-dir=mmbits.git --work-tree="$ROOT" add --all
    git --git-dir=mmbits.git --work-tree="$ROOT" -c user.name=test -c user.email= \
        commit --quiet --no-gpg-sign --message=Snapshot
    mkdir packages
    for package in libxxhash lmdb libmd libmurmurhash; do
        cp "$(pkg-config --variable=pcfiledir "$package")/$package.pc" packages
    done

    PKG_CONFIG_PATH='' PKG_CONFIG_LIBDIR=$PWD/packages \
        build_consumer -G 'Unix Makefiles' -DREPOSITORY="file://$PWD/mmbits.git"

    grep -x 'CMAKE_BUILD_TYPE:STRING=' build/CMakeCache.txt
    run -1 grep -E '^(CPACK_|CMAKE_INSTALL_LIBDIR|MMBITS_CSV)' build/CMakeCache.txt
    run -1 grep -E '^C_(FLAGS|DEFINES) = .*[^ ]' build/CMakeFiles/with_static.dir/flags.make
    [[ ! -e build/compile_commands.json ]]
    cmake --install build --prefix installed
    equal "$(files_under installed)" bin/with_static
}
