/* Usage: full_disk FOLDER
 *
 * Fills the file system at FOLDER, which must be a scratch one of about 24 MiB, under sparse sets
 * that are larger than it. A store into a hole that has no room would end this with SIGBUS. */
#include "support.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define PATH "set.mmb"
#define RING_PATH "full.ring"
#define MIB ((off_t)1 << 20)
#define SET_SIZE (48 * MIB)

enum {
    VALUES = 256,
    BUILT_ONE_IN = 16,
};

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

static void make_subject(struct subject *subject, mmb_kind kind, bool grows)
{
    subject->params = params_of_size(kind, SET_SIZE);
    for (size_t i = 0; i < VALUES; i++) {
        subject->values[i] = (int64_t)(is_dense(kind) ? subject->params.span / VALUES * i : i);
        subject->acknowledged[i] = grows ? i < 2 : i % BUILT_ONE_IN == BUILT_ONE_IN - 1;
    }
    MUST(build(subject));

    const int fd = open(PATH, O_RDONLY);
    REQUIRE(posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED) == 0, "cannot drop the cached pages");
    close(fd);
}

/* Reading a hole takes room on tmpfs, so with none a query may fail. Returns whether none did. */
static bool ask(mmb_set *set, const struct subject *subject)
{
    bool answered = true;
    for (size_t i = 0; i < VALUES; i++) {
        bool found;
        if (succeeded(mmb_has_int(set, subject->values[i], &found, &err)))
            REQUIRE(found == subject->acknowledged[i], "a wrong answer for value %zu", i);
        else
            answered = false;
    }
    return answered;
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
    REQUIRE(ask(set, subject), "a query failed: %s", err.message);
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
        REQUIRE(ask(reader, &subject), "a query failed: %s", err.message);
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
    REQUIRE(argc == 2 && chdir(argv[1]) == 0 && statvfs(".", &disk) == 0, "full_disk FOLDER");
    REQUIRE(disk.f_blocks * disk.f_frsize < SET_SIZE, "%s is too large to fill", argv[1]);

    for (mmb_kind kind = MMB_BLOOM; mmb_kind_name(kind); kind++)
        for (const struct plan *plan = plans; plan < plans + COUNT_OF(plans); plan++)
            if (mmb_kind_has(kind, MMB_TRAIT_ADDS) && (is_dense(kind) || !plan->grows))
                run_plan(plan, kind);
    fill_under_ring(0);
    fill_under_ring(MIB);
    return 0;
}
