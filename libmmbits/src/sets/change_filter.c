/* Changing a Bloom or counting filter in place. Keys go to the kernels in bulk while that is sure
 * to be safe, and otherwise one by one, each looked at before anything changes. */
#include "format/sizing.h"
#include "sets/change.h"
#include "sets/probe.h"
#include "simd/cells.h"
#include "store/chunks.h"

#include <inttypes.h>

enum {
    BLOCK_PROBES = 256
};

/* The probes of consecutive keys, each key's together. */
static void locate(const mmb_file *file, const uint64_t *hashes, size_t count, mmb_probe *probes)
{
    const mmb_header *header = &file->header;
    for (unsigned round = 0; round < header->probes; round++)
        mmb_locate(header, file->payload, round, hashes, count, probes + round, header->probes);
}

static uint64_t chunk_of(const mmb_file *file, mmb_probe probe)
{
    return (uint64_t)(probe.line - file->payload) / MMB_CHUNK_SIZE;
}

/* How many keys at the front need no chunk prepared, and cannot fill the filter. */
static size_t count_safe(const mmb_writer *writer, const mmb_probe *probes, size_t count)
{
    const mmb_header *header = &writer->file->header;
    const uint64_t room = header->set_limit - mmb_min(writer->cells_set, header->set_limit);
    if (room < count * header->probes * MMB_LANES)
        count = room / (header->probes * MMB_LANES);
    if (writer->prepared_count == header->chunks)
        return count;

    size_t ready = 0;
    while (ready < count * header->probes &&
           writer->prepared[chunk_of(writer->file, probes[ready])])
        ready++;
    return ready / header->probes;
}

static void add_keys(mmb_writer *writer, const mmb_probe *probes, size_t count, mmb_answer *answers)
{
    const mmb_file *file = writer->file;
    const unsigned per_key = file->header.probes;
    uint8_t fresh[BLOCK_PROBES];
    if (file->header.kind == MMB_BLOOM)
        file->kernels->add_probes(probes, count * per_key, fresh);
    else
        mmb_raise_counters(probes, count * per_key, fresh);

    uint64_t total = 0;
    for (size_t key = 0; key < count; key++) {
        unsigned cells = fresh[key * per_key];
        for (unsigned round = 1; round < per_key; round++)
            cells += fresh[key * per_key + round];
        answers[key] = cells == 0;
        total += cells;
    }
    writer->cells_set += total;
}

static bool picked_earlier(const mmb_probe *probes, unsigned round, unsigned lane)
{
    for (unsigned earlier = 0; earlier < round; earlier++)
        if (probes[earlier].line == probes[round].line &&
            mmb_probe_cell(probes[earlier], lane) == mmb_probe_cell(probes[round], lane))
            return true;
    return false;
}

/* How many distinct cells of one key are zero. */
static mmb_status count_missing(mmb_file *file, const mmb_probe *probes, unsigned *missing,
                                mmb_error *err)
{
    *missing = 0;
    for (unsigned round = 0; round < file->header.probes; round++) {
        const mmb_probe probe = probes[round];
        bool has_bytes;
        MMB_TRY(mmb_touch(file, chunk_of(file, probe), &has_bytes, err));
        for (unsigned lane = 0; lane < MMB_LANES; lane++)
            if (!has_bytes ||
                !mmb_cell(probe.line, mmb_probe_cell(probe, lane), file->header.cell_bits))
                *missing += !picked_earlier(probes, round, lane);
    }
    return MMB_OK;
}

static mmb_status fail_full(const mmb_writer *writer, mmb_error *err)
{
    const mmb_header *header = &writer->file->header;
    return MMB_FAIL(err, MMB_ERR_FULL,
                    "%s: full: about %" PRIu64 " distinct keys went into a capacity of %" PRIu64
                    ", and more would take the error rate past twice its target",
                    writer->file->path, mmb_estimate_keys(header, writer->cells_set),
                    header->capacity);
}

static mmb_status change_one(mmb_writer *writer, mmb_operation operation, const mmb_probe *probes,
                             mmb_answer *answer, mmb_error *err)
{
    mmb_file *file = writer->file;
    const mmb_header *header = &file->header;
    unsigned missing;
    MMB_TRY(count_missing(file, probes, &missing, err));
    *answer = missing == 0;

    const bool counts_repeats = operation == MMB_ADD && header->kind == MMB_COUNTING;
    if (operation == MMB_REMOVE ? missing > 0 : missing == 0 && !counts_repeats)
        return MMB_OK;
    if (missing > 0 && writer->cells_set + missing > header->set_limit)
        return fail_full(writer, err);

    for (unsigned round = 0; round < header->probes; round++)
        MMB_TRY(mmb_prepare(writer, chunk_of(file, probes[round]), err));
    if (operation == MMB_REMOVE)
        writer->cells_set -= mmb_lower_counters(probes, header->probes);
    else
        add_keys(writer, probes, 1, answer);
    return MMB_OK;
}

mmb_status mmb_change_filter(mmb_writer *writer, mmb_change *change, mmb_error *err)
{
    const mmb_header *header = &writer->file->header;
    const unsigned per_key = header->probes;
    /* Setting bits again changes nothing, so a Bloom filter's test-and-add is its add. */
    const bool unconditional = change->operation == MMB_ADD || header->kind == MMB_BLOOM;

    while (change->done < change->count) {
        mmb_probe block[BLOCK_PROBES];
        size_t left = mmb_min(change->count - change->done, BLOCK_PROBES / per_key);
        locate(writer->file, change->keys + change->done, left, block);

        for (const mmb_probe *probes = block; left > 0;) {
            mmb_answer *answers = change->answers + change->done;
            size_t applied = unconditional ? count_safe(writer, probes, left) : 0;
            if (applied > 0) {
                add_keys(writer, probes, applied, answers);
            } else {
                MMB_TRY(change_one(writer, change->operation, probes, answers, err));
                applied = 1;
            }
            probes += applied * per_key;
            change->done += applied;
            left -= applied;
        }
    }
    return MMB_OK;
}
