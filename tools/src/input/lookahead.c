#include "input/lookahead.h"

#include <string.h>
#include <sys/param.h>

void lookahead_start(struct lookahead *ahead, byte_supplier *supply, void *context)
{
    ahead->supply = supply;
    ahead->context = context;
    ahead->ended = false;
    ahead->next = ahead->buffer;
    ahead->size = 0;
}

/* A terminal reports its end only once, so a supplier is never asked after that. */
static ssize_t supply(struct lookahead *ahead, char *buffer, size_t size)
{
    ssize_t got = ahead->ended ? 0 : ahead->supply(ahead->context, buffer, size);
    ahead->ended = got == 0;
    return got;
}

bool lookahead_extend(struct lookahead *ahead)
{
    ahead->next = memmove(ahead->buffer, ahead->next, ahead->size);

    ssize_t got = supply(ahead, ahead->buffer + ahead->size, LOOKAHEAD_SIZE - ahead->size);
    if (got < 0)
        return false;
    ahead->size += (size_t)got;
    return true;
}

void lookahead_skip(struct lookahead *ahead, size_t size)
{
    ahead->next += size;
    ahead->size -= size;
}

ssize_t lookahead_read(struct lookahead *ahead, char *buffer, size_t size)
{
    if (!ahead->size && size >= LOOKAHEAD_REACH)
        return supply(ahead, buffer, size);
    if (!ahead->size && !lookahead_extend(ahead))
        return -1;

    size = MIN(size, ahead->size);
    memcpy(buffer, ahead->next, size);
    lookahead_skip(ahead, size);
    return (ssize_t)size;
}
