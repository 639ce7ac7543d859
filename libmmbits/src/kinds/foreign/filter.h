/* DCSO and Guava filters, as kinds that can only be read. They lie in no container, so of an
 * mmb_file they have only the name, the mapping, the payload and part of the header. */
#ifndef MMB_KINDS_FOREIGN_FILTER_H
#define MMB_KINDS_FOREIGN_FILTER_H

#include "kinds/ask.h"

#include <mmbits/foreign.h>

extern const mmb_kind_table mmb_dcso_kind;
extern const mmb_kind_table mmb_guava_kind;

/* Takes the place of mmb_file_map. `keys` is as in mmb_foreign_options. A failure that leaves the
 * header with no schema says only that the file is no such filter. */
mmb_status mmb_foreign_map(mmb_file *file, mmb_key_rule keys, mmb_error *err);

/* What opening keeps of either format's header, as offsets in the bytes of ours. */
typedef enum mmb_foreign_offset {
    FOREIGN_HASH_COUNT = 0,
    FOREIGN_CAPACITY = 8,
    FOREIGN_FPR = 16,
    FOREIGN_DATA_SIZE = 24,
} mmb_foreign_offset;

static inline uint64_t mmb_foreign_field(const mmb_header *header, mmb_foreign_offset at)
{
    return mmb_load64(header->bytes + at);
}

static inline mmb_foreign_format mmb_format_of_filter(const mmb_header *header)
{
    return mmb_kind_of(header) == &mmb_dcso_kind ? MMB_DCSO : MMB_GUAVA;
}

/* Their operations `open` and `ask`. */
mmb_status mmb_foreign_bind(mmb_set *set, mmb_error *err);
mmb_status mmb_foreign_ask(mmb_set *set, mmb_batch batch, mmb_answer *answers, mmb_error *err);

#endif
