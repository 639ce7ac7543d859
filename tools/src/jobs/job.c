#include "jobs/job.h"

#include "commands/command.h"
#include "input/source.h"
#include "output/stdout.h"
#include "process/process.h"

#include <inttypes.h>

#define AT(member) offsetof(struct job_settings, member)

const struct option_group job_key_options = {
    "Keys",
    (const struct option_spec[]){
        {"keys", 0, "RULE", "text (default), bytes, int (with --binary), uint, ip, hex, host",
         read_single_key_rule, AT(params.params.keys)},
        {"ignore-case", 0, NULL, "ignore ASCII case, and print text keys in lower case", read_flag,
         AT(params.ignore_case)},
        {0},
    },
};

const struct option_group job_resource_options = {
    "Resources",
    (const struct option_spec[]){
        MEMORY_OPTION(AT(resources.memory)),
        {"temp-dir", 0, "DIR", "put what does not fit here (default: TMPDIR or /var/tmp)",
         read_path, AT(resources.temp_dir)},
        THREADS_OPTION(AT(resources.threads)),
        {"stats", 0, NULL, "report the bytes spilled and the peak memory", read_flag, AT(stats)},
        {0},
    },
};

static bool start(struct job *job, const struct job_settings *settings, const struct words *sides,
                  unsigned side_count)
{
    uint64_t total = 0;

    *job = (struct job){.settings = settings, .side_count = side_count};
    if (!params_resolve(&settings->params, input_rule(&settings->input), &job->params) ||
        !input_suits(&settings->input, NULL, job->params.keys))
        return false;

    for (unsigned side = 0; side < side_count; side++) {
        job->sides[side] = settings->input;
        if (!input_prepare(&job->sides[side], sides[side]))
            return false;
        if (__builtin_add_overflow(total, job->sides[side].size, &total))
            total = INPUT_SIZE_UNKNOWN;
        job->windowed |= job->sides[side].windowed;
    }
    /* The library keeps its share throughout, so every side's reader must make do with the rest. */
    for (unsigned side = 0; side < side_count; side++)
        job->sides[side].windowed = job->windowed;
    /* Lines are gathered before they are written, so the stream's buffer would only split them. */
    output_unbuffer();
    progress_start(&job->progress, total);
    return true;
}

bool job_start(struct job *job, const struct job_settings *settings, struct words paths)
{
    return start(job, settings, &paths, 1);
}

bool job_start_pair(struct job *job, const struct job_settings *settings, struct words paths)
{
    const struct words sides[] = {{paths.items, 1}, {paths.items + 1, 1}};
    struct stat a;
    struct stat b;

    /* Reading the first would leave nothing of the second. */
    if ((is_standard_input(paths.items[0]) && is_standard_input(paths.items[1])) ||
        (source_stat(paths.items[0], &a) && source_stat(paths.items[1], &b) &&
         S_ISFIFO(a.st_mode) && a.st_dev == b.st_dev && a.st_ino == b.st_ino))
        return complain("%s can be read only once, so it cannot be both A and B",
                        source_name(paths.items[0]));
    return start(job, settings, sides, 2);
}

void job_init_feed(struct job *job, unsigned side, const struct action *action, void *target,
                   struct feed *feed)
{
    *feed = (struct feed){
        .input = &job->sides[side],
        .purpose = FOR_COUNTING,
        .action = action,
        .target = target,
        .params = {.keys = job->params.keys, .ignore_case = job->params.ignore_case},
        .threads = job->settings->resources.threads,
        .memory = memory_budget(&job->settings->resources),
        .progress = &job->progress,
    };
}

int job_end(struct job *job, bool succeeded)
{
    progress_hide(&job->progress);
    if (!succeeded)
        return EXIT_TROUBLE;
    if (job->settings->count)
        output_format("%" PRIu64 "\n", job->found);
    if (job->settings->stats)
        notify("spilled %" PRIu64 " bytes, peak memory %" PRIu64 " bytes", job->spilled,
               peak_memory());
    return job->found ? EXIT_SUCCESS : EXIT_NOT_FOUND;
}
