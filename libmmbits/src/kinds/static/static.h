/* Static filters: ribbon filters, in shards, that never change. format-spec/static.md has their
 * format, and its words are used here. */
#ifndef MMB_KINDS_STATIC_STATIC_H
#define MMB_KINDS_STATIC_STATIC_H

#include "kinds/ask.h"
#include "kinds/static/layout.h"

/* Their operations, as in mmb_kind_table. */
mmb_status mmb_static_open(mmb_set *set, mmb_error *err);
mmb_status mmb_static_ask(mmb_set *set, mmb_batch batch, mmb_answer *answers, mmb_error *err);
mmb_status mmb_static_verify(mmb_file *file, mmb_error *err);
extern const mmb_build_operations mmb_static_build;

#define MMB_FAIL_DIRECTORY(file, err)                                                              \
    MMB_FAIL_PAYLOAD(file, "the directory puts a shard out of place", err)

#endif
