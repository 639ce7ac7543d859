#include "map/density.h"

#include "map/picture.h"
#include "output/stdout.h"
#include "sets/open.h"

#include <mmbits/inspect.h>
#include <sys/param.h>

#define RANGES_AT_ONCE 512

static enum axis axis_of(mmb_key_rule rule)
{
    return rule == MMB_KEYS_IP ? AXIS_IPV4 : AXIS_INTEGERS;
}

static bool check_span(const struct picture *picture, const char *path, struct map_span span,
                       struct interval whole)
{
    if (span.is_ipv6 && picture->axis != AXIS_IPV6)
        return complain("%s: --span is an IPv6 block, which needs an exact set of ip keys", path);
    return !is_empty(overlap_of(span.places, whole)) ||
           complain("%s: --span lies outside its %s, which run from %s to %s", path, picture->unit,
                    format_place(picture->axis, whole.low).text,
                    format_place(picture->axis, whole.high).text);
}

bool map_cells(mmb_set *set, const char *path, struct map_span span)
{
    const mmb_params params = params_of(set);
    struct picture picture = {.axis = axis_of(params.keys), .unit = values_noun(params.keys)};
    mmb_info info = MMB_INFO_INIT;
    mmb_error error;

    if (mmb_get_info(set, &info, &error) != MMB_OK)
        return complain_of(&error);
    if (!mmb_kind_has(params.kind, MMB_TRAIT_HAS_SPAN)) {
        picture.axis = AXIS_POSITIONS;
        picture.unit = positions_noun(params.kind);
    }

    const struct interval whole = {params.base, (__int128_t)params.base + info.bits - 1};
    struct interval view = whole;
    if (!is_empty(span.places)) {
        if (!check_span(&picture, path, span, whole))
            return false;
        view = overlap_of(span.places, whole);
    } else if (picture.axis != AXIS_POSITIONS) {
        mmb_range bounds;
        if (mmb_bounds(set, &bounds, &error) != MMB_OK)
            return complain_of(&error);
        view = (struct interval){bounds.low, bounds.high};
    }
    if (is_empty(view))
        return output_format("no members\n");

    picture_lay_out(&picture, view);
    for (size_t i = 0; i < picture.grid.rows * picture.grid.columns; i++) {
        const struct interval cell = grid_cell(&picture.grid, i);
        if (!is_empty(cell) && mmb_count_bits_set(set, (uint64_t)(cell.low - whole.low),
                                                  (uint64_t)(cell.high - cell.low) + 1,
                                                  &picture.counts[i], &error) != MMB_OK)
            return complain_of(&error);
    }
    picture_draw(&picture);
    return true;
}

/* The members of one axis, on their way into its picture. */
struct family {
    struct interval view; /* Empty if there is nothing to draw. */
    __int128_t uncounted; /* Places below this have been counted. */
    size_t cell;          /* No later than that of the next place. */
    struct picture picture;
};

static struct interval places_of(mmb_key_rule rule, const mmb_wide_range *range)
{
    if (range->is_ipv6)
        return (struct interval){range->first.high, range->last.high};
    if (rule == MMB_KEYS_INT)
        return (struct interval){(int64_t)range->first.low, (int64_t)range->last.low};
    return (struct interval){range->first.low, range->last.low};
}

static void widen_view(struct family *family, struct interval places)
{
    family->view =
        (struct interval){is_empty(family->view) ? places.low : family->view.low, places.high};
}

/* Several IPv6 ranges may share a place, which counts once. */
static void count_places(struct family *family, struct interval places)
{
    places = overlap_of(places, (struct interval){family->uncounted, family->view.high});
    while (!is_empty(places)) {
        const __int128_t next_cell = grid_cell_start(&family->picture.grid, family->cell + 1);
        const __int128_t end = MIN(next_cell, places.high + 1);
        if (places.low < end) {
            family->picture.counts[family->cell] += (uint64_t)(end - places.low);
            family->uncounted = places.low = end;
        } else {
            family->cell++;
        }
    }
}

/* Gives `visit` the set's ranges, ascending. The second family is IPv6. */
static bool visit_ranges(mmb_set *set, struct family families[2],
                         void (*visit)(struct family *family, struct interval places))
{
    const mmb_key_rule rule = params_of(set).keys;
    mmb_wide_range ranges[RANGES_AT_ONCE];
    mmb_listing *listing;
    mmb_error error;

    mmb_status status = mmb_listing_open(set, &listing, &error);
    for (size_t count = 1; status == MMB_OK && count;) {
        status = mmb_listing_next_ranges(listing, ranges, RANGES_AT_ONCE, &count, &error);
        for (size_t i = 0; status == MMB_OK && i < count; i++)
            visit(&families[ranges[i].is_ipv6], places_of(rule, &ranges[i]));
    }
    mmb_listing_close(listing);
    return status == MMB_OK || complain_of(&error);
}

bool map_ranges(mmb_set *set, const char *path, struct map_span span)
{
    const mmb_key_rule rule = params_of(set).keys;
    struct family families[2] = {
        {EMPTY_INTERVAL, .picture = {.axis = axis_of(rule), .unit = values_noun(rule)}},
        {EMPTY_INTERVAL, .picture = {.axis = AXIS_IPV6, .unit = "/64 networks"}},
    };

    if (!is_empty(span.places)) {
        struct family *chosen = &families[span.is_ipv6 && rule == MMB_KEYS_IP];
        struct interval whole = {0, chosen->picture.axis == AXIS_IPV4 ? UINT32_MAX : UINT64_MAX};
        if (rule == MMB_KEYS_INT)
            whole = (struct interval){INT64_MIN, INT64_MAX};
        if (!check_span(&chosen->picture, path, span, whole))
            return false;
        chosen->view = overlap_of(span.places, whole);
    } else if (!visit_ranges(set, families, widen_view)) {
        return false;
    }

    for (size_t i = 0; i < 2; i++) {
        families[i].uncounted = families[i].view.low;
        if (!is_empty(families[i].view))
            picture_lay_out(&families[i].picture, families[i].view);
    }
    if (!visit_ranges(set, families, count_places))
        return false;

    size_t drawn = 0;
    for (size_t i = 0; i < 2; i++) {
        if (is_empty(families[i].view))
            continue;
        output_format("%s", drawn++ ? "\n" : "");
        picture_draw(&families[i].picture);
    }
    return drawn || output_format("no members\n");
}
