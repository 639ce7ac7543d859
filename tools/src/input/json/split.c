#include "input/json/split.h"

#include "input/scan.h"

#include <sys/param.h>

/* yajl reads an unfinished token again with each slice, and holds all of it. */
#define SLICE_SIZE ((size_t)128 << 10)

static bool ends_parse(enum line_flaw flaw)
{
    return flaw == LINE_NOT_JSON || flaw == LINE_TOO_DEEP;
}

static enum line_flaw worse_of(enum line_flaw first, enum line_flaw second)
{
    return second == LINE_SOUND ? first : second;
}

static enum line_flaw feed_document(struct json_splitter *splitter, const char *at, const char *end)
{
    struct json_document *document = splitter->document;
    enum line_flaw flaw = LINE_SOUND;

    for (size_t size; at < end && !ends_parse(flaw) && !splitter->token_too_long; at += size) {
        size = MIN((size_t)(end - at), SLICE_SIZE);
        splitter->parser->saw_token = at[size - 1] == '\n';
        flaw = worse_of(flaw, json_feed(splitter->parser, at, size));
        document->since_token = splitter->parser->saw_token ? 0 : document->since_token + size;
        splitter->token_too_long = document->since_token > document->longest_token;
    }
    return flaw;
}

/* Only a newline shows that a number has ended, or that a string has not. */
static enum line_flaw end_value(struct json_parser *parser, enum line_flaw flaw, bool terminated)
{
    if (!ends_parse(flaw) && !terminated)
        flaw = worse_of(flaw, json_feed(parser, "\n", 1));
    return ends_parse(flaw) ? flaw : worse_of(flaw, json_expect_end(parser));
}

/* Parses the next line, which is empty only at the end of a document. */
static struct line take_line(struct json_splitter *splitter)
{
    struct json_document *document = splitter->document;
    const char *newline = find_byte(splitter->cursor, splitter->end, '\n');
    const bool terminated = newline < splitter->end;
    const bool resumed = newline == splitter->cursor || (document && document->mid_line);
    const char *start =
        resumed ? splitter->cursor : skip_byte_order_mark(splitter->cursor, newline);
    const char *end = newline + terminated;
    struct line line = {start, (uint32_t)(end - start), splitter->newline_count, 0, LINE_SOUND,
                        false};
    enum line_flaw flaw;

    splitter->cursor = end;
    splitter->newline_count += terminated;
    if (document) {
        document->mid_line = !terminated;
        flaw = feed_document(splitter, start, end);
        if (end == splitter->end && splitter->ends_input && !splitter->token_too_long)
            flaw = end_value(splitter->parser, flaw, terminated);
        splitter->ends_input &= end != splitter->end;
    } else {
        flaw =
            end_value(splitter->parser, json_feed(splitter->parser, start, line.size), terminated);
    }
    line.flaw = (uint8_t)flaw;
    return line;
}

static void add_line(struct json_splitter *splitter, struct line line, struct batch *batch)
{
    const size_t queued = splitter->parser->keys.count;

    splitter->unfinished = line;
    line.continues = queued > BATCH_SIZE;
    batch->key_count = MIN(queued, BATCH_SIZE);
    batch_add_line(batch, line);
}

static bool has_more(const struct json_splitter *splitter)
{
    return (splitter->cursor < splitter->end || (splitter->document && splitter->ends_input)) &&
           !splitter->fatal_flaw && !splitter->token_too_long && !splitter->parser->out_of_memory;
}

bool json_split(struct json_splitter *splitter, struct batch *batch)
{
    struct key_queue *queue = &splitter->parser->keys;

    batch_clear(batch);
    if (queue->count)
        add_line(splitter, splitter->unfinished, batch);

    while (has_more(splitter) && batch_has_room(batch)) {
        const struct key_queue before = *queue;
        struct line line = take_line(splitter);
        const bool blank = !trim_blanks((mmb_key){line.text, line.size}).size;

        if (line.flaw == LINE_SOUND && splitter->one_key && queue->count > before.count + 1)
            line.flaw = LINE_HAS_SEVERAL_KEYS;
        if (line.flaw == LINE_NOT_JSON && (!batch->flawed || splitter->document))
            memcpy(splitter->first_error, splitter->parser->error, JSON_ERROR_SIZE);
        splitter->value_count += !blank && !ends_parse(line.flaw);

        if (line.flaw != LINE_SOUND || splitter->token_too_long) {
            queue->end = before.end;
            queue->count = before.count;
        }
        /* A line of a document is no record, so it cannot be skipped. */
        if (splitter->document && (line.flaw != LINE_SOUND || splitter->token_too_long)) {
            splitter->fatal_flaw = line.flaw;
            splitter->unfinished = line;
        } else if (splitter->document ? queue->count > before.count : !blank) {
            add_line(splitter, line, batch);
        }
    }

    /* The queue moves as it grows, so only now are the keys' places known. */
    for (size_t i = 0; i < batch->key_count; i++)
        batch->keys[i] = json_take_key(splitter->parser);
    return batch->line_count && !splitter->parser->out_of_memory;
}

static mmb_key take_filled_line(mmb_key *rest)
{
    const char *end = end_of(*rest);
    const char *start = skip_blanks(rest->data, end);
    const char *newline = find_byte(start, end, '\n');

    *rest = key_between(newline + (newline < end), end);
    return key_between(start, rest->data);
}

bool opens_json_document(mmb_key text)
{
    static const struct json_paths no_paths;
    struct json_parser parser = {.paths = &no_paths};

    text = key_between(skip_byte_order_mark(text.data, end_of(text)), end_of(text));
    const mmb_key first = take_filled_line(&text);
    const mmb_key second = take_filled_line(&text);
    bool open = json_feed(&parser, first.data, first.size) == LINE_SOUND && parser.depth;

    /* Or else it is the first of many lines, and was cut short. */
    if (open && starts_with(second, "{"))
        open = json_feed(&parser, second.data, second.size) == LINE_SOUND;
    json_parser_end(&parser);
    return open;
}
