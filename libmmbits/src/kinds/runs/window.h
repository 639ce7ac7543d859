/* Between runs and windows of bits. */
#ifndef MMB_KINDS_RUNS_WINDOW_H
#define MMB_KINDS_RUNS_WINDOW_H

#include "core/wide.h"
#include "kinds/runs/cursor.h"

/* Sets the bits of whatever part of the runs lies in the window at `base`. Each has such a part. */
void mmb_paint_runs(uint8_t *bits, uint64_t base, const mmb_run *runs, size_t count);

/* Sets the bits of the segment's first `count` offsets, which all lie in the window. */
void mmb_paint_offsets(uint8_t *bits, const mmb_segment *segment, size_t count);

uint32_t mmb_window_members(const uint8_t *bits);
uint32_t mmb_window_runs(const uint8_t *bits);
mmb_u128 mmb_segment_members(const mmb_segment *segment);

/* Stores the window's next runs, from bit *at on, and moves *at past them. Returns how many, which
 * is less than `capacity` only if there are no more. */
size_t mmb_runs_of_window(const uint8_t *bits, uint64_t base, uint32_t *at, mmb_run *runs,
                          size_t capacity);

/* The run within the window that holds bit `at`, which is set. */
mmb_run mmb_run_around(const uint8_t *bits, uint64_t base, uint32_t at);

#endif
