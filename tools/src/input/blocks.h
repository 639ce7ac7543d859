/* Cutting a command's inputs, one after another, into blocks that can be split independently.
 * Only blocks_cancel may run beside another call. */
#ifndef TOOLS_INPUT_BLOCKS_H
#define TOOLS_INPUT_BLOCKS_H

#include "input/csv/format.h"
#include "input/input.h"
#include "input/json/format.h"
#include "input/limits.h"
#include "input/lines/format.h"
#include "input/text.h"

enum block_kind {
    BLOCK_DATA,  /* Whole lines, records or values, or a piece of something longer. */
    BLOCK_TITLE, /* A CSV record above the header. */
    BLOCK_HEADER,
    BLOCK_KEY,      /* One key from the command line. */
    BLOCK_FAILURE,  /* The input cannot be read any further. */
    BLOCK_OVERLONG, /* The start of a line that is past the limit. */
};

struct block {
    enum block_kind kind;
    size_t input; /* Differs between blocks of different inputs. */
    const char *name;
    const char *data;
    size_t size;
    uint64_t consumed; /* Bytes of the file, before decompression, that were read for it. */
    bool is_first;     /* No block of its input before it has anything but blanks. */
    bool is_last;
    bool shared; /* The next call changes its data or its context, so it must be split before. */
    const struct reason *reason; /* For the last two kinds. */

    union {
        struct line_context lines;
        struct csv_layout csv;
        struct json_context json;
    } context;
};

/* A block that is still being read. */
struct draft {
    char *data;
    size_t size;
    size_t capacity;

    /* What the format has learnt of it, zeroed at the start. */
    union {
        bool has_comment;
        struct csv_scan csv;
    } seen;
};

struct blocks {
    const struct input *input;
    const struct record_format *format;
    struct syntax syntax;
    struct limits limits;
    const char *unit; /* What invalid input is counted in. */

    size_t opened;  /* Keys and paths taken so far. */
    bool has_begun; /* The current input has had more than blanks. */
    bool failed;
    struct reason failure;
    struct source source;
    struct text_source text;
    int cancel_fd;

    union {
        struct lines_state lines;
        struct csv_state csv;
        struct json_state json;
    } state;

    char *carry; /* What followed the end of the last block. */
    size_t carry_size;

    /* The one home of lines longer than a block, so that memory does not grow with the threads. */
    char *overflow;
};

/* Takes a zeroed struct. On failure errno says why. Call blocks_end either way. */
bool blocks_start(struct blocks *blocks, const struct input *input, struct syntax syntax,
                  struct limits limits);

/* Returns as soon as it has a whole line, however much room `buffer` (of BLOCK_SIZE) has left.
 * False after the last block; one that tells of a failure is the last. */
bool blocks_next(struct blocks *blocks, char *buffer, struct block *block);

/* Makes any wait for input fail, now or later. */
void blocks_cancel(struct blocks *blocks);

void blocks_end(struct blocks *blocks);

/* For the formats. */
void blocks_fail(struct blocks *blocks, struct block *block, const char *cause);
ssize_t blocks_read(struct blocks *blocks, char *buffer, size_t size);
/* Just past the last newline in the draft's last `fresh` bytes, or 0. */
size_t last_line_end(const struct draft *draft, size_t fresh);

#endif
