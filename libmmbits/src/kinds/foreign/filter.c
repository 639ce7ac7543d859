/* Recognising and opening DCSO and Guava filters.
 *
 * DCSO has six little-endian words: flags, capacity, error rate, hash count, bits and keys added.
 * The bits follow, and then any attached data.
 *
 * Guava has a byte of strategy, a byte of hash count and a big-endian 32-bit count of words. The
 * bits follow. */
#include "kinds/foreign/filter.h"

#include "core/error.h"
#include "core/structs.h"
#include "core/system.h"
#include "kinds/foreign/roaring.h"
#include "simd/cells.h"
#include "store/file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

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
    static const char *const names[] = {
        [MMB_ROARING] = "roaring", [MMB_DCSO] = "dcso", [MMB_GUAVA] = "guava"};
    return (size_t)format < MMB_LENGTH(names) ? names[format] : NULL;
}

static double dcso_fpr(const uint8_t *bytes)
{
    double fpr;
    memcpy(&fpr, bytes + DCSO_FPR, sizeof fpr);
    return fpr;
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
    if (looks_like_dcso(bytes, size))
        return MMB_DCSO;
    return looks_like_guava(bytes, size, GUAVA_STRATEGY) ? MMB_GUAVA : MMB_UNKNOWN_FORMAT;
}

uint64_t mmb_foreign_declared_size(const void *bytes, size_t size)
{
    const mmb_foreign_format format = mmb_foreign_format_of(bytes, size);
    if (format == MMB_DCSO)
        return size < DCSO_HEADER_SIZE ? DCSO_HEADER_SIZE : dcso_size(bytes);
    return format == MMB_GUAVA ? guava_size(bytes) : 0;
}

static mmb_status read_dcso(mmb_foreign *filter, const char *name, mmb_error *err)
{
    mmb_foreign_info *facts = &filter->facts;
    if (facts->keys != MMB_KEYS_BYTES && facts->keys != MMB_KEYS_HEX)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "%s: is a DCSO filter, whose keys are bytes or hex and not %s", name,
                        mmb_key_rule_name(facts->keys));
    if (facts->file_size < DCSO_HEADER_SIZE)
        return MMB_FAIL(err, MMB_ERR_DAMAGED,
                        "%s: truncated DCSO filter: it ends within the header", name);

    const uint64_t hash_count = mmb_load64(filter->mapping.bytes + DCSO_HASH_COUNT);
    facts->bits = mmb_load64(filter->mapping.bytes + DCSO_BITS);
    facts->capacity = mmb_load64(filter->mapping.bytes + DCSO_CAPACITY);
    facts->target_fpr = dcso_fpr(filter->mapping.bytes);
    facts->hash_count = (uint32_t)hash_count;
    if (hash_count - 1 >= DCSO_MOST_HASHES || facts->bits == 0 || facts->capacity > INT64_MAX ||
        !(facts->target_fpr > 0 && facts->target_fpr < 1))
        return MMB_FAIL(err, MMB_ERR_DAMAGED,
                        "%s: damaged DCSO filter: its header holds an impossible value", name);

    const uint64_t needed = dcso_size(filter->mapping.bytes);
    if (facts->file_size < needed)
        return MMB_FAIL(err, MMB_ERR_DAMAGED,
                        "%s: truncated DCSO filter: it has %" PRIu64
                        " bytes, and should have %" PRIu64,
                        name, facts->file_size, needed);
    facts->data_size = facts->file_size - needed;
    filter->words = filter->mapping.bytes + DCSO_HEADER_SIZE;
    return MMB_OK;
}

static mmb_status read_guava(mmb_foreign *filter, const char *name, mmb_error *err)
{
    mmb_foreign_info *facts = &filter->facts;
    if (facts->keys != MMB_KEYS_BYTES && facts->keys != MMB_KEYS_HEX &&
        facts->keys != MMB_KEYS_INT && facts->keys != MMB_KEYS_UINT)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "%s: is a Guava filter, whose keys are bytes, hex, int or uint and not %s",
                        name, mmb_key_rule_name(facts->keys));
    if (facts->file_size != guava_size(filter->mapping.bytes))
        return MMB_FAIL(
            err, MMB_ERR_DAMAGED,
            "%s: %s Guava filter: it has %" PRIu64 " bytes, and should have %" PRIu64, name,
            facts->file_size < guava_size(filter->mapping.bytes) ? "truncated" : "overlong",
            facts->file_size, guava_size(filter->mapping.bytes));
    facts->hash_count = filter->mapping.bytes[1];
    facts->bits = guava_words(filter->mapping.bytes) * 64;
    filter->words = filter->mapping.bytes + GUAVA_HEADER_SIZE;
    return MMB_OK;
}

static mmb_status read_header(mmb_foreign *filter, const char *name, mmb_error *err)
{
    const uint64_t size = filter->facts.file_size;
    filter->facts.format = mmb_foreign_format_of(filter->mapping.bytes, size);
    if (filter->facts.format == MMB_DCSO)
        return read_dcso(filter, name, err);
    if (filter->facts.format == MMB_GUAVA)
        return read_guava(filter, name, err);
    if (filter->facts.format == MMB_ROARING)
        return MMB_FAIL(err, MMB_ERR_FOREIGN, "%s: is a Roaring bitmap, which must be imported",
                        name);
    if (looks_like_guava(filter->mapping.bytes, size, GUAVA_LEGACY_STRATEGY) &&
        size == guava_size(filter->mapping.bytes))
        return MMB_FAIL(
            err, MMB_ERR_VERSION,
            "%s: is a Guava filter of the legacy 32-bit strategy, which is not supported", name);
    return MMB_FAIL(err, MMB_ERR_FOREIGN, "%s: not a DCSO or Guava filter", name);
}

static mmb_status map_file(mmb_foreign *filter, int fd, const char *name, mmb_error *err)
{
    struct stat status;
    MMB_TRY(mmb_file_status(fd, name, &status, err));
    if (status.st_size == 0)
        return MMB_FAIL(err, MMB_ERR_FOREIGN, "%s: the file is empty", name);
    filter->name = strdup(name);
    if (!filter->name)
        return MMB_FAIL_MEMORY(err);
    MMB_TRY(mmb_mapping_open(&filter->mapping, fd, (size_t)status.st_size, false, 0, filter->name,
                             err));
    filter->facts.file_size = (uint64_t)status.st_size;
    return mmb_unless_overwritten(&filter->mapping, read_header(filter, name, err), err);
}

mmb_status mmb_foreign_open(const char *path, const mmb_foreign_options *given, mmb_foreign **out,
                            mmb_error *err)
{
    *out = NULL;
    mmb_foreign_options options;
    MMB_TRY(mmb_import_struct(&options, sizeof options, given, "mmb_foreign_options", err));
    const char *name = options.name ? options.name : path;
    if (options.keys != MMB_KEYS_DEFAULT && !mmb_key_rule_name(options.keys))
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "mmb_foreign_options: unknown key rule");
    mmb_foreign *filter = calloc(1, sizeof *filter);
    if (!filter)
        return MMB_FAIL_MEMORY(err);
    filter->facts.keys = options.keys ? options.keys : MMB_KEYS_BYTES;

    int fd;
    const int error = mmb_open_at(AT_FDCWD, path, O_RDONLY | O_NONBLOCK, 0, &fd);
    const mmb_status status =
        error ? MMB_FAIL_SYSTEM(err, error, "%s", name) : map_file(filter, fd, name, err);
    mmb_close_fd(&fd);
    filter->funnel_unknown = !options.keys && filter->facts.format == MMB_GUAVA;
    if (status == MMB_OK)
        *out = filter;
    else
        mmb_foreign_close(filter);
    return status;
}

void mmb_foreign_close(mmb_foreign *filter)
{
    if (!filter)
        return;
    mmb_mapping_close(&filter->mapping);
    free(filter->name);
    free(filter);
}

mmb_foreign_format mmb_foreign_get_format(const mmb_foreign *filter)
{
    return filter->facts.format;
}

/* The mapping guards the first word. That holds Guava's size and hash count, but is the same in
 * every DCSO filter. Filters that agree in those two give a key the same bits, so no mix of them
 * loses a key that both hold. */
mmb_status mmb_foreign_conclude(const mmb_foreign *filter, mmb_status status, mmb_error *err)
{
    const mmb_mapping *mapping = &filter->mapping;
    const mmb_foreign_info *facts = &filter->facts;
    if (facts->format == MMB_DCSO &&
        (mmb_load64(mapping->bytes + DCSO_BITS) != facts->bits ||
         mmb_load64(mapping->bytes + DCSO_HASH_COUNT) != facts->hash_count))
        return mmb_fail_overwritten(mapping->path, err);
    return mmb_unless_overwritten(mapping, status, err);
}

static uint64_t count_bits(const mmb_foreign *filter)
{
    const uint64_t bits = filter->facts.bits;
    const uint64_t in_lines = bits / 512 * 512;
    uint64_t count = mmb_best_kernels()->count_cells(filter->words, in_lines / 8, 1);
    for (uint64_t bit = in_lines; bit < bits; bit++)
        count += mmb_cell(filter->words, bit, 1);
    return count;
}

mmb_status mmb_foreign_get_info(const mmb_foreign *filter, mmb_foreign_info *info)
{
    mmb_foreign_info facts = filter->facts;
    facts.bits_set = count_bits(filter);
    const double bits = (double)facts.bits;
    const double fill = (double)facts.bits_set / bits;
    facts.current_fpr = pow(fill, facts.hash_count);
    facts.count = facts.bits_set == facts.bits
                      ? MMB_NO_COUNT
                      : (uint64_t)round(-log1p(-fill) * bits / facts.hash_count);
    MMB_TRY(mmb_foreign_conclude(filter, MMB_OK, NULL));
    return mmb_export_struct(info, &facts, sizeof facts, "mmb_foreign_info", NULL);
}
