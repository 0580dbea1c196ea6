#include "cli/bank/subcommands.h"

#include "base/text.h"

#include <stdio.h>
#include <string.h>

static const struct command *const subcommands[] = {
    &bank_balance_command,  &bank_statement_command, &bank_deposit_command, &bank_purchase_command,
    &bank_transfer_command, &bank_refund_command,    &bank_audit_command,
};

extern const struct command command_bank;

static const char *short_name(const struct command *subcommand)
{
    return subcommand->name + strlen("bank ");
}

static void print_help(FILE *out)
{
    fprintf(out, "Usage:\n  mete bank COMMAND [OPTION...]\n\n%s\n\nCommands:\n",
            command_bank.summary);
    for (size_t i = 0; i < G_N_ELEMENTS(subcommands); i++)
        fprintf(out, "  %-10s %s\n", short_name(subcommands[i]), subcommands[i]->summary);
    fprintf(out, "\n`mete bank COMMAND --help` gives a command's options.\n\nExample:\n  %s\n",
            command_bank.example);
}

/* Options may stand before the subcommand too. */
static int subcommand_index(int argc, char **argv)
{
    int index = 1;
    while (index < argc && argv[index][0] == '-')
        index += strcmp(argv[index], "--state") == 0 ? 2 : 1;
    return index;
}

static int run(int argc, char **argv)
{
    int index = subcommand_index(argc, argv);
    if (index >= argc || strcmp(argv[index], "help") == 0) {
        bool asked = argc > 1 && text_list_has("help,--help,-h", argv[1]);
        print_help(asked ? stdout : stderr);
        return asked ? 0 : ERROR_USAGE;
    }
    char *name = argv[index];
    memmove(argv + 2, argv + 1, (size_t)(index - 1) * sizeof *argv);
    argv[1] = name;

    const char *names[G_N_ELEMENTS(subcommands) + 1] = {NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(subcommands); i++) {
        names[i] = short_name(subcommands[i]);
        if (strcmp(names[i], name) == 0)
            return subcommands[i]->run(argc - 1, argv + 1);
    }
    const char *nearest = text_nearest(name, names);
    if (nearest)
        command_warn("the bank has no command `%s`; did you mean `%s`?", name, nearest);
    else
        command_warn("the bank has no command `%s`; `mete bank --help` lists them", name);
    return ERROR_USAGE;
}

const struct command command_bank = {
    .name = "bank",
    .audience = FOR_BANK,
    .operands = "COMMAND",
    .summary = "Service units: balance, statement, deposit, purchase, transfer, refund, audit",
    .example = "mete bank deposit physics 50000",
    .run = run,
};
