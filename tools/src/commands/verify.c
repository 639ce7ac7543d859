#include "commands/command.h"
#include "output/format.h"
#include "output/stdout.h"
#include "output/style.h"
#include "ring/inspect.h"
#include "ring/rings.h"
#include "sets/open.h"

#include <inttypes.h>
#include <limits.h>
#include <mmbits/inspect.h>
#include <stdio.h>

static enum color_choice color;

struct subject {
    char name[PATH_MAX]; /* Safe to print. */
    mmb_key_rule rule;
    uint64_t damaged_ranges;
    uint64_t damaged_bytes;
};

/* Offsets and values have no separators, so that they can be pasted into another command. */
static void print_finding(void *context, const mmb_finding *finding)
{
    struct subject *subject = context;

    output_format("%s: bytes %" PRIu64 "-%" PRIu64 " (%s) are %s%s%s\n    %s\n", subject->name,
                  finding->offset, finding->offset + finding->length - 1,
                  format_size((double)finding->length).text,
                  style(finding->damaged ? STYLE_BAD : STYLE_WARNING),
                  finding->damaged ? "damaged" : "unchecked", style(STYLE_PLAIN), finding->cause);
    if (finding->values.low <= finding->values.high) {
        char values[RANGE_TEXT_SIZE];
        *format_range(values, subject->rule, finding->values) = '\0';
        output_format("    they cover the %s %s\n", values_noun(subject->rule), values);
    }
    if (finding->damaged) {
        subject->damaged_ranges++;
        subject->damaged_bytes += finding->length;
    }
}

static bool complain_of_findings(const struct subject *subject, const char *path, mmb_error *error)
{
    output_flush();
    /* The library would only repeat the first of them. */
    if (error->status == MMB_ERR_DAMAGED && subject->damaged_ranges)
        snprintf(error->message, sizeof error->message, "%s: damaged in %s place%s, %s in all",
                 path, format_count(subject->damaged_ranges).text,
                 subject->damaged_ranges == 1 ? "" : "s",
                 format_size((double)subject->damaged_bytes).text);
    return complain_of(error);
}

static int verify(mmb_set *set, const char *path)
{
    struct subject subject = {.rule = params_of(set).keys};
    mmb_state state;
    mmb_error error;

    escape_text(subject.name, sizeof subject.name, path);
    if (mmb_verify(set, print_finding, &subject, &state, &error) != MMB_OK) {
        complain_of_findings(&subject, path, &error);
        return EXIT_TROUBLE;
    }
    if (state != MMB_SEALED) {
        output_format("%s: no damage found, but it is %s%s%s, not sealed; %s seals it\n",
                      subject.name, style(STYLE_WARNING), mmb_state_name(state), style(STYLE_PLAIN),
                      state == MMB_LIVE ? "its last writer" : "'mmbits repair'");
        return EXIT_NOT_FOUND;
    }
    output_format("%s: %sok%s\n", subject.name, style(STYLE_GOOD), style(STYLE_PLAIN));
    return EXIT_SUCCESS;
}

static int run(struct words operands)
{
    style_start(color);
    if (is_ring_file(operands.items[0]))
        return verify_ring(operands.items[0]) ? EXIT_SUCCESS : EXIT_TROUBLE;

    mmb_set *set = open_set(operands.items[0], MMB_OPEN_BULK);
    if (!set)
        return EXIT_TROUBLE;
    int status = verify(set, operands.items[0]);
    return close_set(set) ? status : EXIT_TROUBLE;
}

const struct command verify_command = {
    .name = "verify",
    .synopsis = "FILE",
    .summary = "check every byte of a set, or every version of a ring",
    .description = "Check every byte of FILE, and print each stretch that is damaged or cannot\n"
                   "be checked. Exit 2 on damage, and 1 if the file is not sealed.\n"
                   "In a ring, check the record of every version.\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = (const struct option_use[]){{&color_options, 0}, {0}},
    .settings = &color,
    .run = run,
};
