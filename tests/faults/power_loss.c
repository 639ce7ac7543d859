/* Usage: power_loss KIND HISTORIES [SYNC_TO_DROP]
 *
 * Runs seeded histories in the current folder. Whenever the disk or the library's promises change,
 * it draws files that a power loss could leave, and checks them in a later boot. */
#include "calls.h"
#include "disk.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PATH "set.mmb"

enum {
    STEPS = 24,
    CRASHES_PER_CHANGE = 3,
    MOST_CRASHES = 256,
    SECOND_LOSS_ONE_IN = 8,
    WRITERS = 2,
};

struct promise {
    bool exists;
    key_mask least; /* Synced, and not removed since. */
    key_mask most;  /* Present at some time since the last sync. */
};

/* A file keeps one of two promises, which differ while it is being replaced. */
struct crash {
    struct image image;
    struct promise promise;
    struct promise former;
};

/* A hook runs under the library's mutexes, so its crashes wait here until the call returns. */
struct recording {
    struct disk *disk;
    struct promise promise;
    struct promise former;
    bool replacing;
    const char *file_sync; /* What the next sync of a file is for. */
    const char *folder_sync;
    struct crash crashes[MOST_CRASHES];
    size_t crash_count;
};

struct history {
    struct recording recording;
    mmb_set *writers[WRITERS];
    size_t writer_count;
    unsigned counts[KEYS];
    unsigned reach; /* Keys lie below this. It rises, so that exact kinds grow in several steps. */
};

static mmb_kind kind;
static const char *dropped_sync = "";
static struct recording *current;
static unsigned long checked[2]; /* After one power loss, and after two. */

static void draw_crashes(struct recording *recording, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        REQUIRE(recording->crash_count < MOST_CRASHES, "too many crashes in one call");
        recording->crashes[recording->crash_count++] =
            (struct crash){disk_crash(recording->disk), recording->promise,
                           recording->replacing ? recording->former : recording->promise};
    }
}

static int record_call(const struct call *call)
{
    if (disk_observe(current->disk))
        draw_crashes(current, CRASHES_PER_CHANGE);
    if (strcmp(call->name, "fsync") != 0)
        return CALL_PROCEEDS;

    const char *purpose = is_folder(call->fd) ? current->folder_sync : current->file_sync;
    if (strcmp(purpose, dropped_sync) != 0)
        disk_sync(current->disk, call->fd);
    if (strcmp(purpose, "seal") == 0)
        current->file_sync = "sealed";
    return CALL_PROCEEDS;
}

static void record(struct recording *recording, const char *file_sync, const char *folder_sync)
{
    recording->file_sync = file_sync;
    recording->folder_sync = folder_sync;
    current = recording;
    calls_set_hook(record_call);
}

static bool keeps(struct promise promise, key_mask keys)
{
    return promise.exists && !(promise.least & ~keys) &&
           (!is_exact(kind) || !(keys & ~promise.most));
}

static void check_flatten(const char *path, mmb_state state, key_mask keys)
{
    const mmb_status status = mmb_flatten("flat.mmb", path, NULL, &err);
    if (state == MMB_SEALED) {
        MUST(status);
        REQUIRE(keys_in("flat.mmb", MMB_BLOOM) == keys, "flattening changed the keys");
    } else {
        REQUIRE(status != MMB_OK && strstr(err.message, path), "flattened before its recovery");
    }
    REQUIRE((unlink("flat.mmb") == 0) == (status == MMB_OK), "a refused flatten left a file");
}

static void check_crashes(struct recording *recording, unsigned losses);

static void repair_and_lose_power(const char *path, const struct crash *crash)
{
    struct recording recording = {.disk = disk_new(path),
                                  .promise = crash->promise,
                                  .former = crash->former,
                                  .replacing = true};
    record(&recording, "recover", "recover");
    repair(path);
    check_crashes(&recording, 2);
    disk_free(recording.disk);
}

static key_mask promised_keys_in(const char *path, const struct crash *crash)
{
    const key_mask keys = keys_in(path, kind);
    REQUIRE(keeps(crash->promise, keys) || keeps(crash->former, keys),
            "the keys are %016" PRIx64 ", not from %016" PRIx64 " to %016" PRIx64, keys,
            crash->promise.least, crash->promise.most);
    return keys;
}

static void check_crash(const struct crash *crash, unsigned losses)
{
    checked[losses - 1]++;
    if (!crash->image.bytes) {
        REQUIRE(!crash->promise.exists || !crash->former.exists, "the file is gone");
        return;
    }

    const char *path = losses == 1 ? "after-one-loss.mmb" : "after-two-losses.mmb";
    image_save(crash->image, path);
    const mmb_state state = verified_state(path);
    const key_mask keys = promised_keys_in(path, crash);
    REQUIRE(state != MMB_LIVE, "the file has a writer");
    if (kind == MMB_COUNTING)
        check_flatten(path, state, keys);

    if (losses == 1 && state == MMB_ABANDONED && random_below(SECOND_LOSS_ONE_IN) == 0)
        repair_and_lose_power(path, crash);
    else
        repair(path);

    /* Recovery may uncover unsynced keys, in a chunk whose entry still said that it was empty. */
    REQUIRE(!(keys & ~promised_keys_in(path, crash)), "recovery lost keys");
}

/* Ends a recording, and reboots into each of its crashes. */
static void check_crashes(struct recording *recording, unsigned losses)
{
    calls_set_hook(NULL);
    disk_observe(recording->disk);
    draw_crashes(recording, 1);

    const size_t end = strlen(situation);
    snprintf(situation + end, sizeof situation - end, ", after a power loss");
    calls_boot++;
    for (size_t i = 0; i < recording->crash_count; i++) {
        check_crash(&recording->crashes[i], losses);
        free(recording->crashes[i].image.bytes);
    }
    recording->crash_count = 0;
    calls_boot--;
    situation[end] = '\0';
}

static void acknowledge(struct history *history)
{
    key_mask keys = 0;
    for (unsigned key = 0; key < KEYS; key++)
        keys |= history->counts[key] ? KEY_BIT(key) : 0;
    history->recording.promise = (struct promise){true, keys, keys};
    history->recording.replacing = false;
}

static mmb_set *any_writer(const struct history *history)
{
    return history->writers[random_below(history->writer_count)];
}

static void open_writer(struct history *history)
{
    record(&history->recording, "open", "open-folder");
    MUST(open_with(PATH, MMB_OPEN_WRITE, &history->writers[history->writer_count++]));
}

static void close_writer(struct history *history)
{
    record(&history->recording, history->writer_count == 1 ? "seal" : "leave", "close");
    MUST(mmb_close(history->writers[--history->writer_count], &err));
    acknowledge(history);
}

static void sync_writer(struct history *history)
{
    record(&history->recording, "sync", "sync");
    MUST(mmb_sync(any_writer(history), &err));
    acknowledge(history);
}

static void add_keys(struct history *history)
{
    history->reach += random_below(KEYS / 3);
    if (history->reach > KEYS)
        history->reach = KEYS;

    /* No counter is taken to where it would stick. */
    const unsigned most = kind == MMB_COUNTING || kind == MMB_TALLY ? 2 : 1;
    key_mask keys = 0;
    for (int i = 0; i < 4; i++) {
        const unsigned key = random_below(history->reach);
        if (history->counts[key] < most && !(keys & KEY_BIT(key))) {
            history->counts[key]++;
            keys |= KEY_BIT(key);
        }
    }

    int64_t values[KEYS];
    const size_t count = values_of(kind, keys, values);
    history->recording.promise.most |= keys;
    record(&history->recording, "grow", "grow");
    MUST(mmb_add_ints(any_writer(history), values, count, &err));
}

static void remove_keys(struct history *history)
{
    key_mask keys = 0;
    for (unsigned key = 0; key < KEYS; key++) {
        if (history->counts[key] == 0 || random_below(2))
            continue;
        keys |= KEY_BIT(key);
        if (--history->counts[key] == 0)
            history->recording.promise.least &= ~KEY_BIT(key);
    }

    int64_t values[KEYS];
    const size_t count = values_of(kind, keys, values);
    record(&history->recording, "remove", "remove");
    MUST(mmb_remove_ints(any_writer(history), values, count, NULL, &err));
}

static void begin_replacing(struct history *history, key_mask keys)
{
    struct recording *recording = &history->recording;
    recording->former = recording->promise;
    recording->promise = (struct promise){true, keys, keys};
    recording->replacing = true;
    for (unsigned key = 0; key < KEYS; key++)
        history->counts[key] = keys >> key & 1;
    history->reach = KEYS / 8;
    record(recording, "publish", "publish-folder");
}

static void create(struct history *history)
{
    const mmb_params params = small_params(kind);
    begin_replacing(history, 0);
    MUST(mmb_create(PATH, &params, &err));
    acknowledge(history);
}

static void build_at(struct history *history, const char *path)
{
    const mmb_params params = small_params(kind);
    const key_mask keys = 1 + random_below(KEY_BIT(KEYS / 4));
    begin_replacing(history, keys);
    MUST(build_keys(path, &params, keys, 1));
}

static void rebuild(struct history *history)
{
    build_at(history, PATH);
    acknowledge(history);
}

/* mv syncs nothing, so it falls to the first writer to make the name last. */
static void move_into_place(struct history *history)
{
    build_at(history, "next.mmb");
    REQUIRE(rename("next.mmb", PATH) == 0, "cannot rename");
    open_writer(history);
    sync_writer(history);
}

typedef void step(struct history *history);

static step *any_step(const struct history *history)
{
    static step *const closed[] = {open_writer, open_writer, rebuild, move_into_place};
    static step *const open[] = {add_keys,    add_keys,     add_keys,     add_keys,   remove_keys,
                                 sync_writer, close_writer, close_writer, open_writer};
    if (history->writer_count == 0)
        return closed[random_below(COUNT_OF(closed))];
    step *chosen = open[random_below(COUNT_OF(open))];
    if (chosen == open_writer && history->writer_count == WRITERS)
        return sync_writer;
    return chosen == remove_keys && kind == MMB_BLOOM ? add_keys : chosen;
}

static void run_history(unsigned long seed)
{
    seed_random(seed << 8 | kind);
    unlink(PATH);
    struct history history = {.recording.disk = disk_new(PATH)};
    for (unsigned i = 0; i < STEPS || history.writer_count > 0; i++) {
        DESCRIBE("%s, seed %lu, step %u", mmb_kind_name(kind), seed, i);
        if (i == 0)
            create(&history);
        else
            (i < STEPS ? any_step(&history) : close_writer)(&history);
        check_crashes(&history.recording, 1);
    }
    disk_free(history.recording.disk);
}

int main(int argc, char **argv)
{
    DESCRIBE("usage");
    REQUIRE(argc == 3 || argc == 4, "power_loss KIND HISTORIES [SYNC_TO_DROP]");
    kind = kind_named(argv[1]);
    if (argc == 4)
        dropped_sync = argv[3];

    const unsigned long histories = strtoul(argv[2], NULL, 10);
    for (unsigned long seed = 1; seed <= histories; seed++)
        run_history(seed);
    REQUIRE(checked[1] > 0, "no recovery was interrupted");
    printf("%lu files after one power loss, %lu after two\n", checked[0], checked[1]);
    return 0;
}
