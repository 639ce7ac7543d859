#include "commands/command.h"
#include "input/hosts.h"
#include "options/numbers.h"
#include "output/format.h"
#include "output/hexdump.h"
#include "output/plain_key.h"
#include "output/stdout.h"
#include "output/style.h"
#include "ring/inspect.h"
#include "ring/rings.h"
#include "sets/foreign.h"
#include "sets/open.h"
#include "sets/stages.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

static struct settings {
    uint64_t offset;
    uint64_t length; /* Zero: to the end. */
    struct words keys;
    enum color_choice color;
} settings;

static bool dump_bytes(const char *path)
{
    struct hexdump dump = {.folds_entries = !settings.length};
    mmb_error error;

    mmb_status status =
        mmb_dissect(path, settings.offset, settings.length ? settings.length : UINT64_MAX,
                    hexdump_piece, &dump, &error);
    hexdump_end(&dump);
    output_flush();
    if (status != MMB_OK)
        return complain_of(&error);
    return dump.end || complain("%s: the file ends before offset %" PRIu64, path, settings.offset);
}

static void print_label(const char *label)
{
    output_format("%s%-8s%s", style(STYLE_LABEL), label, style(STYLE_PLAIN));
}

static void print_identity(const mmb_params *params, const char *key)
{
    char text[256];

    escape_text(text, sizeof text, key);
    print_label("key");
    output_format("%s\n", text);
    print_label("rule");
    output_format("%s%s\n", mmb_key_rule_name(params->keys),
                  params->ignore_case ? ", ignoring case" : "");
}

static void print_answer(mmb_kind kind, bool found)
{
    print_label("answer");
    output_format("%s%s%s: ", style(found ? STYLE_GOOD : STYLE_WARNING),
                  found ? yes_of(kind) : "no", style(STYLE_PLAIN));
}

static void print_hash_or_value(const mmb_params *params, const mmb_explanation *lookup)
{
    char text[VALUE_TEXT_SIZE];

    if (!mmb_kind_has(params->kind, MMB_TRAIT_EXACT)) {
        print_label("hash");
        output_format("0x%016" PRIx64 "\n", lookup->hash);
    } else if (lookup->has_value) {
        *format_value(text, params->keys, lookup->value) = '\0';
        print_label("value");
        output_format("%s\n", text);
    }
}

/* Returns how many are zero. */
static unsigned print_cells(const mmb_explanation *lookup)
{
    unsigned zeros = 0;

    output_format("\n%s%14s  %12s  %4s  %5s%s\n", style(STYLE_HEADING), "position", "offset",
                  lookup->cell_bits > 1 ? "bits" : "bit", "value", style(STYLE_PLAIN));
    for (uint32_t i = 0; i < lookup->cell_count; i++) {
        const mmb_cell_reading *cell = &lookup->cells[i];
        output_format("%14" PRIu64 "  %#12" PRIx64 "  ", cell->position, cell->offset);
        if (lookup->cell_bits > 1)
            output_format(" %u-%u", cell->bit, cell->bit + lookup->cell_bits - 1);
        else
            output_format("%4u", cell->bit);
        output_format("  %s%5u%s\n", style(cell->value ? STYLE_GOOD : STYLE_WARNING), cell->value,
                      style(STYLE_PLAIN));
        zeros += !cell->value;
    }
    output_format("\n");
    return zeros;
}

static void print_stage_of(const struct stages *stages, const mmb_cell_reading *cell)
{
    for (size_t i = 0; i < stages->count; i++) {
        const mmb_stage *stage = &stages->items[i];
        if (cell->position - stage->first_position >= stage->bits)
            continue;
        print_label("stage");
        output_format("%" PRIu64 ", ", stage->serial);
        print_stage_times(stages, stage);
        output_format("\n");
    }
}

static void print_lookup(const mmb_params *params, const struct stages *stages, const char *key,
                         const mmb_explanation *lookup)
{
    const bool grows = mmb_kind_has(params->kind, MMB_TRAIT_GROWS);
    const char *cell = lookup->cell_bits > 1 ? "counter" : "bit";

    print_identity(params, key);
    print_hash_or_value(params, lookup);
    if (lookup->cell_count)
        print_stage_of(stages, lookup->cells);
    unsigned zeros = lookup->cell_count ? print_cells(lookup) : 0;
    print_answer(params->kind, lookup->found);
    if (grows && !lookup->found)
        output_format("no stage has all of its bits set%s\n",
                      params->window_milliseconds ? ", unless it has expired" : "");
    else if (!lookup->cell_count)
        output_format("%s\n", lookup->has_value ? "the value is outside the span"
                                                : "the set holds only IPv4 addresses");
    else if (mmb_kind_has(params->kind, MMB_TRAIT_EXACT))
        output_format("its %s is %u\n", cell, lookup->cells[0].value);
    else
        output_format("%u of its %u %ss are set%s\n", lookup->cell_count - zeros,
                      lookup->cell_count, cell, zeros ? "" : ", by this key or by others");
}

/* `match` is NULL if there is none. */
static void print_match(const mmb_params *params, const char *key, const mmb_match *match)
{
    const char *entry = takes_integers(params->keys)      ? "range"
                        : params->keys == MMB_KEYS_DOMAIN ? "domain"
                                                          : "key";
    print_identity(params, key);
    print_answer(params->kind, match);
    if (match) {
        output_format("it matches the stored %s ", entry);
        output_match(params, match);
    } else {
        output_format("it matches no stored %s%s", entry,
                      params->keys == MMB_KEYS_DOMAIN ? ", or an exception frees it" : "");
    }
    output_format("\n");
}

static bool explain_keys(mmb_set *set)
{
    const mmb_params params = params_of(set);
    const bool grows = mmb_kind_has(params.kind, MMB_TRAIT_GROWS);
    const bool shows_cells = mmb_kind_has(params.kind, MMB_TRAIT_HAS_CELLS) ||
                             !mmb_kind_has(params.kind, MMB_TRAIT_LISTS);
    struct stages stages = {0};

    if (grows && !read_stages(set, &stages))
        return false;
    for (size_t i = 0; i < settings.keys.count; i++) {
        const char *key = settings.keys.items[i];
        mmb_explanation lookup = MMB_EXPLANATION_INIT;
        mmb_answer answer = MMB_NO;
        mmb_match match;
        mmb_error error;
        char buffer[HOST_NAME_SIZE];
        const mmb_key asked = key_of_word(params.keys, key, buffer);

        if ((shows_cells ? mmb_explain(set, asked, &lookup, &error)
                         : mmb_which_many(set, &asked, 1, &answer, &match, &error)) != MMB_OK) {
            output_flush();
            return complain_of(&error);
        }
        if (i > 0)
            output_format("\n");
        if (shows_cells)
            print_lookup(&params, &stages, key, &lookup);
        else
            print_match(&params, key, answer == MMB_YES ? &match : NULL);
    }
    return true;
}

static bool explain(const char *path)
{
    if (settings.offset || settings.length)
        return complain("--key cannot be used with --offset or --length");
    mmb_set *set = open_set(path, 0);
    if (!set)
        return false;
    bool explained = explain_keys(set);
    return close_set(set) && explained;
}

static bool dump(const char *path)
{
    if (!check_not_foreign(path))
        return false;
    if (!is_ring_file(path))
        return settings.keys.count ? explain(path) : dump_bytes(path);
    if (settings.keys.count)
        return complain("%s: is a ring, and --key is for sets; use 'mmbits ring locate'", path);
    return dump_ring(path, settings.offset, settings.length);
}

static int run(struct words operands)
{
    style_start(settings.color);
    return dump(operands.items[0]) ? EXIT_SUCCESS : EXIT_TROUBLE;
}

static const char *read_offset(const char *text, void *target)
{
    /* An offset copied from a dump has leading zeros, and must not pass for decimal. */
    if (text[0] == '0' && isxdigit((unsigned char)text[1]))
        return "a decimal number with no leading zero, or a hexadecimal one after 0x";
    /* A bare number is bytes, so it must not reach parse_size. */
    if (parse_whole_or_hex(text, target) || (!strchr(text, '%') && parse_size(text, target)))
        return NULL;
    return "a number of bytes, such as 4096, 0x1000 or 4K";
}

static const char *read_length(const char *text, void *target)
{
    const char *expected = read_offset(text, target);
    return expected || *(uint64_t *)target ? expected : "at least one byte";
}

#define AT(member) offsetof(struct settings, member)

static const struct option_group own_options = {
    "Options",
    (const struct option_spec[]){
        {"offset", 0, "BYTES", "start here, such as 4096, 0x1000 or 4K", read_offset, AT(offset)},
        {"length", 0, "BYTES", "show only this much", read_length, AT(length)},
        {"key", 0, "KEY", "instead, show the bits or range that KEY depends on", read_word,
         AT(keys)},
        {0},
    },
};

const struct command dump_command = {
    .name = "dump",
    .synopsis = "FILE [--offset BYTES] [--length BYTES] [--key KEY]",
    .summary = "show a file's bytes and what they mean",
    .description = "Print FILE in hexadecimal, with each field named and decoded. It may be\n"
                   "damaged, truncated or newer. What is wrong is marked with !!, and the\n"
                   "exit status is then 2. For a ring, print the record of each version;\n"
                   "--offset and --length then choose bytes of each record.\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = (const struct option_use[]){{&own_options, 0}, {&color_options, AT(color)}, {0}},
    .settings = &settings,
    .run = run,
};
