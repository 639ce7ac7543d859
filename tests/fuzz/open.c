/* Opens a file, asks it everything, and then changes it. A sound file gives no error and stays
 * sound, and no file loses a key that it has taken. */
#include "forged_file.h"
#include "questions.h"
#include "snapshot.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/resource.h>

enum {
    /* Storing a value grows the table up to it, which is slow for a distant one. */
    FARTHEST_VALUE = 1 << 22,
    KEY_SIZE = 24,
    /* A stage takes all its space at once, and these files are in memory. */
    LARGEST_FILE = 128 << 20,
    /* A filter with stages that claims no more than these must grow within that. */
    MODEST_KEYS = 1 << 20,
    MODEST_BITS = 48 << 23,
};

/* Whether it is entitled to a stage that LARGEST_FILE has no room for. */
static bool claims_to_be_large(mmb_set *set)
{
    mmb_stage stages[MMB_MAX_STAGES] = {MMB_STAGE_INIT};
    size_t count;
    if (mmb_get_stages(set, stages, &count, NULL) != MMB_OK)
        return true;
    uint64_t keys = params_of(set).capacity;
    for (const mmb_stage *stage = stages; stage < stages + count; stage++) {
        if (keys > MODEST_KEYS || stage->capacity > MODEST_KEYS || stage->count > MODEST_KEYS ||
            stage->first_position + stage->bits > MODEST_BITS)
            return true;
        keys += stage->capacity;
    }
    return keys > MODEST_KEYS;
}

/* A large filter that is refused the space for a stage counts as full. */
static mmb_status add_to_stages(mmb_set *set, mmb_key key, mmb_error *err)
{
    const bool large = claims_to_be_large(set);
    struct rlimit usual;
    REQUIRE(signal(SIGXFSZ, SIG_IGN) != SIG_ERR && getrlimit(RLIMIT_FSIZE, &usual) == 0);
    REQUIRE(setrlimit(RLIMIT_FSIZE, &(struct rlimit){LARGEST_FILE, usual.rlim_max}) == 0);
    const mmb_status status = mmb_add(set, key, err);
    REQUIRE(setrlimit(RLIMIT_FSIZE, &usual) == 0);
    return status == MMB_ERR_SYSTEM && err->system_error == EFBIG && large ? MMB_ERR_FULL : status;
}

static void read_file(const struct forged_file *file, uint8_t manner, struct choices *choices)
{
    mmb_set *set = forged_file_read(file, manner);
    if (!set)
        return;
    const enum health health = file->sound ? CONSISTENT : MAYBE_DAMAGED;
    const mmb_params params = params_of(set);
    ask_everything(set, health, choices);
    if (has_stages(&params))
        check_snapshot(set, file->path, health, choose_key(choices));

    mmb_info info = MMB_INFO_INIT;
    if (file->sound) {
        REQUIRE(mmb_get_info(set, &info, NULL) == MMB_OK);
        REQUIRE(has_stages(&params) ? info.bits_set <= file->cells_set
                                    : info.bits_set == (has_cells(&params) ? file->cells_set : 0));
        REQUIRE(info.file_size == file->size);
        REQUIRE(info.state == (file->sealed ? MMB_SEALED : MMB_ABANDONED));
    }
    REQUIRE(mmb_close(set, NULL) == MMB_OK);
}

/* One that the set can hold. */
static mmb_key choose_valid_key(const mmb_params *params, struct choices *choices,
                                char text[KEY_SIZE])
{
    int64_t value = (int64_t)(choose_number(choices) % FARTHEST_VALUE);
    if (is_exact(params))
        value = params->base + value % (int64_t)params->span;
    const int size = params->keys == MMB_KEYS_IP
                         ? snprintf(text, KEY_SIZE, "%d.%d.%d.%d", (uint8_t)(value >> 24),
                                    (uint8_t)(value >> 16), (uint8_t)(value >> 8), (uint8_t)value)
                         : snprintf(text, KEY_SIZE, "%08" PRId64, value);
    return (mmb_key){text, (size_t)size};
}

static void confirm_added(const struct forged_file *file, mmb_key key)
{
    bool found;
    mmb_set *set = forged_file_open(file, 0);
    REQUIRE(set && mmb_has(set, key, &found, NULL) == MMB_OK && found);
    REQUIRE(mmb_close(set, NULL) == MMB_OK);
}

static void confirm_sealed(const struct forged_file *file)
{
    mmb_state state;
    mmb_set *set = forged_file_open(file, 0);
    REQUIRE(mmb_verify(set, NULL, NULL, &state, NULL) == MMB_OK && state == MMB_SEALED);
    REQUIRE(mmb_close(set, NULL) == MMB_OK);
}

static void change_file(const struct forged_file *file, uint32_t flags, bool remove_first,
                        struct choices *choices)
{
    mmb_set *set = forged_file_open(file, flags);
    if (!set)
        return;
    const enum health health = file->sound ? CONSISTENT : MAYBE_DAMAGED;
    const mmb_params params = params_of(set);
    char text[KEY_SIZE];
    const mmb_key key = choose_valid_key(&params, choices, text);

    mmb_error err;
    if (remove_first && mmb_kind_has(params.kind, MMB_TRAIT_REMOVES)) {
        const mmb_status removal = mmb_remove(set, key, NULL, &err);
        if (removal != MMB_ERR_SATURATED || params.kind != MMB_TALLY)
            succeeded(removal, &err, health);
    }
    const mmb_status status = (has_stages(&params) ? add_to_stages : mmb_add)(set, key, &err);
    const bool full = status == MMB_ERR_FULL && !is_exact(&params);
    const bool added = !full && succeeded(status, &err, health);
    const bool closed = succeeded(mmb_close(set, &err), &err, health);

    /* A forged window may be over before the key is asked for. */
    const bool lasts = params.window_milliseconds == 0 || params.window_milliseconds >= 60000;
    if (added && closed && lasts)
        confirm_added(file, key);
    if (file->sound)
        confirm_sealed(file);
}

/* Whatever its state, a file that never changes is not opened for writing, nor recovered. */
static void confirm_unwritable(const struct forged_file *file, uint32_t flags)
{
    mmb_open_options options = MMB_OPEN_OPTIONS_INIT;
    options.flags = flags;
    mmb_set *set;
    mmb_error err;
    const mmb_status status = mmb_open(file->path, &options, &set, &err);
    REQUIRE(status != MMB_OK && !set);
    if (status == MMB_ERR_ARGUMENT)
        check_error(status, &err);
    else
        check_refusal(file, status, &err);
    if (file->sound)
        confirm_sealed(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct choices choices = {data, size};
    const struct forged_file file = forged_file_make(&choices);
    const uint8_t manner = choose_byte(&choices);

    read_file(&file, manner, &choices);
    const uint32_t flags = manner & 2 ? MMB_OPEN_EXCLUSIVE : MMB_OPEN_WRITE;
    if (file.is_immutable)
        confirm_unwritable(&file, flags);
    else
        change_file(&file, flags, manner & 4, &choices);
    forged_file_free(&file);
    return 0;
}
