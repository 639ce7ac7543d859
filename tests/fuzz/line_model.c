#include "line_model.h"

bool model_is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\n' || c == '\v' || c == '\f' || c == '\r';
}

static bool is_empty(struct syntax format, mmb_key cell)
{
    for (size_t i = 0; i < cell.size; i++)
        if (format.exact || !model_is_blank(((const char *)cell.data)[i]))
            return false;
    return true;
}

static size_t size_without_cr(struct syntax format, const char *text, size_t size)
{
    while (size > 0 && text[size - 1] == '\r') {
        size--;
        if (format.exact)
            break;
    }
    return size;
}

static size_t size_without_comment(const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (text[i] == '#' && (i == 0 || model_is_blank(text[i - 1])))
            return i;
    return size;
}

static size_t cut_into_cells(struct syntax format, const char *text, size_t size, mmb_key *cells)
{
    if (format.selection == SELECT_LINE) {
        cells[0] = (mmb_key){text, size};
        return 1;
    }
    size_t count = 0;
    size_t start = 0;
    for (size_t i = 0; i <= size; i++) {
        if (i < size && !(format.delimiter ? text[i] == format.delimiter : model_is_blank(text[i])))
            continue;
        if (format.delimiter || i > start)
            cells[count++] = (mmb_key){text + start, i - start};
        start = i + 1;
    }
    return count;
}

static void pick_keys(struct syntax format, mmb_key *cells, size_t count, struct model_line *line)
{
    const bool every = format.selection == SELECT_LINE || format.fields.all;
    for (size_t i = 0; i < count; i++) {
        if (is_empty(format, cells[i]))
            continue;
        line->kept = true;
        if (every || i + 1 == format.fields.numbers[0])
            cells[line->key_count++] = cells[i];
    }
    if (!every && count < format.fields.numbers[0])
        line->flaw = LINE_LACKS_FIELD;
}

struct model_line model_line(struct syntax format, const char *start, const char *end,
                             mmb_key *keys)
{
    if (end - start >= 3 && memcmp(start, "\xEF\xBB\xBF", 3) == 0)
        start += 3;
    size_t size = 0;
    while (start + size < end && start[size] != '\n')
        size++;
    const bool terminated = start + size < end;
    struct model_line line = {.text = start, .size = size + terminated};

    size = size_without_cr(format, start, size);
    if (memchr(start, '\r', size) && !(format.exact && terminated)) {
        line.flaw = LINE_HOLDS_CR;
        line.kept = true;
        return line;
    }
    if (format.comments)
        size = size_without_comment(start, size);
    pick_keys(format, keys, cut_into_cells(format, start, size, keys), &line);
    return line;
}
