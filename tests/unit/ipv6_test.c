/* Stored hashes depend on which texts are IPv6 and on their bytes, so libc is the judge of both. */
#include "core/parse.h"
#include "support.h"

#include <arpa/inet.h>
#include <criterion/criterion.h>
#include <string.h>

/* Pieces of addresses, joined by colons: mostly valid, and otherwise nearly so. */
static size_t write_near_address(char *text, uint64_t *state)
{
    static const char *const pieces[] = {"0",   "1",     "00a",  "Ff",     "ffff", "2001",
                                         "dB8", "0000",  "9aF0", "",       "0",    "e",
                                         "",    "fffff", "g",    "1.2.3.4"};
    static const char *const quads[] = {"192.0.2.5", "0.0.0.0",   "1.2.3.04", "01.2.3.4",
                                        "1.2.3",     "1.2.3.256", "1.2.3.4.", "255.255.255.255"};
    const size_t count = 2 + next_random(state) % 8;
    char *out = text;

    for (size_t i = 0; i < count; i++) {
        const uint64_t bits = next_random(state);
        const bool ends_in_quad = i == count - 1 && (bits >> 8) % 4 == 0;
        out = stpcpy(out, i ? ":" : "");
        out = stpcpy(out, ends_in_quad ? quads[bits % 8] : pieces[bits % 16]);
    }
    return (size_t)(out - text);
}

Test(ipv6, texts_and_bytes_are_those_of_inet_pton)
{
    uint64_t state = 1;
    size_t valid = 0;
    size_t mapped = 0;

    for (int round = 0; round < 500000; round++) {
        char text[128];
        const mmb_key key = {text, write_near_address(text, &state)};
        struct in6_addr expected;
        uint8_t bytes[MMB_IPV6_SIZE];
        int64_t value;
        mmb_key_fault wanted = MMB_KEY_MALFORMED;

        if (inet_pton(AF_INET6, text, &expected) == 1)
            wanted = IN6_IS_ADDR_V4MAPPED(&expected) ? MMB_KEY_VALID : MMB_KEY_IPV6;
        if (mmb_parse_key(MMB_KEYS_IP, key, &value, bytes) != wanted ||
            mmb_parse_key(MMB_KEYS_IP, key, &value, NULL) != wanted ||
            (wanted == MMB_KEY_IPV6 && memcmp(bytes, &expected, sizeof bytes) != 0) ||
            (wanted == MMB_KEY_VALID && value != ntohl(expected.s6_addr32[3])))
            cr_assert_fail("%s", text);
        valid += wanted == MMB_KEY_IPV6;
        mapped += wanted == MMB_KEY_VALID;
    }
    cr_assert(valid > 20000 && mapped > 20, "%zu and %zu", valid, mapped);
}
