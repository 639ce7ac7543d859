#include "input/lines/sample.h"

#include "input/csv/cells.h"
#include "input/lines/addresses.h"
#include "input/lines/fields.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <sys/param.h>

/* Advice must come quickly, however long the lines are. */
#define LONGEST_SAMPLE_LINE ((size_t)4 << 10)
#define MOST_FIELDS_TRIED 64
/* Up to this many keys in a line may be an ID and its counts. */
#define WIDEST_RECORD 3
/* Between the ends of a range: a delimiter and quotes, or a word such as "netmask". */
#define WIDEST_GAP 10

struct sample take_sample(const struct syntax *syntax, mmb_key text, size_t most)
{
    struct sample sample = {0};

    for (mmb_key line; sample.count < most && take_field('\n', &text, &line);) {
        if (!line.size)
            continue;
        const char *start = skip_byte_order_mark(line.data, end_of(line));
        const char *end = start + MIN((size_t)(end_of(line) - start), LONGEST_SAMPLE_LINE);
        const bool cut = end < end_of(line);

        /* So that no key is left in half. */
        while (cut && end > start && (is_digit(end[-1]) || is_letter(end[-1]) || end[-1] == '.'))
            end--;
        line = trim_blanks(key_between(start, find_comment(syntax, start, end)));
        if (line.size)
            sample.lines[sample.count++] = line;
    }
    return sample;
}

void add_line_before(const struct syntax *syntax, mmb_key text, const char *line,
                     struct sample *sample)
{
    const char *start = text.data;
    const char *end = memrchr(start, '\n', (size_t)(line - start));
    const char *before = end ? memrchr(start, '\n', (size_t)(end - start)) : NULL;

    if (before) {
        const struct sample above = take_sample(syntax, key_between(before, end), 1);
        sample->lines[sample->count] = above.lines[0];
        sample->count += above.count;
    }
}

/* Its data is NULL if the line has no such field. */
static mmb_key field_of(mmb_key line, char delimiter, unsigned number)
{
    mmb_key field = line;

    for (unsigned i = 0; i < number; i++)
        if (!take_field(delimiter, &line, &field))
            return (mmb_key){0};
    return field;
}

static bool is_key(mmb_key_rule rule, mmb_key field)
{
    return field.size && resembles_key(rule, field);
}

size_t count_keyed_lines(const struct syntax *syntax, mmb_key_rule rule,
                         const struct sample *sample)
{
    const unsigned field = syntax->fields.all ? 1 : syntax->fields.numbers[0];
    size_t count = 0;

    for (size_t i = 0; i < sample->count; i++)
        count += is_key(rule, field_of(sample->lines[i], syntax->delimiter, field));
    return count;
}

bool has_split_range(const struct syntax *syntax, mmb_key line)
{
    const char *end = end_of(line);

    for (mmb_key field; take_field(0, &line, &field);)
        if (splits_range(syntax, field, end))
            return true;
    return false;
}

/* Whether both are in one /8, or of IPv6 in one /16, and ascend. */
static bool may_be_ends(mmb_key first, mmb_key last)
{
    const int family = memchr(first.data, ':', first.size) ? AF_INET6 : AF_INET;
    uint8_t bytes[2][sizeof(struct in6_addr)] = {0};

    for (size_t i = 0; i < 2; i++) {
        const mmb_key address = i ? last : first;
        char text[INET6_ADDRSTRLEN];
        snprintf(text, sizeof text, "%.*s", (int)address.size, (const char *)address.data);
        if (inet_pton(family, text, bytes[i]) != 1)
            return false;
    }
    return memcmp(bytes[0], bytes[1], family == AF_INET6 ? 2 : 1) == 0 &&
           memcmp(bytes[0], bytes[1], sizeof *bytes) <= 0;
}

bool has_range_in_two_fields(const struct sample *sample, bool *is_mask)
{
    const mmb_key line = sample->lines[sample->count - 1];
    const char *end = end_of(line);
    const mmb_key first = find_address(line.data, line.data, end);
    const mmb_key second = find_address(line.data, end_of(first), end);
    const char *gap = end_of(first);

    if (!second.size || find_address(line.data, end_of(second), end).size ||
        (const char *)second.data - gap > WIDEST_GAP ||
        find_byte(gap, second.data, '/') != second.data ||
        resembles_key(MMB_KEYS_IP, key_between(first.data, end_of(second))))
        return false;
    *is_mask = starts_with(second, "255.") && !memchr(first.data, ':', first.size);
    return *is_mask || may_be_ends(first, second);
}

static bool is_column(const struct syntax *syntax, const struct sample *sample, unsigned number)
{
    for (size_t i = 0; i < sample->count; i++) {
        const mmb_key line = sample->lines[i];
        const mmb_key field = field_of(line, syntax->delimiter, number);
        if (!is_key(syntax->rule, field) || (!syntax->delimiter && has_split_range(syntax, line)))
            return false;
    }
    return true;
}

static bool is_list_of_keys(mmb_key_rule rule, mmb_key line, char delimiter)
{
    size_t count = 0;

    for (mmb_key field; take_field(delimiter, &line, &field); count++)
        if (trim_blanks(field).size && !is_key(rule, field))
            return false;
    return count > WIDEST_RECORD;
}

struct column find_column(const struct syntax *syntax, const struct sample *sample)
{
    static const char delimiters[] = {'\n', 0, ',', ';', '\t', '|', ':'};
    const mmb_key line = sample->lines[0];
    struct syntax tried = *syntax;
    struct column best = {0};
    mmb_key best_key = {end_of(line), 0};

    for (size_t i = 0; sample->count && i < sizeof delimiters; i++) {
        mmb_key rest = line;
        mmb_key field;
        unsigned number = 0;
        bool found = false;

        tried.delimiter = delimiters[i];
        while (!found && number < MOST_FIELDS_TRIED && take_field(tried.delimiter, &rest, &field))
            found = is_column(&tried, sample, ++number);
        /* Of two that start together, the longer is a range and the shorter its start. */
        field = found ? trim_blanks(field) : best_key;
        if (field.data < best_key.data ||
            (field.data == best_key.data && field.size > best_key.size)) {
            best_key = field;
            best = (struct column){tried.delimiter, number, field,
                                   is_list_of_keys(syntax->rule, line, tried.delimiter)};
        }
    }
    return best;
}

/* Returns how many cells the line has, and gives that one, from 1, if it is there. */
static size_t find_cell(mmb_key line, char delimiter, size_t number, mmb_key *wanted)
{
    const struct csv_dialect dialect = {.delimiter = delimiter};
    struct csv_scan scan = {0};
    size_t count = 0;

    for (struct cell cell; next_cell(&scan, dialect, line.data, line.size, &cell);)
        if (++count == number)
            *wanted = cell.text;
    return count;
}

static bool is_column_name(mmb_key cell)
{
    const char *text = cell.data;

    return cell.size && is_letter(*text) && !memchr(text, '/', cell.size) &&
           !memchr(text, '@', cell.size) && !resembles_key(MMB_KEYS_HOST, cell);
}

mmb_key find_column_name(mmb_key_rule rule, const struct sample *sample)
{
    for (const char *delimiter = CSV_DELIMITERS; *delimiter && sample->count > 1; delimiter++) {
        const size_t width = find_cell(sample->lines[sample->count - 1], *delimiter, 0, NULL);
        for (size_t number = 1; width > 1 && number <= MIN(width, MOST_FIELDS_TRIED); number++) {
            size_t row = sample->count;
            size_t cells;
            mmb_key cell;
            do {
                cell = (mmb_key){0};
                cells = find_cell(sample->lines[--row], *delimiter, number, &cell);
            } while (row && cells == width && is_key(rule, cell));

            if (row + 1 < sample->count && cells == width && is_column_name(cell) &&
                !is_key(rule, cell))
                return cell;
        }
    }
    return (mmb_key){0};
}

char find_table_delimiter(const struct sample *sample)
{
    for (const char *delimiter = CSV_DELIMITERS; *delimiter && sample->count > 1; delimiter++) {
        const size_t width = find_cell(sample->lines[sample->count - 1], *delimiter, 0, NULL);
        size_t alike = 0;
        for (size_t i = 0; i < sample->count; i++)
            alike += find_cell(sample->lines[i], *delimiter, 0, NULL) == width;
        if (width > 1 && alike > 1 && 3 * alike >= 2 * sample->count)
            return *delimiter;
    }
    return 0;
}
