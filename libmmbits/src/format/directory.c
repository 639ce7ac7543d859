#include "format/directory.h"

#include "core/hash.h"

#include <inttypes.h>

enum {
    EPOCH_FIELD_BITS = 40,
    TAG_FIELD_BITS = 8,
};

static const char fails_check[] = "fails its check";

uint64_t mmb_epoch_encode(const mmb_header *header, uint64_t number)
{
    return mmb_checked_word(header, MMB_DIRECTORY_OFFSET, mmb_low_bits(number, EPOCH_FIELD_BITS),
                            EPOCH_FIELD_BITS, 0);
}

static bool decode_epoch(const mmb_header *header, uint64_t word, uint64_t *number)
{
    *number = mmb_low_bits(word, EPOCH_FIELD_BITS);
    return word == mmb_epoch_encode(header, word);
}

uint64_t mmb_record_head(const mmb_header *header, size_t index, const mmb_record *record)
{
    const uint64_t sum =
        record->tag == MMB_RECORD_CHANGING ? 0 : XXH3_64bits(record->words, sizeof record->words);
    return mmb_checked_word(header, mmb_record_offset(index), record->tag, TAG_FIELD_BITS, sum);
}

/* False if the record fails its check. It may be changing meanwhile. */
static bool decode_record(const mmb_header *header, const mmb_stored_directory *stored,
                          size_t index, mmb_record *record)
{
    const uint64_t head = stored->records[index].head;
    record->tag = (uint8_t)head;
    for (unsigned i = 0; i < MMB_RECORD_WORDS; i++)
        record->words[i] = stored->records[index].words[i];
    const bool valid = head == mmb_record_head(header, index, record);
    if (!valid || record->tag == MMB_RECORD_VACANT || record->tag == MMB_RECORD_CHANGING)
        *record = (mmb_record){MMB_RECORD_VACANT, {0}};
    return valid;
}

mmb_flaw mmb_directory_decode(const mmb_header *header, const mmb_stored_directory *stored,
                              mmb_directory *directory)
{
    uint64_t number;
    directory->epoch = stored->epoch;
    if (!decode_epoch(header, directory->epoch, &number))
        return mmb_invalid_at(MMB_DIRECTORY_OFFSET, "the epoch fails its check");
    if (!mmb_all_zero(stored->padding, sizeof stored->padding))
        return mmb_invalid_at(MMB_DIRECTORY_OFFSET + sizeof stored->epoch,
                              "the directory's padding is not zero");

    for (size_t i = 0; i < MMB_RECORDS; i++) {
        if (!decode_record(header, stored, i, &directory->records[i]))
            return mmb_invalid_at(mmb_record_offset(i),
                                  "a record of the directory fails its check");
        const char *fault = directory->records[i].tag == MMB_RECORD_VACANT
                                ? NULL
                                : header->schema->check_record(directory->records, i);
        if (fault)
            return mmb_invalid_at(mmb_record_offset(i), fault);
    }
    return (mmb_flaw){0};
}

void mmb_directory_encode(const mmb_header *header, const mmb_directory *directory,
                          mmb_stored_directory *stored)
{
    *stored = (mmb_stored_directory){.epoch = directory->epoch};
    for (size_t i = 0; i < MMB_RECORDS; i++) {
        stored->records[i].head = mmb_record_head(header, i, &directory->records[i]);
        for (unsigned word = 0; word < MMB_RECORD_WORDS; word++)
            stored->records[i].words[word] = directory->records[i].words[word];
    }
}

static mmb_field record_field(const mmb_header *header, const mmb_stored_directory *stored,
                              size_t index)
{
    mmb_record records[MMB_RECORDS];
    for (size_t i = 0; i < index; i++)
        (void)decode_record(header, stored, i, &records[i]);

    mmb_field field = {.offset = mmb_record_offset(index), .size = sizeof(mmb_stored_record)};
    MMB_PRINT(field.name, "record %zu", index);
    if (!decode_record(header, stored, index, &records[index]))
        field.fault = fails_check;
    else if (records[index].tag == MMB_RECORD_VACANT)
        MMB_PRINT(field.value, "vacant");
    else if (!(field.fault = header->schema->check_record(records, index)))
        header->schema->spell_record(header, &records[index], &field);
    return field;
}

mmb_field mmb_directory_field_at(const mmb_header *header, const mmb_stored_directory *stored,
                                 size_t offset)
{
    if (offset >= mmb_record_offset(0))
        return record_field(header, stored,
                            (offset - mmb_record_offset(0)) / sizeof(mmb_stored_record));
    if (offset > MMB_DIRECTORY_OFFSET) {
        const bool zero = mmb_all_zero(stored->padding, sizeof stored->padding);
        return (mmb_field){offset, sizeof stored->padding, .name = "padding",
                           .fault = zero ? NULL : "must be zero"};
    }

    uint64_t number;
    mmb_field field = {offset, sizeof stored->epoch, .name = "epoch"};
    if (decode_epoch(header, stored->epoch, &number))
        MMB_PRINT(field.value, "%" PRIu64, number);
    else
        field.fault = fails_check;
    return field;
}
