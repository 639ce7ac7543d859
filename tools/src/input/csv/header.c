#include "input/csv/header.h"

#include "input/scan.h"
#include "output/terminal.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <wchar.h>
#include <wctype.h>

#define SEPARATOR_LINE "sep="
#define LONGEST_LISTED_NAME 60

/* A row as one delimiter splits it. */
struct reading {
    const char *name;
    struct csv_dialect dialect;
    size_t cells;
    size_t filled;
    size_t last_filled; /* From 1, as are the next two. */
    size_t match;
    size_t second_match;
    bool holds_cr;
    char columns[COLUMN_LIST_SIZE];
};

/* Takes the first character, in lower case. A byte that is not UTF-8 stands for itself. */
static int64_t take_folded(mmb_key *text)
{
    mbstate_t state = {0};
    wchar_t character;
    size_t length = mbrtowc(&character, text->data, text->size, &state);
    bool valid = length && length <= text->size;
    const unsigned char *bytes = text->data;

    length = valid ? length : 1;
    *text = (mmb_key){bytes + length, text->size - length};
    return valid ? (int64_t)towlower(towupper((wint_t)character)) : -(int64_t)*bytes;
}

static bool is_named(mmb_key cell, const char *name)
{
    mmb_key wanted = trim_blanks((mmb_key){name, strlen(name)});

    while (cell.size && wanted.size)
        if (take_folded(&cell) != take_folded(&wanted))
            return false;
    return !cell.size && !wanted.size;
}

static void note_cell(struct reading *reading, mmb_key cell)
{
    reading->cells++;
    cell = trim_blanks(cell);
    if (!cell.size)
        return;
    reading->filled++;
    reading->last_filled = reading->cells;
    if (!reading->second_match && is_named(cell, reading->name))
        *(reading->match ? &reading->second_match : &reading->match) = reading->cells;

    size_t size = strlen(reading->columns);
    size_t room = sizeof reading->columns - size;
    if (room > 2 * LONGEST_LISTED_NAME)
        snprintf(reading->columns + size, room, "%s'%.*s%s'", size ? ", " : "",
                 (int)MIN(cell.size, LONGEST_LISTED_NAME), (const char *)cell.data,
                 cell.size > LONGEST_LISTED_NAME ? "..." : "");
    else if (reading->columns[size - 1] == '\'')
        snprintf(reading->columns + size, room, " and more");
}

/* A row that this delimiter cannot split is left with no cells. False if out of memory. */
static bool read_row(struct reading *reading, mmb_key body)
{
    const struct reading unread = *reading;
    struct csv_scan scan = {0};
    char *buffer = malloc(body.size + 1);

    if (!buffer)
        return false;
    locale_t previous = uselocale(utf8_locale());
    for (struct cell cell; next_cell(&scan, reading->dialect, body.data, body.size, &cell);)
        note_cell(reading, unescape_cell(reading->dialect, cell, buffer));
    uselocale(previous);
    free(buffer);

    reading->holds_cr = scan.holds_cr;
    if (scan.terminated || scan.inside || scan.stray)
        *reading = unread;
    return true;
}

void header_search_start(struct header_search *search, const char *name,
                         const struct syntax *syntax)
{
    *search = (struct header_search){
        .name = name,
        .dialect = {.delimiter = syntax->delimiter, .exact = syntax->exact},
        .comments = is_strict(syntax->rule),
        .line = 1,
    };
}

/* Excel's way to name the delimiter, which may be quoted or followed by empty cells. */
static bool take_separator_line(struct header_search *search, mmb_key body)
{
    const size_t size = sizeof SEPARATOR_LINE - 1;
    const char *text = body.data;
    bool quoted = body.size && *text == '"';

    if (search->line > 1 || body.size <= quoted + size ||
        strncasecmp(text + quoted, SEPARATOR_LINE, size) != 0)
        return false;
    char delimiter = text[quoted + size];
    if (!search->dialect.delimiter && !strchr("\"\r\n", delimiter))
        search->dialect.delimiter = delimiter;
    return true;
}

/* A title is narrower than the header, or has an empty row between them. */
static bool looks_like_data(const struct header_search *search, const struct reading *reading,
                            size_t delimiter)
{
    size_t above = search->widest_above[delimiter];

    /* A single cell says nothing of the delimiter. */
    for (size_t i = 0; reading->cells == 1 && i < sizeof CSV_DELIMITERS - 1; i++)
        above = MAX(above, search->widest_above[i]);
    return reading->filled <= above;
}

static enum header_verdict adopt(struct header_search *search, const struct reading *header,
                                 mmb_key body, struct csv_layout *layout)
{
    if (header->second_match) {
        snprintf(search->failure, sizeof search->failure,
                 "the header on line %" PRIu64 " has '%s' twice, as columns %zu and %zu; "
                 "rename one, or use --field N and --delimiter",
                 search->line, search->name, header->match, header->second_match);
        return HEADER_FAILED;
    }
    *layout = (struct csv_layout){
        .dialect = header->dialect,
        .comments = search->comments,
        .column = header->match - 1,
        .named = header->last_filled,
        .width = header->cells,
        .header_size = body.size,
    };
    memcpy(layout->header_front, body.data, MIN(body.size, HEADER_FRONT_SIZE));
    return HEADER_FOUND;
}

static void remember_title(struct header_search *search, const struct reading *readings,
                           size_t count, mmb_key body)
{
    /* Commas alone are a filled cell to the other delimiters, but an empty row all the same. */
    bool empty = !trim_blanks(body).size;
    for (size_t i = 0; i < count; i++)
        empty |= readings[i].cells && !readings[i].filled;
    bool remark = !empty && *(const char *)body.data == '#';

    search->has_text |= !empty;
    for (size_t i = 0; i < count; i++) {
        size_t *above = &search->widest_above[i];
        *above = empty ? 0 : MAX(*above, remark ? 0 : readings[i].filled);
    }
    if (empty) {
        search->in_table = false;
        return;
    }

    search->in_table |=
        search->widest > 1 && readings[search->listed_delimiter].filled == search->widest;
    for (size_t i = 0; i < count && !search->in_table; i++) {
        if (readings[i].filled <= search->widest)
            continue;
        search->widest = readings[i].filled;
        search->listed_delimiter = i;
        memcpy(search->columns, readings[i].columns, sizeof search->columns);
    }
}

static enum header_verdict refuse_row(struct header_search *search, const struct reading *reading)
{
    snprintf(search->failure, sizeof search->failure, "line %" PRIu64 ": %s", search->line,
             reading->holds_cr ? CR_CAUSE "; " CR_FIX : "out of memory");
    return HEADER_FAILED;
}

static enum header_verdict judge(struct header_search *search, mmb_key body,
                                 struct csv_layout *layout)
{
    struct reading readings[sizeof CSV_DELIMITERS - 1];
    size_t count = search->dialect.delimiter ? 1 : sizeof readings / sizeof *readings;
    const struct reading *best = NULL;

    for (size_t i = 0; i < count; i++) {
        struct reading *reading = &readings[i];
        *reading = (struct reading){.name = search->name, .dialect = search->dialect};
        if (!reading->dialect.delimiter)
            reading->dialect.delimiter = CSV_DELIMITERS[i];

        if (!read_row(reading, body) || reading->holds_cr)
            return refuse_row(search, reading);
        if (reading->match && (!best || reading->cells > best->cells))
            best = reading;
    }
    if (best && !looks_like_data(search, best, (size_t)(best - readings)))
        return adopt(search, best, body, layout);
    if (best && !search->doubtful_line)
        search->doubtful_line = search->line;
    remember_title(search, readings, count, body);
    return HEADER_LATER;
}

static void explain_absence(struct header_search *search)
{
    char *out = search->failure;
    const size_t room = sizeof search->failure;

    if (search->doubtful_line)
        snprintf(out, room,
                 "has no column '%s'; its columns are %s (line %" PRIu64 " has that name, but "
                 "looks like data; if it is the header, put an empty line above it)",
                 search->name, search->columns, search->doubtful_line);
    else if (!search->has_text)
        snprintf(out, room, "has no header in its first %d rows", MOST_TITLE_ROWS);
    else if (!search->widest)
        snprintf(out, room, "has no column '%s'; a quotation mark in its header is out of place",
                 search->name);
    else if (search->widest == 1)
        snprintf(out, room, "has no column '%s'; its one column is %s (is --delimiter right?)",
                 search->name, search->columns);
    else
        snprintf(out, room, "has no column '%s'; its columns are %s", search->name,
                 search->columns);
}

/* Such a line is certainly the header. CloudFront has spaces in it, but tabs in its rows. */
static enum header_verdict judge_directive(struct header_search *search, mmb_key body,
                                           const char *separator, struct csv_layout *layout)
{
    struct reading reading = {
        .name = search->name,
        .dialect = {*separator, search->dialect.exact, .unquoted = *separator == '\t'},
    };

    if (!read_row(&reading, trim_blanks(key_between(separator, end_of(body)))) || reading.holds_cr)
        return refuse_row(search, &reading);
    if (!reading.match) {
        snprintf(search->failure, sizeof search->failure, "has no column '%s'; its columns are %s",
                 search->name, reading.columns);
        return HEADER_FAILED;
    }
    if (search->dialect.delimiter)
        reading.dialect.delimiter = search->dialect.delimiter;
    enum header_verdict verdict = adopt(search, &reading, body, layout);
    layout->directives = true;
    return verdict;
}

enum header_verdict header_search_offer(struct header_search *search, const char *record,
                                        size_t size, struct csv_layout *layout)
{
    mmb_key body = record_body(record, size);
    const char *text = body.data;

    /* Zeek writes "#fields" and a tab before the names, and W3C logs "#Fields:" and a space. */
    if (starts_with(body, FIELDS_DIRECTIVE "\t"))
        return judge_directive(search, body, text + strlen(FIELDS_DIRECTIVE), layout);
    if (starts_with(body, FIELDS_DIRECTIVE ": "))
        return judge_directive(search, body, text + strlen(FIELDS_DIRECTIVE ":"), layout);
    enum header_verdict verdict =
        take_separator_line(search, body) ? HEADER_LATER : judge(search, body, layout);

    search->line += count_newlines(record, record + size);
    if (verdict != HEADER_LATER || ++search->rows <= MOST_TITLE_ROWS)
        return verdict;
    explain_absence(search);
    return HEADER_FAILED;
}

bool header_search_end(struct header_search *search)
{
    explain_absence(search);
    return !search->has_text;
}

char *header_signature(mmb_key body, struct csv_dialect dialect)
{
    struct csv_scan scan = {0};
    char *signature = NULL;
    size_t size;
    FILE *stream = open_memstream(&signature, &size);

    if (!stream)
        return NULL;
    fprintf(stream, "%d", dialect.delimiter);
    for (struct cell cell; next_cell(&scan, dialect, body.data, body.size, &cell);) {
        /* The size keeps a name that holds a delimiter from passing for two. */
        fprintf(stream, " %zu ", cell.text.size);
        for (size_t i = 0; i < cell.text.size; i++)
            fputc(tolower(((const unsigned char *)cell.text.data)[i]), stream);
    }
    bool failed = ferror(stream);
    if (fclose(stream) == 0 && !failed)
        return signature;
    free(signature);
    return NULL;
}
