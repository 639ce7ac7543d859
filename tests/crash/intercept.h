/* Stands between the library and its system calls, through the linker's --wrap. */
#ifndef CRASH_INTERCEPT_H
#define CRASH_INTERCEPT_H

#include <stdint.h>

typedef enum system_call {
    CALL_LOCK,
    CALL_GET_LENGTH,
    CALL_SET_LENGTH,
    CALL_ALLOCATE,
    CALL_PUNCH,
    CALL_SYNC,
    CALL_NAME,
    CALL_BEGIN_STAGE, /* The library's own, which makes several of the others. */
} system_call;

/* If set, runs before each of those calls and again after it. */
extern void (*around_call)(system_call call);

/* If set, runs each time that a writer finds a stripe taken, and is about to wait for it. */
extern void (*before_wait)(uint32_t holders_slot);

#endif
