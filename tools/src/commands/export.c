#include "commands/command.h"
#include "options/destination.h"
#include "output/message.h"
#include "process/process.h"
#include "sets/foreign.h"

#include <string.h>

typedef mmb_status converter(const char *path, const char *source_path,
                             const mmb_build_options *options, mmb_error *error);

static struct settings {
    converter *convert;
    struct destination destination;
    struct resources resources;
} settings;

static bool export_set(const char *path)
{
    const struct destination *destination = &settings.destination;
    mmb_build_options options = build_options_for(destination, &settings.resources);
    mmb_error error;

    if (!settings.convert)
        return complain("export needs --to roaring, roaring64 or bloom, the format to write");
    /* A Roaring file may rightly replace another. */
    bool writable = settings.convert == mmb_flatten ? check_destination(destination)
                                                    : check_new_path(destination->path);
    if (!writable || !check_not_foreign(path))
        return false;
    blame_bus_errors_on(path);
    return settings.convert(destination->path, path, &options, &error) == MMB_OK ||
           complain_of(&error);
}

static int run(struct words operands)
{
    return export_set(operands.items[0]) ? EXIT_SUCCESS : EXIT_TROUBLE;
}

static const char *read_format(const char *text, void *target)
{
    if (strcmp(text, "roaring") == 0)
        *(converter **)target = mmb_export_roaring;
    else if (strcmp(text, "roaring64") == 0)
        *(converter **)target = mmb_export_roaring64;
    else if (strcmp(text, "bloom") == 0)
        *(converter **)target = mmb_flatten;
    else
        return "bloom, roaring or roaring64";
    return NULL;
}

#define AT(member) offsetof(struct settings, member)

static const struct option_group own_options = {
    "Options",
    (const struct option_spec[]){
        {"to", 0, "FORMAT", "the format to write: bloom, roaring or roaring64", read_format,
         AT(convert)},
        {0},
    },
};

const struct command export_command = {
    .name = "export",
    .synopsis = "--to FORMAT -o FILE [OPTION...] SET",
    .summary = "write a set as Roaring, or a counting filter as a Bloom filter",
    .description =
        "Make FILE from SET, whose writers wait meanwhile.\n"
        "--to roaring takes a bitmap or an exact set whose members are IPv4 addresses or\n"
        "from 0 to 4294967295, and writes portable Roaring.\n"
        "--to roaring64 writes its 64-bit form, which holds any integer from 0 up.\n"
        "--to bloom takes a counting filter, and writes the Bloom filter that its keys\n"
        "would build, at a quarter of its size.\n",
    .min_operands = 1,
    .max_operands = 1,
    .options =
        (const struct option_use[]){
            {&own_options, 0},
            {&destination_options, AT(destination)},
            {&resource_options, AT(resources)},
            {0},
        },
    .settings = &settings,
    .run = run,
};
