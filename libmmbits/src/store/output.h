/* The file that an offline job makes, on disk or in memory: what it may replace, and filling it on
 * several threads. */
#ifndef MMB_STORE_OUTPUT_H
#define MMB_STORE_OUTPUT_H

#include "format/directory.h"
#include "store/locked_file.h"
#include "store/publish.h"

#include <mmbits/memory.h>

/* What an output needs beside its windows. */
#define MMB_OUTPUT_MEMORY (3 * MMB_MIB)

/* It must not move while in use. */
typedef struct mmb_output {
    const char *name; /* For messages. */
    bool in_memory;
    mmb_draft draft;   /* Unless it is in memory. */
    mmb_buffer buffer; /* If it is. */
    size_t capacity;
    mmb_audience audience;

    bool guards_members; /* The old file may have some, so an empty set must not replace it. */
    uint64_t cells_set;
} mmb_output;

/* Checks a caller's options and fills in their defaults. */
mmb_status mmb_resolve_build_options(const mmb_build_options *given, mmb_build_options *options,
                                     mmb_error *err);

/* Locks the target, or with no `wait` refuses one that exists. Call it before reading any input,
 * and mmb_output_end whatever it returns. */
mmb_status mmb_output_begin(mmb_output *output, const char *path, const mmb_wait *wait,
                            mmb_error *err);
void mmb_output_begin_in_memory(mmb_output *output);

/* The folder for what exceeds a job's memory, and that for a spool which holds part of the output.
 * `temp_dir` is the caller's choice, or NULL. */
const char *mmb_output_spill_folder(const mmb_output *output, const char *temp_dir);
const char *mmb_output_spool_folder(const mmb_output *output, const char *temp_dir);

/* Each says that the output is made from `source`, which must not have been released. That
 * matters only if there is no old file. */
mmb_status mmb_output_limit_to_path(mmb_output *output, const char *source,
                                    mmb_derivation derivation, mmb_error *err);
mmb_status mmb_output_limit_to_set(mmb_output *output, const mmb_locked_file *source,
                                   mmb_error *err);

/* Refuses to replace a file of another format, kind or key rule, unless the options force it. */
mmb_status mmb_output_check_target(mmb_output *output, const mmb_params *params,
                                   const mmb_build_options *options, mmb_error *err);

/* For a filler that streams from other files: a window that stays in the second-level cache. */
#define MMB_STREAM_WINDOW_CHUNKS 4

/* Consecutive chunks of the payload. */
typedef struct mmb_window {
    uint64_t first_chunk;
    size_t chunks;
    uint8_t *bytes; /* All zero at first. A filler may point it at bytes of its own instead. */
    bool *touched;  /* The filler sets this for each chunk that may not be empty. */
} mmb_window;

/* Called on several threads at once, for different windows. */
typedef mmb_status mmb_window_filler(void *context, mmb_window *window, mmb_error *err);

typedef struct mmb_payload_source {
    mmb_window_filler *fill;
    void *context;
    uint64_t chunks; /* Those past this are empty. */
    size_t window_chunks;
    unsigned threads;
} mmb_payload_source;

/* Writes the whole file, and sets output->cells_set. */
mmb_status mmb_output_write(mmb_output *output, const mmb_header *header,
                            const mmb_payload_source *source, mmb_error *err);

/* A file with a directory needs this too. It takes every record, or NULL if all are vacant. */
mmb_status mmb_output_write_directory(mmb_output *output, const mmb_header *header,
                                      const mmb_record *records, mmb_error *err);

/* For a file of another format. */
mmb_status mmb_output_write_at(mmb_output *output, const void *bytes, size_t size, uint64_t offset,
                               mmb_error *err);

/* An output in memory needs no publishing, and accepts it. */
mmb_status mmb_output_publish(mmb_output *output, mmb_error *err);
void mmb_output_end(mmb_output *output);

#endif
