#include "input/input.h"

#include "input/json/paths.h"
#include "input/scan.h"
#include "input/source.h"
#include "options/numbers.h"
#include "output/message.h"
#include "output/stdout.h"
#include "sets/open.h"

#include <errno.h>
#include <stdio.h>

/* Those that an option chooses. With none, the input is a list. */
static const struct record_format *const formats[] = {&csv_format, &json_format, &fields_format,
                                                      &raw_format, NULL};

static const struct value_type value_types[] = {
    {"u32le", sizeof(uint32_t), MMB_KEYS_INT, MMB_KEYS_DEFAULT},
    {"i64le", sizeof(int64_t), MMB_KEYS_INT, MMB_KEYS_UINT},
    {"u64le", sizeof(uint64_t), MMB_KEYS_UINT, MMB_KEYS_INT},
};

/* Keeps the numbers ascending, and each once. False if there is no room. */
static bool add_field(struct fields *fields, uint32_t number)
{
    uint32_t at = 0;

    while (at < fields->count && fields->numbers[at] < number)
        at++;
    if (at < fields->count && fields->numbers[at] == number)
        return true;
    if (fields->count == MOST_FIELDS)
        return false;
    memmove(fields->numbers + at + 1, fields->numbers + at, (fields->count++ - at) * sizeof number);
    fields->numbers[at] = number;
    return true;
}

static const char *read_fields(const char *text, void *target)
{
    struct fields *fields = target;

    *fields = (struct fields){.all = strcmp(text, "all") == 0};
    for (size_t size; !fields->all; text += size + 1) {
        char digits[24];
        uint64_t number;

        size = strcspn(text, ",");
        snprintf(digits, sizeof digits, "%.*s", (int)size, text);
        if (size >= sizeof digits || !parse_positive(digits, UINT32_MAX - 1, &number) ||
            !add_field(fields, (uint32_t)number))
            return "a field number from 1, up to 32 of them joined by commas, or 'all'";
        if (!text[size])
            break;
    }
    return NULL;
}

static const char *read_column(const char *text, void *target)
{
    *(const char **)target = text;
    return trim_blanks((mmb_key){text, strlen(text)}).size ? NULL : "the name of a column";
}

static const char *read_delimiter(const char *text, void *target)
{
    if (strcmp(text, "\\t") == 0 || strcmp(text, "tab") == 0)
        text = "\t";
    if (strlen(text) != 1 || *text == '\n' || *text == '\r')
        return "one single-byte character other than a line ending, or 'tab'";
    *(char *)target = *text;
    return NULL;
}

static const char *read_value_type(const char *text, void *target)
{
    for (size_t i = 0; i < sizeof value_types / sizeof *value_types; i++) {
        if (strcmp(text, value_types[i].name) == 0) {
            *(const struct value_type **)target = &value_types[i];
            return NULL;
        }
    }
    return "u32le, i64le or u64le";
}

#define AT(member) offsetof(struct input, member)

static const struct option_spec specs[] = {
    {"key", 'e', "KEY", "take KEY as if it were input; may be repeated", read_word, AT(keys)},
    {"field", 0, "N|all", "the key is field N, each of N,M,... or anything in the line",
     read_fields, AT(fields)},
    {"column", 0, "NAME", "read CSV with a header; the key is in this column", read_column,
     AT(column)},
    {"json-key", 0, "PATH", "read JSON; the key is at a.b or a[].b; may be repeated", read_word,
     AT(json_keys)},
    {"delimiter", 0, "C", "split fields on C (or 'tab'), not on blanks", read_delimiter,
     AT(delimiter)},
    {"binary", 0, "TYPE", "read raw integers: u32le, i64le or u64le", read_value_type,
     AT(value_type)},
    {"skip-invalid", 0, NULL, "only count the lines that have no valid key", read_flag,
     AT(skip_invalid)},
    {0},
};

const struct option_group input_options = {"Input", specs};
const struct option_group file_input_options = {"Input", specs + 1};

static bool choose_format(struct input *input)
{
    input->format = &lines_format;
    for (size_t i = 0; formats[i]; i++) {
        if (!formats[i]->is_chosen(input))
            continue;
        if (input->format != &lines_format)
            return complain("%s cannot be given with %s", input->format->option,
                            formats[i]->option);
        input->format = formats[i];
    }

    if (!input->format->is_text && input->keys.count)
        return complain("--binary input has no lines, so -e does not apply");
    if (input->delimiter && !input->format->takes_delimiter)
        return complain("--delimiter needs --field N, --field all or --column NAME");
    if (input->column && input->delimiter == '"')
        return complain("--delimiter cannot be the quotation mark with --column");
    if (input->json_keys.count > MOST_JSON_PATHS)
        return complain("--json-key may be given up to %d times", MOST_JSON_PATHS);
    for (size_t i = 0; i < input->json_keys.count; i++) {
        const size_t size = strlen(input->json_keys.items[i]);
        if (!size || size > JSON_PATH_SIZE - 2)
            return complain("--json-key needs a path of 1 to %d bytes, such as src.ip",
                            JSON_PATH_SIZE - 2);
    }
    return true;
}

bool input_prepare(struct input *input, struct words paths)
{
    static const char *standard_input[] = {"-"};

    if (!choose_format(input))
        return false;
    input->paths = paths.count || input->keys.count ? paths : (struct words){standard_input, 1};
    input->size = 0;
    for (size_t i = 0; i < input->paths.count; i++) {
        const char *path = input->paths.items[i];
        struct stat status;
        if (!source_stat(path, &status))
            return complain("%s: %s", source_name(path), strerror(errno));
        if (!check_input_not_output(&status, source_name(path)))
            return false;

        if (!S_ISREG(status.st_mode)) {
            input->size = INPUT_SIZE_UNKNOWN;
            input->windowed |= input->format->is_text;
            continue;
        }
        if (input->size != INPUT_SIZE_UNKNOWN)
            input->size += (uint64_t)status.st_size;
        const enum compression packing =
            input->format->is_text ? source_peek(path) : COMPRESSION_NONE;
        input->compressed |= packing != COMPRESSION_NONE;
        input->windowed |= packing == COMPRESSION_ZSTD || packing == COMPRESSION_XZ;
    }
    return true;
}

mmb_key_rule input_rule(const struct input *input)
{
    return input->value_type ? input->value_type->rule : MMB_KEYS_DEFAULT;
}

bool input_suits(const struct input *input, const char *path, mmb_key_rule rule)
{
    const struct value_type *type = input->value_type;

    if (!type || (takes_integers(rule) && rule != type->misreads))
        return true;
    if (path)
        return complain("%s: holds %s keys, and --binary %s needs %s or ip keys", path,
                        mmb_key_rule_name(rule), type->name, mmb_key_rule_name(type->rule));
    return complain("--binary %s needs --keys %s or ip, not %s", type->name,
                    mmb_key_rule_name(type->rule), mmb_key_rule_name(rule));
}
