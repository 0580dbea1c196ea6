/* qsub and qalter. */
#include "cli/pbs_compat/command.h"
#include "cli/submit/job_line.h"
#include "cli/submit/sending.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

/* Options may follow operands, up to a `--`. `operands` will end in NULL. */
static bool split_words(char **words, struct submit_options *options, json_t *option_words,
                        GPtrArray *operands, GError **error)
{
    do {
        int used = 0;
        if (!submit_options_read_qsub_words(options, words, &used, error))
            return false;
        for (; used > 0; used--)
            json_array_append_new(option_words, json_text(*words++));
        bool takes_all = g_strcmp0(*words, "--") == 0;
        for (bool is_first = true; *words && (is_first || takes_all); is_first = false)
            g_ptr_array_add(operands, *words++);
    } while (*words);
    g_ptr_array_add(operands, NULL);
    return true;
}

static bool apply(const struct submit_options *options, struct submission *submission,
                  GError **error)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    return submit_options_apply(options, submission, time(NULL), zone, error);
}

static struct submission *read_job(char **operands, struct submit_options *options, GError **error)
{
    bool is_interactive = submit_option(options, OPTION_PTY) != NULL;
    bool has_script = operands[0] ? strcmp(operands[0], "--") != 0 : !is_interactive;
    if (has_script && operands[0] && (operands[1] || is_interactive)) {
        (void)usage_failure(
            error, is_interactive ? "-I takes no script; put a command after `--`"
                                  : "a script takes no arguments; pass values with -v NAME=VALUE");
        return NULL;
    }
    /* Unlike sbatch's, a script may be typed at the terminal. */
    g_autoptr(Submission) submission = job_line_take(
        TO_SUBMIT, has_script && !operands[0] ? (char *[]){"-", NULL} : operands, options, error);
    if (!submission || !submit_options_check_qsub_variables(options, submission, error))
        return NULL;
    if (has_script && submit_option(options, OPTION_PTY)) {
        (void)usage_failure(error, "-I belongs on the command line");
        return NULL;
    }
    if (!submission->script_path)
        submission->request.name = "STDIN";
    submit_options_add_qsub_defaults(options, submission);
    return apply(options, submission, error) ? g_steal_pointer(&submission) : NULL;
}

static int run_qsub(const struct pbs_line *line)
{
    g_autoptr(SubmitOptions) options = submit_options_new();
    g_autoptr(Json) words = json_array();
    g_autoptr(GPtrArray) operands = g_ptr_array_new();
    g_autoptr(GError) error = NULL;
    if (!split_words(line->operands, options, words, operands, &error))
        return pbs_fail(error);
    g_autoptr(Submission) submission = read_job((char **)operands->pdata, options, &error);
    int status = submission ? submit_and_follow(options, submission, false, &error) : ERROR_FAILED;
    return error ? pbs_fail(error) : status;
}

static int run_qalter(const struct pbs_line *line)
{
    g_autoptr(SubmitOptions) options = submit_options_new();
    g_autoptr(Json) words = json_array();
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    g_autoptr(GError) error = NULL;
    /* Only this side knows the zone in which the user means a time of day. */
    g_autoptr(Submission) scratch = submission_new();
    scratch->directory = "/";
    if (!split_words(line->operands, options, words, ids, &error) ||
        !apply(options, scratch, &error))
        return pbs_fail(error);
    return pbs_change_jobs("update", (char **)ids->pdata,
                           json_pack("{sO sb sI}", "options", words, "from_qalter", true, "begin",
                                     (json_int_t)scratch->request.begin_s));
}

/* qalter has those from ALTERABLE on. */
static const struct pbs_option options[] = {
    {'o', "PATH", "Standard output, or a folder for it (default: NAME.oID)"},
    {'e', "PATH", "Standard error, likewise (default: NAME.eID)"},
    {'j', "oe|eo|n", "Join the two in the first that is named"},
    {'d', "DIR", "Start there, and not in your home; also -w"},
    {'v', "NAME[=VALUE],...", "Pass these variables"},
    {'V', NULL, "Pass all variables"},
    {'S', "SHELL", "The shell for a script without #!"},
    {'J', "TASKS", "An array: 1-100:2%4; also -t"},
    {'h', NULL, "Wait for qrls"},
    {'I', NULL, "Run a shell, or the command after --, on this terminal"},
    {'z', NULL, "Print no id"},
    {'m', "EVENTS", "Mail when it is aborted (a), begins (b) or ends (e); -M says to whom"},
#define ALTERABLE 12
    {'N', "NAME", "The job's name"},
    {'A', "ACCOUNT", "The account to charge; -P if there is no -A"},
    {'q', "QUEUE", "The partition"},
    {'l', "RESOURCE,...",
     "walltime=H:M:S, select=2:ncpus=8:mem=4gb, place=scatter, nodes=2:ppn=8, size=12..."},
    {'n', NULL, "Take whole nodes"},
    {'a', "TIME", "Not before [[[[CC]YY]MM]DD]hhmm[.SS]"},
    {'p', "PRIORITY", "From -1024 to 0; up to 1023 for operators"},
    {'r', "y|n", "Whether it may run again if interrupted"},
    {'W', "NAME=VALUE,...", "depend=afterok:ID; for qsub also block=true and umask=027"},
    {0},
};

const struct pbs_command pbs_qsub = {
    .name = "qsub",
    .operands = "[SCRIPT | -- COMMAND [ARG...]]",
    .summary = "Queue a job",
    .example = "qsub -l select=1:ncpus=4:mem=8gb -l walltime=2:00:00 train.sh",
    .options = options,
    .reads_own_options = true,
    .run = run_qsub,
};

const struct pbs_command pbs_qalter = {
    .name = "qalter",
    .operands = "ID...",
    .summary = "Change what waiting jobs ask for",
    .example = "qalter -l walltime=4:00:00 15.mete",
    .options = options + ALTERABLE,
    .reads_own_options = true,
    .run = run_qalter,
};
