/* What the kinds that never change have in common. Their payloads hold offsets, so a mix of two
 * files could answer wrongly. A digest of the payload therefore makes their headers differ. */
#ifndef MMB_KINDS_IMMUTABLE_H
#define MMB_KINDS_IMMUTABLE_H

#include "format/schema.h"
#include "spill/spool.h"
#include "store/chunks.h"
#include "store/output.h"

#define MMB_MAX_IMMUTABLE_SIZE ((uint64_t)1 << 40)
#define MMB_PART_ALIGNMENT 64

enum {
    AT_DIGEST = 24
};

#define MMB_FAIL_PAYLOAD(file, fault, err)                                                         \
    MMB_FAIL((err), MMB_ERR_DAMAGED, "%s: damaged: %s", (file)->path, (fault))

/* A spool, and its place in a payload. */
typedef struct mmb_payload_part {
    mmb_spool *spool;
    uint64_t start;
} mmb_payload_part;

/* The header seeds every checksum, so the payload waits in spools until its digest is known. Bytes
 * that are in none are zero. */
typedef struct mmb_spooled_payload {
    const mmb_payload_part *parts;
    size_t count;
    uint64_t size;
} mmb_spooled_payload;

/* Finishes a header that lacks only its digest, and writes the whole draft. */
mmb_status mmb_write_immutable(mmb_output *output, mmb_header *header, mmb_spooled_payload payload,
                               unsigned threads, mmb_error *err);

/* The same, but it opens `file` on the payload, as by mmb_file_open_transient. The spools are
 * in memory, and the largest is left empty: its memory becomes the set's. */
mmb_status mmb_open_transient(mmb_file *file, mmb_header *header, mmb_spooled_payload payload,
                              const char *name, mmb_error *err);

/* Of the bytes that a header keeps for kinds, all must be zero but those from `first` to `end`. */
mmb_flaw mmb_check_unused_fields(const mmb_header *header, size_t first, size_t end);

/* An open file could have chunks with no checksum. */
mmb_status mmb_require_sealed(mmb_file *file, mmb_error *err);

/* Touches the whole payload. */
mmb_status mmb_verify_digest(mmb_file *file, mmb_error *err);

#endif
