/* Command lines, parsed and explained from the same tables. */
#ifndef TOOLS_OPTIONS_PARSER_H
#define TOOLS_OPTIONS_PARSER_H

#include <stdbool.h>
#include <stddef.h>

struct words {
    const char **items;
    size_t count;
};

/* Stores an option's argument in `target`. Returns NULL, or a phrase for what it expected. An
 * option that takes no argument gives its own name. */
typedef const char *option_reader(const char *text, void *target);

option_reader read_flag; /* Sets a bool. */
option_reader read_path; /* A const char *, not empty. */
option_reader read_word; /* Appends to a struct words, which options_free releases. */

struct option_spec {
    const char *name;
    char letter;          /* Or zero. */
    const char *argument; /* Its name in the help; NULL if the option takes none. */
    const char *help;
    option_reader *read;
    size_t offset; /* Of the target, in the struct that the group fills. */
};

struct option_group {
    const char *title;
    const struct option_spec *specs; /* Ends with a zeroed entry. */
};

/* A command's options are a list of these that ends with a zeroed entry. */
struct option_use {
    const struct option_group *group;
    size_t offset; /* Of the group's struct, in the command's settings. */
};

enum parse_result {
    PARSE_DONE,
    PARSE_HELP,      /* -h or --help came before any mistake. */
    PARSE_LATE_HELP, /* The same, but after an operand. */
    PARSE_FAILED,    /* Already reported. */
};

/* argv[0] is the command's name. Options and operands may come in any order, and a negative number
 * is an operand. Only an option that uses read_word may be given two different values. The operands
 * are gathered in argv itself. */
enum parse_result options_parse(const struct option_use *uses, int argc, char **argv,
                                void *settings, struct words *operands);

void options_free(const struct option_use *uses, void *settings);

void options_print_help(const struct option_use *uses);

#endif
