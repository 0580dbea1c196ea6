#include "cli/submit/handover.h"
#include "cli/submit/job_line.h"
#include "cli/submit/quoting.h"
#include "cli/submit/sending.h"

extern const struct command command_submit;

static int run(G_GNUC_UNUSED int argc, char **argv)
{
    handover_if_on_slurm(argv);
    g_autoptr(GError) error = NULL;
    g_autoptr(SubmitOptions) options = submit_options_new();
    g_autoptr(Submission) submission =
        job_line_read(&command_submit, TO_SUBMIT, argv, options, &error);
    if (!submission)
        return error ? command_report(error) : 0;
    if (submit_option(options, OPTION_TEST_ONLY))
        return quote_print(options, submission, &error) ? 0 : command_report(error);
    if (submit_option(options, OPTION_POLICY) || submit_option(options, OPTION_SET) ||
        submit_option(options, OPTION_USER)) {
        command_warn(
            "--policy, --set and --user are for `mete quote`; a job runs as you, under the "
            "scheduler's policy");
        return ERROR_USAGE;
    }
    int status = submit_and_follow(options, submission, true, &error);
    return error ? command_report(error) : status;
}

const struct command command_submit = {
    .name = "submit",
    .help_section = FOR_USERS,
    .operands = "(SCRIPT [ARG...] | --wrap LINE | -- COMMAND [ARG...])",
    .summary = "Queue a job",
    .example = "mete submit -c 4 --mem 8G -t 2:00:00 train.sh\n"
               "mete submit --array 1-100%8 --wrap './fit $SLURM_ARRAY_TASK_ID'\n"
               "mete submit --gres gpu:1 --pty -- bash",
    .run = run,
};
