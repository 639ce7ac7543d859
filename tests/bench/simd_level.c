/* Prints the name of the kernels that the library chooses here. */
#include <mmbits/mmbits.h>
#include <stdio.h>

int main(void)
{
    return puts(mmb_simd_level()) < 0;
}
