#include "kinds/foreign/roaring_reader.h"

#include "kinds/runs/window.h"
#include "simd/cells.h"

#include <errno.h>
#include <inttypes.h>

#define INVALID(reader, err, format, ...)                                                          \
    ((reader)->buckets_begun == 0                                                                  \
         ? MMB_FAIL(err, MMB_ERR_DAMAGED, "%s: invalid Roaring bitmap: " format,                   \
                    (reader)->stream.name, __VA_ARGS__)                                            \
         : MMB_FAIL(err, MMB_ERR_DAMAGED,                                                          \
                    "%s: invalid Roaring bitmap, at bucket %" PRIu64 ": " format,                  \
                    (reader)->stream.name, (reader)->buckets_begun - 1, __VA_ARGS__))

enum {
    LEAST_BUCKET_SIZE = 12
};

/* Reads until `wanted` bytes are in hand, or the stream ends. Only at the start of the stream may
 * that be more than 1. */
static mmb_status refill(mmb_roaring_reader *reader, size_t wanted, mmb_error *err)
{
    if (reader->buffer_start == reader->buffer_end)
        reader->buffer_start = reader->buffer_end = 0;
    while (reader->buffer_end - reader->buffer_start < wanted && !reader->stream_ended) {
        const int64_t got =
            reader->stream.read(reader->stream.context, reader->buffer + reader->buffer_end,
                                sizeof reader->buffer - reader->buffer_end);
        if (got < 0)
            return MMB_FAIL_SYSTEM(err, errno, "%s: cannot read", reader->stream.name);
        reader->buffer_end += (size_t)got;
        reader->stream_ended = got == 0;
    }
    return MMB_OK;
}

static mmb_status take(mmb_roaring_reader *reader, void *bytes, size_t size, const char *part,
                       mmb_error *err)
{
    for (size_t done = 0; done < size;) {
        MMB_TRY(refill(reader, 1, err));
        const size_t some = mmb_min(size - done, reader->buffer_end - reader->buffer_start);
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

/* All that comes before the containers of a 32-bit file, or of a bucket. */
static mmb_status read_front(mmb_roaring_reader *reader, mmb_error *err)
{
    static const char part[] = "the header";
    uint8_t cookie[4];
    reader->cookie_offset = reader->offset;
    reader->next = 0;
    MMB_TRY(take(reader, cookie, sizeof cookie, part, err));
    if (!mmb_has_roaring_cookie(cookie, sizeof cookie))
        return INVALID(reader, err, "the cookie at byte %" PRIu64 " is neither 12346 nor 12347",
                       reader->cookie_offset);

    reader->has_runs = mmb_load32(cookie) != MMB_COOKIE_PLAIN;
    reader->count = (mmb_load32(cookie) >> 16) + 1;
    MMB_TRY(reader->has_runs
                ? take(reader, reader->run_flags, mmb_divide_up(reader->count, 8), part, err)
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
    reader->has_offsets = mmb_roaring_has_offsets(reader->has_runs, reader->count);
    return take(reader, reader->offsets,
                reader->has_offsets ? reader->count * sizeof *reader->offsets : 0,
                "the table of offsets", err);
}

/* A count of buckets can spell a cookie, and a 32-bit file can have what looks like a second cookie
 * just where a 64-bit one would. Given a full buffer of either, this tells which it is: a 32-bit
 * file has its first container right after its offsets, or else is too short for so many buckets.
 */
static bool is_really_wide(const uint8_t *bytes, size_t size)
{
    const bool has_runs = mmb_load32(bytes) != MMB_COOKIE_PLAIN;
    const uint32_t containers = (mmb_load32(bytes) >> 16) + 1;
    if (!has_runs || !mmb_roaring_has_offsets(has_runs, containers))
        return size >= (size_t)MMB_COOKIE_PLAIN * LEAST_BUCKET_SIZE;
    const size_t keys_end = mmb_roaring_keys_end(has_runs, containers);
    return size >= keys_end + sizeof(uint32_t) &&
           mmb_load32(bytes + keys_end) != keys_end + containers * sizeof(uint32_t);
}

mmb_status mmb_roaring_read_start(mmb_roaring_reader *reader, mmb_error *err)
{
    MMB_TRY(refill(reader, MMB_ROARING64_MAGIC_SIZE, err));
    if (reader->buffer_end == 0)
        return MMB_FAIL(err, MMB_ERR_FOREIGN, "%s: the file is empty", reader->stream.name);
    const bool has_cookie = mmb_has_roaring_cookie(reader->buffer, reader->buffer_end);
    reader->is_wide = mmb_has_roaring64_magic(reader->buffer, reader->buffer_end);
    if (has_cookie && reader->is_wide) {
        MMB_TRY(refill(reader, sizeof reader->buffer, err));
        reader->is_wide = is_really_wide(reader->buffer, reader->buffer_end);
    }

    if (reader->is_wide)
        return take(reader, &reader->buckets, sizeof reader->buckets, "the header", err);
    if (has_cookie || reader->buffer_end < sizeof(uint32_t))
        return read_front(reader, err);
    return MMB_FAIL(err, MMB_ERR_FOREIGN,
                    "%s: not a portable Roaring bitmap of 32 or 64 bits: it lacks the cookie, "
                    "12346 or 12347",
                    reader->stream.name);
}

static mmb_status begin_bucket(mmb_roaring_reader *reader, mmb_error *err)
{
    const uint32_t before = reader->bucket_key;
    reader->buckets_begun++;
    MMB_TRY(take(reader, &reader->bucket_key, sizeof reader->bucket_key, "its key", err));
    if (reader->buckets_begun > 1 && reader->bucket_key <= before)
        return INVALID(reader, err,
                       "the buckets are out of order or repeated: %" PRIu32 " follows %" PRIu32,
                       reader->bucket_key, before);
    return read_front(reader, err);
}

/* The format lets runs touch, and a segment does not. */
static void append_run(mmb_segment *segment, uint64_t first, uint64_t last)
{
    const mmb_run run = {segment->base + first, segment->base + last};
    if (segment->count > 0 && segment->runs[segment->count - 1].last + 1 == run.first)
        segment->runs[segment->count - 1].last = run.last;
    else
        segment->runs[segment->count++] = run;
}

static mmb_status read_runs(mmb_roaring_reader *reader, mmb_segment *segment, uint64_t *found,
                            mmb_error *err)
{
    uint16_t runs;
    MMB_TRY(take(reader, &runs, sizeof runs, "a container", err));
    MMB_TRY(take(reader, reader->body, 2 * sizeof *reader->body * runs, "a container", err));
    *found = 0;
    for (uint64_t i = 0, end = 0; i < runs; i++) {
        const uint64_t first = reader->body[2 * i];
        const uint64_t last = first + reader->body[2 * i + 1];
        if (first < end)
            return INVALID(reader, err,
                           "the runs of container %" PRIu32 " overlap or are out of order",
                           reader->next);
        if (last >= MMB_CONTAINER_VALUES)
            return INVALID(reader, err, "a run of container %" PRIu32 " goes past 65535",
                           reader->next);
        append_run(segment, first, last);
        end = last + 1;
        *found += end - first;
    }
    return MMB_OK;
}

static mmb_status read_array(mmb_roaring_reader *reader, mmb_segment *segment, size_t count,
                             mmb_error *err)
{
    const uint16_t *values = reader->body;
    MMB_TRY(take(reader, reader->body, count * sizeof *values, "a container", err));
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && values[i] <= values[i - 1])
            return INVALID(reader, err,
                           "the values of container %" PRIu32 " are out of order or repeated",
                           reader->next);
        append_run(segment, values[i], values[i]);
    }
    return MMB_OK;
}

mmb_status mmb_roaring_read_container(mmb_roaring_reader *reader, uint64_t bias,
                                      mmb_segment *segment, mmb_error *err)
{
    *segment = (mmb_segment){.runs = reader->runs};
    /* A bucket may be empty: CRoaring's Roaring64Map keeps one that has lost its members. */
    while (reader->next == reader->count) {
        if (reader->buckets_begun == reader->buckets)
            return MMB_OK;
        MMB_TRY(begin_bucket(reader, err));
    }

    const uint32_t index = reader->next;
    const uint64_t offset = reader->offset - reader->cookie_offset;
    if (reader->has_offsets && reader->offsets[index] != offset)
        return INVALID(reader, err,
                       "container %" PRIu32 " has the offset %" PRIu32 ", but starts at %" PRIu64,
                       index, reader->offsets[index], offset);

    segment->base =
        ((uint64_t)reader->bucket_key << 32 | (uint64_t)reader->containers[index].key << 16) ^ bias;
    const uint64_t declared = reader->containers[index].more + 1U;
    uint64_t found = declared;
    if (reader->has_runs && mmb_cell(reader->run_flags, index, 1)) {
        MMB_TRY(read_runs(reader, segment, &found, err));
    } else if (declared <= MMB_LONGEST_ARRAY) {
        MMB_TRY(read_array(reader, segment, declared, err));
    } else {
        MMB_TRY(take(reader, reader->body, MMB_BITSET_SIZE, "a container", err));
        segment->bits = (const uint8_t *)reader->body;
        found = mmb_window_members(segment->bits);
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
    for (mmb_segment segment = {.count = 1}; mmb_is_segment(&segment);)
        MMB_TRY(mmb_roaring_read_container(reader, 0, &segment, err));
    MMB_TRY(refill(reader, 1, err));
    if (reader->buffer_start < reader->buffer_end)
        return MMB_FAIL(err, MMB_ERR_DAMAGED,
                        "%s: invalid Roaring bitmap: more follows its end, at byte %" PRIu64,
                        reader->stream.name, reader->offset);
    return MMB_OK;
}
