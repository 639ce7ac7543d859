/* Usage: lasting_damage KIND FINDER [drop]
 *
 * Zeroes a key of an open file, and checks that no power loss can make the file look sound again.
 * After one the running count proves nothing, so the evidence has to be in the chunk table. FINDER
 * says how it gets there, and `drop` makes the disk ignore the last sync, as a control. */
#include "calls.h"
#include "disk.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PATH "set.mmb"

enum {
    CRASHES = 32,
    PAYLOAD = 4096, /* Where that of a small set starts. */
};

static mmb_kind kind;
static struct disk *disk;
static unsigned syncs_to_keep = UINT32_MAX;
static bool drops_last_sync;

static int record(const struct call *call)
{
    disk_observe(disk);
    if (strcmp(call->name, "fsync") == 0 && syncs_to_keep > 0) {
        syncs_to_keep--;
        disk_sync(disk, call->fd);
    }
    return CALL_PROCEEDS;
}

static void expect_syncs(unsigned count)
{
    syncs_to_keep = count - drops_last_sync;
}

/* As a failing disk would, so the zero is durable and nothing else becomes so. */
static void zero_a_byte(void)
{
    const struct image image = image_of_path(PATH);
    size_t at = PAYLOAD;
    while (at < image.size && image.bytes[at] == 0)
        at++;
    const int fd = open(PATH, O_WRONLY);
    REQUIRE(pwrite(fd, "", 1, (off_t)at) == 1, "cannot damage the file");
    close(fd);
    free(image.bytes);

    const struct disk_file *file = disk->names[0];
    for (size_t i = 0; i < file->version_count; i++)
        if (at < file->versions[i].size)
            file->versions[i].bytes[at] = 0;
}

/* The first sync raises the floor, and the second takes it to the disk. */
static void find_by_floor(mmb_set *writer)
{
    MUST(mmb_sync(writer, &err));
    expect_syncs(1);
    MUST(mmb_sync(writer, &err));
    calls_set_hook(NULL);
    abandon(writer, PATH);
    zero_a_byte();
}

static void find_in_sealing(mmb_set *writer)
{
    zero_a_byte();
    expect_syncs(2);
    REQUIRE(mmb_close(writer, &err) == MMB_ERR_DAMAGED, "a damaged file was sealed");
}

static void find_in_recovery(mmb_set *writer)
{
    calls_set_hook(NULL);
    abandon(writer, PATH);
    zero_a_byte();
    expect_syncs(1);
    calls_set_hook(record);
    REQUIRE(open_with(PATH, MMB_OPEN_WRITE, &writer) == MMB_ERR_DAMAGED,
            "a damaged file was recovered");
}

static void require_damage(const char *path)
{
    mmb_set *set;
    mmb_state state;
    MUST(open_with(path, 0, &set));
    REQUIRE(mmb_verify(set, NULL, NULL, &state, &err) == MMB_ERR_DAMAGED, "the file looks sound");
    MUST(mmb_close(set, &err));
    REQUIRE(open_with(path, MMB_OPEN_WRITE, &set) == MMB_ERR_DAMAGED, "a writer accepts the file");
}

int main(int argc, char **argv)
{
    DESCRIBE("usage");
    REQUIRE(argc == 3 || argc == 4, "lasting_damage KIND floor|sealing|recovery [drop]");
    kind = kind_named(argv[1]);
    drops_last_sync = argc == 4;

    DESCRIBE("%s, %s", argv[1], argv[2]);
    const mmb_params params = small_params(kind);
    mmb_set *writer;
    MUST(mmb_create(PATH, &params, &err));
    disk = disk_new(PATH);
    calls_set_hook(record);
    MUST(open_with(PATH, MMB_OPEN_WRITE, &writer));
    MUST(add_keys(writer, kind, UINT64_MAX));
    if (strcmp(argv[2], "floor") == 0)
        find_by_floor(writer);
    else if (strcmp(argv[2], "sealing") == 0)
        find_in_sealing(writer);
    else
        find_in_recovery(writer);
    calls_set_hook(NULL);
    disk_observe(disk);

    DESCRIBE("%s, %s, after a power loss", argv[1], argv[2]);
    calls_boot++;
    for (int i = 0; i < CRASHES; i++) {
        ino_t inode;
        const struct image image = disk_crash(disk, &inode);
        image_restore(image, PATH);
        require_damage(PATH);
        free(image.bytes);
    }
    disk_free(disk);
    return 0;
}
