/* Builds a static filter, forges a copy, and asks it in every way. A sound one misses no member.
 * Any call may report damage in a file that fails verification, but none may crash, even if the
 * file changes under it, and those that answer agree. */
#include "immutable_checks.h"
#include "immutable_forgery.h"
#include "kinds/kind.h"
#include "static_sample.h"

#include <unistd.h>

/* In memory, since every file that is published is synced. */
#define FOLDER_TEMPLATE "/dev/shm/mmbits-fuzz-XXXXXX"

enum {
    /* Single calls are slow beside a batch, so they skip through a large sample. */
    MOST_SINGLES = 100,
    NOT_ANSWERED = UINT8_MAX,
};

struct run {
    struct static_sample sample;
    struct forged_file forged;
    enum health health;
    mmb_answer answers[MOST_KEYS];
};

static void note_answer(struct run *run, size_t index, mmb_answer answer)
{
    REQUIRE(answer <= MMB_INVALID);
    REQUIRE(run->answers[index] == NOT_ANSWERED || run->answers[index] == answer);
    REQUIRE(answer == MMB_YES || !run->forged.sound || !run->sample.was_added[index]);
    run->answers[index] = answer;
}

/* A malformed key has an answer too. */
static bool was_answered(const struct run *run, mmb_status status, const mmb_error *err)
{
    if (status != MMB_ERR_KEY)
        return succeeded(status, err, run->health);
    check_error(status, err);
    return true;
}

/* The values mean nothing under a forged rule. */
static size_t count_values(const struct run *run, const mmb_set *set)
{
    return params_of(set).keys == run->sample.params.keys ? run->sample.valued : 0;
}

static void ask_one(struct run *run, mmb_set *set, size_t index)
{
    const mmb_key key = run->sample.keys[index];
    char *copy = exact_copy(key.data, key.size);
    mmb_error err;
    bool found = false;
    const mmb_status status = mmb_has(set, (mmb_key){copy, key.size}, &found, &err);
    free(copy);
    if (was_answered(run, status, &err))
        note_answer(run, index, status == MMB_OK ? found : MMB_INVALID);

    if (index < count_values(run, set) &&
        succeeded(mmb_has_int(set, run->sample.values[index], &found, &err), &err, run->health))
        note_answer(run, index, found);
}

/* From the end, so that every key which the input spelt is asked. */
static void ask_singly(struct run *run, mmb_set *set)
{
    const size_t count = run->sample.count;
    for (size_t back = 0; back < count; back += back < MOST_SPELT ? 1 : 1 + count / MOST_SINGLES)
        ask_one(run, set, count - 1 - back);
}

static void ask_in_batches(struct run *run, mmb_set *set)
{
    static mmb_answer answers[MOST_KEYS];
    const struct static_sample *sample = &run->sample;
    mmb_error err;
    const mmb_status status = mmb_has_many(set, sample->keys, sample->count, answers, &err);
    if (was_answered(run, status, &err)) {
        const mmb_answer *invalid = memchr(answers, MMB_INVALID, sample->count);
        REQUIRE(invalid == (status == MMB_OK ? NULL : answers + err.index));
        for (size_t i = 0; i < sample->count; i++)
            note_answer(run, i, answers[i]);
    }

    const size_t values = count_values(run, set);
    if (values > 0 &&
        succeeded(mmb_has_ints(set, sample->values, values, answers, &err), &err, run->health)) {
        for (size_t i = 0; i < values; i++)
            note_answer(run, i, answers[i]);
    }
}

static void check_description(const struct run *run, mmb_set *set)
{
    size_t added = 0;
    for (size_t i = 0; i < run->sample.count; i++)
        added += run->sample.was_added[i];
    mmb_info info = MMB_INFO_INIT;
    REQUIRE(mmb_get_info(set, &info, NULL) == MMB_OK);
    REQUIRE(info.count <= added && (info.count > 0) == (added > 0));
    REQUIRE(added > 0 || !memchr(run->answers, MMB_YES, run->sample.count));

    const mmb_params params = params_of(set);
    REQUIRE(params.fpr == run->sample.params.fpr && params.seed == run->sample.params.seed);
}

static void use_filter(struct run *run, mmb_set *set, uint8_t manner)
{
    run->health = health_of_file(&run->forged);
    memset(run->answers, NOT_ANSWERED, run->sample.count);
    (manner & 2 ? ask_in_batches : ask_singly)(run, set);

    /* Verifying touches every chunk, so that single keys then take the kernel. */
    REQUIRE(health_of(set, run->health) == run->health);
    ask_in_batches(run, set);
    REQUIRE(run->health != CONSISTENT || mmb_all_readable(&set->file));
    ask_singly(run, set);
    if (run->forged.sound)
        check_description(run, set);
}

/* Chunks are checked once, so these changes reach whatever reads them afterwards. */
static void change_while_open(struct run *run, mmb_set *set, struct choices *choices)
{
    immutable_forgery_scribble(&run->forged, choices);
    run->forged.sound = false;
    run->health = MAYBE_DAMAGED;
    memset(run->answers, NOT_ANSWERED, run->sample.count);
    ask_singly(run, set);
    ask_in_batches(run, set);
    health_of(set, MAYBE_DAMAGED);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct run run;
    struct choices choices = {data, size};
    char folder[] = FOLDER_TEMPLATE;
    char original[sizeof folder + sizeof "/filter"];
    REQUIRE(mkdtemp(folder));
    snprintf(original, sizeof original, "%s/filter", folder);

    const uint8_t manner = choose_byte(&choices);
    static_sample_build(&run.sample, original, &choices);
    run.forged = immutable_forgery_make(original, &choices);
    run.health = MAYBE_DAMAGED;
    REQUIRE(unlink(original) == 0 && rmdir(folder) == 0);

    mmb_set *set = forged_file_read(&run.forged, manner);
    if (set) {
        forbid_tail(set);
        use_filter(&run, set, manner);
        if (manner & 4)
            change_while_open(&run, set, &choices);
        close_set(set);
    }
    if (manner & 8)
        check_dissection(&run.forged, run.health);
    forged_file_free(&run.forged);
    return 0;
}
