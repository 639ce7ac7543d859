/* Calls for one key overlap their misses only as far as the CPU sees ahead, so every instruction
 * counts. Such a query is therefore compiled once for each path that XXH3 takes. Part of loops.h.
 */
#ifndef MMB_SIMD_KEY_SIZES_H
#define MMB_SIMD_KEY_SIZES_H

#define DEFINE_FOR_SIZES(query, least, most)                                                       \
    __attribute__((flatten)) static mmb_status query##_##most(const void *state, mmb_key key,      \
                                                              bool *found, mmb_error *err)         \
    {                                                                                              \
        if (key.size < (least) || key.size > (most))                                               \
            __builtin_unreachable();                                                               \
        return query(state, key, found, err);                                                      \
    }

#define DEFINE_FOR_KEY_SIZES(query)                                                                \
    DEFINE_FOR_SIZES(query, 1, 16)                                                                 \
    DEFINE_FOR_SIZES(query, 17, 32)                                                                \
    DEFINE_FOR_SIZES(query, 33, 64)                                                                \
    DEFINE_FOR_SIZES(query, 65, 96)                                                                \
    DEFINE_FOR_SIZES(query, 97, 128)

/* An array whose index is (key.size - 1) / 16. */
#define FOR_KEY_SIZES(query)                                                                       \
    {                                                                                              \
        query##_16, query##_32, query##_64, query##_64, query##_96, query##_96, query##_128,       \
            query##_128                                                                            \
    }

#endif
