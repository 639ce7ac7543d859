/* The bytes of one input: a file, a pipe or a terminal, decompressed if the caller wishes. Nothing
 * here takes them for text, so any binary format can be read:
 *
 *     struct source source;
 *     if (source_open(&source, path, SOURCE_UNPACKED, 0, -1))
 *         while ((got = source_read(&source, buffer, sizeof buffer)) > 0)
 *             ...
 *     source_close(&source);
 *
 * Compressed data is known to be sound only once a read has returned 0. */
#ifndef TOOLS_INPUT_SOURCE_H
#define TOOLS_INPUT_SOURCE_H

#include "input/lookahead.h"
#include "input/sniff.h"

#include <stdint.h>
#include <sys/stat.h>

enum source_mode {
    SOURCE_RAW,
    SOURCE_UNPACKED, /* gzip, zstd and xz are decompressed, and other bytes pass as they are. */
};

struct source {
    int fd;
    int cancel_fd;
    bool may_pause;      /* A read can wait without end. */
    uint64_t consumed;   /* Bytes of the file so far, before decompression. */
    const char *failure; /* Why the last call failed. It lasts until the source is closed. */

    struct unpacker *unpacker; /* NULL unless the input is being decompressed. */
    struct lookahead raw;
};

/* In these calls the path "-" is standard input. */
bool is_standard_input(const char *path);
const char *source_name(const char *path);
/* For a call that knows nothing of "-". */
const char *source_path(const char *path);

/* As stat, but also fails if the input could not be read. */
bool source_stat(const char *path, struct stat *status);

/* How a regular file is compressed, without consuming it. */
enum compression source_peek(const char *path);

/* With SOURCE_UNPACKED this waits for the first bytes. `memory` is as for limits_for. Any wait
 * fails once `cancel_fd`, which may be -1, is readable, and every read once a signal has asked the
 * command to stop. A failure needs no source_close. The struct must not move while it is open. */
bool source_open(struct source *source, const char *path, enum source_mode mode, uint64_t memory,
                 int cancel_fd);

/* Waits for some bytes, not for all. Returns their number, 0 at the end, or -1. */
ssize_t source_read(struct source *source, char *buffer, size_t size);

void source_close(struct source *source);

#endif
