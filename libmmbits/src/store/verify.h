/* Checking every byte of a file. */
#ifndef MMB_STORE_VERIFY_H
#define MMB_STORE_VERIFY_H

#include "store/chunks.h"

/* As mmb_verify. */
mmb_status mmb_verify_file(mmb_file *file, mmb_finding_callback *report, void *context,
                           mmb_error *err);

/* Whether some chunks' entries are all zero, which in chunks that are in use is damage and never
 * a writer's doing. A file can claim a huge table at no cost, as a hole, and mapping that would
 * take time and memory. */
mmb_status mmb_entries_are_zeroed(const mmb_file *file, uint64_t first, uint64_t count,
                                  bool *zeroed, mmb_error *err);

/* Reports a chunk's bytes, joined to the last finding where that has the same cause. */
typedef struct mmb_reporter {
    const mmb_header *header;
    mmb_finding_callback *report; /* May be NULL. */
    void *context;
    mmb_finding held; /* Kept back in case the next one continues it. */
    mmb_finding first_damage;
    uint64_t damaged_count;
} mmb_reporter;
void mmb_report_chunk(mmb_reporter *reporter, uint64_t chunk, bool damaged, const char *cause);
void mmb_report_end(mmb_reporter *reporter);

#endif
