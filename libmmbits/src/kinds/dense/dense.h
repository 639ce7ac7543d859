/* Bitmaps and tallies: a cell for each value of a span. format-spec/dense.md has their format. */
#ifndef MMB_KINDS_DENSE_DENSE_H
#define MMB_KINDS_DENSE_DENSE_H

#include "kinds/ask.h"

extern const mmb_kind_table mmb_bitmap_kind;
extern const mmb_kind_table mmb_tally_kind;

/* Their operations, as in mmb_kind_table. */
mmb_status mmb_dense_open(mmb_set *set, mmb_error *err);
mmb_status mmb_dense_ask(mmb_set *set, mmb_batch batch, mmb_answer *answers, mmb_error *err);
mmb_status mmb_dense_tally_of(mmb_file *file, mmb_batch batch, uint8_t *tallies, mmb_error *err);
mmb_status mmb_dense_change(mmb_writer *writer, mmb_operation operation, mmb_batch batch,
                            mmb_answer *answers, size_t *done, mmb_error *err);
mmb_status mmb_bitmap_change_range(mmb_writer *writer, mmb_operation operation, mmb_range range,
                                   mmb_answer *found, mmb_error *err);
mmb_status mmb_bitmap_count_runs(const mmb_file *file, uint64_t enough, uint64_t *runs,
                                 mmb_error *err);
mmb_status mmb_dense_open_cursor(mmb_file *file, mmb_run_cursor **out, mmb_error *err);
extern const mmb_build_operations mmb_dense_build;
extern const mmb_list_operations mmb_dense_list;

#endif
