#include "commands/command.h"

const struct command ring_command = {
    .name = "ring",
    .synopsis = "COMMAND RING [OPTION...] [OPERAND...]",
    .summary = "spread keys over nodes, with a consistent-hash ring",
    .description = "A ring says which node owns a key, such that few keys move when the nodes\n"
                   "change. One file, RING, holds its every version. For example:\n"
                   "  mmbits ring init cache.ring alpha beta gamma=2\n"
                   "  mmbits ring locate cache.ring -e user:42\n",
    .subcommands =
        (const struct command *const[]){
            &ring_init_command,
            &ring_add_command,
            &ring_set_command,
            &ring_remove_command,
            &ring_zone_command,
            &ring_rebalance_command,
            &ring_revert_command,
            &ring_locate_command,
            &ring_moves_command,
            &ring_split_command,
            &ring_show_command,
            &ring_log_command,
            NULL,
        },
};
