#include "cli/model/subcommands.h"
#include "cli/subcommand.h"

extern const struct command command_model;

static int run(int argc, char **argv)
{
    static const struct command *const members[] = {&model_fit_command, &model_generate_command,
                                                    NULL};
    return subcommand_run(&(struct command_family){&command_model, "`mete model`", members}, argc,
                          argv);
}

const struct command command_model = {
    .name = "model",
    .help_section = FOR_ANALYSIS,
    .operands = "COMMAND",
    .summary = "Learn users' habits from a history, and generate workloads: fit, generate",
    .example =
        "mete model fit history.csv -o site.model && mete model generate site.model --days 90",
    .run = run,
};
