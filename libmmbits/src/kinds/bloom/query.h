/* The step of a query that files and sieves share. */
#ifndef MMB_KINDS_BLOOM_QUERY_H
#define MMB_KINDS_BLOOM_QUERY_H

#include "kinds/ask.h"
#include "kinds/bloom/probe.h"

/* Makes the probes from number `first_round` on, for the keys of a block whose answer is not yet
 * MMB_NO. It overwrites the hashes. `file` has the payload, or is NULL if that needs no checks. */
mmb_status mmb_probe_candidates(const mmb_header *header, uint8_t *payload, mmb_file *file,
                                unsigned first_round, uint64_t *hashes, size_t count,
                                mmb_answer *answers, mmb_error *err);

#endif
