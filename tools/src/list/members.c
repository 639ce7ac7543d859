#include "list/members.h"

#include "output/format.h"
#include "sets/open.h"

#include <mmbits/system.h>
#include <string.h>

#define VALUES_AT_ONCE 4096
#define ENTRIES_AT_ONCE 512
#define COUNT_TEXT_SIZE (sizeof "3+\t")

_Static_assert(VALUE_TEXT_SIZE <= PAGE_TEXT_SIZE / VALUES_AT_ONCE, "a batch fits a page");

static bool print_each_value(struct page *page, mmb_key_rule rule, const mmb_wide_range *range)
{
    const __uint128_t last = number_of(range->last);

    if (!range->is_ipv6) {
        /* The bits of a negative value wrap round to zero. */
        for (uint64_t bits = range->first.low; page_reserve(page, VALUE_TEXT_SIZE); bits++) {
            page->end = format_value(page->end, rule, (int64_t)bits);
            *page->end++ = '\n';
            if (bits == range->last.low)
                return true;
        }
        return false;
    }
    for (__uint128_t at = number_of(range->first); page_reserve(page, WIDE_VALUE_TEXT_SIZE); at++) {
        /* A range passes over ::ffff:0:0/96, which is IPv4. */
        if (at >> 32 == 0xFFFF)
            at += (uint64_t)1 << 32;
        page->end = format_ipv6(page->end, at);
        *page->end++ = '\n';
        if (at == last)
            return true;
    }
    return false;
}

static bool print_range(struct page *page, enum list_form form, mmb_key_rule rule,
                        const mmb_wide_range *range)
{
    if (form == LIST_VALUES)
        return print_each_value(page, rule, range);
    if (!page_reserve(page, form == LIST_BLOCKS ? BLOCKS_TEXT_SIZE : WIDE_RANGE_TEXT_SIZE))
        return false;
    if (form == LIST_BLOCKS) {
        page->end = format_blocks(page->end, range);
    } else {
        page->end = format_wide_range(page->end, rule, range);
        *page->end++ = '\n';
    }
    return true;
}

/* Bits are quicker to list one by one than as ranges, most of which would be short. */
static bool list_bits(mmb_set *set, mmb_key_rule rule, struct page *page)
{
    mmb_range remaining = MMB_ALL_VALUES;
    int64_t values[VALUES_AT_ONCE];
    mmb_error error;

    for (size_t count = 1; count;) {
        if (mmb_list(set, &remaining, values, VALUES_AT_ONCE, &count, &error) != MMB_OK)
            return complain_of(&error);
        if (!page_reserve(page, count * VALUE_TEXT_SIZE))
            return false;
        page->end = format_lines(page->end, rule, values, count);
    }
    return true;
}

__attribute__((flatten)) bool list_numbers(mmb_set *set, enum list_form form, struct page *page)
{
    const mmb_params params = params_of(set);
    mmb_wide_range ranges[ENTRIES_AT_ONCE];
    mmb_listing *listing;
    mmb_error error;
    bool listed = true;

    if (form == LIST_VALUES && !stores_ranges(&params))
        return list_bits(set, params.keys, page);
    if (mmb_listing_open(set, &listing, &error) != MMB_OK)
        return complain_of(&error);
    for (size_t count = 1; listed && count;) {
        if (mmb_listing_next_ranges(listing, ranges, ENTRIES_AT_ONCE, &count, &error) != MMB_OK)
            listed = complain_of(&error);
        for (size_t i = 0; listed && i < count; i++)
            listed = print_range(page, form, params.keys, &ranges[i]);
    }
    mmb_listing_close(listing);
    return listed;
}

/* Consecutive members that are printed together. */
struct run {
    mmb_range values;
    unsigned tally; /* Zero: there is no run. */
};

static bool print_run(struct page *page, enum list_form form, mmb_key_rule rule, bool counts,
                      struct run run)
{
    const mmb_wide_range range = {.first.low = (uint64_t)run.values.low,
                                  .last.low = (uint64_t)run.values.high};
    if (!run.tally)
        return true;
    if (counts) {
        if (!page_reserve(page, COUNT_TEXT_SIZE + WIDE_RANGE_TEXT_SIZE))
            return false;
        *page->end++ = (char)('0' + run.tally);
        if (run.tally == MMB_TALLY_MORE)
            *page->end++ = '+';
        *page->end++ = '\t';
    }
    return print_range(page, form, rule, &range);
}

__attribute__((flatten)) bool list_by_tally(mmb_set *set, enum list_form form, unsigned least,
                                            unsigned most, bool counts, struct page *page)
{
    const mmb_key_rule rule = params_of(set).keys;
    mmb_range remaining = MMB_ALL_VALUES;
    int64_t values[VALUES_AT_ONCE];
    uint8_t tallies[VALUES_AT_ONCE] = {0};
    struct run run = {0};
    mmb_error error;

    for (size_t count = 1; count;) {
        if (mmb_list_by_tally(set, least, most, &remaining, values, VALUES_AT_ONCE, &count,
                              &error) != MMB_OK ||
            (counts && mmb_tally_of(set, values, count, tallies, &error) != MMB_OK))
            return complain_of(&error);

        for (size_t i = 0; i < count; i++) {
            const unsigned tally = counts ? tallies[i] : least;
            /* A writer may have changed the count since the value was listed. */
            if (tally < least || tally > most)
                continue;
            if (form != LIST_VALUES && run.tally == tally && run.values.high + 1 == values[i])
                run.values.high = values[i];
            else if (print_run(page, form, rule, counts, run))
                run = (struct run){{values[i], values[i]}, tally};
            else
                return false;
        }
    }
    return print_run(page, form, rule, counts, run);
}

static bool complain_of_terminator(const char *path, mmb_key key, char terminator)
{
    char text[128];

    mmb_escape(text, sizeof text, key.data, key.size);
    return complain("%s: the key '%s' holds a %s, and would pass for two; %s", path, text,
                    terminator ? "newline" : "NUL byte",
                    terminator ? "-z ends each key with a NUL byte instead" : "leave out -z");
}

/* A domain has the sign with which build reads it back. */
static bool print_key(struct page *page, mmb_key_rule rule, mmb_listed_key entry, char terminator)
{
    const mmb_key key = entry.key;
    const bool is_long = key.size > PAGE_TEXT_SIZE / 2;

    if (!(is_long ? page_flush(page) : page_reserve(page, key.size + 2)))
        return false;
    if (is_long)
        return output_write(key.data, key.size) && output_write(&terminator, 1);
    if (entry.is_exception)
        *page->end++ = '-';
    else if (rule == MMB_KEYS_DOMAIN && *(const char *)key.data == '-')
        *page->end++ = '+';
    page->end = mempcpy(page->end, key.data, key.size);
    *page->end++ = terminator;
    return true;
}

bool list_keys(mmb_set *set, const char *path, char terminator, struct page *page)
{
    const mmb_key_rule rule = params_of(set).keys;
    mmb_listed_key keys[ENTRIES_AT_ONCE];
    mmb_listing *listing;
    mmb_error error;
    bool listed = true;

    if (mmb_listing_open(set, &listing, &error) != MMB_OK)
        return complain_of(&error);
    for (size_t count = 1; listed && count;) {
        if (mmb_listing_next_keys(listing, keys, ENTRIES_AT_ONCE, &count, &error) != MMB_OK)
            listed = complain_of(&error);
        for (size_t i = 0; listed && i < count; i++)
            listed = memchr(keys[i].key.data, terminator, keys[i].key.size)
                         ? complain_of_terminator(path, keys[i].key, terminator)
                         : print_key(page, rule, keys[i], terminator);
    }
    mmb_listing_close(listing);
    return listed;
}
