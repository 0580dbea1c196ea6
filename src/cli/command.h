/* What every command shares. src/cli/commands/NAME.c defines `const struct command command_NAME`,
 * and the build lists them all. */
#pragma once

#include "base/error.h"

enum help_section {
    FOR_USERS,
    FOR_OPERATORS,
    FOR_BANK,
    FOR_ANALYSIS,
    FOR_METE_ITSELF, /* left out of the help */
};

struct command {
    const char *name;
    enum help_section help_section;
    const char *operands; /* `ID...` */
    const char *summary;  /* one line */
    const char *example;  /* one or more command lines */
    /* argv[0] is the command's name. Returns the exit code. */
    int (*run)(int argc, char **argv);
};

/* Takes the options out of argv, which then holds the command's name and its operands, and answers
 * --help. `entries` ends with a zeroed entry. Text values should be G_OPTION_ARG_FILENAME, which
 * takes the bytes as they are in any locale. */
bool command_parse(const struct command *command, const GOptionEntry *entries, int *argc,
                   char ***argv, GError **error);

/* Prints the error as `mete: ...`, made safe for a terminal, and returns its exit code. */
int command_report(const GError *error);
/* Prints a warning in the same way. */
void command_warn(const char *format, ...) G_GNUC_PRINTF(1, 2);
