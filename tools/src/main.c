/* The mmbits command: finds the subcommand, parses its command line and runs it. */
#include "commands/command.h"
#include "output/message.h"
#include "output/stdout.h"
#include "process/process.h"
#include "process/stop.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct command *const commands[] = {
    &build_command, &create_command, &add_command,       &remove_command,
    &has_command,   &filter_command, &dedup_command,     &list_command,
    &merge_command, &info_command,   &map_command,       &verify_command,
    &dump_command,  &repair_command, &import_command,    &export_command,
    &top_command,   &occurs_command, &intersect_command, &union_command,
    &diff_command,  &xor_command,    &ring_command,      NULL,
};

static const char *last_word(const char *name)
{
    const char *space = strrchr(name, ' ');
    return space ? space + 1 : name;
}

/* `parent` is what was typed before the word. */
static const struct command *find_command(const struct command *const *list, const char *parent,
                                          const char *word)
{
    for (; *list; list++)
        if (strcmp(last_word((*list)->name), word) == 0)
            return *list;
    complain("unknown %s '%s'; '%s --help' lists the commands", *word == '-' ? "option" : "command",
             word, parent);
    return NULL;
}

static void print_commands(const struct command *const *list)
{
    output_format("\nCommands:\n");
    for (; *list; list++)
        output_format("  %-9s %s\n", last_word((*list)->name), (*list)->summary);
}

static int print_overview(void)
{
    output_format("Usage: mmbits COMMAND [OPTION...] [OPERAND...]\n"
                  "Exact sets, bitmaps and Bloom filters in memory-mapped files.\n");
    print_commands(commands);
    output_format("\nFor example:\n"
                  "  mmbits build --exact --keys ip -o blocked.mmb networks.txt\n"
                  "  mmbits filter blocked.mmb --field 1 access.log\n"
                  "  mmbits top --keys ip --field 1 access.log\n"
                  "\nExit status: 0 for success or found, 1 for not found, 2 for an error.\n"
                  "See also 'mmbits COMMAND --help', 'mmbits --version' and 'man mmbits'.\n");
    return EXIT_SUCCESS;
}

static int print_help(const struct command *command)
{
    output_format("Usage: mmbits %s %s\n%s", command->name, command->synopsis,
                  command->description);
    if (command->subcommands) {
        print_commands(command->subcommands);
        output_format("\nSee also 'mmbits %s COMMAND --help'.\n", command->name);
    } else {
        options_print_help(command->options);
    }
    return EXIT_SUCCESS;
}

static bool check_operands(const struct command *command, struct words operands)
{
    if (operands.count < command->min_operands)
        return complain("missing operand; usage: mmbits %s %s", command->name, command->synopsis);
    if (operands.count > command->max_operands)
        return complain("extra operand '%s'; usage: mmbits %s %s",
                        operands.items[command->max_operands], command->name, command->synopsis);
    return command->takes_only_inputs || check_set_not_output(operands.items[0]);
}

static int run_command(const struct command *command, int argc, char **argv)
{
    struct words operands;
    int status = EXIT_TROUBLE;

    argv[0] = (char *)command->name;
    enum parse_result parsed =
        options_parse(command->options, argc, argv, command->settings, &operands);
    /* Help exits with 0, which a script that passed a key such as "-h" would take for "found". */
    if (parsed == PARSE_LATE_HELP && command->takes_keys)
        complain("put -- before a key that starts with a dash, or see 'mmbits %s --help'",
                 command->name);
    else if (parsed == PARSE_HELP || parsed == PARSE_LATE_HELP)
        status = print_help(command);
    else if (parsed == PARSE_DONE && check_operands(command, operands))
        status = command->run(operands);
    options_free(command->options, command->settings);
    return status;
}

/* Takes words from the front until they name a command that can run. */
static int dispatch(int argc, char **argv)
{
    const struct command *group = NULL;
    char parent[64] = "mmbits";
    bool help = false;

    if (argc > 1 && strcmp(argv[1], "--version") == 0) {
        output_format("mmbits %s (%s)\n", mmb_version(), mmb_simd_level());
        return EXIT_SUCCESS;
    }
    for (int i = 1; i < argc; i++) {
        const char *word = argv[i];
        if (strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            help = true;
            continue;
        }
        const struct command *command =
            find_command(group ? group->subcommands : commands, parent, word);
        if (!command)
            return EXIT_TROUBLE;
        if (!command->subcommands)
            return help ? print_help(command) : run_command(command, argc - i, argv + i);
        group = command;
        snprintf(parent, sizeof parent, "mmbits %s", group->name);
    }
    if (help)
        return group ? print_help(group) : print_overview();
    complain("missing command; usage: %s COMMAND ...; '%s --help' lists the commands", parent,
             parent);
    return EXIT_TROUBLE;
}

int main(int argc, char **argv)
{
    if (!prepare_process())
        return EXIT_TROUBLE;
    int status = dispatch(argc, argv);
    die_if_stopped();
    return output_close() ? status : EXIT_TROUBLE;
}
