#include "input/lines/split.h"

#include <sys/param.h>

/* A line on its way into a batch. */
struct taken {
    struct line line;
    mmb_key text;   /* The part that can hold keys. */
    const char *cr; /* The first carriage return in the middle of the line, or NULL. */
};

static const char *find_mark(const struct splitter *splitter, const char *from, char mark)
{
    const struct syntax *syntax = splitter->syntax;
    bool sought = syntax->comments == COMMENTS_ANYWHERE && is_comment_mark(syntax, mark);
    return sought ? find_byte(from, splitter->end, mark) : splitter->end;
}

void splitter_start(struct splitter *splitter, const struct syntax *syntax,
                    struct line_context context, const char *text, size_t size)
{
    const char *end = text + size;
    *splitter = (struct splitter){
        .syntax = syntax,
        .context = context,
        .text = text,
        .cursor = text,
        .end = end,
        .next_cr = find_byte(text, end, '\r'),
    };
    splitter->next_hash = find_mark(splitter, text, '#');
    splitter->next_semicolon = find_mark(splitter, text, ';');
    if (syntax->selection == SELECT_ADDRESSES) {
        address_search_start(&splitter->addresses, text, size);
        splitter->next_address = next_address(&splitter->addresses);
    }
    places_start(&splitter->newlines, text, size);
}

static inline bool is_empty(const struct syntax *syntax, mmb_key text)
{
    return syntax->exact ? !text.size : skip_blanks(text.data, end_of(text)) == end_of(text);
}

/* Moves past the next line, which must exist. */
static inline struct taken take_line(struct splitter *splitter)
{
    const struct syntax *syntax = splitter->syntax;
    const char *newline = places_take(&splitter->newlines, find_newlines);
    const bool resumed = splitter->context.mid_line && splitter->cursor == splitter->text;
    const char *start = skip_byte_order_mark(splitter->cursor, newline);
    const char *end = newline;
    const bool terminated = newline != splitter->end;
    struct taken taken = {.line = {.text = start, .index = splitter->newline_count}};

    splitter->cursor = newline + terminated;
    splitter->newline_count += terminated;
    taken.line.size = (uint32_t)(splitter->cursor - start);

    /* An exact key may hold a carriage return, if a newline shows that those do not end lines. */
    if (splitter->next_cr < newline) {
        const char *first = splitter->next_cr;
        splitter->next_cr = find_byte(newline, splitter->end, '\r');
        while (end > first && end[-1] == '\r' && (!syntax->exact || end == newline))
            end--;
        if (first < end && !(syntax->exact && terminated))
            taken.cr = first;
    }

    if (MIN(splitter->next_hash, splitter->next_semicolon) < end ||
        syntax->comments == COMMENTS_AT_START)
        end = resumed ? find_inner_comment(syntax, start, end) : find_comment(syntax, start, end);
    if (splitter->next_hash < newline)
        splitter->next_hash = find_mark(splitter, newline, '#');
    if (splitter->next_semicolon < newline)
        splitter->next_semicolon = find_mark(splitter, newline, ';');
    taken.text = key_between(start, end);
    return taken;
}

/* Adds what fits of the line's keys from `rest` on, and notes where the others start. */
static inline void add_each(struct splitter *splitter, mmb_key rest, struct line *line,
                            struct batch *batch)
{
    const struct syntax *syntax = splitter->syntax;
    const bool scans = syntax->selection == SELECT_ADDRESSES;
    const char *end = end_of(rest);
    mmb_key key = splitter->next_address;

    while (scans ? (const char *)key.data < end : take_field(syntax->delimiter, &rest, &key)) {
        if (is_empty(syntax, key) || (syntax->selection == SELECT_HOSTS && is_local_name(key)))
            continue;
        if (batch->key_count == BATCH_SIZE) {
            splitter->unfinished = *line;
            splitter->rest = key.data;
            splitter->rest_end = end;
            line->continues = true;
            return;
        }
        batch->keys[batch->key_count++] = key;
        if (scans)
            key = splitter->next_address = next_address(&splitter->addresses);
    }
}

static size_t count_names(mmb_key rest)
{
    size_t count = 0;

    for (mmb_key name; take_field(0, &rest, &name);)
        count += !is_local_name(name);
    return count;
}

/* The add_ functions return whether the line belongs in the batch. */

static inline bool add_hosts(struct splitter *splitter, struct taken *taken, struct batch *batch)
{
    mmb_key keys = taken->text;
    const enum host_line kind = read_host_line(&splitter->context.in_adblock_list, &keys);

    /* Where lines are judged, none may hide those after it. */
    splitter->context.in_adblock_list &= !splitter->syntax->prints_lines;

    if (taken->cr ||
        (kind == HOST_LINE_NAMES && splitter->syntax->one_key && count_names(keys) > 1))
        taken->line.flaw = taken->cr ? LINE_HOLDS_CR : LINE_HAS_SEVERAL_KEYS;
    else if (kind == HOST_LINE_KEY)
        batch->keys[batch->key_count++] = keys;
    else if (kind == HOST_LINE_NAMES)
        add_each(splitter, keys, &taken->line, batch);
    else if (kind == HOST_LINE_RULE)
        splitter->lossy_lines++;
    return kind != HOST_LINE_COMMENT || taken->cr;
}

static inline bool has_only_empty_cells(const struct syntax *syntax, mmb_key rest)
{
    for (mmb_key field; take_field(syntax->delimiter, &rest, &field);)
        if (!is_empty(syntax, field))
            return false;
    return true;
}

static inline bool add_fields(const struct syntax *syntax, struct taken *taken, struct batch *batch)
{
    const size_t first_key = batch->key_count;
    const char *reach = taken->text.data;
    mmb_key rest = taken->text;
    mmb_key field;
    uint32_t found = 0;

    for (uint32_t number = 1;
         found < syntax->fields.count && take_field(syntax->delimiter, &rest, &field); number++) {
        if (number != syntax->fields.numbers[found])
            continue;
        found++;
        reach = end_of(field);
        if (!is_empty(syntax, field))
            batch->keys[batch->key_count++] = field;
        if (splits_range(syntax, field, end_of(taken->text)))
            taken->line.flaw = LINE_SPLITS_RANGE;
    }

    if (found < (syntax->any_key ? 1 : syntax->fields.count))
        taken->line.flaw = taken->cr ? LINE_HOLDS_CR : LINE_LACKS_FIELD;
    else if (taken->cr &&
             (taken->cr <= reach ||
              (!syntax->any_key &&
               hides_lines(syntax, (mmb_key){taken->line.text, taken->line.size}, taken->cr))))
        taken->line.flaw = LINE_HOLDS_CR;
    if (taken->line.flaw != LINE_SOUND)
        batch->key_count = first_key;
    return batch->key_count > first_key || taken->cr || !has_only_empty_cells(syntax, taken->text);
}

/* Whether a list's block or range has been given to the search for addresses. */
static inline bool is_lone_range(const struct splitter *splitter, mmb_key line)
{
    const char *after = end_of(splitter->next_address);
    const char *end = end_of(line);
    mmb_range range = {0};

    if (splitter->next_address.data != line.data || after == end ||
        (*after != '/' && *after != '-'))
        return false;
    const mmb_key word = first_word(line.data, end);
    const mmb_key next = first_word(end_of(word), end);
    return (!next.size || is_comment_mark(splitter->syntax, *(const char *)next.data)) &&
           mmb_parse_range(MMB_KEYS_IP, word, &range, NULL) != MMB_ERR_KEY &&
           mmb_check_key(MMB_KEYS_IP, word, NULL) != MMB_OK;
}

static inline bool add_keys(struct splitter *splitter, struct taken *taken, struct batch *batch)
{
    const struct syntax *syntax = splitter->syntax;
    const enum selection selection = syntax->selection;
    const size_t first_key = batch->key_count;
    const bool empty = is_empty(syntax, taken->text);

    if (selection == SELECT_FIELDS)
        return add_fields(syntax, taken, batch);
    if (selection == SELECT_HOSTS && !empty)
        return add_hosts(splitter, taken, batch);

    splitter->lossy_lines +=
        selection == SELECT_ADDRESSES && !empty && is_lone_range(splitter, taken->text);

    /* Where every part of a line is searched, nothing hides behind a carriage return. */
    const bool searched = selection == SELECT_ADDRESSES ||
                          (selection == SELECT_ALL_FIELDS && syntax->any_key && !syntax->delimiter);
    if (taken->cr && (!searched || (empty && syntax->comments != COMMENTS_NOWHERE)))
        taken->line.flaw = LINE_HOLDS_CR;
    else if (!empty && selection == SELECT_LINE)
        batch->keys[batch->key_count++] = taken->text;
    else if (!empty)
        add_each(splitter, taken->text, &taken->line, batch);

    if (selection != SELECT_ADDRESSES)
        return batch->key_count > first_key || taken->line.flaw != LINE_SOUND;
    while (empty && (const char *)splitter->next_address.data < splitter->cursor)
        splitter->next_address = next_address(&splitter->addresses);
    return !empty || taken->line.flaw != LINE_SOUND;
}

static inline bool is_plain(char c)
{
    return c > ' ' && c <= '~';
}

/* The key of a line that needs no care, or an empty one. A newline is a blank, so a search for one
 * may be given the whole text, and so look at many bytes at once. */
static inline mmb_key plain_key(uint32_t field, char delimiter, bool guards_ranges, mmb_key line,
                                const char *end)
{
    const char *start = line.data;
    const char *stop = end_of(line);

    for (uint32_t i = 1; i <= field; i++) {
        start = i == 1 ? start : stop + 1;
        if (start >= end_of(line) || !is_plain(*start) || *start == '#' || *start == ';')
            return (mmb_key){0};
        stop = find_separator(start, delimiter ? end_of(line) : end, delimiter);
    }
    /* Blanks sort before the dash, and digits and letters after it. */
    if (guards_ranges && stop < end_of(line) && stop[1] <= '-' &&
        find_range_end(stop, end_of(line)))
        return (mmb_key){0};
    return key_between(start, stop);
}

/* Most lines have one key and nothing to strip. This takes such lines faster, by keeping its state
 * in registers, and stops before the first that may need more care. Field 0 is the whole line.
 * With `crlf`, these are lines whose one carriage return is at their end. */
__attribute__((always_inline)) static inline void add_plain_lines(struct splitter *splitter,
                                                                  uint32_t field, char delimiter,
                                                                  bool crlf, struct batch *batch)
{
    /* Between blanks, a comment that matters starts a field, which plain_key looks at. */
    const char *end = splitter->end;
    const char *mark =
        field && !delimiter ? end : MIN(splitter->next_hash, splitter->next_semicolon);
    const char *limit = crlf ? mark : MIN(splitter->next_cr, mark);
    const bool guards_ranges = field && may_split_ranges(splitter->syntax);
    const char *text = splitter->newlines.text;
    const char *start = splitter->cursor;
    const uint32_t *offset = splitter->newlines.offsets + splitter->newlines.next;
    const uint32_t *last = splitter->newlines.offsets + splitter->newlines.count;
    uint32_t index = splitter->newline_count;
    size_t lines = batch->line_count;
    size_t keys = batch->key_count;

    for (; offset < last && lines < BATCH_SIZE && text + *offset < limit && is_plain(*start);
         offset++) {
        const char *newline = text + *offset;
        if (crlf && find_separator(start, end, '\r') != newline - 1)
            break;
        mmb_key key =
            plain_key(field, delimiter, guards_ranges, key_between(start, newline - crlf), end);
        if (!key.size)
            break;
        batch->keys[keys++] = key;
        batch->lines[lines++] = (struct line){.text = start,
                                              .size = (uint32_t)(newline + 1 - start),
                                              .index = index++,
                                              .key_end = (uint16_t)keys};
        start = newline + 1;
    }
    if (crlf && start != splitter->cursor)
        splitter->next_cr = find_byte(start, end, '\r');
    splitter->cursor = start;
    splitter->newlines.next = (size_t)(offset - splitter->newlines.offsets);
    splitter->newline_count = index;
    batch->line_count = lines;
    batch->key_count = keys;
}

__attribute__((flatten)) bool splitter_next(struct splitter *restrict splitter,
                                            struct batch *restrict batch)
{
    const struct syntax *syntax = splitter->syntax;
    const uint32_t field = syntax->fields.count == 1 ? syntax->fields.numbers[0] : 0;
    /* A line of chosen fields goes into one batch whole. */
    const size_t most_keys = BATCH_SIZE - MAX(syntax->fields.count, 1);

    batch_clear(batch);
    if (splitter->rest) {
        struct line line = splitter->unfinished;
        mmb_key rest = key_between(splitter->rest, splitter->rest_end);
        splitter->rest = NULL;
        add_each(splitter, rest, &line, batch);
        batch_add_line(batch, line);
    }
    while (splitter->cursor < splitter->end && batch->line_count < BATCH_SIZE &&
           batch->key_count <= most_keys) {
        struct taken taken = take_line(splitter);
        if (add_keys(splitter, &taken, batch))
            batch_add_line(batch, taken.line);

        const bool crlf = taken.line.size > 1 && splitter->cursor[-2] == '\r';
        if (syntax->selection == SELECT_LINE && !crlf)
            add_plain_lines(splitter, 0, 0, false, batch);
        else if (syntax->selection == SELECT_LINE)
            add_plain_lines(splitter, 0, 0, true, batch);
        else if (field == 1 && !syntax->delimiter && !crlf)
            add_plain_lines(splitter, 1, 0, false, batch);
        else if (field)
            add_plain_lines(splitter, field, syntax->delimiter, crlf, batch);
    }
    return batch->line_count > 0;
}
