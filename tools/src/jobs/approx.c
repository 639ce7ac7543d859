/* Running an intersection on the sieve, in as many passes as its budget needs. */
#include "jobs/job.h"

#include "input/source.h"
#include "output/message.h"

#include <errno.h>
#include <inttypes.h>
#include <mmbits/sieve.h>
#include <string.h>
#include <unistd.h>

enum {
    SIDE_A,
    SIDE_B
};

struct sifting {
    struct job *job;
    mmb_sieve *sieve;
    off_t input_offset; /* Where standard input stood at the start. */
    struct {
        bool read;
        uint64_t keys;
    } sides[2];
};

/* NOLINTBEGIN(readability-non-const-parameter): struct action fixes the types. */
static mmb_status add_keys(void *sieve, const mmb_key *keys, size_t count, mmb_answer *answers,
                           mmb_error *error)
{
    (void)answers;
    return mmb_sieve_add_many(sieve, keys, count, error);
}

static mmb_status add_values(void *sieve, const int64_t *values, size_t count, mmb_answer *answers,
                             mmb_error *error)
{
    (void)answers;
    return mmb_sieve_add_ints(sieve, values, count, error);
}
/* NOLINTEND(readability-non-const-parameter) */

static mmb_status ask_keys(void *sieve, const mmb_key *keys, size_t count, mmb_answer *answers,
                           mmb_error *error)
{
    return mmb_sieve_has_many(sieve, keys, count, answers, error);
}

static mmb_status ask_values(void *sieve, const int64_t *values, size_t count, mmb_answer *answers,
                             mmb_error *error)
{
    return mmb_sieve_has_ints(sieve, values, count, answers, error);
}

static const char *path_of(const struct job *job, unsigned side)
{
    return job->sides[side].paths.items[0];
}

static bool read_side(struct sifting *sifting, unsigned side)
{
    struct job *job = sifting->job;
    const char *path = path_of(job, side);
    const struct action adding = {.on_keys = add_keys, .on_values = add_values};
    const struct action asking = {.on_keys = ask_keys,
                                  .on_values = ask_values,
                                  .answers = true,
                                  .prints_present = !job->settings->count};
    struct feed feed;

    job_init_feed(job, side, side == SIDE_A ? &adding : &asking, sifting->sieve, &feed);
    feed.rereads = sifting->sides[side].read;
    if (feed.rereads && is_standard_input(path) &&
        lseek(STDIN_FILENO, sifting->input_offset, SEEK_SET) < 0)
        return complain("%s: %s", source_name(path), strerror(errno));
    if (!feed_input(&feed))
        return false;
    if (feed.rereads && feed.applied != sifting->sides[side].keys)
        return complain("%s: changed between passes; use a copy of it", source_name(path));

    sifting->sides[side].read = true;
    sifting->sides[side].keys = feed.applied;
    /* A key passes only in the pass that its hash belongs to. */
    if (side == SIDE_B)
        job->found += feed.applied - feed.absent;
    return true;
}

static bool sift(struct sifting *sifting)
{
    struct job *job = sifting->job;
    uint64_t memory = library_memory(&job->settings->resources, job->windowed);
    uint64_t memory_for_one_pass;
    uint64_t passes;
    mmb_error error;

    if (mmb_sieve_new(&job->params, memory, &sifting->sieve, &error) != MMB_OK)
        return complain_of(&error);
    if (!read_side(sifting, SIDE_A))
        return false;
    if (mmb_sieve_settle(sifting->sieve, &passes, &memory_for_one_pass, &error) != MMB_OK)
        return complain_of(&error);
    if (passes == 1)
        return read_side(sifting, SIDE_B);

    for (unsigned side = 0; side < job->side_count; side++)
        if (job->sides[side].size == INPUT_SIZE_UNKNOWN)
            return complain("%s: is not a regular file, and the filter needs %" PRIu64
                            " passes over it; save it to a file, or give --memory %" PRIu64 "M",
                            source_name(path_of(job, side)), passes,
                            mebibytes_to_leave(memory_for_one_pass, job->windowed));

    job->progress.total = job->progress.done + passes * job->progress.total;
    for (uint64_t pass = 0; pass < passes; pass++) {
        if (mmb_sieve_begin_pass(sifting->sieve, pass, &error) != MMB_OK)
            return complain_of(&error);
        if (!read_side(sifting, SIDE_A) || !read_side(sifting, SIDE_B))
            return false;
    }
    return true;
}

int intersect_approximately(struct job *job)
{
    struct sifting sifting = {.job = job, .input_offset = lseek(STDIN_FILENO, 0, SEEK_CUR)};
    bool sifted = sift(&sifting);

    mmb_sieve_free(sifting.sieve);
    return job_end(job, sifted);
}
