/* The least that a filter with no key rules must do to a key, so that its spellings hash alike. It
 * trims nothing, and refuses nothing. For C and C++. */
#ifndef MMBITS_BENCH_PEER_KEYS_H
#define MMBITS_BENCH_PEER_KEYS_H

#include <arpa/inet.h>
#include <mmbits/keys.h>
#include <string.h>

enum {
    LONGEST_KEY = 208
};

enum preparation {
    AS_THEY_ARE,
    VALUES,
    LOWER_CASE,
    PARSE_DECIMAL,
    PARSE_IPV4,
};

struct peer_keys {
    const mmb_key *keys; /* NULL for values. */
    const int64_t *values;
    size_t count;
};

/* The bytes to hash, which may be in `room`. */
__attribute__((always_inline)) static inline mmb_key
prepare_key(enum preparation preparation, mmb_key key, char room[LONGEST_KEY])
{
    const unsigned char *text = (const unsigned char *)key.data;
    mmb_key prepared = {room, key.size};
    if (preparation == LOWER_CASE) {
        for (size_t i = 0; i < key.size; i++)
            room[i] = (char)(text[i] + ((unsigned char)(text[i] - 'A') < 26 ? 'a' - 'A' : 0));
    } else if (preparation == PARSE_DECIMAL) {
        uint64_t value = 0;
        for (size_t i = 0; i < key.size; i++)
            value = 10 * value + text[i] - '0';
        memcpy(room, &value, sizeof value);
        prepared.size = sizeof value;
    } else if (preparation == PARSE_IPV4) {
        char terminated[INET_ADDRSTRLEN] = {0};
        memcpy(terminated, text, key.size);
        inet_pton(AF_INET, terminated, room);
        prepared.size = sizeof(struct in_addr);
    } else {
        prepared = key;
    }
    return prepared;
}

#endif
