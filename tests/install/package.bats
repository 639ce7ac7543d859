#!/usr/bin/env bats
# dpkg installs the Debian package in a mount namespace, where the checkout is out of reach, and the
# documented examples run there. Scripts for that namespace are in single quotes:
# shellcheck disable=SC2016

load common
load ../library/examples

setup_file() {
    install_into_prefix
    cpack --config "$BUILD/CPackConfig.cmake" -B "$BATS_FILE_TMPDIR"
    PACKAGE=$(echo "$BATS_FILE_TMPDIR"/mmbits_*.deb)
    export PACKAGE
}

teardown() {
    [[ -z ${namespace:-} ]] || kill "$namespace"
}

# inside COMMAND...: runs it in the namespace, with none of the test's environment.
inside() {
    nsenter --target "$namespace" --mount \
        env --ignore-environment --chdir="$PWD" PATH=/usr/sbin:/usr/bin:/sbin:/bin "$@"
}

install_package() {
    local reply
    # In a user namespace, an overlay cannot take changes to root's folders.
    ((EUID == 0)) || skip "installing needs root"
    reply=$(unshare --mount true 2>&1) || skip "the kernel refuses a mount namespace: $reply"

    mkdir ../layers
    read -r reply < <(
        exec unshare --mount "$BATS_TEST_DIRNAME/private-system" ../layers "$BUILD" "$ROOT" 2>&1 3>&-
    )
    [[ $reply != mount:* ]] || skip "the kernel refuses the mounts: $reply"
    equal "$reply" ready
    namespace=$!

    # This also proves that dpkg will not run on the real system.
    run -0 inside find "$ROOT" -mindepth 1
    prints ""
    inside dpkg --install "$PACKAGE"
}

# The files that the README speaks of.
make_inputs() {
    printf '%s\n' https://example.org/ https://example.org/a >urls.txt
    printf '%s\n' https://example.org/a https://example.org/b https://example.org/b >links.txt
    printf '%s\n' 192.0.2.0/25 2001:db8::/32 >networks.txt
    printf '%s\n' '192.0.2.7 GET /' '192.0.2.200 GET /a' '192.0.2.200 GET /b for 2001:db8::1' >access.log
}

@test "the package has the files of an installation, and names its dependencies" {
    dpkg-deb --extract "$PACKAGE" root
    equal "$(files_under root)" "$(files_under "$PREFIX" | sed 's|^|usr/|')"

    dpkg-deb --field "$PACKAGE" Depends >depends
    for package in libc6 liblmdb0 libmd0 libmurmurhash2 libjansson4 zlib1g libzstd1 liblzma5 libyajl2 libidn2-0 \
        libc6-dev liblmdb-dev libmd-dev libmurmurhash-dev; do
        grep -qE "(^| )$package( |,|$)" depends || fail "no $package in: $(<depends)"
    done
    run -1 grep mmbits depends
}

@test "the installed package runs the README's commands, and is removed without a trace" {
    install_package
    equal "$(inside sh -c 'command -v mmbits')" /usr/bin/mmbits
    inside ldd /usr/bin/mmbits | grep -E 'libmmbits\.so\.0 => (/usr|/usr/bin/\.\.)?/lib/libmmbits'

    make_inputs
    # This stands in for `tail -f`, which never ends.
    echo 'tail() { cat "$2"; }' >script
    sed -n '/^```sh$/,/^```$/ { /^\(.*| \)\?mmbits /p }' "$ROOT/README.md" >>script
    run -0 --separate-stderr inside bash -e -o pipefail script
    prints $'maybe\thttps://example.org/' \
        https://example.org/b https://example.org/b \
        '192.0.2.7 GET /' '192.0.2.200 GET /b for 2001:db8::1' \
        https://example.org/a https://example.org/b \
        $'2\t192.0.2.200' $'1\t192.0.2.7' \
        $'alpha\thttps://example.org/' $'beta\thttps://example.org/a'

    inside dpkg --purge mmbits
    run -0 inside find ../layers/usr/upper -name '*mmbits*'
    prints ""
}

@test "programs link the installed package, with pkg-config or CMake" {
    install_package
    extract "$ROOT/docs/c-api.md"
    inside sh -c 'cc 1.c $(pkg-config --cflags --libs mmbits)'
    inside ./a.out | diff 1.out -

    # CMake takes prefixes from PATH, so here it finds the package through the link /lib.
    cp -r "$BATS_TEST_DIRNAME/consumer" .
    inside PATH=/bin:/usr/bin cmake -S consumer -B build --log-level=WARNING
    inside cmake --build build
    inside mmbits ring init nodes.ring alpha beta
    for program in with_shared with_static; do
        equal "$(inside "build/$program")" "1 0"
    done
}
