/* Runs a fuzz target on the files that are named, for builds without libFuzzer. */
#include "fuzz.h"

#include <sys/stat.h>

static void replay(const char *path)
{
    struct stat status;
    FILE *file = fopen(path, "rb");
    REQUIRE(file && fstat(fileno(file), &status) == 0);

    const size_t size = (size_t)status.st_size;
    uint8_t *data = malloc(size ? size : 1);
    REQUIRE(data && fread(data, 1, size, file) == size && fclose(file) == 0);
    LLVMFuzzerTestOneInput(data, size);
    free(data);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        fprintf(stderr, "%s\n", argv[i]);
        replay(argv[i]);
    }
    return argc > 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
