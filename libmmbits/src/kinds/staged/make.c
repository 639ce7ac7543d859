/* Writing a whole file: a snapshot, or one whose first stage is a Bloom filter. */
#include "kinds/bloom/bloom.h"
#include "kinds/bloom/build.h"
#include "kinds/cells/merge.h"
#include "kinds/staged/plan.h"
#include "kinds/staged/staged.h"

#include <inttypes.h>
#include <math.h>

static mmb_status write_directory(mmb_output *output, const mmb_header *header,
                                  const mmb_chain *chain, mmb_error *err)
{
    mmb_record records[MMB_RECORDS];
    mmb_records_of_chain(chain, records);
    return mmb_output_write_directory(output, header, records, err);
}

mmb_status mmb_staged_snapshot(mmb_merging *merging, mmb_output *output, mmb_error *err)
{
    mmb_chain chain;
    MMB_TRY(mmb_read_chain(merging->inputs[0].file, &chain, err));
    MMB_TRY(mmb_merge_cells(merging, output, &(uint64_t){0}, err));
    return output ? write_directory(output, &merging->header, &chain, err) : MMB_OK;
}

/* Writes the payload of a Bloom filter as a first stage that takes no more keys. */
static mmb_status write_adopted(mmb_output *output, const mmb_header *header,
                                const mmb_header *bloom, const mmb_payload_source *source,
                                mmb_error *err)
{
    MMB_TRY(mmb_output_write(output, header, source, err));
    const uint64_t cells = output->cells_set;
    const mmb_chain chain = {
        .count = cells > 0,
        .stages = {{.serial = 1,
                    .buckets = mmb_buckets(bloom),
                    .set_limit = cells,
                    .capacity = mmb_estimate_keys(bloom, cells),
                    .fpr = mmb_estimate_fpr(bloom, cells),
                    .start = mmb_real_time(),
                    .probes = mmb_probes(bloom)}},
    };
    return write_directory(output, header, &chain, err);
}

static mmb_status copy_chunks(void *context, mmb_window *window, mmb_error *err)
{
    const mmb_locked_file *bloom = context;
    for (size_t i = 0; i < window->chunks; i++) {
        const uint64_t chunk = window->first_chunk + i;
        mmb_chunk_view view;
        const mmb_status status = mmb_locked_chunk(bloom, chunk, &view, err);
        window->touched[i] = status == MMB_OK && view.bytes;
        if (window->touched[i])
            memcpy(window->bytes + i * MMB_CHUNK_SIZE, view.bytes,
                   mmb_chunk_size(&bloom->file->header, chunk));
        mmb_view_free(&view);
        MMB_TRY(status);
    }
    return MMB_OK;
}

/* Rounds up to two digits, since a person will read it. */
static double tidy_rate(double rate)
{
    const double scale = pow(10, 1 - floor(log10(rate)));
    return ceil(rate * scale) / scale;
}

/* The stages to come share nine tenths of the target, less the rate of the adopted one. */
static mmb_status choose_target(const mmb_locked_file *bloom, double *fpr, mmb_error *err)
{
    const mmb_header *header = &bloom->file->header;
    const double reached = mmb_estimate_fpr(header, bloom->cells_set);
    const double least = 1.25 * reached;
    const double usual = tidy_rate(fmax(reached + mmb_target_fpr(header), least));
    if ((*fpr == 0 ? usual : least) >= MMB_FPR_BOUND)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "%s: has an error rate of %.2g and a target of %g, and a filter that grows "
                        "must stay below %g",
                        bloom->file->path, reached, mmb_target_fpr(header), MMB_FPR_BOUND);
    if (*fpr == 0)
        *fpr = usual;
    if (*fpr < least)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "%s: its keys already give an error rate of %.2g, so a filter that starts "
                        "with them needs a rate of at least %g, not %g",
                        bloom->file->path, reached, tidy_rate(least), *fpr);
    return MMB_OK;
}

/* The rate that the bits give leaves out the non-members that share a hash with a key. */
static mmb_status check_hashes_suffice(const mmb_locked_file *bloom, double fpr, mmb_error *err)
{
    const uint64_t keys = mmb_estimate_keys(&bloom->file->header, bloom->cells_set);
    if (fpr < MMB_FPR_BOUND && keys > mmb_hashable_keys(fpr))
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "%s: has about %" PRIu64 " keys, and a 64-bit hash can give an error rate "
                        "of %g for only %" PRIu64,
                        bloom->file->path, keys, fpr, mmb_hashable_keys(fpr));
    return MMB_OK;
}

static mmb_status adopt(mmb_output *output, mmb_params params, mmb_locked_file *bloom,
                        unsigned threads, mmb_error *err)
{
    const mmb_header *old = &bloom->file->header;
    if (mmb_kind_of(old) != &mmb_bloom_kind)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "%s: is a %s, and only a Bloom filter can become a first stage",
                        bloom->file->path, old->schema->traits.noun);
    const mmb_params wanted = {
        .keys = params.keys, .ignore_case = params.ignore_case, .seed = params.seed};
    MMB_TRY(mmb_compare_params(old, &wanted, bloom->file->path, err));
    params.keys = old->hasher.rule;
    params.ignore_case = old->hasher.ignore_case;
    params.seed = old->hasher.seed;
    MMB_TRY(choose_target(bloom, &params.fpr, err));
    MMB_TRY(check_hashes_suffice(bloom, params.fpr, err));

    mmb_params resolved;
    mmb_header header;
    MMB_TRY(mmb_resolve_params(&params, &resolved, err));
    MMB_TRY(mmb_header_of_params(&resolved, &header, err));
    memcpy(header.bytes + AT_PROBE_SEEDS, old->bytes + AT_PROBE_SEEDS,
           mmb_probes(old) * sizeof(uint64_t));
    mmb_header_finish(&header);

    const mmb_payload_source source = {copy_chunks, bloom, old->chunks, MMB_STREAM_WINDOW_CHUNKS,
                                       threads};
    return write_adopted(output, &header, old, &source, err);
}

const mmb_stage_operations mmb_staged_operations = {mmb_survey_stages, mmb_explain_in_stages,
                                                    adopt};

/* A build is that of a Bloom filter which sizes itself, at the rate of a first stage. */
struct build {
    mmb_filter_builder filter;
    mmb_header header;
};

static mmb_status start_build(mmb_builder *builder, mmb_error *err)
{
    mmb_params *params = &builder->params;
    MMB_TRY(mmb_header_of_params(params, &((struct build *)builder)->header, err));
    params->kind = MMB_BLOOM;
    params->capacity = 0;
    params->fpr = mmb_stage_fpr(params->fpr, 0);
    return mmb_filter_build_start(builder, err);
}

static mmb_status write_built(mmb_builder *builder, mmb_error *err)
{
    struct build *build = (struct build *)builder;
    mmb_payload_source source;
    MMB_TRY(mmb_filter_build_payload(&build->filter, &source, err));
    return write_adopted(&builder->output, &build->header, &build->filter.header, &source, err);
}

const mmb_build_operations mmb_staged_build = {sizeof(struct build), start_build,
                                               mmb_filter_build_add, NULL,
                                               write_built,          mmb_filter_build_free};
