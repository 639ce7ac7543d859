/* Usage: full_disk FOLDER [tmpfs]
 *
 * Fills the file system at FOLDER, which must be a scratch one of about 24 MiB, under sparse sets
 * that are larger than it. A store into a hole that has no room would end this with SIGBUS.
 * `tmpfs` says that the files are on one, even if an overlay hides that. */
#include "support.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define PATH "set.mmb"
#define RING_PATH "full.ring"
#define MIB ((off_t)1 << 20)
#define SET_SIZE (48 * MIB)
#define STAGE_SIZE (12 * MIB) /* A stage is allocated whole when it is begun, so it has to fit. */

#define FIRST_KEYS ((key_mask)0x000f)
#define SECOND_KEYS ((key_mask)0x00f0)
#define THIRD_KEYS ((key_mask)0x0f00)
#define LATER_KEYS ((key_mask)0xf000)

enum {
    VALUES = 256,
    BUILT_ONE_IN = 16,
    STAGE_CHUNKS = 100, /* Enough for holes to be punched. */
};

static bool is_in_memory;

struct plan {
    const char *name;
    bool grows;      /* A dense kind starts short. Otherwise the adds fall in its holes. */
    bool bulk_reads; /* They leave large folios, which need room for all of their pages at once. */
    off_t room;
};

struct subject {
    mmb_params params;
    int64_t values[VALUES];
    bool acknowledged[VALUES];
};

static void occupy(const char *path, off_t most)
{
    const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    REQUIRE(fd >= 0, "cannot make %s", path);
    off_t size = 0;
    for (off_t piece = MIB; piece >= 1024; piece /= 2)
        while (size + piece <= most && posix_fallocate(fd, size, piece) == 0)
            size += piece;
    close(fd);
}

/* ext4 reuses blocks only after its journal has committed their release. */
static void release(const char *path)
{
    const int folder = open(".", O_RDONLY);
    REQUIRE(unlink(path) == 0 && syncfs(folder) == 0, "cannot remove %s", path);
    close(folder);
}

static void fill_disk(off_t room)
{
    occupy("room", room);
    occupy("ballast", SET_SIZE);
    release("room");
}

static mmb_status build(const struct subject *subject)
{
    mmb_builder *builder;
    const mmb_status status = mmb_build_start(PATH, &subject->params, NULL, &builder, &err);
    if (status != MMB_OK)
        return status;
    for (size_t i = 0; i < VALUES; i++)
        if (subject->acknowledged[i])
            MUST(mmb_build_add_ints(builder, &subject->values[i], 1, &err));
    return mmb_build_finish(builder, &err);
}

/* A build would size its stage to the keys. A snapshot keeps the size, and has holes. */
static void make_sparse_stage(const struct subject *subject)
{
    mmb_set *set;
    MUST(mmb_create(PATH, &subject->params, &err));
    MUST(open_with(PATH, MMB_OPEN_WRITE, &set));
    for (size_t i = 0; i < VALUES; i++)
        if (subject->acknowledged[i])
            MUST(mmb_add_int(set, subject->values[i], &err));
    MUST(mmb_close(set, &err));
    MUST(mmb_merge("snapshot.mmb", (const char *[]){PATH}, 1, MMB_UNION, NULL, &err));
    release(PATH);
    REQUIRE(rename("snapshot.mmb", PATH) == 0, "cannot rename");
}

static void make_subject(struct subject *subject, mmb_kind kind, bool grows)
{
    subject->params = params_of_size(kind, has_stages(kind) ? STAGE_SIZE : SET_SIZE);
    for (size_t i = 0; i < VALUES; i++) {
        subject->values[i] = (int64_t)(is_dense(kind) ? subject->params.span / VALUES * i : i);
        subject->acknowledged[i] = grows ? i < 2 : i % BUILT_ONE_IN == BUILT_ONE_IN - 1;
    }
    if (has_stages(kind))
        make_sparse_stage(subject);
    else
        MUST(build(subject));

    const int fd = open(PATH, O_RDONLY);
    REQUIRE(posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED) == 0, "cannot drop the cached pages");
    close(fd);
}

/* A query needs no room, even on tmpfs. */
static void ask(mmb_set *set, const struct subject *subject)
{
    for (size_t i = 0; i < VALUES; i++) {
        bool found;
        MUST(mmb_has_int(set, subject->values[i], &found, &err));
        REQUIRE(found == subject->acknowledged[i], "a wrong answer for value %zu", i);
    }
}

/* Returns the first value that was refused, or VALUES. */
static size_t add_all(mmb_set *set, struct subject *subject)
{
    size_t refused = VALUES;
    for (size_t i = 0; i < VALUES; i++) {
        if (succeeded(mmb_add_int(set, subject->values[i], &err)))
            subject->acknowledged[i] = true;
        else if (refused == VALUES)
            refused = i;
    }
    return refused;
}

static void check_with_room_again(struct subject *subject, size_t refused)
{
    mmb_set *set;
    verified_state(PATH);
    MUST(open_with(PATH, MMB_OPEN_WRITE, &set));
    MUST(mmb_add_int(set, subject->values[refused], &err));
    subject->acknowledged[refused] = true;
    ask(set, subject);
    MUST(mmb_close(set, &err));
    REQUIRE(verified_state(PATH) == MMB_SEALED, "the file is not sealed");
}

/* Opening needs room too. If it is refused, the disk fills just after the writer has come in. */
static mmb_set *open_on_full_disk(off_t room)
{
    mmb_set *set;
    if (succeeded(open_with(PATH, MMB_OPEN_WRITE, &set)))
        return set;
    release("ballast");
    MUST(open_with(PATH, MMB_OPEN_WRITE, &set));
    fill_disk(room);
    return set;
}

static void run_plan(const struct plan *plan, mmb_kind kind)
{
    DESCRIBE("%s, %s", mmb_kind_name(kind), plan->name);
    struct subject subject;
    make_subject(&subject, kind, plan->grows);

    mmb_set *reader;
    MUST(open_with(PATH, plan->bulk_reads ? MMB_OPEN_BULK : 0, &reader));
    if (plan->bulk_reads)
        ask(reader, &subject);
    fill_disk(plan->room);
    if (plan->room == 0)
        REQUIRE(!succeeded(build(&subject)) && err.system_error == ENOSPC, "a build found room");

    mmb_set *writer = open_on_full_disk(plan->room);
    const size_t refused = add_all(writer, &subject);
    REQUIRE(refused < VALUES, "the disk never filled");
    ask(reader, &subject);
    succeeded(mmb_sync(writer, &err));
    succeeded(mmb_close(writer, &err));
    MUST(mmb_close(reader, &err));

    release("ballast");
    check_with_room_again(&subject, refused);
    release(PATH);
}

static blkcnt_t blocks_in_use(void)
{
    struct stat status;
    REQUIRE(stat(PATH, &status) == 0, "cannot find " PATH);
    return status.st_blocks;
}

static void require_keys(mmb_set *set, mmb_kind kind, key_mask expected)
{
    key_mask keys;
    MUST(find_keys(set, kind, &keys));
    REQUIRE(keys == expected, "keys were lost, or came back");
}

static void require_refusal(mmb_set *writer, mmb_kind kind, key_mask keys)
{
    REQUIRE(!succeeded(add_keys(writer, kind, LATER_KEYS)) && err.system_error == ENOSPC,
            "a stage found room");
    require_keys(writer, kind, keys);
    succeeded(mmb_sync(writer, &err));
}

static void go_on_with_room_again(mmb_set *writer, mmb_kind kind, key_mask keys)
{
    release("ballast");
    MUST(add_keys(writer, kind, LATER_KEYS));
    MUST(mmb_close(writer, &err));
    REQUIRE(verified_state(PATH) == MMB_SEALED, "the file is not sealed");
    REQUIRE(keys_in(PATH, kind) == (keys | LATER_KEYS), "keys were lost, or came back");
    release(PATH);
}

/* A stage that was built is full, and the next is as large as the capacity asks. */
static void fill_before_growth(off_t room)
{
    DESCRIBE("growing, %zu bytes of room for a stage", (size_t)room);
    mmb_set *writer;
    const mmb_params params = params_of_size(MMB_GROWING, STAGE_SIZE);
    MUST(build_keys(PATH, &params, FIRST_KEYS, 1));
    MUST(open_with(PATH, MMB_OPEN_WRITE, &writer));
    fill_disk(room);
    require_refusal(writer, MMB_GROWING, FIRST_KEYS);
    go_on_with_room_again(writer, MMB_GROWING, FIRST_KEYS);
}

/* One writer fills a large stage. Another punches it out, and something else takes the room. The
 * first has then allocated, read and changed chunks that are holes. Reading one takes room on
 * tmpfs, so there none may be punched. */
static void fill_after_punching(off_t room)
{
    DESCRIBE("window, %zu bytes of room after a hole is punched", (size_t)room);
    mmb_set *writer;
    mmb_set *other;
    small_chunks = STAGE_CHUNKS;
    const mmb_params params = small_params(MMB_WINDOW);
    MUST(mmb_create(PATH, &params, &err));
    MUST(open_with(PATH, MMB_OPEN_WRITE, &writer));
    MUST(open_with(PATH, MMB_OPEN_WRITE, &other));
    MUST(add_keys(writer, MMB_WINDOW, FIRST_KEYS));
    add_filler(writer);
    current_quarter++;
    MUST(add_keys(other, MMB_WINDOW, SECOND_KEYS));

    const blkcnt_t blocks = blocks_in_use();
    current_quarter += QUARTERS_TO_FORGET - 1;
    MUST(add_keys(other, MMB_WINDOW, THIRD_KEYS));
    REQUIRE(is_in_memory || blocks_in_use() < blocks, "no hole was punched");
    fill_disk(room);
    MUST(mmb_sync(writer, &err));
    MUST(mmb_close(other, &err));
    require_keys(writer, MMB_WINDOW, SECOND_KEYS | THIRD_KEYS);

    /* Every stage expires, so the next is a large one again. On tmpfs it still has its room. */
    current_quarter += QUARTERS_TO_FORGET;
    if (is_in_memory)
        MUST(add_keys(writer, MMB_WINDOW, LATER_KEYS));
    else
        require_refusal(writer, MMB_WINDOW, 0);
    go_on_with_room_again(writer, MMB_WINDOW, 0);
}

static void require_ring_version(uint64_t version)
{
    mmb_ring *ring;
    mmb_ring_info info = MMB_RING_INFO_INIT;
    MUST(mmb_ring_history(RING_PATH, NULL, NULL, &err));
    MUST(mmb_ring_open(RING_PATH, NULL, &ring, &err));
    mmb_ring_get_info(ring, &info);
    REQUIRE(info.version == version && info.total_weight == version, "the ring is another");
    mmb_ring_close(ring);
}

static mmb_status add_node(uint64_t version)
{
    char name[24];
    snprintf(name, sizeof name, "%zu", (size_t)version);
    return mmb_ring_change(RING_PATH, MMB_RING_ADD, &(mmb_node){name, 1}, 1, NULL, NULL, &err);
}

static void fill_under_ring(off_t room)
{
    DESCRIBE("ring, %zu bytes of room", (size_t)room);
    const mmb_node first = {"first", 1};
    MUST(mmb_ring_create(RING_PATH, NULL, &first, 1, &err));
    fill_disk(room);

    uint64_t version = 1;
    while (succeeded(add_node(version + 1)))
        version++;
    REQUIRE(err.system_error == ENOSPC, "a change blamed something else: %s", err.message);
    require_ring_version(version);
    if (room == 0)
        REQUIRE(!succeeded(mmb_ring_create("other", NULL, &first, 1, &err)) &&
                    access("other", F_OK) != 0,
                "a new ring found room");

    release("ballast");
    MUST(add_node(++version));
    require_ring_version(version);
    release(RING_PATH);
}

int main(int argc, char **argv)
{
    static const struct plan plans[] = {
        {"holes, no room", false, false, 0},
        {"holes, some room", false, false, 5 * MIB},
        {"holes after bulk reads, no room", false, true, 0},
        {"holes after bulk reads, a little room", false, true, MIB / 2},
        {"holes after bulk reads, some room", false, true, 5 * MIB},
        {"growth, no room", true, false, 0},
        {"growth after bulk reads, some room", true, true, 5 * MIB},
    };
    DESCRIBE("usage");
    struct statvfs disk;
    is_in_memory = argc == 3;
    REQUIRE(argc >= 2 && chdir(argv[1]) == 0 && statvfs(".", &disk) == 0,
            "full_disk FOLDER [tmpfs]");
    REQUIRE(disk.f_blocks * disk.f_frsize < SET_SIZE, "%s is too large to fill", argv[1]);

    for (mmb_kind kind = MMB_BLOOM; mmb_kind_name(kind); kind++)
        for (const struct plan *plan = plans; plan < plans + COUNT_OF(plans); plan++)
            if (mmb_kind_has(kind, MMB_TRAIT_ADDS) && (is_dense(kind) || !plan->grows))
                run_plan(plan, kind);
    for (off_t room = 0; room <= MIB; room += MIB) {
        fill_before_growth(room);
        fill_after_punching(room);
        fill_under_ring(room);
    }
    return 0;
}
