/* The header's fields: those of the container, and how a kind declares its own. */
#ifndef MMB_FORMAT_SCHEMA_H
#define MMB_FORMAT_SCHEMA_H

#include "format/header.h"

#include <stdio.h>

enum {
    AT_MAGIC = 0,
    AT_VERSION = 8,
    AT_REQUIRED_FLAGS = 12,
    AT_OPTIONAL_FLAGS = 16,
    AT_KIND = 20,
    AT_KEY_RULE = 21,
    AT_HASH_ID = 22,
    AT_KIND_FIELDS = 23,
    AT_RESERVED = 200, /* Ignored from here on, unless the kind has a field there. */
    AT_CHECKSUM = 504,

    FLAG_IGNORE_CASE = 1, /* Required. */
    HASH_NONE = 0,
    HASH_XXH3_64 = 1,
};

typedef struct mmb_flaw {
    const char *text; /* NULL if there is no flaw. */
    size_t at;
    bool newer; /* Then the text names what only a later release could have written. */
} mmb_flaw;

static inline mmb_flaw mmb_invalid_at(size_t at, const char *fault)
{
    return (mmb_flaw){fault, at, false};
}

/* A field in words. */
typedef struct mmb_field {
    uint64_t offset;
    uint64_t size;
    char name[48];
    char value[96];
    const char *fault;
} mmb_field;
#define MMB_PRINT(array, ...) (void)snprintf(array, sizeof(array), __VA_ARGS__)

/* Fills in a field's value, however wrong the header is. `word` is its first bytes, up to 8. An
 * array gives one element at a time, by shortening the field. */
typedef void mmb_speller(const mmb_header *header, uint64_t word, mmb_field *field);
mmb_speller mmb_spell_number, mmb_spell_hex;

typedef struct mmb_field_spec {
    size_t offset;
    size_t size;
    const char *name;
    mmb_speller *spell;
    bool is_listed; /* By mmb_get_field. It is a number that mmb_params does not have. */
} mmb_field_spec;

typedef struct mmb_record mmb_record;

/* All that the container knows of a kind. */
typedef struct mmb_schema {
    mmb_traits traits;
    unsigned cell_bits;
    bool ends_early;           /* A file may leave out the empty chunks at its end. */
    bool takes_domains;        /* The key rule MMB_KEYS_DOMAIN. */
    const char *optional_flag; /* The name of bit 0 of those flags, if the kind has it. */

    /* Sets merge only if these are equal. The first to differ is named, so causes come ahead of
     * their effects. The last has no name. */
    const mmb_field_spec *fields;

    /* Checks the fields, and from them sets `positions`, and any `set_limit` or hasher's seed. */
    mmb_flaw (*read_fields)(mmb_header *header);

    /* If the cells stand for consecutive values: those of the first and the last. */
    mmb_range (*span)(const mmb_header *header);

    /* If it has a directory. Both are for a record that is not vacant. The first says what is wrong
     * with it, alone or beside those before it, and the second needs one that has passed. */
    const char *(*check_record)(const mmb_record *records, size_t index);
    void (*spell_record)(const mmb_header *header, const mmb_record *record, mmb_field *field);
} mmb_schema;

/* NULL for an unknown kind. The registry, a layer above, defines this. */
const mmb_schema *mmb_schema_of(mmb_kind kind);

/* To make a header: start it, store the kind's fields in its bytes, and finish it. */
void mmb_header_start(mmb_header *header, const mmb_schema *schema, mmb_hasher hasher);
void mmb_header_finish(mmb_header *header);

/* Starts a header with the model's fields, less any that this release does not know. */
void mmb_header_start_like(mmb_header *header, const mmb_schema *schema, const mmb_header *model);

/* Reads the fields as this version has them, whatever the magic, version and checksum say, and
 * returns the first flaw. Only if there is none does the header get its layout. */
mmb_flaw mmb_header_read(const uint8_t bytes[MMB_HEADER_SIZE], mmb_header *header);

uint64_t mmb_header_checksum(const uint8_t bytes[MMB_HEADER_SIZE]);

/* The first bytes of a field, up to 8. */
static inline uint64_t mmb_field_word(const uint8_t *bytes, size_t offset, size_t size)
{
    uint64_t word = 0;
    memcpy(&word, bytes + offset, mmb_min(size, sizeof word));
    return word;
}

#endif
