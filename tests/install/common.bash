# Each file of tests gets its own installation in $PREFIX, and finds mmbits there.

load ../cli/common

PREFIX=$BATS_FILE_TMPDIR/prefix
PATH=$PREFIX/bin:${PATH//"$BUILD/bin:"/}
export PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig

# The move shows up any path that was fixed when installing.
install_into_prefix() {
    cmake --install "$BUILD" --prefix "$BATS_FILE_TMPDIR/elsewhere"
    mv "$BATS_FILE_TMPDIR/elsewhere" "$PREFIX"
}

setup_file() {
    install_into_prefix
}

files_under() {
    find "$1" ! -type d -printf '%P\n' | LC_ALL=C sort
}

# Every command that can run, by its full name, such as "ring add".
commands() {
    local name
    for name in $(mmbits "$@" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'); do
        commands "$@" "$name" | grep . || echo "${*:+$* }$name"
    done
}

# options WORD...: the long options of a command.
options() {
    mmbits "$@" --help | grep -oP '^ +(-., )?\K--[a-z-]+'
}
