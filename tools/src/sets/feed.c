#include "sets/feed.h"

#include "input/reader.h"
#include "output/plain_key.h"
#include "process/stop.h"
#include "sets/open.h"

#include <stdatomic.h>
#include <sys/param.h>

/* How many keys to offer after an invalid one. */
#define CAUTIOUS_STRIDE 16

/* A batch on its way in: either of lines or of values. */
struct portion {
    struct feed *feed;
    struct work *work;
    const struct batch *lines;
    const struct value_batch *values;
    const struct line *line; /* No later than the line of the next key. */
    size_t lines_settled;    /* Printed, or known to repeat a key. */
    mmb_answer answers[MAX(BATCH_SIZE, VALUE_BATCH_SIZE)];
};

static const char span_fix[] = "make the set with a --span that holds it, or with --exact";

/* True of an address, and of a block or range of them. */
static bool starts_with_address(mmb_key key)
{
    const char *text = key.data;
    size_t size = 0;

    while (size < key.size && text[size] != '/' && text[size] != '-')
        size++;
    return mmb_check_key(MMB_KEYS_IP, (mmb_key){text, size}, NULL) == MMB_OK;
}

static const char *fix_for_key(const mmb_params *params, mmb_key key, mmb_status status)
{
    const uint32_t traits = params->kind ? mmb_kind_traits(params->kind)->flags : 0;
    bool ipv6 = memchr(key.data, ':', key.size);

    if (status == MMB_ERR_RANGE && traits & MMB_TRAIT_HAS_SPAN && !ipv6)
        return span_fix;
    if (status == MMB_ERR_RANGE && traits & MMB_TRAIT_TAKES_RANGES && ipv6)
        return "make the set with --exact, or keep only IPv4 with --skip-invalid";
    if (takes_integers(params->keys) && traits &&
        !(traits & (MMB_TRAIT_TAKES_RANGES | MMB_TRAIT_COUNTS)) &&
        mmb_parse_range(params->keys, key, &(mmb_range){0}, NULL) != MMB_ERR_KEY)
        return "make the set with --exact";
    if (params->keys != MMB_KEYS_IP && takes_integers(params->keys) && starts_with_address(key))
        return params->kind ? "for addresses, make the set with --keys ip"
                            : "for addresses, use --keys ip";
    return NULL;
}

static const struct line *line_of(struct portion *portion, size_t key)
{
    while (portion->line->key_end <= key)
        portion->line++;
    return portion->line;
}

/* False if the key's line was only a comment, which is as if it had no key. */
static bool reject(struct portion *portion, size_t key, const mmb_error *error)
{
    const mmb_params *params = &portion->feed->params;
    bool invalid = true;

    if (portion->lines)
        invalid = work_reject_line(portion->work, line_of(portion, key), error->message,
                                   fix_for_key(params, portion->lines->keys[key], error->status));
    else
        work_reject_value(portion->work, portion->values->first + key, error->message,
                          params->keys != MMB_KEYS_IP ? span_fix : NULL);
    portion->answers[key] = invalid ? MMB_INVALID : MMB_NO;
    return invalid;
}

/* Prints what is new from `first` up to `end`. So is a line with no key, which repeats nothing. */
static void print_absent(struct portion *portion, size_t first, size_t end)
{
    const struct batch *batch = portion->lines;
    bool printed = false;

    for (size_t key = first; !batch && key < end; key++) {
        if (portion->answers[key] != MMB_NO)
            continue;
        work_print_value(portion->work, portion->values, key);
        printed = true;
    }
    for (size_t i = portion->lines_settled; batch && i < batch->line_count; i++) {
        const struct line *line = &batch->lines[i];
        const size_t key = i ? line[-1].key_end : 0;
        if (line->key_end > end)
            break;
        portion->lines_settled++;
        if (key == line->key_end ? line->flaw != LINE_SOUND : portion->answers[key] != MMB_NO)
            continue;
        work_print_line(portion->work, line);
        printed = true;
    }

    /* Keys that are stored but not yet printed are what a kill would drop. */
    if (printed)
        work_flush(portion->work);
}

static void print_present(const struct portion *portion, size_t first, size_t end)
{
    const mmb_params *params = &portion->feed->params;

    for (size_t key = first; key < end; key++) {
        if (portion->answers[key] == MMB_NO)
            continue;
        if (portion->lines)
            print_plain_key(portion->work, params, portion->lines->keys[key]);
        else
            print_plain_value(portion->work, params->keys, portion->values->values[key]);
    }
}

/* Accounts for the keys from `first` up to `end`, which have been applied. */
static void settle(struct portion *portion, size_t first, size_t end)
{
    struct feed *feed = portion->feed;
    uint64_t absent = 0;

    feed->applied += end - first;
    if (feed->action->prints_present)
        print_present(portion, first, end);
    if (feed->action->prints_absent)
        print_absent(portion, first, end);
    for (size_t key = first; feed->action->answers && key < end; key++)
        absent += portion->answers[key] == MMB_NO;
    feed->absent += absent;
}

static mmb_status apply(struct portion *portion, size_t first, size_t end, mmb_error *error)
{
    const struct feed *feed = portion->feed;
    mmb_answer *answers = portion->answers + first;
    const struct action *action = feed->action;

    if (action->takes_locks)
        defer_suspension(true);
    mmb_status status = portion->lines
                            ? action->on_keys(feed->target, portion->lines->keys + first,
                                              end - first, answers, error)
                            : action->on_values(feed->target, portion->values->values + first,
                                                end - first, answers, error);
    if (action->takes_locks)
        defer_suspension(false);
    return status;
}

/* A query looks at every key that it is offered, even past an invalid one. Offering few after each
 * keeps a batch full of them from taking quadratic time. */
static void apply_all(struct portion *portion, size_t count)
{
    size_t stride = count;
    mmb_error error;

    for (size_t next = 0; next < count && !portion->work->failed;) {
        size_t offered = MIN(stride, count - next);
        mmb_status status = apply(portion, next, next + offered, &error);
        size_t end = next + (status == MMB_OK ? offered : error.index);

        settle(portion, next, end);
        if (status == MMB_OK) {
            next = end;
            stride *= 2;
            continue;
        }
        if (status == MMB_ERR_SATURATED && portion->feed->skip_saturated) {
            portion->feed->saturated++;
        } else if (status == MMB_ERR_KEY || status == MMB_ERR_RANGE) {
            if (reject(portion, end, &error) && !portion->feed->input->skip_invalid)
                return;
        } else {
            work_fail(portion->work, &error);
            if (status == MMB_ERR_FULL)
                portion->work->error_fix = portion->feed->fix_for_full;
            return;
        }
        next = end + 1;
        stride = CAUTIOUS_STRIDE;
    }
    if (portion->feed->action->prints_absent && !portion->work->failed)
        print_absent(portion, count, count);
}

static void take_lines(void *feed, struct work *work)
{
    struct portion portion = {.feed = feed, .work = work};

    while ((portion.lines = work_next_batch(work))) {
        portion.line = portion.lines->lines;
        portion.lines_settled = 0;
        apply_all(&portion, portion.lines->key_count);
    }
}

static void take_values(void *feed, struct work *work)
{
    struct portion portion = {.feed = feed, .work = work};

    while ((portion.values = work_next_values(work)))
        apply_all(&portion, portion.values->count);
}

bool feed_input(struct feed *feed)
{
    struct read_job job = {
        .input = feed->input,
        .rule = feed->params.keys,
        .purpose = feed->purpose,
        .take_lines = take_lines,
        .take_values = take_values,
        .take_header = feed->action->prints_absent ? work_print_header : NULL,
        .context = feed,
        .threads = feed->threads,
        .memory = feed->memory,
        .progress = feed->progress,
        .prints = feed->action->prints_absent || feed->action->prints_present,
        .rereads = feed->rereads,
    };
    return read_input(&job) == READ_COMPLETE;
}
