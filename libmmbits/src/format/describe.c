#include "format/describe.h"

#include <inttypes.h>

static void decode_state(mmb_front *front, uint64_t file_size)
{
    mmb_header *header = &front->header;
    const uint64_t word = mmb_load64(front->bytes + MMB_STATE_FIELD(state));

    /* If the damage is in the header's checksum alone, the right one still seeds the checks. */
    mmb_header mended = *header;
    mended.checksum = mmb_header_checksum(front->bytes);
    if (mmb_state_decode(&mended, word, &front->state))
        *header = mended;

    front->state_is_valid = mmb_state_decode(header, word, &front->state);
    if (front->state_is_valid)
        return;
    const uint64_t payload = file_size - mmb_min(file_size, header->payload_offset);
    const uint64_t tables = header->has_directory ? payload / MMB_GROUP_SIZE * MMB_PAGE_SIZE : 0;
    const uint64_t present =
        mmb_min(mmb_divide_up(payload - tables, MMB_CHUNK_SIZE), header->chunks);
    front->state = (mmb_file_state){MMB_STATE_OPEN, mmb_max(header->fewest_chunks, present), true};
}

static bool checksum_holds(const mmb_front *front)
{
    return mmb_load64(front->bytes + AT_CHECKSUM) == mmb_header_checksum(front->bytes);
}

void mmb_front_decode(mmb_front *front, uint64_t file_size)
{
    front->flaw = mmb_header_read(front->bytes, &front->header);
    front->newer_version =
        checksum_holds(front) && mmb_load32(front->bytes + AT_VERSION) != MMB_FORMAT_VERSION;
    front->has_layout =
        front->size >= MMB_HEADER_SIZE && !front->flaw.text && !front->newer_version;
    if (front->has_layout)
        decode_state(front, file_size);
}

void mmb_spell_number(const mmb_header *header, uint64_t word, mmb_field *field)
{
    (void)header;
    MMB_PRINT(field->value, "%" PRIu64, word);
}

void mmb_spell_hex(const mmb_header *header, uint64_t word, mmb_field *field)
{
    (void)header;
    MMB_PRINT(field->value, "0x%0*" PRIx64, (int)field->size * 2, word);
}

mmb_field mmb_spell_field(const mmb_header *header, const uint8_t *bytes,
                          const mmb_field_spec *spec, size_t offset)
{
    mmb_field field = {.offset = offset, .size = spec->offset + spec->size - offset};
    MMB_PRINT(field.name, "%s", spec->name);
    spec->spell(header, mmb_field_word(bytes, offset, field.size), &field);
    return field;
}

/* As an mmb_speller, for the container's own fields. It also fills in any fault. */
typedef void describer(const mmb_front *front, uint64_t word, mmb_field *field);

static void as_name(const char *name, uint64_t word, mmb_field *field)
{
    if (name)
        MMB_PRINT(field->value, "%s", name);
    else
        MMB_PRINT(field->value, "%" PRIu64, word);
}

static void as_magic(const mmb_front *front, uint64_t word, mmb_field *field)
{
    (void)word;
    if (mmb_has_magic(front->bytes, front->size))
        MMB_PRINT(field->value, "mmbits");
    else
        field->fault = "changed, as by a transfer in text mode";
}

static void as_version(const mmb_front *front, uint64_t word, mmb_field *field)
{
    mmb_spell_number(&front->header, word, field);
    if (word != MMB_FORMAT_VERSION)
        field->fault = "unknown to this release";
}

static void as_flags(const mmb_front *front, uint64_t word, mmb_field *field)
{
    const mmb_schema *schema = front->header.schema;
    if (word == 0)
        MMB_PRINT(field->value, "none");
    else if (word == FLAG_IGNORE_CASE && field->offset == AT_REQUIRED_FLAGS)
        MMB_PRINT(field->value, "ignore case");
    else if (word == 1 && schema && schema->optional_flag)
        MMB_PRINT(field->value, "%s", schema->optional_flag);
    else
        mmb_spell_hex(&front->header, word, field);
}

static void as_kind(const mmb_front *front, uint64_t word, mmb_field *field)
{
    as_name(front->header.schema ? front->header.schema->traits.name : NULL, word, field);
}

static void as_key_rule(const mmb_front *front, uint64_t word, mmb_field *field)
{
    as_name(mmb_key_rule_name(front->header.hasher.rule), word, field);
}

static void as_hash(const mmb_front *front, uint64_t word, mmb_field *field)
{
    (void)front;
    static const char *const names[] = {[HASH_NONE] = "none", [HASH_XXH3_64] = "XXH3-64"};
    as_name(word < MMB_LENGTH(names) ? names[word] : NULL, word, field);
}

static void as_checksum(const mmb_front *front, uint64_t word, mmb_field *field)
{
    mmb_spell_hex(&front->header, word, field);
    if (!checksum_holds(front))
        field->fault = "does not match the header";
}

static void as_state(const mmb_front *front, uint64_t word, mmb_field *field)
{
    mmb_file_state state;
    if (mmb_state_decode(&front->header, word, &state))
        MMB_PRINT(field->value, "%s, %" PRIu64 " of %" PRIu64 " chunks in use%s",
                  mmb_is_sealed(state) ? "sealed" : "open", state.chunks, front->header.chunks,
                  state.falling ? ", falling" : "");
    else
        field->fault = "fails its check";
}

static void as_count(const mmb_front *front, uint64_t word, mmb_field *field)
{
    uint64_t count;
    if (mmb_count_decode(&front->header, word, &count))
        MMB_PRINT(field->value, "%" PRIu64 " set", count);
    else
        field->fault = "fails its check";
}

/* What a session keeps in the state sector. */
static void as_session_word(const mmb_front *front, uint64_t word, mmb_field *field)
{
    (word > UINT32_MAX ? mmb_spell_hex : mmb_spell_number)(&front->header, word, field);
    if (!mmb_all_zero(front->bytes + field->offset, field->size) && mmb_is_sealed(front->state))
        field->fault = "must be zero in a sealed file";
}

static void as_extent(const mmb_front *front, uint64_t word, mmb_field *field)
{
    uint64_t chunks;
    as_session_word(front, word, field);
    if (mmb_extent_decode(&front->header, word, &chunks))
        MMB_PRINT(field->value, "%" PRIu64 " chunks", chunks);
}

static void as_limit(const mmb_front *front, uint64_t word, mmb_field *field)
{
    uint64_t limit;
    as_session_word(front, word, field);
    if (mmb_limit_decode(&front->header, word, &limit))
        MMB_PRINT(field->value, "%" PRIu64 " set", limit);
}

static void as_stripes(const mmb_front *front, uint64_t word, mmb_field *field)
{
    mmb_state_sector sector = {.count = mmb_count_encode(&front->header, 0)};
    uint64_t count;
    memcpy(sector.stripes, front->bytes + field->offset, sizeof sector.stripes);
    as_session_word(front, word, field);
    field->value[0] = '\0';
    if (!mmb_sector_is_tidy(&sector, false))
        field->fault = "their padding must be zero";
    else if (!mmb_running_count(&front->header, &sector, &count))
        field->fault = "their deltas are too large for any count";
}

static void as_zeros(const mmb_front *front, uint64_t word, mmb_field *field)
{
    (void)word;
    if (!mmb_all_zero(front->bytes + field->offset, field->size))
        field->fault = "must be zero";
}

/* Each runs up to the next. */
static const struct {
    size_t offset;
    const char *name;
    describer *describe;
} fields[] = {
    {AT_MAGIC, "magic", as_magic},
    {AT_VERSION, "format version", as_version},
    {AT_REQUIRED_FLAGS, "required flags", as_flags},
    {AT_OPTIONAL_FLAGS, "optional flags", as_flags},
    {AT_KIND, "kind", as_kind},
    {AT_KEY_RULE, "key rule", as_key_rule},
    {AT_HASH_ID, "hash", as_hash},
    {AT_KIND_FIELDS, "not decoded", NULL},
    {AT_CHECKSUM, "checksum", as_checksum},
    {MMB_STATE_FIELD(state), "state", as_state},
    {MMB_STATE_FIELD(session), "session", as_session_word},
    {MMB_STATE_FIELD(extent), "extent", as_extent},
    {MMB_STATE_FIELD(last_join), "last join", as_session_word},
    {MMB_STATE_FIELD(limit), "limit", as_limit},
    {MMB_STATE_FIELD(gap), "padding", as_zeros},
    {MMB_STATE_FIELD(count), "count", as_count},
    {MMB_STATE_FIELD(stale), "stale", as_session_word},
    {MMB_STATE_FIELD(origin), "origin", as_session_word},
    {MMB_STATE_FIELD(padding), "padding", as_zeros},
    {MMB_STATE_FIELD(stripes), "stripes", as_stripes},
    {MMB_TABLE_OFFSET, NULL, NULL},
};

/* One of the kind's fields, or the gap up to the next. */
static mmb_field kind_field_at(const mmb_front *front, size_t offset)
{
    size_t end = offset < AT_RESERVED ? AT_RESERVED : AT_CHECKSUM;
    for (const mmb_field_spec *spec = front->header.schema->fields; spec->name; spec++) {
        if (offset - spec->offset < spec->size)
            return mmb_spell_field(&front->header, front->bytes, spec, offset);
        if (spec->offset > offset)
            end = mmb_min(end, spec->offset);
    }
    mmb_field gap = {.offset = offset, .size = end - offset};
    MMB_PRINT(gap.name, "%s", offset < AT_RESERVED ? "unused" : "reserved");
    return gap;
}

mmb_field mmb_field_at(const mmb_front *front, size_t offset)
{
    if (front->newer_version && offset == AT_REQUIRED_FLAGS)
        return (mmb_field){offset, AT_CHECKSUM - offset, .name = "newer fields"};

    size_t i = 0;
    while (fields[i + 1].offset <= offset)
        i++;
    mmb_field field = {.offset = offset, .size = fields[i + 1].offset - offset};
    MMB_PRINT(field.name, "%s", fields[i].name);
    if (fields[i].describe)
        fields[i].describe(front, mmb_field_word(front->bytes, offset, field.size), &field);
    else if (front->header.schema)
        field = kind_field_at(front, offset);

    /* The fields of a header that is cut short cannot be judged together. */
    const mmb_flaw *flaw = &front->flaw;
    if (flaw->text && front->size >= MMB_HEADER_SIZE && flaw->at - offset < field.size)
        field.fault = flaw->newer ? "unknown to this release" : flaw->text;
    if (offset + field.size > front->size) {
        field.value[0] = '\0';
        field.fault = "cut short";
    }
    return field;
}
