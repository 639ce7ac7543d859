#include <mmbits/base.h>

#define NAME(status)                                                                               \
    case status:                                                                                   \
        return #status

/* With no default case, the compiler finds a status that is left out. */
const char *mmb_status_name(mmb_status status)
{
    switch (status) {
        NAME(MMB_OK);
        NAME(MMB_ERR_ARGUMENT);
        NAME(MMB_ERR_KEY);
        NAME(MMB_ERR_RANGE);
        NAME(MMB_ERR_FULL);
        NAME(MMB_ERR_SYSTEM);
        NAME(MMB_ERR_MEMORY);
        NAME(MMB_ERR_FOREIGN);
        NAME(MMB_ERR_VERSION);
        NAME(MMB_ERR_DAMAGED);
        NAME(MMB_ERR_EXISTS);
        NAME(MMB_ERR_BUSY);
        NAME(MMB_ERR_REPLACED);
        NAME(MMB_ERR_MISMATCH);
        NAME(MMB_ERR_ABANDONED);
        NAME(MMB_ERR_ABSENT);
        NAME(MMB_ERR_SATURATED);
    }
    return "unknown";
}
