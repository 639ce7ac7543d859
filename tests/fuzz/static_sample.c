#include "static_sample.h"

#include <inttypes.h>

static mmb_params choose_params(struct choices *choices)
{
    mmb_params params = MMB_PARAMS_INIT;
    const uint8_t variety = choose_byte(choices);
    params.kind = MMB_STATIC;
    params.keys = MMB_KEYS_TEXT + variety % MMB_KEYS_HOST;
    params.ignore_case = params.keys == MMB_KEYS_TEXT && variety & 0x80;
    const uint8_t rate = choose_byte(choices);
    params.fpr = (rate & 0x80 ? 1.75 : 1) / (double)((uint64_t)4 << rate % 31);
    params.seed = choose_number(choices);
    return params;
}

/* Leading zeros reach each size of key that has code of its own. */
static void append_numbered(struct static_sample *sample, uint64_t number, int zeros)
{
    const mmb_key_rule rule = sample->params.keys;
    char *text = sample->texts[sample->count];
    if (rule == MMB_KEYS_INT) {
        sprintf(text, "%0*" PRId64, zeros, (int64_t)number);
    } else if (rule == MMB_KEYS_UINT) {
        sprintf(text, "%0*" PRIu64, zeros, number);
    } else if (rule == MMB_KEYS_IP) {
        number = (uint32_t)number;
        sprintf(text, "%d.%d.%d.%d", (uint8_t)(number >> 24), (uint8_t)(number >> 16),
                (uint8_t)(number >> 8), (uint8_t)number);
    } else if (rule == MMB_KEYS_HEX) {
        sprintf(text, "%0*" PRIX64, 16 + zeros / 2 * 2, number);
    } else {
        sprintf(text, "%0*" PRIX64, rule == MMB_KEYS_HOST ? zeros % 64 : zeros, number);
    }
    sample->values[sample->count] = (int64_t)number;
    sample->keys[sample->count++] = key_of(text);
}

static void add_numbered(struct static_sample *sample, mmb_builder *builder,
                         struct choices *choices)
{
    /* A large filter is slow, so few inputs ask for one. */
    const size_t wanted = choose_byte(choices);
    const size_t members = wanted < 250 ? wanted : choose_number(choices) % (MOST_NUMBERED + 1);
    const uint64_t first = choose_number(choices);
    const uint64_t step = 1 + choose_number(choices);
    const int zeros = choose_byte(choices);
    for (size_t i = 0; i < members + MOST_OTHERS; i++) {
        sample->was_added[i] = i < members;
        append_numbered(sample, first + i * step, zeros);
    }
    sample->valued = has_numbers(sample->params.keys) ? sample->count : 0;

    /* Some go in as values, and some of those as text too. */
    const size_t as_values = sample->valued ? members / 2 : 0;
    const size_t skipped = as_values / 2;
    if (as_values > 0)
        REQUIRE(mmb_build_add_ints(builder, sample->values, as_values, NULL) == MMB_OK);
    REQUIRE(mmb_build_add_many(builder, sample->keys + skipped, members - skipped, NULL) == MMB_OK);
}

static void add_spelt(struct static_sample *sample, mmb_builder *builder, struct choices *choices)
{
    const mmb_key key = choose_key(choices);
    mmb_status status = MMB_ERR_KEY;
    if (choose_byte(choices) % 2 == 0) {
        status = mmb_build_add(builder, key, NULL);
        REQUIRE(status == mmb_check_key(sample->params.keys, key, NULL));
    }
    sample->was_added[sample->count] = status == MMB_OK;
    sample->keys[sample->count++] = key;
}

void static_sample_build(struct static_sample *sample, const char *path, struct choices *choices)
{
    const mmb_build_options options = fuzz_build_options();
    mmb_builder *builder;
    sample->params = choose_params(choices);
    sample->count = 0;
    REQUIRE(mmb_build_start(path, &sample->params, &options, &builder, NULL) == MMB_OK);
    add_numbered(sample, builder, choices);
    for (unsigned n = choose_byte(choices) % (MOST_SPELT + 1U); n > 0; n--)
        add_spelt(sample, builder, choices);
    REQUIRE(mmb_build_finish(builder, NULL) == MMB_OK);
}
