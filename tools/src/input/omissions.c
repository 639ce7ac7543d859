#include "input/omissions.h"

#include "output/message.h"
#include "process/stop.h"

#include <inttypes.h>
#include <stdio.h>

static void describe_first(struct omissions *omissions, const struct work *work, uint64_t position)
{
    const struct record_format *format = omissions->blocks->format;
    const struct rejects *rejects = &work->rejects;
    const char *fix = rejects->reason.fix;
    char advice[REASON_SIZE];
    char place[32] = "";

    if (work->block.kind != BLOCK_KEY)
        snprintf(place, sizeof place, "%s%" PRIu64, format->is_text ? ":" : ": value ",
                 position + rejects->index + 1);
    omissions->may_skip = !*fix && !work->fatal;
    if (!*fix && rejects->line && format->advise) {
        omissions->may_skip = format->advise(work, rejects->line, advice) && !*advice;
        fix = advice;
    }
    snprintf(omissions->first_invalid, sizeof omissions->first_invalid, "%s%s: %s%s%s",
             work->block.name, place, rejects->reason.cause, *fix ? "; " : "", fix);
}

bool omissions_add(struct omissions *omissions, const struct work *work, uint64_t position)
{
    const uint64_t count = work->rejects.count;
    const bool is_first = count && !omissions->invalid_count;

    if (is_first || work->fatal)
        describe_first(omissions, work, position);
    if (work->fatal || (count && work->stop_at_invalid))
        return complain("%s%s", omissions->first_invalid,
                        omissions->may_skip ? "; --skip-invalid goes on without it" : "");

    omissions->key_count += work->key_count - work->rejects.key_count;
    omissions->lossy_lines += work->lossy_lines;
    omissions->invalid_count += count;
    if (!count || omissions->job->rereads)
        return true;

    char message[EXIT_MESSAGE_SIZE];
    snprintf(message, sizeof message, "stopped after %" PRIu64 " invalid %s%s",
             omissions->invalid_count, omissions->blocks->unit,
             omissions->invalid_count == 1 ? "" : "s");
    set_exit_message(message);

    /* Whoever watches a log must not wait for its end to learn that nothing in it is being read. */
    const struct read_job *job = omissions->job;
    if (is_first &&
        (!job->input->skip_invalid || (job->prints && job->input->size == INPUT_SIZE_UNKNOWN)))
        notify("%s", omissions->first_invalid);
    return true;
}

enum read_result omissions_report(const struct omissions *omissions, bool complete)
{
    const struct input *input = omissions->job->input;
    const uint64_t lossy = omissions->lossy_lines;
    const uint64_t count = omissions->invalid_count;
    const char *unit = omissions->blocks->unit;
    const char *plural = count == 1 ? "" : "s";

    if (omissions->job->rereads)
        return READ_COMPLETE;
    set_exit_message(NULL);
    if (lossy && omissions->blocks->syntax.selection == SELECT_HOSTS)
        notify("passed over %" PRIu64 " adblock rule%s not simply block a host", lossy,
               lossy == 1 ? " that does" : "s that do");
    else if (lossy)
        notify("%" PRIu64 " line%s a block or range, of which --field all takes only the addresses "
               "that are written; to ask about all of it, build an --exact set of that list",
               lossy, lossy == 1 ? " is" : "s are");
    if (count && input->skip_invalid)
        notify("skipped %" PRIu64 " invalid %s%s, first %s", count, unit, plural,
               omissions->first_invalid);
    else if (count)
        complain("%" PRIu64 " invalid %s%s counted as no match%s", count, unit, plural,
                 omissions->may_skip ? "; --skip-invalid accepts that" : "");

    if (complete && input->needs_a_key && (count || lossy) && !omissions->key_count) {
        complain("every %s was skipped, so there is nothing to build", unit);
        return READ_FAILED;
    }
    return count && !input->skip_invalid ? READ_INVALID : READ_COMPLETE;
}
