/* Usage: forge_word FILE OFFSET FIELD_BITS FIELDS
 *
 * Writes a checked word that is valid under the file's header checksum, whatever the header says.
 * This is for tests/cli/hostile.bats: the check is seeded, and xxhsum takes no seed. */
#include "core/hash.h"
#include "fuzz.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    HEADER_CHECKSUM_OFFSET = 504
};

int main(int argc, char **argv)
{
    REQUIRE(argc == 5);
    const int fd = open(argv[1], O_RDWR);
    const uint64_t offset = strtoull(argv[2], NULL, 0);
    const uint64_t field_bits = strtoull(argv[3], NULL, 0);
    const uint64_t fields = strtoull(argv[4], NULL, 0);
    REQUIRE(fd >= 0 && field_bits < 64 && fields >> field_bits == 0);

    uint64_t seed;
    REQUIRE(pread(fd, &seed, sizeof seed, HEADER_CHECKSUM_OFFSET) == sizeof seed);
    const uint64_t covered[] = {offset, fields, 0};
    const uint64_t check = XXH3_64bits_withSeed(covered, sizeof covered, seed);
    const uint64_t word = check >> field_bits << field_bits | fields;
    REQUIRE(pwrite(fd, &word, sizeof word, (off_t)offset) == sizeof word && close(fd) == 0);
    return EXIT_SUCCESS;
}
