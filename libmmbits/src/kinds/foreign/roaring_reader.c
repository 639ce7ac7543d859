#include "kinds/foreign/roaring_reader.h"

#include "core/error.h"
#include "kinds/dense/positions.h"
#include "simd/cells.h"

#include <errno.h>
#include <inttypes.h>

#define INVALID(reader, err, format, ...)                                                          \
    MMB_FAIL(err, MMB_ERR_DAMAGED, "%s: invalid Roaring bitmap: " format, (reader)->stream.name,   \
             __VA_ARGS__)

/* Leaves the buffer empty only at the end of the stream. */
static mmb_status refill(mmb_roaring_reader *reader, mmb_error *err)
{
    if (reader->buffer_start < reader->buffer_end)
        return MMB_OK;
    const int64_t got =
        reader->stream.read(reader->stream.context, reader->buffer, sizeof reader->buffer);
    if (got < 0)
        return MMB_FAIL_SYSTEM(err, errno, "%s: cannot read", reader->stream.name);
    reader->buffer_start = 0;
    reader->buffer_end = (size_t)got;
    return MMB_OK;
}

static mmb_status take(mmb_roaring_reader *reader, void *bytes, size_t size, const char *part,
                       mmb_error *err)
{
    for (size_t done = 0; done < size;) {
        MMB_TRY(refill(reader, err));
        const size_t some = mmb_min(size - done, reader->buffer_end - reader->buffer_start);
        if (some == 0 && reader->offset == 0)
            return MMB_FAIL(err, MMB_ERR_FOREIGN, "%s: the file is empty", reader->stream.name);
        if (some == 0)
            return INVALID(reader, err, "truncated: it ends at byte %" PRIu64 ", within %s",
                           reader->offset, part);
        memcpy((uint8_t *)bytes + done, reader->buffer + reader->buffer_start, some);
        reader->buffer_start += some;
        reader->offset += some;
        done += some;
    }
    return MMB_OK;
}

mmb_status mmb_roaring_read_front(mmb_roaring_reader *reader, mmb_error *err)
{
    static const char part[] = "the header";
    uint8_t cookie[4];
    MMB_TRY(take(reader, cookie, sizeof cookie, part, err));
    if (!mmb_has_roaring_cookie(cookie, sizeof cookie))
        return MMB_FAIL(err, MMB_ERR_FOREIGN,
                        "%s: not a portable 32-bit Roaring bitmap: its cookie is neither 12346 nor "
                        "12347",
                        reader->stream.name);

    const bool has_runs = mmb_load32(cookie) != MMB_COOKIE_PLAIN;
    reader->count = (mmb_load32(cookie) >> 16) + 1;
    MMB_TRY(has_runs ? take(reader, reader->run_flags, mmb_divide_up(reader->count, 8), part, err)
                     : take(reader, &reader->count, sizeof reader->count, part, err));
    if (reader->count > MMB_MOST_CONTAINERS)
        return INVALID(reader, err, "it declares %" PRIu32 " containers, and the most is 65536",
                       reader->count);

    MMB_TRY(take(reader, reader->containers, reader->count * sizeof *reader->containers,
                 "the table of keys", err));
    for (uint32_t i = 1; i < reader->count; i++) {
        const unsigned key = reader->containers[i].key;
        const unsigned before = reader->containers[i - 1].key;
        if (key == before)
            return INVALID(reader, err, "two containers have the key %u", key);
        if (key < before)
            return INVALID(reader, err, "the keys are out of order: %u follows %u", key, before);
    }
    reader->has_offsets = mmb_roaring_has_offsets(has_runs, reader->count);
    return take(reader, reader->offsets,
                reader->has_offsets ? reader->count * sizeof *reader->offsets : 0,
                "the table of offsets", err);
}

static mmb_status read_runs(mmb_roaring_reader *reader, uint8_t *bits, uint64_t *found,
                            mmb_error *err)
{
    uint16_t runs;
    MMB_TRY(take(reader, &runs, sizeof runs, "a container", err));
    MMB_TRY(take(reader, reader->body, 2 * sizeof *reader->body * runs, "a container", err));
    *found = 0;
    for (uint64_t i = 0, end = 0; i < runs; i++) {
        const mmb_run run = {reader->body[2 * i],
                             (uint64_t)reader->body[2 * i] + reader->body[2 * i + 1]};
        if (run.first < end)
            return INVALID(reader, err,
                           "the runs of container %" PRIu32 " overlap or are out of order",
                           reader->next);
        if (run.last >= MMB_CONTAINER_VALUES)
            return INVALID(reader, err, "a run of container %" PRIu32 " goes past 65535",
                           reader->next);
        mmb_fill_run(bits, run, true);
        end = run.last + 1;
        *found += end - run.first;
    }
    return MMB_OK;
}

static mmb_status read_array(mmb_roaring_reader *reader, uint8_t *bits, size_t count,
                             mmb_error *err)
{
    const uint16_t *values = reader->body;
    MMB_TRY(take(reader, reader->body, count * sizeof *values, "a container", err));
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && values[i] <= values[i - 1])
            return INVALID(reader, err,
                           "the values of container %" PRIu32 " are out of order or repeated",
                           reader->next);
        bits[values[i] / 8] |= (uint8_t)(1U << values[i] % 8);
    }
    return MMB_OK;
}

mmb_status mmb_roaring_read_container(mmb_roaring_reader *reader, uint8_t *bits, mmb_error *err)
{
    const uint32_t index = reader->next;
    if (reader->has_offsets && reader->offsets[index] != reader->offset)
        return INVALID(reader, err,
                       "container %" PRIu32 " has the offset %" PRIu32 ", but starts at %" PRIu64,
                       index, reader->offsets[index], reader->offset);

    const uint64_t declared = reader->containers[index].more + 1U;
    uint64_t found = declared;
    if (mmb_cell(reader->run_flags, index, 1)) {
        MMB_TRY(read_runs(reader, bits, &found, err));
    } else if (declared <= MMB_LONGEST_ARRAY) {
        MMB_TRY(read_array(reader, bits, declared, err));
    } else {
        MMB_TRY(take(reader, bits, MMB_BITSET_SIZE, "a container", err));
        found = mmb_best_kernels()->count_cells(bits, MMB_BITSET_SIZE, 1);
    }
    if (found != declared)
        return INVALID(reader, err,
                       "container %" PRIu32 " has the cardinality %" PRIu64 ", but holds %" PRIu64
                       " values",
                       index, declared, found);
    reader->next++;
    return MMB_OK;
}

mmb_status mmb_roaring_read_end(mmb_roaring_reader *reader, mmb_error *err)
{
    MMB_TRY(refill(reader, err));
    if (reader->buffer_start < reader->buffer_end)
        return INVALID(reader, err, "more follows its end, at byte %" PRIu64, reader->offset);
    return MMB_OK;
}
