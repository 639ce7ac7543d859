/* From a counting filter to the Bloom filter of the same keys. */
#include "kinds/bloom/bloom.h"
#include "simd/cells.h"

static mmb_status fill_window(void *context, mmb_window *window, mmb_error *err)
{
    const mmb_locked_file *input = context;
    const uint64_t first = window->first_chunk * MMB_COUNTER_BITS;
    const uint64_t count = mmb_min(window->chunks * MMB_COUNTER_BITS, input->chunks - first);
    for (uint64_t i = 0; i < count; i++) {
        mmb_chunk_view counters;
        const mmb_status status = mmb_locked_chunk(input, first + i, &counters, err);
        if (status == MMB_OK && counters.bytes) {
            mmb_flatten_counters(window->bytes + i * (MMB_CHUNK_SIZE / MMB_COUNTER_BITS),
                                 counters.bytes, mmb_chunk_size(&input->file->header, first + i));
            window->touched[i / MMB_COUNTER_BITS] = true;
        }
        mmb_view_free(&counters);
        MMB_TRY(status);
    }
    return MMB_OK;
}

static mmb_status flatten(mmb_output *output, mmb_locked_file *input,
                          const mmb_build_options *options, mmb_error *err)
{
    const mmb_header *counting = &input->file->header;
    if (mmb_kind_of(counting) != &mmb_counting_kind)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "%s: is a %s; only a counting filter flattens to a Bloom filter",
                        input->file->path, counting->schema->traits.noun);
    mmb_header header;
    mmb_header_start_like(&header, &mmb_bloom_kind.schema, counting);
    mmb_header_finish(&header);

    const mmb_params params = mmb_params_of_header(&header);
    const mmb_payload_source source = {fill_window, input, header.chunks, MMB_STREAM_WINDOW_CHUNKS,
                                       (unsigned)options->threads};
    MMB_TRY(mmb_output_check_target(output, &params, options, err));
    /* An input that has lost all its keys is no failed download, and its old export is stale. */
    output->guards_members = false;
    MMB_TRY(mmb_output_limit_to_set(output, input, err));
    MMB_TRY(mmb_locked_release(input, mmb_output_write(output, &header, &source, err), err));
    return mmb_output_publish(output, err);
}

mmb_status mmb_flatten(const char *path, const char *counting_path, const mmb_build_options *given,
                       mmb_error *err)
{
    mmb_build_options options;
    MMB_TRY(mmb_resolve_build_options(given, &options, err));

    mmb_output output;
    mmb_status status = mmb_output_begin(&output, path, &options.wait, err);
    if (status == MMB_OK) {
        mmb_locked_file input;
        status = mmb_locked_open(&input, counting_path, options.wait, err);
        if (status == MMB_OK)
            status = flatten(&output, &input, &options, err);
        mmb_locked_close(&input);
    }
    mmb_output_end(&output);
    return status;
}
