#include "input/lines/split.h"

/* The part of a line, or of the rest of one, that can hold keys. */
struct text {
    const char *start;
    const char *end;
};

struct line_format line_format_for(mmb_key_rule rule, uint32_t field, char delimiter)
{
    return (struct line_format){
        .field = field,
        .delimiter = delimiter,
        .comments = rule == MMB_KEYS_INT || rule == MMB_KEYS_IP || rule == MMB_KEYS_HEX,
        .exact = rule == MMB_KEYS_BYTES && (field == FIELD_WHOLE_LINE || delimiter),
    };
}

void splitter_start(struct splitter *splitter, struct line_format format, const char *text,
                    size_t size)
{
    const char *end = text + size;
    *splitter = (struct splitter){
        .format = format,
        .cursor = text,
        .end = end,
        .next_cr = find_byte(text, end, '\r'),
        .next_hash = format.comments ? find_byte(text, end, '#') : end,
    };
    newlines_start(&splitter->newlines, text, size);
}

static inline mmb_key key_of(struct text text)
{
    return (mmb_key){text.start, (size_t)(text.end - text.start)};
}

mmb_key trim_blanks(mmb_key key)
{
    const char *start = key.data;
    struct text text = {skip_blanks(start, start + key.size), start + key.size};

    while (text.end > text.start && is_blank(text.end[-1]))
        text.end--;
    return key_of(text);
}

static inline bool is_empty(const struct splitter *splitter, struct text text)
{
    return (splitter->format.exact ? text.start : skip_blanks(text.start, text.end)) == text.end;
}

/* Takes the carriage return off a CRLF, and judges any other. An exact key may hold one, but only
 * if a newline shows that carriage returns are not what ends the lines. */
static inline enum line_flaw strip_cr(struct splitter *splitter, struct text *text)
{
    const char *newline = text->end;
    const char *first = splitter->next_cr;
    bool exact = splitter->format.exact;

    splitter->next_cr = find_byte(newline, splitter->end, '\r');
    while (text->end > first && text->end[-1] == '\r' && (!exact || text->end == newline))
        text->end--;
    bool allowed = exact && newline != splitter->end;
    return first < text->end && !allowed ? LINE_HOLDS_CR : LINE_SOUND;
}

static inline void strip_comment(struct splitter *splitter, struct text *text)
{
    const char *end = text->end;
    const char *hash = splitter->next_hash;

    while (hash < end && hash != text->start && !is_blank(hash[-1]))
        hash = find_byte(hash + 1, end, '#');
    text->end = hash;
    splitter->next_hash = find_byte(end, splitter->end, '#');
}

/* Moves past the next line, which must exist, and returns the part of it that can hold keys. */
static inline struct text take_line(struct splitter *splitter, struct line *line)
{
    const char *newline = newlines_take(&splitter->newlines);
    struct text text = {skip_byte_order_mark(splitter->cursor, newline), newline};
    bool terminated = newline != splitter->end;

    splitter->cursor = newline + terminated;
    *line = (struct line){
        .text = text.start,
        .size = (uint32_t)(splitter->cursor - text.start),
        .index = splitter->newline_count,
    };
    splitter->newline_count += terminated;

    if (splitter->next_cr < text.end)
        line->flaw = (uint8_t)strip_cr(splitter, &text);
    if (splitter->next_hash < text.end)
        strip_comment(splitter, &text);
    return text;
}

/* Cuts the next field off `rest`, whose start becomes NULL after the last. False if none is left.
 */
static inline bool take_field(const struct splitter *splitter, struct text *rest,
                              struct text *field)
{
    char delimiter = splitter->format.delimiter;
    if (!rest->start)
        return false;

    field->start = delimiter ? rest->start : skip_blanks(rest->start, rest->end);
    field->end = find_separator(field->start, rest->end, delimiter);
    rest->start = field->end < rest->end ? field->end + 1 : NULL;
    return delimiter || field->start < field->end;
}

static inline bool has_only_empty_cells(const struct splitter *splitter, struct text rest)
{
    struct text field;
    while (take_field(splitter, &rest, &field))
        if (!is_empty(splitter, field))
            return false;
    return true;
}

/* The add_ functions return whether the line belongs in the batch. */

static inline bool add_whole_line(const struct splitter *splitter, struct text text,
                                  struct batch *batch)
{
    if (is_empty(splitter, text))
        return false;
    batch->keys[batch->key_count++] = key_of(text);
    return true;
}

static inline bool add_one_field(const struct splitter *splitter, struct text text,
                                 struct line *line, struct batch *batch)
{
    struct text rest = text;
    struct text field = text;
    bool found = true;

    for (uint32_t i = 0; found && i < splitter->format.field; i++)
        found = take_field(splitter, &rest, &field);
    if (found && !is_empty(splitter, field)) {
        batch->keys[batch->key_count++] = key_of(field);
        return true;
    }
    if (!found)
        line->flaw = LINE_LACKS_FIELD;
    return !has_only_empty_cells(splitter, text);
}

static inline bool add_all_fields(struct splitter *splitter, struct text rest, struct line *line,
                                  struct batch *batch)
{
    size_t first_key = batch->key_count;
    struct text field;

    while (take_field(splitter, &rest, &field)) {
        if (is_empty(splitter, field))
            continue;
        if (batch->key_count == BATCH_SIZE) {
            splitter->unfinished = *line;
            splitter->rest = field.start;
            splitter->rest_end = rest.end;
            line->continues = true;
            break;
        }
        batch->keys[batch->key_count++] = key_of(field);
    }
    return batch->key_count > first_key;
}

static inline void keep_line(struct batch *batch, struct line *line)
{
    line->key_end = (uint16_t)batch->key_count;
    if (line->flaw != LINE_SOUND)
        batch->flawed = true;
    batch->line_count++;
}

static void resume_line(struct splitter *splitter, struct batch *batch)
{
    struct text rest = {splitter->rest, splitter->rest_end};
    struct line *line = &batch->lines[0];

    *line = splitter->unfinished;
    splitter->rest = NULL;
    add_all_fields(splitter, rest, line, batch);
    keep_line(batch, line);
}

static inline bool add_keys(struct splitter *splitter, struct text text, struct line *line,
                            struct batch *batch)
{
    if (line->flaw != LINE_SOUND)
        return true;
    if (splitter->format.field == FIELD_WHOLE_LINE)
        return add_whole_line(splitter, text, batch);
    if (splitter->format.field == FIELD_ALL)
        return add_all_fields(splitter, text, line, batch);
    return add_one_field(splitter, text, line, batch);
}

static inline bool is_plain(char c)
{
    return c > ' ' && c <= '~';
}

/* The key of a line that needs no care, or an empty one. A newline is a blank, so a search for one
 * may be given the whole text, and so look at many bytes at once. */
static inline struct text plain_key(uint32_t field, char delimiter, struct text line,
                                    const char *end)
{
    struct text key = line;
    for (uint32_t i = 1; i <= field; i++) {
        key.start = i == 1 ? line.start : key.end + 1;
        if (key.start >= line.end || !is_plain(*key.start))
            return (struct text){0};
        key.end = find_separator(key.start, delimiter ? line.end : end, delimiter);
    }
    return key;
}

/* Most lines have one key and nothing to strip. This takes such lines faster, by keeping its state
 * in registers, and stops before the first that may need more care. */
__attribute__((always_inline)) static inline void
add_plain_lines(struct splitter *splitter, uint32_t field, char delimiter, struct batch *batch)
{
    const char *end = splitter->end;
    const char *limit =
        splitter->next_cr < splitter->next_hash ? splitter->next_cr : splitter->next_hash;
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
        struct text key = plain_key(field, delimiter, (struct text){start, newline}, end);
        if (key.start == key.end)
            break;
        batch->keys[keys++] = key_of(key);
        batch->lines[lines++] = (struct line){.text = start,
                                              .size = (uint32_t)(newline + 1 - start),
                                              .index = index++,
                                              .key_end = (uint16_t)keys};
        start = newline + 1;
    }
    splitter->cursor = start;
    splitter->newlines.next = (size_t)(offset - splitter->newlines.offsets);
    splitter->newline_count = index;
    batch->line_count = lines;
    batch->key_count = keys;
}

static inline bool has_more(const struct splitter *splitter, const struct batch *batch)
{
    return splitter->cursor < splitter->end && batch->line_count < BATCH_SIZE &&
           batch->key_count < BATCH_SIZE;
}

__attribute__((flatten)) bool splitter_next(struct splitter *restrict splitter,
                                            struct batch *restrict batch)
{
    batch->line_count = 0;
    batch->key_count = 0;
    batch->flawed = false;

    if (splitter->rest)
        resume_line(splitter, batch);
    while (has_more(splitter, batch)) {
        struct line *line = &batch->lines[batch->line_count];
        struct text text = take_line(splitter, line);
        if (add_keys(splitter, text, line, batch))
            keep_line(batch, line);

        struct line_format format = splitter->format;
        if (format.field == FIELD_WHOLE_LINE)
            add_plain_lines(splitter, FIELD_WHOLE_LINE, 0, batch);
        else if (format.field == 1 && !format.delimiter)
            add_plain_lines(splitter, 1, 0, batch);
        else if (format.field != FIELD_ALL)
            add_plain_lines(splitter, format.field, format.delimiter, batch);
    }
    return batch->line_count > 0;
}
