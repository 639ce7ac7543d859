#include "core/error.h"
#include "core/hash.h"
#include "format/schema.h"

#include <mmbits/ring.h>

enum {
    NAME_SIZE = 4, /* The part of the magic that a text-mode transfer leaves alone. */
};

static const uint8_t magic[MMB_MAGIC_SIZE] = {0x89, 'M', 'M', 'B', '\r', '\n', 0x1A, '\n'};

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

uint64_t mmb_header_checksum(const uint8_t bytes[MMB_HEADER_SIZE])
{
    return XXH3_64bits(bytes, AT_CHECKSUM);
}

void mmb_header_start(mmb_header *header, const mmb_schema *schema, mmb_hasher hasher)
{
    *header = (mmb_header){.schema = schema, .hasher = hasher};
    memcpy(header->bytes, magic, sizeof magic);
    mmb_store32(header->bytes + AT_VERSION, MMB_FORMAT_VERSION);
    mmb_store32(header->bytes + AT_REQUIRED_FLAGS, hasher.ignore_case ? FLAG_IGNORE_CASE : 0);
    header->bytes[AT_KIND] = (uint8_t)schema->traits.kind;
    header->bytes[AT_KEY_RULE] = (uint8_t)hasher.rule;
}

void mmb_header_start_like(mmb_header *header, const mmb_schema *schema, const mmb_header *model)
{
    mmb_header_start(header, schema, model->hasher);
    header->bytes[AT_HASH_ID] = model->bytes[AT_HASH_ID];
    for (const mmb_field_spec *field = schema->fields; field->name; field++)
        memcpy(header->bytes + field->offset, model->bytes + field->offset, field->size);
}

void mmb_header_finish(mmb_header *header)
{
    mmb_header draft = *header;
    mmb_store64(draft.bytes + AT_CHECKSUM, mmb_header_checksum(draft.bytes));
    (void)mmb_header_read(draft.bytes, header);
}

/* A checksum vouches only for the bytes: whoever wrote them may have written nonsense. */
mmb_flaw mmb_header_read(const uint8_t bytes[MMB_HEADER_SIZE], mmb_header *header)
{
    const mmb_schema *schema = mmb_schema_of(bytes[AT_KIND]);
    const uint32_t flags = mmb_load32(bytes + AT_REQUIRED_FLAGS);
    *header = (mmb_header){
        .schema = schema,
        .hasher = {.rule = bytes[AT_KEY_RULE], .ignore_case = flags & FLAG_IGNORE_CASE},
        .checksum = mmb_load64(bytes + AT_CHECKSUM)};
    memcpy(header->bytes, bytes, MMB_HEADER_SIZE);

    if (flags & ~(uint32_t)FLAG_IGNORE_CASE)
        return (mmb_flaw){"a required flag", AT_REQUIRED_FLAGS, .newer = true};
    if (!schema)
        return (mmb_flaw){"a kind of set", AT_KIND, .newer = true};
    if (!mmb_key_rule_name(header->hasher.rule))
        return (mmb_flaw){"a key rule", AT_KEY_RULE, .newer = true};
    if (bytes[AT_HASH_ID] > HASH_XXH3_64)
        return (mmb_flaw){"a hash function", AT_HASH_ID, .newer = true};
    if (header->hasher.ignore_case && header->hasher.rule != MMB_KEYS_TEXT)
        return mmb_invalid_at(AT_REQUIRED_FLAGS, "only text keys can ignore case");
    if (header->hasher.rule == MMB_KEYS_DOMAIN && !schema->takes_domains)
        return mmb_invalid_at(AT_KEY_RULE, "only an exact set takes domains");
    const mmb_flaw flaw = schema->read_fields(header);
    if (flaw.text)
        return flaw;

    header->cell_bits = schema->cell_bits;
    header->chunk_shift = mmb_log2(MMB_CHUNK_SIZE * 8 / header->cell_bits);
    header->payload_size =
        mmb_round_up(header->positions, MMB_CELL_MULTIPLE) / 8 * header->cell_bits;
    header->chunks = mmb_divide_up(header->payload_size, MMB_CHUNK_SIZE);
    header->fewest_chunks = schema->ends_early ? 0 : header->chunks;
    header->has_directory = schema->check_record != NULL;
    header->group_shift = header->has_directory ? MMB_GROUP_SHIFT : 63;
    header->table_offset = header->has_directory ? MMB_PAGE_SIZE : MMB_TABLE_OFFSET;
    header->payload_offset =
        mmb_round_up(mmb_entries_end(header, 0, mmb_group_end(header, 0)), MMB_PAGE_SIZE);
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
