#include "output/plain_key.h"

#include "output/format.h"
#include "sets/open.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>
#include <sys/param.h>

static void print_lower_case(struct work *work, mmb_key key)
{
    const unsigned char *bytes = key.data;
    char piece[256];

    for (size_t done = 0; done < key.size; done += sizeof piece) {
        size_t size = MIN(key.size - done, sizeof piece);
        for (size_t i = 0; i < size; i++)
            piece[i] = (char)tolower(bytes[done + i]);
        work_print(work, piece, size);
    }
}

/* A valid digest has hyphens only if it is a UUID. */
static void print_digest(struct work *work, mmb_key key)
{
    const char *rest = key.data;
    const char *end = rest + key.size;

    for (const char *hyphen; (hyphen = memchr(rest, '-', (size_t)(end - rest))); rest = hyphen + 1)
        print_lower_case(work, (mmb_key){rest, (size_t)(hyphen - rest)});
    print_lower_case(work, (mmb_key){rest, (size_t)(end - rest)});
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
    if (rule != MMB_KEYS_BYTES)
        key = trim_blanks(key);
    if (rule == MMB_KEYS_HOST)
        key.size -= end_of(key)[-1] == '.';

    if (rule == MMB_KEYS_IP)
        print_ipv6(work, key);
    else if (rule == MMB_KEYS_HEX)
        print_digest(work, key);
    else if (rule == MMB_KEYS_HOST || params->ignore_case)
        print_lower_case(work, key);
    else
        work_print(work, key.data, key.size);
    work_print(work, "\n", 1);
}
