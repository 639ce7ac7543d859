/* Usage: count_syncs VALUES STEP BATCH
 *
 * Adds ascending values to a new bitmap in the current folder, BATCH in each call, and prints how
 * many syncs that took, from opening to closing. */
#include "calls.h"
#include "support.h"

#include <stdlib.h>
#include <string.h>

#define PATH "set.mmb"

enum {
    LARGEST_BATCH = 4096
};

static unsigned syncs;

static int count_sync(const struct call *call)
{
    syncs += strcmp(call->name, "fsync") == 0;
    return CALL_PROCEEDS;
}

int main(int argc, char **argv)
{
    DESCRIBE("usage");
    REQUIRE(argc == 4, "count_syncs VALUES STEP BATCH");
    const size_t total = strtoul(argv[1], NULL, 10);
    const size_t step = strtoul(argv[2], NULL, 10);
    const size_t batch = strtoul(argv[3], NULL, 10);
    REQUIRE(batch > 0 && batch <= LARGEST_BATCH, "a batch is from 1 to %d", LARGEST_BATCH);

    DESCRIBE("ascending values");
    const mmb_params params = params_of_size(MMB_BITMAP, (uint64_t)512 << 20);
    mmb_set *set;
    MUST(mmb_create(PATH, &params, &err));
    calls_set_hook(count_sync);
    MUST(open_with(PATH, MMB_OPEN_WRITE, &set));
    for (size_t done = 0; done < total;) {
        int64_t values[LARGEST_BATCH];
        size_t count = 0;
        while (count < batch && done < total)
            values[count++] = (int64_t)(done++ * step);
        MUST(mmb_add_ints(set, values, count, &err));
    }
    MUST(mmb_close(set, &err));
    printf("%u\n", syncs);
    return 0;
}
