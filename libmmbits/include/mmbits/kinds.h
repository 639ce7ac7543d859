/* The kinds of set, and what each can do. A program that asks for a trait, and never tests for a
 * kind, also works with the kinds of later releases. */
#ifndef MMBITS_KINDS_H
#define MMBITS_KINDS_H

#include <mmbits/keys.h>

typedef enum mmb_kind {
    /* A Bloom filter. But under MMB_KEYS_DOMAIN it is an exact set, with a window it is a window
     * filter, and for mmb_create with no capacity it is a growing filter. */
    MMB_KIND_DEFAULT = 0,
    MMB_BLOOM = 1,    /* Any keys; may say "maybe" to a key that it never saw. */
    MMB_BITMAP = 2,   /* Integers or IPv4 addresses, exactly. */
    MMB_COUNTING = 3, /* A Bloom filter of 4-bit counters, from which keys can be removed. */
    MMB_TALLY = 4,    /* A bitmap that counts each value: never, once, twice or more. */
    MMB_EXACT = 5,    /* Any keys or ranges, exactly, in the space they need. Never changes. */
    MMB_GROWING = 6,  /* A Bloom filter that adds stages as it fills, and keeps its error rate. */
    MMB_WINDOW = 7,   /* A growing filter that forgets each key after a time. */
    MMB_STATIC = 8,   /* A filter that is a third smaller than a Bloom filter. Never changes. */

    /* Other tools' Bloom filters, which can only be read. */
    MMB_DCSO_FILTER = 256,
    MMB_GUAVA_FILTER = 257,
} mmb_kind;

/* A call that needs a trait which the kind lacks is MMB_ERR_ARGUMENT. */
typedef enum mmb_trait {
    MMB_TRAIT_NATIVE = 1 << 0,       /* An mmbits file, which can be built and verified. */
    MMB_TRAIT_EXACT = 1 << 1,        /* "Yes" and the count are certain. */
    MMB_TRAIT_LISTS = 1 << 2,        /* The calls of members.h; mmb_list and its kin. */
    MMB_TRAIT_TAKES_RANGES = 1 << 3, /* A key to store may name many values. */
    MMB_TRAIT_ADDS = 1 << 4,         /* mmb_create, MMB_OPEN_WRITE and mmb_add. */
    MMB_TRAIT_REMOVES = 1 << 5,
    MMB_TRAIT_COUNTS = 1 << 6, /* It counts each add of a key, up to a limit. */
    MMB_TRAIT_UNITES = 1 << 7,
    MMB_TRAIT_INTERSECTS = 1 << 8,
    MMB_TRAIT_SUBTRACTS = 1 << 9,       /* MMB_DIFFERENCE and MMB_XOR. */
    MMB_TRAIT_HAS_CELLS = 1 << 10,      /* mmb_explain and mmb_count_bits_set. */
    MMB_TRAIT_HAS_CAPACITY = 1 << 11,   /* It is made for a number of keys, and can become full. */
    MMB_TRAIT_HAS_SPAN = 1 << 12,       /* It is made for a range of values, and holds no other. */
    MMB_TRAIT_NEEDS_KEY_RULE = 1 << 13, /* Only the caller can know how its keys were hashed. */
    MMB_TRAIT_GROWS = 1 << 14,          /* It is a chain of stages: see stages.h. */
    MMB_TRAIT_FORGETS = 1 << 15,        /* Its keys expire. */
} mmb_trait;

/* A constant of the library. It may gain fields at its end. */
typedef struct mmb_traits {
    mmb_kind kind;
    uint32_t flags;      /* MMB_TRAIT_* */
    const char *name;    /* For programs: "bloom". */
    const char *noun;    /* To follow "a" in a message: "Bloom filter". */
    const char *summary; /* A phrase for someone who does not know the name. */
    mmb_key_rule default_keys;
    mmb_kind native_kind; /* Of another tool's file: the kind that would hold the same keys. */
} mmb_traits;

/* NULL for an unknown kind. MMB_KIND_DEFAULT gives those of the kind that it stands for. */
MMB_API const mmb_traits *mmb_kind_traits(mmb_kind kind);

/* Lists the kinds: from 0, and NULL past the last. */
MMB_API const mmb_traits *mmb_traits_at(size_t index);

/* Whether the kind is known and has all of these MMB_TRAIT_* flags. */
MMB_API bool mmb_kind_has(mmb_kind kind, uint32_t traits);

/* "bloom", "bitmap", "counting", "tally", "exact", "growing", "window", "static", "dcso" or
 * "guava"; NULL for anything else. */
MMB_API const char *mmb_kind_name(mmb_kind kind);

#endif
