/* Asking a static filter. */
#include "core/digest.h"
#include "kinds/bind.h"
#include "kinds/static/static.h"

#include <inttypes.h>

enum {
    BLOCK = MMB_KERNEL_BATCH,
    STRIDE = MMB_QUERY_STRIDE,
    /* How many keys the test is behind the prefetch. */
    LAG = 2 * STRIDE,
};

static const mmb_ribbon *ribbon_of(const mmb_set *set)
{
    _Static_assert(sizeof(mmb_ribbon) <= sizeof set->direct.state, "it fits the handle");
    return (const mmb_ribbon *)set->direct.state;
}

/* Zero if a key may have any length. */
static uint64_t hex_digits(const mmb_set *set)
{
    return mmb_load64(set->file.header.bytes + AT_HEX_DIGITS);
}

/* Hashes keys up to the first that cannot be asked, and returns how many that was. */
static size_t hash_keys(const mmb_set *set, mmb_batch batch, uint64_t *hashes)
{
    const size_t count = mmb_hash_batch(&set->file.header.hasher, batch, hashes);
    for (size_t i = hex_digits(set) && batch.keys ? 0 : count; i < count; i++)
        if (mmb_count_digits(batch.keys[i]) != hex_digits(set))
            return i;
    return count;
}

/* Checks the chunks of a hash's entry and row. */
static mmb_status touch_row(mmb_set *set, uint64_t hash, mmb_error *err)
{
    const mmb_ribbon *ribbon = ribbon_of(set);
    mmb_file *file = &set->file;
    mmb_ribbon_probe probe;
    MMB_TRY(mmb_touch_bytes(file, (uint64_t)(mmb_shard_entry(ribbon, hash) - file->payload),
                            2 * sizeof(uint64_t), err));
    if (!mmb_locate_row(ribbon, hash, &probe))
        return MMB_FAIL_DIRECTORY(file, err);
    return mmb_touch_bytes(file, (uint64_t)(probe.blocks - file->payload),
                           MMB_ROW_BLOCKS * ribbon->width + MMB_RIBBON_SLACK, err);
}

/* Finds the rows of some hashes, and starts to fetch them. */
static mmb_status locate_rows(mmb_set *set, const uint64_t *hashes, size_t count,
                              mmb_ribbon_probe *probes, mmb_error *err)
{
    for (size_t i = mmb_all_readable(&set->file) ? count : 0; i < count; i++)
        MMB_TRY(touch_row(set, hashes[i], err));

    const mmb_ribbon ribbon = *ribbon_of(set);
    const size_t last =
        (MMB_ROW_BLOCKS - 1) * ribbon.width + mmb_round_up(ribbon.width, MMB_RIBBON_SLACK) - 1;
    for (size_t i = 0; i < count; i++) {
        if (!mmb_locate_row(&ribbon, hashes[i], &probes[i]))
            return MMB_FAIL_DIRECTORY(&set->file, err);
        for (size_t at = 0; at < last; at += 64)
            mmb_fetch_far(probes[i].blocks + at);
        mmb_fetch_far(probes[i].blocks + last);
    }
    return MMB_OK;
}

/* Each turn hashes some keys, locates those of the turn before, and tests some earlier still. So
 * the misses of the directory and of the rows both overlap with arithmetic. */
static mmb_status ask_block(void *context, mmb_batch block, mmb_answer *answers, size_t *valid,
                            mmb_error *err)
{
    mmb_set *set = context;
    const mmb_ribbon *ribbon = ribbon_of(set);
    uint64_t hashes[BLOCK];
    mmb_ribbon_probe probes[BLOCK];
    if (ribbon->shards == 0) {
        *valid = hash_keys(set, block, hashes);
        memset(answers, MMB_NO, *valid);
        return MMB_OK;
    }

    size_t hashed = 0;
    size_t located = 0;
    size_t tested = 0;
    for (bool more = true; more;) {
        const size_t fresh =
            hash_keys(set, mmb_batch_slice(block, hashed, STRIDE), hashes + hashed);
        for (size_t i = hashed; i < hashed + fresh; i++)
            __builtin_prefetch(mmb_shard_entry(ribbon, hashes[i]));
        hashed += fresh;
        more = fresh == STRIDE;

        const size_t locatable = more ? hashed - STRIDE : hashed;
        MMB_TRY(locate_rows(set, hashes + located, locatable - located, probes + located, err));
        located = locatable;

        const size_t testable = more ? located - mmb_min(located, LAG) : located;
        set->file.kernels->test_ribbon(probes + tested, testable - tested, (unsigned)ribbon->width,
                                       answers + tested);
        tested = testable;
    }
    *valid = hashed;
    return MMB_OK;
}

static const char *name_of_digest(uint64_t digits)
{
    switch (digits) {
    case 32:
        return " (as MD5, NTLM or a UUID)";
    case 40:
        return " (as SHA-1)";
    case 64:
        return " (as SHA-256)";
    case 128:
        return " (as SHA-512)";
    default:
        return "";
    }
}

static mmb_status fail_length(const mmb_set *set, mmb_batch batch, mmb_error *err)
{
    const size_t index = err->index;
    const mmb_key key = mmb_trim(batch.keys[index]);
    const size_t digits = mmb_count_digits(key);
    return mmb_error_at(err,
                        MMB_FAIL(err, MMB_ERR_KEY,
                                 "'%s' has %zu hex digits%s, but every key of %s has %" PRIu64 "%s",
                                 mmb_excerpt_of(key.data, key.size).text, digits,
                                 name_of_digest(digits), set->file.path, hex_digits(set),
                                 name_of_digest(hex_digits(set))),
                        index);
}

mmb_status mmb_static_ask(mmb_set *set, mmb_batch batch, mmb_answer *answers, mmb_error *err)
{
    const mmb_status status =
        mmb_ask_blocks(set->file.header.hasher.rule, ask_block, set, BLOCK, batch, answers, err);
    if (status == MMB_ERR_KEY && err && hex_digits(set) &&
        mmb_check_key(MMB_KEYS_HEX, batch.keys[err->index], NULL) == MMB_OK)
        return fail_length(set, batch, err);
    return status;
}

static mmb_status has_hash(mmb_set *set, uint64_t hash, bool *found, mmb_error *err)
{
    const mmb_kernels *kernels = set->file.kernels;
    mmb_promote_if_checked(set, kernels->direct.probe_ribbon);
    mmb_ribbon_probe probe;
    uint8_t hit = false;
    const mmb_status status = locate_rows(set, &hash, 1, &probe, err);
    if (status == MMB_OK)
        kernels->test_ribbon(&probe, 1, (unsigned)ribbon_of(set)->width, &hit);
    return mmb_conclude_one(set, status, hit, found, err);
}

static mmb_status has_digest(mmb_set *set, mmb_key key, bool *found, mmb_error *err)
{
    return key.size <= MMB_MAX_KEY_SIZE && mmb_count_digits(key) == hex_digits(set)
               ? set->file.kernels->direct.hash_key[MMB_FORM_HEX](set, key, found, err)
               : mmb_ask_key(set, key, found, err);
}

mmb_status mmb_static_open(mmb_set *set, mmb_error *err)
{
    mmb_file *file = &set->file;
    const mmb_header *header = &file->header;
    const mmb_static_totals totals = mmb_static_totals_of(header);
    *(mmb_ribbon *)set->direct.state =
        (mmb_ribbon){.directory = file->payload,
                     .blocks = file->payload + mmb_blocks_start(totals.shards),
                     .shards = totals.shards,
                     .block_count = totals.blocks,
                     .width = mmb_width(header),
                     .column_mask = mmb_column_mask(mmb_width(header))};
    if (totals.shards > 0)
        mmb_bind_hashes(set, has_hash);
    if (totals.shards > 0 && hex_digits(set))
        set->direct.has_key = has_digest;
    return mmb_require_sealed(file, err);
}
