/* To show that a test can fail, its program is also linked as crash_NAME_control, with a library
 * from which WITHOUT_GUARD in the environment removes one of these:
 *
 *     stripes         cells are changed after their hold has ended
 *     takeover        a dead holder keeps its stripes
 *     recount         a dead holder's count is believed
 *     slot-lock       a writer does not lock its slot, and so looks dead
 *     unique-slots    a writer's slot follows from its process id
 *     writer-lock, exclusive-lock, pause-lock
 *                     every request for that file lock succeeds without taking it
 *     mutexes         those of a builder, a follower and a sync are never locked */
#ifndef CRASH_CONTROLS_GUARDS_H
#define CRASH_CONTROLS_GUARDS_H

#include <stdbool.h>

bool is_removed(const char *guard);

#endif
