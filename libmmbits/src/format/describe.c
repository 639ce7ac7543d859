#include "format/describe.h"

#include <inttypes.h>
#include <stdio.h>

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
    const uint64_t present = mmb_min(mmb_divide_up(payload, MMB_CHUNK_SIZE), header->chunks);
    front->state = (mmb_file_state){MMB_STATE_OPEN,
                                    mmb_is_filter(header->kind) ? header->chunks : present, true};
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

/* Fills in a field's value, and any fault of its own. `word` is its first bytes, up to 8. */
typedef void describer(const mmb_front *front, uint64_t word, mmb_field *field);

static void as_number(const mmb_front *front, uint64_t word, mmb_field *field)
{
    (void)front;
    MMB_PRINT(field->value, "%" PRIu64, word);
}

static void as_hex(const mmb_front *front, uint64_t word, mmb_field *field)
{
    (void)front;
    MMB_PRINT(field->value, "0x%0*" PRIx64, (int)field->size * 2, word);
}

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
    as_number(front, word, field);
    if (word != MMB_FORMAT_VERSION)
        field->fault = "unknown to this release";
}

static void as_flags(const mmb_front *front, uint64_t word, mmb_field *field)
{
    if (word == 0)
        MMB_PRINT(field->value, "none");
    else if (word == FLAG_IGNORE_CASE && field->offset == AT_REQUIRED_FLAGS)
        MMB_PRINT(field->value, "ignore case");
    else if (word == FLAG_INTERSECTED && front->header.intersected)
        MMB_PRINT(field->value, "intersected");
    else
        as_hex(front, word, field);
}

static void as_kind(const mmb_front *front, uint64_t word, mmb_field *field)
{
    as_name(mmb_kind_name(front->header.kind), word, field);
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

static void as_base(const mmb_front *front, uint64_t word, mmb_field *field)
{
    const bool is_address = front->header.hasher.rule == MMB_KEYS_IP &&
                            !mmb_is_filter(front->header.kind) && word <= UINT32_MAX;
    MMB_PRINT(field->value, "%s",
              mmb_spell_value(is_address ? MMB_KEYS_IP : MMB_KEYS_INT, (int64_t)word).text);
}

static void as_rate(const mmb_front *front, uint64_t word, mmb_field *field)
{
    (void)word;
    MMB_PRINT(field->value, "%.15g", front->header.fpr);
}

static void as_probe_seed(const mmb_front *front, uint64_t word, mmb_field *field)
{
    const uint64_t index = (field->offset - AT_PROBE_SEEDS) / sizeof word;
    if (index < front->header.probes) {
        field->size = sizeof word;
        MMB_PRINT(field->name, "probe seed %" PRIu64, index);
        as_hex(front, word, field);
    }
}

static void as_checksum(const mmb_front *front, uint64_t word, mmb_field *field)
{
    as_hex(front, word, field);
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
    (word > UINT32_MAX ? as_hex : as_number)(front, word, field);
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
    {AT_HASH_COUNT, "hash count", as_number},
    {AT_POSITIONS, "positions", as_number},
    {AT_BASE, "base", as_base},
    {AT_CAPACITY, "capacity", as_number},
    {AT_FPR, "target fpr", as_rate},
    {AT_SET_LIMIT, "set limit", as_number},
    {AT_KEY_SEED, "key seed", as_hex},
    {AT_PROBE_SEEDS, "unused seeds", as_probe_seed},
    {AT_RESERVED, "reserved", NULL},
    {AT_CHECKSUM, "checksum", as_checksum},
    {MMB_STATE_FIELD(state), "state", as_state},
    {MMB_STATE_FIELD(session), "session", as_session_word},
    {MMB_STATE_FIELD(extent), "extent", as_extent},
    {MMB_STATE_FIELD(last_join), "last join", as_session_word},
    {MMB_STATE_FIELD(gap), "padding", as_zeros},
    {MMB_STATE_FIELD(count), "count", as_count},
    {MMB_STATE_FIELD(stale), "stale", as_session_word},
    {MMB_STATE_FIELD(origin), "origin", as_session_word},
    {MMB_STATE_FIELD(padding), "padding", as_zeros},
    {MMB_STATE_FIELD(stripes), "stripes", as_stripes},
    {MMB_TABLE_OFFSET, NULL, NULL},
};

mmb_field mmb_field_at(const mmb_front *front, size_t offset)
{
    if (front->newer_version && offset == AT_REQUIRED_FLAGS)
        return (mmb_field){offset, AT_CHECKSUM - offset, .name = "newer fields"};

    size_t i = 0;
    while (fields[i + 1].offset <= offset)
        i++;
    mmb_field field = {.offset = offset, .size = fields[i + 1].offset - offset};
    MMB_PRINT(field.name, "%s", fields[i].name);

    uint64_t word = 0;
    memcpy(&word, front->bytes + offset, mmb_min(field.size, sizeof word));
    if (fields[i].describe)
        fields[i].describe(front, word, &field);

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
