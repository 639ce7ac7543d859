/* A stroke is one change to a payload, in 64 bits, and lies within one chunk. In a filter it is a
 * probe word. Otherwise it is a run: the first position, then the length less one. */
#ifndef MMB_SETS_STROKES_H
#define MMB_SETS_STROKES_H

#include "kinds/dense/positions.h"
#include "store/output.h"

#define MMB_STROKE_LENGTH_BITS 24

static inline uint64_t mmb_stroke_of_run(mmb_run run)
{
    return run.first << MMB_STROKE_LENGTH_BITS | (run.last - run.first);
}

/* Makes those of the strokes that fall within the window. */
void mmb_paint(const mmb_header *header, const mmb_window *window, const uint8_t *strokes,
               size_t count);

#endif
