#include "format/header.h"

#include "core/error.h"
#include "core/hash.h"
#include "format/schema.h"

#include <mmbits/ring.h>

enum {
    HASHES_PER_PROBE = 8,
    NAME_SIZE = 4, /* The part of the magic that a text-mode transfer leaves alone. */
};

static const uint8_t magic[MMB_MAGIC_SIZE] = {0x89, 'M', 'M', 'B', '\r', '\n', 0x1A, '\n'};

static const struct {
    const char *name;
    const char *noun;
    unsigned cell_bits;
} kinds[] = {
    [MMB_BLOOM] = {"bloom", "Bloom filter", 1},
    [MMB_BITMAP] = {"bitmap", "bitmap", 1},
    [MMB_COUNTING] = {"counting", "counting filter", 4},
    [MMB_TALLY] = {"tally", "tally", 2},
};

const char *mmb_kind_name(mmb_kind kind)
{
    return (size_t)kind < MMB_LENGTH(kinds) ? kinds[kind].name : NULL;
}

const char *mmb_kind_noun(mmb_kind kind)
{
    return kinds[kind].noun;
}

bool mmb_has_magic(const void *bytes, size_t size)
{
    return size >= sizeof magic && memcmp(bytes, magic, sizeof magic) == 0;
}

/* LMDB's magic follows the header of page 0, whose size depends on LMDB's version and the machine.
 * In other forms than a ring's, the page's number must be 0 too, or a set could match by chance. */
bool mmb_has_ring_magic(const void *bytes, size_t size)
{
    const uint32_t lmdb_magic = 0xBEEFC0DE;
    const size_t end = size < MMB_RING_MAGIC_SIZE ? size : MMB_RING_MAGIC_SIZE;
    for (size_t at = 12; at + sizeof lmdb_magic <= end; at += sizeof lmdb_magic) {
        const uint32_t word = mmb_load32((const uint8_t *)bytes + at);
        if (word == lmdb_magic && at == 16)
            return true;
        if ((word == lmdb_magic || word == __builtin_bswap32(lmdb_magic)) && mmb_load32(bytes) == 0)
            return true;
    }
    return false;
}

const char *mmb_span_fault(mmb_key_rule rule, int64_t base, uint64_t span)
{
    int64_t last;
    if (span == 0 || span > MMB_MAX_SPAN)
        return "a span holds from 1 to 2^40 values";
    if (__builtin_add_overflow(base, (int64_t)(span - 1), &last))
        return "the span ends past the largest 64-bit integer";
    if (!mmb_value_fits_rule(rule, base) || !mmb_value_fits_rule(rule, last))
        return "a span of addresses lies within 0.0.0.0 and 255.255.255.255";
    if (rule == MMB_KEYS_UINT && base < 0)
        return "a span of uint keys lies within 0 and 9223372036854775807";
    return NULL;
}

bool mmb_overruns_span(const mmb_header *header, uint64_t chunk, const uint8_t *bytes)
{
    const uint64_t within_span = header->positions - (chunk << header->chunk_shift);
    const uint64_t end = mmb_chunk_size(header, chunk) * 8;
    for (uint64_t bit = within_span * header->cell_bits; bit < end; bit++)
        if (bytes[bit / 8] >> bit % 8 & 1)
            return true;
    return false;
}

static void derive_layout(mmb_header *header)
{
    header->cell_bits = kinds[header->kind].cell_bits;
    header->chunk_shift = mmb_log2(MMB_CHUNK_SIZE * 8 / header->cell_bits);
    header->lines = mmb_divide_up(header->positions, MMB_LINE_POSITIONS);
    header->payload_size = header->lines * (MMB_LINE_POSITIONS / 8) * header->cell_bits;
    header->chunks = mmb_divide_up(header->payload_size, MMB_CHUNK_SIZE);
    header->payload_offset = mmb_round_up(mmb_entry_offset(header->chunks), MMB_PAGE_SIZE);
}

uint64_t mmb_header_checksum(const uint8_t bytes[MMB_HEADER_SIZE])
{
    return XXH3_64bits(bytes, AT_CHECKSUM);
}

void mmb_header_derive(mmb_header *header)
{
    uint8_t bytes[MMB_HEADER_SIZE];
    mmb_header_encode(header, bytes);
    header->checksum = mmb_load64(bytes + AT_CHECKSUM);
    derive_layout(header);
}

void mmb_header_encode(const mmb_header *header, uint8_t bytes[MMB_HEADER_SIZE])
{
    memset(bytes, 0, MMB_HEADER_SIZE);
    memcpy(bytes, magic, sizeof magic);
    mmb_store32(bytes + AT_VERSION, MMB_FORMAT_VERSION);
    mmb_store32(bytes + AT_REQUIRED_FLAGS, header->hasher.ignore_case ? FLAG_IGNORE_CASE : 0);
    mmb_store32(bytes + AT_OPTIONAL_FLAGS, header->intersected ? FLAG_INTERSECTED : 0);
    bytes[AT_KIND] = (uint8_t)header->kind;
    bytes[AT_KEY_RULE] = (uint8_t)header->hasher.rule;
    bytes[AT_HASH_ID] = mmb_is_filter(header->kind) ? HASH_XXH3_64 : HASH_NONE;
    bytes[AT_HASH_COUNT] = (uint8_t)(header->probes * HASHES_PER_PROBE);
    mmb_store64(bytes + AT_POSITIONS, header->positions);
    mmb_store64(bytes + AT_BASE, (uint64_t)header->base);
    mmb_store64(bytes + AT_CAPACITY, header->capacity);
    memcpy(bytes + AT_FPR, &header->fpr, sizeof header->fpr);
    mmb_store64(bytes + AT_SET_LIMIT, header->set_limit);
    mmb_store64(bytes + AT_KEY_SEED, header->hasher.seed);
    memcpy(bytes + AT_PROBE_SEEDS, header->probe_seeds, sizeof header->probe_seeds);
    mmb_store64(bytes + AT_CHECKSUM, mmb_header_checksum(bytes));
}

static void read_fields(const uint8_t *bytes, mmb_header *header)
{
    *header = (mmb_header){
        .kind = bytes[AT_KIND],
        .hasher = {.rule = bytes[AT_KEY_RULE],
                   .ignore_case = mmb_load32(bytes + AT_REQUIRED_FLAGS) & FLAG_IGNORE_CASE,
                   .seed = mmb_load64(bytes + AT_KEY_SEED)},
        .positions = mmb_load64(bytes + AT_POSITIONS),
        .base = (int64_t)mmb_load64(bytes + AT_BASE),
        .capacity = mmb_load64(bytes + AT_CAPACITY),
        .set_limit = mmb_load64(bytes + AT_SET_LIMIT),
        .probes = bytes[AT_HASH_COUNT] / HASHES_PER_PROBE,
        .intersected =
            bytes[AT_KIND] == MMB_BLOOM && mmb_load32(bytes + AT_OPTIONAL_FLAGS) & FLAG_INTERSECTED,
        .checksum = mmb_load64(bytes + AT_CHECKSUM),
    };
    memcpy(&header->fpr, bytes + AT_FPR, sizeof header->fpr);
    memcpy(header->probe_seeds, bytes + AT_PROBE_SEEDS,
           mmb_min(header->probes, MMB_MAX_PROBES) * sizeof *header->probe_seeds);
}

static mmb_flaw unknown(enum field_offset at, const char *feature)
{
    return (mmb_flaw){feature, at, true};
}

static mmb_flaw invalid(enum field_offset at, const char *fault)
{
    return (mmb_flaw){fault, at, false};
}

static mmb_flaw filter_flaw(const uint8_t *bytes, const mmb_header *header)
{
    const uint64_t lines = header->positions / MMB_LINE_POSITIONS;
    if (header->positions % MMB_LINE_POSITIONS != 0 || lines < MMB_MIN_FILTER_LINES ||
        lines > MMB_MAX_FILTER_LINES)
        return invalid(AT_POSITIONS, "the size is impossible");
    if (bytes[AT_HASH_ID] == HASH_NONE)
        return invalid(AT_HASH_ID, "a filter needs a hash function");
    if (bytes[AT_HASH_COUNT] % HASHES_PER_PROBE != 0 || header->probes == 0 ||
        header->probes > MMB_MAX_PROBES)
        return invalid(AT_HASH_COUNT, "the hash count is impossible");
    if (header->capacity == 0)
        return invalid(AT_CAPACITY, "the capacity is impossible");
    if (!(header->fpr > 0 && header->fpr < 1))
        return invalid(AT_FPR, "the error rate is impossible");
    if (header->set_limit > header->positions)
        return invalid(AT_SET_LIMIT, "the limit is impossible");
    return invalid(AT_BASE, header->base != 0 ? "a filter has no base" : NULL);
}

static mmb_flaw exact_flaw(const uint8_t *bytes, const mmb_header *header)
{
    if (!mmb_rule_has_values(header->hasher.rule))
        return invalid(AT_KEY_RULE, "the key rule has no values");
    for (enum field_offset at = AT_HASH_ID; at < AT_RESERVED; at++)
        if (bytes[at] != 0 && (at < AT_POSITIONS || at >= AT_CAPACITY))
            return invalid(at, "it has fields of a filter");
    return invalid(AT_POSITIONS,
                   mmb_span_fault(header->hasher.rule, header->base, header->positions));
}

/* A checksum vouches only for the bytes: whoever wrote them may have written nonsense. */
static mmb_flaw first_flaw(const uint8_t *bytes, const mmb_header *header)
{
    if (mmb_load32(bytes + AT_REQUIRED_FLAGS) & ~(uint32_t)FLAG_IGNORE_CASE)
        return unknown(AT_REQUIRED_FLAGS, "a required flag");
    if (!mmb_kind_name(header->kind))
        return unknown(AT_KIND, "a kind of set");
    if (!mmb_key_rule_name(header->hasher.rule))
        return unknown(AT_KEY_RULE, "a key rule");
    if (bytes[AT_HASH_ID] > HASH_XXH3_64)
        return unknown(AT_HASH_ID, "a hash function");
    if (header->hasher.ignore_case && header->hasher.rule != MMB_KEYS_TEXT)
        return invalid(AT_REQUIRED_FLAGS, "only text keys can ignore case");
    return mmb_is_filter(header->kind) ? filter_flaw(bytes, header) : exact_flaw(bytes, header);
}

mmb_flaw mmb_header_read(const uint8_t bytes[MMB_HEADER_SIZE], mmb_header *header)
{
    read_fields(bytes, header);
    const mmb_flaw flaw = first_flaw(bytes, header);
    if (!flaw.text)
        derive_layout(header);
    return flaw;
}

/* The magic, the version and the checksum keep their places in every version. */
static mmb_status check_frame(const uint8_t *bytes, size_t size, const char *path, mmb_error *err)
{
    if (size == 0)
        return MMB_FAIL(err, MMB_ERR_FOREIGN, "%s: the file is empty", path);
    if (size < NAME_SIZE || memcmp(bytes, magic, NAME_SIZE) != 0)
        return MMB_FAIL(err, MMB_ERR_FOREIGN, "%s: %s", path,
                        mmb_has_ring_magic(bytes, size) ? "is a ring or other LMDB file, not a set"
                                                        : "not an mmbits file");
    if (size < MMB_HEADER_SIZE)
        return MMB_FAIL(err, MMB_ERR_DAMAGED, "%s: truncated: it ends within the header", path);
    if (!mmb_has_magic(bytes, size))
        return MMB_FAIL(err, MMB_ERR_DAMAGED,
                        "%s: damaged as by a transfer in text mode; copy it again as binary", path);
    if (mmb_load64(bytes + AT_CHECKSUM) != mmb_header_checksum(bytes))
        return MMB_FAIL(err, MMB_ERR_DAMAGED, "%s: damaged: the header fails its checksum", path);

    const uint32_t version = mmb_load32(bytes + AT_VERSION);
    if (version != MMB_FORMAT_VERSION)
        return MMB_FAIL(err, MMB_ERR_VERSION,
                        "%s: has format version %u, and this release reads %u; use a newer mmbits",
                        path, version, MMB_FORMAT_VERSION);
    return MMB_OK;
}

mmb_status mmb_header_decode(const uint8_t *bytes, size_t size, const char *path,
                             mmb_header *header, mmb_error *err)
{
    MMB_TRY(check_frame(bytes, size, path, err));

    const mmb_flaw flaw = mmb_header_read(bytes, header);
    if (flaw.newer)
        return MMB_FAIL(err, MMB_ERR_VERSION,
                        "%s: uses %s that this release does not know; use a newer mmbits", path,
                        flaw.text);
    if (flaw.text)
        return MMB_FAIL(err, MMB_ERR_DAMAGED, "%s: invalid header: %s", path, flaw.text);
    return MMB_OK;
}
