#include "input/csv/cells.h"

#include "input/scan.h"

/* By how much libcsv enlarges its buffer. */
#define GROWTH ((size_t)16 << 10)

struct delivery {
    cell_receiver *receive;
    void *context;
    bool holds_cr;
};

mmb_key record_body(const char *record, size_t size)
{
    const char *end = record + size;
    const char *start = size ? skip_byte_order_mark(record, end) : record;

    if (end > start && end[-1] == '\n')
        end--;
    while (end > start && end[-1] == '\r')
        end--;
    return (mmb_key){start, (size_t)(end - start)};
}

static void deliver_cell(void *text, size_t size, void *context)
{
    struct delivery *delivery = context;
    delivery->receive(delivery->context, (mmb_key){text, size});
}

static void note_row_end(int terminator, void *context)
{
    struct delivery *delivery = context;
    delivery->holds_cr |= terminator == '\r';
}

static int is_never_space(unsigned char c)
{
    (void)c;
    return 0;
}

enum cells_result read_cells(struct csv_parser *parser, struct csv_dialect dialect, mmb_key body,
                             cell_receiver *receive, void *context)
{
    struct delivery delivery = {receive, context, false};

    /* Strict mode would refuse a cell such as 5" disk, which is common and has one meaning. */
    if (!csv_get_buffer_size(parser))
        csv_init(parser, CSV_REPALL_NL);
    csv_set_blk_size(parser, GROWTH);
    csv_set_delim(parser, (unsigned char)dialect.delimiter);
    csv_set_space_func(parser, dialect.exact ? is_never_space : NULL);

    size_t parsed = csv_parse(parser, body.data, body.size, deliver_cell, note_row_end, &delivery);
    csv_fini(parser, deliver_cell, note_row_end, &delivery);
    if (parsed < body.size)
        return CELLS_OUT_OF_MEMORY;
    return delivery.holds_cr ? CELLS_HOLD_CR : CELLS_READ;
}
