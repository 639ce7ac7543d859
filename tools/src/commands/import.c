#include "commands/command.h"
#include "input/source.h"
#include "options/destination.h"
#include "options/params.h"
#include "output/message.h"
#include "output/stdout.h"
#include "sets/open.h"

#include <errno.h>
#include <mmbits/foreign.h>
#include <string.h>

typedef mmb_status importer(const char *path, const mmb_stream *roaring, mmb_key_rule keys,
                            const mmb_build_options *options, mmb_error *error);

static struct settings {
    bool exact;
    mmb_key_rule keys;
    struct destination destination;
    struct resources resources;
} settings;

struct roaring_input {
    struct source source;
    bool failed; /* The source knows more of the cause than an errno can tell the library. */
};

static int64_t read_roaring(void *context, void *bytes, size_t size)
{
    struct roaring_input *input = context;
    ssize_t got = source_read(&input->source, bytes, size);

    input->failed = got < 0;
    if (input->failed)
        errno = EIO;
    return got;
}

static bool check_input(const char *path)
{
    struct stat file;
    return !source_stat(path, &file) || check_input_not_output(&file, source_name(path));
}

static bool import(const char *path)
{
    mmb_build_options options = build_options_for(&settings.destination, &settings.resources);
    struct roaring_input input = {0};
    const mmb_stream stream = {source_name(path), read_roaring, &input};
    mmb_error error;

    options.source = source_path(path);
    if (settings.keys && !takes_integers(settings.keys))
        return complain("an import needs --keys int, uint or ip, not %s",
                        mmb_key_rule_name(settings.keys));
    if (!check_destination(&settings.destination) || !check_input(path))
        return false;
    if (!source_open(&input.source, path, SOURCE_UNPACKED, 0, -1))
        return complain("%s: %s", stream.name, input.source.failure);

    importer *convert = settings.exact ? mmb_import_roaring_exact : mmb_import_roaring;
    bool imported =
        convert(settings.destination.path, &stream, settings.keys, &options, &error) == MMB_OK;
    if (input.failed)
        complain("%s: %s", stream.name, input.source.failure);
    else if (!imported && strstr(error.message, "only as an exact set"))
        complain("%s; add --exact", error.message);
    else if (!imported)
        complain_of(&error);
    source_close(&input.source);
    return imported;
}

static int run(struct words operands)
{
    return import(operands.items[0]) ? EXIT_SUCCESS : EXIT_TROUBLE;
}

#define AT(member) offsetof(struct settings, member)

static const struct option_group own_options = {
    "Options",
    (const struct option_spec[]){
        {"exact", 0, NULL, "make an exact set, whose size follows its members", read_flag,
         AT(exact)},
        {"keys", 0, "RULE", "int (the default for 32 bits), uint (for 64) or ip", read_key_rule,
         AT(keys)},
        {"wait", 0, "SECONDS", "wait this long for a lock on FILE (default: 10)", read_wait,
         AT(resources.wait_milliseconds)},
        {0},
    },
};

const struct command import_command = {
    .name = "import",
    .synopsis = "-o FILE [OPTION...] ROARING",
    .summary = "make a bitmap or an exact set from a Roaring file",
    .description =
        "Make the bitmap FILE from ROARING, a portable Roaring bitmap of 32-bit values.\n"
        "With --exact, FILE is an exact set, and the values may have 32 or 64 bits.\n"
        "ROARING may be compressed, or - for standard input.\n"
        "FILE appears whole or not at all; until then any old FILE stays as it was.\n",
    .min_operands = 1,
    .max_operands = 1,
    .takes_only_inputs = true,
    .options = (const struct option_use[]){{&own_options, 0},
                                           {&destination_options, AT(destination)},
                                           {0}},
    .settings = &settings,
    .run = run,
};
