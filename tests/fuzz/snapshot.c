#include "snapshot.h"

#include <unistd.h>

static void compare_stages(mmb_set *set, mmb_set *snapshot)
{
    mmb_stage before[MMB_MAX_STAGES] = {MMB_STAGE_INIT};
    mmb_stage after[MMB_MAX_STAGES] = {MMB_STAGE_INIT};
    size_t count;
    size_t copied;
    REQUIRE(mmb_get_stages(set, before, &count, NULL) == MMB_OK);
    REQUIRE(mmb_get_stages(snapshot, after, &copied, NULL) == MMB_OK && copied == count);
    for (size_t i = 0; i < count; i++) {
        REQUIRE(after[i].serial == before[i].serial && after[i].offset == before[i].offset);
        REQUIRE(after[i].bits == before[i].bits && after[i].bits_set == before[i].bits_set);
        REQUIRE(after[i].expiry_milliseconds == before[i].expiry_milliseconds);
    }
}

static void compare_answers(mmb_set *set, mmb_set *snapshot, mmb_key key)
{
    bool before = false;
    bool after = false;
    REQUIRE(mmb_has(set, key, &before, NULL) == mmb_has(snapshot, key, &after, NULL));
    REQUIRE(before == after);
}

void check_snapshot(mmb_set *set, const char *path, enum health health, mmb_key key)
{
    /* In memory, since every file that is published is synced. */
    char folder[] = "/dev/shm/mmbits-fuzz-XXXXXX";
    char output[sizeof folder + sizeof "/snapshot"];
    REQUIRE(mkdtemp(folder));
    snprintf(output, sizeof output, "%s/snapshot", folder);

    mmb_error err;
    mmb_set *snapshot = NULL;
    const mmb_status status = mmb_merge(output, &path, 1, MMB_UNION, NULL, &err);
    if (status == MMB_OK)
        REQUIRE(mmb_open(output, NULL, &snapshot, NULL) == MMB_OK && unlink(output) == 0);
    REQUIRE(rmdir(folder) == 0);
    if (status == MMB_ERR_ABANDONED || !succeeded(status, &err, health))
        return;

    mmb_state state;
    REQUIRE(mmb_verify(snapshot, NULL, NULL, &state, NULL) == MMB_OK && state == MMB_SEALED);
    if (health == CONSISTENT) {
        compare_stages(set, snapshot);
        compare_answers(set, snapshot, key);
    }
    REQUIRE(mmb_close(snapshot, NULL) == MMB_OK);
}
