#!/usr/bin/env bats
# Help, the version, and mistakes on the command line.

load common

@test "--help lists the commands on standard output" {
    try 0 --help
    for command in build create add remove has filter dedup list merge info map verify dump repair import export; do
        grep -qw "$command" <<<"$output"
    done
}

@test "each command has its own help" {
    for command in build create add remove has filter dedup list merge info map verify dump repair import export; do
        try 0 "$command" --help
        [[ $output == *"mmbits $command"* ]]
    done
}

@test "--version gives the project's version" {
    version=$(sed -n 's/^CMAKE_PROJECT_VERSION:STATIC=//p' "$BUILD/CMakeCache.txt")
    try 0 --version
    [[ $output == "mmbits $version"* ]]
}

@test "unknown commands and options are named" {
    refused 'help|usage'
    refused frobnicate frobnicate
    refused frobnicate build --frobnicate -o set
}

@test "a missing operand is an error" {
    mmbits build -o set -e key
    refused -o build -e key
    refused key has set
    for command in create add remove has filter dedup list merge info map verify dump repair import export; do
        refused file "$command"
    done
}

@test "options may follow operands" {
    keys 1 3 >input
    mmbits build input -o set --fpr 1e-6
    try 0 filter set input -c
    prints 3
}

@test "an option for one value may be repeated only with the same one" {
    refused "--output is given twice, as 'a' and 'b'" build -o a --output b -e key
    refused "--keys is given twice" top --keys=ip --keys int -e 1
    refused "--limit is given twice" top -n1 --lim 2 -e 1
    refused "--at is given twice" ring locate ring --at 1 --at 2 key
    refused "'1' and '2'.* --field 1,2 takes both" top --field 1 --field 2 -e key
    refused "'all' and '2', and takes only one" top --field all --field 2 -e key
    folder_holds
    try 0 build -o a --output a --force --force --field 1 --field=1 -e x -e y
    try 0 has a x y
}

@test "a filter with the highest error rate allowed still fills up" {
    mmbits create set --capacity 10K --fpr 0.4999
    keys 1 200000 >input
    try 2 dedup set input
    says full
}

@test "impossible capacities and error rates are usage errors" {
    for capacity in 0 1e30 -1 1.5 many ''; do
        refused capacity build -o set -e key --capacity "$capacity"
    done
    for rate in 0 0.5 1 -1 nan inf 0.1x ''; do
        refused 'fpr|rate' build -o set -e key --fpr "$rate"
    done
    folder_holds
}

@test "other impossible values are usage errors" {
    refused 'keys|rule' build -o set -e 1 --keys words
    refused field build -o set -e 1 --field 0
    refused binary build -o set --bitmap --binary u16le
    refused memory build -o set -e 1 --memory 1K
    refused memory build -o set -e 1 --memory lots
    for span in 5 9:1 0:1099511627776 -9223372036854775808:9223372036854775807; do
        refused span build -o set -e 1 --bitmap --span "$span"
    done
    folder_holds
}

@test "an option of the other kind is refused, not ignored" {
    refused 'fpr|rate' build -o set -e 1 --bitmap --fpr 0.01
    refused capacity build -o set -e 1 --bitmap --capacity 10
    refused span build -o set -e 1 --bloom --span 0:9
    refused 'text|keys' build -o set -e 1 --bitmap --keys text
    refused case build -o set -e 1 --keys int --ignore-case
}
