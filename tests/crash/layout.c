#include "layout.h"

#include "support.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    AT_LAST_JOIN = 536, /* Its low half is the slot. */
    AT_STRIPES = 640,
    STRIPE_SIZE = 64,
    STRIPES = 6,
    AT_TABLE = 1024,
    SLOT_MASK = 0x7FFFFFFF,
};

static _Atomic uint32_t *words;

void watch_locks(void)
{
    if (words)
        munmap((void *)words, AT_TABLE);
    const int fd = open(SET_PATH, O_RDONLY | O_CLOEXEC);
    words = mmap(NULL, AT_TABLE, PROT_READ, MAP_SHARED, fd, 0);
    EXPECT(words != MAP_FAILED, "cannot map the lock words");
    close(fd);
}

uint32_t newest_slot(void)
{
    return words[AT_LAST_JOIN / sizeof *words];
}

bool holds_a_stripe(uint32_t slot)
{
    for (size_t i = 0; i < STRIPES && slot != 0; i++)
        if ((words[(AT_STRIPES + STRIPE_SIZE * i) / sizeof *words] & SLOT_MASK) == slot)
            return true;
    return false;
}

static uint64_t payload_offset(mmb_set *set)
{
    static const uint64_t cell_bits[] = {
        [MMB_BLOOM] = 1, [MMB_BITMAP] = 1, [MMB_COUNTING] = 4, [MMB_TALLY] = 2};
    mmb_params params = MMB_PARAMS_INIT;
    mmb_info info = MMB_INFO_INIT;
    mmb_get_params(set, &params);
    MUST(mmb_get_info(set, &info, &err));
    const uint64_t chunks = (info.bits * cell_bits[params.kind] / 8 + 65535) / 65536;
    return (AT_TABLE + 8 * chunks + 4095) / 4096 * 4096;
}

stretch mapped_payload(mmb_set *set)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    EXPECT(maps, "cannot read the memory map");
    void *start = NULL;
    void *end = NULL;
    for (char line[8192]; fgets(line, sizeof line, maps);)
        if (strstr(line, " rw-s ") && strstr(line, "/" SET_PATH "\n"))
            EXPECT(!start && sscanf(line, "%p-%p", &start, &end) == 2, "the file has two mappings");
    fclose(maps);
    EXPECT(start, "the file is not mapped for writing");

    char *payload = (char *)start + payload_offset(set);
    return (stretch){payload, (size_t)((char *)end - payload)};
}
