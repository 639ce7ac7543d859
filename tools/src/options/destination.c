#include "options/destination.h"

#include "output/message.h"
#include "output/stdout.h"
#include "sets/foreign.h"

#include <string.h>

#define AT(member) offsetof(struct destination, member)

const struct option_group destination_options = {
    "Output",
    (const struct option_spec[]){
        {"output", 'o', "FILE", "the file to make", read_path, AT(path)},
        {"force", 0, NULL, "replace another sort of file, or a set with an empty one", read_flag,
         AT(force)},
        {0},
    },
};

bool check_new_path(const char *path)
{
    if (!path)
        return complain("missing -o FILE, the file to make");
    if (strcmp(path, "-") == 0)
        return complain("a set cannot go to standard output; give a file name");
    return check_set_not_output(path);
}

bool check_destination(const struct destination *destination)
{
    return check_new_path(destination->path) &&
           (destination->force || check_replaces_no_foreign(destination->path));
}

mmb_build_options build_options_for(const struct destination *destination,
                                    const struct resources *resources)
{
    mmb_build_options options = MMB_BUILD_OPTIONS_INIT;

    options.flags = destination->force ? MMB_BUILD_FORCE : 0;
    options.memory = library_memory(resources, false);
    options.temp_dir = resources->temp_dir;
    options.threads = resources->threads;
    options.wait = announced_wait(resources->wait_milliseconds);
    return options;
}
