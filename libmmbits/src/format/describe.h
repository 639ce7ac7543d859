/* The header and the state sector in words, however wrong their bytes are. */
#ifndef MMB_FORMAT_DESCRIBE_H
#define MMB_FORMAT_DESCRIBE_H

#include "format/schema.h"
#include "format/words.h"

/* What can be made of the start of a file. */
typedef struct mmb_front {
    uint8_t bytes[MMB_TABLE_OFFSET]; /* Zero past the end of the file. */
    size_t size;

    mmb_header header;
    mmb_flaw flaw;
    bool newer_version; /* Only the magic, the version and the checksum have a known meaning. */
    bool has_layout;

    bool state_is_valid;
    mmb_file_state state; /* Otherwise a guess: open, and as long as the file is. */
} mmb_front;

/* Fills in all but `bytes` and `size`. */
void mmb_front_decode(mmb_front *front, uint64_t file_size);

/* The field that starts at `offset`. Those of the state sector need a layout. */
mmb_field mmb_field_at(const mmb_front *front, size_t offset);

/* The same for one of a kind's own, in which `offset` lies. `bytes` are those of the header. */
mmb_field mmb_spell_field(const mmb_header *header, const uint8_t *bytes,
                          const mmb_field_spec *spec, size_t offset);

#endif
