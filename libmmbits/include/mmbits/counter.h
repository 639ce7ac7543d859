/* Exact answers about more keys than fit in memory.
 *
 * Keys go in by batches, once. Each key of the answer then comes out once. What does not fit the
 * budget goes to temporary files that have no name, and so vanish with the process. */
#ifndef MMBITS_COUNTER_H
#define MMBITS_COUNTER_H

#include <mmbits/keys.h>

typedef struct mmb_counter mmb_counter;

typedef enum mmb_question {
    MMB_ASK_OCCURS = 0, /* The keys that occur from `least` to `most` times. */
    MMB_ASK_TOP = 1,    /* The `top` commonest keys, commonest first, with ties in key order. */
    MMB_ASK_SETS = 2,   /* The result of `operation` on the keys of side 0 and those of side 1. */
} mmb_question;

typedef struct mmb_counter_options {
    uint32_t struct_size;
    uint32_t flags;    /* MMB_COUNTER_* */
    mmb_key_rule keys; /* Default: text. */
    mmb_question question;

    uint64_t least; /* Zero: 1. */
    uint64_t most;  /* Zero: no limit. */
    uint64_t top;   /* Zero: 10. */
    mmb_set_operation operation;

    /* The most memory to use, in bytes. Zero: 1 GiB, or less in a small container; see
     * mmb_memory_budget. A key may take a sixteenth of it. */
    uint64_t memory;
    /* How much of that the caller keeps for itself. At most half, and 16 MiB must be left. */
    uint64_t memory_kept;
    /* NULL: $TMPDIR, or else /var/tmp, which unlike /tmp is never held in memory. */
    const char *temp_dir;
    /* The most threads to use. Zero: one for each CPU that the process may run on. */
    uint64_t threads;
} mmb_counter_options;
#define MMB_COUNTER_OPTIONS_INIT MMB_SIZED(mmb_counter_options)

/* For text keys. They then come out in lower case, as hex and host keys always do. */
#define MMB_COUNTER_IGNORE_CASE 0x1u
/* MMB_ASK_OCCURS gives each key's count too. Without it, 32-bit values can take two bits each. */
#define MMB_COUNTER_COUNTS 0x2u

/* On failure, *counter is NULL. */
MMB_API mmb_status mmb_counter_new(const mmb_counter_options *options, mmb_counter **counter,
                                   mmb_error *err);
/* Accepts NULL. */
MMB_API void mmb_counter_free(mmb_counter *counter);

/* `side` is 0, or for MMB_ASK_SETS 0 or 1. Several threads may call these at once.
 *
 * A call stops at the first key that is malformed (MMB_ERR_KEY) or too long for the budget
 * (MMB_ERR_MEMORY, naming the budget that it needs). The err->index keys before it went in, and the
 * count may go on. After any other failure, mmb_counter_finish fails too. */
MMB_API mmb_status mmb_counter_add_many(mmb_counter *counter, unsigned side, const mmb_key *keys,
                                        size_t count, mmb_error *err);
MMB_API mmb_status mmb_counter_add_ints(mmb_counter *counter, unsigned side, const int64_t *values,
                                        size_t count, mmb_error *err);

/* For MMB_ASK_SETS: says that side 0 is complete, before any key of side 1. No other call may be
 * running. The call is optional, and changes no answer. In an intersection or a difference of text,
 * bytes, hex or host keys, if side 0 fits in memory, it lets side 1 take no memory or disk at all.
 */
MMB_API mmb_status mmb_counter_end_first_side(mmb_counter *counter, mmb_error *err);

/* Part of an answer. It is borrowed for the length of the callback. */
typedef struct mmb_counted {
    size_t count;
    /* One of these two is NULL. Integers and IPv4 addresses are values, and IPv6 addresses text.
     * A host has no last dot, and a UUID no hyphens. */
    const mmb_key *keys;
    const int64_t *values;
    const uint64_t *counts; /* For MMB_ASK_TOP and MMB_COUNTER_COUNTS; otherwise NULL. */
    const uint8_t *sides;   /* For MMB_ASK_SETS, bit s for side s; otherwise NULL. */
} mmb_counted;

/* Calls come one at a time, on any thread. Returning false ends the answer early, without error. */
typedef bool mmb_counted_callback(void *context, const mmb_counted *part);

/* Gives the answer. Call it once, after all adds have returned. Except for MMB_ASK_TOP, integers
 * and addresses come out ascending, IPv4 before IPv6, and other keys in no promised order. Under
 * MMB_KEYS_UINT the order is that of the unsigned values. */
MMB_API mmb_status mmb_counter_finish(mmb_counter *counter, mmb_counted_callback *receive,
                                      void *context, mmb_error *err);

/* The bytes written to temporary files so far. No other call may be running. */
MMB_API uint64_t mmb_counter_spilled(const mmb_counter *counter);

#endif
