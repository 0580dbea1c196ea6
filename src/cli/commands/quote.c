#include "cli/submit/job_line.h"
#include "cli/submit/quoting.h"

extern const struct command command_quote;

static int run(G_GNUC_UNUSED int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(SubmitOptions) options = submit_options_new();
    g_autoptr(Submission) submission =
        job_line_read(&command_quote, TO_QUOTE, argv, options, &error);
    if (submission)
        quote_print(options, submission, &error);
    return error ? command_report(error) : 0;
}

const struct command command_quote = {
    .name = "quote",
    .help_section = FOR_USERS,
    .operands = "[SCRIPT]",
    .summary = "Show what a job would cost, when it would start, and what would help",
    .example = "mete quote -c 8 --mem 64G -t 12:00:00\n"
               "mete quote --policy policy.yaml --user ada train.sh",
    .run = run,
};
