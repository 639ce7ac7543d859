#!/usr/bin/env bats
# `.ci/run tsan` runs this under ThreadSanitizer.

load common

@test "threads share a builder, a reader that is refreshed, and a writer" {
    for_each_kind threads
}
