/* Opening rings, for commands. A call that fails has reported why. */
#ifndef TOOLS_RING_RINGS_H
#define TOOLS_RING_RINGS_H

#include "options/parser.h"

#include <mmbits/ring.h>

/* Which snapshot of a ring a command uses. A zeroed one is the latest version, whole. */
struct snapshot_choice {
    uint64_t version;
    struct words down;
};

/* --at and --down. They fill a struct snapshot_choice. */
extern const struct option_group snapshot_options;

/* Reports a mistake, by the operand's name. */
bool parse_version(const char *text, const char *operand, uint64_t *version);

/* Reports nothing: whoever opens the file next says what is wrong with it. */
bool is_ring_file(const char *path);

/* NULL after reporting a failure. */
mmb_ring *open_ring(const char *path, struct snapshot_choice choice);

/* As complain_of, for a command that only reads a ring and so has no --wait to point to. */
bool complain_as_reader(const mmb_error *error);

/* As mmb_ring_history. */
bool read_history(const char *path, mmb_ring_event_callback *visit, void *context);

mmb_ring_info ring_info_of(const mmb_ring *ring);
mmb_ring_params ring_params_of(const mmb_ring *ring);

#endif
