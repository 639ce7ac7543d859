/* The static tree over a section's blocks. A node is one cache line of 8 keys. */
#ifndef MMB_KINDS_EXACT_INDEX_H
#define MMB_KINDS_EXACT_INDEX_H

#include "kinds/exact/layout.h"
#include "spill/spool.h"

#define MMB_NODE_KEYS 8
#define MMB_NODE_SIZE 64
#define MMB_MAX_LEVELS 14

/* In these, `blocks` is not 0. */
static inline unsigned mmb_top_level(uint64_t blocks)
{
    return mmb_log2((blocks - 1) | 1) / 3;
}

static inline uint64_t mmb_level_keys(uint64_t blocks, unsigned level)
{
    return ((blocks - 1) >> 3 * level) + 1;
}

static inline uint64_t mmb_level_size(uint64_t blocks, unsigned level)
{
    return mmb_level_keys(blocks, level + 1) * MMB_NODE_SIZE;
}

static inline uint64_t mmb_level_start(uint64_t blocks, unsigned level)
{
    uint64_t start = 0;
    for (unsigned above = mmb_top_level(blocks); above > level; above--)
        start += mmb_level_size(blocks, above);
    return start;
}

/* The key of a block, in a part that is an index. */
static inline mmb_status mmb_read_index_key(const mmb_exact *exact, mmb_exact_part part,
                                            uint64_t blocks, uint64_t block, uint64_t *key,
                                            mmb_error *err)
{
    const uint64_t level_end = exact->starts[part + 1] - exact->starts[part];
    return mmb_read_word(exact, part, (level_end - mmb_level_size(blocks, 0)) / sizeof *key + block,
                         key, err);
}

MMB_INLINE uint64_t mmb_search_node(const uint8_t *node, uint64_t wanted)
{
    uint64_t at = 4 * (uint64_t)(mmb_load64(node + 32) <= wanted);
    at += 2 * (uint64_t)(mmb_load64(node + 8 * at + 16) <= wanted);
    return at + (mmb_load64(node + 8 * at + 8) <= wanted);
}

/* For each of `wanted`, finds the last block whose key is no larger, or else block 0. All go down a
 * level together, so that their cache misses overlap. */
MMB_INLINE mmb_status mmb_search_index(const mmb_exact *exact, mmb_exact_part part, uint64_t blocks,
                                       const uint64_t *wanted, size_t count, uint64_t *found,
                                       mmb_error *err)
{
    for (size_t i = 0; i < count; i++)
        found[i] = 0;
    uint64_t start = 0;
    for (unsigned level = mmb_top_level(blocks) + 1; level-- > 0;) {
        const uint8_t *nodes = mmb_part_bytes(exact, part, start);
        const uint64_t size = mmb_level_size(blocks, level);
        const uint64_t last = mmb_level_keys(blocks, level) - 1;
        /* The part that follows an index has a word for each block. */
        const uint64_t stride = level > 0 ? MMB_NODE_SIZE : sizeof(uint64_t);
        if (size <= MMB_CHUNK_SIZE)
            MMB_TRY(mmb_touch_part(exact, part, start, size, err));
        else if (!mmb_all_readable(exact->file))
            for (size_t i = 0; i < count; i++)
                MMB_TRY(mmb_touch_part(exact, part, start + found[i] * MMB_NODE_SIZE, 1, err));

        for (size_t i = 0; i < count; i++) {
            const uint64_t key = mmb_search_node(nodes + found[i] * MMB_NODE_SIZE, wanted[i]);
            found[i] = mmb_min(found[i] * MMB_NODE_KEYS + key, last);
            __builtin_prefetch(nodes + size + found[i] * stride);
        }
        start += size;
    }
    return MMB_OK;
}

/* Zero but for the folders of its spools, it is empty. */
typedef struct mmb_index_writer {
    mmb_spool levels[MMB_MAX_LEVELS];
    uint64_t blocks;
} mmb_index_writer;

mmb_status mmb_index_add(mmb_index_writer *index, uint64_t key, mmb_error *err);

/* Pads each level that the index has. */
mmb_status mmb_index_finish(mmb_index_writer *index, mmb_error *err);

/* That the levels agree, and are padded. */
mmb_status mmb_verify_index(const mmb_exact *exact, mmb_exact_part part, uint64_t blocks,
                            mmb_error *err);

#endif
