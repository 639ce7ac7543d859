/* A file in any condition, read through two small buffers. Nothing in it is trusted. */
#ifndef MMB_STORE_RAW_FILE_H
#define MMB_STORE_RAW_FILE_H

#include "core/error.h"
#include "format/describe.h"
#include "format/directory.h"
#include "store/judge.h"

typedef struct mmb_view {
    _Alignas(64) uint8_t bytes[MMB_CHUNK_SIZE];
    uint64_t offset;
    size_t size;
} mmb_view;

typedef struct mmb_raw_file {
    mmb_view table;
    mmb_view data;
    const char *path; /* Borrowed. */
    int fd;
    uint64_t size; /* As it was on opening. Nothing past this is read. */
    mmb_front front;
    mmb_error header_error;
    bool torn;
    mmb_staleness staleness; /* Of the running count, where writers have left one. */
    uint64_t hole_start;     /* The last hole that was found. */
    uint64_t hole_end;
} mmb_raw_file;

/* Fails only if the file cannot be read. Close *out whatever this returns. */
mmb_status mmb_raw_file_open(const char *path, mmb_raw_file **out, mmb_error *err);
void mmb_raw_file_close(mmb_raw_file *raw);

/* At most a chunk's worth, within the file. The bytes last until the next call here. */
mmb_status mmb_raw_file_read(mmb_raw_file *raw, uint64_t offset, size_t size, const uint8_t **bytes,
                             mmb_error *err);

/* The offset of the first byte before `end` that is not zero, or `end`. */
mmb_status mmb_raw_file_skip_zeros(mmb_raw_file *raw, uint64_t offset, uint64_t end, uint64_t *next,
                                   mmb_error *err);

/* Whether the file is sealed and no writer has come since it was opened. Ask before calling
 * anything damage that a writer could have done. */
mmb_status mmb_raw_file_is_sealed(mmb_raw_file *raw, bool *sealed, mmb_error *err);

/* The rest need a layout. */

/* For a file that has the start of one. It is zero past the end of the file. */
mmb_status mmb_raw_file_directory(const mmb_raw_file *raw, mmb_stored_directory *stored,
                                  mmb_error *err);

/* The sum of the counts in the table. In an open file, the dirty chunks are read and counted. */
mmb_status mmb_raw_file_total(mmb_raw_file *raw, uint64_t *total, mmb_error *err);

/* Whether writers have left a running count that the cells do not bear out. It reads each dirty
 * chunk. A file that has a writer, or gains one meanwhile, is not judged. */
mmb_status mmb_raw_file_is_miscounted(mmb_raw_file *raw, bool *miscounted, mmb_error *err);

typedef struct mmb_diagnosis {
    uint64_t entry;
    mmb_verdict verdict;
    bool is_dirty; /* Which is bad only in a sealed file. */
    bool cut_off;  /* The file ends too soon for its bytes to be judged. */
    bool zero;     /* If its bytes were read. */
} mmb_diagnosis;

/* For a chunk whose entry is in the file. Without `with_bytes`, it reads the chunk only if the
 * entry cannot be checked alone. */
mmb_status mmb_diagnose(mmb_raw_file *raw, uint64_t chunk, bool with_bytes,
                        mmb_diagnosis *diagnosis, mmb_error *err);

#endif
