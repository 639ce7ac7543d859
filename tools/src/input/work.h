/* One block in the hands of a command: batches come out, and output and complaints go in. What
 * goes in takes effect in the order of the input, whichever thread finishes first. */
#ifndef TOOLS_INPUT_WORK_H
#define TOOLS_INPUT_WORK_H

#include "input/blocks.h"
#include "input/sequencer.h"

#define VALUE_BATCH_SIZE 4096

/* A batch of --binary input. */
struct value_batch {
    size_t count;
    size_t first;        /* How many values of the block come before it. */
    const char *records; /* The values as they were read. */
    size_t record_size;
    int64_t values[VALUE_BATCH_SIZE];
};

/* The invalid lines or values of a block. */
struct rejects {
    uint64_t count;
    uint64_t key_count; /* Those that the command refused, as opposed to lines with a flaw. */

    /* Of the first. */
    uint64_t index;   /* Within the block. */
    const char *line; /* NULL for a value, or for what ends the job. */
    struct reason reason;
};

/* Commands use the calls below; the fields are the reader's. */
struct work {
    const struct blocks *blocks;
    struct sequencer *sequencer;
    bool stop_at_invalid;

    struct block block;
    uint64_t ticket;
    union {
        struct splitter lines;
        struct record_splitter csv;
        struct json_work json;
    } splitter;
    struct batch batch;
    struct value_batch values;

    /* Under MMB_KEYS_HOST, the batch's keys before their hosts were taken out, and the hosts that
     * are in punycode. */
    struct host_batch *hosts;

    uint64_t extent;      /* The lines or values that the block has moved past. */
    uint64_t lossy_lines; /* As in struct splitter. */
    uint64_t key_count;   /* Or values, that its batches have had. */
    struct rejects rejects;
    bool fatal; /* The job ends here, and `rejects` says why. */
    bool failed;
    mmb_error error;       /* If failed; MMB_OK when it was the output that failed. */
    const char *error_fix; /* Unless NULL, it follows the message in place of the usual one. */

    size_t output_size;
    char output[BLOCK_SIZE];
};

/* These return NULL at the end of the block, or once it has failed or met a line to stop at.
 * Lines with a flaw have been rejected already. */
const struct batch *work_next_batch(struct work *work);
const struct value_batch *work_next_values(struct work *work);

/* Says that no IPv6 address can match, so that a search for addresses may save their parsing. */
void work_need_only_ipv4(struct work *work);

/* A key of the batch as the input has it: a URL, where the key is its host. */
mmb_key work_key_as_written(const struct work *work, size_t index);

/* Counts a line, or the block's value number `index`, as invalid. `cause` and `fix` are read only
 * if work_wants_cause says so, and `fix` may be NULL.
 *
 * Where a line's keys count even behind a comment mark, one that starts with a mark and has no
 * valid key is a comment after all. It is not counted, and the result is false. */
bool work_reject_line(struct work *work, const struct line *line, const char *cause,
                      const char *fix);
void work_reject_value(struct work *work, size_t index, const char *cause, const char *fix);
bool work_wants_cause(const struct work *work, size_t index);

/* Ends the whole job, once the blocks before this one are done. */
void work_fail(struct work *work, const mmb_error *error);
void work_fail_for_memory(struct work *work);

void work_print(struct work *work, const void *data, size_t size);
/* The text, and then one more byte. */
void work_print_ended(struct work *work, mmb_key text, char end);
/* As it was read, with a newline if it had none. */
void work_print_line(struct work *work, const struct line *line);
void work_print_value(struct work *work, const struct value_batch *batch, size_t index);
/* Waits for earlier blocks to commit, and writes what this has printed. False if one failed. */
bool work_flush(struct work *work);

/* A take_header for a command that prints whole records. */
void work_print_header(void *context, struct work *work, const struct line *header);

/* For the reader. */
void work_begin(struct work *work);
void work_end(struct work *work);

/* For the formats. The first ends the job at that line, even with --skip-invalid, and returns an
 * empty reason to fill in. */
struct reason *work_refuse(struct work *work, size_t index);
void work_explain_flaw(const struct work *work, const struct line *line, struct reason *reason);

#endif
