/* A buffer in front of a stream, for looking at bytes before taking them. */
#ifndef TOOLS_INPUT_LOOKAHEAD_H
#define TOOLS_INPUT_LOOKAHEAD_H

#include <stdbool.h>
#include <sys/types.h>

#define LOOKAHEAD_SIZE ((size_t)64 << 10)
/* The most that a caller may leave untaken when it asks for more, and so the least room that a
 * supplier is given. */
#define LOOKAHEAD_REACH (LOOKAHEAD_SIZE / 2)

/* Waits for some bytes, not for all. Returns their number, 0 at the end, or -1. */
typedef ssize_t byte_supplier(void *context, char *buffer, size_t size);

struct lookahead {
    byte_supplier *supply;
    void *context;
    bool ended; /* The supplier has no more. */

    const char *next; /* The bytes that have not been taken. */
    size_t size;
    char buffer[LOOKAHEAD_SIZE];
};

void lookahead_start(struct lookahead *ahead, byte_supplier *supply, void *context);

/* Adds some bytes to those in view, unless the stream has ended. False if the supplier failed. */
bool lookahead_extend(struct lookahead *ahead);

/* Takes that many of the bytes in view. */
void lookahead_skip(struct lookahead *ahead, size_t size);

/* As a byte_supplier. Once nothing is in view, a large read costs no copy. */
ssize_t lookahead_read(struct lookahead *ahead, char *buffer, size_t size);

#endif
