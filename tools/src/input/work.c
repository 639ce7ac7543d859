#include "input/work.h"

#include "format.h"
#include "output.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

static const char quote_fix[] = "a quotation mark within a quoted field must be doubled";

static bool is_csv(const struct work *work)
{
    return work->blocks->input->column;
}

static bool is_over(const struct work *work)
{
    return work->failed || work->fatal || (work->stop_at_invalid && work->rejects.count);
}

/* Ends the job at the block's first line: only that one can be longer than a block. Skipping it
 * would make the answer depend on the budget. */
static void refuse_overlong(struct work *work, const char *what, size_t size, size_t largest)
{
    struct rejects *rejects = &work->rejects;

    if (size > largest)
        snprintf(rejects->cause, sizeof rejects->cause,
                 "the %s is too long: a key may be %zu MiB, and a line %zu MiB", what,
                 MMB_MAX_KEY_SIZE >> 20, MAX(work->blocks->limits.line, LINE_LIMIT) >> 20);
    else
        snprintf(rejects->cause, sizeof rejects->cause,
                 "the %s is too long for the memory budget: its %s bytes need --memory %" PRIu64
                 "M",
                 what, format_count(size).text, mebibytes_to_hold(size));
    rejects->first_index = 0;
    rejects->fix = NULL;
    work->fatal = true;
}

static void refuse_overlong_line(struct work *work)
{
    const struct block *block = &work->block;
    bool is_one_key = work->blocks->format.field == FIELD_WHOLE_LINE;

    refuse_overlong(work, "line", block->line_size, is_one_key ? MMB_MAX_KEY_SIZE : LINE_LIMIT);
    if (memchr(block->data, '\r', block->size))
        work->rejects.fix = CR_FIX;
}

static void refuse_overlong_record(struct work *work)
{
    struct rejects *rejects = &work->rejects;
    size_t limit = work->blocks->limits.line;
    char more[64] = "";

    if (limit < RECORD_LIMIT)
        snprintf(more, sizeof more, " (--memory %" PRIu64 "M allows %zu MiB)",
                 mebibytes_for_records(), RECORD_LIMIT >> 20);
    snprintf(rejects->cause, sizeof rejects->cause, "the record is longer than the limit of %s%s",
             format_size((double)limit).text, more);
    rejects->first_index = 0;
    rejects->fix = memchr(work->block.data, '\n', work->block.size)
                       ? "most likely a quoted field is never closed"
                       : NULL;
    work->fatal = true;
}

static void refuse_open_quote(struct work *work, const struct line *line)
{
    struct rejects *rejects = &work->rejects;

    snprintf(rejects->cause, sizeof rejects->cause, "a quoted field of this record is not closed");
    rejects->first_index = line->index;
    rejects->fix = quote_fix;
    work->fatal = true;
}

static void refuse_overlong_key(struct work *work)
{
    const struct batch *batch = &work->batch;

    for (size_t i = 0; i < batch->key_count; i++) {
        size_t size =
            (work->blocks->format.exact ? batch->keys[i] : trim_blanks(batch->keys[i])).size;
        if (size > work->blocks->limits.key)
            refuse_overlong(work, "key", size, MMB_MAX_KEY_SIZE);
    }
}

void work_begin(struct work *work)
{
    work->taken = 0;
    work->rejects.count = 0;
    work->fatal = false;
    work->failed = false;
    work->error.status = MMB_OK;

    const struct block *block = &work->block;
    if (block->kind == BLOCK_OVERLONG)
        (is_csv(work) ? refuse_overlong_record : refuse_overlong_line)(work);
    else if (block->kind == BLOCK_DATA && is_csv(work))
        records_start(&work->records, block->layout, block->data, block->size);
    else if (block->kind == BLOCK_DATA && !work->blocks->input->value_size)
        splitter_start(&work->splitter, work->blocks->format, block->data, block->size);
}

void work_end(struct work *work)
{
    if (work->block.kind == BLOCK_DATA && is_csv(work))
        records_end(&work->records);
}

uint64_t work_extent(const struct work *work)
{
    const struct block *block = &work->block;

    if (block->kind != BLOCK_DATA)
        return count_newlines(block->data, block->data + block->size);
    if (work->blocks->input->value_size)
        return work->taken;
    return is_csv(work) ? work->records.newline_count : work->splitter.newline_count;
}

bool work_wants_cause(const struct work *work, size_t index)
{
    return !work->rejects.count || index < work->rejects.first_index;
}

void work_reject_value(struct work *work, size_t index, const char *cause, const char *fix)
{
    struct rejects *rejects = &work->rejects;
    if (work_wants_cause(work, index)) {
        rejects->first_index = index;
        rejects->fix = fix;
        snprintf(rejects->cause, sizeof rejects->cause, "%s", cause);
    }
    rejects->count++;
}

/* Advice for a line that seems to have fields, or other fields than were asked for. */
static const char *field_fix(const struct work *work, const struct line *line)
{
    struct line_format format = work->blocks->format;
    const char *end = line->text + line->size;
    const char *start = skip_blanks(line->text, end);

    if (work->block.kind == BLOCK_KEY || is_csv(work))
        return NULL;
    if (start < end && *start == '"')
        return "quotation marks are special only with --column NAME, which reads CSV with a header";
    if (format.delimiter)
        return find_byte(start, end, format.delimiter) < end
                   ? NULL
                   : "the --delimiter is not in this line";

    const char *first_end = find_separator(start, end, 0);
    if (find_byte(start, first_end, ',') < first_end)
        return "for fields between commas, use --column NAME, or --delimiter , with --field N or "
               "--field all";
    if (find_byte(start, first_end, ';') < first_end)
        return "for fields between semicolons, use --column NAME, or --delimiter ';' with --field "
               "N or --field all";

    const char *second = skip_blanks(first_end, end);
    if (format.field == FIELD_WHOLE_LINE && second < end && *second != '#')
        return "the line has several fields: choose one with --field N";
    return NULL;
}

void work_reject_line(struct work *work, const struct line *line, const char *cause,
                      const char *fix)
{
    if (!fix && work_wants_cause(work, line->index))
        fix = field_fix(work, line);
    work_reject_value(work, line->index, cause, fix);
}

static void reject_misshapen_row(struct work *work, const struct line *line)
{
    const struct csv_layout *layout = &work->block.layout;
    bool wide = line->flaw == LINE_TOO_WIDE;
    const char *fix = NULL;
    char cause[80] = "";

    if (work_wants_cause(work, line->index))
        snprintf(cause, sizeof cause, "the row has %s fields than the %zu that the header names",
                 wide ? "more" : "fewer", layout->named);
    if (wide && layout->dialect.delimiter == ',')
        fix = "a cell with a comma must be quoted, and an integer such as 1,234 written without "
              "thousands separators";
    else if (wide)
        fix = "a cell that holds the delimiter must be quoted";
    work_reject_line(work, line, cause, fix);
}

static void reject_flawed_line(struct work *work, const struct line *line)
{
    char cause[64] = "";

    switch (line->flaw) {
    case LINE_HOLDS_CR:
        work_reject_line(work, line, CR_CAUSE, CR_FIX);
        break;
    case LINE_STRAY_QUOTE:
        work_reject_line(work, line, "text follows the end of a quoted field", quote_fix);
        break;
    case LINE_LACKS_FIELD:
        if (work_wants_cause(work, line->index))
            snprintf(cause, sizeof cause, "the line has no field %" PRIu32,
                     work->blocks->format.field);
        work_reject_line(work, line, cause, NULL);
        break;
    default:
        reject_misshapen_row(work, line);
    }
}

/* A command that stops at an invalid line must not see the keys after it. */
static void reject_flawed_lines(struct work *work, struct batch *batch)
{
    for (size_t i = 0; i < batch->line_count; i++) {
        if (batch->lines[i].flaw == LINE_SOUND)
            continue;
        reject_flawed_line(work, &batch->lines[i]);
        if (work->stop_at_invalid) {
            batch->line_count = i;
            batch->key_count = batch->lines[i].key_end;
        }
    }
}

static const struct batch *take_lone_key(struct work *work)
{
    const struct block *block = &work->block;
    struct batch *batch = &work->batch;

    if (work->taken++)
        return NULL;
    batch->line_count = 1;
    batch->key_count = 1;
    batch->flawed = false;
    batch->lines[0] =
        (struct line){.text = block->data, .size = (uint32_t)block->size, .key_end = 1};
    batch->keys[0] = (mmb_key){block->data, block->size};
    return batch;
}

static bool split_records(struct work *work)
{
    const struct line *first = work->batch.lines;
    bool more = records_next(&work->records, &work->batch);

    if (work->records.out_of_memory)
        work_fail_for_memory(work);
    if (more && first->flaw == LINE_OPEN_QUOTE)
        refuse_open_quote(work, first);
    return more;
}

const struct batch *work_next_batch(struct work *work)
{
    if (is_over(work))
        return NULL;
    if (work->block.kind == BLOCK_KEY)
        return take_lone_key(work);
    if (!(is_csv(work) ? split_records(work) : splitter_next(&work->splitter, &work->batch)))
        return NULL;
    if (work->block.shared && work->blocks->limits.key)
        refuse_overlong_key(work);
    if (work->fatal)
        return NULL;
    if (work->batch.flawed)
        reject_flawed_lines(work, &work->batch);
    return &work->batch;
}

static void widen(int64_t *restrict values, const char *restrict records, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t value;
        memcpy(&value, records + i * sizeof value, sizeof value);
        values[i] = value;
    }
}

const struct value_batch *work_next_values(struct work *work)
{
    struct value_batch *batch = &work->values;
    size_t size = work->blocks->input->value_size;
    size_t left = work->block.size / size - work->taken;

    if (is_over(work) || !left)
        return NULL;
    batch->count = MIN(left, VALUE_BATCH_SIZE);
    batch->first = work->taken;
    batch->records = work->block.data + work->taken * size;
    batch->record_size = size;
    work->taken += batch->count;

    if (size == sizeof(int64_t))
        memcpy(batch->values, batch->records, batch->count * size);
    else
        widen(batch->values, batch->records, batch->count);
    return batch;
}

void work_fail(struct work *work, const mmb_error *error)
{
    work->failed = true;
    work->error = *error;
}

void work_fail_for_memory(struct work *work)
{
    work_fail(work, &(mmb_error){.status = MMB_ERR_SYSTEM, .message = "out of memory"});
}

static bool write_in_turn(struct work *work, const void *data, size_t size)
{
    bool granted = turns_wait(work->turns, work->ticket);
    if (!granted || !output_write(data, size))
        work->failed = true;
    return granted;
}

bool work_flush(struct work *work)
{
    size_t size = work->output_size;
    work->output_size = 0;
    return write_in_turn(work, work->output, size);
}

void work_print(struct work *work, const void *data, size_t size)
{
    if (size > sizeof work->output - work->output_size)
        work_flush(work);
    if (size > sizeof work->output) {
        write_in_turn(work, data, size);
        return;
    }
    memcpy(work->output + work->output_size, data, size);
    work->output_size += size;
}

void work_print_ended(struct work *work, mmb_key text, char end)
{
    if (text.size >= sizeof work->output - work->output_size) {
        work_print(work, text.data, text.size);
        work_print(work, &end, 1);
        return;
    }
    char *out = work->output + work->output_size;
    work->output_size += text.size + 1;
    out[text.size] = end;
    memcpy(out, text.data, text.size);
}

void work_print_line(struct work *work, const struct line *line)
{
    work_print(work, line->text, line->size);
    if (!line->size || line->text[line->size - 1] != '\n')
        work_print(work, "\n", 1);
}

void work_print_header(void *context, struct work *work, const struct line *header)
{
    (void)context;
    work_print_line(work, header);
}

void work_print_value(struct work *work, const struct value_batch *batch, size_t index)
{
    work_print(work, batch->records + index * batch->record_size, batch->record_size);
}
