/* Prints what the library may use: its CPUs, and its memory and default budget in MiB. */
#include <inttypes.h>
#include <mmbits/system.h>
#include <stdio.h>

int main(void)
{
    printf("%u %" PRIu64 " %" PRIu64 "\n", mmb_cpu_count(), mmb_memory_size() >> 20,
           mmb_memory_budget(0) >> 20);
    return 0;
}
