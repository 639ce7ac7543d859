/* Usage: power_loss KIND CHUNKS HISTORIES [SYNC_TO_DROP|boot-id]
 *
 * Runs seeded histories of one path in the current folder, and checks what a power loss at any
 * moment could leave. Up to two writers change the file, act during each other's syncs, and are
 * sometimes killed, which leaves their unsynced pages to the next. A large file has one short
 * history, in which a stage is begun, followed, and then cleared and used again. */
#include "calls.h"
#include "reboot.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PATH "set.mmb"

enum {
    STEPS = 24,
    WRITERS = 2,
    KILL_ONE_IN = 8,
};

static struct history {
    struct recording recording;
    struct workload workload;
    mmb_set *writers[WRITERS];
    size_t writer_count;
    bool staying;
    bool abandoned;
    bool falling;

    struct bounds syncing; /* What the call under way will have made durable. */
    mmb_set *bystander;    /* A writer that may act during that call's syncs. */
    bool disk_is_full;
    bool doomed;          /* The writers will be killed before the next step. */
    struct image at_kill; /* Once that has happened, nothing that they do counts. */
} history;

static mmb_kind kind;
static unsigned long interleavings;
static unsigned long kills;
static unsigned long holes_punched;

static bool killed(void)
{
    return history.at_kill.bytes != NULL;
}

static void kill_writers(void)
{
    record_changes(&history.recording);
    history.at_kill = image_of_path(PATH);
    kills++;
}

static void pass_time(unsigned quarters)
{
    struct recording *recording = &history.recording;
    const key_mask forgotten = pass_quarters(&history.workload, quarters);
    recording->promise.keys = bounds_without(recording->promise.keys, forgotten);
    history.syncing = bounds_without(history.syncing, forgotten);
    recording->expiring = keys_expiring(&history.workload, 1);
}

/* The promises widen before the change begins. */
static void change(mmb_set *writer, bool add)
{
    struct recording *recording = &history.recording;
    /* Time stands still within an add, so that it is known which stage has its keys. */
    if (kind == MMB_WINDOW && !is_large() && !history.workload.busy && !recording->replacing)
        pass_time(any_quarters());
    const key_mask keys = (add ? choose_keys_to_add : choose_keys_to_remove)(&history.workload);
    const struct bounds after = workload_bounds(&history.workload);
    if (add) {
        recording->promise.keys.most |= keys;
        history.syncing.most |= keys;
    } else {
        recording->promise.keys.least &= after.least;
        history.syncing.least &= after.least;
    }

    const char *const *outer_syncs = recording->syncs;
    const char *fall = history.falling ? "fall-again" : "fall";
    recording->syncs = add ? SYNCS("grow", "grow") : SYNCS(fall);
    history.falling |= !add && keys;
    history.workload.busy |= keys;
    MUST((add ? add_keys : remove_keys)(writer, kind, keys));
    history.workload.busy &= ~keys;
    recording->syncs = outer_syncs;
    if (killed())
        history.workload.unknown |= keys;
}

static void change_as_bystander(void *writer)
{
    change(writer, !can_remove(kind) || random_below(history.falling ? 2 : 6) > 0);
}

static void perhaps_interleave(void)
{
    mmb_set *writer = history.bystander;
    if (!writer || killed() || random_below(2))
        return;
    history.bystander = NULL;
    calls_interleave(change_as_bystander, writer);
    history.bystander = writer;
    interleavings++;
}

static bool changes_the_disk(const struct call *call)
{
    return is_call(call, "fsync") || is_call(call, "punch") || is_call(call, "ftruncate");
}

static int on_call(const struct call *call)
{
    if (killed() || (is_large() && !changes_the_disk(call)))
        return CALL_PROCEEDS;
    const bool is_sync = is_call(call, "fsync");
    holes_punched += is_call(call, "punch");
    const bool changed = record_changes(&history.recording);
    if (history.doomed && (changed || is_sync) && random_below(3) == 0)
        kill_writers();

    /* Another writer's stores may fall on either side of what the sync writes out. */
    if (is_sync)
        perhaps_interleave();
    if (is_sync && !killed())
        record_sync(&history.recording, call->fd);
    if (is_sync)
        perhaps_interleave();

    if (!history.disk_is_full || !is_call(call, "ftruncate"))
        return CALL_PROCEEDS;
    history.disk_is_full = false;
    return ENOSPC;
}

static void begin_call(const char *const *syncs)
{
    history.recording.syncs = syncs;
    history.syncing = workload_bounds(&history.workload);
}

static void acknowledge(bool sealed)
{
    if (killed())
        return;
    history.recording.promise = (struct promise){true, sealed, history.syncing};
    history.recording.replacing = false;
}

/* Puts the chosen writer last. */
static mmb_set *choose_writer(void)
{
    mmb_set **last = &history.writers[history.writer_count - 1];
    mmb_set **chosen = &history.writers[random_below(history.writer_count)];
    mmb_set *writer = *chosen;
    *chosen = *last;
    *last = writer;
    history.bystander = history.writer_count > 1 ? history.writers[0] : NULL;
    return writer;
}

static mmb_status try_opening(mmb_set **writer)
{
    begin_call(SYNCS("open-folder", history.abandoned ? "reopen" : "open", "undo-open"));
    history.recording.promise.sealed = false;
    return open_with(PATH, MMB_OPEN_WRITE, writer);
}

static void open_writer(void)
{
    MUST(try_opening(&history.writers[history.writer_count++]));
    history.abandoned = false;
}

/* There is no room for the trailer, so a file that was sealed must be sealed again. */
static void open_on_full_disk(void)
{
    mmb_set *writer;
    history.doomed = false;
    history.disk_is_full = true;
    REQUIRE(!succeeded(try_opening(&writer)), "a writer came in though the disk was full");
    REQUIRE(history.abandoned || verified_state(PATH) == MMB_SEALED, "the file was left open");
}

static void close_writer(void)
{
    const bool last = history.writer_count == 1;
    mmb_set *writer = choose_writer();
    begin_call(last ? SYNCS("seal-cells", "seal-table", "seal-state") : SYNCS("leave"));
    history.writer_count--;
    MUST(mmb_close(writer, &err));
    acknowledge(last);
    history.falling &= !last;
}

/* The shared lock, as a merge holds it, keeps the last writer from sealing. */
static void close_while_read(void)
{
    const int fd = open(PATH, O_RDONLY);
    struct flock shared = {.l_type = F_RDLCK, .l_whence = SEEK_SET, .l_len = 1};
    REQUIRE(fcntl(fd, F_OFD_SETLK, &shared) == 0, "cannot take the shared lock");
    begin_call(SYNCS("close-unsealed"));
    history.writer_count = 0;
    REQUIRE(mmb_close(history.writers[0], &err) == MMB_ERR_BUSY, "a close was not kept waiting");
    acknowledge(false);
    history.abandoned = true;
    close(fd);
}

static void sync_writer(void)
{
    begin_call(SYNCS("sync"));
    MUST(mmb_sync(choose_writer(), &err));
    acknowledge(false);
}

static void add_some(void)
{
    change(choose_writer(), true);
}

static void remove_some(void)
{
    change(choose_writer(), !can_remove(kind));
}

/* With no keys, it creates the file. */
static void make_file(const char *path, key_mask keys)
{
    struct recording *recording = &history.recording;
    recording->former = recording->promise;
    recording->promise = (struct promise){true, true, {keys, keys}};
    recording->replacing = true;
    history.workload = workload_new(kind, keys);
    history.doomed = history.abandoned = history.falling = false;

    const mmb_params params = small_params(kind);
    begin_call(SYNCS("publish", "publish-folder"));
    MUST(keys ? build_keys(path, &params, keys, 1) : mmb_create(path, &params, &err));
}

static key_mask any_low_keys(void)
{
    return 1 + random_below(KEY_BIT(KEYS / small_chunks) - 1);
}

static void create(void)
{
    make_file(PATH, 0);
    acknowledge(true);
}

static void rebuild(void)
{
    make_file(PATH, any_low_keys());
    acknowledge(true);
}

/* mv syncs nothing, so it falls to the first writer to make the name last. */
static void move_into_place(void)
{
    make_file("next.mmb", any_low_keys());
    REQUIRE(rename("next.mmb", PATH) == 0, "cannot rename");
    open_writer();
    sync_writer();
}

typedef void step(void);

static step *any_step(void)
{
    static step *const closed[] = {open_writer, open_writer,     open_writer,
                                   rebuild,     move_into_place, open_on_full_disk};
    static step *const alone[] = {add_some,    add_some,     add_some,     add_some,
                                  remove_some, sync_writer,  sync_writer,  open_writer,
                                  open_writer, close_writer, close_writer, close_while_read};
    static step *const together[] = {add_some,    add_some,    add_some,
                                     remove_some, sync_writer, close_writer};
    static step *const staying[] = {add_some, add_some, add_some, sync_writer};
    if (history.staying)
        return history.writer_count < WRITERS ? open_writer
                                              : staying[random_below(COUNT_OF(staying))];
    if (history.writer_count == 0)
        return closed[random_below(COUNT_OF(closed))];
    if (history.writer_count == 1)
        return alone[random_below(COUNT_OF(alone))];
    return together[random_below(COUNT_OF(together))];
}

/* The disk has heard nothing since the kill, and the file goes back to that moment. */
static void undo_since_kill(void)
{
    while (history.writer_count > 0)
        MUST(mmb_close(history.writers[--history.writer_count], &err));
    image_restore(history.at_kill, PATH);
    free(history.at_kill.bytes);
    history.at_kill.bytes = NULL;
    history.abandoned = verified_state(PATH) != MMB_SEALED;
}

static void run_step(step *take_step)
{
    history.bystander = NULL;
    current_recording = &history.recording;
    calls_set_hook(on_call);
    take_step();
    calls_set_hook(NULL);
    if (history.doomed && !killed())
        kill_writers();
    if (killed())
        undo_since_kill();
    record_return(&history.recording);
    reboot_into_crashes(&history.recording, kind);
}

static void begin_history(unsigned long seed)
{
    seed_random(seed << 8 | kind);
    unlink(PATH);
    history = (struct history){.recording.disk = disk_new(PATH)};
}

static void run_history(unsigned long seed)
{
    begin_history(seed);
    for (unsigned i = 0; i < STEPS || history.writer_count > 0; i++) {
        DESCRIBE("%s, seed %lu, step %u", mmb_kind_name(kind), seed, i);
        /* Some first sessions are kept going, so that a file is extended more than once in one. */
        history.staying = seed % 2 == 0 && i < STEPS / 2;
        history.doomed = !history.staying && random_below(KILL_ONE_IN) == 0;
        /* A stage that was built is full, so the next add makes a growing filter grow. */
        if (i == 0)
            run_step(kind == MMB_GROWING && seed % 4 != 1 ? rebuild : create);
        else
            run_step(i < STEPS ? any_step() : close_writer);
    }
    disk_free(history.recording.disk);
}

/* Only chunks that have cells are discarded, and a hole needs a long run of those. */
static void fill_stage(void)
{
    add_some();
    add_filler(history.writers[0]);
}

static void add_in_next_stage(void)
{
    pass_time(1);
    add_some();
}

static void add_once_all_expired(void)
{
    pass_time(QUARTERS_TO_FORGET);
    add_some();
}

static void run_large_history(unsigned long seed)
{
    static step *const steps[] = {
        create,      open_writer,          fill_stage,  sync_writer, add_in_next_stage,
        sync_writer, add_once_all_expired, close_writer};
    begin_history(seed);
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        DESCRIBE("%s, seed %lu, step %zu", mmb_kind_name(kind), seed, i);
        run_step(steps[i]);
    }
    disk_free(history.recording.disk);
}

int main(int argc, char **argv)
{
    DESCRIBE("usage");
    REQUIRE(argc == 4 || argc == 5, "power_loss KIND CHUNKS HISTORIES [SYNC_TO_DROP|boot-id]");
    kind = kind_named(argv[1]);
    small_chunks = (unsigned)strtoul(argv[2], NULL, 10);
    if (argc == 5 && strcmp(argv[4], "boot-id") == 0)
        reboots_go_unnoticed = true;
    else if (argc == 5)
        dropped_sync = argv[4];

    const unsigned long histories = strtoul(argv[3], NULL, 10);
    for (unsigned long seed = 1; seed <= histories; seed++)
        (is_large() ? run_large_history : run_history)(seed);
    if (is_large()) {
        printf("%lu files after one power loss; %lu holes punched\n", files_checked[0],
               holes_punched);
        return 0;
    }
    REQUIRE(files_checked[1] > 0, "no recovery was interrupted");
    REQUIRE(kills > 0 && interleavings > 0, "no writer was killed, or acted during a sync");
    printf("%lu files after one power loss, %lu after two; %lu kills, %lu changes during a sync\n",
           files_checked[0], files_checked[1], kills, interleavings);
    return 0;
}
