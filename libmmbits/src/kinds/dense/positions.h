/* From keys to the positions of a bitmap or a tally. */
#ifndef MMB_KINDS_DENSE_POSITIONS_H
#define MMB_KINDS_DENSE_POSITIONS_H

#include "format/header.h"

#define MMB_TALLY_BITS 2U

/* In the header. The number of positions comes first, and then the value of position 0. */
#define MMB_SPAN_OFFSET 24
#define MMB_BASE_OFFSET 32

static inline bool mmb_is_bitmap(const mmb_header *header)
{
    return header->cell_bits == 1;
}

/* A position at or past header->positions means that the value is outside the span. */
static inline uint64_t mmb_position_of(const mmb_header *header, int64_t value)
{
    return (uint64_t)value - mmb_load64(header->bytes + MMB_BASE_OFFSET);
}

static inline int64_t mmb_value_at(const mmb_header *header, uint64_t position)
{
    return (int64_t)(mmb_load64(header->bytes + MMB_BASE_OFFSET) + position);
}

mmb_range mmb_span_of(const mmb_header *header);

/* For a query: converts keys up to the first malformed one, and returns how many that was. A key
 * that the set cannot hold gets a position outside the span. */
size_t mmb_positions_to_ask(const mmb_header *header, mmb_batch batch, uint64_t *positions);

/* For a change: converts keys up to the first that is not one value within the span, and returns
 * how many that was. Give that key to mmb_run_of_key. */
size_t mmb_positions_to_store(const mmb_header *header, mmb_batch batch, uint64_t *positions);

/* The run that key `index` names, or the reason why the set cannot hold it. */
mmb_status mmb_run_of_key(const mmb_header *header, mmb_batch batch, size_t index, bool allow_range,
                          mmb_run *run, mmb_error *err);

/* The range must lie within the span, and not be empty. */
mmb_status mmb_run_of_range(const mmb_header *header, mmb_range range, mmb_run *run,
                            mmb_error *err);

/* The part of a range that lies within the span. False if there is none. */
bool mmb_clip_range(const mmb_header *header, mmb_range range, mmb_run *run);

/* Sets or clears the bits of a run, counted from the start of `bytes`. */
void mmb_fill_run(uint8_t *bytes, mmb_run run, bool set);

#endif
