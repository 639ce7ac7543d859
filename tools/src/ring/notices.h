/* What an operator should hear about a version of a ring that has just been made. */
#ifndef TOOLS_RING_NOTICES_H
#define TOOLS_RING_NOTICES_H

#include <mmbits/ring.h>

/* Tells of uneven shares after a removal, and otherwise of zones that may not be as meant. */
void mention_effects(const char *path, uint64_t version, mmb_ring_action action, bool zones_given);

#endif
