/* Usage: live_copy KIND CHUNKS HISTORIES
 *
 * Runs seeded histories in the current folder, keeping the file as it was at each moment. From
 * those it makes copies that read in ascending order while the writers go on, and checks each in a
 * new inode and in the file's own. */
#include "calls.h"
#include "workload.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PATH "set.mmb"
#define COPY_PATH "copy.mmb"

enum {
    STEPS = 16,
    WRITERS = 2,
    MOST_MOMENTS = 512,
    DELAYS = 3,
    LONGEST_DELAY = 12,
    TRAILER = 384,
    TABLE = 1024,
    PAYLOAD = 4096,     /* Where that of a small set starts, or with stages its table. */
    CLEARING_MARK = 16, /* In the trailer. */
};

struct moment {
    struct image image;
    struct bounds keys;
    bool in_session; /* A writer has finished opening, and the last is yet to close. */
    bool opening;    /* The first writer is coming in. */
    unsigned step;
    bool falling; /* A removal has returned in this session. */
    unsigned removals_begun;
    unsigned removals_done;
    uint64_t clearing_mark; /* The latest. */
    unsigned quarter;
};

static struct history {
    struct workload workload;
    mmb_set *writers[WRITERS];
    size_t writer_count;
    struct moment now;
    struct moment moments[MOST_MOMENTS];
    size_t moment_count;
    size_t largest_size;
} history;

struct copy {
    struct image image;
    const struct moment *first;
    const struct moment *last;
    bool reads_to_end;
    bool ends_in_opening; /* Its last bytes were read while a later session began. */
    struct bounds keys;   /* From those present throughout, to those present at any moment. */
};

static mmb_kind kind;
static unsigned long recovered;
static unsigned long sound;
static unsigned long damaged;

static uint64_t clearing_mark_of(struct image image)
{
    uint64_t mark;
    memcpy(&mark, image.bytes + image.size - TRAILER + CLEARING_MARK, sizeof mark);
    return mark;
}

static void note_moment(bool even_if_unchanged)
{
    history.now.image = image_of_path(PATH);
    if (!even_if_unchanged &&
        same_image(history.now.image, history.moments[history.moment_count - 1].image)) {
        free(history.now.image.bytes);
        return;
    }
    REQUIRE(history.moment_count < MOST_MOMENTS, "too many moments for the model");
    if (has_stages(kind) && history.now.in_session && clearing_mark_of(history.now.image) != 0)
        history.now.clearing_mark = clearing_mark_of(history.now.image);
    history.now.quarter = current_quarter;
    if (history.largest_size < history.now.image.size)
        history.largest_size = history.now.image.size;
    history.moments[history.moment_count++] = history.now;
}

static int on_call(const struct call *call)
{
    (void)call;
    note_moment(false);
    return CALL_PROCEEDS;
}

static mmb_set *any_writer(void)
{
    return history.writers[random_below(history.writer_count)];
}

static void open_writer(void)
{
    history.now.opening = history.writer_count == 0;
    MUST(open_with(PATH, MMB_OPEN_WRITE, &history.writers[history.writer_count++]));
    history.now.opening = false;
    history.now.in_session = true;
}

static void close_writer(void)
{
    if (history.writer_count == 1) {
        history.now.in_session = false;
        history.now.falling = false;
    }
    MUST(mmb_close(history.writers[--history.writer_count], &err));
}

static void sync_writer(void)
{
    MUST(mmb_sync(any_writer(), &err));
}

static void change(bool add)
{
    if (kind == MMB_WINDOW)
        history.now.keys =
            bounds_without(history.now.keys, pass_quarters(&history.workload, any_quarters()));
    const key_mask keys = (add ? choose_keys_to_add : choose_keys_to_remove)(&history.workload);
    history.now.keys = bounds_of_either(history.now.keys, workload_bounds(&history.workload));
    history.now.removals_begun += !add && keys;
    MUST((add ? add_keys : remove_keys)(any_writer(), kind, keys));
    history.now.removals_done = history.now.removals_begun;
    history.now.falling |= !add && keys;
    history.now.keys = workload_bounds(&history.workload);
}

static void add_some(void)
{
    change(true);
}

static void remove_some(void)
{
    change(!can_remove(kind));
}

/* Chance would seldom make a file fall before it has grown. */
static void run_history(bool falls_early)
{
    static void (*const steps[])(void) = {add_some,     add_some,    add_some,    add_some,
                                          remove_some,  sync_writer, sync_writer, open_writer,
                                          close_writer, close_writer};
    const mmb_params params = small_params(kind);
    unlink(PATH);
    /* A stage that was built is full, so the first add makes a growing filter grow. */
    const key_mask keys = kind == MMB_GROWING ? KEY_BIT(0) : 0;
    MUST(keys ? build_keys(PATH, &params, keys, 1) : mmb_create(PATH, &params, &err));
    history = (struct history){.workload = workload_new(kind, keys), .now.keys = {keys, keys}};
    note_moment(true);

    while (history.now.step < STEPS || history.writer_count > 0) {
        void (*step)(void) = steps[random_below(COUNT_OF(steps))];
        if (history.now.step++ >= STEPS || (step == open_writer && history.writer_count == WRITERS))
            step = close_writer;
        else if (falls_early && history.now.removals_done == 0)
            step = history.now.keys.least ? remove_some : add_some;
        calls_set_hook(on_call);
        (history.writer_count == 0 ? open_writer : step)();
        calls_set_hook(NULL);
        note_moment(true);
    }
}

/* Before it reads the sector at `place`, the copier is held up for some moments. */
struct delay {
    size_t place;
    size_t moments;
};

/* Once it has the state, and often between parts that must agree. */
static struct delay any_delay(size_t size)
{
    const size_t places[] = {TABLE, PAYLOAD, size - 1, random_below(size)};
    size_t place = places[random_below(COUNT_OF(places))] / SECTOR * SECTOR;
    if (has_stages(kind) && place == PAYLOAD && random_below(2))
        place += PAYLOAD;
    return (struct delay){place < TABLE ? TABLE : place, random_below(LONGEST_DELAY)};
}

/* As cp does, it reads to the end; or as tar does, for the length that the file had at first. */
static struct copy make_copy(const struct moment *now, const struct delay delays[DELAYS],
                             bool reads_to_end)
{
    const struct moment *final = &history.moments[history.moment_count - 1];
    struct copy copy = {image_new(history.largest_size), now, now, reads_to_end, false, now->keys};
    size_t size = now->image.size;
    for (size_t at = 0; at < size; at += SECTOR) {
        size_t moments = 0;
        for (size_t i = 0; i < DELAYS; i++)
            moments += delays[i].place == at ? delays[i].moments : 0;
        for (; moments > 0 && now < final; moments--)
            copy.keys = bounds_of_either(copy.keys, (++now)->keys);
        copy_sector(copy.image, now->image, at);
        copy.ends_in_opening |= now->opening && at + SECTOR + TRAILER > now->image.size;
        if (reads_to_end)
            size = now->image.size > at ? now->image.size : at;
    }
    copy.image.size = size;
    copy.last = now;
    return copy;
}

static bool same_trailer(struct image a, struct image b)
{
    return a.size == b.size &&
           memcmp(a.bytes + a.size - TRAILER, b.bytes + b.size - TRAILER, TRAILER) == 0;
}

/* A copy that begins in a session is excused only where nothing could tell it from damage. */
static bool must_recover(const struct copy *copy, bool in_place)
{
    const struct moment *first = copy->first;
    if (!first->in_session)
        return false;
    bool resized = false;
    bool one_session = true;
    for (const struct moment *each = first; each <= copy->last; each++) {
        resized |= each->image.size != first->image.size;
        one_session &= each->in_session;
    }

    /* Its table vouches for floors that a clearing breaks, so it must end with the mark. */
    if (copy->last->clearing_mark != first->clearing_mark)
        return one_session && clearing_mark_of(copy->image) == copy->last->clearing_mark;

    /* Its state word vouches for floors that the first removal breaks. The trailer must say so. */
    if (!first->falling && copy->last->removals_begun == first->removals_done)
        return true;
    if (!first->falling && resized)
        return false;
    if (!in_place)
        return true;

    /* If no hold follows the removal that it began in, it looks like a kill and then a loss. */
    if (first->removals_begun != first->removals_done && same_trailer(copy->image, first[1].image))
        return false;

    /* It may end with zeros for a trailer: one that is not yet written, or has been moved on. */
    return copy->reads_to_end ? !copy->ends_in_opening : !resized;
}

static void require_keys(const struct copy *copy, key_mask keys)
{
    REQUIRE(bounds_allow(copy->keys, kind, keys),
            "the keys are %016" PRIx64 ", not from %016" PRIx64 " to %016" PRIx64, keys,
            copy->keys.least, copy->keys.most);
}

static void require_recovery(const struct copy *copy, const char *path)
{
    verified_state(path);
    require_keys(copy, keys_in(path, kind));
    repair(path);
    require_keys(copy, keys_in(path, kind));
}

static bool finds_damage(mmb_status status)
{
    REQUIRE(status == MMB_OK || status == MMB_ERR_DAMAGED, "%s", err.message);
    return status == MMB_ERR_DAMAGED;
}

/* Even a damaged file must not deny a key that it should have. */
static bool is_called_damaged(const struct copy *copy, const char *path)
{
    mmb_set *set;
    mmb_state state;
    key_mask keys;
    if (finds_damage(open_with(path, 0, &set)))
        return true;
    if (!finds_damage(find_keys(set, kind, &keys)))
        require_keys(copy, keys);
    const bool found = finds_damage(mmb_verify(set, NULL, NULL, &state, &err));
    MUST(mmb_close(set, &err));
    return found;
}

static void check_copy(const struct copy *copy, bool in_place)
{
    const char *path = in_place ? PATH : COPY_PATH;
    image_restore(copy->image, path);
    current_quarter = copy->last->quarter;
    if (must_recover(copy, in_place)) {
        require_recovery(copy, path);
        recovered++;
    } else if (!is_called_damaged(copy, path)) {
        require_recovery(copy, path);
        sound++;
    } else {
        /* Whatever a writer makes of it, that must not pass for sound and lack keys. */
        mmb_set *set;
        if (!finds_damage(open_with(path, MMB_OPEN_WRITE, &set)))
            finds_damage(mmb_close(set, &err));
        is_called_damaged(copy, path);
        damaged++;
    }
}

static void check_in_both_inodes(unsigned long seed, struct copy copy)
{
    for (int in_place = 0; in_place < 2; in_place++) {
        DESCRIBE("%s, seed %lu, %s from step %u to %u, in %s inode", mmb_kind_name(kind), seed,
                 copy.reads_to_end ? "cp" : "tar", copy.first->step, copy.last->step,
                 in_place ? "the same" : "a new");
        check_copy(&copy, in_place);
    }
    free(copy.image.bytes);
}

/* Two begin at each moment. Chance would seldom give the first, which only the next overtakes. */
static void check_copies(unsigned long seed)
{
    for (const struct moment *first = history.moments;
         first < history.moments + history.moment_count; first++) {
        struct delay delays[DELAYS] = {{TABLE, 1}};
        check_in_both_inodes(seed, make_copy(first, delays, true));
        for (size_t i = 0; i < DELAYS; i++)
            delays[i] = any_delay(first->image.size);
        check_in_both_inodes(seed, make_copy(first, delays, random_below(2)));
    }
}

int main(int argc, char **argv)
{
    DESCRIBE("usage");
    REQUIRE(argc == 4, "live_copy KIND CHUNKS HISTORIES");
    kind = kind_named(argv[1]);
    small_chunks = (unsigned)strtoul(argv[2], NULL, 10);

    const unsigned long histories = strtoul(argv[3], NULL, 10);
    for (unsigned long seed = 1; seed <= histories; seed++) {
        DESCRIBE("%s, seed %lu", mmb_kind_name(kind), seed);
        seed_random(seed << 8 | kind);
        run_history(seed % 2 == 0 && can_remove(kind));
        check_copies(seed);
        for (size_t i = 0; i < history.moment_count; i++)
            free(history.moments[i].image.bytes);
    }
    REQUIRE(recovered > 0 && sound > 0 && damaged > 0, "the copies were too much alike");
    printf("%lu copies recovered; of those that need not, %lu sound and %lu damaged\n", recovered,
           sound, damaged);
    return 0;
}
