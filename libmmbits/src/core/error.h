/* Filling in an mmb_error. */
#ifndef MMB_CORE_ERROR_H
#define MMB_CORE_ERROR_H

#include <mmbits/base.h>

/* Accepts a NULL err. A nonzero system_error has its description appended to the message. */
void mmb_set_error(mmb_error *err, mmb_status status, int system_error, const char *format, ...)
    __attribute__((format(printf, 4, 5), cold));

/* These are macros so that the compiler sees which status comes back. */
#define MMB_FAIL(err, status, ...)                                                                 \
    (mmb_set_error((err), (status), 0, __VA_ARGS__), (mmb_status)(status))
#define MMB_FAIL_SYSTEM(err, system_error, ...)                                                    \
    (mmb_set_error((err), MMB_ERR_SYSTEM, (system_error), __VA_ARGS__), (mmb_status)MMB_ERR_SYSTEM)
#define MMB_FAIL_MEMORY(err) MMB_FAIL((err), MMB_ERR_MEMORY, "out of memory")

/* Returns from the calling function if `call` fails. Only for functions that hold nothing. */
#define MMB_TRY(call)                                                                              \
    do {                                                                                           \
        const mmb_status try_status = (call);                                                      \
        if (try_status != MMB_OK)                                                                  \
            return try_status;                                                                     \
    } while (0)

/* Hands an error that was kept aside, as by another thread, to a caller. */
static inline mmb_status mmb_pass_error(mmb_error *err, const mmb_error *kept)
{
    if (err && kept->status != MMB_OK)
        *err = *kept;
    return kept->status;
}

/* Says which key of a batch a status, already in err, is about. */
static inline mmb_status mmb_error_at(mmb_error *err, mmb_status status, size_t index)
{
    if (err && status != MMB_OK)
        err->index = index;
    return status;
}

/* Whether the bytes are UTF-8 with no control character. */
bool mmb_is_printable(const void *bytes, size_t size);

/* The start of some untrusted bytes, as a string that is safe to put in a message. */
typedef struct mmb_excerpt {
    char text[256];
} mmb_excerpt;
mmb_excerpt mmb_excerpt_of(const void *bytes, size_t size);

#endif
