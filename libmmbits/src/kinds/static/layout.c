#include "kinds/static/layout.h"

mmb_static_totals mmb_static_totals_of(const mmb_header *header)
{
    const uint8_t *bytes = header->bytes;
    return (mmb_static_totals){mmb_load64(bytes + AT_HASHES), mmb_load64(bytes + AT_SHARDS),
                               mmb_load64(bytes + AT_BLOCKS), mmb_load64(bytes + AT_HEX_DIGITS)};
}

void mmb_store_static_totals(mmb_header *header, mmb_static_totals totals)
{
    mmb_store64(header->bytes + AT_HASHES, totals.hashes);
    mmb_store64(header->bytes + AT_SHARDS, totals.shards);
    mmb_store64(header->bytes + AT_BLOCKS, totals.blocks);
    mmb_store64(header->bytes + AT_HEX_DIGITS, totals.hex_digits);
}

static mmb_flaw check_totals(mmb_static_totals totals, unsigned width, mmb_key_rule rule)
{
    const bool any = totals.hashes > 0;
    if (totals.blocks > (any ? MMB_MAX_IMMUTABLE_SIZE : 0))
        return mmb_invalid_at(AT_BLOCKS, "the size is impossible");
    if (totals.hashes > totals.blocks * MMB_BLOCK_SLOTS)
        return mmb_invalid_at(AT_HASHES, "the count of hashes is impossible");
    if (totals.shards > totals.blocks / MMB_ROW_BLOCKS || (any && totals.shards == 0))
        return mmb_invalid_at(AT_SHARDS, "the count of shards is impossible");
    if (totals.hex_digits > (any && rule == MMB_KEYS_HEX ? MMB_MAX_KEY_SIZE : 0) ||
        totals.hex_digits % 2 != 0)
        return mmb_invalid_at(AT_HEX_DIGITS, "the length of the keys is impossible");
    if (mmb_static_payload_size(totals, width) > MMB_MAX_IMMUTABLE_SIZE)
        return mmb_invalid_at(AT_BLOCKS, "the size is impossible");
    return (mmb_flaw){0};
}

mmb_flaw mmb_read_static_fields(mmb_header *header)
{
    const unsigned width = mmb_width(header);
    header->hasher.seed = mmb_load64(header->bytes + AT_KEY_SEED);

    if (header->bytes[AT_HASH_ID] == HASH_NONE)
        return mmb_invalid_at(AT_HASH_ID, "a filter needs a hash function");
    if (width < MMB_MIN_FINGERPRINT_BITS || width > MMB_MAX_FINGERPRINT_BITS)
        return mmb_invalid_at(AT_WIDTH, "the width of the fingerprints is impossible");
    if (!(mmb_target_fpr(header) >= mmb_rate_of_width(width) &&
          mmb_target_fpr(header) < mmb_rate_of_width(width - 1)))
        return mmb_invalid_at(AT_FPR, "the error rate is impossible");

    const mmb_static_totals totals = mmb_static_totals_of(header);
    mmb_flaw flaw = mmb_check_unused_fields(header, AT_WIDTH, AT_STATIC_END);
    if (!flaw.text)
        flaw = check_totals(totals, width, header->hasher.rule);
    if (!flaw.text)
        header->positions = 8 * mmb_static_payload_size(totals, width);
    return flaw;
}
