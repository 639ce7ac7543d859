# Draws `count` keys of a `rule` from `range` possible ones, repeatably for a `seed`.
#
# Each is written in one of its spellings to NAME.early or, if it is a negative or wide integer or
# an IPv6 address, to NAME.late. Standard output gets "ORDER<TAB>KEY" with the key as mmbits prints
# it, so that a bytewise sort of those lines puts the keys in order.

function emit(part, spelling, order, key) {
    print spelling >(name "." part)
    print order "\t" key
}

function sometimes() {
    return rand() < 0.2
}

function padded(key) {
    return sometimes() ? " " key "  " : key
}

function word(id) {
    return "k" id substr("/path/Of/some/Length/that/varies/from/key/to/key/\303\211", 1, id % 52)
}

# Ascending with the id, over all 32 bits.
function narrow(id) {
    return int((id - 2 * edge) * (4294967295 / (range - 3 * edge - 1)))
}

function emit_int(id, order,    key, part) {
    part = "late"
    if (id < edge) {
        key = sprintf("-9223372036%09d", 854775808 - id)
    } else if (id < 2 * edge) {
        key = sprintf("%d", id - 2 * edge)
    } else if (id >= range - edge) {
        key = sprintf("9223372036%09d", 854775807 - (range - 1 - id))
    } else {
        key = sprintf("%.0f", narrow(id))
        part = "early"
    }
    emit(part, padded(key !~ /^-/ && sometimes() ? "00" key : key), order, key)
}

# The first ids are narrow, and the others lie on both sides of 2^63 and just below 2^64.
function emit_uint(id, order,    key, part) {
    part = "late"
    if (id >= range - edge) {
        key = sprintf("18446744073%09d", 709551615 - (range - 1 - id))
    } else if (id >= range - 3 * edge) {
        key = sprintf("9223372036%09d", 854775808 + id - (range - 2 * edge))
    } else {
        key = sprintf("%.0f", narrow(id + 2 * edge))
        part = "early"
    }
    emit(part, padded(sometimes() ? "+0" key : key), order, key)
}

function emit_ip(id, order,    key, value, high, low) {
    if (id >= range - edge) {
        high = 1 + int(id / 300)
        low = 1 + id % 300
        key = sprintf("2001:db8::%x:%x", high, low)
        emit("late", sometimes() ? sprintf("2001:DB8:0:0:0:0:%04X:%04X", high, low) : key, order, key)
        return
    }
    value = int(id * (4294967295 / (range - edge - 1)))
    key = int(value / 16777216) "." int(value / 65536) % 256 "." int(value / 256) % 256 "." value % 256
    emit("early", sometimes() ? "::ffff:" key : padded(key), order, key)
}

function emit_key(id,    key, spelling) {
    if (rule == "int") {
        emit_int(id, sprintf("%09d", id))
    } else if (rule == "uint") {
        emit_uint(id, sprintf("%09d", id))
    } else if (rule == "ip") {
        emit_ip(id, sprintf("%09d", id))
    } else if (rule == "hex") {
        key = sprintf("%08xabcdef0123456789abcdef%02x", id, id % 251)
        spelling = sprintf("%08x-abcd-ef01-2345-6789abcdef%02x", id, id % 251)
        spelling = sometimes() ? spelling : key
        emit("early", padded(sometimes() ? toupper(spelling) : spelling), "", key)
    } else if (rule == "host") {
        key = "n" id substr("_of-some-length-that-varies", 1, id % 28) ".example"
        emit("early", padded((sometimes() ? toupper(key) : key) (sometimes() ? "." : "")), "", key)
    } else if (rule == "bytes") {
        key = padded(word(id))
        emit("early", key, "", key)
    } else {
        key = sometimes() ? toupper(word(id)) : word(id)
        emit("early", padded(key), "", rule == "caseless" ? tolower(key) : key)
    }
}

BEGIN {
    srand(seed)
    edge = int(range / 20)
    printf "" >(name ".late")
    for (i = 0; i < count; i++)
        emit_key(int(rand() * range))
}
