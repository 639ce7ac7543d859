/* What every fuzz target needs: its entry point, an assertion, and choices drawn from its input. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include <mmbits/mmbits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) ((condition) ? (void)0 : broken(__FILE__, __LINE__, #condition))

static inline _Noreturn void broken(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: does not hold: %s\n", file, line, condition);
    abort();
}

/* The rest of the input. Past its end every choice is zero, which always means the plainest. */
struct choices {
    const uint8_t *data;
    size_t size;
};

static inline uint8_t choose_byte(struct choices *choices)
{
    if (choices->size == 0)
        return 0;
    choices->size--;
    return *choices->data++;
}

#define CHOOSE_FROM(array, choices)                                                                \
    ((array)[choose_byte(choices) % (sizeof(array) / sizeof *(array))])

/* Two bytes reach every power of two and its neighbours, of either sign, since faults gather there.
 * Any other number takes up to nine. */
static inline uint64_t choose_number(struct choices *choices)
{
    const uint8_t form = choose_byte(choices);
    uint64_t number = 0;
    if (form & 0x80) {
        number = ((uint64_t)1 << form % 64) + (uint64_t)(int8_t)choose_byte(choices);
    } else {
        for (unsigned i = 0; i < form % 9U; i++)
            number |= (uint64_t)choose_byte(choices) << 8 * i;
    }
    return form & 0x40 ? 0 - number : number;
}

/* It borrows from the input. */
static inline mmb_key choose_key(struct choices *choices)
{
    const size_t wanted = choose_byte(choices) % 48U;
    const mmb_key key = {choices->data, wanted < choices->size ? wanted : choices->size};
    choices->data += key.size;
    choices->size -= key.size;
    return key;
}

/* In a block of its own, so that a sanitizer sees any read past either end. The caller frees it. */
static inline char *exact_copy(const void *text, size_t size)
{
    char *copy = malloc(size ? size : 1);
    REQUIRE(copy);
    return memcpy(copy, text, size);
}

/* The same for several texts in a row. */
static inline char *exact_join(const mmb_key *parts, size_t count, size_t *size)
{
    *size = 0;
    for (size_t i = 0; i < count; i++)
        *size += parts[i].size;
    char *text = malloc(*size ? *size : 1);
    REQUIRE(text);
    for (size_t i = 0, at = 0; i < count; at += parts[i++].size)
        memcpy(text + at, parts[i].data, parts[i].size);
    return text;
}

static inline mmb_key key_of(const char *text)
{
    return (mmb_key){text, strlen(text)};
}

static inline bool same_bytes(mmb_key a, mmb_key b)
{
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

#define MOST_REPEATED_SIZE 4096

/* The rest of the input, for the caller to free. Repeats let a short one fill a few batches. */
static inline char *repeat_rest(struct choices choices, uint8_t repeats, size_t *size)
{
    size_t copies = 1 + (size_t)repeats * 4;
    if (copies * choices.size > MOST_REPEATED_SIZE)
        copies = 1;

    *size = copies * choices.size;
    char *text = malloc(*size ? *size : 1);
    REQUIRE(text);
    for (size_t i = 0; i < copies; i++)
        memcpy(text + i * choices.size, choices.data, choices.size);
    return text;
}

static inline bool has_numbers(mmb_key_rule rule)
{
    return rule == MMB_KEYS_INT || rule == MMB_KEYS_UINT || rule == MMB_KEYS_IP;
}

/* One thread and little memory, so that a run is quick and repeats. */
static inline mmb_build_options fuzz_build_options(void)
{
    mmb_build_options options = MMB_BUILD_OPTIONS_INIT;
    options.flags = MMB_BUILD_FORCE;
    options.memory = MMB_MIN_MEMORY;
    options.threads = 1;
    return options;
}

/* A message is one line, and safe to print. */
static inline void check_error(mmb_status status, const mmb_error *err)
{
    REQUIRE(err->status == status && err->message[0] != '\0');
    for (const char *at = err->message; *at; at++)
        REQUIRE((unsigned char)*at >= ' ' && *at != 0x7F);
}

#endif
