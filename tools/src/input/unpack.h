/* Decompressing gzip, zstd and xz. The data may have several members, and nothing after them but
 * the zeros that gzip and xz allow as padding. */
#ifndef TOOLS_INPUT_UNPACK_H
#define TOOLS_INPUT_UNPACK_H

#include "input/lookahead.h"
#include "input/sniff.h"

#include <stdint.h>

/* What a decoder holds beside its window. */
#define UNPACK_OVERHEAD ((size_t)576 << 10)

struct unpacker;

/* `memory` is as for limits_for, and bounds the window. NULL if memory is short. */
struct unpacker *unpacker_new(enum compression compression, struct lookahead *packed,
                              uint64_t memory);

/* As a byte_supplier. It waits for more input only when it has nothing to give. If the fault is the
 * data's, it sets *failure to a text that lasts as long as the unpacker. */
ssize_t unpacker_read(struct unpacker *unpacker, char *buffer, size_t size, const char **failure);

/* Accepts NULL. */
void unpacker_free(struct unpacker *unpacker);

#endif
