/* From a Roaring stream to a bitmap or an exact set. Containers come in the order of either's
 * payload, so each is checked and handed straight to what is being written. */
#include "kinds/exact/exact.h"
#include "kinds/foreign/roaring_convert.h"
#include "kinds/foreign/roaring_reader.h"
#include "kinds/runs/window.h"

#include <inttypes.h>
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
        mmb_segment segment;
        MMB_TRY(mmb_roaring_read_container(reader, 0, &segment, err));
        window->touched[place / CONTAINERS_PER_CHUNK] = true;
        uint8_t *bits = window->bytes + place * MMB_BITSET_SIZE;
        if (segment.bits)
            memcpy(bits, segment.bits, MMB_BITSET_SIZE);
        else
            mmb_paint_runs(bits, segment.base, segment.runs, segment.count);
    }
    return MMB_OK;
}

static mmb_status write_bitmap(mmb_roaring_reader *reader, mmb_output *output,
                               const mmb_params *params, mmb_error *err)
{
    mmb_header header;
    MMB_TRY(mmb_header_of_params(params, &header, err));

    /* One thread, so that the windows come in order. */
    const uint64_t chunks =
        reader->count ? reader->containers[reader->count - 1].key / CONTAINERS_PER_CHUNK + 1U : 0;
    const mmb_payload_source source = {fill_window, reader, chunks, MMB_STREAM_WINDOW_CHUNKS, 1};
    return mmb_output_write(output, &header, &source, err);
}

struct cursor {
    mmb_run_cursor cursor;
    mmb_roaring_reader *reader;
    mmb_key_rule rule;
};

static mmb_status next_segment(mmb_run_cursor *base, uint64_t from, mmb_segment *segment,
                               mmb_error *err)
{
    (void)from;
    const struct cursor *cursor = (struct cursor *)base;
    const uint64_t bias = mmb_number_bias(cursor->rule);
    const uint64_t most = cursor->rule == MMB_KEYS_IP ? UINT32_MAX : UINT64_MAX - bias;
    MMB_TRY(mmb_roaring_read_container(cursor->reader, bias, segment, err));
    if (!mmb_is_segment(segment) || (segment->base ^ bias) <= most)
        return MMB_OK;

    if (segment->bits)
        mmb_runs_of_window(segment->bits, segment->base, &(uint32_t){0}, segment->runs, 1);
    return MMB_FAIL(err, MMB_ERR_RANGE,
                    "%s: has the value %" PRIu64 ", which needs uint keys: %s keys end at %" PRIu64,
                    cursor->reader->stream.name, segment->runs[0].first ^ bias,
                    mmb_key_rule_name(cursor->rule), most);
}

static mmb_status convert(mmb_roaring_reader *reader, mmb_output *output, mmb_params wanted,
                          const mmb_build_options *options, mmb_error *err)
{
    MMB_TRY(mmb_roaring_read_start(reader, err));
    if (reader->is_wide && wanted.kind == MMB_BITMAP)
        return MMB_FAIL(err, MMB_ERR_FOREIGN,
                        "%s: is a 64-bit Roaring bitmap, which imports only as an exact set",
                        reader->stream.name);
    if (wanted.keys == MMB_KEYS_DEFAULT)
        wanted.keys = reader->is_wide ? MMB_KEYS_UINT : MMB_KEYS_INT;

    mmb_params params;
    MMB_TRY(mmb_resolve_params(&wanted, &params, err));
    MMB_TRY(mmb_output_check_target(output, &params, options, err));
    if (options->source)
        MMB_TRY(mmb_output_limit_to_path(output, options->source, MMB_IS_A_COPY, err));
    struct cursor cursor = {{.next = next_segment}, reader, params.keys};
    MMB_TRY(params.kind == MMB_BITMAP
                ? write_bitmap(reader, output, &params, err)
                : mmb_exact_write_numbers(output, &params, options->temp_dir, &cursor.cursor, err));
    return mmb_roaring_read_end(reader, err);
}

mmb_status mmb_roaring_import(mmb_output *output, const mmb_stream *roaring, mmb_kind kind,
                              mmb_key_rule keys, const mmb_build_options *options, mmb_error *err)
{
    mmb_roaring_reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return MMB_FAIL_MEMORY(err);
    reader->stream = *roaring;
    const mmb_params wanted = {.struct_size = sizeof wanted, .kind = kind, .keys = keys};
    const mmb_status status = convert(reader, output, wanted, options, err);
    free(reader);
    return status;
}
