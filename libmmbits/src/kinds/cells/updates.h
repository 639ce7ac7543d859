/* The payload of a file that is being built, within a memory budget.
 *
 * Setting bits at random costs a cache miss each. So changes are first sorted by the region of the
 * payload that they touch, and then made region by region, in cache. When the sorted changes fill
 * their memory, they are made at once if the whole payload fits the budget, and spilled if not.
 *
 * Each workspace sorts on its own, so several threads can add at once if each has a workspace to
 * itself.
 *
 * A Bloom filter's misses can hide behind its hashing, which costs less than sorting. So if each
 * workspace can have a copy of the payload, one that proves busy sets bits straight in its copy. */
#ifndef MMB_KINDS_CELLS_UPDATES_H
#define MMB_KINDS_CELLS_UPDATES_H

#include "kinds/dense/positions.h"
#include "store/output.h"

typedef struct mmb_canvas mmb_canvas;

/* The header and temp_dir are borrowed. Free *out even after a failure. */
mmb_status mmb_canvas_new(const mmb_header *header, uint64_t memory, unsigned workspaces,
                          const char *temp_dir, mmb_canvas **out, mmb_error *err);
/* Accepts NULL. */
void mmb_canvas_free(mmb_canvas *canvas);

/* Adds up to MMB_KERNEL_BATCH keys to a filter, stopping at an invalid one. Gives the hashes of the
 * *added that went in. */
mmb_status mmb_canvas_add_keys(mmb_canvas *canvas, unsigned workspace, mmb_batch batch,
                               uint64_t *hashes, size_t *added, mmb_error *err);
mmb_status mmb_canvas_add_hashes(mmb_canvas *canvas, unsigned workspace, const uint64_t *hashes,
                                 size_t count, mmb_error *err);
mmb_status mmb_canvas_add_positions(mmb_canvas *canvas, unsigned workspace,
                                    const uint64_t *positions, size_t count, mmb_error *err);
mmb_status mmb_canvas_add_run(mmb_canvas *canvas, unsigned workspace, mmb_run run, mmb_error *err);

/* Once all adds have returned. It uses a thread for each workspace. */
mmb_status mmb_canvas_write(mmb_canvas *canvas, mmb_output *output, mmb_error *err);

#endif
