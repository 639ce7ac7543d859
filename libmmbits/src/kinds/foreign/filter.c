/* Recognising and opening DCSO and Guava filters.
 *
 * DCSO has six little-endian words: flags, capacity, error rate, hash count, bits and keys added.
 * The bits follow, and then any attached data.
 *
 * Guava has a byte of strategy, a byte of hash count and a big-endian 32-bit count of words. The
 * bits follow. */
#include "kinds/foreign/filter.h"

#include "kinds/foreign/roaring.h"
#include "simd/cells.h"

#include <inttypes.h>
#include <math.h>

enum {
    DCSO_CAPACITY = 8,
    DCSO_FPR = 16,
    DCSO_HASH_COUNT = 24,
    DCSO_BITS = 32,
    DCSO_HEADER_SIZE = 48,
    /* The smallest error rate that a double holds needs 1,075. */
    DCSO_MOST_HASHES = 1100,

    GUAVA_HEADER_SIZE = 6,
    GUAVA_LEGACY_STRATEGY = 0,
    GUAVA_STRATEGY = 1,
};

const char *mmb_foreign_format_name(mmb_foreign_format format)
{
    static const char *const names[] = {[MMB_ROARING] = "roaring",
                                        [MMB_ROARING64] = "roaring64",
                                        [MMB_DCSO] = "dcso",
                                        [MMB_GUAVA] = "guava"};
    return (size_t)format < MMB_LENGTH(names) ? names[format] : NULL;
}

const mmb_traits *mmb_foreign_traits(mmb_foreign_format format)
{
    if (format == MMB_DCSO)
        return &mmb_dcso_kind.schema.traits;
    return format == MMB_GUAVA ? &mmb_guava_kind.schema.traits : NULL;
}

static double dcso_fpr(const uint8_t *bytes)
{
    return mmb_load_double(bytes + DCSO_FPR);
}

/* Its program writes 1 as the flags, but looks only at their low byte. The rest of a header has to
 * make sense before other flags are believed, since a Guava filter starts with a 1 too. */
static bool looks_like_dcso(const uint8_t *bytes, size_t size)
{
    if (size >= sizeof(uint64_t) && mmb_load64(bytes) == 1)
        return true;
    return size >= DCSO_HEADER_SIZE && bytes[0] == 1 && dcso_fpr(bytes) > 1e-300 &&
           dcso_fpr(bytes) < 1 && mmb_load64(bytes + DCSO_HASH_COUNT) - 1 < DCSO_MOST_HASHES &&
           mmb_load32(bytes + 2) == 0;
}

static uint64_t dcso_size(const uint8_t *bytes)
{
    return DCSO_HEADER_SIZE + mmb_divide_up(mmb_load64(bytes + DCSO_BITS), 64) * sizeof(uint64_t);
}

static uint64_t guava_words(const uint8_t *bytes)
{
    return __builtin_bswap32(mmb_load32(bytes + 2));
}

static uint64_t guava_size(const uint8_t *bytes)
{
    return GUAVA_HEADER_SIZE + guava_words(bytes) * sizeof(uint64_t);
}

static bool looks_like_guava(const uint8_t *bytes, size_t size, uint8_t strategy)
{
    return size >= GUAVA_HEADER_SIZE && bytes[0] == strategy && bytes[1] > 0 &&
           guava_words(bytes) - 1 < INT32_MAX;
}

/* One cookie spells ";0". Text does not go on to the bytes that small numbers and full flags have.
 */
static bool looks_like_roaring(const uint8_t *bytes, size_t size)
{
    bool binary = false;
    for (size_t i = 0; i < mmb_min(size, MMB_FOREIGN_MAGIC_SIZE); i++)
        binary |= bytes[i] < '\t' || bytes[i] == UINT8_MAX;
    return binary && mmb_has_roaring_cookie(bytes, size);
}

mmb_foreign_format mmb_foreign_format_of(const void *bytes, size_t size)
{
    if (looks_like_roaring(bytes, size))
        return MMB_ROARING;
    /* Before DCSO, whose flags read as a count of one bucket. */
    if (mmb_has_roaring64_magic(bytes, size))
        return MMB_ROARING64;
    if (looks_like_dcso(bytes, size))
        return MMB_DCSO;
    return looks_like_guava(bytes, size, GUAVA_STRATEGY) ? MMB_GUAVA : MMB_UNKNOWN_FORMAT;
}

uint64_t mmb_foreign_declared_size(const void *bytes, size_t size, bool *allows_attached_data)
{
    const mmb_foreign_format format = mmb_foreign_format_of(bytes, size);
    *allows_attached_data = format == MMB_DCSO;
    if (format == MMB_DCSO)
        return size < DCSO_HEADER_SIZE ? DCSO_HEADER_SIZE : dcso_size(bytes);
    return format == MMB_GUAVA ? guava_size(bytes) : 0;
}

static mmb_status read_dcso(mmb_file *file, mmb_error *err)
{
    const uint8_t *bytes = file->mapping.bytes;
    const uint64_t size = file->mapping.size;
    mmb_header *header = &file->header;
    const mmb_key_rule rule = header->hasher.rule;
    if (rule != MMB_KEYS_BYTES && rule != MMB_KEYS_HEX)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "%s: is a DCSO filter, whose keys are bytes or hex and not %s", file->path,
                        mmb_key_rule_name(rule));
    if (size < DCSO_HEADER_SIZE)
        return MMB_FAIL(err, MMB_ERR_DAMAGED,
                        "%s: truncated DCSO filter: it ends within the header", file->path);

    /* The file can change under the mapping, so what is checked is the copy. */
    uint8_t own[DCSO_HEADER_SIZE];
    memcpy(own, bytes, sizeof own);
    header->positions = mmb_load64(own + DCSO_BITS);
    if (mmb_load64(own + DCSO_HASH_COUNT) - 1 >= DCSO_MOST_HASHES || header->positions == 0 ||
        mmb_load64(own + DCSO_CAPACITY) > INT64_MAX || !(dcso_fpr(own) > 0 && dcso_fpr(own) < 1))
        return MMB_FAIL(err, MMB_ERR_DAMAGED,
                        "%s: damaged DCSO filter: its header holds an impossible value",
                        file->path);
    if (size < dcso_size(own))
        return MMB_FAIL(err, MMB_ERR_DAMAGED,
                        "%s: truncated DCSO filter: it has %" PRIu64
                        " bytes, and should have %" PRIu64,
                        file->path, size, dcso_size(own));

    mmb_store64(header->bytes + FOREIGN_HASH_COUNT, mmb_load64(own + DCSO_HASH_COUNT));
    mmb_store64(header->bytes + FOREIGN_CAPACITY, mmb_load64(own + DCSO_CAPACITY));
    mmb_store64(header->bytes + FOREIGN_FPR, mmb_load64(own + DCSO_FPR));
    mmb_store64(header->bytes + FOREIGN_DATA_SIZE, size - dcso_size(own));
    file->payload = file->mapping.bytes + DCSO_HEADER_SIZE;
    return MMB_OK;
}

static mmb_status read_guava(mmb_file *file, mmb_error *err)
{
    const uint8_t *bytes = file->mapping.bytes;
    const uint64_t size = file->mapping.size;
    const mmb_key_rule rule = file->header.hasher.rule;
    if (rule != MMB_KEYS_BYTES && rule != MMB_KEYS_HEX && rule != MMB_KEYS_INT &&
        rule != MMB_KEYS_UINT)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "%s: is a Guava filter, whose keys are bytes, hex, int or uint and not %s",
                        file->path, mmb_key_rule_name(rule));
    if (size != guava_size(bytes))
        return MMB_FAIL(err, MMB_ERR_DAMAGED,
                        "%s: %s Guava filter: it has %" PRIu64 " bytes, and should have %" PRIu64,
                        file->path, size < guava_size(bytes) ? "truncated" : "overlong", size,
                        guava_size(bytes));
    mmb_store64(file->header.bytes + FOREIGN_HASH_COUNT, bytes[1]);
    file->header.positions = (size - GUAVA_HEADER_SIZE) * 8;
    file->payload = file->mapping.bytes + GUAVA_HEADER_SIZE;
    return MMB_OK;
}

static mmb_status read_header(mmb_file *file, mmb_error *err)
{
    const uint8_t *bytes = file->mapping.bytes;
    const uint64_t size = file->mapping.size;
    const mmb_foreign_format format = mmb_foreign_format_of(bytes, size);
    if (format == MMB_DCSO) {
        file->header.schema = &mmb_dcso_kind.schema;
        return read_dcso(file, err);
    }
    if (format == MMB_ROARING || format == MMB_ROARING64)
        return MMB_FAIL(err, MMB_ERR_FOREIGN, "%s: is a Roaring bitmap, which must be imported",
                        file->path);
    if (format != MMB_GUAVA &&
        !(looks_like_guava(bytes, size, GUAVA_LEGACY_STRATEGY) && size == guava_size(bytes)))
        return MMB_FAIL(err, MMB_ERR_FOREIGN, "%s: not a DCSO or Guava filter", file->path);
    file->header.schema = &mmb_guava_kind.schema;
    if (format == MMB_GUAVA)
        return read_guava(file, err);
    return MMB_FAIL(err, MMB_ERR_VERSION,
                    "%s: is a Guava filter of the legacy 32-bit strategy, which is not supported",
                    file->path);
}

mmb_status mmb_foreign_map(mmb_file *file, mmb_key_rule keys, mmb_error *err)
{
    const uint64_t size = file->identity.stx_size;
    file->header = (mmb_header){.hasher.rule = keys ? keys : MMB_KEYS_BYTES};
    if (size == 0)
        return MMB_FAIL(err, MMB_ERR_FOREIGN, "%s: the file is empty", file->path);
    MMB_TRY(mmb_mapping_open(&file->mapping, file->fd, 0, size, false, 0, file->path, err));
    return mmb_unless_overwritten(&file->mapping, read_header(file, err), err);
}

/* The mapping guards the first word. That holds Guava's size and hash count, but is the same in
 * every DCSO filter. Filters that agree in those two give a key the same bits, so no mix of them
 * loses a key that both hold. */
static bool is_overwritten(const mmb_file *file)
{
    const mmb_header *header = &file->header;
    const uint8_t *bytes = file->mapping.bytes;
    if (mmb_format_of_filter(header) == MMB_DCSO &&
        (mmb_load64(bytes + DCSO_BITS) != header->positions ||
         mmb_load64(bytes + DCSO_HASH_COUNT) != mmb_foreign_field(header, FOREIGN_HASH_COUNT)))
        return true;
    return !mmb_guard_holds(&file->mapping.guard);
}

static uint64_t count_cells(const mmb_file *file)
{
    const uint64_t bits = file->header.positions;
    const uint64_t in_bulk = bits - bits % MMB_CELL_MULTIPLE;
    uint64_t count = file->kernels->count_cells(file->payload, in_bulk / 8, 1);
    for (uint64_t bit = in_bulk; bit < bits; bit++)
        count += mmb_cell(file->payload, bit, 1);
    return count;
}

static uint64_t count_members(const mmb_header *header, uint64_t bits_set)
{
    const double bits = (double)header->positions;
    const double hashes = (double)mmb_foreign_field(header, FOREIGN_HASH_COUNT);
    return bits_set == header->positions
               ? MMB_NO_COUNT
               : (uint64_t)round(-log1p(-(double)bits_set / bits) * bits / hashes);
}

static void get_params(const mmb_header *header, mmb_params *params)
{
    params->capacity = mmb_foreign_field(header, FOREIGN_CAPACITY);
    params->fpr = mmb_load_double(header->bytes + FOREIGN_FPR);
}

static void describe(const mmb_header *header, mmb_info *info)
{
    info->format_version = 0;
    info->hash_count = (uint32_t)mmb_foreign_field(header, FOREIGN_HASH_COUNT);
    info->count_by_fill = count_members(header, mmb_min(info->bits_set, info->bits - 1));
    info->current_fpr = pow((double)info->bits_set / (double)info->bits, info->hash_count);
}

static const mmb_field_spec fields[] = {
    {FOREIGN_HASH_COUNT, 8, "hash count", mmb_spell_number, true},
    {FOREIGN_DATA_SIZE, 8, "data size", mmb_spell_number, true},
    {0},
};

#define FOREIGN_FILTER(kind, flags, name, noun)                                                    \
    {                                                                                              \
        .schema.traits = {kind,                                                                    \
                          flags,                                                                   \
                          name,                                                                    \
                          noun,                                                                    \
                          "another tool's Bloom filter: read-only, with no checksum",              \
                          MMB_KEYS_BYTES,                                                          \
                          MMB_BLOOM},                                                              \
        .schema.fields = fields, .explained_traits = UINT32_MAX,                                   \
        .refusal_reason = "it is another tool's file, which mmbits can only ask about keys",       \
        .open = mmb_foreign_bind, .ask = mmb_foreign_ask, .count_members = count_members,          \
        .get_params = get_params, .describe = describe, .is_overwritten = is_overwritten,          \
        .count_cells = count_cells,                                                                \
    }

const mmb_kind_table mmb_dcso_kind = FOREIGN_FILTER(MMB_DCSO_FILTER, 0, "dcso", "DCSO filter");
const mmb_kind_table mmb_guava_kind =
    FOREIGN_FILTER(MMB_GUAVA_FILTER, MMB_TRAIT_NEEDS_KEY_RULE, "guava", "Guava filter");
