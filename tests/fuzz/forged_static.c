#include "forged_static.h"

#include "core/hash.h"
#include "kinds/static/layout.h"
#include "simd/ribbon.h"

enum {
    MOST_SHARDS = 19,
    MOST_SHARD_BLOCKS = MMB_ROW_BLOCKS + UINT8_MAX,
    /* A page is ample for the directory and the padding. */
    MOST_PAYLOAD = MMB_PAGE_SIZE + MOST_SHARDS * MOST_SHARD_BLOCKS * MMB_MAX_FINGERPRINT_BITS,
};

mmb_key forge_static(mmb_header *header, unsigned variety, struct choices *choices)
{
    static uint8_t payload[MOST_PAYLOAD];
    const mmb_key_rule rule = MMB_KEYS_TEXT + variety % MMB_KEYS_HOST;
    const unsigned widths = MMB_MAX_FINGERPRINT_BITS - MMB_MIN_FINGERPRINT_BITS + 1;
    const unsigned width = MMB_MIN_FINGERPRINT_BITS + choose_byte(choices) % widths;
    const uint64_t shards = choose_byte(choices) % (MOST_SHARDS + 1U);
    const uint64_t shard_blocks = MMB_ROW_BLOCKS + choose_byte(choices);
    const bool has_one_length = rule == MMB_KEYS_HEX && shards % 2 == 1;
    const mmb_static_totals totals = {shards, shards, shards * shard_blocks,
                                      has_one_length ? 8 : 0};

    const size_t size = mmb_static_payload_size(totals, width);
    memset(payload, 0, size);
    for (uint64_t shard = 0; shard <= shards; shard++)
        mmb_store64(payload + shard * sizeof(uint64_t),
                    shard * shard_blocks << MMB_ATTEMPT_BITS | (shards - shard));
    memset(payload + mmb_blocks_start(shards), choose_byte(choices), totals.blocks * width);

    mmb_header_start(header, mmb_schema_of(MMB_STATIC), (mmb_hasher){.rule = rule});
    header->bytes[AT_HASH_ID] = HASH_XXH3_64;
    header->bytes[AT_WIDTH] = (uint8_t)width;
    memcpy(header->bytes + AT_FPR, &(double){mmb_rate_of_width(width)}, sizeof(double));
    mmb_store64(header->bytes + AT_KEY_SEED, variety);
    mmb_store64(header->bytes + AT_DIGEST, XXH3_64bits(payload, size));
    mmb_store_static_totals(header, totals);
    return (mmb_key){payload, size};
}
