# What the tests against release 0.1.0 share, on top of what the command's do.
# `run` sets these variables:
# shellcheck disable=SC2154

# shellcheck source=tests/cli/common.bash
source "$BATS_TEST_DIRNAME/../cli/common.bash"

RELEASE=$ROOT/build/release-0.1.0

# Builds 0.1.0, once for all build folders. Without the history it skips the test, but in CI fails it.
need_release() {
    run "$ROOT/tests/released/build-release" "$RELEASE"
    ((status == 0)) && return
    [[ $status == 3 && -z ${CI:-} ]] || fail "$output" || return
    skip "the git history lacks release 0.1.0"
}

# old COMMAND...: runs a command or a function with 0.1.0 as its mmbits.
old() {
    PATH=$RELEASE/bin:$PATH "$@"
}
