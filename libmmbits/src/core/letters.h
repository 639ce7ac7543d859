/* Testing and folding the letters of a key, sixteen at a time. A mark is a byte of all ones. */
#ifndef MMB_CORE_LETTERS_H
#define MMB_CORE_LETTERS_H

#include "core/bytes.h"

typedef uint8_t mmb_letters __attribute__((vector_size(16)));
typedef uint64_t mmb_word_pair __attribute__((vector_size(16)));

MMB_INLINE mmb_letters mmb_load_letters(const uint8_t *text)
{
    mmb_letters letters;
    memcpy(&letters, text, sizeof letters);
    return letters;
}

/* Fills a vector from 1 to 16 bytes, some of them more than once, and reads no others. Their order
 * depends only on the size. */
MMB_INLINE mmb_letters mmb_load_some_letters(const uint8_t *text, size_t size)
{
    if (size >= 8)
        return (mmb_letters)(mmb_word_pair){mmb_load64(text), mmb_load64(text + size - 8)};
    const uint64_t word = size >= 4
                              ? mmb_load32(text) | (uint64_t)mmb_load32(text + size - 4) << 32
                              : (text[0] | (uint64_t)text[size / 2] << 8) * 0x0000000100000001U |
                                    text[size - 1] * 0x0101000001010000U;
    return (mmb_letters)(mmb_word_pair){word, word};
}

MMB_INLINE bool mmb_is_any_marked(mmb_letters marks)
{
    return (((mmb_word_pair)marks)[0] | ((mmb_word_pair)marks)[1]) != 0;
}

/* Moves the run to the bottom of the signed bytes, where one comparison finds it on any CPU. */
MMB_INLINE mmb_letters mmb_mark_run(mmb_letters letters, uint8_t first, uint8_t count)
{
    typedef int8_t signed_bytes __attribute__((vector_size(16)));
    return (mmb_letters)((signed_bytes)(letters + (uint8_t)(128 - first)) < (int8_t)(count - 128));
}

MMB_INLINE mmb_letters mmb_mark_capitals(mmb_letters letters)
{
    return mmb_mark_run(letters, 'A', 26);
}

MMB_INLINE mmb_letters mmb_lower_case(mmb_letters letters)
{
    return letters | (mmb_mark_capitals(letters) & 0x20);
}

MMB_INLINE mmb_letters mmb_mark_hex_faults(mmb_letters letters)
{
    return ~(mmb_mark_run(letters, '0', 10) | mmb_mark_run(letters | 0x20, 'a', 6));
}

/* Marks the bytes that no host name has, and the dots that follow dots. */
MMB_INLINE mmb_letters mmb_mark_host_faults(mmb_letters before, mmb_letters letters)
{
    return ~(
        mmb_mark_run(letters | 0x20, 'a', 26) | mmb_mark_run(letters, '0', 10) |
        (mmb_letters)((letters == '-') | (letters == '_') | ((letters == '.') & (before != '.'))));
}

#endif
