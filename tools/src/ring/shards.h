/* A folder with a file for each node, which appears whole or not at all. It is filled under another
 * name, with one file open at a time. A call that fails has reported why. */
#ifndef TOOLS_RING_SHARDS_H
#define TOOLS_RING_SHARDS_H

#include "options/parser.h"

#include <mmbits/ring.h>

struct shards;

/* `path` must name nothing, or an empty folder. The ring must outlive the shards. The files
 * will be as private as the inputs. */
struct shards *shards_begin(const char *path, const mmb_ring *ring, struct words inputs);

/* Only one thread at a time may call this. */
bool shards_append(struct shards *shards, uint32_t node, const void *data, size_t size);

bool shards_publish(struct shards *shards);

/* Removes the files unless they were published. Accepts NULL. */
void shards_end(struct shards *shards);

#endif
