/* Prints the number of lines on standard input, and a checksum of them that ignores their order. */
#define XXH_INLINE_ALL
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

int main(void)
{
    char *line = NULL;
    size_t capacity = 0;
    uint64_t lines = 0;
    uint64_t sum = 0;
    for (ssize_t length; (length = getline(&line, &capacity, stdin)) > 0; lines++)
        sum += XXH3_64bits(line, (size_t)length);
    free(line);
    if (ferror(stdin))
        err(2, "standard input");
    printf("%" PRIu64 " lines with checksum %016" PRIx64 "\n", lines, sum);
    return 0;
}
