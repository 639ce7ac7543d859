/* Takes the host out of any key and reads any line of a host list, then plants a known host in
 * both. The input is the host, the forms to plant it in, a user, a number of repeats, and the text.
 */
#include "input/hosts.h"
#include "fuzz.h"
#include "input/lines/host_lists.h"
#include "input/scan.h"

struct host {
    mmb_key written;
    mmb_key name;
};

static bool is_valid(mmb_key name)
{
    return mmb_check_key(MMB_KEYS_HOST, name, NULL) == MMB_OK;
}

static bool is_within(mmb_key part, mmb_key whole)
{
    return (uintptr_t)part.data >= (uintptr_t)whole.data &&
           (uintptr_t)end_of(part) <= (uintptr_t)end_of(whole);
}

static bool is_ascii(mmb_key text)
{
    for (size_t i = 0; i < text.size; i++)
        if (((const unsigned char *)text.data)[i] >= 0x80)
            return false;
    return true;
}

/* Blanks around a key make no difference to the rule. */
static void expect_host(const mmb_key *parts, size_t count, mmb_key expected)
{
    char buffer[HOST_NAME_SIZE];
    size_t size;
    char *key = exact_join(parts, count, &size);

    REQUIRE(same_bytes(trim_blanks(host_of((mmb_key){key, size}, buffer)), trim_blanks(expected)));
    free(key);
}

static void check_any_key(mmb_key key)
{
    char buffer[HOST_NAME_SIZE];
    const mmb_key host = host_of(key, buffer);

    if (host.data == buffer)
        REQUIRE(host.size && host.size < sizeof buffer && is_ascii(host) && !is_ascii(key));
    else
        REQUIRE(is_within(host, key) && (host.size || !key.size));
    REQUIRE(!is_valid(key) || same_bytes(trim_blanks(host), trim_blanks(key)));
    if (is_valid(host))
        expect_host(&host, 1, host);

    const mmb_key word = word_within(key);
    REQUIRE(is_within(word, key) && (word.size || !key.size));
    REQUIRE(!is_valid(key) || same_bytes(word, trim_blanks(key)));
}

/* Nothing but a list's own entry may become an exception. */
static void check_domain_entry(mmb_key key, bool may_be_signed)
{
    char buffer[HOST_NAME_SIZE];
    const mmb_key entry = domain_entry_of(key, may_be_signed, buffer);
    const mmb_key trimmed = trim_blanks(entry);

    REQUIRE(entry.data == buffer ? entry.size <= sizeof buffer : is_within(entry, key));
    if (trimmed.size > 1 && starts_with(trimmed, "-") &&
        !is_blank(((const char *)trimmed.data)[1]) && trimmed.size < HOST_NAME_SIZE - 1)
        REQUIRE(may_be_signed && starts_with(trim_blanks(key), "-"));
}

static void check_url(struct host host, uint8_t form, mmb_key given_user, mmb_key path)
{
    static const char *const schemes[] = {"http://", "HTTPS://", "git+ssh://", "//"};
    static const char *const ports[] = {"", ":", ":80", ":65535"};
    static const char *const path_marks[] = {"/", "?", "#", "\\"};
    const bool has_user = form & 0x40;
    const bool has_path = form & 0x80;
    char *user = exact_copy(given_user.data, given_user.size);

    /* Any of these would start the path. */
    for (size_t i = 0; i < given_user.size; i++)
        if (user[i] && strchr("/?#\\", user[i]))
            user[i] = '@';
    const mmb_key parts[] = {key_of(schemes[form % 4]),
                             {user, has_user ? given_user.size : 0},
                             key_of(has_user ? "@" : ""),
                             host.written,
                             key_of(ports[form / 4 % 4]),
                             key_of(path_marks[form / 16 % 4]),
                             path};
    expect_host(parts, sizeof parts / sizeof *parts - (has_path ? 0 : 2), host.name);
    free(user);
}

static void check_any_line(bool before, mmb_key line)
{
    bool in_adblock_list = before;
    mmb_key keys = line;
    const enum host_line kind = read_host_line(&in_adblock_list, &keys);

    REQUIRE((in_adblock_list || !before) && is_within(keys, line));
    REQUIRE(kind != HOST_LINE_KEY || keys.size);
    if (kind == HOST_LINE_NAMES) {
        const mmb_key address = first_word(line.data, end_of(line));
        REQUIRE(keys.data == end_of(address) && !memchr(keys.data, '#', keys.size));
    }
    if (!before && is_valid(line))
        REQUIRE(kind == HOST_LINE_KEY && same_bytes(keys, trim_blanks(line)));
}

static bool is_number(mmb_key name)
{
    for (const char *at = name.data; at < end_of(name); at++)
        if (is_letter(*at))
            return false;
    return mmb_check_key(MMB_KEYS_IP, name, NULL) != MMB_OK;
}

static void check_listing(struct host host, bool in_adblock_list, uint8_t form)
{
    static const struct {
        const char *before;
        const char *after;
        enum host_line kind;
    } forms[] = {
        {"0.0.0.0 ", "", HOST_LINE_NAMES},  {" fe80::1%lo0\t", "#ads", HOST_LINE_NAMES},
        {"||", "^", HOST_LINE_KEY},         {" ||", "^| ", HOST_LINE_KEY},
        {"||", "^$script", HOST_LINE_RULE}, {"||", "/ads^", HOST_LINE_RULE},
        {"@@||", "^", HOST_LINE_RULE},      {"", "##.ad", HOST_LINE_RULE},
        {"", "#@#.ad", HOST_LINE_RULE},     {"|http://", "", HOST_LINE_RULE},
        {"! ", "", HOST_LINE_COMMENT},      {"[Adblock ", "]", HOST_LINE_COMMENT},
    };
    const size_t chosen = form % (sizeof forms / sizeof *forms);
    const mmb_key parts[] = {key_of(forms[chosen].before), host.written,
                             key_of(forms[chosen].after)};
    size_t size;
    char *line = exact_join(parts, sizeof parts / sizeof *parts, &size);
    mmb_key keys = {line, size};
    const enum host_line kind = read_host_line(&in_adblock_list, &keys);

    /* An address and a count are no line of a hosts file, so all of that is one invalid key. */
    if (forms[chosen].kind == HOST_LINE_NAMES && is_number(host.written)) {
        REQUIRE(kind == HOST_LINE_KEY && !is_valid(keys));
    } else {
        REQUIRE(kind == forms[chosen].kind);
        if (kind == HOST_LINE_KEY || kind == HOST_LINE_NAMES)
            REQUIRE(same_bytes(trim_blanks(keys), host.written));
    }
    free(line);
}

static void check_log_field(struct host host, uint8_t form)
{
    static const char *const wrappings[][2] = {
        {"", ""}, {"(", "):"}, {"from=<user@", ">,"}, {"url=\"http://", "/\""}, {"'", "';"}};
    const char *const *wrapping = wrappings[form % (sizeof wrappings / sizeof *wrappings)];
    size_t size;
    char *field =
        exact_join((mmb_key[]){key_of(wrapping[0]), host.written, key_of(wrapping[1])}, 3, &size);
    const mmb_key word = word_within((mmb_key){field, size});

    expect_host(&word, 1, host.name);
    free(field);
}

/* The input's own name if it is valid, and otherwise one whose punycode is known. */
static struct host choose_host(struct choices *choices)
{
    static const char *const names[][2] = {
        {"example.org", "example.org"},
        {"B\u00DCcher.example", "xn--bcher-kva.example"},
        {"bu\u0308cher\u3002example", "xn--bcher-kva.example"},
        {"fa\u00DF.example", "xn--fa-hia.example"},
        {"\u2603.example", "xn--n3h.example"},
    };
    const mmb_key given = trim_blanks(choose_key(choices));
    const char *const *known = names[given.size % (sizeof names / sizeof *names)];

    return is_valid(given) ? (struct host){given, given}
                           : (struct host){key_of(known[0]), key_of(known[1])};
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct choices choices = {data, size};
    const struct host host = choose_host(&choices);
    const uint8_t url_form = choose_byte(&choices);
    const uint8_t line_form = choose_byte(&choices);
    const bool in_adblock_list = choose_byte(&choices) % 2;
    const mmb_key user = choose_key(&choices);
    const uint8_t repeats = choose_byte(&choices);
    size_t text_size;
    char *copy = repeat_rest(choices, repeats, &text_size);
    const mmb_key text = {copy, text_size};

    check_any_key(text);
    check_domain_entry(text, false);
    check_domain_entry(text, true);
    check_url(host, url_form, user, text);
    if (trim_blanks(text).size)
        check_any_line(in_adblock_list, text);
    check_listing(host, in_adblock_list, line_form);
    check_log_field(host, line_form);
    free(copy);
    return 0;
}
