/* Exact sets: sorted, immutable, and as small as their content. format-spec/exact.md has their
 * format, and its words are used here. */
#ifndef MMB_KINDS_EXACT_EXACT_H
#define MMB_KINDS_EXACT_EXACT_H

#include "kinds/ask.h"

extern const mmb_kind_table mmb_exact_kind;

/* Their operations, as in mmb_kind_table. */
mmb_status mmb_exact_open(mmb_set *set, mmb_error *err);
mmb_status mmb_exact_ask(mmb_set *set, mmb_batch batch, mmb_answer *answers, mmb_error *err);
mmb_status mmb_exact_tally_of(mmb_file *file, mmb_batch batch, uint8_t *tallies, mmb_error *err);
mmb_status mmb_exact_open_cursor(mmb_file *file, mmb_run_cursor **out, mmb_error *err);
mmb_status mmb_exact_verify(mmb_file *file, mmb_error *err);
mmb_status mmb_exact_merge(mmb_merging *merging, mmb_output *output, mmb_wide_count *count,
                           mmb_error *err);
mmb_status mmb_exact_merge_transient(mmb_merging *merging, mmb_output *output, mmb_file *file,
                                     mmb_error *err);
extern const mmb_build_operations mmb_exact_build;
extern const mmb_list_operations mmb_exact_list;
extern const mmb_string_operations mmb_exact_strings;

/* Writes the whole draft of a set that has only numbers. The cursor stays the caller's. */
mmb_status mmb_exact_write_numbers(mmb_output *output, const mmb_params *params,
                                   const char *temp_dir, mmb_run_cursor *numbers, mmb_error *err);

#endif
