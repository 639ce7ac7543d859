/* Changing a file in place, alone or beside another writer, and recovering one. */
#include "calls.h"
#include "scenarios.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* From format-spec/sharing.md. */
enum {
    STRIPES = 6,
    FIRST_STRIPE = 640,
    STRIPE_SIZE = 64,
    SLOT_MASK = INT32_MAX,
    EXCLUSIVE_BYTE = 0,
    PAUSE_REGION = 4 << 23,
};

#define FORGOTTEN_KEYS ((key_mask)0x00000000000000aa)

enum {
    CHUNK = 65536,
    LATER_STAGE_CHUNKS = 2,
    CHUNKS_AROUND_A_HOLE = 80,
    CHUNKS_SHORT_OF_A_PAGE = 511,
};

/* A slot that these tests never open enough writers to be given. */
static const uint32_t dead_slot = 1000;

static bool is_locked(int fd, off_t byte)
{
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
    REQUIRE(fcntl(fd, F_OFD_GETLK, &lock) == 0, "cannot test a lock");
    return lock.l_type != F_UNLCK;
}

static void require_free_stripes(void)
{
    call_hook *hook = calls_set_hook(NULL);
    const int fd = open(PATH, O_RDONLY);
    for (int i = 0; i < STRIPES; i++) {
        uint32_t lock;
        REQUIRE(pread(fd, &lock, sizeof lock, FIRST_STRIPE + i * STRIPE_SIZE) == sizeof lock,
                "cannot read a stripe");
        REQUIRE(lock == 0 || (lock & SLOT_MASK) == dead_slot, "a writer kept stripe %d", i);
    }
    close(fd);
    calls_set_hook(hook);
}

void require_nothing_held(void)
{
    require_free_stripes();
    call_hook *hook = calls_set_hook(NULL);
    const int fd = open(PATH, O_RDONLY);
    REQUIRE(!is_locked(fd, EXCLUSIVE_BYTE), "the exclusive or the shared lock was kept");
    REQUIRE(!is_locked(fd, PAUSE_REGION), "the writers were left paused");
    close(fd);
    calls_set_hook(hook);
}

static mmb_set *open_without_faults(void)
{
    call_hook *hook = calls_set_hook(NULL);
    mmb_set *set;
    MUST(open_with(PATH, MMB_OPEN_WRITE, &set));
    calls_set_hook(hook);
    return set;
}

static void abandoned_file(struct trial *trial)
{
    sealed_file(trial);
    mmb_set *set = open_without_faults();
    MUST(add_keys(set, trial->kind, NEW_KEYS));
    abandon(set, PATH);
    trial->keys = trial->former = OLD_KEYS | NEW_KEYS;
}

void rebooted_file(struct trial *trial)
{
    abandoned_file(trial);
    calls_boot++;
}

/* The copy is made beside the file, so that it cannot be given the same inode number. */
static void copied_file(struct trial *trial)
{
    abandoned_file(trial);
    const struct image image = image_of_path(PATH);
    image_save(image, OTHER_PATH);
    REQUIRE(rename(OTHER_PATH, PATH) == 0, "cannot rename");
    free(image.bytes);
}

/* The copy read the state and the table before a change, and the rest after it. */
static void restored_copy(struct trial *trial)
{
    const key_mask missed = KEY_BIT(1);
    sealed_file(trial);
    mmb_set *set = open_without_faults();
    const struct image before = image_of_path(PATH);
    MUST(add_keys(set, trial->kind, missed));
    const struct image copy = image_of_path(PATH);
    MUST(mmb_close(set, &err));

    for (size_t at = 0; at < 4096; at += SECTOR)
        copy_sector(copy, before, at);
    image_restore(copy, PATH);
    trial->keys = trial->former = OLD_KEYS | missed;
    free(before.bytes);
    free(copy.bytes);
}

static void empty_file(struct trial *trial)
{
    const mmb_params params = small_params(trial->kind);
    MUST(mmb_create(PATH, &params, &err));
}

/* The first stage has expired, and the second is past taking keys. */
static void two_stages(struct trial *trial)
{
    empty_file(trial);
    mmb_set *set = open_without_faults();
    MUST(add_keys(set, trial->kind, FORGOTTEN_KEYS));
    add_filler(set);
    current_quarter++;
    MUST(add_keys(set, trial->kind, OLD_KEYS));
    MUST(mmb_close(set, &err));
    current_quarter += QUARTERS_TO_FORGET - 1;
    trial->keys = trial->former = OLD_KEYS;
}

/* The next stage fits it exactly, so any cells that are left bring its keys back. */
static void expired_stage(struct trial *trial)
{
    small_chunks = LATER_STAGE_CHUNKS;
    two_stages(trial);
}

static void large_expired_stage(struct trial *trial)
{
    small_chunks = CHUNKS_AROUND_A_HOLE;
    trial->spares_reads = true;
    two_stages(trial);
}

/* The next stage's entries start in one page of the table, and end in another. The file is made
 * once, since a copy has holes and costs far less. */
static void stage_short_of_a_page(struct trial *trial)
{
    static struct image image;
    small_chunks = CHUNKS_SHORT_OF_A_PAGE;
    trial->spares_reads = true;
    if (!image.bytes) {
        empty_file(trial);
        mmb_set *set = open_without_faults();
        MUST(add_keys(set, trial->kind, OLD_KEYS));
        MUST(mmb_close(set, &err));
        current_quarter++;
        image = image_of_path(PATH);
        REQUIRE(image.size / CHUNK == CHUNKS_SHORT_OF_A_PAGE, "the stage has another size");
    }
    image_save(image, PATH);
    trial->keys = trial->former = OLD_KEYS;
}

static bool attempt_change(struct trial *trial, mmb_status status)
{
    REQUIRE(status != MMB_OK || !has_failed(trial, "fsync"), "a success after a failed sync");
    require_free_stripes();
    return attempt(trial, status);
}

/* Exactly the keys before err.index must have been applied. */
static void change(struct trial *trial, mmb_set *set, key_mask keys, bool add)
{
    const mmb_status status = (add ? add_keys : remove_keys)(set, trial->kind, keys);
    size_t applied = attempt_change(trial, status) ? (size_t)__builtin_popcountll(keys) : err.index;
    for (; applied > 0; applied--, keys &= keys - 1)
        trial->keys ^= keys & -keys;
    trial->former = trial->keys;
}

/* It carries on after a failure, as a caller may. `between` runs after each of its calls. */
static void write_with(struct trial *trial, uint32_t flags, void between(struct trial *trial))
{
    mmb_set *set;
    if (!attempt_open(trial, flags, &set))
        return;
    between(trial);
    change(trial, set, NEW_KEYS & UINT32_MAX, true);
    between(trial);
    attempt_change(trial, mmb_sync(set, &err));
    between(trial);
    change(trial, set, NEW_KEYS & ~trial->keys, true);
    between(trial);
    if (can_remove(trial->kind))
        change(trial, set, OLD_KEYS, false);
    between(trial);
    attempt_change(trial, mmb_sync(set, &err));
    between(trial);
    attempt_change(trial, mmb_close(set, &err));
}

static void look_at_locks(struct trial *trial)
{
    (void)trial;
    require_nothing_held();
}

static void write_shared(struct trial *trial)
{
    write_with(trial, MMB_OPEN_WRITE, look_at_locks);
}

/* The floors that this writer raised, or failed to, must go with the stage that had them. */
static void outlive_stage(struct trial *trial)
{
    mmb_set *set;
    if (!attempt_open(trial, MMB_OPEN_WRITE, &set))
        return;
    change(trial, set, NEW_KEYS, true);
    attempt_change(trial, mmb_sync(set, &err));
    current_quarter += QUARTERS_TO_FORGET;
    trial->keys = trial->former = 0;
    change(trial, set, KEY_BIT(0), true);
    attempt_change(trial, mmb_sync(set, &err));
    attempt_change(trial, mmb_close(set, &err));
}

static void try_joining(struct trial *trial)
{
    (void)trial;
    call_hook *hook = calls_set_hook(NULL);
    mmb_set *set;
    mmb_error first_error = err;
    REQUIRE(open_with(PATH, MMB_OPEN_WRITE, &set) == MMB_ERR_BUSY, "the writer lost its lock");
    err = first_error;
    calls_set_hook(hook);
}

static void write_exclusive(struct trial *trial)
{
    write_with(trial, MMB_OPEN_EXCLUSIVE, try_joining);
}

static mmb_set *neighbour;

/* Adds the highest key that nothing else uses. It may not wait, so any lock in its way fails it. */
static void let_neighbour_add(struct trial *trial)
{
    const key_mask key = KEY_BIT(KEYS - 1 - __builtin_clzll(~(trial->keys | OLD_KEYS | NEW_KEYS)));
    require_nothing_held();
    call_hook *hook = calls_set_hook(NULL);
    MUST(add_keys(neighbour, trial->kind, key));
    calls_set_hook(hook);
    trial->keys |= key;
    trial->former |= key;
}

static void close_neighbour(struct trial *trial)
{
    let_neighbour_add(trial);
    calls_set_hook(NULL);
    MUST(mmb_close(neighbour, &err));
}

static void write_beside_another(struct trial *trial)
{
    neighbour = open_without_faults();
    write_with(trial, MMB_OPEN_WRITE, let_neighbour_add);
    close_neighbour(trial);
    REQUIRE(verified_state(PATH) == MMB_SEALED, "the last writer did not seal the file");
}

static void take_over(struct trial *trial)
{
    mmb_set *set = open_without_faults();
    call_hook *hook = calls_set_hook(NULL);
    const int fd = open(PATH, O_WRONLY);
    REQUIRE(pwrite(fd, &dead_slot, sizeof dead_slot, FIRST_STRIPE + 3 * STRIPE_SIZE) > 0,
            "cannot write a stripe");
    close(fd);
    calls_set_hook(hook);

    change(trial, set, NEW_KEYS, true);
    calls_set_hook(NULL);
    if (!has_failed(trial, "fsync"))
        MUST(add_keys(set, trial->kind, NEW_KEYS & ~trial->keys));
    if (attempt_change(trial, mmb_close(set, &err)))
        trial->keys = trial->former = OLD_KEYS | NEW_KEYS;
}

/* However the merge ends, the writer that it paused must be able to go on. */
static void merge_live(struct trial *trial)
{
    const char *const inputs[] = {PATH};
    neighbour = open_without_faults();
    let_neighbour_add(trial);
    const bool merged = attempt(trial, mmb_merge(OTHER_PATH, inputs, 1, MMB_UNION, NULL, &err));
    calls_set_hook(NULL);
    REQUIRE(!merged || keys_in(OTHER_PATH, trial->kind) == trial->keys, "the merge is wrong");
    unlink(OTHER_PATH);
    close_neighbour(trial);
}

static void recover(struct trial *trial)
{
    mmb_set *set;
    if (attempt_open(trial, MMB_OPEN_WRITE, &set))
        attempt_change(trial, mmb_close(set, &err));
}

const struct scenario writer_scenarios[] = {
    {"write", sealed_file, write_shared},
    {"write-exclusive", sealed_file, write_exclusive},
    {"write-beside-another", sealed_file, write_beside_another},
    {"first-stage", empty_file, write_shared},
    {"reuse", expired_stage, write_shared},
    {"reuse-beside-another", expired_stage, write_beside_another},
    {"reuse-large", large_expired_stage, write_shared},
    {"outlive-stage", empty_file, outlive_stage},
    {"second-table-page", stage_short_of_a_page, write_shared},
    {"take-over", sealed_file, take_over},
    {"merge-live", sealed_file, merge_live},
    {"recover", abandoned_file, recover},
    {"recover-after-reboot", rebooted_file, recover},
    {"recover-copy", copied_file, recover},
    {"recover-restored-copy", restored_copy, recover},
    {0},
};
