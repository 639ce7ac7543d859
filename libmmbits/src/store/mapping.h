/* A mapping that can tell when its file has been overwritten in place, as by cp. */
#ifndef MMB_STORE_MAPPING_H
#define MMB_STORE_MAPPING_H

#include "core/error.h"
#include "core/guard.h"

#include <stdatomic.h>

typedef struct mmb_stretch {
    uint8_t *bytes;
    size_t size;
} mmb_stretch;

/* Each is at least twice the last, so these reach from one page past the largest file. */
#define MMB_MOST_MAPPINGS 32

/* It must not move while open. A zeroed one is closed. */
typedef struct mmb_mapping {
    mmb_guard guard;
    uint8_t *bytes; /* As it was opened. */
    size_t size;

    /* A file that outgrows that is mapped again from its start. Other threads may be using the
     * earlier mappings, so those stay. */
    mmb_stretch all[MMB_MOST_MAPPINGS];
    const mmb_stretch *_Atomic widest;

    bool writable;
    bool is_borrowed;
    const char *path;    /* Borrowed, for messages. */
    void *private_page;  /* It holds the guard's second word. */
    uint64_t complement; /* That word, if the bytes are borrowed. */
    struct mmb_mapping *previous;
    struct mmb_mapping *next;
} mmb_mapping;

/* Maps the file from `offset` on. The guard watches the aligned word `guarded_offset` bytes
 * further, which nothing but an overwrite may change. Close the mapping whatever this returns. */
mmb_status mmb_mapping_open(mmb_mapping *mapping, int fd, uint64_t offset, size_t size,
                            bool writable, size_t guarded_offset, const char *path, mmb_error *err);
/* The same for memory that stays the caller's, and is only read. */
void mmb_mapping_borrow(mmb_mapping *mapping, const uint8_t *bytes, size_t size,
                        size_t guarded_offset, const char *path);
void mmb_mapping_close(mmb_mapping *mapping);

/* As madvise, for the pages that hold some mapped bytes. It leaves borrowed memory alone. Returns 0
 * or an errno. */
int mmb_mapping_advise(const mmb_mapping *mapping, uint8_t *bytes, size_t size, int advice);

/* Makes the widest mapping at least twice as large as `size`, unless it already has that many
 * bytes. Threads may do so at once. Only for one that starts where its file does. */
mmb_status mmb_mapping_widen(mmb_mapping *mapping, int fd, size_t size, mmb_error *err);

static inline uint8_t *mmb_mapped_bytes(const mmb_mapping *mapping)
{
    return atomic_load_explicit(&mapping->widest, memory_order_acquire)->bytes;
}

mmb_status mmb_fail_overwritten(const char *path, mmb_error *err);

/* Every call that reads a mapping ends with this. It returns `status`, unless the file was
 * overwritten: that voids the call's answers and explains its errors. */
static inline mmb_status mmb_unless_overwritten(const mmb_mapping *mapping, mmb_status status,
                                                mmb_error *err)
{
    return mmb_guard_holds(&mapping->guard) ? status : mmb_fail_overwritten(mapping->path, err);
}

#endif
