/* The calls of members.h. Numbers come from the kind's cursor, and the rest from its strings. */
#include "kinds/runs/offsets.h"
#include "kinds/runs/reader.h"
#include "kinds/runs/window.h"
#include "sets/set.h"

#include <stdlib.h>

struct mmb_listing {
    mmb_set *set;
    mmb_run_reader numbers;
    mmb_string_listing *strings;
    mmb_error failure;
};

static mmb_wide_range range_of_run(mmb_key_rule rule, mmb_run run)
{
    const uint64_t bias = mmb_number_bias(rule);
    return (mmb_wide_range){{0, run.first ^ bias}, {0, run.last ^ bias}, false};
}

void mmb_listing_close(mmb_listing *listing)
{
    if (!listing)
        return;
    mmb_run_cursor_close(listing->numbers.cursor);
    if (listing->strings)
        listing->set->kind->strings->close(listing->strings);
    free(listing);
}

mmb_status mmb_listing_open(mmb_set *set, mmb_listing **out, mmb_error *err)
{
    *out = NULL;
    MMB_TRY(mmb_require_of(set, MMB_TRAIT_LISTS, err));
    mmb_listing *listing = calloc(1, sizeof *listing);
    if (!listing)
        return MMB_FAIL_MEMORY(err);
    listing->set = set;
    listing->numbers.bounds.last = UINT64_MAX;

    mmb_status status = set->kind->list->open_cursor(&set->file, &listing->numbers.cursor, err);
    if (status == MMB_OK && set->kind->strings)
        status = set->kind->strings->open(&set->file, &listing->strings, err);
    status = mmb_conclude(set, status, err);
    if (status == MMB_OK)
        *out = listing;
    else
        mmb_listing_close(listing);
    return status;
}

static mmb_status begin_page(const mmb_listing *listing, bool of_ranges, size_t *count,
                             mmb_error *err)
{
    const mmb_file *file = &listing->set->file;
    *count = 0;
    if (mmb_rule_has_values(file->header.hasher.rule) != of_ranges)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "%s: holds %s keys, which are listed as %s",
                        file->path, mmb_key_rule_name(file->header.hasher.rule),
                        of_ranges ? "keys" : "ranges");
    return mmb_pass_error(err, &listing->failure);
}

/* A page that fails gives nothing. */
static mmb_status end_page(mmb_listing *listing, mmb_status status, size_t *count, mmb_error *err)
{
    if (mmb_conclude(listing->set, status, &listing->failure) != MMB_OK)
        *count = 0;
    return mmb_pass_error(err, &listing->failure);
}

static mmb_status take_ranges(mmb_listing *listing, mmb_wide_range *ranges, size_t capacity,
                              size_t *count, mmb_error *err)
{
    const mmb_set *set = listing->set;
    for (bool found = true; found && *count < capacity; *count += found) {
        mmb_run run = {0};
        MMB_TRY(mmb_read_run(&listing->numbers, &run, &found, err));
        if (found)
            ranges[*count] = range_of_run(set->file.header.hasher.rule, run);
        else if (listing->strings)
            MMB_TRY(set->kind->strings->next_range(listing->strings, &ranges[*count], &found, err));
    }
    return MMB_OK;
}

mmb_status mmb_listing_next_ranges(mmb_listing *listing, mmb_wide_range *ranges, size_t capacity,
                                   size_t *count, mmb_error *err)
{
    MMB_TRY(begin_page(listing, true, count, err));
    return end_page(listing, take_ranges(listing, ranges, capacity, count, &listing->failure),
                    count, err);
}

static mmb_status take_values(mmb_listing *listing, int64_t *values, size_t capacity, size_t *count,
                              mmb_error *err)
{
    const mmb_set *set = listing->set;
    if (mmb_has_ipv6(&set->file.header))
        return MMB_FAIL(err, MMB_ERR_RANGE, "%s: has IPv6 addresses, which are not 64-bit values",
                        set->file.path);
    return mmb_read_numbers(&listing->numbers, mmb_number_bias(set->file.header.hasher.rule),
                            (uint64_t *)values, capacity, count, err);
}

mmb_status mmb_listing_next_values(mmb_listing *listing, int64_t *values, size_t capacity,
                                   size_t *count, mmb_error *err)
{
    MMB_TRY(begin_page(listing, true, count, err));
    return end_page(listing, take_values(listing, values, capacity, count, &listing->failure),
                    count, err);
}

mmb_status mmb_listing_next_keys(mmb_listing *listing, mmb_listed_key *keys, size_t capacity,
                                 size_t *count, mmb_error *err)
{
    MMB_TRY(begin_page(listing, false, count, err));
    const mmb_status status = listing->set->kind->strings->next_keys(
        listing->strings, keys, capacity, count, &listing->failure);
    return end_page(listing, status, count, err);
}

static bool find_in_segment(const mmb_segment *segment, uint64_t number, mmb_run *run)
{
    const uint64_t bit = number - segment->base;
    if (segment->bits && bit < MMB_WINDOW_BITS && segment->bits[bit / 8] >> bit % 8 & 1) {
        *run = mmb_run_around(segment->bits, segment->base, (uint32_t)bit);
        return true;
    }
    for (size_t i = 0; i < segment->count && segment->runs[i].first <= number; i++) {
        if (segment->runs[i].last >= number) {
            *run = segment->runs[i];
            return true;
        }
    }
    return false;
}

/* The run that holds a number, as far as one segment has it. */
static mmb_status find_part_of_run(mmb_set *set, uint64_t number, mmb_run *run, bool *found,
                                   mmb_error *err)
{
    mmb_run_cursor *cursor;
    mmb_segment segment;
    mmb_status status;
    MMB_TRY(set->kind->list->open_cursor(&set->file, &cursor, err));
    do
        status = mmb_next_segment(cursor, number, &segment, err);
    while (status == MMB_OK && segment.count > 0 && segment.runs[segment.count - 1].last < number);
    *found = status == MMB_OK && find_in_segment(&segment, number, run);
    mmb_run_cursor_close(cursor);
    return status;
}

static mmb_status find_run(mmb_set *set, uint64_t number, mmb_run *run, bool *found, mmb_error *err)
{
    MMB_TRY(find_part_of_run(set, number, run, found, err));
    mmb_run part;
    for (bool more = *found; more && run->first > 0 && run->first % MMB_WINDOW_BITS == 0;) {
        MMB_TRY(find_part_of_run(set, run->first - 1, &part, &more, err));
        run->first = more ? part.first : run->first;
    }
    for (bool more = *found; more && run->last < UINT64_MAX && ~run->last % MMB_WINDOW_BITS == 0;) {
        MMB_TRY(find_part_of_run(set, run->last + 1, &part, &more, err));
        run->last = more ? part.last : run->last;
    }
    return MMB_OK;
}

static mmb_status match_members(mmb_set *set, mmb_batch batch, mmb_answer *answers,
                                mmb_match *matches, mmb_error *err)
{
    const mmb_key_rule rule = set->file.header.hasher.rule;
    for (size_t i = 0; i < batch.count; i++) {
        if (answers[i] != MMB_YES)
            continue;
        matches[i] = (mmb_match){0};
        int64_t value = batch.keys ? 0 : batch.values[i];
        if (batch.keys && (!mmb_rule_has_values(rule) ||
                           mmb_parse_key(rule, batch.keys[i], &value, NULL) != MMB_KEY_VALID)) {
            MMB_TRY(set->kind->strings->match(set, batch.keys[i], &matches[i], err));
            continue;
        }

        /* A writer may have removed it since it was asked about. */
        mmb_run run = {0};
        bool found;
        MMB_TRY(find_run(set, (uint64_t)value ^ mmb_number_bias(rule), &run, &found, err));
        answers[i] = found;
        matches[i].range = range_of_run(rule, run);
    }
    return MMB_OK;
}

static mmb_status which(mmb_set *set, mmb_batch batch, mmb_answer *answers, mmb_match *matches,
                        mmb_error *err)
{
    MMB_TRY(mmb_require_of(set, MMB_TRAIT_LISTS, err));
    const mmb_status asked = mmb_ask(set, batch, answers, err);
    if (asked == MMB_OK || asked == MMB_ERR_KEY)
        MMB_TRY(mmb_conclude(set, match_members(set, batch, answers, matches, err), err));
    return asked;
}

mmb_status mmb_which_many(mmb_set *set, const mmb_key *keys, size_t count, mmb_answer *answers,
                          mmb_match *matches, mmb_error *err)
{
    return which(set, mmb_key_batch(keys, count), answers, matches, err);
}

mmb_status mmb_which_ints(mmb_set *set, const int64_t *values, size_t count, mmb_answer *answers,
                          mmb_match *matches, mmb_error *err)
{
    return which(set, mmb_value_batch(values, count), answers, matches, err);
}
