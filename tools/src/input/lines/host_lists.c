#include "input/lines/host_lists.h"

#include "input/scan.h"

static bool is_adblock_comment(mmb_key line)
{
    return starts_with(line, "!") || starts_with(line, "[Adblock");
}

static bool starts_line(const char *text, const char *at)
{
    while (at > text && at[-1] != '\n' && is_blank(at[-1]))
        at--;
    if (at - text >= BYTE_ORDER_MARK_SIZE &&
        skip_byte_order_mark(at - BYTE_ORDER_MARK_SIZE, at) == at)
        at -= BYTE_ORDER_MARK_SIZE;
    return at == text || at[-1] == '\n';
}

bool shows_adblock_list(const char *text, size_t size)
{
    const char *end = text + size;

    for (const char *mark = "[!|"; *mark; mark++)
        for (const char *at = text; (at = find_byte(at, end, *mark)) < end; at++)
            if (starts_line(text, at) && (*at == '|' || is_adblock_comment(key_between(at, end))))
                return true;
    return false;
}

/* A link-local address has a zone, as in fe80::1%lo0. */
static bool is_address(mmb_key word)
{
    const char *zone = find_byte(word.data, end_of(word), '%');
    return mmb_check_key(MMB_KEYS_IP, key_between(word.data, zone), NULL) == MMB_OK;
}

bool is_local_name(mmb_key name)
{
    static const char *const names[] = {"localhost",     "localhost.localdomain",
                                        "localhost4",    "localhost4.localdomain4",
                                        "localhost6",    "localhost6.localdomain6",
                                        "local",         "loopback",
                                        "broadcasthost", "0.0.0.0",
                                        "127.0.0.1",     NULL};
    const char *text = name.data;

    name.size -= text[name.size - 1] == '.';
    if (starts_with(name, "ip6-") || starts_with(name, "ipv6-"))
        return !memchr(text, '.', name.size);
    return is_among(name, names);
}

/* Such as example.org##.ad, or the same with #@#, #?#, #$# or #%#. */
static bool is_cosmetic(const char *hash, const char *end)
{
    const char *at = hash + 1;

    while (at < end && is_any_of(*at, "@?$%"))
        at++;
    return at < end && *at == '#';
}

/* ||NAME^ or ||NAME^|, with no option. */
static enum host_line read_anchored_rule(mmb_key *line)
{
    const char *name = (const char *)line->data + 2;
    const char *end = end_of(*line);

    end -= end[-1] == '|';
    if (end - name < 2 || *--end != '^')
        return HOST_LINE_RULE;
    for (const char *at = name; at < end; at++)
        if (is_any_of(*at, "*/:^$|?@"))
            return HOST_LINE_RULE;
    *line = key_between(name, end);
    return *name == '.' ? HOST_LINE_RULE : HOST_LINE_KEY;
}

/* As opposed to a pattern for part of a URL, such as -banner., /ads/ or miner.js. */
static bool is_bare_name(mmb_key line)
{
    static const char *const file_types[] = {"aspx", "cgi",  "css", "gif",  "htm",
                                             "html", "jpeg", "jpg", "js",   "json",
                                             "php",  "png",  "swf", "wasm", NULL};
    const char *text = line.data;
    const char *dot = memrchr(text, '.', line.size);

    for (size_t i = 0; i < line.size; i++)
        if (is_any_of(text[i], "*/:^$|?@=&~,+%"))
            return false;
    return dot && !is_any_of(*text, "-.") && !is_any_of(text[line.size - 1], "-._") &&
           !is_among(key_between(dot + 1, end_of(line)), file_types);
}

/* In a list of addresses or a log, a count or a dash comes next. */
static bool may_be_name(mmb_key word)
{
    for (const char *at = word.data; at < end_of(word); at++)
        if (is_letter(*at) || (unsigned char)*at >= 0x80)
            return true;
    return is_address(word);
}

enum host_line read_host_line(bool *in_adblock_list, mmb_key *line)
{
    *line = trim_blanks(*line);
    const char *start = line->data;
    const char *end = end_of(*line);

    if (*start == '|' || ((*start == '!' || *start == '[') && is_adblock_comment(*line))) {
        *in_adblock_list = true;
        if (*start != '|')
            return HOST_LINE_COMMENT;
        return starts_with(*line, "||") ? read_anchored_rule(line) : HOST_LINE_RULE;
    }

    const char *blank = find_separator(start, end, 0);
    const char *hash = find_separator(start, end, '#');
    if (blank < hash && is_address(key_between(start, blank))) {
        if (!may_be_name(first_word(blank, hash)))
            return HOST_LINE_KEY;
        *line = key_between(blank, hash);
        return HOST_LINE_NAMES;
    }

    /* The fragment of a URL may look like anything. */
    const bool cosmetic =
        hash < end && is_cosmetic(hash, end) && find_byte(start, hash, '/') == hash;
    if (cosmetic || starts_with(*line, "@@"))
        return HOST_LINE_RULE;
    return !*in_adblock_list || is_bare_name(*line) ? HOST_LINE_KEY : HOST_LINE_RULE;
}
