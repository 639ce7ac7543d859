/* The list of kinds, through which the rest of the library finds each. */
#include "kinds/kind.h"

/* The first is the default. A refusal suggests the first that fits. */
#define EACH_KIND(KIND)                                                                            \
    KIND(mmb_bloom_kind)                                                                           \
    KIND(mmb_bitmap_kind)                                                                          \
    KIND(mmb_counting_kind)                                                                        \
    KIND(mmb_tally_kind)                                                                           \
    KIND(mmb_exact_kind)                                                                           \
    KIND(mmb_growing_kind)                                                                         \
    KIND(mmb_window_kind)                                                                          \
    KIND(mmb_static_kind)                                                                          \
    KIND(mmb_dcso_kind)                                                                            \
    KIND(mmb_guava_kind)

#define DECLARE(table) extern const mmb_kind_table table;
#define POINT_TO(table) &(table),
EACH_KIND(DECLARE)
static const mmb_kind_table *const kinds[] = {EACH_KIND(POINT_TO) NULL};

const mmb_kind_table *mmb_table_of(mmb_kind kind)
{
    for (size_t i = 0; kinds[i]; i++)
        if (kinds[i]->schema.traits.kind == kind)
            return kinds[i];
    return NULL;
}

const mmb_schema *mmb_schema_of(mmb_kind kind)
{
    return (const mmb_schema *)mmb_table_of(kind);
}

const mmb_traits *mmb_traits_at(size_t index)
{
    for (size_t i = 0; kinds[i]; i++)
        if (i == index)
            return &kinds[i]->schema.traits;
    return NULL;
}

const mmb_traits *mmb_kind_traits(mmb_kind kind)
{
    return kind == MMB_KIND_DEFAULT ? mmb_traits_at(0) : (const mmb_traits *)mmb_schema_of(kind);
}

bool mmb_kind_has(mmb_kind kind, uint32_t traits)
{
    const mmb_traits *known = mmb_kind_traits(kind);
    return known && (known->flags & traits) == traits;
}

const char *mmb_kind_name(mmb_kind kind)
{
    const mmb_schema *schema = mmb_schema_of(kind);
    return schema ? schema->traits.name : NULL;
}
