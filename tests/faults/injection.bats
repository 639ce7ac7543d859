#!/usr/bin/env bats
# Each system call and allocation fails in turn.

load ../cli/common
load in_memory

# inject SCENARIO KIND...
inject() {
    local kind
    for kind in "${@:2}"; do
        injection "$1" "$kind"
    done
}

@test "every call of the library's that can fail is wrapped" {
    local infallible='^(_|mmb_|mem|str(n?len|n?cmp|casecmp|r?chr|pbrk|c?spn|error_r)$|v?snprintf$'
    infallible+='|bcmp$|pthread_(mutex|cond|join|sigmask)|sig(del|fill)set$|fmin$|log1p$|round$'
    infallible+='|nanosleep$|inet_(pton|ntop)$|secure_getenv$|sysconf$|qsort$'
    # A limit that cannot be read is no limit, and a thread can do with the default stack.
    infallible+='|f(open|close|gets|getc)$|getrlimit$|str(sep|str|toull)$|pthread_attr_'
    # syscall is for futexes, whose result nothing depends on, and for FIEMAP, whose failure is safe.
    infallible+='|syscall$|getpid$|getpagesize$|sigaction$|raise$|llabs$'
    infallible+='|pow$|sqrt$|ceil$|floor$|fmax$|ilogb$|ldexp$|log10$'
    infallible+='|lmmh_|MD5|mdb_(env_(get_fd|info|set_mapsize|stat)|dbi_open)$'
    infallible+='|mdb_(strerror|txn_abort|version)$)'
    nm --undefined-only --just-symbols "$BUILD/lib/libmmbits.a" | grep -vE "$infallible|:$|^$" |
        sort -u >called
    nm --just-symbols "$BUILD/bin/injection" | sed -n 's/^__wrap_//p' | sort -u >wrapped
    grep -qx fsync called
    equal "$(comm -23 called wrapped)" ""
}

@test "faults in creating" {
    inject create bloom tally window
}

@test "faults in building" {
    inject build bloom bitmap exact growing static
}

@test "faults in building over an old file" {
    inject rebuild counting tally exact static
    inject rebuild-without-tmpfile bitmap
}

@test "faults in a build that spills" {
    inject spill bloom
    inject spill-numbers exact
    inject spill-strings exact
    inject spill-hashes static
    inject spill-blocks static
}

@test "faults in opening and querying" {
    inject query bloom bitmap exact growing static
    inject query-after-reboot counting tally window
}

@test "faults in adding, growing, removing, syncing and closing" {
    inject write bloom bitmap counting tally growing window
    inject write-exclusive bitmap
}

@test "faults in beginning a stage" {
    inject first-stage growing window
    inject second-table-page window
}

@test "faults in retiring a stage and using its chunks again" {
    inject reuse window
    inject outlive-stage window
    run -0 inject reuse-large window
    shows ' [1-9][0-9]* were in punching holes'
}

@test "faults in one writer hold up no other" {
    inject write-beside-another bloom tally
    inject reuse-beside-another window
}

@test "faults in taking a stripe from a dead writer" {
    inject take-over bloom bitmap window
}

@test "faults in recovering" {
    inject recover bloom tally window
    inject recover-after-reboot counting bitmap growing
    inject recover-copy bloom
    inject recover-restored-copy bitmap
}

@test "faults in verifying" {
    inject verify bloom bitmap exact window static
}

@test "faults in flattening" {
    inject flatten bloom
}

@test "faults in importing, exporting and asking another tool's filter" {
    inject import bitmap
    inject export bitmap
    inject foreign-query bitmap
}

@test "faults in merging" {
    inject merge bloom tally exact
    inject subtract-blocks exact
    inject merge-live bitmap window
}

@test "faults in an exact count that spills, and in an intersection that does not" {
    inject count bitmap
    inject intersect bitmap
}

@test "faults in following a replacement" {
    inject refresh bitmap exact static
}

@test "a follower answers from the old file through any fault, and then moves to the new one" {
    inject follow bloom bitmap
}

@test "no fault makes a follower move to a damaged file" {
    inject follow-past-damage bitmap
}

@test "a follower gets over an overwrite in place, whatever fails" {
    inject follow-overwrite bitmap
}

@test "faults in creating, changing and reading a ring" {
    inject ring-create balanced ketama
    inject ring-change balanced ketama
    inject ring-read balanced twemproxy
}
