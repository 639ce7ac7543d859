#include "layout.h"

#include "support.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    AT_EXTENT = 528,
    AT_LAST_JOIN = 536, /* Its low half is the slot. */
    AT_STALE = 584,
    AT_STRIPES = 640,
    STRIPE_SIZE = 64,
    STRIPES = 6,
    AT_TABLE = 1024,
    AT_RECORDS = 1088,
    CHUNK = 65536,
    CHUNKS_PER_GROUP = 512,
    BUCKETS_PER_CHUNK = 1024,
    TABLE_PAGE = 4096,
    LOWER_BOUND = 2,
    CHANGING_TAG = 255,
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

void take_over_stripes(void)
{
    const int fd = open(SET_PATH, O_WRONLY | O_CLOEXEC);
    bool written = pwrite(fd, &(uint64_t){LOWER_BOUND}, sizeof(uint64_t), AT_STALE) > 0;
    for (off_t i = 0; i < STRIPES; i++)
        written &= pwrite(fd, &(uint32_t){0}, sizeof(uint32_t), AT_STRIPES + STRIPE_SIZE * i) > 0;
    EXPECT(written, "cannot free the stripes");
    close(fd);
}

static uint64_t offset_of_chunk(uint64_t chunk)
{
    return FIRST_STAGE_OFFSET + TABLE_PAGE * (chunk / CHUNKS_PER_GROUP) + CHUNK * chunk;
}

size_t chunks_in_file(void)
{
    struct stat status;
    EXPECT(stat(SET_PATH, &status) == 0, "cannot find the file");
    return (size_t)status.st_size / CHUNK;
}

bool has_whole_trailer(void)
{
    const int fd = open(SET_PATH, O_RDONLY | O_CLOEXEC);
    uint32_t extent = 0;
    bool whole = pread(fd, &extent, sizeof extent, AT_EXTENT) > 0;
    for (uint64_t i = 0, echo = 0; i < STRIPES && whole; i++)
        whole =
            pread(fd, &echo, sizeof echo, (off_t)(offset_of_chunk(extent) + STRIPE_SIZE * i)) > 0 &&
            echo != 0;
    close(fd);
    return whole;
}

bool is_in_directory(size_t offset)
{
    return offset >= AT_TABLE && offset < TABLE_PAGE;
}

bool is_in_first_chunk(size_t offset)
{
    return offset >= offset_of_chunk(0) && offset < offset_of_chunk(1);
}

/* One that is not in use has none. */
static uint64_t cells_in_chunk(int fd, uint64_t chunk)
{
    uint64_t cells[CHUNK / sizeof(uint64_t)];
    const ssize_t size = pread(fd, cells, sizeof cells, (off_t)offset_of_chunk(chunk));
    EXPECT(size >= 0, "cannot read a chunk");
    uint64_t count = 0;
    for (size_t i = 0; i < (size_t)size / sizeof *cells; i++)
        if (cells[i])
            count += (uint64_t)__builtin_popcountll(cells[i]);
    return count;
}

size_t measure_stages(stage_fill fills[MMB_MAX_STAGES])
{
    struct record {
        uint8_t tag;
        uint64_t serial, first_chunk, buckets, set_limit, others[3];
    } records[MMB_MAX_STAGES];
    const int fd = open(SET_PATH, O_RDONLY | O_CLOEXEC);
    EXPECT(pread(fd, records, sizeof records, AT_RECORDS) == sizeof records,
           "cannot read the directory");

    size_t count = 0;
    for (const struct record *each = records; each < records + MMB_MAX_STAGES; each++) {
        if (each->tag == 0 || each->tag == CHANGING_TAG)
            continue;
        uint64_t cells = 0;
        for (uint64_t i = 0; i * BUCKETS_PER_CHUNK < each->buckets; i++)
            cells += cells_in_chunk(fd, each->first_chunk + i);
        fills[count++] = (stage_fill){offset_of_chunk(each->first_chunk), cells, each->set_limit};
    }
    close(fd);
    return count;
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

size_t find_writable_mappings(stretch *mappings, size_t most)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    EXPECT(maps, "cannot read the memory map");
    size_t count = 0;
    for (char line[8192]; fgets(line, sizeof line, maps);) {
        if (!strstr(line, " rw-s ") || !strstr(line, "/" SET_PATH "\n"))
            continue;
        void *start;
        void *end;
        EXPECT(count < most && sscanf(line, "%p-%p", &start, &end) == 2,
               "the file has too many mappings");
        mappings[count++] = (stretch){start, (size_t)((char *)end - (char *)start)};
    }
    fclose(maps);
    return count;
}

stretch mapped_payload(mmb_set *set)
{
    stretch whole;
    EXPECT(find_writable_mappings(&whole, 1) == 1, "the file is not mapped for writing");
    const uint64_t offset = payload_offset(set);
    return (stretch){(char *)whole.start + offset, whole.size - offset};
}
