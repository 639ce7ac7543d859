#include "input/text.h"

#include "input/sniff.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#define UTF16_MARK_SIZE 2

static ssize_t fail(struct text_source *text, const char *failure)
{
    text->source->failure = failure;
    return -1;
}

static ssize_t supply_encoded(void *source, char *buffer, size_t size)
{
    return source_read(source, buffer, size);
}

static ssize_t convert(struct text_source *text, char *buffer, size_t size)
{
    struct lookahead *encoded = &text->encoded;

    for (;;) {
        char *in = (char *)encoded->next;
        char *out = buffer;
        size_t left = encoded->size;
        size_t room = size;
        bool invalid =
            iconv(text->converter, &in, &left, &out, &room) == (size_t)-1 && errno == EILSEQ;

        lookahead_skip(encoded, encoded->size - left);
        if (room < size)
            return (ssize_t)(size - room);
        if (invalid)
            return fail(text, "the UTF-16 text is invalid: it has half of a surrogate pair");
        if (encoded->ended)
            return left ? fail(text, "the UTF-16 text is truncated in the middle of a character")
                        : 0;
        if (!lookahead_extend(encoded))
            return -1;
    }
}

static ssize_t supply_decoded(void *context, char *buffer, size_t size)
{
    struct text_source *text = context;
    return text->is_utf16 ? convert(text, buffer, size)
                          : lookahead_read(&text->encoded, buffer, size);
}

/* A whole line is enough to go on, so that a short first line is not held back. */
static bool await_line(struct lookahead *ahead, size_t enough)
{
    while (ahead->size < enough && !ahead->ended && !memchr(ahead->next, '\n', ahead->size))
        if (!lookahead_extend(ahead))
            return false;
    return true;
}

bool text_open(struct text_source *text, struct source *source)
{
    struct lookahead *encoded = &text->encoded;
    struct lookahead *decoded = &text->decoded;

    text->source = source;
    lookahead_start(encoded, supply_encoded, source);
    lookahead_start(decoded, supply_decoded, text);
    if (!await_line(encoded, SNIFF_SIZE))
        return false;

    const char *refusal = sniff_refusal(encoded->next, encoded->size);
    const char *encoding = sniff_utf16(encoded->next, encoded->size);
    if (!refusal && encoding) {
        lookahead_skip(encoded, UTF16_MARK_SIZE);
        text->converter = iconv_open("UTF-8", encoding);
        text->is_utf16 = (intptr_t)text->converter != -1;
        if (!text->is_utf16)
            refusal = "is UTF-16 text, which this system's iconv cannot convert";
    }
    if (refusal)
        source->failure = refusal;
    if (refusal || !await_line(decoded, LOOKAHEAD_REACH))
        return false;

    /* The sample is the same however the bytes arrive. Any CRs at its end may be a CRLF's. */
    size_t size = MIN(decoded->size, LOOKAHEAD_REACH);
    while (size && decoded->next[size - 1] == '\r')
        size--;
    text->has_cr_endings = memchr(decoded->next, '\r', size) && !memchr(decoded->next, '\n', size);
    return true;
}

ssize_t text_read(struct text_source *text, char *buffer, size_t size)
{
    ssize_t got = lookahead_read(&text->decoded, buffer, size);

    if (got <= 0 || !text->has_cr_endings)
        return got;
    if (memchr(buffer, '\n', (size_t)got))
        return fail(text, "its first lines end in a carriage return alone, and a later one in a "
                          "newline; if both end lines, pipe it through tr '\\r' '\\n'");
    for (ssize_t i = 0; i < got; i++)
        buffer[i] = (char)(buffer[i] == '\r' ? '\n' : buffer[i]);
    return got;
}

void text_close(struct text_source *text)
{
    if (text->is_utf16)
        iconv_close(text->converter);
    text->is_utf16 = false;
}
