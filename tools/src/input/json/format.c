/* JSON lines, whose blocks are parsed side by side, and JSON documents, which one parser takes. */
#include "input/work.h"
#include "output/message.h"

#include <stdio.h>

/* A stream has no end at which to complain of a path, so this many lines without it get a note. */
#define LINES_BEFORE_WARNING 100
#define MOST_LISTED_PATHS 12

static bool is_chosen(const struct input *input)
{
    return input->json_keys.count;
}

static void prepare(struct blocks *blocks)
{
    const struct words *given = &blocks->input->json_keys;

    blocks->unit = blocks->syntax.prints_lines ? "line" : "value";
    if (blocks->syntax.prints_lines)
        blocks->limits.line = WHOLE_LINE_LIMIT;
    else
        blocks->limits = limits_for_records(blocks->limits);
    for (size_t i = 0; i < given->count; i++)
        json_paths_add(&blocks->state.json.paths, given->items[i]);
}

static void release(struct blocks *blocks)
{
    json_parser_end(&blocks->state.json.document.parser);
}

static void open_input(struct blocks *blocks)
{
    struct json_state *state = &blocks->state.json;

    release(blocks);
    state->in_document = false;
    state->document =
        (struct json_document){.parser.paths = &state->paths, .longest_token = blocks->limits.line};
}

static size_t find_end(struct blocks *blocks, struct draft *draft, size_t fresh)
{
    struct json_state *state = &blocks->state.json;
    const size_t line_end = last_line_end(draft, fresh);

    if (line_end)
        return line_end;
    state->in_document |= draft->size > blocks->limits.line && !blocks->syntax.prints_lines;
    return state->in_document && draft->size >= BLOCK_SIZE ? draft->size : 0;
}

static void label(struct blocks *blocks, struct block *block)
{
    struct json_state *state = &blocks->state.json;
    const mmb_key text = {block->data, block->size};

    if (block->is_first && !*state->likely_paths &&
        !suggest_json_paths(text, blocks->syntax.rule, MOST_LISTED_PATHS, state->likely_paths,
                            PATH_LIST_SIZE))
        suggest_json_paths(text, MMB_KEYS_TEXT, MOST_LISTED_PATHS, state->likely_paths,
                           PATH_LIST_SIZE);
    if (block->is_first && !state->in_document)
        state->in_document = opens_json_document(text);
    if (state->in_document && blocks->syntax.prints_lines)
        blocks_fail(blocks, block,
                    "its first JSON value does not end on its first line, and this command prints "
                    "whole lines; put each record on one, as 'jq -c' does");
    block->context.json = (struct json_context){state, state->in_document};
    block->shared |= state->in_document;
}

static void explain_overlong(struct blocks *blocks, const struct draft *draft,
                             struct reason *reason)
{
    (void)draft;
    explain_record_limit(&blocks->limits, "the line", reason->cause, REASON_SIZE);
}

static bool review(struct blocks *blocks, bool ended)
{
    struct json_state *state = &blocks->state.json;
    const bool watched = blocks->syntax.prints_lines && blocks->input->size == INPUT_SIZE_UNKNOWN;
    const bool due =
        ended ? state->value_count > 0
              : watched && state->value_count >= LINES_BEFORE_WARNING && !state->has_warned;
    const uint32_t missing = json_root(&state->paths).paths & ~state->found;

    if (!due || !missing)
        return true;
    const char *path = blocks->input->json_keys.items[__builtin_ctz(missing)];
    if (ended)
        return complain("nothing in the input is at --json-key '%s'%s%s", path,
                        *state->likely_paths ? "; its paths include " : "", state->likely_paths);
    state->has_warned = true;
    notify("nothing so far is at --json-key '%s'", path);
    return true;
}

static void begin(struct work *work)
{
    const struct block *block = &work->block;
    struct json_state *state = block->context.json.state;
    struct json_document *document = block->context.json.in_document ? &state->document : NULL;
    struct json_work *json = &work->splitter.json;

    json->parser = (struct json_parser){.paths = &state->paths};
    json->splitter = (struct json_splitter){
        .parser = document ? &document->parser : &json->parser,
        .document = document,
        .ends_input = block->is_last,
        .one_key = work->blocks->syntax.one_key,
        .cursor = block->data,
        .end = block->data + block->size,
    };
}

static bool split(struct work *work)
{
    struct json_splitter *splitter = &work->splitter.json.splitter;
    const struct line *last = &splitter->unfinished;

    if (json_split(splitter, &work->batch))
        return true;
    if (splitter->parser->out_of_memory)
        work_fail_for_memory(work);
    else if (splitter->token_too_long)
        explain_record_limit(&work->blocks->limits, "a JSON string or number",
                             work_refuse(work, last->index)->cause, REASON_SIZE);
    else if (splitter->fatal_flaw)
        work_explain_flaw(work, last, work_refuse(work, last->index));
    return false;
}

static void end(struct work *work)
{
    struct json_state *state = work->block.context.json.state;
    struct json_work *json = &work->splitter.json;

    work->extent = json->splitter.newline_count;
    state->found |= json->splitter.parser->found;
    state->value_count += json->splitter.value_count;
    json_parser_end(&json->parser);
}

static void explain_flaw(const struct work *work, const struct line *line, struct reason *reason)
{
    if (line->flaw == LINE_NOT_JSON)
        snprintf(reason->cause, REASON_SIZE, "the text is not JSON (%s)",
                 work->splitter.json.splitter.first_error);
    else if (line->flaw == LINE_TOO_DEEP)
        snprintf(reason->cause, REASON_SIZE,
                 "the JSON is nested deeper than the limit of %d levels", MOST_JSON_DEPTH);
    else
        *reason = (struct reason){"--json-key leads to an object, which is no key",
                                  "add a dot and the name of one of its members"};
}

const struct record_format json_format = {
    .option = "--json-key",
    .is_chosen = is_chosen,
    .is_text = true,
    .prepare = prepare,
    .open = open_input,
    .find_end = find_end,
    .label = label,
    .explain_overlong = explain_overlong,
    .review = review,
    .release = release,
    .begin = begin,
    .split = split,
    .end = end,
    .explain_flaw = explain_flaw,
};
