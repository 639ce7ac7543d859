/* The directory of a file that has one: an epoch, and records that only its kind can read. */
#ifndef MMB_FORMAT_DIRECTORY_H
#define MMB_FORMAT_DIRECTORY_H

#include "format/schema.h"
#include "format/words.h"

#define MMB_DIRECTORY_OFFSET ((size_t)1024)
#define MMB_RECORDS 47U
#define MMB_RECORD_WORDS 7U

enum {
    MMB_RECORD_VACANT = 0,
    MMB_RECORD_CHANGING = 255, /* Only as stored. It is read as vacant. */
};

struct mmb_record {
    uint8_t tag;
    uint64_t words[MMB_RECORD_WORDS];
};

typedef struct mmb_directory {
    uint64_t epoch; /* The whole checked word. */
    mmb_record records[MMB_RECORDS];
} mmb_directory;

typedef struct mmb_stored_record {
    mmb_word head; /* The tag, and a check of the whole record. */
    mmb_word words[MMB_RECORD_WORDS];
} mmb_stored_record;

typedef struct mmb_stored_directory {
    mmb_word epoch;
    uint8_t padding[56];
    mmb_stored_record records[MMB_RECORDS];
} mmb_stored_directory;
_Static_assert(MMB_DIRECTORY_OFFSET + sizeof(mmb_stored_directory) == MMB_PAGE_SIZE, "one page");

static inline uint64_t mmb_record_offset(size_t index)
{
    return MMB_DIRECTORY_OFFSET + offsetof(mmb_stored_directory, records) +
           index * sizeof(mmb_stored_record);
}

/* `number` is taken modulo 2^40. So one more than an epoch's word gives the next epoch. */
uint64_t mmb_epoch_encode(const mmb_header *header, uint64_t number);

/* Records may be changing, or their writer has died. */
static inline bool mmb_is_odd_epoch(uint64_t word)
{
    return word & 1;
}

uint64_t mmb_record_head(const mmb_header *header, size_t index, const mmb_record *record);

/* Gives the first flaw, with its offset in the file. */
mmb_flaw mmb_directory_decode(const mmb_header *header, const mmb_stored_directory *stored,
                              mmb_directory *directory);

/* For a new file. */
void mmb_directory_encode(const mmb_header *header, const mmb_directory *directory,
                          mmb_stored_directory *stored);

/* The field that starts at `offset`, which is in the directory. */
mmb_field mmb_directory_field_at(const mmb_header *header, const mmb_stored_directory *stored,
                                 size_t offset);

#endif
