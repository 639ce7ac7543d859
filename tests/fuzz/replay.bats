#!/usr/bin/env bats
# Each fuzz target passes on its corpus. The last file named in a failure's output is at fault.

replay() {
    "$MMBITS_BUILD_DIR/bin/fuzz_$1" "$BATS_TEST_DIRNAME/corpus/$1"/*
}

@test "opening, asking and changing any file gives answers that agree, or reports damage" {
    replay open
}

@test "a file that verifies gives no damage error, and a count equal to its listing" {
    replay verify
}

@test "a dump shows a file's own bytes, and finds fault where verification does" {
    replay dump
}

@test "a forged exact set gives errors or answers, and one that verifies agrees with its listing" {
    replay exact
}

@test "a static filter misses no member, and a forged one gives errors or answers that agree" {
    replay static
}

@test "lines are split as a plain model splits them, and their keys parse" {
    replay lines
}

@test "a Roaring file is refused, or survives an export and a second import" {
    replay roaring
}

@test "a DCSO or Guava filter is refused, or gives answers that agree" {
    replay foreign_filter
}

@test "CSV records and their keys are those of a plain model, however the text is cut" {
    replay records
}

@test "the addresses found in a text are those of a plain model, wherever the text starts" {
    replay addresses
}

@test "a host comes out of any URL or line of a list that it was put in" {
    replay hosts
}

@test "advice on any text fits its buffer, and a shell would read its words back" {
    replay advice
}

@test "JSON gives the keys that Jansson finds in it, however the text is cut" {
    replay json
}

@test "a ring with spoilt LMDB pages is refused, or gives the stored answers and takes changes" {
    replay ring_pages
}

@test "a ring with forged records is refused, or gives answers that make sense" {
    replay ring_records
}
