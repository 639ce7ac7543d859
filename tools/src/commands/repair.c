#include "commands/command.h"
#include "output.h"
#include "sets.h"
#include "writer.h"

#include <limits.h>
#include <mmbits/inspect.h>

static int64_t wait_milliseconds;

static bool read_state(const char *path, mmb_state *state)
{
    mmb_set *set = open_set(path, 0);
    mmb_info info = MMB_INFO_INIT;
    mmb_error error;

    if (!set)
        return false;
    bool known = mmb_get_info(set, &info, &error) == MMB_OK || complain_of(&error);
    *state = info.state;
    return close_set(set) && known;
}

/* The first writer recovers a file, and the last seals it. */
static bool seal(const char *path)
{
    struct writer writer;
    return writer_open(&writer, path, wait_milliseconds) && writer_close(&writer);
}

static int run(struct words operands)
{
    const char *path = operands.items[0];
    char name[PATH_MAX];
    mmb_state state;

    if (!read_state(path, &state))
        return EXIT_TROUBLE;
    bool abandoned = state == MMB_ABANDONED;
    if (abandoned && !(seal(path) && read_state(path, &state)))
        return EXIT_TROUBLE;

    escape_text(name, sizeof name, path);
    if (state == MMB_SEALED) {
        output_format("%s: %s; repair does not mend damage, which 'mmbits verify' looks for\n",
                      name, abandoned ? "now sealed" : "already sealed");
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
    .summary = "seal a set whose writer died",
    .description = "Seal FILE if its last writer died with it open. This does not mend damage.\n"
                   "Exit 1 if FILE still has a writer.\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = (const struct option_use[]){{&writer_options, 0}, {0}},
    .settings = &wait_milliseconds,
    .run = run,
};
