#include "sets/shrink.h"

#include "kinds/kind.h"
#include "store/count.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>

/* A list that is shorter than this may well lose most of its entries. */
#define FEWEST_GUARDED 1000

/* The standard error of a filter's estimate of n keys is below the square root of n. */
#define STANDARD_ERRORS 4

/* In place of the file that was open: under `ulimit -v`, two bitmaps may not fit at once. */
static mmb_status open_counted(int fd, const char *path, mmb_file *file, uint64_t *members,
                               mmb_error *err)
{
    uint64_t cells_set;
    mmb_file_close(file);
    MMB_TRY(mmb_file_attach(file, AT_FDCWD, mmb_path_of_fd(fd).text, path, false, err));
    MMB_TRY(mmb_file_map(file, false, err));
    MMB_TRY(mmb_cells_set(file, &cells_set, err));
    return mmb_count_members(file, cells_set, members, err);
}

static mmb_status compare(const mmb_draft *draft, double max_change, mmb_file *file, mmb_error *err)
{
    /* Building again is the cure for damage, so a count that is lost does not stand in its way. */
    uint64_t before;
    mmb_error why;
    const mmb_status status = open_counted(draft->old_fd, draft->path, file, &before, &why);
    if (status != MMB_OK)
        return status == MMB_ERR_DAMAGED ? MMB_OK : mmb_pass_error(err, &why);
    /* An exact count is missing only if it is larger still. */
    const mmb_kind_table *kind = mmb_kind_of(&file->header);
    const mmb_key_rule rule = file->header.hasher.rule;
    const bool estimated = !mmb_has_trait(kind, MMB_TRAIT_EXACT);
    if ((before == MMB_NO_COUNT && estimated) || before < FEWEST_GUARDED)
        return MMB_OK;

    uint64_t after;
    MMB_TRY(open_counted(draft->fd, draft->path, file, &after, err));
    const bool of_values = mmb_rule_has_values(rule);
    const bool of_ranges = of_values && mmb_has_trait(kind, MMB_TRAIT_TAKES_RANGES);
    const double margin = estimated ? STANDARD_ERRORS * sqrt((double)before) : 0;
    /* Integers lose runs as their gaps fill up. A list of addresses may instead have been cut short
     * in the middle of a block's length, and so have grown. */
    const bool of_blocks = of_ranges && rule == MMB_KEYS_IP;
    if (!of_blocks && (double)after + margin >= (double)before)
        return MMB_OK;

    const char *entries = estimated || !of_values ? "keys" : "values";
    if (of_ranges) {
        /* The old file has no more runs than members, so this many settle it unread. */
        const uint64_t enough = (uint64_t)((double)mmb_min(before, INT64_MAX) / max_change) + 1;
        MMB_TRY(kind->count_runs(file, enough, &after, err));
        if (after >= enough)
            return MMB_OK;
        MMB_TRY(open_counted(draft->old_fd, draft->path, file, &before, err));
        MMB_TRY(kind->count_runs(file, UINT64_MAX, &before, err));
        entries = "ranges";
    }
    if (before < FEWEST_GUARDED || (double)after * max_change >= (double)before)
        return MMB_OK;

    const char *about = estimated ? "about " : "";
    return MMB_FAIL(err, MMB_ERR_EXISTS,
                    "%s: has %s%" PRIu64 " %s and the new set only %s%" PRIu64
                    ", over %g times fewer, as if its input were cut short; it was not replaced",
                    draft->path, about, before, entries, about, after, max_change);
}

mmb_status mmb_check_shrink(const mmb_output *output, double max_change, mmb_error *err)
{
    /* An empty set is refused when it is published, however small the old one is. */
    if (max_change == 0 || !output->guards_members || output->cells_set == 0)
        return MMB_OK;

    mmb_file file = {.folder = -1, .fd = -1};
    const mmb_status status = compare(&output->draft, max_change, &file, err);
    mmb_file_close(&file);
    return status;
}
