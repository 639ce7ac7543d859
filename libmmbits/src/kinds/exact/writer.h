/* Writing an exact set from its members in order. The header depends on all of the payload, and
 * every checksum on the header, so the parts wait in spools until the last member. */
#ifndef MMB_KINDS_EXACT_WRITER_H
#define MMB_KINDS_EXACT_WRITER_H

#include "kinds/exact/filter.h"
#include "kinds/exact/index.h"
#include "spill/runs.h"
#include "store/output.h"

typedef struct mmb_exact_writer {
    mmb_hasher hasher;
    mmb_output *output;
    const char *spill_folder;
    bool is_transient; /* It ends with mmb_exact_writer_open. */
    mmb_running_totals running;
    mmb_index_writer number_index;
    mmb_index_writer string_index;
    mmb_spool parts[MMB_EXACT_PARTS]; /* But for the indexes. */

    mmb_partitions filter_words;
    size_t filter_memory;
    uint8_t *previous; /* The last string. */
    size_t previous_size;
    size_t previous_capacity;
} mmb_exact_writer;

/* What a writer takes of a job's memory. */
static inline uint64_t mmb_exact_writer_memory(uint64_t memory)
{
    return 2 * MMB_MIB + mmb_min(memory / 8, 32 * MMB_MIB);
}

/* `temp_dir` is borrowed, and may be NULL. */
void mmb_exact_writer_init(mmb_exact_writer *writer, mmb_hasher hasher, mmb_output *output,
                           const char *temp_dir, uint64_t memory);
void mmb_exact_writer_free(mmb_exact_writer *writer);

/* All the numbers, at once. */
mmb_status mmb_write_numbers(mmb_exact_writer *writer, mmb_run_cursor *cursor, mmb_error *err);

/* The next string. Its context is the writer. */
mmb_string_visitor mmb_write_string;

mmb_status mmb_exact_writer_finish(mmb_exact_writer *writer, unsigned threads, mmb_error *err);

/* In place of that: opens `file` on the members, as a transient set. */
mmb_status mmb_exact_writer_open(mmb_exact_writer *writer, mmb_file *file, mmb_error *err);

#endif
