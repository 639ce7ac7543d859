/* Telling one boot from another. Within a boot, every process sees every store to a shared mapping.
 * Across one, only what was synced is sure to be there. */
#ifndef MMB_STORE_BOOT_H
#define MMB_STORE_BOOT_H

#include <mmbits/base.h>

/* A nonzero word that names the running boot. */
mmb_status mmb_boot_id(uint64_t *id, mmb_error *err);

#endif
