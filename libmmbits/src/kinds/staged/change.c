/* Adding keys to the newest stage.
 *
 * Keys are first looked up with no lock. The older stages cannot change while the epoch lasts, so
 * that settles all but a race for the newest, which the hold decides. */
#include "kinds/staged/next_stage.h"
#include "kinds/staged/query.h"
#include "kinds/staged/staged.h"
#include "store/prepare.h"

enum {
    BLOCK_PROBES = 256
};

/* A block of keys on its way into the newest stage of one epoch. */
struct adding {
    mmb_writer *writer;
    mmb_chain chain;
    const uint64_t *hashes;
    mmb_answer *answers;
    uint16_t places[MMB_STAGED_BLOCK]; /* Of the keys that are to be added. */
    size_t count;
    size_t added;
};

enum outcome {
    GOES_ON,
    EPOCH_CHANGED,
    STAGE_CLOSED,
};

/* Finds the probes of the next keys, each key's together, and prepares their chunks. */
static mmb_status locate(const struct adding *adding, size_t keys, mmb_probe *probes,
                         mmb_stripes *stripes, mmb_error *err)
{
    mmb_writer *writer = adding->writer;
    const mmb_chain_stage *stage = &adding->chain.stages[0];
    const uint16_t *places = adding->places + adding->added;
    *stripes = keys > 1 ? MMB_ALL_STRIPES : 0;
    for (unsigned round = 0; round < stage->probes; round++) {
        const mmb_stage_round where = mmb_round_of(writer->file, stage, round);
        for (size_t key = 0; key < keys; key++) {
            uint64_t chunk;
            const mmb_probe probe = mmb_locate_in_stage(where, adding->hashes[places[key]], &chunk);
            probes[key * stage->probes + round] = probe;
            if (keys == 1)
                *stripes |= mmb_stripe_of((uint64_t)(probe.bucket - where.payload) -
                                          (chunk >> MMB_GROUP_SHIFT) * MMB_PAGE_SIZE);
            if (MMB_UNLIKELY(!mmb_is_prepared(writer, chunk))) {
                /* A snapshot leaves out empty chunks at its end, and each extension is a sync. */
                MMB_TRY(mmb_grow(writer, mmb_chunks_of(stage).end, err));
                MMB_TRY(mmb_prepare(writer, chunk, err));
            }
        }
    }
    return MMB_OK;
}

/* While the epoch lasts only the newest stage gains cells, so its limit is one on the file's count.
 */
static mmb_status set_limit(const struct adding *adding, mmb_hold *hold, mmb_error *err)
{
    const mmb_chain_stage *stage = &adding->chain.stages[0];
    uint64_t cells;
    MMB_TRY(mmb_count_chunks(adding->writer->file, mmb_chunks_of(stage), false, &cells, err));
    return mmb_set_limit(adding->writer, hold, stage->set_limit - mmb_min(cells, stage->set_limit),
                         err);
}

static mmb_status add_in_hold(struct adding *adding, mmb_hold *hold, const mmb_probe *probes,
                              size_t keys, enum outcome *outcome, mmb_error *err)
{
    const mmb_file *file = adding->writer->file;
    const mmb_chain_stage *stage = &adding->chain.stages[0];
    *outcome = EPOCH_CHANGED;
    if (mmb_epoch(file) != adding->chain.epoch)
        return MMB_OK;
    *outcome = STAGE_CLOSED;
    if (!mmb_takes_keys_at(&file->header, &adding->chain, mmb_time_for(&file->header)))
        return MMB_OK;

    /* Only a holder of every stripe can find too little room, and its room is the stage's. */
    if (hold->first_room == 0 && !mmb_has_limit(file))
        MMB_TRY(set_limit(adding, hold, err));
    while (keys > 0) {
        const size_t fitting = mmb_min(keys, mmb_hold_room(hold) / mmb_key_bits(stage));
        if (fitting == 0)
            return MMB_OK;
        uint8_t fresh[BLOCK_PROBES];
        file->kernels->add_probes(probes, fitting * stage->probes, fresh, hold->delta);
        for (size_t key = 0; key < fitting; key++) {
            uint8_t changed = 0;
            for (unsigned round = 0; round < stage->probes; round++)
                changed |= fresh[key * stage->probes + round];
            adding->answers[adding->places[adding->added++]] = changed ? MMB_NO : MMB_YES;
        }
        probes += fitting * stage->probes;
        keys -= fitting;
    }
    *outcome = GOES_ON;
    return MMB_OK;
}

static mmb_status add_some(struct adding *adding, enum outcome *outcome, mmb_error *err)
{
    mmb_writer *writer = adding->writer;
    const mmb_chain_stage *stage = &adding->chain.stages[0];
    const size_t keys = mmb_min(adding->count - adding->added, BLOCK_PROBES / stage->probes);
    mmb_probe probes[BLOCK_PROBES];
    mmb_stripes stripes;
    MMB_TRY(locate(adding, keys, probes, &stripes, err));

    mmb_hold hold;
    const size_t before = adding->added;
    const uint64_t most_cells = keys * mmb_key_bits(stage);
    mmb_expect_hold(writer, stripes);
    if (!mmb_try_hold(writer, stripes, most_cells, &hold))
        MMB_TRY(mmb_hold_begin(writer, stripes, most_cells, &hold, err));
    const mmb_status status =
        mmb_hold_end(writer, &hold, add_in_hold(adding, &hold, probes, keys, outcome, err), err);
    if (status != MMB_OK)
        adding->added = before;
    return status;
}

/* Adds keys until they are all in, or the chain has to be read again. */
static mmb_status add_all(struct adding *adding, mmb_error *err)
{
    const mmb_header *header = &adding->writer->file->header;
    if (mmb_is_odd_epoch(adding->chain.epoch))
        return mmb_end_odd_epoch(adding->writer, err);

    /* The first look spares the chunks of a stage whose time is over from being made dirty. */
    enum outcome outcome =
        mmb_takes_keys_at(header, &adding->chain, mmb_time_for(header)) ? GOES_ON : STAGE_CLOSED;
    while (outcome == GOES_ON && adding->added < adding->count)
        MMB_TRY(add_some(adding, &outcome, err));
    return outcome == STAGE_CLOSED ? mmb_begin_stage(adding->writer, &adding->chain, err) : MMB_OK;
}

/* Applies as many keys at the front as one epoch allows, which may be none, and adds that to *done.
 */
static mmb_status change_block(mmb_set *set, bool renews, const uint64_t *hashes, size_t count,
                               mmb_answer *answers, size_t *done, mmb_error *err)
{
    struct adding adding;
    adding.writer = &set->writer;
    adding.hashes = hashes;
    adding.answers = answers;
    adding.count = adding.added = 0;
    MMB_TRY(renews ? mmb_current_chain(set, &adding.chain, err)
                   : mmb_find_hashes(set, hashes, count, &adding.chain, answers, err));
    for (size_t i = 0; i < count; i++) {
        adding.places[adding.count] = (uint16_t)i;
        adding.count += renews || answers[i] == MMB_NO;
    }

    if (adding.count == 0) {
        MMB_TRY(mmb_check_lease(adding.writer, err));
        *done += count;
        return MMB_OK;
    }
    const mmb_status status = add_all(&adding, err);
    *done += adding.added < adding.count ? adding.places[adding.added] : count;
    return status;
}

mmb_status mmb_staged_change(mmb_writer *writer, mmb_operation operation, mmb_batch batch,
                             mmb_answer *answers, size_t *done, mmb_error *err)
{
    const mmb_header *header = &writer->file->header;
    uint64_t hashes[MMB_STAGED_BLOCK];
    const size_t count =
        mmb_hash_batch(&header->hasher, mmb_batch_slice(batch, 0, MMB_STAGED_BLOCK), hashes);
    if (count == 0)
        return mmb_invalid_key(header->hasher.rule, batch, 0, err);

    const bool renews = operation == MMB_ADD && mmb_window_length(header);
    while (*done < count)
        MMB_TRY(change_block(mmb_set_of(writer), renews, hashes + *done, count - *done,
                             answers + *done, done, err));
    return MMB_OK;
}
