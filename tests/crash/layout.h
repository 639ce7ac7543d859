/* Looks at the bytes of SET_PATH where format-spec puts them, with no help from the library. */
#ifndef CRASH_LAYOUT_H
#define CRASH_LAYOUT_H

#include <mmbits/mmbits.h>

/* Maps the lock words of the file that is there now, for this process and its later children. The
 * two calls after it are safe in a signal handler. */
void watch_locks(void);

uint32_t newest_slot(void);
bool holds_a_stripe(uint32_t slot);

/* Frees every stripe of a dead writer, as another does just before its own first hold. */
void take_over_stripes(void);

/* In a file with stages. */
enum {
    FIRST_STAGE_OFFSET = 8192
};

size_t chunks_in_file(void);
bool has_whole_trailer(void); /* That no echo is zero. */
bool is_in_directory(size_t offset);
bool is_in_first_chunk(size_t offset);

typedef struct stage_fill {
    uint64_t offset;
    uint64_t cells;
    uint64_t limit;
} stage_fill;

/* Counts the cells of each stage of a sealed file. Returns how many stages there are. */
size_t measure_stages(stage_fill fills[MMB_MAX_STAGES]);

typedef struct stretch {
    void *start;
    size_t size;
} stretch;

enum {
    MOST_MAPPINGS = 16
};

/* Of the file, in this process. Returns how many. */
size_t find_writable_mappings(stretch *mappings, size_t most);

/* Where the library has mapped the payload and the trailer. `set` must be the process's only handle
 * for writing. */
stretch mapped_payload(mmb_set *set);

#endif
