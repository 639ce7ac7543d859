#!/usr/bin/env bats
# The twemproxy scheme at its edges. The expected owners are those of twemproxy 0.5.0 on x86-64, with
# its default hash and distribution, and servers of weight 1 that have these names.

load ring

KEYS=(-e '' -e é -e ü -e naïve -e 東京 -e ключ -e k1)

@test "the empty key has hash 0, and other bytes are signed" {
    mmbits ring init ring --scheme twemproxy a b c
    equal "$(owners ring "${KEYS[@]}" | xargs)" 'c b b c c c a'
}

@test "a named server is a node of that name" {
    mmbits ring init ring --scheme twemproxy alpha beta gamma delta
    equal "$(owners ring "${KEYS[@]}" | xargs)" 'delta delta delta gamma alpha delta delta'
}

@test "a server whose given name ends in :11211 is a node with that ending twice" {
    mmbits ring init ring --scheme twemproxy alpha beta:11211:11211 gamma:11212
    equal "$(owners ring "${KEYS[@]}" | xargs)" \
        'alpha beta:11211:11211 beta:11211:11211 alpha gamma:11212 gamma:11212 gamma:11212'
}
