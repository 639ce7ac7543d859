/* Statuses, errors and the conventions of the whole API.
 *
 * - A call that can fail returns an mmb_status and takes a last argument `err`, which may be NULL
 *   and is written only on failure. A few getters have a status and no `err`. The library never
 *   prints or exits, and installs a signal handler only when asked.
 * - A struct that begins with `struct_size` may gain fields at its end. Initialise it with its
 *   _INIT macro. Zero in a field means the default, and so does NULL in place of options.
 *   One that a call fills in needs its size too, or the call fails with MMB_ERR_ARGUMENT. */
#ifndef MMBITS_BASE_H
#define MMBITS_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define MMB_API extern "C" __attribute__((visibility("default")))
#else
#define MMB_API __attribute__((visibility("default")))
#endif

/* Zeros but for struct_size. C++17 has no designated initialisers, and warns of omitted fields. */
#ifdef __cplusplus
#define MMB_SIZED(type)                                                                            \
    ([] {                                                                                          \
        type mmb_zeros{};                                                                          \
        mmb_zeros.struct_size = sizeof(type);                                                      \
        return mmb_zeros;                                                                          \
    }())
#else
#define MMB_SIZED(type)                                                                            \
    {                                                                                              \
        .struct_size = sizeof(type)                                                                \
    }
#endif

typedef enum mmb_status {
    MMB_OK = 0,
    MMB_ERR_ARGUMENT = 1,  /* A bad parameter, or a call that this kind of set does not have. */
    MMB_ERR_KEY = 2,       /* A key that is not valid under the key rule. */
    MMB_ERR_RANGE = 3,     /* A valid key that the set cannot hold, such as one outside its span. */
    MMB_ERR_FULL = 4,      /* More keys would take a filter past twice its target error rate. */
    MMB_ERR_SYSTEM = 5,    /* A system call failed; see mmb_error.system_error. */
    MMB_ERR_MEMORY = 6,    /* Out of memory, or the job does not fit its memory budget. */
    MMB_ERR_FOREIGN = 7,   /* Not an mmbits file. */
    MMB_ERR_VERSION = 8,   /* An intact file that needs a newer library; or liblmdb is not 0.9. */
    MMB_ERR_DAMAGED = 9,   /* A truncated or corrupt file. */
    MMB_ERR_EXISTS = 10,   /* The call would replace a file that it may not. */
    MMB_ERR_BUSY = 11,     /* The wait for another process ended first. */
    MMB_ERR_REPLACED = 12, /* The file was overwritten, or a writer's path names it no longer. */
    MMB_ERR_MISMATCH = 13, /* Sets that were to be merged have different parameters. */
    MMB_ERR_ABANDONED = 14, /* The file must be repaired before it can be used for this. */
    MMB_ERR_ABSENT = 15,    /* A counting filter lacks a key that a batch was to remove. */
    MMB_ERR_SATURATED = 16, /* A tally has lost count of the value that was to be removed. */
} mmb_status;

/* The status as it is spelt above, such as "MMB_ERR_DAMAGED", for logs and metrics. A number that
 * is no status gives "unknown". */
MMB_API const char *mmb_status_name(mmb_status status);

/* In place of a count of keys that a filter's bits do not tell. */
#define MMB_NO_COUNT UINT64_MAX

typedef struct mmb_error {
    mmb_status status;
    int system_error; /* The errno behind the failure, or 0. */
    size_t index;     /* In a batch call, the key at fault. */
    /* One line for a person: the file or the key, then the cause. Control characters are escaped,
     * so it is safe to print. */
    char message[1024];
} mmb_error;

/* How long a call waits for a lock that another process holds, before MMB_ERR_BUSY. */
typedef struct mmb_wait {
    /* Zero means the call's default. */
    int64_t milliseconds;
    /* If not NULL, called about ten times a second during a wait, on the waiting thread.
     * Returning false ends the wait. */
    bool (*keep_waiting)(void *context, const char *path, int64_t waited_milliseconds);
    void *context;
} mmb_wait;
#define MMB_WAIT_FOREVER INT64_MAX
#define MMB_WAIT_NEVER (-1)

/* For keep_waiting: a phrase that says what the thread is waiting for. It names the process that
 * holds the lock, by its id in its own PID namespace. It is valid until the callback returns. */
MMB_API const char *mmb_wait_cause(void);

/* The library's version, such as "0.2.0". */
MMB_API const char *mmb_version(void);

/* The kernels in use: "scalar", "avx2", "avx512" or "neon". Every level gives the same bytes and
 * answers. The environment variable MMBITS_SIMD, read once, names a lower level to use. */
MMB_API const char *mmb_simd_level(void);

#endif
