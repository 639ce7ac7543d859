#include "input/advice.h"

#include "input/json/paths.h"
#include "input/lines/addresses.h"
#include "input/lines/fields.h"
#include "input/lines/sample.h"

#include <stdio.h>

#define LINES_FOR_ADVICE 6
#define MOST_PATHS_NAMED 8

struct shell_word shell_word(mmb_key text)
{
    const char *bytes = text.data;
    struct shell_word word = {{0}};
    char *out = word.text;
    bool plain = text.size;

    for (size_t i = 0; i < text.size; i++)
        plain &= is_letter(bytes[i]) || is_digit(bytes[i]) || is_any_of(bytes[i], "._-,:@/+");
    out = stpcpy(out, plain ? "" : "'");
    for (size_t i = 0; i < text.size && out < word.text + sizeof word.text - 8; i++)
        out = bytes[i] == '\'' ? stpcpy(out, "'\\''") : mempcpy(out, bytes + i, 1);
    stpcpy(out, plain ? "" : "'");
    return word;
}

/* With a space in front, unless it is empty. */
static struct shell_word delimiter_option(char delimiter)
{
    struct shell_word option = {{0}};

    if (delimiter)
        snprintf(option.text, sizeof option.text, " --delimiter %.8s",
                 delimiter == '\t' ? "tab" : shell_word((mmb_key){&delimiter, 1}).text);
    return option;
}

static bool is_list_item(mmb_key word)
{
    const char *at = skip_digits(word.data, end_of(word));
    return at > (const char *)word.data && at < end_of(word) && *at == ',';
}

/* Each of these returns whether it has written something. */

static bool suggest_json(mmb_key text, mmb_key_rule rule, char *out)
{
    const char *start = skip_blanks(text.data, end_of(text));
    const mmb_key next = first_word(start + (start < end_of(text)), end_of(text));
    char path[sizeof(struct shell_word) + 2];

    /* A log's line may start with a time or a number in brackets. */
    if (!next.size || (*start != '{' && *start != '[') ||
        !(starts_with(next, "\"") || starts_with(next, "{") ||
          (*start == '[' && is_list_item(next))) ||
        !suggest_json_paths(text, MMB_KEYS_TEXT, 1, path, sizeof path))
        return false;
    if (is_strict(rule) && !suggest_json_paths(text, rule, 1, path, sizeof path))
        snprintf(out, REASON_SIZE, "it is JSON, with no %s key in sight", mmb_key_rule_name(rule));
    else if (is_strict(rule) ||
             suggest_json_paths(text, rule, MOST_PATHS_NAMED, path, sizeof path) == 1)
        snprintf(out, REASON_SIZE, "it is JSON: use --json-key %s, or the path of another member",
                 path);
    else
        snprintf(out, REASON_SIZE, "it is JSON: use --json-key with a path such as %s", path);
    return true;
}

static bool lists_hosts(const struct sample *sample)
{
    static const char *const sinks[] = {"0.0.0.0", "127.0.0.1", "::", "::1", NULL};

    for (size_t i = 0; i < sample->count; i++) {
        const mmb_key line = sample->lines[i];
        const mmb_key first = first_word(line.data, end_of(line));
        if (starts_with(line, "||") || starts_with(line, "[Adblock") ||
            (is_among(first, sinks) &&
             resembles_key(MMB_KEYS_HOST, first_word(end_of(first), end_of(line)))))
            return true;
    }
    return false;
}

/* 1,234,567 is one number, and its parts are no keys. */
static bool is_grouped_number(mmb_key line)
{
    const char *text = line.data;
    const size_t sign = *text == '-';
    bool grouped = line.size > 4 + sign && line.size <= sizeof "-9,223,372,036,854,775,808" - 1;

    for (size_t i = sign; grouped && i < line.size; i++)
        grouped = is_digit(text[i]) == ((line.size - i) % 4 != 0);
    return grouped;
}

static bool suggest_fields(const struct syntax *syntax, const struct sample *sample, char *out)
{
    const struct column column = find_column(syntax, sample);
    const struct shell_word delimiter = delimiter_option(column.delimiter);
    if (!column.field || (syntax->rule != MMB_KEYS_IP && is_grouped_number(sample->lines[0])))
        return false;
    /* In a log, the address moves from field to field, and IPv6 has colons of its own. */
    if (syntax->scans && (column.delimiter == ':' || (!column.delimiter && column.field > 1)))
        return false;

    if (column.delimiter == '\n')
        snprintf(out, REASON_SIZE, "the whole line is the key, so leave out --field");
    else if (column.all_are_keys && !syntax->one_key)
        snprintf(out, REASON_SIZE, "the line has many keys: use --field all%s", delimiter.text);
    else
        snprintf(out, REASON_SIZE, "the line has several fields: use --field %u%s", column.field,
                 delimiter.text);
    return true;
}

/* No option reads these, and any one field would be only part of what is meant. */
static bool suggest_joining(const struct syntax *syntax, const struct sample *sample, char *out)
{
    bool is_mask;

    if (!syntax->stores || syntax->rule != MMB_KEYS_IP ||
        !has_range_in_two_fields(sample, &is_mask))
        return false;
    snprintf(out, REASON_SIZE,
             "it seems to have %s in two fields, which must be joined as %s, say by awk",
             is_mask ? "a block" : "a range", is_mask ? "ADDRESS/MASK" : "LO-HI");
    return true;
}

static bool suggest_header(mmb_key_rule rule, const struct sample *sample, char *out)
{
    const mmb_key name = find_column_name(rule, sample);

    if (name.size)
        snprintf(out, REASON_SIZE, "it is a table with a header: use --column %s",
                 shell_word(name).text);
    return name.size;
}

static bool suggest_scan(const struct syntax *syntax, mmb_key line, char *out)
{
    const mmb_key address = find_address(line.data, line.data, end_of(line));

    /* A list of blocks would lose all but their first addresses. */
    if (!syntax->scans || !address.size ||
        (address.data == line.data && starts_with(key_between(end_of(address), end_of(line)), "/")))
        return false;
    snprintf(out, REASON_SIZE, "to find the addresses anywhere in a line, use --field all");
    return true;
}

static bool suggest_rule(const struct syntax *syntax, const struct sample *sample, char *out)
{
    static const mmb_key_rule rules[] = {MMB_KEYS_IP, MMB_KEYS_HEX, MMB_KEYS_HOST};

    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++) {
        const mmb_key_rule rule = rules[i];
        const bool hosts = rule == MMB_KEYS_HOST && lists_hosts(sample);
        if (rule == syntax->rule ||
            !(hosts || count_keyed_lines(syntax, rule, sample) == sample->count))
            continue;
        /* One name among addresses is more likely a mistake in the list. */
        if (!hosts && sample->count < 2)
            continue;
        snprintf(out, REASON_SIZE, "such lines need %s--keys %s",
                 syntax->stores && rule != MMB_KEYS_IP ? "an exact set or a filter with " : "",
                 mmb_key_rule_name(rule));
        return true;
    }
    return false;
}

/* For when no key shows where the fields are. */
static bool suggest_delimiter(const struct syntax *syntax, mmb_key line, char *out)
{
    const mmb_key word = first_word(line.data, end_of(line));
    const char *comma = memchr(word.data, ',', word.size);
    const char *mark = comma ? comma : memchr(word.data, ';', word.size);

    if (starts_with(line, "\""))
        snprintf(
            out, REASON_SIZE,
            "quotation marks are special only with --column NAME, which reads CSV with a header");
    else if (syntax->delimiter && !memchr(line.data, syntax->delimiter, line.size))
        snprintf(out, REASON_SIZE, "the --delimiter is not in this line");
    else if (!syntax->delimiter && mark && !is_strict(syntax->rule))
        snprintf(out, REASON_SIZE, "if '%c' separates the fields, add%s", *mark,
                 delimiter_option(*mark).text);
    return *out;
}

static bool suggest_range(const struct syntax *syntax, mmb_key line, char *out)
{
    if (!has_split_range(syntax, line))
        return false;
    snprintf(out, REASON_SIZE, "write the range as LO-HI, with no blanks%s",
             syntax->fields.count ? "; if it is none, add --delimiter ' '" : "");
    return true;
}

bool advise_on_line(const struct syntax *syntax, mmb_key text, const char *line,
                    char fix[REASON_SIZE])
{
    const mmb_key rest = key_between(line, end_of(text));
    struct sample sample = take_sample(syntax, rest, LINES_FOR_ADVICE);

    *fix = '\0';
    if (!sample.count || suggest_json(rest, syntax->rule, fix))
        return true;
    const mmb_key first = sample.lines[0];
    if (!is_strict(syntax->rule)) {
        suggest_delimiter(syntax, first, fix);
        return true;
    }

    const char *raw_end = find_byte(line, end_of(text), '\n');
    const char *comment = find_comment(syntax, line, raw_end);
    if (syntax->delimiter && !memchr(first.data, syntax->delimiter, first.size) &&
        find_byte(comment, raw_end, syntax->delimiter) < raw_end) {
        snprintf(fix, REASON_SIZE,
                 "a '%c' after a blank begins a comment, which hides the other fields", *comment);
        return true;
    }

    /* The key is where it should be, so the fault is another. */
    struct sample alone = {.count = 1, .lines = {first}};
    if (count_keyed_lines(syntax, syntax->rule, &alone) && !has_split_range(syntax, first))
        return true;
    if ((lists_hosts(&sample) && suggest_rule(syntax, &sample, fix)) ||
        suggest_joining(syntax, &sample, fix) || suggest_header(syntax->rule, &sample, fix))
        return true;

    /* Other options must suit the lines before this one too. */
    const struct sample top = take_sample(syntax, text, MOST_SAMPLE_LINES);
    add_line_before(syntax, text, line, &sample);
    if (syntax->selection == SELECT_HOSTS && (lists_hosts(&top) || lists_hosts(&sample)))
        return true;
    if (suggest_fields(syntax, &sample, fix) || suggest_range(syntax, first, fix))
        return true;
    const bool is_exception = count_keyed_lines(syntax, syntax->rule, &sample);
    return (!is_exception &&
            (suggest_scan(syntax, first, fix) || suggest_rule(syntax, &sample, fix))) ||
           suggest_delimiter(syntax, first, fix) || is_exception || sample.count == 1;
}

static bool has_range(const struct sample *sample)
{
    for (size_t i = 0; i < sample->count; i++)
        if (resembles_key(MMB_KEYS_IP, sample->lines[i]) &&
            mmb_check_key(MMB_KEYS_IP, sample->lines[i], NULL) != MMB_OK)
            return true;
    return false;
}

static bool guess_fields(mmb_key_rule rule, mmb_key text, char *out)
{
    const struct syntax syntax = syntax_for(FOR_STORING, rule, &(struct fields){0}, 0);
    const struct sample sample = take_sample(&syntax, text, MOST_SAMPLE_LINES);
    const struct column column = find_column(&syntax, &sample);
    const bool is_range = column.field && mmb_check_key(rule, column.key, NULL) != MMB_OK;
    char field[16] = "all";

    if (!column.field || (rule == MMB_KEYS_IP && suggest_joining(&syntax, &sample, out)))
        return *out;
    if (!column.all_are_keys)
        snprintf(field, sizeof field, "%u", column.field);

    if (column.delimiter == '\n' && has_range(&sample))
        snprintf(out, REASON_SIZE, "it looks like blocks of addresses: use --exact --keys ip");
    else if (column.delimiter != '\n' && (column.field == 1 || is_range))
        snprintf(out, REASON_SIZE, "it looks like fields with %s: use %s--keys %s --field %s%s",
                 rule == MMB_KEYS_IP ? "addresses" : "digests", is_range ? "--exact " : "",
                 mmb_key_rule_name(rule), field, delimiter_option(column.delimiter).text);
    return *out;
}

bool guess_options(mmb_key text, char guess[REASON_SIZE])
{
    const struct syntax syntax = syntax_for(FOR_STORING, MMB_KEYS_HOST, &(struct fields){0}, 0);
    const struct sample sample = take_sample(&syntax, text, MOST_SAMPLE_LINES);

    *guess = '\0';
    if (!sample.count ||
        suggest_json(key_between(sample.lines[0].data, end_of(text)), MMB_KEYS_TEXT, guess))
        return *guess;
    if (lists_hosts(&sample)) {
        snprintf(guess, REASON_SIZE,
                 "it looks like a hosts file or an adblock list: use --keys host, or --keys domain "
                 "for the names beneath too");
        return true;
    }
    if (guess_fields(MMB_KEYS_IP, text, guess) || guess_fields(MMB_KEYS_HEX, text, guess))
        return true;

    const char delimiter = find_table_delimiter(&sample);
    if (delimiter)
        snprintf(guess, REASON_SIZE,
                 "it looks like a table: use --column NAME, or with no header --field N%s",
                 delimiter_option(delimiter).text);
    return delimiter;
}
