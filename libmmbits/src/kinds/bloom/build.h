/* The build of a filter, for a kind that stores the payload in a file of its own form. */
#ifndef MMB_KINDS_BLOOM_BUILD_H
#define MMB_KINDS_BLOOM_BUILD_H

#include "kinds/bloom/sample.h"
#include "kinds/cells/updates.h"

typedef struct mmb_filter_workspace {
    _Alignas(64) struct mmb_filter_builder *build;
    uint64_t keys;
    mmb_sample sample;
    mmb_partitions hashes; /* Until the size is known. */
    uint8_t *copy;
    bool uses_copy;
} mmb_filter_workspace;

typedef struct mmb_filter_builder {
    mmb_builder base;
    mmb_header header;
    bool is_sized;
    mmb_filter_workspace each[MMB_MAX_THREADS];
    mmb_updates updates;
} mmb_filter_builder;

/* As in mmb_build_operations. */
mmb_status mmb_filter_build_start(mmb_builder *builder, mmb_error *err);
mmb_status mmb_filter_build_add(mmb_builder *builder, unsigned workspace, mmb_batch batch,
                                size_t *at, mmb_error *err);
void mmb_filter_build_free(mmb_builder *builder);

/* Once all the keys are in: completes the header, and gives what mmb_output_write needs. */
mmb_status mmb_filter_build_payload(mmb_filter_builder *build, mmb_payload_source *source,
                                    mmb_error *err);

#endif
