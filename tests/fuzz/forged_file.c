#include "forged_file.h"

#include "core/hash.h"
#include "forged_directory.h"
#include "forged_static.h"
#include "format/words.h"
#include "kinds/bloom/fields.h"
#include "kinds/dense/positions.h"
#include "kinds/staged/chain.h"
#include "store/torn.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    /* Enough for verification to use threads. A file whose header needs more is cut short. */
    MOST_CHUNKS = 130,
    /* Empty chunks that take a file with a directory to just short of its second group. */
    LEADING_CHUNKS = (1 << MMB_GROUP_SHIFT) - 2,
    /* The high half of the third byte that gives a filter with stages, or a static one. */
    STAGED_SHAPE = 0xB,
    STATIC_SHAPE = 0xD,
    MOST_EDITS = 8,
    HEADER_CHECKSUM_OFFSET = 504,
};

/* The first byte of the input. */
enum trait {
    IS_OPEN = 1 << 0,
    IS_STALE = 1 << 1,
    HAS_THIS_ORIGIN = 1 << 2,
    HAS_OTHER_ORIGIN = 1 << 3,
    IGNORES_CASE = 1 << 4,
    IS_OF_0_1 = 1 << 5,
    IS_FALLING = 1 << 6,
    HAS_DEAD_HOLDER = 1 << 7,
};

/* The second. A forgery has a valid check, and damage comes after the checks are made. */
enum fault {
    FORGED_HEADER = 1 << 0,
    STALE_HEADER_CHECKSUM = 1 << 1,
    FORGED_STATE = 1 << 2,
    FORGED_COUNT = 1 << 3,
    FORGED_ENTRIES = 1 << 4,
    DAMAGED_WORDS = 1 << 5,
    DAMAGED_BYTES = 1 << 6,
    WRONG_LENGTH = 1 << 7,
};

struct draft {
    struct choices *choices;
    unsigned traits;
    unsigned faults;
    struct forged_file file;
    mmb_header header;
    uint64_t chunks; /* That the file really has. */
    uint64_t leading_chunks;
    mmb_key static_payload; /* What the header was made for, before any forgery. */
    bool written[LEADING_CHUNKS + MOST_CHUNKS];
};

static void put(const struct forged_file *file, uint64_t offset, const void *bytes, size_t size)
{
    REQUIRE(pwrite(file->fd, bytes, size, (off_t)offset) == (ssize_t)size);
}

static void get(const struct forged_file *file, uint64_t offset, void *bytes, size_t size)
{
    REQUIRE(pread(file->fd, bytes, size, (off_t)offset) == (ssize_t)size);
}

static void put_word(const struct forged_file *file, uint64_t offset, uint64_t word)
{
    put(file, offset, &word, sizeof word);
}

static void resize(struct forged_file *file, uint64_t size)
{
    REQUIRE(ftruncate(file->fd, (off_t)size) == 0);
    file->size = size;
}

/* How many times to commit this fault. */
static unsigned choose_faults(struct draft *draft, enum fault fault)
{
    return draft->faults & fault ? 1 + choose_byte(draft->choices) % (unsigned)MOST_EDITS : 0;
}

/* The fields that filters have with stages or without. */
static void start_filter(struct draft *draft, const mmb_schema *schema, unsigned variety,
                         unsigned probes)
{
    const bool ignores_case = draft->traits & IGNORES_CASE && variety % 5 == 0;
    mmb_header_start(&draft->header, schema,
                     (mmb_hasher){MMB_KEYS_TEXT + variety % 5, ignores_case, 0});
    uint8_t *bytes = draft->header.bytes;
    bytes[AT_HASH_ID] = HASH_XXH3_64;
    mmb_store64(bytes + AT_CAPACITY, 1000);
    memcpy(bytes + AT_FPR, &(double){MMB_DEFAULT_FPR}, sizeof(double));
    mmb_store64(bytes + AT_KEY_SEED, variety);
    uint64_t random = 0;
    for (unsigned i = 0; i < probes; i++)
        mmb_store64(bytes + AT_PROBE_SEEDS + i * sizeof random, mmb_next_random(&random));
}

static void choose_filter(struct draft *draft, const mmb_schema *schema, unsigned variety)
{
    const unsigned probes = 1 + choose_byte(draft->choices) % (unsigned)MMB_MAX_PROBES;
    const uint64_t positions =
        (MMB_MIN_BUCKETS + choose_number(draft->choices) % 4096) * MMB_BUCKET_POSITIONS;

    start_filter(draft, schema, variety, probes);
    uint8_t *bytes = draft->header.bytes;
    bytes[AT_HASH_COUNT] = (uint8_t)(probes * MMB_LANES);
    mmb_store64(bytes + AT_POSITIONS, positions);
    mmb_store64(bytes + AT_SET_LIMIT, positions - choose_number(draft->choices) % positions);
}

static void choose_staged(struct draft *draft, unsigned shape)
{
    const uint64_t hour = 3600000;
    const bool forgets = shape & 1;
    start_filter(draft, mmb_schema_of(forgets ? MMB_WINDOW : MMB_GROWING), shape >> 1 & 7,
                 MMB_MAX_PROBES);
    mmb_store64(draft->header.bytes + AT_WINDOW, forgets ? hour : 0);
}

static void choose_span(struct draft *draft, const mmb_schema *schema, unsigned variety)
{
    mmb_header *header = &draft->header;
    mmb_header_start(header, schema,
                     (mmb_hasher){.rule = variety % 2 ? MMB_KEYS_IP : MMB_KEYS_INT});
    mmb_store64(header->bytes + MMB_SPAN_OFFSET, 1 + choose_number(draft->choices) % MMB_MAX_SPAN);
    mmb_store64(header->bytes + MMB_BASE_OFFSET, choose_number(draft->choices));
}

/* The rest of the file follows a forged header if the library accepts it. */
static void write_header(struct draft *draft)
{
    const unsigned shape = choose_byte(draft->choices);
    mmb_header *header = &draft->header;
    const mmb_schema *schema = mmb_schema_of(MMB_BLOOM + shape % 4);
    if (shape >> 4 == STAGED_SHAPE)
        choose_staged(draft, shape);
    else if (shape >> 4 == STATIC_SHAPE)
        draft->static_payload = forge_static(header, shape % 16, draft->choices);
    else
        (schema->span ? choose_span : choose_filter)(draft, schema, shape / 4);
    mmb_header_finish(header);

    uint8_t bytes[MMB_HEADER_SIZE];
    memcpy(bytes, header->bytes, sizeof bytes);
    if (header->chunks == 0) {
        /* An impossible span gives no layout, so the rest follows a possible one of its size. */
        header->bytes[AT_KEY_RULE] = MMB_KEYS_INT;
        mmb_store64(header->bytes + MMB_BASE_OFFSET, 0);
        mmb_header_finish(header);
    }
    for (unsigned n = choose_faults(draft, FORGED_HEADER); n > 0; n--) {
        const unsigned place = choose_byte(draft->choices);
        const uint64_t value = choose_number(draft->choices);
        if (place < 64)
            bytes[place] = (uint8_t)value;
        else
            mmb_store64(bytes + place % 64 * sizeof value, value);
    }
    if (!(draft->faults & STALE_HEADER_CHECKSUM))
        mmb_store64(bytes + HEADER_CHECKSUM_OFFSET, XXH3_64bits(bytes, HEADER_CHECKSUM_OFFSET));
    put(&draft->file, 0, bytes, sizeof bytes);

    mmb_header forged;
    if (mmb_header_decode(bytes, sizeof bytes, "", &forged, NULL) == MMB_OK)
        *header = forged;
    else
        draft->file.sound = false;
    draft->file.is_immutable = !mmb_kind_has(header->bytes[AT_KIND], MMB_TRAIT_ADDS);
}

static bool has_session(const struct draft *draft)
{
    return (draft->traits & (IS_OPEN | IS_OF_0_1)) == IS_OPEN;
}

static void write_state(struct draft *draft)
{
    const mmb_header *header = &draft->header;
    mmb_file_state state = {.tag = MMB_STATE_SEALED, .chunks = header->chunks};
    if (draft->traits & IS_OPEN)
        state.tag = draft->traits & IS_OF_0_1 ? MMB_STATE_OPEN_0_1 : MMB_STATE_OPEN;
    state.falling = has_session(draft) && draft->traits & IS_FALLING;
    if (header->has_directory && choose_byte(draft->choices) == UINT8_MAX)
        draft->leading_chunks = LEADING_CHUNKS;
    if (header->schema->ends_early)
        state.chunks = mmb_min(state.chunks, draft->leading_chunks +
                                                 choose_byte(draft->choices) % (MOST_CHUNKS + 1U));
    if (draft->faults & FORGED_STATE)
        state.chunks = choose_number(draft->choices) % (1U << 30);
    draft->chunks =
        mmb_min(mmb_min(state.chunks, header->chunks), draft->leading_chunks + MOST_CHUNKS);
    draft->leading_chunks = mmb_min(draft->leading_chunks, draft->chunks);

    struct forged_file *file = &draft->file;
    uint64_t origin = draft->traits & HAS_OTHER_ORIGIN ? 2 : 0; /* A real one is odd. */
    if (draft->traits & HAS_THIS_ORIGIN)
        REQUIRE(mmb_origin_of(file->fd, state.tag, file->path, &origin, NULL) == MMB_OK);
    const bool stale = draft->traits & IS_STALE;

    file->sealed = mmb_is_sealed(state);
    if (draft->chunks != state.chunks || (file->sealed && (stale || origin)))
        file->sound = false;
    file->cells_end = mmb_file_length(header, draft->chunks);
    resize(file, file->cells_end);
    put_word(file, MMB_STATE_OFFSET, mmb_state_encode(header, state));
    put_word(file, MMB_STATE_FIELD(stale), stale);
    put_word(file, MMB_STATE_FIELD(origin), origin);
}

static void write_directory(struct draft *draft)
{
    mmb_stored_directory stored;
    if (!forge_directory(&draft->header, draft->leading_chunks, draft->choices, &stored))
        draft->file.sound = false;
    put(&draft->file, MMB_DIRECTORY_OFFSET, &stored, sizeof stored);
}

/* What the writers of a session leave behind if they are killed. */
static void write_session(struct draft *draft)
{
    struct forged_file *file = &draft->file;
    const uint64_t session = 12345;
    mmb_stripe stripes[MMB_STRIPES] = {0};
    mmb_trailer trailer = {0};
    for (unsigned i = 0; i < MMB_STRIPES; i++)
        stripes[i].sequence = trailer.stripes[i].echo = session + i;
    if (draft->traits & HAS_DEAD_HOLDER) {
        stripes[1].lock = 8;
        trailer.stripes[1].echo++;
    }
    put_word(file, MMB_STATE_FIELD(session), session);
    put_word(file, MMB_STATE_FIELD(extent), mmb_extent_encode(&draft->header, draft->chunks));
    put(file, MMB_STATE_FIELD(stripes), stripes, sizeof stripes);
    put(file, file->size, &trailer, sizeof trailer);
    file->size += sizeof trailer;
}

/* A run of one byte, which may cross into the next chunk. */
static void write_run(struct draft *draft)
{
    static uint8_t run[MMB_CHUNK_SIZE];
    const mmb_header *header = &draft->header;
    const uint64_t skipped = draft->leading_chunks * MMB_CHUNK_SIZE;
    const uint64_t payload = mmb_min(draft->chunks * MMB_CHUNK_SIZE, header->payload_size);
    const uint8_t byte = choose_byte(draft->choices);
    const uint64_t first = skipped + choose_number(draft->choices) % (payload - skipped);
    const size_t size = mmb_min(1 + choose_number(draft->choices) % sizeof run, payload - first);

    memset(run, byte, size);
    for (uint64_t at = first, part; at < first + size; at += part) {
        const uint64_t chunk = at / MMB_CHUNK_SIZE;
        part = mmb_min(first + size, (chunk + 1) * MMB_CHUNK_SIZE) - at;
        put(&draft->file, mmb_chunk_offset(header, chunk) + at % MMB_CHUNK_SIZE, run, part);
        draft->written[chunk] = true;
    }
    /* A digest is of the payload as it was. */
    if ((first + size) * 8 > header->positions * header->cell_bits || draft->file.is_immutable)
        draft->file.sound = false;
}

/* There is none if a header of another kind was forged into one that never changes. */
static void write_static_payload(struct draft *draft)
{
    const mmb_header *header = &draft->header;
    const uint64_t size =
        mmb_min(draft->static_payload.size, draft->file.size - header->payload_offset);
    if (size > 0)
        put(&draft->file, header->payload_offset, draft->static_payload.data, size);
    for (uint64_t at = 0; at < size; at += MMB_CHUNK_SIZE)
        draft->written[at / MMB_CHUNK_SIZE] = true;
    if (draft->faults & FORGED_HEADER || !draft->file.sealed)
        draft->file.sound = false;
}

/* Not with the library's kernels, which are under test. */
static uint64_t count_cells(const uint8_t *bytes, size_t size, unsigned cell_bits)
{
    const uint64_t lowest_bits = UINT64_MAX / ((1U << cell_bits) - 1);
    uint64_t count = 0;
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = mmb_load64(bytes + at);
        word |= word >> cell_bits / 2;
        word |= word >> cell_bits / 4;
        count += (uint64_t)__builtin_popcountll(word & lowest_bits);
    }
    return count;
}

struct contents {
    uint64_t count;
    uint64_t checksum;
};

static struct contents read_chunk(const struct draft *draft, uint64_t chunk)
{
    static uint8_t bytes[MMB_CHUNK_SIZE];
    const size_t size = mmb_chunk_size(&draft->header, chunk);
    get(&draft->file, mmb_chunk_offset(&draft->header, chunk), bytes, size);
    return (struct contents){count_cells(bytes, size, draft->header.cell_bits),
                             XXH3_64bits(bytes, size)};
}

static void write_table(struct draft *draft)
{
    const mmb_header *header = &draft->header;
    const unsigned dirty = draft->file.sealed ? 0 : choose_byte(draft->choices);
    const unsigned discarded =
        header->has_directory && has_session(draft) ? choose_byte(draft->choices) : 0;
    uint64_t table[LEADING_CHUNKS + MOST_CHUNKS] = {0};
    for (uint64_t chunk = 0; chunk < draft->chunks; chunk++) {
        const struct contents contents =
            draft->written[chunk] ? read_chunk(draft, chunk) : (struct contents){0};
        draft->file.cells_set += contents.count;
        const uint64_t place = chunk - draft->leading_chunks;
        if (place < 8 && discarded >> place & 1)
            table[chunk] = mmb_dirty_entry(header, chunk, MMB_DISCARDED);
        else if (place < 8 && dirty >> place & 1)
            table[chunk] = mmb_dirty_entry(header, chunk, has_session(draft) ? contents.count : 0);
        else if (contents.count == 0)
            table[chunk] = mmb_empty_entry(header, chunk);
        else
            table[chunk] = mmb_clean_entry(header, chunk, contents.count, contents.checksum);
    }
    for (uint64_t first = 0, end; first < draft->chunks; first = end) {
        end = mmb_min(mmb_group_end(header, first), draft->chunks);
        put(&draft->file, mmb_entry_offset(header, first), table + first,
            (end - first) * sizeof *table);
    }
}

static void forge_entry(struct draft *draft)
{
    const mmb_header *header = &draft->header;
    REQUIRE(draft->chunks > 0);
    const uint64_t chunk = (draft->leading_chunks + choose_byte(draft->choices)) % draft->chunks;
    const uint64_t fields = choose_number(draft->choices);
    uint64_t entry = 0;
    if (mmb_entry_tag(fields) == MMB_TAG_EMPTY)
        entry = mmb_empty_entry(header, chunk);
    else if (mmb_entry_tag(fields) == MMB_TAG_DIRTY)
        entry = mmb_dirty_entry(header, chunk, mmb_entry_count(fields));
    else if (mmb_entry_tag(fields) == MMB_TAG_CLEAN)
        entry = mmb_clean_entry(header, chunk, mmb_entry_count(fields),
                                read_chunk(draft, chunk).checksum);
    put_word(&draft->file, mmb_entry_offset(header, chunk), entry);
}

static void write_count(struct draft *draft)
{
    const uint64_t count = draft->faults & FORGED_COUNT
                               ? choose_number(draft->choices) % ((uint64_t)1 << 44)
                               : draft->file.cells_set;
    put_word(&draft->file, MMB_STATE_FIELD(count), mmb_count_encode(&draft->header, count));
}

static void damage(struct draft *draft)
{
    struct choices *choices = draft->choices;
    struct forged_file *file = &draft->file;
    for (unsigned n = choose_faults(draft, DAMAGED_WORDS); n > 0; n--) {
        const uint64_t offset = MMB_STATE_OFFSET + choose_byte(choices) * sizeof(uint64_t);
        put_word(file, offset, choose_number(choices));
    }
    for (unsigned n = choose_faults(draft, DAMAGED_BYTES); n > 0; n--) {
        const uint64_t offset = choose_number(choices) % file->size;
        forged_file_flip(file, offset, choose_byte(choices));
    }
    if (draft->faults & WRONG_LENGTH)
        resize(file, choose_number(choices) % (file->size + 2 * MMB_CHUNK_SIZE));
}

struct forged_file forged_file_make(struct choices *choices)
{
    struct draft draft = {.choices = choices};
    draft.traits = choose_byte(choices);
    draft.faults = choose_byte(choices);
    draft.file.sound = (draft.faults & ~(unsigned)FORGED_HEADER) == 0;
    draft.file.fd = open("/dev/shm", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    REQUIRE(draft.file.fd >= 0);
    snprintf(draft.file.path, sizeof draft.file.path, "/proc/self/fd/%d", draft.file.fd);

    write_header(&draft);
    write_state(&draft);
    if (draft.header.has_directory)
        write_directory(&draft);
    if (draft.file.is_immutable)
        write_static_payload(&draft);
    if (draft.chunks > draft.leading_chunks) {
        for (unsigned n = choose_byte(choices) % (unsigned)MOST_EDITS; n > 0; n--)
            write_run(&draft);
    }
    if (draft.chunks > 0) {
        write_table(&draft);
        for (unsigned n = choose_faults(&draft, FORGED_ENTRIES); n > 0; n--)
            forge_entry(&draft);
    }
    write_count(&draft);
    if (has_session(&draft))
        write_session(&draft);
    damage(&draft);
    return draft.file;
}

static uint8_t *copy;

void forged_file_free(const struct forged_file *forged_file)
{
    free(copy);
    copy = NULL;
    REQUIRE(close(forged_file->fd) == 0);
}

void forged_file_flip(const struct forged_file *forged_file, uint64_t offset, uint8_t bits)
{
    uint8_t byte;
    get(forged_file, offset, &byte, 1);
    byte ^= bits;
    put(forged_file, offset, &byte, 1);
}

void check_refusal(const struct forged_file *forged_file, mmb_status status, const mmb_error *err)
{
    check_error(status, err);
    if (forged_file->sound ||
        (status != MMB_ERR_FOREIGN && status != MMB_ERR_VERSION && status != MMB_ERR_DAMAGED))
        broken(__FILE__, __LINE__, err->message);
}

mmb_set *forged_file_open(const struct forged_file *forged_file, uint32_t flags)
{
    mmb_open_options options = MMB_OPEN_OPTIONS_INIT;
    options.flags = flags;
    mmb_set *set;
    mmb_error err;
    mmb_status status = mmb_open(forged_file->path, &options, &set, &err);
    /* An even origin says that a writer may be at work through another mount. */
    if (status == MMB_ERR_ABANDONED && flags & (MMB_OPEN_WRITE | MMB_OPEN_EXCLUSIVE)) {
        REQUIRE(!set && mmb_mark_abandoned(forged_file->path, NULL) == MMB_OK);
        status = mmb_open(forged_file->path, &options, &set, &err);
    }
    REQUIRE((status == MMB_OK) == (set != NULL));
    if (status != MMB_OK)
        check_refusal(forged_file, status, &err);
    return set;
}

mmb_set *forged_file_read(const struct forged_file *forged_file, uint8_t manner)
{
    const size_t size = (size_t)lseek(forged_file->fd, 0, SEEK_END);
    if (!(manner & 0x80) || !forged_file->sealed || size == 0 || size > 4 << 20)
        return forged_file_open(forged_file, manner & 1 ? MMB_OPEN_BULK : 0);

    copy = malloc(size);
    REQUIRE(copy && pread(forged_file->fd, copy, size, 0) == (ssize_t)size);
    mmb_set *set;
    mmb_error err;
    const mmb_status status = mmb_open_buffer(copy, size, NULL, &set, &err);
    if (status != MMB_OK && (status != MMB_ERR_ABANDONED || forged_file->sound))
        check_refusal(forged_file, status, &err);
    return set;
}
