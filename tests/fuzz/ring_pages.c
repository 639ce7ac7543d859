/* Spoils a ring's LMDB pages, which have no checksums. A version that opens must be the one that
 * was stored. If the history passes, liblmdb must see the same records, and changes must lose none.
 */
#include "ring_samples.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    MOST_EDITS = 8,
    /* LMDB takes a freed page again only two commits later. */
    CHANGES = 3,
};

/* The check takes a bit for each page, which must stay within the fuzzer's limit on memory. */
#define MOST_LENGTH ((uint64_t)1 << 36)

static uint64_t choose_page(struct choices *choices, const struct ring_sample *sample)
{
    const uint64_t size = (uint64_t)getpagesize();
    return choose_byte(choices) % (sample->size / size) * size;
}

/* LMDB's fields lie at even offsets, and mostly near a page's two ends. */
static off_t choose_place(struct choices *choices, const struct ring_sample *sample)
{
    const uint64_t page = choose_page(choices, sample);
    return (off_t)(page + 2 * choose_number(choices) % (uint64_t)getpagesize());
}

static void edit(int fd, const struct ring_sample *sample, struct choices *choices)
{
    const uint8_t form = choose_byte(choices);
    const size_t width = (size_t)1 << form / 8 % 4;
    const off_t at = choose_place(choices, sample);
    uint64_t number = 0;
    switch (form % 8) {
    case 0:
    case 1:
    case 2:
        REQUIRE(pread(fd, &number, width, at) >= 0);
        __attribute__((fallthrough));
    case 3:
    case 4:
        number += choose_number(choices);
        REQUIRE(pwrite(fd, &number, width, at) == (ssize_t)width);
        break;
    case 5:
        REQUIRE(pread(fd, &number, width, choose_place(choices, sample)) >= 0);
        REQUIRE(pwrite(fd, &number, width, at) == (ssize_t)width);
        break;
    case 6: {
        /* The rest of another page, so that this one can keep its own number. */
        const off_t within = at % getpagesize();
        const uint8_t *from = sample->bytes + choose_page(choices, sample) + within;
        REQUIRE(pwrite(fd, from, (size_t)(getpagesize() - within), at) > 0);
        break;
    }
    default:
        REQUIRE(ftruncate(fd, at + (off_t)(choose_number(choices) % MOST_LENGTH)) == 0);
    }
}

static bool opens_as_stored(const struct ring_sample *sample, uint64_t version)
{
    mmb_ring *ring = ring_open_version(version);
    if (!ring)
        return false;
    mmb_ring_info info = MMB_RING_INFO_INIT;
    REQUIRE(mmb_ring_get_info(ring, &info) == MMB_OK && info.version <= sample->latest);
    REQUIRE(ring_digest(ring) == sample->digests[info.version]);
    mmb_ring_close(ring);
    return true;
}

struct lookup {
    MDB_txn *txn;
    MDB_dbi table;
};

static void compare_record(void *context, const mmb_ring_event *event)
{
    const struct lookup *lookup = context;
    uint8_t name[9] = {'v', [8] = (uint8_t)event->version};
    MDB_val key = {sizeof name, name};
    MDB_val value;
    REQUIRE(mdb_get(lookup->txn, lookup->table, &key, &value) == 0);
    REQUIRE(value.mv_size == event->record.size &&
            memcmp(value.mv_data, event->record.data, value.mv_size) == 0);
}

static void compare_with_liblmdb(void)
{
    struct lookup lookup;
    lookup.txn = ring_txn_begin(MDB_RDONLY, &lookup.table);
    REQUIRE(mmb_ring_history(ring_path(), compare_record, &lookup, NULL) == MMB_OK);
    ring_txn_end(lookup.txn);
}

static bool set_weight(uint32_t weight)
{
    const mmb_node node = {"b:11211", weight};
    mmb_error err;
    const mmb_status status =
        mmb_ring_change(ring_path(), MMB_RING_SET, &node, 1, NULL, NULL, &err);
    return ring_accepted(status, &err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct choices choices = {data, size};
    const struct ring_sample *sample = ring_sample_write(&choices, false);
    const int fd = open(ring_path(), O_RDWR | O_CLOEXEC);
    REQUIRE(fd >= 0);
    unsigned edits = 0;
    for (; edits < MOST_EDITS && choices.size > 0; edits++)
        edit(fd, sample, &choices);
    REQUIRE(close(fd) == 0);

    const uint64_t versions = ring_verify();
    const bool opens = opens_as_stored(sample, 0) && opens_as_stored(sample, 1);
    REQUIRE((edits > 0 || versions == sample->latest) && (opens || versions == 0));
    if (versions > 0)
        compare_with_liblmdb();

    /* Even a sound ring can have run out of commit numbers. */
    unsigned changes = 0;
    while (changes < CHANGES && set_weight(3 + changes))
        changes++;
    REQUIRE(edits > 0 || changes == CHANGES);
    if (versions > 0)
        REQUIRE(ring_verify() == versions + changes && opens_as_stored(sample, versions));
    return 0;
}
