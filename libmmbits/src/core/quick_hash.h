/* The hashes of the usual keys, with no call and no copy, for the loops that inline them.
 *
 * A copy is worse than it looks. Loads that straddle its stores wait until those have retired, and
 * so until the cache miss of the key before is over. */
#ifndef MMB_CORE_QUICK_HASH_H
#define MMB_CORE_QUICK_HASH_H

#include "core/digest.h"
#include "core/hash.h"
#include "core/host.h"
#include "core/keys.h"
#include "core/letters.h"

/* What a loop can be compiled for. */
typedef enum mmb_key_form {
    MMB_FORM_BYTES,
    MMB_FORM_TEXT,
    MMB_FORM_ANY_CASE,
    MMB_FORM_HEX,
    MMB_FORM_HOST,
    MMB_FORM_PARSED, /* Integers or addresses, as text. */
    MMB_KEY_FORMS,

    /* Of batches only. Signed or not, an integer's hash is that of its bits. */
    MMB_FORM_INTEGER_VALUES = MMB_KEY_FORMS,
    MMB_FORM_ADDRESS_VALUES,
    MMB_FORM_HASHES,
} mmb_key_form;

/* Under any rule but MMB_KEYS_DOMAIN, which has no hash. */
static inline mmb_key_form mmb_form_of_keys(const mmb_hasher *hasher)
{
    switch (hasher->rule) {
    case MMB_KEYS_BYTES:
        return MMB_FORM_BYTES;
    case MMB_KEYS_TEXT:
        return hasher->ignore_case ? MMB_FORM_ANY_CASE : MMB_FORM_TEXT;
    case MMB_KEYS_HEX:
        return MMB_FORM_HEX;
    case MMB_KEYS_HOST:
        return MMB_FORM_HOST;
    default:
        return MMB_FORM_PARSED;
    }
}

/* For keys of 17 to 128 bytes, a seed only changes the words of XXH3's secret. With that done
 * beforehand, every seed is as quick as none. */
typedef struct mmb_quick_hasher {
    _Alignas(16) uint8_t secret[XXH3_SECRET_DEFAULT_SIZE];
    mmb_hasher plain;
} mmb_quick_hasher;

MMB_INLINE void mmb_prepare_hasher(mmb_quick_hasher *quick, const mmb_hasher *hasher)
{
    XXH3_generateSecret_fromSeed(quick->secret, hasher->seed);
    quick->plain = *hasher;
}

/* XXH3 of such a key is a sum over blocks of 16 bytes, taken from both of its ends. */
struct mmb_block_sum {
    uint64_t sum;
    mmb_letters faults;
};

MMB_INLINE struct mmb_block_sum mmb_start_sum(size_t size)
{
    return (struct mmb_block_sum){.sum = size * 0x9E3779B185EBCA87U};
}

MMB_INLINE void mmb_add_words(struct mmb_block_sum *sum, uint64_t low, uint64_t high)
{
#ifdef __x86_64__
    /* For a 128-bit product, gcc spends half as many instructions again on moves. */
    __asm__("mulq %1; xorq %1, %0; addq %0, %2" : "+a"(low), "+d"(high), "+r"(sum->sum) : : "cc");
#else
    const __uint128_t product = (__uint128_t)low * high;
    sum->sum += (uint64_t)product ^ (uint64_t)(product >> 64);
#endif
}

MMB_INLINE void mmb_add_letters(struct mmb_block_sum *sum, mmb_key_form form, mmb_letters letters,
                                const uint8_t *secret)
{
    if (form == MMB_FORM_HEX)
        sum->faults |= mmb_mark_hex_faults(letters);
    const mmb_letters folded = form == MMB_FORM_HEX ? letters | 0x20 : mmb_lower_case(letters);
    const mmb_word_pair words = (mmb_word_pair)(folded ^ mmb_load_letters(secret));
    mmb_add_words(sum, words[0], words[1]);
}

/* Even blocks count from the front of the key, and odd ones from its back. */
MMB_INLINE void mmb_add_block(struct mmb_block_sum *sum, mmb_key_form form, mmb_key key,
                              const mmb_quick_hasher *quick, size_t block)
{
    const uint8_t *at =
        (const uint8_t *)key.data + (block % 2 ? key.size - 8 * (block + 1) : 8 * block);
    const uint8_t *secret = quick->secret + 16 * block;
    if (form == MMB_FORM_BYTES || form == MMB_FORM_TEXT) {
        mmb_add_words(sum, mmb_load64(at) ^ mmb_load64(secret),
                      mmb_load64(at + 8) ^ mmb_load64(secret + 8));
        return;
    }
    const mmb_letters letters = mmb_load_letters(at);
    if (form == MMB_FORM_HOST) {
        /* A name may no more start with a dot than have two together. */
        const mmb_word_pair first = {mmb_load64(at) << 8 | '.', mmb_load64(at + 7)};
        sum->faults |= mmb_mark_host_faults(
            block == 0 ? (mmb_letters)first : mmb_load_letters(at - 1), letters);
    }
    mmb_add_letters(sum, form, letters, secret);
}

MMB_INLINE bool mmb_finish_sum(struct mmb_block_sum sum, uint64_t *hash)
{
    const uint64_t mixed = (sum.sum ^ sum.sum >> 37) * 0x165667919E3779F9U;
    *hash = mixed ^ mixed >> 32;
    return !mmb_is_any_marked(sum.faults);
}

MMB_INLINE bool mmb_hash_blocks(mmb_key_form form, const mmb_quick_hasher *quick, mmb_key key,
                                uint64_t *hash)
{
    struct mmb_block_sum sum = mmb_start_sum(key.size);
#pragma GCC unroll 4
    for (size_t pair = 0; pair < 4; pair++) {
        mmb_add_block(&sum, form, key, quick, 2 * pair);
        mmb_add_block(&sum, form, key, quick, 2 * pair + 1);
        if (key.size <= 32 * (pair + 1))
            break;
    }
    return mmb_finish_sum(sum, hash);
}

MMB_INLINE bool mmb_hash_uuid(const mmb_quick_hasher *quick, const uint8_t *text, uint64_t *hash)
{
    const mmb_word_pair front = {mmb_load64(text),
                                 mmb_load32(text + 9) | (uint64_t)mmb_load32(text + 14) << 32};
    const mmb_word_pair back = {mmb_load32(text + 19) | (uint64_t)mmb_load32(text + 24) << 32,
                                mmb_load64(text + 28)};
    struct mmb_block_sum sum = mmb_start_sum(MMB_UUID_DIGITS);
    mmb_add_letters(&sum, MMB_FORM_HEX, (mmb_letters)front, quick->secret);
    mmb_add_letters(&sum, MMB_FORM_HEX, (mmb_letters)back, quick->secret + 16);
    return mmb_finish_sum(sum, hash);
}

/* Whether a key of 1 to 16 bytes, with no blanks at its ends, is its own canonical bytes. */
MMB_INLINE bool mmb_is_short_and_canonical(mmb_key_form form, mmb_key key)
{
    const uint8_t *text = key.data;
    if (form == MMB_FORM_BYTES || form == MMB_FORM_TEXT)
        return true;
    const mmb_letters letters = mmb_load_some_letters(text, key.size);
    mmb_letters faults = mmb_mark_capitals(letters);
    if (form == MMB_FORM_HEX)
        faults |= mmb_mark_hex_faults(letters);
    if (form == MMB_FORM_HOST) {
        if (key.size < 9)
            return false;
        const mmb_word_pair before = {mmb_load64(text) << 8 | '.', mmb_load64(text + key.size - 9)};
        faults |= mmb_mark_host_faults((mmb_letters)before, letters);
    }
    return !mmb_is_any_marked(faults);
}

/* False if the key is malformed, or only unusual. mmb_hash_key can tell which. */
MMB_INLINE bool mmb_hash_quickly(mmb_key_form form, const mmb_quick_hasher *quick, mmb_key key,
                                 uint64_t *hash)
{
    const uint8_t *text = key.data;
    /* A name that is no longer than a label cannot have a long one. */
    if (form == MMB_FORM_PARSED ||
        MMB_UNLIKELY(key.size - 1 >= (form == MMB_FORM_HOST ? MMB_MAX_LABEL_SIZE : 128)))
        return false;
    if ((form == MMB_FORM_TEXT || form == MMB_FORM_ANY_CASE) &&
        MMB_UNLIKELY(text[0] <= ' ' || text[key.size - 1] <= ' '))
        return false;
    if (form == MMB_FORM_HOST) {
        key = mmb_without_last_dot(key);
        if (MMB_UNLIKELY(key.size == 0 || text[key.size - 1] == '.'))
            return false;
    }
    if (form == MMB_FORM_HEX && MMB_UNLIKELY(key.size % 2))
        return false;

    if (form == MMB_FORM_HEX && mmb_has_uuid_hyphens(key))
        return mmb_hash_uuid(quick, text, hash);
    if (__builtin_expect(key.size > 16, 1))
        return mmb_hash_blocks(form, quick, key, hash);
    *hash = XXH3_64bits_withSeed(text, key.size, quick->plain.seed);
    return mmb_is_short_and_canonical(form, key);
}

MMB_INLINE uint64_t mmb_hash_value(mmb_key_rule rule, int64_t value, uint64_t seed)
{
    if (rule != MMB_KEYS_IP)
        return XXH3_64bits_withSeed(&value, sizeof value, seed);
    const uint32_t network_order = __builtin_bswap32((uint32_t)value);
    return XXH3_64bits_withSeed(&network_order, sizeof network_order, seed);
}

/* Key `index` of a batch. False if it is malformed. */
MMB_INLINE bool mmb_hash_in_form(mmb_key_form form, const mmb_quick_hasher *quick, mmb_batch batch,
                                 size_t index, uint64_t *hash)
{
    if (form == MMB_FORM_HASHES)
        return true;
    if (form >= MMB_KEY_FORMS) {
        const mmb_key_rule rule = form == MMB_FORM_ADDRESS_VALUES ? MMB_KEYS_IP : MMB_KEYS_INT;
        *hash = mmb_hash_value(rule, batch.values[index], quick->plain.seed);
        return mmb_value_fits_rule(rule, batch.values[index]);
    }
    return __builtin_expect(mmb_hash_quickly(form, quick, batch.keys[index], hash), 1) ||
           mmb_hash_key(&quick->plain, batch.keys[index], hash);
}

/* Returns loop(form, quick, batch, ...), which is compiled once for each form. */
#define MMB_RETURN_IN_FORM(loop, hasher, batch, ...)                                               \
    do {                                                                                           \
        mmb_quick_hasher quick;                                                                    \
        quick.plain = *(hasher);                                                                   \
        if (!(batch).keys)                                                                         \
            return quick.plain.rule == MMB_KEYS_IP                                                 \
                       ? loop(MMB_FORM_ADDRESS_VALUES, &quick, batch, __VA_ARGS__)                 \
                       : loop(MMB_FORM_INTEGER_VALUES, &quick, batch, __VA_ARGS__);                \
        mmb_prepare_hasher(&quick, hasher);                                                        \
        switch (mmb_form_of_keys(hasher)) {                                                        \
        case MMB_FORM_BYTES:                                                                       \
            return loop(MMB_FORM_BYTES, &quick, batch, __VA_ARGS__);                               \
        case MMB_FORM_TEXT:                                                                        \
            return loop(MMB_FORM_TEXT, &quick, batch, __VA_ARGS__);                                \
        case MMB_FORM_ANY_CASE:                                                                    \
            return loop(MMB_FORM_ANY_CASE, &quick, batch, __VA_ARGS__);                            \
        case MMB_FORM_HEX:                                                                         \
            return loop(MMB_FORM_HEX, &quick, batch, __VA_ARGS__);                                 \
        case MMB_FORM_HOST:                                                                        \
            return loop(MMB_FORM_HOST, &quick, batch, __VA_ARGS__);                                \
        default:                                                                                   \
            return loop(MMB_FORM_PARSED, &quick, batch, __VA_ARGS__);                              \
        }                                                                                          \
    } while (0)

#endif
