#include "kinds/immutable.h"

#include "core/buffer.h"
#include "core/hash.h"
#include "store/embedded.h"

#include <stdlib.h>

/* Into bytes that are zero. */
static mmb_status read_payload(const mmb_spooled_payload *payload, uint8_t *bytes, size_t size,
                               uint64_t offset, mmb_error *err)
{
    for (const mmb_payload_part *part = payload->parts; part < payload->parts + payload->count;
         part++) {
        const uint64_t start = mmb_max(offset, part->start);
        const uint64_t end = mmb_min(offset + size, part->start + mmb_spool_size(part->spool));
        if (start < end)
            MMB_TRY(mmb_spool_read(part->spool, bytes + (start - offset), end - start,
                                   start - part->start, err));
    }
    return MMB_OK;
}

static mmb_status fill_window(void *payload, mmb_window *window, mmb_error *err)
{
    memset(window->touched, true, window->chunks);
    return read_payload(payload, window->bytes, window->chunks * MMB_CHUNK_SIZE,
                        window->first_chunk * MMB_CHUNK_SIZE, err);
}

static mmb_status digest_payload(const mmb_spooled_payload *payload, uint64_t *digest,
                                 mmb_error *err)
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

mmb_status mmb_write_immutable(mmb_output *output, mmb_header *header, mmb_spooled_payload payload,
                               unsigned threads, mmb_error *err)
{
    if (payload.size > MMB_MAX_IMMUTABLE_SIZE)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "a %s takes at most 1 TiB",
                        header->schema->traits.noun);
    uint64_t digest;
    MMB_TRY(digest_payload(&payload, &digest, err));
    mmb_store64(header->bytes + AT_DIGEST, digest);
    mmb_header_finish(header);
    const mmb_payload_source source = {fill_window, &payload, header->chunks,
                                       MMB_STREAM_WINDOW_CHUNKS, threads};
    return mmb_output_write(output, header, &source, err);
}

mmb_status mmb_open_transient(mmb_file *file, mmb_header *header, mmb_spooled_payload payload,
                              const char *name, mmb_error *err)
{
    mmb_header_finish(header);
    const mmb_payload_part *largest = payload.parts;
    for (size_t i = 1; i < payload.count; i++)
        if (payload.parts[i].spool->buffered > largest->spool->buffered)
            largest = &payload.parts[i];

    mmb_buffer buffer;
    MMB_TRY(mmb_buffer_around(&buffer, mmb_file_length(header, header->chunks),
                              largest->spool->buffer, largest->spool->buffered,
                              header->payload_offset + largest->start, err));
    *largest->spool = (mmb_spool){0};
    const mmb_status status =
        read_payload(&payload, buffer.data + header->payload_offset, payload.size, 0, err);
    if (status == MMB_OK)
        return mmb_file_open_transient(file, header, &buffer, name, err);
    mmb_buffer_free(&buffer);
    return status;
}

mmb_flaw mmb_check_unused_fields(const mmb_header *header, size_t first, size_t end)
{
    for (size_t at = AT_KIND_FIELDS; at < AT_RESERVED; at++)
        if (header->bytes[at] != 0 && (at < first || at >= end))
            return mmb_invalid_at(at, "it has fields of another kind");
    return (mmb_flaw){0};
}

mmb_status mmb_require_sealed(mmb_file *file, mmb_error *err)
{
    mmb_file_state state;
    MMB_TRY(mmb_file_read_state(file, &state, err));
    if (!mmb_is_sealed(state))
        return MMB_FAIL(err, MMB_ERR_DAMAGED, "%s: damaged: a %s is not sealed", file->path,
                        file->header.schema->traits.noun);
    return MMB_OK;
}

mmb_status mmb_verify_digest(mmb_file *file, mmb_error *err)
{
    const uint64_t size = file->header.payload_size;
    MMB_TRY(mmb_touch_bytes(file, 0, size, err));
    if (file->kernels->checksum(file->payload, size) != mmb_load64(file->header.bytes + AT_DIGEST))
        return MMB_FAIL_PAYLOAD(file, "the payload does not match its digest", err);
    return MMB_OK;
}
