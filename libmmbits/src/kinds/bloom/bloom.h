/* Bloom filters, plain and counting. format-spec/bloom.md has their format. */
#ifndef MMB_KINDS_BLOOM_BLOOM_H
#define MMB_KINDS_BLOOM_BLOOM_H

#include "kinds/ask.h"
#include "kinds/bloom/sizing.h"

extern const mmb_kind_table mmb_bloom_kind;
extern const mmb_kind_table mmb_counting_kind;

mmb_speller mmb_spell_rate;
mmb_speller mmb_spell_probe_seed;

/* Gives the positions of explanation->hash, in a filter that starts at this bucket of the file. */
void mmb_place_hash(const mmb_header *header, mmb_filter_size size, uint64_t first_bucket,
                    mmb_explanation *explanation);

/* Their operations, as in mmb_kind_table. */
mmb_status mmb_filter_open(mmb_set *set, mmb_error *err);
mmb_status mmb_filter_ask(mmb_set *set, mmb_batch batch, mmb_answer *answers, mmb_error *err);
mmb_status mmb_filter_change(mmb_writer *writer, mmb_operation operation, mmb_batch batch,
                             mmb_answer *answers, size_t *done, mmb_error *err);
mmb_status mmb_filter_add_hash(mmb_writer *writer, mmb_operation operation, uint64_t hash,
                               mmb_answer *answer, mmb_error *err);
mmb_status mmb_filter_merge(mmb_merging *merging, mmb_output *output, uint64_t *count,
                            mmb_error *err);
mmb_excerpt mmb_filter_advise_merge(const mmb_merging *merging, const mmb_field_spec *field);
extern const mmb_build_operations mmb_filter_build;

#endif
