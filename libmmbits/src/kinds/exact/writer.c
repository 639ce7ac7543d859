#include "kinds/exact/writer.h"

#include "core/hash.h"
#include "kinds/exact/encoder.h"
#include "kinds/exact/exact.h"
#include "kinds/exact/strings.h"

#include <stdlib.h>

void mmb_exact_writer_init(mmb_exact_writer *writer, mmb_hasher hasher, const char *temp_dir,
                           uint64_t memory)
{
    *writer = (mmb_exact_writer){.hasher = hasher,
                                 .filter_memory =
                                     mmb_exact_writer_memory(memory) - mmb_exact_writer_memory(0)};
    for (size_t i = 0; i < MMB_MAX_LEVELS; i++)
        writer->number_index.levels[i].file.folder = writer->string_index.levels[i].file.folder =
            temp_dir;
    for (size_t i = 0; i < MMB_EXACT_PARTS; i++)
        writer->parts[i].file.folder = temp_dir;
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

static mmb_status fail_too_large(mmb_error *err)
{
    return MMB_FAIL(err, MMB_ERR_ARGUMENT, "an exact set takes at most 1 TiB");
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
    if (start >= MMB_MAX_EXACT_SIZE)
        return fail_too_large(err);
    MMB_TRY(mmb_index_add(&writer->number_index, block.base, err));
    MMB_TRY(write_word(&writer->parts[MMB_DESCRIPTORS], block.descriptor | start, err));
    return mmb_spool_write(blocks, block.bytes, mmb_block_size(block.descriptor), err);
}

mmb_status mmb_write_numbers(mmb_exact_writer *writer, mmb_run_cursor *cursor, mmb_error *err)
{
    return mmb_encode_numbers(cursor, write_block, writer, &writer->running, err);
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
                                        writer->filter_memory, blocks->file.folder, err));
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

/* Each spool, and its place in the payload. The rest is zeros. */
struct payload {
    struct piece {
        const mmb_spool *spool;
        uint64_t start;
    } pieces[MMB_EXACT_PARTS + 2 * MMB_MAX_LEVELS];
    size_t count;
    uint64_t size;
};

static void place_index(struct payload *payload, const mmb_index_writer *index, uint64_t start)
{
    for (unsigned level = 0; index->blocks > 0 && level <= mmb_top_level(index->blocks); level++)
        payload->pieces[payload->count++] =
            (struct piece){&index->levels[level], start + mmb_level_start(index->blocks, level)};
}

static struct payload place_spools(const mmb_exact_writer *writer)
{
    uint64_t starts[MMB_EXACT_PARTS + 1];
    mmb_place_parts(&writer->running.totals, writer->hasher.rule, starts);
    struct payload payload = {.size = mmb_max(starts[MMB_EXACT_PARTS], MMB_PART_ALIGNMENT)};
    place_index(&payload, &writer->number_index, starts[MMB_NUMBER_INDEX]);
    place_index(&payload, &writer->string_index, starts[MMB_STRING_INDEX]);
    for (size_t i = 0; i < MMB_EXACT_PARTS; i++)
        payload.pieces[payload.count++] = (struct piece){&writer->parts[i], starts[i]};
    return payload;
}

/* Into bytes that are zero. */
static mmb_status read_payload(const struct payload *payload, uint8_t *bytes, size_t size,
                               uint64_t offset, mmb_error *err)
{
    for (const struct piece *piece = payload->pieces; piece < payload->pieces + payload->count;
         piece++) {
        const uint64_t start = mmb_max(offset, piece->start);
        const uint64_t end = mmb_min(offset + size, piece->start + mmb_spool_size(piece->spool));
        if (start < end)
            MMB_TRY(mmb_spool_read(piece->spool, bytes + (start - offset), end - start,
                                   start - piece->start, err));
    }
    return MMB_OK;
}

static mmb_status fill_window(void *payload, mmb_window *window, mmb_error *err)
{
    memset(window->touched, true, window->chunks);
    return read_payload(payload, window->bytes, window->chunks * MMB_CHUNK_SIZE,
                        window->first_chunk * MMB_CHUNK_SIZE, err);
}

static mmb_status digest_payload(const struct payload *payload, uint64_t *digest, mmb_error *err)
{
    uint8_t *bytes = malloc(MMB_CHUNK_SIZE);
    mmb_status status = bytes ? MMB_OK : MMB_FAIL_MEMORY(err);
    XXH3_state_t state;
    XXH3_INITSTATE(&state);
    XXH3_64bits_reset(&state);
    for (uint64_t at = 0; at < payload->size && status == MMB_OK; at += MMB_CHUNK_SIZE) {
        const size_t size = mmb_min(payload->size - at, MMB_CHUNK_SIZE);
        status = read_payload(payload, memset(bytes, 0, size), size, at, err);
        XXH3_64bits_update(&state, bytes, size);
    }
    *digest = XXH3_64bits_digest(&state);
    free(bytes);
    return status;
}

mmb_status mmb_exact_writer_finish(mmb_exact_writer *writer, mmb_output *output, unsigned threads,
                                   mmb_error *err)
{
    MMB_TRY(finish_parts(writer, err));
    struct payload payload = place_spools(writer);
    if (payload.size > MMB_MAX_EXACT_SIZE)
        return fail_too_large(err);
    uint64_t digest;
    MMB_TRY(digest_payload(&payload, &digest, err));

    mmb_header header;
    mmb_header_start(&header, &mmb_exact_kind.schema, writer->hasher);
    header.bytes[AT_HASH_ID] = HASH_XXH3_64;
    mmb_store64(header.bytes + AT_DIGEST, digest);
    memcpy(header.bytes + AT_TOTALS, &writer->running.totals, sizeof(mmb_totals));
    mmb_header_finish(&header);
    const mmb_payload_source source = {fill_window, &payload, header.chunks,
                                       MMB_STREAM_WINDOW_CHUNKS, threads};
    return mmb_output_write(output, &header, &source, err);
}

mmb_status mmb_exact_write_numbers(mmb_output *output, const mmb_params *params,
                                   const char *temp_dir, mmb_run_cursor *numbers, mmb_error *err)
{
    mmb_exact_writer writer;
    mmb_exact_writer_init(&writer, mmb_hasher_of(params),
                          temp_dir ? temp_dir : output->draft.folder_path, 0);
    mmb_status status = mmb_write_numbers(&writer, numbers, err);
    if (status == MMB_OK)
        status = mmb_exact_writer_finish(&writer, output, 1, err);
    mmb_exact_writer_free(&writer);
    return status;
}
