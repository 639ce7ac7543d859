#include "commands/info_foreign.h"

#include "output/format.h"
#include "output/message.h"
#include "output/report.h"

#include <inttypes.h>

static bool print_plain(const struct any_set *set, const mmb_foreign_info *info)
{
    const bool is_dcso = info->format == MMB_DCSO;

    PRINT_FIELD("kind:", "bloom (a Bloom filter: it answers maybe or no)\n");
    PRINT_FIELD("format:", "%s (read-only, with no checksum)\n", is_dcso ? "DCSO" : "Guava");
    PRINT_FIELD("keys:", "%s%s\n", mmb_key_rule_name(info->keys),
                set->funnel_unknown ? " (not recorded; --keys int for a filter of longs)" : "");
    print_estimate(info->count, info->bits_set == info->bits);
    if (is_dcso) {
        PRINT_FIELD("capacity:", "%s\n", format_count(info->capacity).text);
        PRINT_FIELD("error rate:", "%.2g now, against a target of %g\n", info->current_fpr,
                    info->target_fpr);
    } else {
        PRINT_FIELD("error rate:", "%.2g now\n", info->current_fpr);
    }
    PRINT_FIELD("positions:", "%s bits, %.1f%% set\n", format_count(info->bits).text,
                100 * (double)info->bits_set / (double)info->bits);
    PRINT_FIELD("hash count:", "%" PRIu32 "\n", info->hash_count);
    if (info->data_size)
        PRINT_FIELD("attached data:", "%s\n", format_size((double)info->data_size).text);
    PRINT_FIELD("size:", "%s\n", format_size((double)info->file_size).text);
    return output_flush();
}

/* The members of an mmbits filter's object keep their meanings, and are null where this format
 * records nothing. */
static json_t *describe(const struct any_set *set, const mmb_foreign_info *info)
{
    const bool is_dcso = info->format == MMB_DCSO;

    /* clang-format off */
    return json_pack("{s:s, s:s, s:s?, s:n, s:n, s:I, s:I, s:o, s:I, s:I, s:o, s:I, s:[], s:o, s:f}",
                     "kind", mmb_kind_name(MMB_BLOOM),
                     "format", mmb_foreign_format_name(info->format),
                     "keys", set->funnel_unknown ? NULL : mmb_key_rule_name(info->keys),
                     "format_version",
                     "state",
                     "bits", (json_int_t)info->bits,
                     "bits_set", (json_int_t)info->bits_set,
                     "count", describe_count(info->count),
                     "file_size", (json_int_t)info->file_size,
                     "data_size", (json_int_t)info->data_size,
                     "capacity", is_dcso ? json_integer((json_int_t)info->capacity) : json_null(),
                     "hash_count", (json_int_t)info->hash_count,
                     "seeds",
                     "target_fpr", is_dcso ? json_real(info->target_fpr) : json_null(),
                     "current_fpr", info->current_fpr);
    /* clang-format on */
}

bool print_foreign_info(const struct any_set *set, const char *path, bool json)
{
    mmb_foreign_info info = MMB_FOREIGN_INFO_INIT;

    if (mmb_foreign_get_info(set->foreign, &info) != MMB_OK)
        return complain("%s: the file was overwritten while it was being read", path);
    return json ? report_json(describe(set, &info)) : print_plain(set, &info);
}
