/* A subcommand. Each is defined in this folder, and has an entry in the table of main.c or of its
 * group. */
#ifndef TOOLS_COMMANDS_COMMAND_H
#define TOOLS_COMMANDS_COMMAND_H

#include "options/parser.h"

#include <stdint.h>
#include <stdlib.h>

/* With EXIT_SUCCESS, as for grep. */
enum {
    EXIT_NOT_FOUND = 1,
    EXIT_TROUBLE = 2,
};

#define ANY_NUMBER SIZE_MAX
#define NO_OPTIONS ((const struct option_use[]){{0}})

struct command {
    const char *name;        /* As it is typed after "mmbits", such as "ring add". */
    const char *synopsis;    /* What follows the name. */
    const char *summary;     /* A phrase for the list of commands. */
    const char *description; /* Lines for its own help. */
    size_t min_operands;
    size_t max_operands;
    bool takes_only_inputs; /* Otherwise its first operand is a set or a ring. */
    bool takes_keys;        /* As operands. */

    const struct option_use *options;
    void *settings; /* The struct that the options fill before `run`. */

    /* Returns the exit status. */
    int (*run)(struct words operands);

    /* A group of commands has this list, which ends with NULL, and no operands or options. */
    const struct command *const *subcommands;
};

extern const struct command add_command;
extern const struct command build_command;
extern const struct command create_command;
extern const struct command dedup_command;
extern const struct command diff_command;
extern const struct command dump_command;
extern const struct command export_command;
extern const struct command filter_command;
extern const struct command has_command;
extern const struct command import_command;
extern const struct command info_command;
extern const struct command intersect_command;
extern const struct command list_command;
extern const struct command map_command;
extern const struct command merge_command;
extern const struct command occurs_command;
extern const struct command remove_command;
extern const struct command repair_command;
extern const struct command ring_add_command;
extern const struct command ring_command;
extern const struct command ring_init_command;
extern const struct command ring_locate_command;
extern const struct command ring_log_command;
extern const struct command ring_moves_command;
extern const struct command ring_rebalance_command;
extern const struct command ring_remove_command;
extern const struct command ring_revert_command;
extern const struct command ring_set_command;
extern const struct command ring_show_command;
extern const struct command ring_split_command;
extern const struct command ring_zone_command;
extern const struct command top_command;
extern const struct command union_command;
extern const struct command verify_command;
extern const struct command xor_command;

#endif
