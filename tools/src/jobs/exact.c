#include "jobs/exact.h"

#include "jobs/answer.h"
#include "output/message.h"

#include <stdio.h>
#include <string.h>

struct side {
    mmb_counter *counter;
    unsigned number;
};

/* The counter's only files are its temporary ones. */
static mmb_status with_advice(mmb_status status, mmb_error *error)
{
    if (status == MMB_ERR_SYSTEM) {
        size_t size = strlen(error->message);
        snprintf(error->message + size, sizeof error->message - size,
                 "; name another folder with --temp-dir, or give more --memory");
    }
    return status;
}

/* NOLINTBEGIN(readability-non-const-parameter): struct action fixes the types. */
static mmb_status count_keys(void *target, const mmb_key *keys, size_t count, mmb_answer *answers,
                             mmb_error *error)
{
    const struct side *side = target;
    (void)answers;
    return with_advice(mmb_counter_add_many(side->counter, side->number, keys, count, error),
                       error);
}

static mmb_status count_values(void *target, const int64_t *values, size_t count,
                               mmb_answer *answers, mmb_error *error)
{
    const struct side *side = target;
    (void)answers;
    return with_advice(mmb_counter_add_ints(side->counter, side->number, values, count, error),
                       error);
}
/* NOLINTEND(readability-non-const-parameter) */

static const struct action counting = {.on_keys = count_keys, .on_values = count_values};

static bool start_counter(const struct job *job, mmb_counter_options options, mmb_counter **counter)
{
    const struct resources *resources = &job->settings->resources;
    mmb_error error;

    options.struct_size = sizeof options;
    options.keys = job->params.keys;
    options.flags |= job->params.ignore_case ? MMB_COUNTER_IGNORE_CASE : 0;
    options.memory = memory_budget(resources);
    options.memory_kept = options.memory - library_memory(resources, job->windowed);
    options.temp_dir = resources->temp_dir;
    options.threads = resources->threads;
    return with_advice(mmb_counter_new(&options, counter, &error), &error) == MMB_OK ||
           complain_of(&error);
}

static bool count_side(struct job *job, unsigned input, struct side side)
{
    struct feed feed;
    job_aim(job, input, &counting, &side, &feed);
    return feed_input(&feed);
}

/* An intersection spills nothing if its first side fits in memory, and either input may be that.
 * A pipe may be tiny, so it gives way only to a file that should fit even if its keys are short. */
static bool b_goes_first(const struct job *job, mmb_set_operation operation)
{
    const struct input *a = &job->sides[0];
    const struct input *b = &job->sides[1];
    uint64_t to_beat =
        a->size == INPUT_SIZE_UNKNOWN ? memory_budget(&job->settings->resources) / 8 : a->size;

    return operation == MMB_INTERSECTION && !b->compressed && b->size < to_beat;
}

static bool count_sides(struct job *job, mmb_set_operation operation, mmb_counter *counter)
{
    if (job->side_count == 1)
        return count_side(job, 0, (struct side){counter, 0});

    unsigned first = b_goes_first(job, operation);
    mmb_error error;
    return count_side(job, first, (struct side){counter, 0}) &&
           (mmb_counter_end_first_side(counter, &error) == MMB_OK || complain_of(&error)) &&
           count_side(job, 1 - first, (struct side){counter, 1});
}

static bool print_answer(struct job *job, mmb_counter *counter)
{
    struct answer answer = {
        .rule = job->params.keys, .progress = &job->progress, .prints = !job->settings->count};
    mmb_error error;

    progress_finishing(&job->progress);
    mmb_status status = mmb_counter_finish(counter, answer_receive, &answer, &error);
    bool written = answer_flush(&answer);

    job->found = answer.found;
    job->spilled = mmb_counter_spilled(counter);
    return with_advice(status, &error) == MMB_OK ? written : complain_of(&error);
}

int answer_exactly(struct job *job, mmb_counter_options question)
{
    mmb_counter *counter;
    bool answered = start_counter(job, question, &counter) &&
                    count_sides(job, question.operation, counter) && print_answer(job, counter);

    mmb_counter_free(counter);
    return job_end(job, answered);
}
