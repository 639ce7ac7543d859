/* Walking a file from part to part, and cutting each into pieces. */
#include "store/raw_file.h"

#include <inttypes.h>
#include <mmbits/dissect.h>
#include <stdio.h>

struct walk {
    mmb_raw_file *file;
    const mmb_header *header;
    uint64_t from;
    uint64_t to; /* Zero once the caller has had enough. */
    mmb_piece_callback *visit;
    void *context;
    mmb_error first_fault;
};

/* Where the stretch that was asked for, or the file, cuts off a part that ends at `end`. */
static uint64_t clip(const struct walk *walk, uint64_t end)
{
    return mmb_min(end, mmb_min(walk->to, walk->file->size));
}

static bool wanted(const struct walk *walk, uint64_t offset, uint64_t end)
{
    return mmb_max(offset, walk->from) < clip(walk, end);
}

static void give(struct walk *walk, mmb_piece piece)
{
    const mmb_header *header = walk->header;
    if (piece.part == MMB_PART_PAYLOAD && header->schema->traits.flags & MMB_TRAIT_HAS_CELLS) {
        piece.cell_bits = header->cell_bits;
        piece.position = (piece.offset - header->payload_offset) * (8 / header->cell_bits);
        piece.keys = header->schema->span ? header->hasher.rule : MMB_KEYS_DEFAULT;
        piece.base = header->schema->span ? header->schema->span(header).low : 0;
    }
    if (piece.fault && walk->first_fault.status == MMB_OK)
        mmb_set_error(&walk->first_fault, MMB_ERR_DAMAGED, 0,
                      "%s: damaged at byte %" PRIu64 ": %s: %s", walk->file->path, piece.offset,
                      piece.name, piece.fault);
    if (!walk->visit(walk->context, &piece))
        walk->to = 0;
}

static mmb_piece piece_of(mmb_part part, const mmb_field *field)
{
    return (mmb_piece){field->offset, field->size,  .part = part,
                       field->name,   field->value, field->fault};
}

/* Gives a field of any length as rows and runs of zeros. */
static mmb_status give_rows(struct walk *walk, mmb_part part, const mmb_field *field,
                            mmb_error *err)
{
    mmb_piece piece = piece_of(part, field);
    piece.offset = mmb_max(piece.offset, walk->from);

    for (uint64_t end; piece.offset < (end = clip(walk, field->offset + field->size));) {
        const uint64_t row_end = mmb_min(mmb_round_up(piece.offset + 1, MMB_ROW_SIZE), end);
        uint64_t next;
        MMB_TRY(mmb_raw_file_skip_zeros(walk->file, piece.offset, end, &next, err));
        if (next < row_end) {
            piece.size = row_end - piece.offset;
            MMB_TRY(mmb_raw_file_read(walk->file, piece.offset, piece.size, &piece.bytes, err));
        } else {
            piece.size = (next == end ? end : next - next % MMB_ROW_SIZE) - piece.offset;
        }
        give(walk, piece);
        piece = (mmb_piece){.offset = piece.offset + piece.size, .part = part, .value = ""};
    }
    return MMB_OK;
}

static void give_word(struct walk *walk, mmb_part part, const mmb_field *field, const void *bytes)
{
    mmb_piece piece = piece_of(part, field);
    piece.size = mmb_min(piece.size, walk->file->size - piece.offset);
    piece.bytes = bytes;
    give(walk, piece);
}

static mmb_status check_count(struct walk *walk, mmb_field *field, mmb_error *err)
{
    mmb_raw_file *file = walk->file;
    if (field->fault || file->size < walk->header->payload_offset)
        return MMB_OK;
    if (!mmb_is_sealed(file->front.state)) {
        /* This takes every dirty chunk, so it is only for a stretch that reaches them all. */
        const uint64_t end = mmb_file_length(walk->header, file->front.state.chunks);
        bool miscounted = false;
        if (clip(walk, end) == end)
            MMB_TRY(mmb_raw_file_is_miscounted(file, &miscounted, err));
        field->fault = miscounted ? "the cells do not add up to it" : NULL;
        return MMB_OK;
    }

    uint64_t total;
    bool sealed;
    MMB_TRY(mmb_raw_file_total(file, &total, err));
    MMB_TRY(mmb_raw_file_is_sealed(file, &sealed, err));
    if (sealed &&
        mmb_load64(file->front.bytes + field->offset) != mmb_count_encode(walk->header, total))
        field->fault = "differs from the table's total";
    return MMB_OK;
}

static mmb_status walk_front(struct walk *walk, uint64_t end, mmb_error *err)
{
    const mmb_front *front = &walk->file->front;
    for (uint64_t at = 0; at < clip(walk, end);) {
        const mmb_part part = at < MMB_HEADER_SIZE ? MMB_PART_HEADER : MMB_PART_STATE;
        mmb_field field = mmb_field_at(front, at);
        at += field.size;
        if (!wanted(walk, field.offset, at))
            continue;

        if (field.offset == MMB_STATE_FIELD(count))
            MMB_TRY(check_count(walk, &field, err));
        if (field.size > sizeof(uint64_t))
            MMB_TRY(give_rows(walk, part, &field, err));
        else
            give_word(walk, part, &field, front->bytes + field.offset);
    }
    return MMB_OK;
}

static mmb_status walk_directory(struct walk *walk, mmb_error *err)
{
    mmb_stored_directory stored;
    if (!walk->header->has_directory || !wanted(walk, MMB_DIRECTORY_OFFSET, MMB_PAGE_SIZE))
        return MMB_OK;
    MMB_TRY(mmb_raw_file_directory(walk->file, &stored, err));
    for (uint64_t at = MMB_DIRECTORY_OFFSET; at < clip(walk, MMB_PAGE_SIZE);) {
        const mmb_field field = mmb_directory_field_at(walk->header, &stored, at);
        at += field.size;
        if (field.size > sizeof(uint64_t))
            MMB_TRY(give_rows(walk, MMB_PART_DIRECTORY, &field, err));
        else if (wanted(walk, field.offset, at))
            give_word(walk, MMB_PART_DIRECTORY, &field, (const void *)&stored);
    }
    return MMB_OK;
}

static const char *fault_of(const mmb_diagnosis *diagnosis)
{
    const mmb_chunk_tag tag = mmb_entry_tag(diagnosis->entry);
    if (diagnosis->verdict == MMB_FOUND_BAD_ENTRY)
        return diagnosis->is_dirty ? "a dirty entry in a sealed file" : "invalid table entry";
    if (diagnosis->verdict == MMB_FOUND_BAD_BYTES)
        return tag == MMB_TAG_EMPTY ? "an empty chunk must be zero" : "fails its checksum";
    if (diagnosis->verdict == MMB_FOUND_OVERRUN)
        return "has cells set past the end of the span";
    if (diagnosis->verdict == MMB_FOUND_CELLS_MISSING)
        return "may have lost keys";
    return diagnosis->cut_off ? "the chunk is cut off" : NULL;
}

/* Names the chunks from `first` up to `end`, which are all as `diagnosis` says. */
static void describe_chunks(uint64_t first, uint64_t end, const mmb_diagnosis *diagnosis,
                            mmb_field *field)
{
    if (end - first > 1)
        MMB_PRINT(field->name, "chunks %" PRIu64 "-%" PRIu64, first, end - 1);
    else
        MMB_PRINT(field->name, "chunk %" PRIu64, first);

    field->fault = fault_of(diagnosis);
    const uint64_t count = mmb_entry_count(diagnosis->entry);
    const bool dirty = diagnosis->is_dirty || diagnosis->verdict == MMB_FOUND_UNCHECKED;
    if (dirty && count == MMB_DISCARDED)
        MMB_PRINT(field->value, "discarded");
    else if (dirty && count > 0 && count != MMB_CELLS_MISSING)
        MMB_PRINT(field->value, "dirty, with a floor of %" PRIu64, count);
    else if (dirty)
        MMB_PRINT(field->value, "dirty, so unchecked");
    else if (mmb_entry_tag(diagnosis->entry) == MMB_TAG_CLEAN)
        MMB_PRINT(field->value, "%" PRIu64 " set", count);
    else if (diagnosis->verdict != MMB_FOUND_BAD_ENTRY)
        MMB_PRINT(field->value, "empty");
}

/* Gives a chunk's entry, or the run of zeroed entries that starts there, and moves past it. */
static mmb_status give_entries(struct walk *walk, uint64_t *chunk, uint64_t end, mmb_error *err)
{
    const uint64_t first = (*chunk)++;
    mmb_field field = {.offset = mmb_entry_offset(walk->header, first), .size = sizeof(uint64_t)};
    mmb_diagnosis diagnosis = {.verdict = MMB_FOUND_BAD_ENTRY};

    if (field.offset + field.size > walk->file->size) {
        describe_chunks(first, *chunk, &diagnosis, &field);
        field.fault = "cut short";
        return give_rows(walk, MMB_PART_TABLE, &field, err);
    }
    MMB_TRY(mmb_diagnose(walk->file, first, false, &diagnosis, err));
    if (diagnosis.entry == 0) {
        uint64_t next;
        MMB_TRY(mmb_raw_file_skip_zeros(walk->file, field.offset, end, &next, err));
        *chunk = mmb_max(*chunk, first + (next - field.offset) / sizeof(uint64_t));
        field.size = (*chunk - first) * sizeof(uint64_t);
    }
    describe_chunks(first, *chunk, &diagnosis, &field);
    give_word(walk, MMB_PART_TABLE, &field, diagnosis.entry ? &diagnosis.entry : NULL);
    return MMB_OK;
}

/* The index of the first of some equal units, laid out from `start`, that is wanted. */
static uint64_t first_unit(const struct walk *walk, uint64_t start, uint64_t unit)
{
    return (mmb_max(walk->from, start) - start) / unit;
}

/* An open file may be growing, or its writer may have died while it did. So bytes past what is in
 * use are a fault only in a sealed one. */
static mmb_status give_unused(struct walk *walk, mmb_part part, mmb_field field, mmb_error *err)
{
    bool sealed;
    MMB_TRY(mmb_raw_file_is_sealed(walk->file, &sealed, err));
    if (!sealed)
        field.fault = NULL;
    return give_rows(walk, part, &field, err);
}

/* The padding takes in the entries that are not in use, and a writer touches only those. */
static mmb_status walk_padding(struct walk *walk, uint64_t group, uint64_t start, mmb_error *err)
{
    bool sealed;
    MMB_TRY(mmb_raw_file_is_sealed(walk->file, &sealed, err));
    const mmb_header *header = walk->header;
    const uint64_t entries_end = mmb_entries_end(header, group, mmb_group_end(header, group));
    const uint64_t first = sealed ? start : entries_end;
    const uint64_t end = clip(walk, mmb_chunk_offset(header, group));
    uint64_t next;
    MMB_TRY(mmb_raw_file_skip_zeros(walk->file, mmb_max(first, walk->from), end, &next, err));

    mmb_field field = {start, mmb_chunk_offset(header, group) - start, .name = "padding"};
    field.fault = next < end ? "must be zero" : NULL;
    if (next < entries_end)
        return give_unused(walk, MMB_PART_PADDING, field, err);
    return give_rows(walk, MMB_PART_PADDING, &field, err);
}

static bool are_like_zeros(const mmb_diagnosis *a, const mmb_diagnosis *b)
{
    return a->zero && b->zero && a->verdict == b->verdict && a->is_dirty == b->is_dirty &&
           (a->verdict == MMB_FOUND_BAD_ENTRY ||
            (mmb_entry_tag(a->entry) == mmb_entry_tag(b->entry) &&
             mmb_entry_count(a->entry) == mmb_entry_count(b->entry)));
}

/* Gives a chunk, or the run of like chunks of zeros that starts there, and moves past it. */
static mmb_status give_chunks(struct walk *walk, uint64_t *chunk, uint64_t end, mmb_error *err)
{
    const uint64_t first = (*chunk)++;
    mmb_diagnosis diagnosis;
    MMB_TRY(mmb_diagnose(walk->file, first, true, &diagnosis, err));

    for (; diagnosis.zero && wanted(walk, mmb_chunk_offset(walk->header, *chunk), end); ++*chunk) {
        mmb_diagnosis next;
        MMB_TRY(mmb_diagnose(walk->file, *chunk, true, &next, err));
        if (!are_like_zeros(&diagnosis, &next))
            break;
    }

    mmb_field field = {.offset = mmb_chunk_offset(walk->header, first)};
    field.size = mmb_chunk_end(walk->header, *chunk - 1) - field.offset;
    describe_chunks(first, *chunk, &diagnosis, &field);
    return give_rows(walk, MMB_PART_PAYLOAD, &field, err);
}

/* What follows `end`, where the known parts stop: more bytes, or too few. */
static mmb_status walk_rest(struct walk *walk, uint64_t end, mmb_error *err)
{
    const uint64_t size = walk->file->size;
    if (size > end) {
        mmb_field field = {end, size - end, .name = "not decoded"};
        if (walk->file->front.has_layout)
            field.fault = "past the end of the set";
        if (walk->file->front.has_layout && walk->file->front.state.tag == MMB_STATE_OPEN)
            MMB_PRINT(field.name, "any unused chunks, and the trailer");
        return give_unused(walk, MMB_PART_UNKNOWN, field, err);
    }

    const uint64_t first = mmb_max(size, walk->from);
    const uint64_t stop = mmb_min(end, walk->to);
    if (first < stop)
        give(walk, (mmb_piece){first, stop - first, .part = MMB_PART_MISSING, "end of file", "",
                               "the file is truncated"});
    return MMB_OK;
}

/* The entries and the chunks of the group that starts with chunk `first`. */
static mmb_status walk_group(struct walk *walk, uint64_t first, mmb_error *err)
{
    const mmb_header *header = walk->header;
    const uint64_t last = mmb_min(mmb_group_end(header, first), walk->file->front.state.chunks);
    const uint64_t table_end = mmb_entries_end(header, first, last);
    uint64_t chunk = first + first_unit(walk, mmb_entry_offset(header, first), sizeof(uint64_t));
    while (chunk < last && wanted(walk, mmb_entry_offset(header, chunk), table_end))
        MMB_TRY(give_entries(walk, &chunk, clip(walk, table_end), err));
    MMB_TRY(walk_padding(walk, first, table_end, err));

    const uint64_t end = first < last ? mmb_chunk_end(header, last - 1) : 0;
    chunk = first + first_unit(walk, mmb_chunk_offset(header, first), MMB_CHUNK_SIZE);
    while (chunk < last && wanted(walk, mmb_chunk_offset(header, chunk), end))
        MMB_TRY(give_chunks(walk, &chunk, end, err));
    return MMB_OK;
}

static mmb_status walk_file(struct walk *walk, mmb_error *err)
{
    const mmb_front *front = &walk->file->front;
    if (walk->file->header_error.status == MMB_ERR_FOREIGN)
        return walk_rest(walk, 0, err);
    if (!front->has_layout) {
        MMB_TRY(walk_front(walk, MMB_HEADER_SIZE, err));
        return walk_rest(walk, MMB_HEADER_SIZE, err);
    }

    const mmb_header *header = walk->header;
    const uint64_t end = mmb_file_length(header, front->state.chunks);
    MMB_TRY(walk_front(walk, MMB_TABLE_OFFSET, err));
    MMB_TRY(walk_directory(walk, err));
    for (uint64_t first = 0;
         first <= front->state.chunks && mmb_entry_offset(header, first) < clip(walk, end);
         first += (uint64_t)1 << header->group_shift)
        MMB_TRY(walk_group(walk, first, err));
    return walk_rest(walk, end, err);
}

mmb_status mmb_dissect(const char *path, uint64_t offset, uint64_t length,
                       mmb_piece_callback *visit, void *context, mmb_error *err)
{
    struct walk walk = {.from = offset,
                        .to = offset + mmb_min(length, UINT64_MAX - offset),
                        .visit = visit,
                        .context = context};
    mmb_status status = mmb_raw_file_open(path, &walk.file, err);
    if (status == MMB_OK) {
        walk.header = &walk.file->front.header;
        status = walk_file(&walk, err);
    }
    if (status == MMB_OK)
        status = mmb_pass_error(err, &walk.file->header_error);
    mmb_raw_file_close(walk.file);
    return status == MMB_OK ? mmb_pass_error(err, &walk.first_fault) : status;
}
