/* Reading a batch's rows, in pages that stay in the cache. None of this needs the GIL. */
#include "batch.h"

enum {
    LONGEST_INLINE_VIEW = 12
};

/* Items of a column: those at `positions`, or if that is NULL those from `first` on. */
struct selection {
    size_t first;
    const int64_t *positions;
    size_t count;
};

/* Runs the statement with `i`, and the `address` of that item. */
#define EACH_ADDRESS(statement)                                                                    \
    do {                                                                                           \
        const uint8_t *items = column->items;                                                      \
        const ptrdiff_t stride = column->stride;                                                   \
        for (size_t i = 0; i < chosen.count && chosen.positions; i++) {                            \
            const uint8_t *address = items + chosen.positions[i] * stride;                         \
            statement;                                                                             \
        }                                                                                          \
        for (size_t i = 0; i < chosen.count && !chosen.positions; i++) {                           \
            const uint8_t *address = items + (ptrdiff_t)(chosen.first + i) * stride;               \
            statement;                                                                             \
        }                                                                                          \
    } while (0)

#define EACH_ITEM(type, statement)                                                                 \
    EACH_ADDRESS(type item; memcpy(&item, address, sizeof item); statement)

static void widen(const struct column *column, struct selection chosen, int64_t *values)
{
    const int64_t sign = column->is_signed ? (int64_t)1 << (8 * column->width - 1) % 32 : 0;
    if (column->width == 8)
        EACH_ITEM(int64_t, values[i] = item);
    else if (column->width == 4)
        EACH_ITEM(uint32_t, values[i] = (item ^ sign) - sign);
    else if (column->width == 2)
        EACH_ITEM(uint16_t, values[i] = (item ^ sign) - sign);
    else
        EACH_ITEM(uint8_t, values[i] = (item ^ sign) - sign);
}

static void follow_offsets(const struct column *column, struct selection chosen, mmb_key *keys)
{
    typedef uint32_t narrow_ends[2];
    typedef uint64_t wide_ends[2];
    /* A column of empty strings need not have the buffer. */
    const char *text = column->texts[0] ? column->texts[0] : "";
    if (column->width == 4)
        EACH_ITEM(narrow_ends, keys[i] = ((mmb_key){text + item[0], item[1] - item[0]}));
    else
        EACH_ITEM(wide_ends, keys[i] = ((mmb_key){text + item[0], item[1] - item[0]}));
}

/* A view is a size, and then either the text or its start, its buffer and its offset there. Where
 * lengths vary, a branch between those would be mispredicted, so this has none. `texts[0]` can
 * always be read, since the buffers of text are followed by one of their sizes. */
static inline mmb_key follow_view(const uint8_t *address, const void *const *texts)
{
    uint32_t view[4];
    memcpy(view, address, sizeof view);
    const bool is_long = view[0] > LONGEST_INLINE_VIEW;
    const uint32_t if_long = -(uint32_t)is_long;
    const uint8_t *starts[2] = {address + sizeof *view, texts[view[2] & if_long]};
    return (mmb_key){starts[is_long] + (view[3] & if_long), view[0]};
}

static void follow_views(const struct column *column, struct selection chosen, mmb_key *keys)
{
    const void *const *texts = column->texts;
    EACH_ADDRESS(keys[i] = follow_view(address, texts));
}

static struct slice read_slice(const struct column *column, struct selection chosen,
                               struct page *page)
{
    mmb_key *keys = page->room.keys;
    struct slice slice = {.keys = keys, .count = chosen.count};
    if (column->layout == INTEGERS)
        slice = (struct slice){.values = page->room.values, .count = chosen.count};
    if (chosen.count == 0)
        return slice;

    /* Some items are already what the library takes. */
    const uint8_t *first = column->items + (ptrdiff_t)chosen.first * column->stride;
    const bool are_aligned_values = column->layout == INTEGERS && column->width == 8 &&
                                    column->stride == 8 && (uintptr_t)first % 8 == 0;
    if (!chosen.positions && are_aligned_values)
        slice.values = (const int64_t *)first;
    else if (!chosen.positions && column->layout == KEYS)
        slice.keys = (const mmb_key *)first;
    else if (column->layout == INTEGERS)
        widen(column, chosen, page->room.values);
    else if (column->layout == OFFSETS)
        follow_offsets(column, chosen, keys);
    else if (column->layout == VIEWS)
        follow_views(column, chosen, keys);
    else if (column->layout == FIXED_SIZE)
        EACH_ADDRESS(keys[i] = ((mmb_key){address, column->width}));
    else
        EACH_ITEM(mmb_key, keys[i] = item);
    return slice;
}

static inline bool is_valid(const struct column *column, size_t position)
{
    const size_t bit = column->first_bit + position;
    return column->validity ? column->validity[bit / 8] >> bit % 8 & 1 : column->layout != NULLS;
}

/* Fills the page's rows and positions, and returns how many. It may end the page early. */
static size_t select_valid(const struct batch *batch, struct page *page)
{
    const struct column keys = batch->keys;
    const size_t first = page->first_row;
    const size_t row_count = page->row_count;
    const bool stops_at_null = !batch->skip_nulls;
    size_t count = 0;
    for (size_t row = 0; row < row_count; row++) {
        page->rows[count] = (uint16_t)row;
        page->positions[count] = (int64_t)(first + row);
        count += is_valid(&keys, first + row);
        if (stops_at_null && count == row) {
            page->stop = AT_NULL;
            page->row_count = row;
            break;
        }
    }
    return count;
}

/* The same through a dictionary. The code of a null row may be anything. */
static size_t select_coded(const struct batch *batch, struct page *page)
{
    const struct column keys = batch->keys;
    const struct column codes = batch->codes;
    const size_t first = page->first_row;
    const size_t row_count = page->row_count;
    widen(&codes, (struct selection){first, NULL, row_count}, page->positions);
    size_t count = 0;
    for (size_t row = 0; row < row_count; row++) {
        const int64_t code = page->positions[row];
        const bool has_code = is_valid(&codes, first + row) && (code >= 0 || !codes.is_signed);
        const bool is_bad = has_code && (uint64_t)code >= keys.count;
        if (has_code && !is_bad && is_valid(&keys, (size_t)code)) {
            page->rows[count] = (uint16_t)row;
            page->positions[count++] = code;
        } else if (is_bad || !batch->skip_nulls) {
            page->stop = is_bad ? AT_BAD_CODE : AT_NULL;
            page->row_count = row;
            break;
        }
    }
    return count;
}

void read_page(const struct batch *batch, size_t first_row, struct page *page)
{
    const size_t left = batch_rows(batch) - first_row;
    page->first_row = first_row;
    page->row_count = left < SLICE ? left : SLICE;
    page->stop = NOT_STOPPED;
    page->is_gathered = batch->has_codes || batch->keys.validity || batch->keys.layout == NULLS;

    struct selection chosen = {first_row, NULL, page->row_count};
    if (page->is_gathered) {
        chosen.count = batch->has_codes ? select_coded(batch, page) : select_valid(batch, page);
        chosen.first = 0;
        chosen.positions = page->positions;
    }
    page->slice = read_slice(&batch->keys, chosen, page);
}

void spell_digests(const struct batch *batch, struct page *page, size_t count)
{
    const size_t width = batch->keys.width;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *restrict bytes = page->room.keys[i].data;
        char *restrict digits = batch->digits + i * 2 * width;
        for (size_t j = 0; j < width; j++) {
            const uint8_t high = bytes[j] >> 4;
            const uint8_t low = bytes[j] & 15;
            digits[2 * j] = (char)(high + (high < 10 ? '0' : 'a' - 10));
            digits[2 * j + 1] = (char)(low + (low < 10 ? '0' : 'a' - 10));
        }
        page->room.keys[i] = (mmb_key){digits, 2 * width};
    }
}
