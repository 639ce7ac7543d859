/* Stands between the library and its system calls, through the linker's --wrap.
 *
 * To show that a test can fail, WITHOUT_LOCK=turn or WITHOUT_LOCK=writer in the environment makes
 * every request for that lock succeed without taking it. */
#ifndef CRASH_INTERCEPT_H
#define CRASH_INTERCEPT_H

typedef enum system_call {
    CALL_LOCK,
    CALL_GET_LENGTH,
    CALL_SET_LENGTH,
    CALL_ALLOCATE,
    CALL_SYNC,
    CALL_NAME,
} system_call;

/* If set, runs before each of those calls and again after it. */
extern void (*around_call)(system_call call);

#endif
