#include "sets/stages.h"

#include "output/format.h"
#include "output/report.h"
#include "output/style.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

bool read_stages(mmb_set *set, struct stages *stages)
{
    struct timespec now;
    mmb_error error;

    stages->items[0] = (mmb_stage)MMB_STAGE_INIT;
    if (mmb_get_stages(set, stages->items, &stages->count, &error) != MMB_OK)
        return complain_of(&error);
    clock_gettime(CLOCK_REALTIME, &now);
    stages->now = now.tv_sec * 1000 + now.tv_nsec / 1000000;
    return true;
}

static struct short_text format_moment(const struct stages *stages, int64_t milliseconds)
{
    const bool is_past = milliseconds <= stages->now;
    const int64_t distance = is_past ? stages->now - milliseconds : milliseconds - stages->now;
    struct short_text out;

    snprintf(out.text, sizeof out.text, is_past ? "%.40s ago" : "in %.40s",
             format_rough_duration((uint64_t)distance).text);
    return out;
}

void print_stage_times(const struct stages *stages, const mmb_stage *stage)
{
    output_format("%s %s", stage->start_milliseconds > stages->now ? "starts" : "begun",
                  format_moment(stages, stage->start_milliseconds).text);
    if (stage->expiry_milliseconds != MMB_NEVER)
        output_format(", %s %s", stage->expired ? "expired" : "expires",
                      format_moment(stages, stage->expiry_milliseconds).text);
}

void print_stages(const struct stages *stages)
{
    if (!stages->count)
        PRINT_FIELD("stages:", "none until the first key\n");
    for (const mmb_stage *stage = stages->items; stage < stages->items + stages->count; stage++) {
        char label[sizeof "stage 18446744073709551615:"];
        snprintf(label, sizeof label, "stage %" PRIu64 ":", stage->serial);
        PRINT_FIELD(label, "%s%s key%s in %s, ", style(stage->expired ? STYLE_FAINT : STYLE_PLAIN),
                    format_count(stage->count).text, stage->count == 1 ? "" : "s",
                    format_size((double)stage->bits / 8).text);
        print_stage_times(stages, stage);
        output_format("%s\n", style(STYLE_PLAIN));
    }
}

static json_t *describe_time(int64_t milliseconds)
{
    return milliseconds == MMB_NEVER ? json_null()
                                     : json_string(format_time(milliseconds / 1000).text);
}

json_t *describe_stages(const struct stages *stages)
{
    json_t *array = json_array();

    for (const mmb_stage *stage = stages->items; stage < stages->items + stages->count; stage++) {
        /* clang-format off */
        array = with_item(array, json_pack("{s:I, s:I, s:I, s:I, s:I, s:f, s:f, s:o, s:f, s:o, s:b}",
            "serial", (json_int_t)stage->serial,
            "count", (json_int_t)stage->count,
            "capacity", (json_int_t)stage->capacity,
            "bits", (json_int_t)stage->bits,
            "bits_set", (json_int_t)stage->bits_set,
            "target_fpr", stage->target_fpr,
            "current_fpr", stage->current_fpr,
            "start", describe_time(stage->start_milliseconds),
            "age_seconds", (double)(stages->now - stage->start_milliseconds) / 1000,
            "expiry", describe_time(stage->expiry_milliseconds),
            "expired", stage->expired != 0));
        /* clang-format on */
    }
    return array;
}
