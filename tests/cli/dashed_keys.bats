#!/usr/bin/env bats
# Keys that look like options.

load common

@test "has never takes a key for a request for help, whose exit status is that of a member" {
    mmbits build -o set -e key
    for key in -h --help --h -hello; do
        refused 'put -- before a key' has set "$key"
        refused 'put -- before a key' has set absent "$key"
        try 1 has set -- "$key"
    done
    try 0 has --help set
    shows 'mmbits has'
    try 0 filter set --help
    shows 'mmbits filter'
}
