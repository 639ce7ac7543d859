/* How much the reader may hold. A command with a memory budget gets limits that scale with it. */
#ifndef TOOLS_INPUT_LIMITS_H
#define TOOLS_INPUT_LIMITS_H

#include <mmbits/keys.h>

/* Small enough to stay in a core's cache from the read to the last key. */
#define BLOCK_SIZE ((size_t)256 << 10)

/* The longest key, and room for other fields. */
#define LINE_LIMIT (MMB_MAX_KEY_SIZE + ((size_t)1 << 20))
/* For a line of fields that a command must hold whole. */
#define WHOLE_LINE_LIMIT ((size_t)256 << 20)
/* For a CSV record or a JSON string. It is small so that a quotation mark left open shows soon. */
#define RECORD_LIMIT ((size_t)4 << 20)

/* Reading is serial, so more workers than this would only queue for it. */
#define READER_MAX_WORKERS 8

struct limits {
    uint64_t memory; /* The budget that these come from. */
    size_t key;      /* A longer one ends the job. Zero: the library judges it. */
    size_t line;
    size_t workers;
};

/* `memory` is the budget of the whole process, or zero if it has none. `windowed` is as in struct
 * input. */
struct limits limits_for(uint64_t memory, bool windowed);

/* The same budget's limits for CSV and JSON, in which `line` bounds a record. */
struct limits limits_for_records(struct limits limits);

/* The largest decompression window within a budget, and a budget, in whole MiB, for a window. */
uint64_t window_limit(uint64_t memory);
uint64_t mebibytes_for_window(uint64_t window);

/* These write why something is too long, and the budget that would take it, if one would. No budget
 * takes more than `largest`. */
void explain_excess(const struct limits *limits, const char *what, size_t size, size_t largest,
                    char *cause, size_t capacity);
void explain_record_limit(const struct limits *limits, const char *what, char *cause,
                          size_t capacity);

#endif
