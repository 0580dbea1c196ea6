#include "cli/bank/subcommands.h"

#include "cli/subcommand.h"

extern const struct command command_bank;

static int run(int argc, char **argv)
{
    static const struct command *const members[] = {
        &bank_balance_command,  &bank_statement_command,
        &bank_deposit_command,  &bank_purchase_command,
        &bank_transfer_command, &bank_refund_command,
        &bank_audit_command,    NULL,
    };
    return subcommand_run(&(struct command_family){&command_bank, "the bank", members}, argc, argv);
}

const struct command command_bank = {
    .name = "bank",
    .help_section = FOR_BANK,
    .operands = "COMMAND",
    .summary = "Service units: balance, statement, deposit, purchase, transfer, refund, audit",
    .example = "mete bank deposit physics 50000",
    .run = run,
};
