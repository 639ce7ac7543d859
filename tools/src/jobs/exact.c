/* Running a job on the exact counter. */
#include "jobs/job.h"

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

static bool count_and_print(struct job *job, const mmb_counter_options *options,
                            mmb_counter **counter)
{
    mmb_error error;
    if (with_advice(mmb_counter_new(options, counter, &error), &error) != MMB_OK)
        return complain_of(&error);

    const bool swapped = b_goes_first(job, options->operation);
    for (unsigned number = 0; number < job->side_count; number++) {
        struct side side = {*counter, number};
        struct feed feed;
        if (number == 1 && mmb_counter_end_first_side(*counter, &error) != MMB_OK)
            return complain_of(&error);
        job_init_feed(job, swapped ? 1 - number : number, &counting, &side, &feed);
        if (!feed_input(&feed))
            return false;
    }

    struct answer answer = {
        .rule = job->params.keys, .progress = &job->progress, .prints = !job->settings->count};
    progress_finishing(&job->progress);
    const mmb_status status = mmb_counter_finish(*counter, answer_receive, &answer, &error);
    const bool written = answer_flush(&answer);
    job->found = answer.found;
    job->spilled = mmb_counter_spilled(*counter);
    return with_advice(status, &error) == MMB_OK ? written : complain_of(&error);
}

int answer_exactly(struct job *job, mmb_counter_options question)
{
    const struct resources *resources = &job->settings->resources;
    mmb_counter *counter;

    question.struct_size = sizeof question;
    question.keys = job->params.keys;
    question.flags |= job->params.ignore_case ? MMB_COUNTER_IGNORE_CASE : 0;
    question.memory = memory_budget(resources);
    question.memory_kept = question.memory - library_memory(resources, job->windowed);
    question.temp_dir = resources->temp_dir;
    question.threads = resources->threads;

    const bool answered = count_and_print(job, &question, &counter);
    mmb_counter_free(counter);
    return job_end(job, answered);
}
