/* The one way that commands read keys.
 *
 *     source -> text -> blocks -> splitter -> the command's function -> commit
 *
 * Each worker thread takes the next block under a lock, hands it to the command, then waits for the
 * earlier blocks before it commits this one's output, counts and first failure. So the result is
 * that of one thread reading from the top. */
#ifndef TOOLS_INPUT_READER_H
#define TOOLS_INPUT_READER_H

#include "input/work.h"
#include "output/progress.h"

struct read_job {
    const struct input *input;
    mmb_key_rule rule;
    enum purpose purpose;

    /* Each takes the batches of one block, of lines or of --binary input. Unless `threads` is 1,
     * several calls run at once. */
    void (*take_lines)(void *context, struct work *work);
    void (*take_values)(void *context, struct work *work);
    /* Takes the header of the first CSV input, once earlier blocks have committed. May be NULL. */
    void (*take_header)(void *context, struct work *work, const struct line *header);
    void *context;
    uint64_t threads;          /* Zero: one for each CPU. */
    uint64_t memory;           /* As for limits_for. */
    struct progress *progress; /* Of a job that this is part of, or NULL. */

    bool prints;  /* It calls work_print. */
    bool rereads; /* Any skipped lines have been reported already. */
};

/* All but the first have been reported, unless a signal stopped the reading. */
enum read_result {
    READ_COMPLETE,
    READ_INVALID, /* All was read, but some lines were invalid, without --skip-invalid. */
    READ_FAILED,
};

enum read_result read_input(const struct read_job *job);

/* The most that a job with this budget, and that prints no lines, holds at once. */
uint64_t reader_memory(uint64_t memory, bool windowed);

#endif
