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

typedef struct mmb_field {
    uint64_t offset;
    uint64_t size;
    char name[48];
    char value[96];
    const char *fault;
} mmb_field;

/* The field that starts at `offset`. Those of the state sector need a layout. */
mmb_field mmb_field_at(const mmb_front *front, size_t offset);

#define MMB_PRINT(array, ...) (void)snprintf(array, sizeof(array), __VA_ARGS__)

#endif
