/* IPv6 addresses from text. inet_pton takes the same ones, but branches on every character. */
#include "core/parse.h"

#include "core/bytes.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    VECTOR = 16,
    GROUP_DIGITS = 4,
    LONGEST_TEXT = 8 * (GROUP_DIGITS + 1) - 1,
};

typedef uint8_t bytes16 __attribute__((vector_size(VECTOR)));
typedef uint64_t words2 __attribute__((vector_size(VECTOR)));

/* Bit i of each is about character i. */
struct classes {
    uint64_t digits;
    uint64_t colons;
};

MMB_INLINE uint64_t bits_of(bytes16 marks)
{
#ifdef __SSE2__
    return (unsigned)_mm_movemask_epi8((__m128i)marks);
#else
    /* The product gathers the low bit of each byte in the top byte. */
    const words2 gathered = ((words2)marks & 0x0101010101010101U) * 0x0102040810204080U >> 56;
    return gathered[0] | gathered[1] << 8;
#endif
}

MMB_INLINE struct classes classify_vector(bytes16 bytes)
{
    return (struct classes){bits_of((bytes16)((bytes - '0' < 10) | ((bytes | 0x20) - 'a' < 6))),
                            bits_of((bytes16)(bytes == ':'))};
}

/* The text has at least 8 characters. The loads overlap, so that none passes its end. */
MMB_INLINE struct classes classify(const uint8_t *text, size_t size)
{
    struct classes all = {0};
    if (size < VECTOR) {
        all = classify_vector((bytes16)(words2){mmb_load64(text), mmb_load64(text + size - 8)});
        return (struct classes){(all.digits & 0xFF) | all.digits >> 8 << (size - 8),
                                (all.colons & 0xFF) | all.colons >> 8 << (size - 8)};
    }
    const size_t offsets[] = {0, mmb_min(VECTOR, size - VECTOR), size - VECTOR};
    for (size_t i = 0; i < MMB_LENGTH(offsets); i++) {
        bytes16 bytes;
        memcpy(&bytes, text + offsets[i], sizeof bytes);
        const struct classes some = classify_vector(bytes);
        all.digits |= some.digits << offsets[i];
        all.colons |= some.colons << offsets[i];
    }
    return all;
}

/* No two of the bits are neighbours. The baseline of x86-64 has no instruction for this. */
MMB_INLINE unsigned count_spaced_bits(uint64_t bits)
{
    bits = (bits | bits >> 1) & 0x5555555555555555U;
    bits = (bits + (bits >> 2)) & 0x3333333333333333U;
    return (unsigned)(((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0FU) * 0x0101010101010101U >> 56);
}

/* `readable` is at least GROUP_DIGITS. */
MMB_INLINE void store_group(uint8_t *out, const uint8_t *text, size_t readable, size_t first,
                            size_t last)
{
    const size_t at = mmb_min(first, readable - GROUP_DIGITS);
    const uint32_t digits = mmb_load32(text + at) >> 8 * (first - at)
                                                         << 8 * (GROUP_DIGITS - 1 - (last - first));
    const uint32_t nibbles = (digits & 0x0F0F0F0F) + 9 * (digits >> 6 & 0x01010101);
    const uint32_t pairs = nibbles << 4 | nibbles >> 8;
    out[0] = (uint8_t)pairs;
    out[1] = (uint8_t)(pairs >> 16);
}

bool mmb_parse_ipv6_groups(mmb_key text, unsigned group_count, uint8_t bytes[MMB_IPV6_SIZE])
{
    const size_t size = text.size;
    if (size < 2 || size > LONGEST_TEXT)
        return false;
    uint8_t padded[8] = {0};
    const uint8_t *characters = size < sizeof padded ? memcpy(padded, text.data, size) : text.data;
    const size_t readable = mmb_max(size, sizeof padded);

    const struct classes classes = classify(characters, readable);
    const uint64_t digits = classes.digits;
    const uint64_t gap = classes.colons & classes.colons >> 1;
    const uint64_t ends = 1 | UINT64_C(1) << (size - 1);
    const uint64_t strays = ((UINT64_C(1) << size) - 1) & ~(digits | classes.colons);
    const uint64_t lone_colons_at_ends = classes.colons & ends & ~(gap | gap << 1);
    const uint64_t long_groups = digits & digits >> 1 & digits >> 2 & digits >> 3 & digits >> 4;
    uint64_t firsts = digits & ~(digits << 1);
    uint64_t lasts = digits & ~(digits >> 1);
    const unsigned written = count_spaced_bits(firsts);

    /* The one gap stands for at least one group. */
    if ((strays | lone_colons_at_ends | long_groups | (gap & (gap - 1))) != 0 ||
        (written > group_count) | ((written == group_count) == (gap != 0)))
        return false;
    if (!bytes)
        return true;

    memset(bytes, 0, MMB_IPV6_SIZE);
    for (size_t i = 0; firsts; i++, firsts &= firsts - 1, lasts &= lasts - 1) {
        const size_t skipped = (firsts & -firsts) > gap ? group_count - written : 0;
        store_group(bytes + 2 * (i + skipped), characters, readable,
                    (size_t)__builtin_ctzll(firsts), (size_t)__builtin_ctzll(lasts));
    }
    return true;
}
