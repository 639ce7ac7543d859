# Mounts in a private namespace, which goes when its test ends. A test skips only if a probe shows
# that such a mount is not allowed; a mount of its own that fails is a failure.
# running.bash, which `contain` needs, sets these variables:
# shellcheck disable=SC2154

# Sets `private` to a command that runs another in a new mount namespace. Root in a container often
# lacks CAP_SYS_ADMIN, and yet has it in a user namespace of its own.
need_mounts() {
    local probe=(mount --types tmpfs tmpfs .) refusal
    private=(unshare --mount)
    in_user_namespace=false
    "${private[@]}" "${probe[@]}" 2>/dev/null && return
    private+=(--map-root-user)
    in_user_namespace=true
    refusal=$(LC_ALL=C "${private[@]}" "${probe[@]}" 2>&1) && return
    grep -qiE 'not permitted|permission denied|no space left|superuser' <<<"$refusal" ||
        fail "cannot mount: $refusal"
    skip "mounting is not allowed here, even in a user namespace: ${refusal%%$'\n'*}"
}

# need_device PATH: which must open for writing.
need_device() {
    local refusal
    [[ -c $1 ]] || skip "there is no $1"
    refusal=$({ : <>"$1"; } 2>&1) || skip "${refusal##*: }: $1"
}

need_loop_mounts() {
    need_mounts
    ! $in_user_namespace || skip "mounting a disk image needs CAP_SYS_ADMIN outside a user namespace"
    need_device /dev/loop-control
}

# contain SCRIPT: makes a mount namespace, in which the script has mounted things.
contain() {
    need_mounts
    spawn "${private[@]}" sh -c "sh -ec \"\$0\"; echo \$? >contained; exec sleep infinity" "$1"
    eventually test -s contained
    equal "$(<contained)" 0

    local user=
    ! $in_user_namespace || user='--user --preserve-credentials'
    mkdir bin
    cat >bin/enter <<END
#!/bin/sh
exec nsenter --target $spawned --mount $user env --chdir="$PWD" "\$@"
END
    cat >bin/mmbits <<END
#!/bin/sh
exec "$PWD/bin/enter" "$(command -v mmbits)" "\$@"
END
    chmod +x bin/*
}

# enter PROGRAM ARGUMENT...: runs it in that namespace.
enter() {
    bin/enter "$@"
}

# inside COMMAND...: runs a command or a function with an mmbits that is in that namespace.
inside() {
    PATH=$PWD/bin:$PATH "$@"
}

# From now on, mmbits is in that namespace.
stay_inside() {
    PATH=$PWD/bin:$PATH
}
