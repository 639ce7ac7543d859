/* The formats whose record is a line: a list, with a key in each, and a log, with fields. */
#include "input/advice.h"
#include "input/work.h"
#include "output/message.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

static bool has_fields(const struct input *input)
{
    return chooses_fields(&input->fields);
}

/* Where each field is a key, a long line need not be held whole. */
static bool cuts_at_fields(const struct syntax *syntax)
{
    return syntax->fields.all && !syntax->prints_lines;
}

/* The word after a semicolon decides whether that begins a comment, so the two stay together. */
static bool may_cut_before(const struct syntax *syntax, const char *at)
{
    if (syntax->selection == SELECT_ADDRESSES)
        return is_blank(*at) || is_any_of(*at, ",;|\"");
    return is_separator(*at, syntax->delimiter) && (at[-1] != ';' || !is_blank(*at));
}

static void prepare(struct blocks *blocks)
{
    const struct syntax *syntax = &blocks->syntax;
    const bool several = chooses_several_fields(&syntax->fields);

    blocks->unit = several && !syntax->any_key ? "field" : "line";
    if (syntax->any_key && has_fields(blocks->input))
        blocks->limits.line = WHOLE_LINE_LIMIT;
}

static void open_input(struct blocks *blocks)
{
    blocks->state.lines.next = (struct line_context){0};
}

static bool has_comment(const struct blocks *blocks, const char *text, size_t size)
{
    const char *end = text + size;

    if (blocks->state.lines.next.mid_line)
        return find_inner_comment(&blocks->syntax, text, end) < end;
    return find_comment(&blocks->syntax, skip_byte_order_mark(text, end), end) < end;
}

static size_t find_end(struct blocks *blocks, struct draft *draft, size_t fresh)
{
    const size_t line_end = last_line_end(draft, fresh);
    const size_t least = MAX(draft->size - fresh, 1);
    size_t at = draft->size;

    if (line_end || !cuts_at_fields(&blocks->syntax) || draft->size < BLOCK_SIZE ||
        draft->seen.has_comment)
        return line_end;
    while (at > least && !may_cut_before(&blocks->syntax, draft->data + at - 1))
        at--;
    if (at == least)
        return 0;

    /* A comment runs to the end of its line, so it cannot be cut. The separator stays with what
     * follows, which therefore cannot pass for the start of a line. */
    draft->seen.has_comment = has_comment(blocks, draft->data, at - 1);
    return draft->seen.has_comment ? 0 : at - 1;
}

static void label(struct blocks *blocks, struct block *block)
{
    struct lines_state *state = &blocks->state.lines;
    const mmb_key text = {block->data, block->size};
    char guess[REASON_SIZE];

    block->context.lines = state->next;
    state->next.mid_line = block->size && block->data[block->size - 1] != '\n';
    if (blocks->syntax.selection == SELECT_HOSTS && !blocks->syntax.prints_lines &&
        !state->next.in_adblock_list)
        state->next.in_adblock_list = shows_adblock_list(block->data, block->size);

    if (block->is_first && blocks->input->refuses_web_pages &&
        is_web_page(block->data, block->size)) {
        blocks_fail(blocks, block,
                    "is a web page, most likely the error of a failed download; --force takes its "
                    "lines for keys");
    } else if (block->is_first && blocks->input->rule_is_default && !state->has_guessed &&
               blocks->syntax.selection == SELECT_LINE && guess_options(text, guess)) {
        state->has_guessed = true;
        notify("%s: each whole line is one key, but %s (--keys text keeps this quiet)", block->name,
               guess);
    }
}

/* Reads on through the line without keeping it, to learn what budget would hold it. */
static void explain_overlong(struct blocks *blocks, const struct draft *draft,
                             struct reason *reason)
{
    const bool by_field =
        cuts_at_fields(&blocks->syntax) && !has_comment(blocks, draft->data, draft->size);
    size_t size = draft->size;

    while (size <= LINE_LIMIT) {
        ssize_t got = blocks_read(blocks, blocks->carry, BLOCK_SIZE);
        if (got <= 0)
            break;
        const char *end = find_byte(blocks->carry, blocks->carry + got, '\n');
        if (by_field)
            end = find_separator(blocks->carry, end, blocks->syntax.delimiter);
        size += (size_t)(end - blocks->carry);
        if (end < blocks->carry + got)
            break;
    }
    explain_excess(&blocks->limits, "line", size,
                   has_fields(blocks->input) ? LINE_LIMIT : MMB_MAX_KEY_SIZE, reason->cause,
                   REASON_SIZE);
    if (memchr(draft->data, '\r', draft->size))
        snprintf(reason->fix, REASON_SIZE, "%s", CR_FIX);
}

static void begin(struct work *work)
{
    const struct block *block = &work->block;
    splitter_start(&work->splitter.lines, &work->blocks->syntax, block->context.lines, block->data,
                   block->size);
}

static bool split(struct work *work)
{
    return splitter_next(&work->splitter.lines, &work->batch);
}

static void end(struct work *work)
{
    work->extent = work->splitter.lines.newline_count;
    work->lossy_lines = work->splitter.lines.lossy_lines;
}

static void explain_flaw(const struct work *work, const struct line *line, struct reason *reason)
{
    const struct syntax *syntax = &work->blocks->syntax;

    if (line->flaw == LINE_SPLITS_RANGE)
        snprintf(reason->cause, REASON_SIZE, "the field is only the start of a range");
    else
        snprintf(reason->cause, REASON_SIZE, "the line has no field %" PRIu32,
                 syntax->fields.numbers[syntax->any_key ? 0 : syntax->fields.count - 1]);
}

static bool advise(const struct work *work, const char *line, char fix[REASON_SIZE])
{
    return advise_on_line(&work->blocks->syntax, (mmb_key){work->block.data, work->block.size},
                          line, fix);
}

#define LINE_OPERATIONS                                                                            \
    .is_text = true, .prepare = prepare, .open = open_input, .find_end = find_end, .label = label, \
    .explain_overlong = explain_overlong, .begin = begin, .split = split, .end = end,              \
    .explain_flaw = explain_flaw, .advise = advise

const struct record_format lines_format = {LINE_OPERATIONS};

const struct record_format fields_format = {
    .option = "--field", .is_chosen = has_fields, .takes_delimiter = true, LINE_OPERATIONS};
