/* A 32-bit file, or a bucket, begins with the size of each of its containers. So two cursors pass
 * over the set: one measures a bucket, and then the other writes it. */
#include "kinds/foreign/roaring_writer.h"

#include "kinds/foreign/roaring.h"
#include "kinds/kind.h"
#include "kinds/runs/offsets.h"
#include "kinds/runs/window.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    /* The buffer is written out once it holds this much. */
    FLUSH_SIZE = MMB_MIB / 4,
    /* The longest front, which is longer than any container. */
    LONGEST_PART = 8 + MMB_MOST_CONTAINERS / 8 + 8 * MMB_MOST_CONTAINERS,
};

/* Takes a set's members one container at a time. */
struct scanner {
    mmb_run_cursor *cursor;
    mmb_segment rest; /* Of the cursor's segment. */
    bool ended;

    /* The container in hand, as bits or else as runs. At the end, it has no members. */
    uint64_t base;
    uint32_t cardinality;
    uint32_t run_count;
    const uint8_t *bits;
    mmb_run runs[MMB_MOST_RUNS];
};

struct container {
    uint16_t key;
    uint16_t runs; /* Zero unless it is stored as runs. */
    uint32_t cardinality;
};

struct writer {
    mmb_output *output;
    mmb_file *set;
    struct scanner measuring;
    struct scanner writing;

    /* Of the bucket that has been measured. */
    struct container containers[MMB_MOST_CONTAINERS];
    uint32_t count;
    bool has_runs;

    /* What the header's count leaves for later buckets. It is that count which says whether the
     * file will fit, so a false one must not lead to filling the disk. */
    uint64_t members_left;

    uint8_t buffer[FLUSH_SIZE + LONGEST_PART];
    size_t buffered;
    uint64_t written;
};

/* Moves the part of the segment's first run that lies in the container. */
static void take_run(struct scanner *scanner)
{
    mmb_run *run = scanner->rest.runs;
    const uint64_t last = mmb_min(run->last, scanner->base + (MMB_CONTAINER_VALUES - 1));
    if (scanner->run_count > 0 && scanner->runs[scanner->run_count - 1].last + 1 == run->first)
        scanner->runs[scanner->run_count - 1].last = last;
    else
        scanner->runs[scanner->run_count++] = (mmb_run){run->first, last};
    scanner->cardinality += (uint32_t)(last - run->first + 1);

    if (last < run->last) {
        run->first = last + 1;
    } else {
        scanner->rest.runs++;
        scanner->rest.count--;
    }
}

static mmb_status next_container(struct scanner *scanner, mmb_error *err)
{
    mmb_segment *rest = &scanner->rest;
    scanner->cardinality = scanner->run_count = 0;
    scanner->bits = NULL;
    while (!scanner->ended) {
        if (!mmb_is_segment(rest)) {
            MMB_TRY(mmb_next_segment(scanner->cursor, 0, rest, err));
            scanner->ended = !mmb_is_segment(rest);
            continue;
        }
        const uint64_t base = rest->bits ? rest->base : mmb_window_of(rest->runs->first);
        if (scanner->cardinality > 0 && base != scanner->base)
            break;
        scanner->base = base;
        if (!rest->bits) {
            take_run(scanner);
            continue;
        }

        const uint8_t *bits = rest->bits;
        const uint32_t members = mmb_window_members(bits);
        *rest = (mmb_segment){0};
        if (members > 0) {
            scanner->bits = bits;
            scanner->cardinality = members;
            scanner->run_count = mmb_window_runs(bits);
            break;
        }
    }
    return MMB_OK;
}

/* Puts the container in hand into the form of runs. */
static void need_runs(struct scanner *scanner)
{
    if (scanner->bits)
        scanner->run_count = (uint32_t)mmb_runs_of_window(
            scanner->bits, scanner->base, &(uint32_t){0}, scanner->runs, MMB_MOST_RUNS);
    scanner->bits = NULL;
}

static size_t body_size(struct container container)
{
    if (container.runs)
        return sizeof(uint16_t) * (1 + 2U * container.runs);
    return mmb_min(sizeof(uint16_t) * container.cardinality, MMB_BITSET_SIZE);
}

/* Measures the containers whose numbers have these upper 32 bits. */
static mmb_status measure_bucket(struct writer *writer, uint64_t upper, mmb_error *err)
{
    struct scanner *scanner = &writer->measuring;
    writer->count = 0;
    writer->has_runs = false;
    while (scanner->cardinality > 0 && scanner->base >> 32 == upper) {
        const struct container plain = {(uint16_t)(scanner->base >> 16), 0, scanner->cardinality};
        const struct container runs = {plain.key, (uint16_t)scanner->run_count, plain.cardinality};
        const bool runs_win = body_size(runs) < body_size(plain);
        writer->containers[writer->count++] = runs_win ? runs : plain;
        writer->has_runs |= runs_win;
        if (plain.cardinality > writer->members_left)
            return MMB_FAIL(err, MMB_ERR_DAMAGED,
                            "%s: damaged: it has more members than its header says",
                            writer->set->path);
        writer->members_left -= plain.cardinality;
        MMB_TRY(next_container(scanner, err));
    }
    return MMB_OK;
}

static uint8_t *append(struct writer *writer, size_t size)
{
    writer->buffered += size;
    return writer->buffer + writer->buffered - size;
}

static void put16(struct writer *writer, uint64_t value)
{
    memcpy(append(writer, sizeof(uint16_t)), &(uint16_t){(uint16_t)value}, sizeof(uint16_t));
}

static void put32(struct writer *writer, uint64_t value)
{
    mmb_store32(append(writer, sizeof(uint32_t)), (uint32_t)value);
}

static void put_front(struct writer *writer)
{
    const struct container *containers = writer->containers;
    const uint32_t count = writer->count;
    if (writer->has_runs) {
        put16(writer, MMB_COOKIE_RUNS);
        put16(writer, count - 1);
        const size_t size = mmb_divide_up(count, 8);
        uint8_t *flags = memset(append(writer, size), 0, size);
        for (uint32_t i = 0; i < count; i++)
            flags[i / 8] |= (uint8_t)((containers[i].runs > 0) << i % 8);
    } else {
        put32(writer, MMB_COOKIE_PLAIN);
        put32(writer, count);
    }

    for (uint32_t i = 0; i < count; i++) {
        put16(writer, containers[i].key);
        put16(writer, containers[i].cardinality - 1);
    }
    uint64_t offset = mmb_roaring_keys_end(writer->has_runs, count) + count * sizeof(uint32_t);
    for (uint32_t i = 0; i < count && mmb_roaring_has_offsets(writer->has_runs, count); i++) {
        put32(writer, offset);
        offset += body_size(containers[i]);
    }
}

static void put_body(struct writer *writer, struct container container)
{
    struct scanner *scanner = &writer->writing;
    if (!container.runs && container.cardinality > MMB_LONGEST_ARRAY) {
        uint8_t *bits = append(writer, MMB_BITSET_SIZE);
        if (scanner->bits)
            memcpy(bits, scanner->bits, MMB_BITSET_SIZE);
        else
            mmb_paint_runs(memset(bits, 0, MMB_BITSET_SIZE), scanner->base, scanner->runs,
                           scanner->run_count);
        return;
    }

    need_runs(scanner);
    if (container.runs)
        put16(writer, container.runs);
    for (uint32_t i = 0; i < scanner->run_count; i++) {
        const uint64_t first = scanner->runs[i].first - scanner->base;
        const uint64_t last = scanner->runs[i].last - scanner->base;
        if (container.runs) {
            put16(writer, first);
            put16(writer, last - first);
        } else {
            for (uint64_t value = first; value <= last; value++)
                put16(writer, value);
        }
    }
}

static mmb_status flush_above(struct writer *writer, size_t most, mmb_error *err)
{
    if (writer->buffered <= most)
        return MMB_OK;
    MMB_TRY(mmb_output_write_at(writer->output, writer->buffer, writer->buffered, writer->written,
                                err));
    writer->written += writer->buffered;
    writer->buffered = 0;
    return MMB_OK;
}

/* Leaves room for the next bucket's key and front. */
static mmb_status write_bucket(struct writer *writer, mmb_error *err)
{
    put_front(writer);
    for (uint32_t i = 0; i < writer->count; i++) {
        MMB_TRY(flush_above(writer, FLUSH_SIZE, err));
        MMB_TRY(next_container(&writer->writing, err));
        put_body(writer, writer->containers[i]);
    }
    return flush_above(writer, FLUSH_SIZE, err);
}

/* Names the first member that has not been measured. */
static mmb_status refuse_member(struct writer *writer, bool is_wide, mmb_error *err)
{
    need_runs(&writer->measuring);
    const uint64_t bias = mmb_number_bias(writer->set->header.hasher.rule);
    const uint64_t number = writer->measuring.runs[0].first;
    const bool is_negative = number < bias;
    return MMB_FAIL(err, MMB_ERR_RANGE,
                    "%s: has the member %s%" PRIu64 ", and %s Roaring holds 0 to %" PRIu64 "%s",
                    writer->set->path, is_negative ? "-" : "",
                    is_negative ? bias - number : number - bias, is_wide ? "64-bit" : "32-bit",
                    is_wide ? UINT64_MAX : UINT32_MAX, is_negative ? "" : "; it needs roaring64");
}

static mmb_status write_file(struct writer *writer, bool is_wide, mmb_error *err)
{
    const uint64_t bias = mmb_number_bias(writer->set->header.hasher.rule);
    const struct scanner *ahead = &writer->measuring;
    MMB_TRY(next_container(&writer->measuring, err));
    if (ahead->cardinality > 0 && ahead->base < bias)
        return refuse_member(writer, is_wide, err);

    if (!is_wide) {
        MMB_TRY(measure_bucket(writer, bias >> 32, err));
        if (ahead->cardinality > 0)
            return refuse_member(writer, is_wide, err);
        MMB_TRY(write_bucket(writer, err));
        return flush_above(writer, 0, err);
    }

    uint64_t buckets = 0;
    for (writer->written = sizeof buckets; ahead->cardinality > 0; buckets++) {
        put32(writer, (ahead->base - bias) >> 32);
        MMB_TRY(measure_bucket(writer, ahead->base >> 32, err));
        MMB_TRY(write_bucket(writer, err));
    }
    if (buckets > UINT32_MAX)
        return MMB_FAIL(err, MMB_ERR_RANGE, "%s: needs 2^32 buckets, one more than Roaring has",
                        writer->set->path);
    MMB_TRY(flush_above(writer, 0, err));
    return mmb_output_write_at(writer->output, &buckets, sizeof buckets, 0, err);
}

mmb_status mmb_roaring_write(mmb_output *output, mmb_file *set, bool is_wide, mmb_error *err)
{
    struct writer *writer = calloc(1, sizeof *writer);
    if (!writer)
        return MMB_FAIL_MEMORY(err);
    writer->output = output;
    writer->set = set;

    /* A bitmap's header has no count. Its own size limits that of the Roaring file. */
    const mmb_kind_table *kind = mmb_kind_of(&set->header);
    writer->members_left = kind->count_wide ? kind->count_members(&set->header, 0) : UINT64_MAX;

    const mmb_list_operations *list = kind->list;
    mmb_status status = list->open_cursor(set, &writer->measuring.cursor, err);
    if (status == MMB_OK)
        status = list->open_cursor(set, &writer->writing.cursor, err);
    if (status == MMB_OK)
        status = write_file(writer, is_wide, err);
    mmb_run_cursor_close(writer->measuring.cursor);
    mmb_run_cursor_close(writer->writing.cursor);
    free(writer);
    return status;
}
