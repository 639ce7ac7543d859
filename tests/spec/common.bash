# What the specification's tests share, on top of what the command's and the release's do.

# shellcheck source=tests/released/common.bash
source "$BATS_TEST_DIRNAME/../released/common.bash"

SPEC=$ROOT/format-spec
export GOLDEN=$SPEC/golden

# Debian's own interpreter is the one that has python3-xxhash.
python() {
    PYTHONPATH=$SPEC /usr/bin/python3 -B "$@"
}

reader() {
    python -m reader "$@"
}
