/* From keys to the positions of a bitmap or a tally. */
#ifndef MMB_KINDS_DENSE_POSITIONS_H
#define MMB_KINDS_DENSE_POSITIONS_H

#include "format/header.h"

/* Positions from `first` to `last`, both included. */
typedef struct mmb_run {
    uint64_t first;
    uint64_t last;
} mmb_run;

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

static inline mmb_run mmb_run_within_chunk(const mmb_header *header, mmb_run run, uint64_t chunk)
{
    const unsigned shift = header->chunk_shift;
    return (mmb_run){mmb_max(run.first, chunk << shift),
                     mmb_min(run.last, ((chunk + 1) << shift) - 1)};
}

/* Sets or clears the bits of a run, counted from the start of `bytes`. */
void mmb_fill_run(uint8_t *bytes, mmb_run run, bool set);

#endif
