# What the tests of rings share.

load common

# owners RING ARGUMENT...: the first column of `ring locate`.
owners() {
    mmbits ring locate "$@" | cut -f 1
}

# shown RING FILTER [ARGUMENT...]: applies a jq filter to `ring show --json`.
shown() {
    mmbits ring show --json "$1" "${@:3}" | jq --compact-output "$2"
}

# damage_record RING NODE: changes that name wherever it is stored.
damage_record() {
    local offset
    grep --text --byte-offset --only-matching "$2" "$1" | while IFS=: read -r offset _; do
        printf '?' | overwrite "$1" "$offset"
    done
}
