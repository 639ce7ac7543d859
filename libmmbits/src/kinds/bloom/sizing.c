/* A filter's size is in its header, so every CPU must reach the same one. Sizing therefore uses
 * only the four basic operations, which IEEE 754 fixes, and is compiled without fused multiply-add.
 * format-spec repeats these steps, and changing them changes the format. */
#include "kinds/bloom/sizing.h"

#include "core/error.h"
#include "core/hash.h"

#include <inttypes.h>
#include <math.h>

/* A load is the mean number of probes that land on a bucket. At this one, all but 0.03% of the bits
 * are set, and e^load is still far from overflow. */
#define MAX_LOAD 512.0
#define TWO_TO_THE_64 18446744073709551616.0

enum {
    BISECTIONS = 48
};

struct bucket_odds {
    double fill; /* That a given bit is set. */
    double pass; /* That a non-member's probe finds its 8 bits set. */
};

/* Averages over the Poisson distribution of probes on a bucket. The classic formula takes every
 * bucket to hold the mean, and would promise far too low an error rate. Dividing by the sum of the
 * weights stands in for the factor e^-load. */
static struct bucket_odds odds_at(double load)
{
    double weight = 1;
    double clear = 1;
    double weights = 0;
    struct bucket_odds sums = {0, 0};
    const unsigned terms = 2 * (unsigned)load + 64;
    for (unsigned probes = 0; probes < terms; probes++) {
        const double fill = 1 - clear;
        const double two_lanes = fill * fill;
        const double four_lanes = two_lanes * two_lanes;
        weights += weight;
        sums.fill += weight * fill;
        sums.pass += weight * (four_lanes * four_lanes);
        weight = weight * load / (probes + 1);
        clear = clear * (63.0 / 64);
    }
    return (struct bucket_odds){sums.fill / weights, sums.pass / weights};
}

static double error_rate(double load, unsigned probes)
{
    const double pass = odds_at(load).pass;
    double rate = 1;
    for (unsigned i = 0; i < probes; i++)
        rate *= pass;
    return rate;
}

static double highest_load(double fpr, unsigned probes)
{
    double low = 0;
    double high = MAX_LOAD;
    for (int i = 0; i < BISECTIONS; i++) {
        const double middle = (low + high) / 2;
        if (error_rate(middle, probes) <= fpr)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* Each probe costs a cache miss, so one is added only while that saves a fiftieth of the size. */
mmb_filter_shape mmb_shape_for(double fpr)
{
    mmb_filter_shape shape = {1, highest_load(fpr, 1)};
    for (; shape.probes < MMB_MAX_PROBES; shape.probes++) {
        const double with_one_more = highest_load(fpr, shape.probes + 1) / (shape.probes + 1);
        if (with_one_more <= shape.keys_per_bucket * 1.02)
            break;
        shape.keys_per_bucket = with_one_more;
    }
    return shape;
}

static uint64_t integer_root(uint64_t value)
{
    uint64_t root = 0;
    for (uint64_t bit = (uint64_t)1 << 31; bit > 0; bit >>= 1)
        if ((root | bit) * (root | bit) <= value)
            root |= bit;
    return root;
}

/* In a small filter, the luck of which buckets the keys pick moves the real rate around the
 * expected one. The margin covers that, and fades as the filter grows. */
static double buckets_for(uint64_t capacity, double keys_per_bucket)
{
    return ((double)capacity + 3 * (double)integer_root(capacity)) / keys_per_bucket;
}

uint64_t mmb_filter_capacity(double fpr, uint64_t buckets)
{
    const double keys_per_bucket = mmb_shape_for(fpr).keys_per_bucket;
    uint64_t capacity = 0;
    for (uint64_t bit = (uint64_t)1 << 63; bit > 0; bit >>= 1)
        if (buckets_for(capacity | bit, keys_per_bucket) < (double)buckets)
            capacity |= bit;
    return capacity;
}

/* A non-member whose 64-bit hash equals a member's passes whatever the size. */
uint64_t mmb_hashable_keys(double fpr)
{
    return (uint64_t)(fpr / 10 * TWO_TO_THE_64);
}

mmb_status mmb_check_hash_width(uint64_t keys, double fpr, mmb_error *err)
{
    const double collisions = (double)keys / TWO_TO_THE_64;
    if (collisions > fpr / 10)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "a 64-bit hash cannot give an error rate of %g for %" PRIu64
                        " keys; the rate must be above %.2g",
                        fpr, keys, collisions * 10);
    return MMB_OK;
}

mmb_status mmb_resolve_filter(mmb_params *params, mmb_error *err)
{
    if (params->base != 0 || params->span != 0)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "a %s has no span",
                        mmb_kind_traits(params->kind)->noun);
    if (params->fpr == 0)
        params->fpr = MMB_DEFAULT_FPR;
    if (!(params->fpr > 0 && params->fpr < MMB_FPR_BOUND))
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "a new filter's error rate must be above 0 and below %g, not %g%s",
                        MMB_FPR_BOUND, params->fpr,
                        mmb_kind_has(params->kind, MMB_TRAIT_HAS_CAPACITY)
                            ? ", since it is full at twice that rate"
                            : "");
    return mmb_check_hash_width(mmb_max(params->capacity, 1), params->fpr, err);
}

void mmb_store_filter_params(const mmb_params *params, unsigned probes, mmb_header *header)
{
    uint8_t *bytes = header->bytes;
    bytes[AT_HASH_ID] = HASH_XXH3_64;
    mmb_store64(bytes + AT_CAPACITY, params->capacity);
    memcpy(bytes + AT_FPR, &params->fpr, sizeof params->fpr);
    mmb_store64(bytes + AT_KEY_SEED, params->seed);
    uint64_t random = params->seed;
    for (unsigned i = 0; i < probes; i++)
        mmb_store64(bytes + AT_PROBE_SEEDS + i * sizeof random, mmb_next_random(&random));
}

mmb_status mmb_size_filter(const mmb_params *params, mmb_header *header, mmb_error *err)
{
    if (params->capacity == 0)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "a %s needs a capacity",
                        header->schema->traits.noun);
    MMB_TRY(mmb_check_hash_width(params->capacity, params->fpr, err));

    const mmb_filter_shape shape = mmb_shape_for(params->fpr);
    const unsigned probes = shape.probes;
    const double buckets = buckets_for(params->capacity, shape.keys_per_bucket);
    if (buckets >= (double)MMB_MAX_BUCKETS)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "a capacity of %" PRIu64 " at an error rate of %g needs more than the "
                        "limit of 2^43 bits; spread the keys over several filters",
                        params->capacity, params->fpr);
    const uint64_t positions =
        mmb_max((uint64_t)buckets + 1, MMB_MIN_BUCKETS) * MMB_BUCKET_POSITIONS;
    const double worst_fill = odds_at(highest_load(2 * params->fpr, probes)).fill;

    mmb_store_filter_params(params, probes, header);
    header->bytes[AT_HASH_COUNT] = (uint8_t)(probes * MMB_LANES);
    mmb_store64(header->bytes + AT_POSITIONS, positions);
    mmb_store64(header->bytes + AT_SET_LIMIT, (uint64_t)(worst_fill * (double)positions));
    return MMB_OK;
}

uint64_t mmb_fill_of_keys(mmb_filter_size size, uint64_t keys)
{
    const double load = fmin((double)keys * size.probes / (double)size.buckets, MAX_LOAD);
    return (uint64_t)(odds_at(load).fill * (double)(size.buckets * MMB_BUCKET_POSITIONS));
}

/* Inverts fill = 1 - e^(-load / 64). A filter with every bit set counts as one short of that. */
static double estimate_load(mmb_filter_size size, uint64_t cells_set)
{
    const uint64_t positions = size.buckets * MMB_BUCKET_POSITIONS;
    return -64 * log1p(-(double)mmb_min(cells_set, positions - 1) / (double)positions);
}

uint64_t mmb_keys_of_fill(mmb_filter_size size, uint64_t cells_set)
{
    return (uint64_t)round(estimate_load(size, cells_set) * (double)size.buckets / size.probes);
}

double mmb_rate_of_fill(mmb_filter_size size, uint64_t cells_set)
{
    if (cells_set >= size.buckets * MMB_BUCKET_POSITIONS)
        return 1;
    return error_rate(fmin(estimate_load(size, cells_set), MAX_LOAD), size.probes);
}

uint64_t mmb_estimate_keys(const mmb_header *header, uint64_t cells_set)
{
    return mmb_keys_of_fill(mmb_size_of_filter(header), cells_set);
}

double mmb_estimate_fpr(const mmb_header *header, uint64_t cells_set)
{
    return mmb_rate_of_fill(mmb_size_of_filter(header), cells_set);
}

/* Buckets this crowded are filled evenly, so the classic formula for the error rate will do. */
uint64_t mmb_fill_limit(const mmb_header *header)
{
    if (mmb_records_limit(header))
        return header->set_limit;
    const double fill =
        pow((1 + mmb_target_fpr(header)) / 2, 1.0 / (mmb_probes(header) * MMB_LANES));
    return mmb_min((uint64_t)(fill * (double)header->positions), header->positions - 1);
}

uint64_t mmb_estimate_members(const mmb_header *header, uint64_t cells_set)
{
    if (cells_set == 0)
        return 0;
    if (mmb_is_intersected(header) || cells_set == header->positions)
        return MMB_NO_COUNT;
    return mmb_estimate_keys(header, cells_set);
}

mmb_status mmb_fail_full(const mmb_header *header, const char *name, uint64_t cells_set,
                         const char *sequel, mmb_error *err)
{
    const uint64_t keys = mmb_estimate_members(header, cells_set);
    if (keys == MMB_NO_COUNT)
        return MMB_FAIL(err, MMB_ERR_FULL, "%s: full: its capacity of %" PRIu64 " is used up%s",
                        name, mmb_capacity(header), sequel);
    return MMB_FAIL(err, MMB_ERR_FULL,
                    "%s: full: about %" PRIu64 " distinct keys went into a capacity of %" PRIu64
                    "%s",
                    name, keys, mmb_capacity(header), sequel);
}
