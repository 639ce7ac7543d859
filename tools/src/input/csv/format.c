/* CSV with a header, and the logs that name their columns as Zeek's do. */
#include "input/work.h"

#include <stdio.h>

#define QUOTE_FIX "a quotation mark within a quoted field must be doubled"

static bool is_chosen(const struct input *input)
{
    return input->column;
}

static void prepare(struct blocks *blocks)
{
    blocks->unit = "row";
    blocks->limits = limits_for_records(blocks->limits);
}

static void open_input(struct blocks *blocks)
{
    blocks->state.csv.seeking_header = true;
    header_search_start(&blocks->state.csv.search, blocks->input->column, &blocks->syntax);
}

/* Up to the header each record is a block, since it may change how the next is read. */
static size_t find_end(struct blocks *blocks, struct draft *draft, size_t fresh)
{
    const struct csv_state *state = &blocks->state.csv;

    (void)fresh;
    if (state->seeking_header)
        return next_record_end(&draft->seen.csv, state->search.dialect, draft->data, draft->size);
    return last_record_end(&draft->seen.csv, state->layout.dialect, draft->data, draft->size);
}

static void label(struct blocks *blocks, struct block *block)
{
    struct csv_state *state = &blocks->state.csv;

    if (state->seeking_header) {
        enum header_verdict verdict =
            header_search_offer(&state->search, block->data, block->size, &state->layout);
        block->kind = verdict == HEADER_FOUND ? BLOCK_HEADER : BLOCK_TITLE;
        state->seeking_header = verdict == HEADER_LATER;
        if (verdict == HEADER_FAILED ||
            (state->seeking_header && block->is_last && !header_search_end(&state->search)))
            blocks_fail(blocks, block, state->search.failure);
    }
    block->context.csv = state->layout;
}

static void explain_overlong(struct blocks *blocks, const struct draft *draft,
                             struct reason *reason)
{
    explain_record_limit(&blocks->limits, "the record", reason->cause, REASON_SIZE);
    if (memchr(draft->data, '\n', draft->size))
        snprintf(reason->fix, REASON_SIZE, "most likely a quoted field is never closed");
}

static void begin(struct work *work)
{
    const struct block *block = &work->block;
    records_start(&work->splitter.csv, &block->context.csv, block->data, block->size);
}

static bool split(struct work *work)
{
    const struct line *first = work->batch.lines;
    bool more = records_next(&work->splitter.csv, &work->batch);

    if (work->splitter.csv.out_of_memory)
        work_fail_for_memory(work);
    if (more && cannot_be_skipped(first->flaw))
        work_explain_flaw(work, first, work_refuse(work, first->index));
    return more;
}

static void end(struct work *work)
{
    work->extent = work->splitter.csv.newline_count;
    records_end(&work->splitter.csv);
}

static void explain_flaw(const struct work *work, const struct line *line, struct reason *reason)
{
    const struct csv_layout *layout = &work->block.context.csv;

    switch (line->flaw) {
    case LINE_STRAY_QUOTE:
        *reason = (struct reason){"text follows the end of a quoted field", QUOTE_FIX};
        break;
    case LINE_OPEN_QUOTE:
        *reason = (struct reason){"a quoted field of this record is not closed", QUOTE_FIX};
        break;
    case LINE_OTHER_HEADER:
        *reason = (struct reason){"the log names other columns from here on",
                                  "give each log as an input of its own"};
        break;
    default:
        snprintf(reason->cause, REASON_SIZE,
                 "the row has %s fields than the %zu that the header names",
                 line->flaw == LINE_TOO_WIDE ? "more" : "fewer", layout->named);
        const char *fix = "";
        if (line->flaw == LINE_TOO_WIDE && layout->dialect.delimiter == ',')
            fix = "a cell with a comma must be quoted, and an integer such as 1,234 written "
                  "without thousands separators";
        else if (line->flaw == LINE_TOO_WIDE)
            fix = "a cell that holds the delimiter must be quoted";
        else if (layout->directives && layout->dialect.delimiter == ' ' &&
                 memchr(line->text, '\t', line->size))
            fix = "tabs separate its fields, so add --delimiter tab";
        snprintf(reason->fix, REASON_SIZE, "%s", fix);
    }
}

const struct record_format csv_format = {
    .option = "--column",
    .is_chosen = is_chosen,
    .is_text = true,
    .takes_delimiter = true,
    .prepare = prepare,
    .open = open_input,
    .find_end = find_end,
    .label = label,
    .explain_overlong = explain_overlong,
    .begin = begin,
    .split = split,
    .end = end,
    .explain_flaw = explain_flaw,
};
