#include "reboot.h"

#include "calls.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SECOND_LOSS_ONE_IN = 32,
    NEXT_STAGE_ONE_IN = 4,
};

unsigned long files_checked[2];
bool reboots_go_unnoticed;

static void check_crashes(struct recording *recording, mmb_kind kind, unsigned losses);

static bool keeps(struct promise promise, mmb_kind kind, key_mask keys, mmb_state state)
{
    return promise.exists && bounds_allow(promise.keys, kind, keys) &&
           (!promise.sealed || state == MMB_SEALED);
}

static key_mask promised_keys_in(const char *path, mmb_kind kind, const struct crash *crash,
                                 mmb_state state)
{
    const key_mask keys = keys_in(path, kind);
    const struct bounds bounds = crash->promise.keys;
    if (keeps(crash->promise, kind, keys, state) || keeps(crash->former, kind, keys, state))
        return keys;
    REQUIRE(!bounds_allow(bounds, kind, keys), "the file is not sealed");
    fail("the keys are %016" PRIx64 ", not from %016" PRIx64 " to %016" PRIx64, keys, bounds.least,
         bounds.most);
}

static void check_flatten(const char *path, mmb_state state, key_mask keys)
{
    const mmb_status status = mmb_flatten("flat.mmb", path, NULL, &err);
    if (state == MMB_SEALED) {
        MUST(status);
        REQUIRE(keys_in("flat.mmb", MMB_BLOOM) == keys, "flattening changed the keys");
    } else {
        REQUIRE(status == MMB_ERR_ABANDONED && strstr(err.message, path),
                "flattened before its recovery");
    }
    REQUIRE((unlink("flat.mmb") == 0) == (status == MMB_OK), "a refused flatten left a file");
}

static int record_recovery(const struct call *call)
{
    record_changes(current_recording);
    if (is_call(call, "fsync"))
        record_sync(current_recording, call->fd);
    return CALL_PROCEEDS;
}

/* A session that recovers the file, adds to it, raises its floors and seals it. The keys that were
 * found after the first loss are on the disk, so the second may take none of them. */
static void recover_and_lose_power(const char *path, mmb_kind kind, struct bounds found)
{
    const unsigned key = random_below(KEYS / 2);
    const key_mask added = KEY_BIT(key) | KEY_BIT(key + KEYS / 2);
    struct recording recording = {.disk = disk_new(path), .promise = {true, false, found}};
    current_recording = &recording;
    calls_set_hook(record_recovery);

    mmb_set *set;
    recording.syncs = SYNCS("open-folder", "reopen");
    MUST(open_with(path, MMB_OPEN_WRITE, &set));
    recording.promise.keys.most |= added;
    recording.syncs = SYNCS("grow", "grow");
    MUST(add_keys(set, kind, added));
    recording.syncs = SYNCS("sync");
    MUST(mmb_sync(set, &err));
    recording.promise.keys.least |= added;
    recording.syncs = SYNCS("seal-cells", "seal-table", "seal-state");
    MUST(mmb_close(set, &err));
    recording.promise.sealed = true;

    calls_set_hook(NULL);
    current_recording = NULL;
    record_return(&recording);
    check_crashes(&recording, kind, 2);
    disk_free(recording.disk);
}

/* The loss may have kept a stage's record, and the entries that said to clear its chunks. So the
 * session that recovers a window filter begins another stage, which must leave that one alone. */
static void recover_in_next_quarter(const char *path, const struct crash *crash, key_mask keys)
{
    mmb_set *set;
    current_quarter++;
    MUST(open_with(path, MMB_OPEN_WRITE, &set));
    add_filler(set);
    MUST(mmb_close(set, &err));
    REQUIRE(verified_state(path) == MMB_SEALED, "the file is not sealed");

    const key_mask most = crash->promise.keys.most | crash->former.keys.most;
    const struct bounds bounds = {keys & ~crash->expiring, most};
    REQUIRE(bounds_allow(bounds, MMB_WINDOW, keys_in(path, MMB_WINDOW)),
            "the next stage lost keys, or brought some back");
}

/* In a new inode, the file would pass for a copy, whatever the library made of the boot id. */
static void put_in_place(const struct crash *crash, const char *path, ino_t inode)
{
    struct stat status;
    image_save(crash->image, path);
    REQUIRE(stat(path, &status) == 0, "cannot find %s", path);
    calls_disguise = (struct calls_disguise){status.st_ino, inode};
}

static void check_crash(const struct crash *crash, mmb_kind kind, unsigned losses)
{
    files_checked[losses - 1]++;
    current_quarter = crash->quarter;
    if (!crash->image.bytes) {
        REQUIRE(!crash->promise.exists || !crash->former.exists, "the file is gone");
        return;
    }

    const char *path = losses == 1 ? "after-one-loss.mmb" : "after-two-losses.mmb";
    put_in_place(crash, path, losses == 1 ? crash->inode : calls_disguise.shown);
    const mmb_state state = verified_state(path);
    const key_mask keys = promised_keys_in(path, kind, crash, state);
    REQUIRE(state != MMB_LIVE, "the file has a writer");
    if (kind == MMB_COUNTING)
        check_flatten(path, state, keys);

    /* Recovery may uncover unsynced keys, in a chunk whose entry still said that it was empty. */
    const bool goes_on = losses == 1 && state == MMB_ABANDONED && !dropped_sync;
    if (goes_on && !is_large() && random_below(SECOND_LOSS_ONE_IN) == 0) {
        const key_mask most = crash->promise.keys.most | crash->former.keys.most;
        recover_and_lose_power(path, kind, (struct bounds){keys, most});
    } else if (goes_on && kind == MMB_WINDOW && random_below(NEXT_STAGE_ONE_IN) == 0) {
        recover_in_next_quarter(path, crash, keys);
    } else {
        repair(path);
        REQUIRE(!(keys & ~promised_keys_in(path, kind, crash, MMB_SEALED)), "recovery lost keys");
    }
}

static void check_crashes(struct recording *recording, mmb_kind kind, unsigned losses)
{
    const size_t end = strlen(situation);
    snprintf(situation + end, sizeof situation - end, ", after a power loss");
    calls_boot += !reboots_go_unnoticed;
    for (size_t i = 0; i < recording->crash_count; i++) {
        check_crash(&recording->crashes[i], kind, losses);
        free(recording->crashes[i].image.bytes);
    }
    recording->crash_count = 0;
    calls_boot -= !reboots_go_unnoticed;
    situation[end] = '\0';
}

void reboot_into_crashes(struct recording *recording, mmb_kind kind)
{
    calls_set_hook(NULL);
    current_recording = NULL;
    const unsigned quarter = current_quarter;
    check_crashes(recording, kind, 1);
    current_quarter = quarter;
    calls_disguise = (struct calls_disguise){0};
}
