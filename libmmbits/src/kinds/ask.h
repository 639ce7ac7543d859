/* The steps of a query that every kind shares. Out of cache, a query costs a memory access, so each
 * block of keys is first located and prefetched, and only then tested. */
#ifndef MMB_KINDS_ASK_H
#define MMB_KINDS_ASK_H

#include "kinds/kind.h"

/* A block's cache lines must all still be in the first level when they are tested. */
#define MMB_QUERY_BLOCK 256

/* A CPU drops prefetches from a longer burst, so locating and prefetching alternate by this. */
#define MMB_QUERY_STRIDE 16

/* Answers a block's keys up to the first malformed one, and sets *valid to how many that was. */
typedef mmb_status mmb_block_query(void *context, mmb_batch block, mmb_answer *answers,
                                   size_t *valid, mmb_error *err);

/* Answers every key, block by block, and then reports the first malformed one. */
mmb_status mmb_ask_blocks(mmb_key_rule rule, mmb_block_query *query, void *context,
                          size_t block_size, mmb_batch batch, mmb_answer *answers, mmb_error *err);

static inline bool mmb_set_is_overwritten(const mmb_set *set)
{
    const mmb_kind_table *kind = set->kind;
    return kind->is_overwritten ? kind->is_overwritten(&set->file)
                                : mmb_file_is_overwritten(&set->file);
}

/* Every public call that reads the file ends with this. */
static inline mmb_status mmb_conclude(const mmb_set *set, mmb_status status, mmb_error *err)
{
    /* A damaged state word can make the file seem to have shrunk. */
    if (status == MMB_ERR_DAMAGED)
        return mmb_unless_overwritten(&set->file.mapping, status, err);
    return mmb_set_is_overwritten(set) ? mmb_fail_overwritten(set->file.path, err) : status;
}

/* The same for a single query, which has its answer or has failed. */
static inline mmb_status mmb_conclude_one(const mmb_set *set, mmb_status status, bool answer,
                                          bool *found, mmb_error *err)
{
    status = mmb_conclude(set, status, err);
    *found = (status == MMB_OK) & answer;
    return status;
}

static inline mmb_status mmb_ask(mmb_set *set, mmb_batch batch, mmb_answer *answers, mmb_error *err)
{
    return mmb_conclude(set, set->kind->ask(set, batch, answers, err), err);
}

/* One key, by way of a batch. */
mmb_key_query mmb_ask_key;
mmb_value_query mmb_ask_value;

/* Completes an explanation whose cells have their positions. */
mmb_status mmb_read_key_cells(mmb_file *file, mmb_explanation *explanation, mmb_error *err);

#endif
