/* Seeks the addresses in a text and compares them with a model, then moves the text and plants an
 * address in it. The input is a padding, the address, its surroundings and place, and the text. */
#include "input/lines/addresses.h"
#include "address_model.h"
#include "fuzz.h"
#include "input/scan.h"

#include <arpa/inet.h>

enum {
    /* More than the bytes that the search looks at in one step. */
    MOST_PADDING = 128,
};

static size_t offset_in(mmb_key text, mmb_key part)
{
    return (size_t)((const char *)part.data - (const char *)text.data);
}

/* For each byte of the text, the size of the address that starts there. The caller frees it. */
static size_t *find_all(mmb_key text)
{
    size_t *sizes = calloc(text.size + 1, sizeof *sizes);
    REQUIRE(sizes);

    for (const char *from = text.data;;) {
        const mmb_key found = find_address(text.data, from, end_of(text));
        REQUIRE((const char *)found.data >= from && end_of(found) <= end_of(text));
        if (!found.size) {
            REQUIRE(found.data == end_of(text));
            return sizes;
        }
        sizes[offset_in(text, found)] = found.size;
        from = end_of(found);
    }
}

static void check_found(mmb_key text, size_t offset, size_t size)
{
    const mmb_key address = {(const char *)text.data + offset, size};
    const struct model_ipv4 ipv4 = model_ipv4(text, offset);

    REQUIRE(mmb_check_key(MMB_KEYS_IP, address, NULL) == MMB_OK);
    if (memchr(address.data, ':', size))
        REQUIRE(model_allows_ipv6(text, offset, size));
    else
        REQUIRE(libc_accepts(AF_INET, address) && (ipv4.size == size || !ipv4.is_certain));
}

static void compare_with_model(mmb_key text, const size_t *sizes)
{
    size_t last_end = 0;

    for (size_t i = 0; i < text.size; i++) {
        const struct model_ipv4 ipv4 = model_ipv4(text, i);
        const mmb_key ipv6 = model_ipv6(text, i);
        if (sizes[i]) {
            check_found(text, i, sizes[i]);
            last_end = i + sizes[i];
        }
        /* Four numbers may also be the end of an IPv6 address. */
        REQUIRE(!ipv4.size || !ipv4.is_certain || last_end == i + ipv4.size);
        REQUIRE(!ipv6.size || sizes[offset_in(text, ipv6)] == ipv6.size);
    }
}

static void check_padding(mmb_key text, const size_t *sizes, size_t before, size_t after)
{
    char blanks[MOST_PADDING];
    size_t size;

    memset(blanks, ' ', sizeof blanks);
    char *padded = exact_join((mmb_key[]){{blanks, before}, text, {blanks, after}}, 3, &size);
    size_t *moved = find_all((mmb_key){padded, size});
    REQUIRE(memcmp(moved + before, sizes, text.size * sizeof *sizes) == 0);
    free(moved);
    free(padded);
}

/* Its groups have from one to four digits, and a zero lets inet_ntop shorten it. */
static void choose_address(struct choices *choices, char text[INET6_ADDRSTRLEN])
{
    const uint8_t form = choose_byte(choices);
    const uint8_t filled_groups = choose_byte(choices);
    const uint8_t seed = choose_byte(choices);
    uint16_t groups[8] = {0};

    for (unsigned i = 0; i < 8; i++)
        if (filled_groups & 1U << i)
            groups[i] = htons((uint16_t)((seed + 1U) * (i + form) * 40503U) >> (seed >> i) % 4 * 4);
    REQUIRE(inet_ntop(form % 2 ? AF_INET6 : AF_INET, groups, text, INET6_ADDRSTRLEN));
}

struct planting {
    char address[INET6_ADDRSTRLEN];
    const char *before;
    const char *after;
    size_t place;
};

static struct planting choose_planting(struct choices *choices)
{
    static const char *const openings[] = {
        " ",    "\n",    "\t",     "[",          "(",        "<",   ",\"",   "'",       ",",
        ";",    "@",     "|",      "-",          "_",        "://", "\\n",   " =",      " .",
        "\xA0", " src:", " from:", "\033[1;31m", " DIRECT/", "%20", "\\x27", "\\u003c", "#011"};
    static const char *const closings[] = {" ",  "\n",    "\r",    "]",       ")",      ">", "\"",
                                           ",",  ";",     "/",     "#",       "-",      "_", ". ",
                                           ": ", "%eth0", "]:443", ":51234 ", ".51234 "};
    struct planting planting;

    choose_address(choices, planting.address);
    planting.before = CHOOSE_FROM(openings, choices);
    planting.after = CHOOSE_FROM(closings, choices);
    planting.place = choose_byte(choices);
    return planting;
}

static void check_planting(mmb_key text, const struct planting *planting)
{
    const mmb_key address = key_of(planting->address);
    const mmb_key front = {text.data, planting->place % (text.size + 1)};
    const mmb_key parts[] = {front, key_of(planting->before), address, key_of(planting->after),
                             key_between(end_of(front), end_of(text))};
    size_t size;

    if (strchr(planting->address, ':') && model_ipv6(address, 0).size != address.size)
        return;
    char *planted = exact_join(parts, sizeof parts / sizeof *parts, &size);
    size_t *sizes = find_all((mmb_key){planted, size});
    REQUIRE(sizes[front.size + strlen(planting->before)] == address.size);
    free(sizes);
    free(planted);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct choices choices = {data, size};
    const size_t before = choose_byte(&choices) % MOST_PADDING;
    const size_t after = choose_byte(&choices) % MOST_PADDING;
    const struct planting planting = choose_planting(&choices);
    char *copy = exact_copy(choices.data, choices.size);
    const mmb_key text = {copy, choices.size};
    size_t *sizes = find_all(text);

    compare_with_model(text, sizes);
    check_padding(text, sizes, before, after);
    check_planting(text, &planting);
    free(sizes);
    free(copy);
    return 0;
}
