#include "immutable_forgery.h"

#include "core/hash.h"
#include "format/words.h"
#include "kinds/static/layout.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    /* A file whose header needs more is cut short. */
    MOST_CHUNKS = 96,
    MOST_EDITS = 6,
    SIZES_OFFSET = 32,
    SIZES_END = 112,
    HEADER_CHECKSUM_OFFSET = 504,
};

/* So the payload starts at the same place, whatever the header says. */
_Static_assert(MMB_TABLE_OFFSET + MOST_CHUNKS * sizeof(uint64_t) <= MMB_PAGE_SIZE, "one page");

/* Most fields are counts or offsets, for which a small step does more than a new value. */
static void edit(uint8_t *bytes, size_t size, struct choices *choices)
{
    const uint8_t manner = choose_byte(choices);
    const size_t distance = choose_number(choices) % size;
    const size_t at = manner & 0x80 ? size - 1 - distance : distance;
    uint8_t *word = bytes + at / 8 * 8;
    switch (manner % 5) {
    case 0:
        bytes[at] = choose_byte(choices);
        break;
    case 1:
        bytes[at] = (uint8_t)(bytes[at] + (manner & 0x40 ? 1 : -1));
        break;
    case 2:
        mmb_store64(word, choose_number(choices));
        break;
    case 3:
        mmb_store64(word, mmb_load64(word) + choose_number(choices));
        break;
    default:
        memset(bytes + at, manner & 0x40 ? 0xFF : 0, mmb_min(choose_byte(choices), size - at));
    }
}

/* A header is refused unless its width and its rate agree, so they change together. */
static void edit_static_field(uint8_t *bytes, struct choices *choices)
{
    const unsigned width = choose_byte(choices);
    if (width == 0 || width > MMB_MAX_FINGERPRINT_BITS + 1) {
        edit(bytes + SIZES_OFFSET, AT_STATIC_END + sizeof(uint64_t) - SIZES_OFFSET, choices);
        return;
    }
    bytes[AT_WIDTH] = (uint8_t)width;
    memcpy(bytes + AT_FPR, &(double){mmb_rate_of_width(width)}, sizeof(double));
}

static bool finish_header(uint8_t *bytes, mmb_header *header)
{
    mmb_store64(bytes + HEADER_CHECKSUM_OFFSET, XXH3_64bits(bytes, HEADER_CHECKSUM_OFFSET));
    return mmb_header_decode(bytes, MMB_HEADER_SIZE, "", header, NULL) == MMB_OK;
}

static void seal(uint8_t *bytes, const mmb_header *header)
{
    uint64_t total = 0;
    memset(bytes + MMB_STATE_OFFSET, 0, MMB_PAGE_SIZE - MMB_STATE_OFFSET);
    for (uint64_t chunk = 0; chunk < header->chunks; chunk++) {
        const uint8_t *start = bytes + mmb_chunk_offset(header, chunk);
        const size_t size = mmb_chunk_size(header, chunk);
        uint64_t count = 0;
        for (size_t at = 0; at < size; at += sizeof(uint64_t))
            count += (uint64_t)__builtin_popcountll(mmb_load64(start + at));
        mmb_store64(bytes + mmb_entry_offset(header, chunk),
                    count ? mmb_clean_entry(header, chunk, count, XXH3_64bits(start, size))
                          : mmb_empty_entry(header, chunk));
        total += count;
    }
    const mmb_file_state state = {.tag = MMB_STATE_SEALED, .chunks = header->chunks};
    mmb_store64(bytes + MMB_STATE_OFFSET, mmb_state_encode(header, state));
    mmb_store64(bytes + MMB_STATE_FIELD(count), mmb_count_encode(header, total));
}

struct forged_file immutable_forgery_make(const char *original_path, struct choices *choices)
{
    static uint8_t bytes[MMB_PAGE_SIZE + MOST_CHUNKS * MMB_CHUNK_SIZE];
    FILE *original = fopen(original_path, "rbe");
    REQUIRE(original);
    size_t size = fread(bytes, 1, sizeof bytes, original);
    REQUIRE(size > MMB_PAGE_SIZE && size < sizeof bytes && fclose(original) == 0);

    const uint8_t plan = choose_byte(choices);
    const unsigned header_edits = plan % 8 < 5 ? 0 : plan % 8 - 4U;
    const unsigned payload_edits = plan / 8 % (MOST_EDITS + 1U);
    const bool changes_rule = plan >= 0xF0;
    if (changes_rule)
        bytes[AT_KEY_RULE] = choose_byte(choices) % 10;
    for (unsigned i = 0; i < header_edits; i++) {
        if (bytes[AT_KIND] == MMB_STATIC)
            edit_static_field(bytes, choices);
        else
            edit(bytes + SIZES_OFFSET, SIZES_END - SIZES_OFFSET, choices);
    }

    /* The rest of the file follows a forged header if the library accepts it. */
    mmb_header header;
    if (finish_header(bytes, &header) && header.chunks <= MOST_CHUNKS) {
        const size_t length = mmb_file_length(&header, header.chunks);
        memset(bytes + size, 0, length - mmb_min(size, length));
        size = length;
        uint8_t *payload = bytes + header.payload_offset;
        for (unsigned i = 0; i < payload_edits; i++)
            edit(payload, header.payload_size, choices);
        mmb_store64(bytes + AT_DIGEST, XXH3_64bits(payload, header.payload_size));
        REQUIRE(finish_header(bytes, &header));
        seal(bytes, &header);
    }

    struct forged_file file = {.size = size, .sealed = true};
    file.sound = !changes_rule && header_edits + payload_edits == 0;
    file.fd = open("/dev/shm", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    REQUIRE(file.fd >= 0 && write(file.fd, bytes, size) == (ssize_t)size);
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.fd);
    return file;
}

void immutable_forgery_scribble(const struct forged_file *file, struct choices *choices)
{
    uint8_t *bytes = mmap(NULL, file->size, PROT_READ | PROT_WRITE, MAP_SHARED, file->fd, 0);
    REQUIRE(bytes != MAP_FAILED);
    for (unsigned n = 1 + choose_byte(choices) % (unsigned)MOST_EDITS; n > 0; n--)
        edit(bytes + MMB_PAGE_SIZE, file->size - MMB_PAGE_SIZE, choices);
    REQUIRE(munmap(bytes, file->size) == 0);
}
