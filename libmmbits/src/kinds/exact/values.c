/* mmb_list and its kin, for an exact set whose members an mmb_range can all name. */
#include "kinds/exact/exact.h"
#include "kinds/exact/layout.h"
#include "kinds/runs/offsets.h"
#include "kinds/runs/reader.h"

static int64_t value_of(const mmb_file *file, uint64_t number)
{
    return (int64_t)(number ^ mmb_number_bias(file->header.hasher.rule));
}

/* Of a set that has numbers. */
static mmb_status find_largest(mmb_file *file, uint64_t *largest, mmb_error *err)
{
    mmb_run_reader reader = {.bounds = {0, UINT64_MAX}};
    MMB_TRY(mmb_exact_open_cursor(file, &reader.cursor, err));

    /* Only the last block can hold the last number, so the cursor goes straight there. */
    mmb_status status = mmb_next_segment(reader.cursor, UINT64_MAX, &reader.segment, err);
    reader.window = reader.segment.bits;
    mmb_run run = {0};
    for (bool found = true; found && status == MMB_OK;)
        status = mmb_read_run(&reader, &run, &found, err);
    *largest = run.last;
    mmb_run_cursor_close(reader.cursor);
    return status;
}

static mmb_status require_narrow(mmb_file *file, mmb_error *err)
{
    const mmb_key_rule rule = file->header.hasher.rule;
    const mmb_totals totals = mmb_totals_of(&file->header);
    if (!mmb_rule_has_values(rule))
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "%s: holds %s keys, which have no values",
                        file->path, mmb_key_rule_name(rule));
    uint64_t largest = 0;
    if (rule == MMB_KEYS_UINT && totals.number_blocks > 0)
        MMB_TRY(find_largest(file, &largest, err));
    if (totals.strings > 0 || largest > INT64_MAX)
        return MMB_FAIL(err, MMB_ERR_RANGE, "%s: holds %s, which only a listing can give",
                        file->path, totals.strings > 0 ? "IPv6 addresses" : "values from 2^63 up");
    return MMB_OK;
}

/* The caller closes the reader's cursor, if this succeeds. */
static mmb_status open_reader(mmb_file *file, mmb_range range, mmb_run_reader *reader,
                              mmb_error *err)
{
    const uint64_t bias = mmb_number_bias(file->header.hasher.rule);
    if (bias == 0 && range.low < 0)
        range.low = 0;
    *reader = (mmb_run_reader){.bounds = {(uint64_t)range.low ^ bias, (uint64_t)range.high ^ bias},
                               .ended = range.low > range.high};
    MMB_TRY(require_narrow(file, err));
    return mmb_exact_open_cursor(file, &reader->cursor, err);
}

static mmb_status count_range(mmb_file *file, mmb_range range, uint64_t *count, mmb_error *err)
{
    mmb_run_reader reader;
    MMB_TRY(open_reader(file, range, &reader, err));
    mmb_u128 total = 0;
    mmb_run run;
    bool found;
    mmb_status status;
    while ((status = mmb_read_run(&reader, &run, &found, err)) == MMB_OK && found)
        total += (mmb_u128)(run.last - run.first) + 1;
    mmb_run_cursor_close(reader.cursor);
    if (status == MMB_OK && total > UINT64_MAX)
        return MMB_FAIL(err, MMB_ERR_RANGE, "%s: has 2^64 members there", file->path);
    *count = (uint64_t)total;
    return status;
}

/* Stores values, or if that is NULL ranges. */
static mmb_status list(mmb_file *file, mmb_range *remaining, int64_t *values, mmb_range *ranges,
                       size_t capacity, size_t *count, mmb_error *err)
{
    mmb_run_reader reader;
    MMB_TRY(open_reader(file, *remaining, &reader, err));
    mmb_run run;
    bool found;
    mmb_status status;
    *count = 0;
    while ((status = mmb_read_run(&reader, &run, &found, err)) == MMB_OK && found) {
        if (ranges && *count < capacity) {
            ranges[(*count)++] = (mmb_range){value_of(file, run.first), value_of(file, run.last)};
            continue;
        }
        for (; found && values && *count < capacity; found = run.first++ != run.last)
            values[(*count)++] = value_of(file, run.first);
        if (found)
            break;
    }
    mmb_run_cursor_close(reader.cursor);
    MMB_TRY(status);
    *remaining =
        found ? (mmb_range){value_of(file, run.first), remaining->high} : (mmb_range){1, 0};
    return MMB_OK;
}

static mmb_status list_by_tally(mmb_file *file, unsigned least, unsigned most, mmb_range *remaining,
                                int64_t *values, size_t capacity, size_t *count, mmb_error *err)
{
    if (least > 1 || most < 1)
        *remaining = (mmb_range){1, 0};
    return list(file, remaining, values, NULL, capacity, count, err);
}

static mmb_status list_ranges(mmb_file *file, mmb_range *remaining, mmb_range *ranges,
                              size_t capacity, size_t *count, mmb_error *err)
{
    return list(file, remaining, NULL, ranges, capacity, count, err);
}

static mmb_status find_bounds(mmb_file *file, mmb_range *bounds, mmb_error *err)
{
    mmb_range remaining = MMB_ALL_VALUES;
    size_t count;
    uint64_t largest;
    MMB_TRY(list_ranges(file, &remaining, bounds, 1, &count, err));
    if (count == 0)
        return MMB_OK;
    MMB_TRY(find_largest(file, &largest, err));
    bounds->high = value_of(file, largest);
    return MMB_OK;
}

const mmb_list_operations mmb_exact_list = {count_range, find_bounds,        list_by_tally,
                                            list_ranges, mmb_exact_tally_of, mmb_exact_open_cursor};
