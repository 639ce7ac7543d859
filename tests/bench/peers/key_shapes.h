/* Keys as users have them, each made from its number, and what a peer must do to hash one. */
#ifndef MMBITS_BENCH_KEY_SHAPES_H
#define MMBITS_BENCH_KEY_SHAPES_H

#include "../generate.h"
#include "peer_keys.h"

enum {
    BATCH = 2048
};

/* Writes the key of this number, which no other has, and returns its size. */
typedef size_t key_writer(uint64_t number, uint64_t seed, char *out);

struct key_shape {
    const char *name;
    mmb_key_rule rule;
    bool ignore_case;
    enum preparation preparation;
    key_writer *write; /* NULL for keys that are passed as values. */
};

/* The keys lie side by side, as a reader would have them. */
struct batch {
    struct peer_keys view;
    mmb_key keys[BATCH];
    int64_t values[BATCH];
    char text[(BATCH + 1) * LONGEST_KEY];
};

/* Eight lower-case letters, from `a` to `p`. */
static inline void write_letters(uint32_t nibbles, char *out)
{
    const uint64_t spread = (nibbles | (uint64_t)nibbles << 28) & 0x0F0F0F0F0F0F0F0FU;
    const uint64_t letters = spread + 0x6161616161616161U;
    memcpy(out, &letters, sizeof letters);
}

/* At least 8 letters. It may write up to 7 more. */
static inline size_t write_word(uint64_t number, uint64_t seed, size_t least, size_t most,
                                char *out)
{
    const uint64_t bits = scatter64(number, seed);
    const size_t size = least + (bits >> 32) % (most - least + 1);
    write_letters((uint32_t)number, out);
    for (size_t at = 8; at < size; at += 8)
        write_letters((uint32_t)(bits >> at % 32), out + at);
    return size;
}

static inline size_t write_fixed(uint64_t number, uint64_t seed, char *out)
{
    return write_word(number, seed, 24, 24, out);
}

static inline size_t write_short(uint64_t number, uint64_t seed, char *out)
{
    return write_word(number, seed, 8, 19, out);
}

static inline size_t write_varied(uint64_t number, uint64_t seed, char *out)
{
    return write_word(number, seed, 20, 59, out);
}

static inline size_t write_long(uint64_t number, uint64_t seed, char *out)
{
    return write_word(number, seed, 40, 199, out);
}

/* Half of them start with a capital. */
static inline size_t write_mixed_case(uint64_t number, uint64_t seed, char *out)
{
    const size_t size = write_varied(number, seed, out);
    out[0] = (char)(out[0] ^ (char)(scatter64(number, seed + 1) >> 63 << 5));
    return size;
}

static inline size_t write_host(uint64_t number, uint64_t seed, char *out)
{
    const size_t size = write_word(number, seed, 8, 31, out);
    if (size > 12)
        out[8] = '.';
    return size + (size_t)(stpcpy(out + size, ".com") - (out + size));
}

/* In capitals, as lists of breached passwords have it. */
static inline size_t write_sha1(uint64_t number, uint64_t seed, char *out)
{
    const uint64_t bits = scatter64(number, seed);
    for (size_t at = 0; at < 40; at++)
        out[at] = "0123456789ABCDEF"[bits >> at % 16 * 4 & 15];
    return 40;
}

static inline size_t write_uuid(uint64_t number, uint64_t seed, char *out)
{
    const uint64_t bits = scatter64(number, seed);
    for (size_t at = 0, digit = 0; at < 36; at++)
        out[at] = (char)(at == 8 || at == 13 || at == 18 || at == 23
                             ? '-'
                             : "0123456789abcdef"[bits >> digit++ % 16 * 4 & 15]);
    return 36;
}

static inline size_t write_decimal(uint64_t number, uint64_t seed, char *out)
{
    return (size_t)(write_number(out, scatter64(number, seed), 10) - out);
}

static inline size_t write_ipv4(uint64_t number, uint64_t seed, char *out)
{
    const uint32_t address = (uint32_t)(number + seed) * 0x9E3779B1U;
    char *end = out;
    for (int shift = 24; shift >= 0; shift -= 8) {
        end = write_number(end, address >> shift & 255, 10);
        *end++ = '.';
    }
    return (size_t)(end - 1 - out);
}

static inline const struct key_shape *shape_named(const char *name)
{
    static const struct key_shape shapes[] = {
        {"fixed", MMB_KEYS_BYTES, false, AS_THEY_ARE, write_fixed},
        {"bytes", MMB_KEYS_BYTES, false, AS_THEY_ARE, write_varied},
        {"text", MMB_KEYS_TEXT, false, AS_THEY_ARE, write_varied},
        {"short", MMB_KEYS_TEXT, false, AS_THEY_ARE, write_short},
        {"long", MMB_KEYS_TEXT, false, AS_THEY_ARE, write_long},
        {"ignore-case", MMB_KEYS_TEXT, true, LOWER_CASE, write_mixed_case},
        {"sha1", MMB_KEYS_HEX, false, LOWER_CASE, write_sha1},
        {"uuid", MMB_KEYS_HEX, false, LOWER_CASE, write_uuid},
        {"host", MMB_KEYS_HOST, false, LOWER_CASE, write_host},
        {"domain", MMB_KEYS_DOMAIN, false, LOWER_CASE, write_host},
        {"int", MMB_KEYS_INT, false, VALUES, NULL},
        {"uint", MMB_KEYS_UINT, false, PARSE_DECIMAL, write_decimal},
        {"ip", MMB_KEYS_IP, false, PARSE_IPV4, write_ipv4},
    };
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        if (strcmp(shapes[i].name, name) == 0)
            return &shapes[i];
    errx(2, "no such shape of key: %s", name);
}

/* Turns the numbers, which are below 2^32, into keys. Values are spread over all of those 32 bits,
 * so that a bitmap can hold them. */
static inline void make_batch(struct batch *batch, const struct key_shape *shape,
                              const uint64_t *numbers, size_t count, uint64_t seed)
{
    char *text = batch->text;
    for (size_t i = 0; i < count; i++) {
        if (shape->write) {
            batch->keys[i] = (mmb_key){text, shape->write(numbers[i], seed, text)};
            text += batch->keys[i].size;
        } else {
            batch->values[i] = (uint32_t)((uint32_t)(numbers[i] + seed) * 0x9E3779B1U);
        }
    }
    batch->view = (struct peer_keys){shape->write ? batch->keys : NULL, batch->values, count};
}

/* The keys from number `first`, up to `end` or a batch's worth. False if there are none. */
static inline bool make_run(struct batch *batch, const struct key_shape *shape, uint64_t first,
                            uint64_t end, uint64_t seed)
{
    uint64_t numbers[BATCH];
    size_t count = 0;
    for (; count < BATCH && first + count < end; count++)
        numbers[count] = first + count;
    make_batch(batch, shape, numbers, count, seed);
    return count > 0;
}

#endif
