/* Cutting a command's inputs, one after another, into blocks that can be split independently.
 * Only blocks_cancel may run beside another call. */
#ifndef TOOLS_INPUT_BLOCKS_H
#define TOOLS_INPUT_BLOCKS_H

#include "input/csv/header.h"
#include "input/input.h"
#include "input/limits.h"
#include "input/lines/split.h"
#include "input/text.h"

enum block_kind {
    BLOCK_DATA,  /* Whole lines, records or values, or whole fields of one very long line. */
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
    uint64_t consumed;        /* Bytes of the file, before decompression, that were read for it. */
    bool shared;              /* The data is not the caller's, and the next call overwrites it. */
    struct csv_layout layout; /* For BLOCK_DATA of CSV. */
    const char *failure;      /* For BLOCK_FAILURE. */
    size_t line_size;         /* For BLOCK_OVERLONG. Measuring stops once it is past LINE_LIMIT. */
};

struct blocks {
    const struct input *input;
    struct line_format format;
    bool cut_at_fields;
    struct limits limits;

    size_t opened; /* Keys and paths taken so far. */
    bool failed;
    struct source source;
    struct text_source text; /* Unless the input is --binary. */
    int cancel_fd;

    /* Of a CSV input. */
    bool seeking_header;
    struct header_search search;
    struct csv_layout layout;

    char *carry; /* What followed the end of the last block. */
    size_t carry_size;

    /* The one home of lines longer than a block, so that memory does not grow with the threads. */
    char *overflow;
};

/* Without `whole_lines`, a long line may be cut between fields when each is a key.
 * On failure errno says why. Call blocks_end either way. */
bool blocks_start(struct blocks *blocks, const struct input *input, struct line_format format,
                  struct limits limits, bool whole_lines);

/* Returns as soon as it has a whole line, however much room `buffer` (of BLOCK_SIZE) has left.
 * False after the last block; one that tells of a failure is the last. */
bool blocks_next(struct blocks *blocks, char *buffer, struct block *block);

/* Makes any wait for input fail, now or later. */
void blocks_cancel(struct blocks *blocks);

void blocks_end(struct blocks *blocks);

#endif
