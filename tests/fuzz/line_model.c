#include "line_model.h"

#include "input/lines/addresses.h"

#include <ctype.h>

struct reading {
    const struct line_options *options;
    mmb_key body;   /* The line less its ending. */
    mmb_key text;   /* And less its comment. */
    const char *cr; /* The first stray one, or NULL. */
    mmb_key *keys;
    struct model_line line;
};

static bool is_space(char c)
{
    return isspace((unsigned char)c);
}

static const char *after_spaces(const char *at, const char *end)
{
    while (at < end && is_space(*at))
        at++;
    return at;
}

static bool takes_whole_line(const struct line_options *options)
{
    return !options->fields.all && !options->fields.count;
}

static bool takes_any_key(const struct line_options *options)
{
    return options->rule == MMB_KEYS_TEXT || options->rule == MMB_KEYS_BYTES;
}

static bool keeps_blanks(const struct line_options *options)
{
    return options->rule == MMB_KEYS_BYTES && (takes_whole_line(options) || options->delimiter);
}

static bool is_empty(const struct line_options *options, mmb_key cell)
{
    return keeps_blanks(options) ? !cell.size
                                 : after_spaces(cell.data, end_of(cell)) == end_of(cell);
}

static mmb_key without_ending_cr(const struct line_options *options, const char *text, size_t size)
{
    while (size > 0 && text[size - 1] == '\r') {
        size--;
        if (keeps_blanks(options))
            break;
    }
    return (mmb_key){text, size};
}

static mmb_key next_word(const char *at, const char *end)
{
    const char *word = after_spaces(at, end);
    const char *stop = word;

    while (stop < end && !is_space(*stop))
        stop++;
    return key_between(word, stop);
}

static bool is_mark(const struct line_options *options, char c)
{
    return (c == '#' || c == ';') && c != options->delimiter;
}

/* For a semicolon inside a line. */
static bool begins_comment(const struct line_options *options, const char *at, const char *end)
{
    const char delimiter = options->delimiter;

    if (delimiter && !is_space(delimiter) && memchr(at, delimiter, (size_t)(end - at)))
        return false;
    return !resembles_key(options->rule, next_word(at + 1, end));
}

static mmb_key without_comment(const struct line_options *options, bool mid_line, mmb_key body)
{
    const bool anywhere = takes_whole_line(options) || options->purpose == FOR_STORING;
    const bool at_start =
        anywhere || (options->purpose != FOR_MATCHING && options->purpose != FOR_DEDUPLICATING);
    const char *start = body.data;
    const char *end = end_of(body);
    const char *first = mid_line ? NULL : after_spaces(start, end);

    for (const char *at = start; at < end && !takes_any_key(options); at++) {
        if (!is_mark(options, *at))
            continue;
        if (at == first ? at_start
                        : anywhere && at > start && is_space(at[-1]) &&
                              (*at == '#' || begins_comment(options, at, end)))
            return key_between(start, at);
    }
    return body;
}

static size_t cut_into_cells(char delimiter, mmb_key whole, mmb_key *cells)
{
    const char *text = whole.data;
    size_t count = 0;
    size_t start = 0;

    for (size_t i = 0; i <= whole.size; i++) {
        if (i < whole.size && !(delimiter ? text[i] == delimiter : is_space(text[i])))
            continue;
        if (delimiter || i > start)
            cells[count++] = (mmb_key){text + start, i - start};
        start = i + 1;
    }
    return count;
}

static void add_unless_empty(struct reading *reading, mmb_key key)
{
    if (!is_empty(reading->options, key))
        reading->keys[reading->line.key_count++] = key;
}

static void read_whole(struct reading *reading)
{
    add_unless_empty(reading, reading->text);
    reading->line.kept = reading->line.key_count;
    if (reading->cr)
        reading->line.flaw = LINE_HOLDS_CR;
}

static void read_hosts(struct reading *reading, struct model_reader *reader)
{
    const enum purpose purpose = reading->options->purpose;
    const bool takes_one_key = purpose == FOR_DEDUPLICATING || purpose == FOR_SHARDING;
    mmb_key keys = reading->text;
    const enum host_line kind = is_empty(reading->options, keys)
                                    ? HOST_LINE_COMMENT
                                    : read_host_line(&reader->context.in_adblock_list, &keys);
    const size_t names = kind == HOST_LINE_NAMES ? cut_into_cells(0, keys, reading->keys) : 0;

    if (takes_one_key || purpose == FOR_MATCHING)
        reader->context.in_adblock_list = false;
    if (kind == HOST_LINE_KEY)
        reading->keys[reading->line.key_count++] = keys;
    for (size_t i = 0; i < names; i++)
        if (!is_local_name(reading->keys[i]))
            add_unless_empty(reading, reading->keys[i]);

    reading->line.kept = kind != HOST_LINE_COMMENT;
    if (reading->cr)
        reading->line.flaw = LINE_HOLDS_CR;
    else if (reading->line.key_count > 1 && takes_one_key)
        reading->line.flaw = LINE_HAS_SEVERAL_KEYS;
    else
        reader->lossy_lines += kind == HOST_LINE_RULE;
}

/* For a line that has an address. */
static bool is_only_range(const struct reading *reading)
{
    const char *end = end_of(reading->text);
    const mmb_key word = next_word(reading->text.data, end);
    const char *next = after_spaces(end_of(word), end);

    return reading->keys[0].data == reading->text.data &&
           (next == end || is_mark(reading->options, *next)) && resembles_key(MMB_KEYS_IP, word) &&
           mmb_check_key(MMB_KEYS_IP, word, NULL) != MMB_OK;
}

/* The search is given a copy of this line alone, so that no other can change what it finds. */
static void read_addresses(struct reading *reading, struct model_reader *reader)
{
    const char *text = reading->text.data;
    char *copy = exact_copy(text, reading->text.size);
    const char *end = copy + reading->text.size;

    for (mmb_key found = {copy, 0}; (found = find_address(copy, end_of(found), end)).size;)
        add_unless_empty(reading, (mmb_key){text + ((const char *)found.data - copy), found.size});
    free(copy);
    reader->lossy_lines += reading->line.key_count && is_only_range(reading);

    /* A comment is not searched, so a line could hide in it. */
    reading->line.kept = !is_empty(reading->options, reading->text);
    if (reading->cr && !reading->line.kept && reading->options->purpose != FOR_MATCHING)
        reading->line.flaw = LINE_HOLDS_CR;
}

static void read_all_fields(struct reading *reading)
{
    const struct line_options *options = reading->options;
    const size_t count = cut_into_cells(options->delimiter, reading->text, reading->keys);

    for (size_t i = 0; i < count; i++)
        add_unless_empty(reading, reading->keys[i]);
    reading->line.kept = reading->line.key_count;
    if (reading->cr && (options->purpose != FOR_MATCHING || options->delimiter))
        reading->line.flaw = LINE_HOLDS_CR;
}

static bool starts_range(const struct line_options *options, mmb_key field, const char *end)
{
    const char *dash = after_spaces(end_of(field), end);

    if (options->purpose != FOR_STORING || options->rule != MMB_KEYS_IP || options->delimiter ||
        dash == end || *dash != '-')
        return false;
    const char *high = after_spaces(dash + 1, end);
    const char *stop = high;
    while (stop < end && (isxdigit((unsigned char)*stop) || *stop == '.' || *stop == ':'))
        stop++;
    return resembles_key(MMB_KEYS_IP, key_between(field.data, stop));
}

/* Where keys can be told from other words, a line has one in its place. Otherwise it has as many
 * fields as the text before the first carriage return. */
static bool hides_line(const struct reading *reading)
{
    const struct line_options *options = reading->options;
    const bool by_width = takes_any_key(options) || options->rule == MMB_KEYS_HOST;
    const size_t field = options->fields.numbers[0];
    mmb_key *parts = malloc((reading->body.size + 1) * sizeof *parts);
    mmb_key *cells = malloc((reading->body.size + 1) * sizeof *cells);
    REQUIRE(parts && cells);
    const size_t part_count = cut_into_cells('\r', reading->body, parts);
    const size_t width = cut_into_cells(options->delimiter, parts[0], cells);
    bool hides = false;

    for (size_t i = 1; i < part_count; i++) {
        if (after_spaces(parts[i].data, end_of(parts[i])) == end_of(parts[i]))
            continue;
        const size_t count = cut_into_cells(options->delimiter, parts[i], cells);
        hides |= by_width ? count == width
                          : count >= field && resembles_key(options->rule, cells[field - 1]);
    }
    free(parts);
    free(cells);
    return hides;
}

static void read_chosen_fields(struct reading *reading)
{
    const struct line_options *options = reading->options;
    const struct fields *fields = &options->fields;
    const bool lenient = options->purpose == FOR_MATCHING;
    const size_t count = cut_into_cells(options->delimiter, reading->text, reading->keys);
    struct model_line *line = &reading->line;
    mmb_key last = {0};
    size_t found = 0;

    for (size_t i = 0; i < count; i++)
        line->kept |= !is_empty(options, reading->keys[i]);
    for (; found < fields->count && fields->numbers[found] <= count; found++) {
        last = reading->keys[fields->numbers[found] - 1];
        add_unless_empty(reading, last);
        if (starts_range(options, last, end_of(reading->text)))
            line->flaw = LINE_SPLITS_RANGE;
    }

    const bool lacks_field = !found || (!lenient && found < fields->count);
    line->kept |= reading->cr != NULL;
    if (reading->cr &&
        (lacks_field || reading->cr <= end_of(last) || (!lenient && hides_line(reading))))
        line->flaw = LINE_HOLDS_CR;
    else if (lacks_field && line->kept)
        line->flaw = LINE_LACKS_FIELD;
}

static void read_keys(struct reading *reading, struct model_reader *reader)
{
    const struct line_options *options = reading->options;
    const bool searches = options->purpose == FOR_MATCHING || options->purpose == FOR_COUNTING;

    if (options->fields.count)
        read_chosen_fields(reading);
    else if (options->fields.all && searches && options->rule == MMB_KEYS_IP)
        read_addresses(reading, reader);
    else if (options->fields.all)
        read_all_fields(reading);
    else if (options->rule == MMB_KEYS_HOST)
        read_hosts(reading, reader);
    else
        read_whole(reading);
}

struct model_line model_line(struct model_reader *reader, const char *start, const char *end,
                             mmb_key *keys)
{
    struct reading reading = {.options = reader->options, .keys = keys};

    if (end - start >= 3 && memcmp(start, "\xEF\xBB\xBF", 3) == 0)
        start += 3;
    size_t size = 0;
    while (start + size < end && start[size] != '\n')
        size++;
    const bool terminated = start + size < end;

    reading.line = (struct model_line){.text = start, .size = size + terminated};
    reading.body = without_ending_cr(reader->options, start, size);
    reading.text = without_comment(reader->options, reader->context.mid_line, reading.body);
    if (!keeps_blanks(reader->options) || !terminated)
        reading.cr = memchr(start, '\r', reading.body.size);
    read_keys(&reading, reader);

    if (reading.line.flaw != LINE_SOUND) {
        reading.line.kept = true;
        reading.line.key_count = 0;
    }
    reader->context.mid_line = false;
    return reading.line;
}
