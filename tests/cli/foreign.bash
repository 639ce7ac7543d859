# What the tests of other tools' files share.

# shellcheck disable=SC2034 # The tests read it.
INTEROP=$ROOT/../shared/interop

# dcso_of BYTE, guava_of BYTE: a filter of one hash and eight such bytes. With ff it holds every
# key, and with 00 none.
dcso_of() {
    local one=0100000000000000 half=000000000000e03f bits=4000000000000000
    unhex "$one$one$half$one$bits$one$1$1$1$1$1$1$1$1"
}

guava_of() {
    unhex "010100000001$1$1$1$1$1$1$1$1"
}

# The Roaring bitmap of the one value 7.
roaring_of_seven() {
    unhex 3a3000000100000000000000100000000700
}
