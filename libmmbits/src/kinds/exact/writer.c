#include "kinds/exact/writer.h"

#include "kinds/exact/exact.h"
#include "kinds/exact/quick_encoder.h"
#include "kinds/exact/strings.h"

#include <stdlib.h>

void mmb_exact_writer_init(mmb_exact_writer *writer, mmb_hasher hasher, mmb_output *output,
                           const char *temp_dir, uint64_t memory)
{
    *writer = (mmb_exact_writer){.hasher = hasher,
                                 .output = output,
                                 .spill_folder = mmb_output_spill_folder(output, temp_dir),
                                 .filter_memory =
                                     mmb_exact_writer_memory(memory) - mmb_exact_writer_memory(0)};
    const char *folder = mmb_output_spool_folder(output, temp_dir);
    for (size_t i = 0; i < MMB_MAX_LEVELS; i++)
        writer->number_index.levels[i].file.folder = writer->string_index.levels[i].file.folder =
            folder;
    for (size_t i = 0; i < MMB_EXACT_PARTS; i++)
        writer->parts[i].file.folder = folder;
}

void mmb_exact_writer_free(mmb_exact_writer *writer)
{
    for (size_t i = 0; i < MMB_MAX_LEVELS; i++) {
        mmb_spool_free(&writer->number_index.levels[i]);
        mmb_spool_free(&writer->string_index.levels[i]);
    }
    for (size_t i = 0; i < MMB_EXACT_PARTS; i++)
        mmb_spool_free(&writer->parts[i]);
    mmb_partitions_free(&writer->filter_words);
    free(writer->previous);
}

static mmb_status write_word(mmb_spool *spool, uint64_t word, mmb_error *err)
{
    return mmb_spool_write(spool, &word, sizeof word, err);
}

static mmb_status write_block(void *context, mmb_block block, mmb_error *err)
{
    mmb_exact_writer *writer = context;
    mmb_spool *blocks = &writer->parts[MMB_NUMBER_BLOCKS];
    const uint64_t start = mmb_spool_size(blocks);
    if (start >= MMB_MAX_IMMUTABLE_SIZE)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "an exact set takes at most 1 TiB");
    MMB_TRY(mmb_index_add(&writer->number_index, block.base, err));
    MMB_TRY(write_word(&writer->parts[MMB_DESCRIPTORS], block.descriptor | start, err));
    return mmb_spool_write(blocks, block.bytes, mmb_block_size(block.descriptor), err);
}

mmb_status mmb_write_numbers(mmb_exact_writer *writer, mmb_run_cursor *cursor, mmb_error *err)
{
    return (writer->is_transient ? mmb_encode_numbers_quickly : mmb_encode_numbers)(
        cursor, write_block, writer, &writer->running, err);
}

static mmb_status remember(mmb_exact_writer *writer, mmb_key string, mmb_error *err)
{
    if (string.size >= writer->previous_capacity) {
        free(writer->previous);
        writer->previous_capacity = string.size + MMB_KIB;
        writer->previous = malloc(writer->previous_capacity);
    }
    if (!writer->previous)
        return MMB_FAIL_MEMORY(err);
    memcpy(writer->previous, string.data, string.size);
    writer->previous_size = string.size;
    return MMB_OK;
}

mmb_status mmb_write_string(void *context, mmb_key string, mmb_error *err)
{
    mmb_exact_writer *writer = context;
    mmb_totals *totals = &writer->running.totals;
    mmb_spool *blocks = &writer->parts[MMB_STRING_BLOCKS];
    if (totals->strings % MMB_STRINGS_PER_BLOCK == 0) {
        writer->previous_size = 0;
        MMB_TRY(mmb_index_add(&writer->string_index, mmb_string_prefix(string), err));
        MMB_TRY(write_word(&writer->parts[MMB_STRING_OFFSETS], mmb_spool_size(blocks), err));
    }
    MMB_TRY(mmb_write_front_coded(blocks, (mmb_key){writer->previous, writer->previous_size},
                                  string, err));
    mmb_total_string(totals, writer->hasher.rule, string);

    if (writer->hasher.rule != MMB_KEYS_IP) {
        if (totals->strings == 1)
            MMB_TRY(mmb_partitions_init(&writer->filter_words,
                                        mmb_partitions_for(writer->filter_memory),
                                        writer->filter_memory, writer->spill_folder, err));
        MMB_TRY(mmb_keep_filter_word(&writer->filter_words, string, err));
    }
    return remember(writer, string, err);
}

static mmb_status finish_parts(mmb_exact_writer *writer, mmb_error *err)
{
    mmb_totals *totals = &writer->running.totals;
    totals->number_blocks = writer->number_index.blocks;
    totals->number_bytes = mmb_spool_size(&writer->parts[MMB_NUMBER_BLOCKS]);
    totals->string_bytes = mmb_spool_size(&writer->parts[MMB_STRING_BLOCKS]);
    MMB_TRY(mmb_index_finish(&writer->number_index, err));
    MMB_TRY(mmb_index_finish(&writer->string_index, err));
    if (totals->strings == 0)
        return MMB_OK;
    MMB_TRY(write_word(&writer->parts[MMB_STRING_OFFSETS], totals->string_bytes, err));
    if (writer->hasher.rule == MMB_KEYS_IP)
        return MMB_OK;
    return mmb_write_filter(&writer->filter_words, totals->strings, &writer->parts[MMB_FILTER],
                            err);
}

static mmb_payload_part *place_index(mmb_payload_part *next, mmb_index_writer *index,
                                     uint64_t start)
{
    for (unsigned level = 0; index->blocks > 0 && level <= mmb_top_level(index->blocks); level++)
        *next++ = (mmb_payload_part){&index->levels[level],
                                     start + mmb_level_start(index->blocks, level)};
    return next;
}

enum {
    MOST_PARTS = MMB_EXACT_PARTS + 2 * MMB_MAX_LEVELS
};

/* The header then lacks only its digest. */
static mmb_status lay_out(mmb_exact_writer *writer, mmb_header *header,
                          mmb_payload_part parts[MOST_PARTS], mmb_spooled_payload *payload,
                          mmb_error *err)
{
    MMB_TRY(finish_parts(writer, err));
    uint64_t starts[MMB_EXACT_PARTS + 1];
    mmb_place_parts(&writer->running.totals, writer->hasher.rule, starts);
    mmb_payload_part *next = place_index(parts, &writer->number_index, starts[MMB_NUMBER_INDEX]);
    next = place_index(next, &writer->string_index, starts[MMB_STRING_INDEX]);
    for (size_t i = 0; i < MMB_EXACT_PARTS; i++)
        *next++ = (mmb_payload_part){&writer->parts[i], starts[i]};
    *payload = (mmb_spooled_payload){parts, (size_t)(next - parts),
                                     mmb_max(starts[MMB_EXACT_PARTS], MMB_PART_ALIGNMENT)};

    mmb_header_start(header, &mmb_exact_kind.schema, writer->hasher);
    header->bytes[AT_HASH_ID] = HASH_XXH3_64;
    memcpy(header->bytes + AT_TOTALS, &writer->running.totals, sizeof(mmb_totals));
    return MMB_OK;
}

mmb_status mmb_exact_writer_finish(mmb_exact_writer *writer, unsigned threads, mmb_error *err)
{
    mmb_header header;
    mmb_payload_part parts[MOST_PARTS];
    mmb_spooled_payload payload;
    MMB_TRY(lay_out(writer, &header, parts, &payload, err));
    return mmb_write_immutable(writer->output, &header, payload, threads, err);
}

mmb_status mmb_exact_writer_open(mmb_exact_writer *writer, mmb_file *file, mmb_error *err)
{
    mmb_header header;
    mmb_payload_part parts[MOST_PARTS];
    mmb_spooled_payload payload;
    MMB_TRY(lay_out(writer, &header, parts, &payload, err));
    return mmb_open_transient(file, &header, payload, writer->output->name, err);
}

mmb_status mmb_exact_write_numbers(mmb_output *output, const mmb_params *params,
                                   const char *temp_dir, mmb_run_cursor *numbers, mmb_error *err)
{
    mmb_exact_writer writer;
    mmb_exact_writer_init(&writer, mmb_hasher_of(params), output, temp_dir, 0);
    mmb_status status = mmb_write_numbers(&writer, numbers, err);
    if (status == MMB_OK)
        status = mmb_exact_writer_finish(&writer, 1, err);
    mmb_exact_writer_free(&writer);
    return status;
}
