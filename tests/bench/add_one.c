/* Opens a set, adds one value and closes it, for each of the given values. Prints the seconds that
 * one such round takes. */
#include "bench.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: bench_add_one FILE VALUE...");
    const double start = seconds_now();
    for (int i = 2; i < argc; i++) {
        mmb_set *set = open_set(argv[1], MMB_OPEN_WRITE);
        mmb_error error;
        check(mmb_add_int(set, (int64_t)parse_number(argv[i]), &error), &error);
        close_set(set);
    }
    printf("%.9f\n", (seconds_now() - start) / (argc - 2));
    return 0;
}
