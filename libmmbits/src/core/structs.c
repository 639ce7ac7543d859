#include "core/structs.h"

#include "core/bytes.h"
#include "core/error.h"

mmb_status mmb_import_struct(void *ours, size_t our_size, const void *theirs, const char *name,
                             mmb_error *err)
{
    memset(ours, 0, our_size);
    if (!theirs)
        return MMB_OK;

    const size_t their_size = mmb_load32(theirs);
    if (their_size < sizeof(uint32_t))
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "%s: struct_size is not set", name);
    if (their_size > our_size &&
        !mmb_all_zero((const uint8_t *)theirs + our_size, their_size - our_size))
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "%s sets a field that needs a newer mmbits", name);

    memcpy(ours, theirs, mmb_min(our_size, their_size));
    return MMB_OK;
}

/* The size that a struct had when it was first released. One that is not listed has never grown. */
static size_t first_size(const char *name, size_t our_size)
{
    static const struct {
        const char *name;
        size_t size;
    } released[] = {{"mmb_explanation", 3104}, {"mmb_foreign_info", 80}, {"mmb_info", 224},
                    {"mmb_params", 56},        {"mmb_ring_info", 40},    {"mmb_ring_params", 20}};
    for (size_t i = 0; i < MMB_LENGTH(released); i++)
        if (strcmp(released[i].name, name) == 0)
            return released[i].size;
    return our_size;
}

mmb_status mmb_export_struct(void *theirs, const void *ours, size_t our_size, const char *name,
                             mmb_error *err)
{
    const uint32_t their_size = mmb_load32(theirs);
    if (their_size < first_size(name, our_size))
        return MMB_FAIL(err, MMB_ERR_ARGUMENT,
                        "%s: struct_size is %u, which is too small; set it with the _INIT macro",
                        name, their_size);

    memset(theirs, 0, their_size);
    memcpy(theirs, ours, mmb_min(our_size, their_size));
    mmb_store32(theirs, their_size);
    return MMB_OK;
}

mmb_status mmb_check_flags(uint32_t flags, uint32_t known, const char *name, mmb_error *err)
{
    if (flags & ~known)
        return MMB_FAIL(err, MMB_ERR_ARGUMENT, "%s: unknown flags 0x%x", name, flags & ~known);
    return MMB_OK;
}
