/* Opening rings, for commands. A call that fails has reported why. */
#ifndef TOOLS_RING_RINGS_H
#define TOOLS_RING_RINGS_H

#include "options/parser.h"

#include <mmbits/ring.h>

/* Fills a uint64_t, which stays zero for the latest version. */
#define AT_OPTION(offset)                                                                          \
    {                                                                                              \
        "at", 0, "VERSION", "use this version of the ring, not the latest", read_version, offset   \
    }
option_reader read_version;

/* Reports nothing: whoever opens the file next says what is wrong with it. */
bool is_ring_file(const char *path);

/* Version zero is the latest. From here on, losing the mapped file ends the command with a message.
 */
mmb_ring *open_ring(const char *path, uint64_t version);

/* As complain_of, for a command that only reads a ring and so has no --wait to point to. */
bool complain_as_reader(const mmb_error *error);

/* As mmb_ring_history. */
bool read_history(const char *path, mmb_ring_event_callback *visit, void *context);

mmb_ring_info ring_info_of(const mmb_ring *ring);
mmb_ring_params ring_params_of(const mmb_ring *ring);

#endif
