/* The header's fields, and the parts of the payload that follow from them. */
#ifndef MMB_KINDS_EXACT_LAYOUT_H
#define MMB_KINDS_EXACT_LAYOUT_H

#include "core/wide.h"
#include "kinds/immutable.h"
#include "kinds/runs/cursor.h"

#define MMB_STRINGS_PER_BLOCK 16
/* Zeros after the blocks of numbers, so that any of their offsets can be read with one load. */
#define MMB_NUMBER_SLACK 16

enum {
    AT_TOTALS = 32,
};

/* The fields from AT_TOTALS on, as they are stored. */
typedef struct mmb_totals {
    uint64_t number_blocks;
    uint64_t number_bytes;
    uint64_t number_ranges;
    uint64_t strings;
    uint64_t string_bytes;
    uint64_t longest;
    mmb_u128 numbers;
    mmb_u128 ipv6_addresses;
} mmb_totals;

static inline mmb_totals mmb_totals_of(const mmb_header *header)
{
    mmb_totals totals;
    memcpy(&totals, header->bytes + AT_TOTALS, sizeof totals);
    return totals;
}

/* Counts members as they go by in order. It starts as zeros. */
typedef struct mmb_running_totals {
    mmb_totals totals;
    uint64_t next_number; /* The one that would extend the last range, or 0. */
} mmb_running_totals;

void mmb_total_segment(mmb_running_totals *running, const mmb_segment *segment);
void mmb_total_string(mmb_totals *totals, mmb_key_rule rule, mmb_key string);

mmb_wide_count mmb_count_of_totals(const mmb_totals *totals, mmb_key_rule rule);

typedef enum mmb_exact_part {
    MMB_NUMBER_INDEX,
    MMB_DESCRIPTORS,
    MMB_NUMBER_BLOCKS,
    MMB_STRING_INDEX,
    MMB_STRING_OFFSETS,
    MMB_STRING_BLOCKS,
    MMB_FILTER,
    MMB_EXACT_PARTS,
} mmb_exact_part;

static inline uint64_t mmb_string_blocks(uint64_t strings)
{
    return mmb_divide_up(strings, MMB_STRINGS_PER_BLOCK);
}

/* Without its padding. */
uint64_t mmb_part_size(const mmb_totals *totals, mmb_key_rule rule, mmb_exact_part part);

/* Stores where each part starts in the payload, and then where the last one ends. */
void mmb_place_parts(const mmb_totals *totals, mmb_key_rule rule,
                     uint64_t starts[MMB_EXACT_PARTS + 1]);

mmb_flaw mmb_read_exact_fields(mmb_header *header);

/* A mapped exact set. */
typedef struct mmb_exact {
    mmb_file *file;
    uint64_t starts[MMB_EXACT_PARTS + 1];
} mmb_exact;

mmb_status mmb_exact_of(mmb_file *file, mmb_exact *exact, mmb_error *err);

#define MMB_TOTAL(exact, field)                                                                    \
    mmb_load64((exact)->file->header.bytes + AT_TOTALS + offsetof(mmb_totals, field))

static inline mmb_key_rule mmb_rule_of(const mmb_exact *exact)
{
    return exact->file->header.hasher.rule;
}

/* These may be read only once they have been touched. */
static inline const uint8_t *mmb_part_bytes(const mmb_exact *exact, mmb_exact_part part,
                                            uint64_t offset)
{
    return exact->file->payload + exact->starts[part] + offset;
}

/* The bytes must lie within the part, and be at least one. */
MMB_INLINE mmb_status mmb_touch_part(const mmb_exact *exact, mmb_exact_part part, uint64_t offset,
                                     uint64_t size, mmb_error *err)
{
    return mmb_touch_bytes(exact->file, exact->starts[part] + offset, size, err);
}

/* Word `index` of a part that has so many. */
MMB_INLINE mmb_status mmb_read_word(const mmb_exact *exact, mmb_exact_part part, uint64_t index,
                                    uint64_t *word, mmb_error *err)
{
    MMB_TRY(mmb_touch_part(exact, part, index * sizeof *word, 1, err));
    *word = mmb_load64(mmb_part_bytes(exact, part, index * sizeof *word));
    return MMB_OK;
}

/* For bytes that match their checksums and still break a rule. */
#define MMB_FAIL_INVALID(exact, fault, err) MMB_FAIL_PAYLOAD((exact)->file, fault, err)

#endif
