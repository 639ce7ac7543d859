/* From a Roaring stream to a bitmap. Containers come in the order of the bitmap's chunks, so each
 * is checked and laid straight into the window that is being written. */
#include "kinds/foreign/roaring_reader.h"
#include "kinds/kind.h"

#include <stdlib.h>

enum {
    CONTAINERS_PER_CHUNK = MMB_CHUNK_SIZE / MMB_BITSET_SIZE
};

static mmb_status fill_window(void *context, mmb_window *window, mmb_error *err)
{
    mmb_roaring_reader *reader = context;
    while (reader->next < reader->count) {
        const uint64_t place =
            reader->containers[reader->next].key - window->first_chunk * CONTAINERS_PER_CHUNK;
        if (place >= window->chunks * CONTAINERS_PER_CHUNK)
            break;
        window->touched[place / CONTAINERS_PER_CHUNK] = true;
        MMB_TRY(mmb_roaring_read_container(reader, window->bytes + place * MMB_BITSET_SIZE, err));
    }
    return MMB_OK;
}

static mmb_status convert(mmb_roaring_reader *reader, mmb_output *output, const mmb_params *params,
                          const mmb_build_options *options, mmb_error *err)
{
    mmb_header header;
    MMB_TRY(mmb_header_of_params(params, &header, err));
    MMB_TRY(mmb_output_check_target(output, params, options, err));
    if (options->source)
        MMB_TRY(mmb_draft_limit_to_path(&output->draft, options->source, MMB_IS_A_COPY, err));
    MMB_TRY(mmb_roaring_read_front(reader, err));

    /* One thread, so that the windows come in order. */
    const uint64_t chunks =
        reader->count ? reader->containers[reader->count - 1].key / CONTAINERS_PER_CHUNK + 1U : 0;
    const mmb_payload_source source = {fill_window, reader, chunks, MMB_STREAM_WINDOW_CHUNKS, 1};
    MMB_TRY(mmb_output_write(output, &header, &source, err));
    MMB_TRY(mmb_roaring_read_end(reader, err));
    return mmb_output_publish(output, err);
}

mmb_status mmb_import_roaring(const char *path, const mmb_stream *roaring, mmb_key_rule keys,
                              const mmb_build_options *given, mmb_error *err)
{
    mmb_params params;
    mmb_build_options options;
    const mmb_params wanted = {.struct_size = sizeof wanted, .kind = MMB_BITMAP, .keys = keys};
    MMB_TRY(mmb_resolve_params(&wanted, &params, err));
    MMB_TRY(mmb_resolve_build_options(given, &options, err));
    mmb_roaring_reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return MMB_FAIL_MEMORY(err);
    reader->stream = *roaring;

    mmb_output output;
    mmb_status status = mmb_output_begin(&output, path, &options, err);
    if (status == MMB_OK)
        status = convert(reader, &output, &params, &options, err);
    mmb_output_end(&output);
    free(reader);
    return status;
}
