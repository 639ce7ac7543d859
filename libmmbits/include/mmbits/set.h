/* Opening a set and asking it questions.
 *
 * Threads may share a handle. Any query can be the first to touch a damaged part of the file, and
 * then fails with MMB_ERR_DAMAGED: it never guesses. Once the file has been overwritten in place,
 * as by cp, calls fail with MMB_ERR_REPLACED, and mmb_refresh opens the new one. If the parameters
 * are the same and the file was not truncated, queries may instead answer from the new one. */
#ifndef MMBITS_SET_H
#define MMBITS_SET_H

#include <mmbits/params.h>

/* An open file of any kind. */
typedef struct mmb_set mmb_set;

/* A stretch of a file that the library cannot vouch for. Neighbours with one cause are joined. */
typedef struct mmb_finding {
    uint64_t offset; /* In bytes. */
    uint64_t length;
    bool damaged;      /* Otherwise unchecked: a writer has changed it since the last seal. */
    const char *cause; /* A phrase for a person. It is a constant. */
    mmb_range values;  /* The values that the stretch holds; empty if none. */
} mmb_finding;
typedef void mmb_finding_callback(void *context, const mmb_finding *finding);

typedef struct mmb_open_options {
    uint32_t struct_size;
    uint32_t flags; /* MMB_OPEN_* */

    /* These three are for writers. */
    mmb_wait wait; /* For each lock. Default: for ever. */
    /* A writer checks all of a file that was left open before a reboot, or copied while open. It
     * keeps a chunk that has gained keys since its checksum was made, and reports it here. */
    mmb_finding_callback *report_recovery;
    void *recovery_context;

    /* The key rule that the file must have, or MMB_ERR_MISMATCH. For a DCSO or Guava filter, it is
     * as in mmb_foreign_options, but a Guava filter is not opened without one. */
    mmb_key_rule keys;
    uint32_t
        reserved; /* Zero. It keeps a later field out of padding, which callers do not clear. */
} mmb_open_options;
#define MMB_OPEN_OPTIONS_INIT MMB_SIZED(mmb_open_options)

/* Many queries will follow, so read a cold file in large pieces and map it with huge pages.
 * Without this, a query reads no more from the disk than it needs.
 *
 * A writer that gives it fills a filter in huge pages, if that fits in half of the memory, and
 * every reader then asks it more quickly. That is for loading many keys: while such a page is
 * cached, one add has all 2 MiB of it written to the disk. */
#define MMB_OPEN_BULK 0x1u

/* Allows the calls of change.h, beside any number of other readers and writers. The first writer
 * recovers an abandoned file, and the last to close seals it, so opening and closing is a repair.
 * Either fails with MMB_ERR_DAMAGED if the chunks that writers changed have lost keys. */
#define MMB_OPEN_WRITE 0x2u

/* As MMB_OPEN_WRITE, but keeps other writers and merges waiting until the handle is closed.
 * Readers are not held up. */
#define MMB_OPEN_EXCLUSIVE 0x4u

/* Maps the file, in a time that does not depend on its size. On failure, *set is NULL.
 * Replace an open file by renaming over it. Truncating it, as cp does, can raise SIGBUS.
 *
 * A DCSO or Guava filter opens too, for reading. One that is damaged, or would be written, or
 * lacks the key rule that it needs, is MMB_ERR_FOREIGN. */
MMB_API mmb_status mmb_open(const char *path, const mmb_open_options *options, mmb_set **set,
                            mmb_error *err);

/* Installs a SIGBUS handler, so that a call whose set or foreign filter is truncated under it, or
 * whose disk fails, gives MMB_ERR_REPLACED and does not end the process. Any other SIGBUS goes to
 * the handler that was there before. Only the first call does anything. */
MMB_API void mmb_catch_bus_errors(void);

/* Frees the handle, even on failure. Accepts NULL. No other call may still be using it.
 * For a writer, success means that its changes are on the disk. So does MMB_ERR_BUSY, which only
 * means that the file may be left unsealed. */
MMB_API mmb_status mmb_close(mmb_set *set, mmb_error *err);

/* Follows a replacement, at the cost of one stat call if there is none. If the path now names
 * another file, or this one was overwritten, opens it with the same options as *fresh; otherwise,
 * and on failure, *fresh is NULL. `set` is as it was until it is closed. follow.h does more. */
MMB_API mmb_status mmb_refresh(const mmb_set *set, mmb_set **fresh, mmb_error *err);

/* The set's parameters with every default filled in; those of an mmbits file build one that merges
 * with it. MMB_ERR_ARGUMENT unless params->struct_size is set. */
MMB_API mmb_status mmb_get_params(const mmb_set *set, mmb_params *params);

/* Membership. "No" is always certain. "Yes" is certain with MMB_TRAIT_EXACT, and wrong at about
 * the target error rate from a filter. A bitmap lacks every value outside its span, and every IPv6
 * address. A malformed key is MMB_ERR_KEY. So is a digest of another length, under MMB_KEYS_HEX, if
 * all those of a static filter have one. */
MMB_API mmb_status mmb_has(mmb_set *set, mmb_key key, bool *found, mmb_error *err);
MMB_API mmb_status mmb_has_int(mmb_set *set, int64_t value, bool *found, mmb_error *err);

typedef uint8_t mmb_answer;
enum {
    MMB_NO = 0,
    MMB_YES = 1,
    MMB_INVALID = 2, /* The key is malformed. Only with the status MMB_ERR_KEY. */
};

/* The fast path: a batch overlaps its cache misses. A few hundred keys are enough.
 *
 * On MMB_ERR_KEY every key is still answered, each malformed one with MMB_INVALID, and err
 * describes the first of those. After any other failure the answers mean nothing. */
MMB_API mmb_status mmb_has_many(mmb_set *set, const mmb_key *keys, size_t count,
                                mmb_answer *answers, mmb_error *err);
MMB_API mmb_status mmb_has_ints(mmb_set *set, const int64_t *values, size_t count,
                                mmb_answer *answers, mmb_error *err);

/* The number of members, which for a filter is an estimate. Under MMB_KEYS_DOMAIN it is that of the
 * names in a listing. It takes constant time, unless the file is another tool's or a crash has left
 * it to be counted, or it has stages, which are counted as by mmb_get_stages. MMB_ERR_ARGUMENT for
 * a filter whose bits do not tell: one that came of an intersection, or has them all set.
 * MMB_ERR_RANGE from 2^64 - 1 members up. */
MMB_API mmb_status mmb_count(mmb_set *set, uint64_t *count, mmb_error *err);

/* A count of up to 2^128, which is every address of both families. */
typedef struct mmb_wide_count {
    uint64_t words[3]; /* The least significant first. */
    char digits[40];   /* The same in decimal, with a NUL. Empty if the count is not known. */
} mmb_wide_count;

/* As mmb_count, however many members there are. */
MMB_API mmb_status mmb_count_wide(mmb_set *set, mmb_wide_count *count, mmb_error *err);

/* The calls below need MMB_TRAIT_LISTS, and the key rule int, uint or ip. A range may reach past
 * the span. They fail with MMB_ERR_RANGE if an exact set has members that an mmb_range cannot
 * name: IPv6 addresses, or uint keys from 2^63 up. The calls of members.h take any set. */
#define MMB_ALL_VALUES                                                                             \
    {                                                                                              \
        INT64_MIN, INT64_MAX                                                                       \
    }

/* The number of members in the range. */
MMB_API mmb_status mmb_count_range(mmb_set *set, mmb_range range, uint64_t *count, mmb_error *err);

/* The smallest and the largest member, or an empty range if there are none. */
MMB_API mmb_status mmb_bounds(mmb_set *set, mmb_range *bounds, mmb_error *err);

/* Stores the smallest members in *remaining, ascending and at most `capacity` of them, and moves
 * *remaining past them. Call again until *count is 0:
 *
 *     mmb_range remaining = MMB_ALL_VALUES;
 *     while ((status = mmb_list(set, &remaining, values, 1024, &count, &err)) == MMB_OK && count)
 *         use(values, count);
 */
MMB_API mmb_status mmb_list(mmb_set *set, mmb_range *remaining, int64_t *values, size_t capacity,
                            size_t *count, mmb_error *err);

/* The same, as runs of consecutive members. A run is never split between calls. */
MMB_API mmb_status mmb_list_ranges(mmb_set *set, mmb_range *remaining, mmb_range *ranges,
                                   size_t capacity, size_t *count, mmb_error *err);

/* A value's count in a tally is 0, 1, 2 or this. In another set it is 0 or 1. */
#define MMB_TALLY_MORE 3u

MMB_API mmb_status mmb_tally_of(mmb_set *set, const int64_t *values, size_t count, uint8_t *tallies,
                                mmb_error *err);

/* As mmb_list, but only the members whose count is from `least` to `most`. */
MMB_API mmb_status mmb_list_by_tally(mmb_set *set, unsigned least, unsigned most,
                                     mmb_range *remaining, int64_t *values, size_t capacity,
                                     size_t *count, mmb_error *err);

#endif
