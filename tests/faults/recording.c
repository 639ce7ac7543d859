#include "recording.h"

#include <string.h>

enum {
    CRASHES_PER_CHANGE = 1,
    CRASHES_PER_SYNC = 3, /* The moment before one has the most that can go wrong. */
};

struct recording *current_recording;
const char *dropped_sync;

static void draw_crashes(struct recording *recording, unsigned count)
{
    /* Until then, a control would only repeat the test itself. */
    if (dropped_sync && !recording->missed_sync)
        return;
    for (unsigned i = 0; i < count; i++) {
        REQUIRE(recording->crash_count < MOST_CRASHES, "too many crashes in one call");
        struct crash *crash = &recording->crashes[recording->crash_count++];
        crash->image = disk_crash(recording->disk, &crash->inode);
        crash->promise = recording->promise;
        crash->former = recording->replacing ? recording->former : recording->promise;
        crash->quarter = current_quarter;
        crash->expiring = recording->expiring;
    }
}

bool record_changes(struct recording *recording)
{
    const bool changed = disk_observe(recording->disk);
    if (changed)
        draw_crashes(recording, CRASHES_PER_CHANGE);
    return changed;
}

void record_sync(struct recording *recording, int fd)
{
    disk_observe(recording->disk);
    draw_crashes(recording, CRASHES_PER_SYNC);
    const char *name = *recording->syncs++;
    REQUIRE(name, "a sync that the protocol does not have");
    REQUIRE(is_folder(fd) == (strstr(name, "folder") != NULL), "the wrong sync for %s", name);
    const bool dropped = dropped_sync && strcmp(name, dropped_sync) == 0;
    if (dropped)
        recording->missed_sync = true;
    else
        disk_sync(recording->disk, fd);
}

void record_return(struct recording *recording)
{
    disk_observe(recording->disk);
    draw_crashes(recording, 1);
}
