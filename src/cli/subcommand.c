#include "cli/subcommand.h"

#include "base/text.h"

#include <stdio.h>
#include <string.h>

static const char *short_name(const struct command *member)
{
    return member->name + strcspn(member->name, " ") + 1;
}

static void print_help(const struct command_family *family, FILE *out)
{
    const struct command *parent = family->parent;
    fprintf(out, "Usage:\n  mete %s COMMAND [OPTION...]\n\n%s\n\nCommands:\n", parent->name,
            parent->summary);
    for (const struct command *const *member = family->members; *member; member++)
        fprintf(out, "  %-10s %s\n", short_name(*member), (*member)->summary);
    fprintf(out, "\n`mete %s COMMAND --help` gives a command's options.\n\nExample:\n  %s\n",
            parent->name, parent->example);
}

/* Options may stand before the subcommand too. */
static int subcommand_index(int argc, char **argv)
{
    int index = 1;
    while (index < argc && argv[index][0] == '-')
        index += strcmp(argv[index], "--state") == 0 ? 2 : 1;
    return index;
}

int subcommand_run(const struct command_family *family, int argc, char **argv)
{
    int index = subcommand_index(argc, argv);
    if (index >= argc || strcmp(argv[index], "help") == 0) {
        bool asked = argc > 1 && text_list_has("help,--help,-h", argv[1]);
        print_help(family, asked ? stdout : stderr);
        return asked ? 0 : ERROR_USAGE;
    }
    char *name = argv[index];
    memmove(argv + 2, argv + 1, (size_t)(index - 1) * sizeof *argv);
    argv[1] = name;

    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const struct command *const *member = family->members; *member; member++) {
        if (strcmp(short_name(*member), name) == 0)
            return (*member)->run(argc - 1, argv + 1);
        g_ptr_array_add(names, (char *)short_name(*member));
    }
    g_ptr_array_add(names, NULL);
    const char *nearest = text_nearest(name, (const char *const *)names->pdata);
    if (nearest)
        command_warn("%s has no command `%s`; did you mean `%s`?", family->title, name, nearest);
    else
        command_warn("%s has no command `%s`; `mete %s --help` lists them", family->title, name,
                     family->parent->name);
    return ERROR_USAGE;
}
