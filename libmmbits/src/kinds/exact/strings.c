#include "kinds/exact/strings.h"

#include "kinds/exact/index.h"
#include "kinds/exact/spelling.h"
#include "spill/runs.h"

#include <stdlib.h>

enum {
    NIBBLE_MOST = 15,
    VARINT_BYTES = 4,
};

static const char bad_block[] = "a block of strings is invalid";

MMB_INLINE size_t common_prefix(const uint8_t *a, const uint8_t *b, size_t size)
{
    size_t at = 0;
    for (; at + sizeof(uint64_t) <= size; at += sizeof(uint64_t)) {
        const uint64_t differing = mmb_load64(a + at) ^ mmb_load64(b + at);
        if (differing)
            return at + (size_t)__builtin_ctzll(differing) / 8;
    }
    while (at < size && a[at] == b[at])
        at++;
    return at;
}

static uint8_t *put_excess(uint8_t *out, size_t size)
{
    if (size < NIBBLE_MOST)
        return out;
    for (size -= NIBBLE_MOST; size >= 0x80; size >>= 7)
        *out++ = (uint8_t)(size | 0x80);
    *out++ = (uint8_t)size;
    return out;
}

mmb_status mmb_write_front_coded(mmb_spool *blocks, mmb_key previous, mmb_key string,
                                 mmb_error *err)
{
    const size_t shared =
        common_prefix(previous.data, string.data, mmb_min(previous.size, string.size));
    const size_t rest = string.size - shared;
    uint8_t sizes[1 + 2 * VARINT_BYTES];
    sizes[0] = (uint8_t)(mmb_min(shared, NIBBLE_MOST) << 4 | mmb_min(rest, NIBBLE_MOST));
    const uint8_t *end = put_excess(put_excess(sizes + 1, shared), rest);
    MMB_TRY(mmb_spool_write(blocks, sizes, (size_t)(end - sizes), err));
    return mmb_spool_write(blocks, (const uint8_t *)string.data + shared, rest, err);
}

/* A string as it is stored. */
struct entry {
    size_t shared;
    size_t size;
    const uint8_t *rest;
};

MMB_INLINE bool take_excess(const uint8_t **at, const uint8_t *end, size_t *size)
{
    if (*size < NIBBLE_MOST)
        return true;
    for (unsigned i = 0; i < VARINT_BYTES && *at < end; i++) {
        const uint8_t byte = *(*at)++;
        *size += (size_t)(byte & 0x7F) << 7 * i;
        if (byte < 0x80)
            return true;
    }
    return false;
}

/* False unless there is a whole one before `end`. */
MMB_INLINE bool take_entry(const uint8_t **at, const uint8_t *end, struct entry *entry)
{
    if (*at == end)
        return false;
    const uint8_t nibbles = *(*at)++;
    *entry = (struct entry){nibbles >> 4, nibbles & NIBBLE_MOST, NULL};
    if (!take_excess(at, end, &entry->shared) || !take_excess(at, end, &entry->size) ||
        entry->size > (size_t)(end - *at))
        return false;
    entry->rest = *at;
    *at += entry->size;
    return true;
}

struct block {
    const uint8_t *at;
    const uint8_t *end;
};

/* Also starts to fetch its first bytes. */
MMB_INLINE mmb_status locate_block(const mmb_exact *exact, uint64_t index, struct block *block,
                                   mmb_error *err)
{
    uint64_t start;
    uint64_t end;
    MMB_TRY(mmb_read_word(exact, MMB_STRING_OFFSETS, index, &start, err));
    MMB_TRY(mmb_read_word(exact, MMB_STRING_OFFSETS, index + 1, &end, err));
    if (MMB_UNLIKELY(start >= end || end > MMB_TOTAL(exact, string_bytes)))
        return MMB_FAIL_INVALID(exact, bad_block, err);
    *block = (struct block){mmb_part_bytes(exact, MMB_STRING_BLOCKS, start),
                            mmb_part_bytes(exact, MMB_STRING_BLOCKS, end)};
    __builtin_prefetch(block->at);
    return mmb_touch_part(exact, MMB_STRING_BLOCKS, start, end - start, err);
}

/* The blocks from `first` to `last`, one of which is the last to start no later than the string. */
struct search {
    uint64_t first;
    uint64_t last;
    struct block block;
};

/* The index sees only 8 bytes, so it leaves all the blocks that share those, and the one before. */
static mmb_status search_index(const mmb_exact *exact, const mmb_key *strings, size_t count,
                               struct search *searches, mmb_error *err)
{
    const uint64_t blocks = mmb_string_blocks(MMB_TOTAL(exact, strings));
    uint64_t prefixes[MMB_RANK_BATCH];
    uint64_t found[MMB_RANK_BATCH];
    for (size_t i = 0; i < count; i++)
        prefixes[i] = mmb_string_prefix(strings[i]);
    MMB_TRY(mmb_search_index(exact, MMB_STRING_INDEX, blocks, prefixes, count, found, err));

    size_t tied[MMB_RANK_BATCH];
    size_t ties = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t key;
        const uint64_t prefix = prefixes[i];
        MMB_TRY(mmb_read_index_key(exact, MMB_STRING_INDEX, blocks, found[i], &key, err));
        searches[i].last = found[i];
        searches[i].first = prefix > 0 ? found[i] : 0;
        tied[ties] = i;
        prefixes[ties] = prefix - 1;
        ties += (key == prefix) & (prefix > 0);
    }
    MMB_TRY(mmb_search_index(exact, MMB_STRING_INDEX, blocks, prefixes, ties, found, err));
    for (size_t i = 0; i < ties; i++)
        searches[tied[i]].first = mmb_min(found[i], searches[tied[i]].last);
    return MMB_OK;
}

static uint64_t middle_of(const struct search *search)
{
    return search->last - (search->last - search->first) / 2;
}

/* Binary searches by the blocks' first strings, side by side so that their cache misses overlap. */
static mmb_status break_ties(const mmb_exact *exact, const mmb_key *strings, size_t count,
                             struct search *searches, mmb_error *err)
{
    size_t open[MMB_RANK_BATCH];
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        open[left] = i;
        left += searches[i].first < searches[i].last;
    }

    while (left > 0) {
        for (size_t i = 0; i < left; i++)
            MMB_TRY(
                locate_block(exact, middle_of(&searches[open[i]]), &searches[open[i]].block, err));
        size_t kept = 0;
        for (size_t i = 0; i < left; i++) {
            struct search *search = &searches[open[i]];
            struct entry entry;
            if (!take_entry(&search->block.at, search->block.end, &entry))
                return MMB_FAIL_INVALID(exact, bad_block, err);
            const bool starts_later =
                mmb_compare_strings((mmb_key){entry.rest, entry.size}, strings[open[i]]) > 0;
            const uint64_t middle = middle_of(search);
            search->first = mmb_choose(starts_later, search->first, middle);
            search->last = mmb_choose(starts_later, middle - 1, search->last);
            __builtin_prefetch(
                mmb_part_bytes(exact, MMB_STRING_OFFSETS, middle_of(search) * sizeof(uint64_t)));
            open[kept] = open[i];
            kept += search->first < search->last;
        }
        left = kept;
    }
    return MMB_OK;
}

/* No string is put together. One that shares more with the last than the wanted string does is
 * smaller, as the last was, and one that shares less is larger. */
static bool scan_block(struct block block, mmb_key string, mmb_rank *rank)
{
    const uint8_t *wanted = string.data;
    size_t matched = 0;
    for (; block.at < block.end && !rank->is_stored; rank->count++) {
        struct entry entry;
        if (!take_entry(&block.at, block.end, &entry))
            return false;
        if (entry.shared > matched)
            continue;
        if (entry.shared < matched)
            break;
        const size_t same =
            common_prefix(entry.rest, wanted + matched, mmb_min(entry.size, string.size - matched));
        matched += same;
        if (same < entry.size && (matched == string.size || entry.rest[same] > wanted[matched]))
            break;
        rank->is_stored = matched == string.size;
    }
    return true;
}

mmb_status mmb_rank_strings(const mmb_exact *exact, const mmb_key *strings, size_t count,
                            mmb_rank *ranks, mmb_error *err)
{
    struct search searches[MMB_RANK_BATCH];
    MMB_TRY(search_index(exact, strings, count, searches, err));
    MMB_TRY(break_ties(exact, strings, count, searches, err));
    for (size_t i = 0; i < count; i++) {
        struct block *block = &searches[i].block;
        MMB_TRY(locate_block(exact, searches[i].first, block, err));
        const size_t size = mmb_min((size_t)(block->end - block->at), 512);
        for (size_t at = 64; at < size + 63; at += 64)
            mmb_fetch_far(block->at + at);
    }
    for (size_t i = 0; i < count; i++) {
        ranks[i] = (mmb_rank){searches[i].first * MMB_STRINGS_PER_BLOCK, false};
        if (!scan_block(searches[i].block, strings[i], &ranks[i]))
            return MMB_FAIL_INVALID(exact, bad_block, err);
    }
    return MMB_OK;
}

mmb_status mmb_open_strings(mmb_file *file, uint64_t block, mmb_string_cursor *cursor,
                            mmb_error *err)
{
    *cursor = (mmb_string_cursor){.next = block * MMB_STRINGS_PER_BLOCK};
    MMB_TRY(mmb_exact_of(file, &cursor->exact, err));
    cursor->room = malloc(MMB_TOTAL(&cursor->exact, longest) + 1);
    return cursor->room ? MMB_OK : MMB_FAIL_MEMORY(err);
}

void mmb_close_strings(mmb_string_cursor *cursor)
{
    free(cursor->room);
    cursor->room = NULL;
}

/* Whether the entry is larger than the string in hand, and shares with it all that it can. */
static bool follows(mmb_key previous, const struct entry *entry, bool starts_block)
{
    if (starts_block)
        return entry->shared == 0 &&
               (!previous.data ||
                mmb_compare_strings(previous, (mmb_key){entry->rest, entry->size}) < 0);
    return entry->size > 0 && (entry->shared == previous.size ||
                               (entry->shared < previous.size &&
                                entry->rest[0] > ((const uint8_t *)previous.data)[entry->shared]));
}

mmb_status mmb_next_string(mmb_string_cursor *cursor, mmb_error *err)
{
    const mmb_exact *exact = &cursor->exact;
    const bool starts_block = cursor->next % MMB_STRINGS_PER_BLOCK == 0;
    const bool ended = cursor->next >= MMB_TOTAL(exact, strings);
    if ((starts_block || ended) && cursor->at != cursor->end)
        return MMB_FAIL_INVALID(exact, bad_block, err);
    if (ended) {
        cursor->string = (mmb_key){0};
        return MMB_OK;
    }
    if (starts_block) {
        struct block block;
        MMB_TRY(locate_block(exact, cursor->next / MMB_STRINGS_PER_BLOCK, &block, err));
        cursor->at = block.at;
        cursor->end = block.end;
    }

    struct entry entry;
    if (!take_entry(&cursor->at, cursor->end, &entry) ||
        entry.shared + entry.size > MMB_TOTAL(exact, longest) ||
        !follows(cursor->string, &entry, starts_block))
        return MMB_FAIL_INVALID(exact, bad_block, err);
    memcpy(cursor->room + entry.shared, entry.rest, entry.size);
    cursor->string = (mmb_key){cursor->room, entry.shared + entry.size};
    cursor->next++;
    if (!mmb_is_string_of_rule(&exact->file->header.hasher, cursor->string))
        return MMB_FAIL_INVALID(exact, "a string is no key under the key rule", err);
    return MMB_OK;
}
