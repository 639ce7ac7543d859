#include "commands/command.h"
#include "output/message.h"
#include "output/stdout.h"
#include "sets/open.h"
#include "sets/writer.h"

#include <limits.h>
#include <mmbits/inspect.h>
#include <mmbits/system.h>

static int64_t wait_milliseconds;

/* With `verifying`, it fails for damage anywhere in the file. */
static bool read_state(const char *path, bool verifying, mmb_state *state)
{
    mmb_set *set = open_set(path, 0);
    mmb_info info = MMB_INFO_INIT;
    mmb_error error;

    if (!set)
        return false;
    mmb_status status = verifying ? mmb_verify(set, NULL, NULL, &info.state, &error)
                                  : mmb_get_info(set, &info, &error);
    bool known = status == MMB_OK || complain_of(&error);
    *state = info.state;
    return close_set(set) && known;
}

/* The first writer recovers a file, and the last seals it. */
static bool seal(const char *path)
{
    struct writer writer;
    mmb_error error;

    if (mmb_mark_abandoned(path, &error) != MMB_OK)
        return complain_of(&error);
    return writer_open(&writer, path, wait_milliseconds, false) && writer_close(&writer);
}

static int run(struct words operands)
{
    const char *path = operands.items[0];
    char name[PATH_MAX];
    mmb_state state;

    if (!read_state(path, false, &state))
        return EXIT_TROUBLE;
    bool abandoned = state == MMB_ABANDONED;
    if ((abandoned && !seal(path)) || !read_state(path, true, &state))
        return EXIT_TROUBLE;

    escape_text(name, sizeof name, path);
    if (state == MMB_SEALED) {
        output_format("%s: %s, and no damage found\n", name,
                      abandoned ? "now sealed" : "already sealed");
        return EXIT_SUCCESS;
    }
    if (state == MMB_LIVE) {
        output_format("%s: still live; its last writer will seal it\n", name);
        return EXIT_NOT_FOUND;
    }
    complain("%s: is still abandoned; try again", path);
    return EXIT_TROUBLE;
}

const struct command repair_command = {
    .name = "repair",
    .synopsis = "FILE [--wait SECONDS]",
    .summary = "seal a set whose writer died, or a copy of a live one",
    .description = "Seal FILE if its last writer died with it open, or it was copied while open,\n"
                   "and then verify it. Exit 2 on damage, which this cannot mend, and 1 if FILE\n"
                   "still has a writer.\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = (const struct option_use[]){{&writer_options, 0}, {0}},
    .settings = &wait_milliseconds,
    .run = run,
};
