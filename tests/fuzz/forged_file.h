/* A file made from a few bytes of input. Its checksums are valid, whatever they cover, except where
 * the input asks otherwise: random bytes would never get past the first of them. */
#ifndef TESTS_FUZZ_FORGED_FILE_H
#define TESTS_FUZZ_FORGED_FILE_H

#include "fuzz.h"

struct forged_file {
    int fd;
    char path[32];
    uint64_t size;
    bool sealed;
    bool is_immutable; /* By its header, or if that is refused, by the unforged one. */
    /* The file keeps every rule of the format. If false, it may or may not. */
    bool sound;
    uint64_t cells_set; /* If sound. */
    uint64_t cells_end; /* If sound. An open file has its trailer here. */
};

/* The file is in memory and has no name in any folder, so a crash leaves nothing behind. */
struct forged_file forged_file_make(struct choices *choices);
void forged_file_free(const struct forged_file *forged_file);

/* Changes the byte at `offset` by exclusive or. */
void forged_file_flip(const struct forged_file *forged_file, uint64_t offset, uint8_t bits);

/* A file may be refused only as foreign, newer or damaged, and a sound one not at all. */
void check_refusal(const struct forged_file *forged_file, mmb_status status, const mmb_error *err);

/* NULL if the library refuses the file. */
mmb_set *forged_file_open(const struct forged_file *forged_file, uint32_t flags);

/* The same for reading, in a manner that a byte of the input chooses. That may be from a copy in a
 * buffer, past whose end a sanitizer sees any read. The copy lasts until the file is freed. */
mmb_set *forged_file_read(const struct forged_file *forged_file, uint8_t manner);

#endif
