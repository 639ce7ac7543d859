#include "input/reader.h"

#include "input/omissions.h"
#include "input/unpack.h"
#include "output/message.h"
#include "output/stdout.h"
#include "process/stop.h"

#include <errno.h>
#include <mmbits/system.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

/* Below this many bytes, threads cost more than they save. */
#define SMALL_INPUT ((uint64_t)1 << 20)
/* The part of a worker's stack that it touches. */
#define WORKER_STACK ((size_t)128 << 10)
/* The default is whatever `ulimit -s` says, and counts against `ulimit -v`. */
#define WORKER_STACK_LIMIT ((size_t)2 << 20)

struct worker {
    struct reader *reader;
    pthread_t thread;
    struct work work;
    char buffer[BLOCK_SIZE];
};

struct reader {
    const struct read_job *job;

    pthread_mutex_t read_lock;
    struct blocks blocks;
    uint64_t next_ticket;

    /* The rest belongs to the worker whose ticket is current. */
    struct sequencer sequencer;
    size_t input;
    uint64_t position; /* Lines or values of that input before the block. */
    uint64_t size;     /* Of all blocks so far. */
    struct omissions omissions;
    char *header; /* The signature of the one that take_header was given. */
    bool failed;
    struct progress *progress;
};

static bool review(struct reader *reader, bool ended)
{
    const struct record_format *format = reader->blocks.format;
    return !format->review || format->review(&reader->blocks, ended);
}

/* Adds a block to the totals, in input order. False after reporting that the job has failed. */
static bool account(struct reader *reader, const struct work *work)
{
    const struct block *block = &work->block;

    if (block->input != reader->input) {
        reader->input = block->input;
        reader->position = 0;
    }
    if (block->kind == BLOCK_FAILURE)
        return !stop_signal() && complain("%s: %s", block->name, block->reason->cause);
    if (work->failed && !work->fatal && work->error_fix)
        return complain("%s%s", work->error.message, work->error_fix);
    if (work->failed && !work->fatal)
        return work->error.status != MMB_OK && complain_of(&work->error);
    if (!omissions_add(&reader->omissions, work, reader->position) || !review(reader, false))
        return false;

    reader->position += work->extent;
    reader->size += block->size;
    progress_add(reader->progress, block->consumed);
    return true;
}

/* Records are never rearranged, so those under another header would come out in wrong columns. */
static void pass_header(struct reader *reader, struct work *work)
{
    const struct block *block = &work->block;
    mmb_key body = record_body(block->data, block->size);
    const char *text = body.data;

    if (!work_flush(work))
        return;
    char *signature = header_signature(body, block->context.csv.dialect);
    if (!signature) {
        work_fail_for_memory(work);
        return;
    }
    if (!reader->header) {
        struct line header = {.text = text, .size = (uint32_t)(block->data + block->size - text)};
        reader->header = signature;
        reader->job->take_header(reader->job->context, work, &header);
        return;
    }
    if (strcmp(signature, reader->header) != 0) {
        complain("%s: its header differs from the first, so its records would come out under the "
                 "wrong names; give it a run of its own",
                 block->name);
        work_fail(work, &(mmb_error){.status = MMB_OK});
    }
    free(signature);
}

/* Hands the block to the command, then commits it. */
static bool process(struct reader *reader, struct work *work)
{
    const struct read_job *job = reader->job;

    work_begin(work);
    if (work->block.kind == BLOCK_DATA || work->block.kind == BLOCK_KEY)
        (job->input->format->is_text ? job->take_lines : job->take_values)(job->context, work);
    else if (work->block.kind == BLOCK_HEADER && job->take_header)
        pass_header(reader, work);
    work_end(work);
    if (!work_flush(work))
        return false;

    bool go_on = output_flush() && account(reader, work);
    if (!go_on) {
        reader->failed = true;
        blocks_cancel(&reader->blocks);
    }
    sequencer_advance(&reader->sequencer, go_on);
    return go_on;
}

/* Sees one block through. False when there is no more to do. */
static bool step(struct worker *worker)
{
    struct reader *reader = worker->reader;
    struct work *work = &worker->work;

    pthread_mutex_lock(&reader->read_lock);
    bool more = blocks_next(&reader->blocks, worker->buffer, &work->block);
    work->ticket = reader->next_ticket++;

    /* Holding the lock is what keeps a shared block from being overwritten. */
    bool exclusive = more && work->block.shared;
    if (!exclusive)
        pthread_mutex_unlock(&reader->read_lock);
    more = more && process(reader, work);
    if (exclusive)
        pthread_mutex_unlock(&reader->read_lock);
    return more;
}

static void *work_to_the_end(void *worker)
{
    while (step(worker))
        continue;
    return NULL;
}

static struct worker *init_worker(struct worker *worker, struct reader *reader)
{
    worker->reader = reader;
    worker->work.blocks = &reader->blocks;
    worker->work.sequencer = &reader->sequencer;
    worker->work.stop_at_invalid =
        !reader->blocks.syntax.any_key && !reader->job->input->skip_invalid;
    return worker;
}

/* The calling thread is the first worker, and works alone until the input proves large. If a thread
 * cannot be started, the others do its share. */
static void run_workers(struct reader *reader, struct worker *workers, size_t count)
{
    init_worker(&workers[0], reader);
    while (reader->size < SMALL_INPUT)
        if (!step(&workers[0]))
            return;

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, WORKER_STACK_LIMIT);
    size_t started = 1;
    while (started < count && pthread_create(&workers[started].thread, &attributes, work_to_the_end,
                                             init_worker(&workers[started], reader)) == 0)
        started++;
    pthread_attr_destroy(&attributes);
    work_to_the_end(&workers[0]);
    for (size_t i = 1; i < started; i++)
        pthread_join(workers[i].thread, NULL);
}

enum read_result read_input(const struct read_job *job)
{
    const struct input *input = job->input;
    struct progress own_progress;
    struct reader reader = {
        .job = job,
        .progress = job->progress ? job->progress : &own_progress,
        .read_lock = PTHREAD_MUTEX_INITIALIZER,
        .sequencer = SEQUENCER_INIT,
        .omissions = {.job = job, .blocks = &reader.blocks},
    };
    const bool started =
        blocks_start(&reader.blocks, input,
                     syntax_for(job->purpose, job->rule, &input->fields, input->delimiter),
                     limits_for(job->memory, input->windowed));
    const uint64_t threads = job->threads ? job->threads : mmb_cpu_count();
    const size_t count = MIN(threads, reader.blocks.limits.workers);
    struct worker *workers = started ? calloc(count, sizeof *workers) : NULL;

    progress_start(&own_progress, input->size);
    /* Lines that scroll by are progress enough. */
    if (job->prints && isatty(STDOUT_FILENO))
        progress_hide(reader.progress);

    if (workers) {
        run_workers(&reader, workers, count);
        if (!job->progress)
            progress_hide(&own_progress);
    } else {
        complain("cannot start reading: %s", strerror(errno));
        reader.failed = true;
    }
    enum read_result result = omissions_report(&reader.omissions, !reader.failed);
    if (reader.failed || !review(&reader, true))
        result = READ_FAILED;
    blocks_end(&reader.blocks);
    free(reader.header);
    free(workers);
    return result;
}

uint64_t reader_memory(uint64_t memory, bool windowed)
{
    struct limits limits = limits_for(memory, windowed);
    uint64_t window = windowed ? window_limit(memory) + UNPACK_OVERHEAD : 0;

    return sizeof(struct reader) + window + limits.line + BLOCK_SIZE +
           limits.workers * (sizeof(struct worker) + WORKER_STACK);
}
