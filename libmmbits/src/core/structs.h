/* Public structs that begin with struct_size, and so may be shorter or longer than ours. */
#ifndef MMB_CORE_STRUCTS_H
#define MMB_CORE_STRUCTS_H

#include <mmbits/base.h>

/* Copies the caller's struct, which may be NULL, with zero in each field that it lacks. Refuses
 * one that sets a field which this library does not know. `name` is the type, for the message. */
mmb_status mmb_import_struct(void *ours, size_t our_size, const void *theirs, const char *name,
                             mmb_error *err);

/* Fills as much of the caller's struct as it has, with zero in each field that we lack. Refuses,
 * and leaves alone, one that is smaller than in any release. */
mmb_status mmb_export_struct(void *theirs, const void *ours, size_t our_size, const char *name,
                             mmb_error *err);

mmb_status mmb_check_flags(uint32_t flags, uint32_t known, const char *name, mmb_error *err);

#endif
