#include "input/input.h"

#include "input/lines/split.h"
#include "input/source.h"
#include "message.h"
#include "options/numbers.h"
#include "output.h"
#include "sets.h"

#include <errno.h>

static const char *read_field(const char *text, void *target)
{
    uint64_t field = FIELD_ALL;
    if (strcmp(text, "all") != 0 && !parse_positive(text, FIELD_ALL - 1, &field))
        return "a field number from 1, or 'all'";
    *(uint32_t *)target = (uint32_t)field;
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

static const char *read_value_size(const char *text, void *target)
{
    if (strcmp(text, "u32le") == 0)
        *(size_t *)target = sizeof(uint32_t);
    else if (strcmp(text, "i64le") == 0)
        *(size_t *)target = sizeof(int64_t);
    else
        return "u32le or i64le";
    return NULL;
}

#define AT(member) offsetof(struct input, member)

static const struct option_spec specs[] = {
    {"key", 'e', "KEY", "take KEY as if it were input; may be repeated", read_word, AT(keys)},
    {"field", 0, "N|all", "the key is a line's Nth field, or each field is one", read_field,
     AT(field)},
    {"column", 0, "NAME", "read CSV with a header; the key is in this column", read_column,
     AT(column)},
    {"delimiter", 0, "C", "split fields on C (or 'tab'), not on blanks", read_delimiter,
     AT(delimiter)},
    {"binary", 0, "TYPE", "read raw integers, u32le or i64le, not lines", read_value_size,
     AT(value_size)},
    {"skip-invalid", 0, NULL, "only count the lines that have no valid key", read_flag,
     AT(skip_invalid)},
    {0},
};

const struct option_group input_options = {"Input", specs};
const struct option_group file_input_options = {"Input", specs + 1};

static bool check_options(const struct input *input)
{
    if (input->value_size && (input->field || input->delimiter || input->keys.count))
        return complain("--binary input has no lines, so --field, --delimiter and -e do not apply");
    if (input->column && (input->field || input->value_size))
        return complain("--column cannot be given with --field or --binary");
    if (input->column && input->delimiter == '"')
        return complain("--delimiter cannot be the quotation mark with --column");
    if (input->delimiter && !input->field && !input->column)
        return complain("--delimiter needs --field N, --field all or --column NAME");
    return true;
}

static void note_compression(struct input *input, const char *path, bool regular)
{
    enum compression compression = regular ? source_peek(path) : COMPRESSION_NONE;

    input->compressed |= compression != COMPRESSION_NONE;
    input->windowed |= !regular || compression == COMPRESSION_ZSTD || compression == COMPRESSION_XZ;
}

static bool measure(struct input *input, const char *path)
{
    struct stat status;
    if (!source_stat(path, &status))
        return complain("%s: %s", source_name(path), strerror(errno));
    if (!check_input_not_output(&status, source_name(path)))
        return false;

    if (!input->value_size)
        note_compression(input, path, S_ISREG(status.st_mode));
    if (!S_ISREG(status.st_mode))
        input->size = INPUT_SIZE_UNKNOWN;
    else if (input->size != INPUT_SIZE_UNKNOWN)
        input->size += (uint64_t)status.st_size;
    return true;
}

bool input_prepare(struct input *input, struct words paths)
{
    static const char *standard_input[] = {"-"};

    if (!check_options(input))
        return false;
    input->paths = paths.count || input->keys.count ? paths : (struct words){standard_input, 1};
    input->size = 0;
    for (size_t i = 0; i < input->paths.count; i++)
        if (!measure(input, input->paths.items[i]))
            return false;
    return true;
}

bool input_gives(const struct input *input, mmb_key_rule rule)
{
    if (input->value_size && !takes_integers(rule))
        return complain("--binary needs --keys int or ip, not %s", mmb_key_rule_name(rule));
    return true;
}

bool input_suits(const struct input *input, const char *path, mmb_key_rule rule)
{
    if (input->value_size && !takes_integers(rule))
        return complain("%s: holds %s keys, and --binary needs int or ip keys", path,
                        mmb_key_rule_name(rule));
    return true;
}
