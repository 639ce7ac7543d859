#include "output/plain_key.h"

#include "input/hosts.h"
#include "output/format.h"
#include "output/stdout.h"
#include "sets/open.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <sys/param.h>

#define PIECE_SIZE 256

static bool ignores_case(const mmb_params *params)
{
    return params->ignore_case || params->keys == MMB_KEYS_HEX || takes_names(params->keys);
}

static mmb_key trim_key(mmb_key_rule rule, mmb_key key)
{
    if (rule != MMB_KEYS_BYTES)
        key = trim_blanks(key);
    if (takes_names(rule))
        key.size -= end_of(key)[-1] == '.';
    return key;
}

/* Moves the start of the text into `piece`, in lower case, and returns its size there. A valid
 * digest has hyphens only if it is a UUID, and is the same key without them. */
static size_t take_piece(mmb_key_rule rule, mmb_key *text, char piece[PIECE_SIZE])
{
    const char *at = text->data;
    const char *end = at + MIN(text->size, PIECE_SIZE);
    size_t size = 0;

    for (; at < end; at++)
        if (*at != '-' || rule != MMB_KEYS_HEX)
            piece[size++] = lower_case(*at);
    *text = key_between(end, end_of(*text));
    return size;
}

static void print_ipv6(struct work *work, mmb_key key)
{
    char text[INET6_ADDRSTRLEN];
    struct in6_addr address;
    const char *slash = memchr(key.data, '/', key.size);

    if (slash)
        key = trim_blanks((mmb_key){key.data, (size_t)(slash - (const char *)key.data)});
    snprintf(text, sizeof text, "%.*s", (int)key.size, (const char *)key.data);
    if (inet_pton(AF_INET6, text, &address) == 1)
        inet_ntop(AF_INET6, &address, text, sizeof text);
    work_print(work, text, strlen(text));
}

void print_plain_value(struct work *work, mmb_key_rule rule, int64_t value)
{
    char line[VALUE_TEXT_SIZE];
    work_print(work, line, (size_t)(format_lines(line, rule, &value, 1) - line));
}

void print_plain_key(struct work *work, const mmb_params *params, mmb_key key)
{
    mmb_key_rule rule = params->keys;
    int64_t value;

    if (takes_integers(rule) && mmb_parse_value(rule, key, &value, NULL) == MMB_OK) {
        print_plain_value(work, rule, value);
        return;
    }
    key = trim_key(rule, key);
    if (rule == MMB_KEYS_IP)
        print_ipv6(work, key);
    else if (ignores_case(params))
        for (char piece[PIECE_SIZE]; key.size;)
            work_print(work, piece, take_piece(rule, &key, piece));
    else
        work_print(work, key.data, key.size);
    work_print(work, "\n", 1);
}

void output_match(const mmb_params *params, const mmb_match *match)
{
    if (takes_integers(params->keys)) {
        char text[WIDE_RANGE_TEXT_SIZE];
        output_write(text, (size_t)(format_wide_range(text, params->keys, &match->range) - text));
        return;
    }
    mmb_key key = trim_key(params->keys, match->key);
    if (ignores_case(params))
        for (char piece[PIECE_SIZE]; key.size;)
            output_write(piece, take_piece(params->keys, &key, piece));
    else
        output_write(key.data, key.size);
}
