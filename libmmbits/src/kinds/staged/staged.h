/* Growing and window filters. format-spec/staged.md has their format.
 *
 * They are one design: a growing filter is a window filter whose stages never expire. */
#ifndef MMB_KINDS_STAGED_STAGED_H
#define MMB_KINDS_STAGED_STAGED_H

#include "kinds/ask.h"

extern const mmb_kind_table mmb_growing_kind;
extern const mmb_kind_table mmb_window_kind;

/* Their operations, as in mmb_kind_table. */
mmb_status mmb_staged_open(mmb_set *set, mmb_error *err);
void mmb_staged_close(mmb_set *set);
mmb_hash_query mmb_staged_has_hash;
mmb_status mmb_staged_ask(mmb_set *set, mmb_batch batch, mmb_answer *answers, mmb_error *err);
mmb_status mmb_staged_change(mmb_writer *writer, mmb_operation operation, mmb_batch batch,
                             mmb_answer *answers, size_t *done, mmb_error *err);
extern const mmb_stage_operations mmb_staged_operations;
mmb_status mmb_staged_snapshot(mmb_merging *merging, mmb_output *output, mmb_error *err);
extern const mmb_build_operations mmb_staged_build;

/* As in mmb_stage_operations. */
mmb_status mmb_survey_stages(const mmb_file *file, mmb_stage *stages, size_t *count, mmb_info *info,
                             mmb_error *err);
mmb_status mmb_explain_in_stages(mmb_set *set, mmb_batch key, mmb_explanation *explanation,
                                 mmb_error *err);

#endif
