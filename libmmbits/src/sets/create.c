/* Making an empty set. */
#include "core/error.h"
#include "kinds/bloom/sizing.h"
#include "store/output.h"

#include <mmbits/change.h>

mmb_status mmb_create(const char *path, const mmb_params *given, mmb_error *err)
{
    mmb_params params;
    mmb_header header;
    MMB_TRY(mmb_resolve_params(given, &params, err));
    MMB_TRY(mmb_header_of_params(&params, &header, err));

    const mmb_payload_source nothing = {.window_chunks = 1, .threads = 1};
    mmb_output output = {0};
    mmb_status status = mmb_draft_begin(&output.draft, path, NULL, err);
    if (status == MMB_OK)
        status = mmb_output_write(&output, &header, &nothing, err);
    if (status == MMB_OK)
        status = mmb_output_publish(&output, err);
    mmb_output_end(&output);
    return status;
}
