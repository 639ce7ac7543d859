#include <mmbits/base.h>

const char *mmb_version(void)
{
    return MMB_VERSION;
}
