/* The header's fields, for the code that encodes, decodes and describes them. */
#ifndef MMB_FORMAT_FIELDS_H
#define MMB_FORMAT_FIELDS_H

#include "format/header.h"

enum field_offset {
    AT_MAGIC = 0,
    AT_VERSION = 8,
    AT_REQUIRED_FLAGS = 12,
    AT_OPTIONAL_FLAGS = 16,
    AT_KIND = 20,
    AT_KEY_RULE = 21,
    AT_HASH_ID = 22,
    AT_HASH_COUNT = 23,
    AT_POSITIONS = 24,
    AT_BASE = 32,
    AT_CAPACITY = 40,
    AT_FPR = 48,
    AT_SET_LIMIT = 56,
    AT_KEY_SEED = 64,
    AT_PROBE_SEEDS = 72,
    AT_RESERVED = 200,
    AT_CHECKSUM = 504,
};

enum {
    FLAG_IGNORE_CASE = 1, /* Required. */
    FLAG_INTERSECTED = 1, /* Optional. */
    HASH_NONE = 0,
    HASH_XXH3_64 = 1,
};

typedef struct mmb_flaw {
    const char *text; /* NULL if there is no flaw. */
    enum field_offset at;
    bool newer; /* Then the text names what only a later release could have written. */
} mmb_flaw;

/* Reads the fields as this version has them, whatever the magic, version and checksum say, and
 * returns the first flaw. Only if there is none does the header get its layout. */
mmb_flaw mmb_header_read(const uint8_t bytes[MMB_HEADER_SIZE], mmb_header *header);

uint64_t mmb_header_checksum(const uint8_t bytes[MMB_HEADER_SIZE]);

#endif
