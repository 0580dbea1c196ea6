#include "cli/slurm_compat/submission.h"

#include "cli/slurm_compat/command.h"
#include "cli/submit/job_line.h"
#include "formats/submit/catalog.h"
#include "protocol/protocol.h"

#include <string.h>

#define EXIT_BAD_OPTION 255
#define TIME_SPELLING "(?i)^([0-9][-0-9:]*|-1|unlimited|infinite)$"
#define MEMORY_SPELLING "(?i)^[0-9]+([KMGT]B?)?$"

static bool check_spelling(const struct submit_options *options, enum submit_option option,
                           const char *pattern, const char *advice, GError **error)
{
    const char *text = submit_option(options, option);
    return !text || g_regex_match_simple(pattern, text, G_REGEX_RAW, 0) ||
           usage_failure(error, "--%s: Slurm does not read `%s`; write %s", option_name(option),
                         text, advice);
}

static bool check_options(const struct submit_options *options, GError **error)
{
    for (enum submit_option option = OPTION_POLICY; option <= OPTION_JSON; option++)
        if (submit_option(options, option))
            return usage_failure(error, "there is no option --%s; it is for `mete submit`",
                                 option_name(option));
    for (enum submit_option option = OPTION_MEMORY; option <= OPTION_MEMORY_PER_GPU; option++)
        if (!check_spelling(options, option, MEMORY_SPELLING, "a whole number, as in 1536M", error))
            return false;
    return check_spelling(options, OPTION_TIME, TIME_SPELLING, "minutes, H:M:S or D-H:M:S", error);
}

struct submission *slurm_submission_read(char **words, struct submit_options *options,
                                         GError **error)
{
    const struct slurm_command *own = slurm_command_named(words[0]);
    const struct command command = {own->name, FOR_USERS, own->operands, own->summary,
                                    own->example};
    g_autoptr(Submission) submission = job_line_read(&command, TO_SUBMIT, words, options, error);
    return submission && check_options(options, error) ? g_steal_pointer(&submission) : NULL;
}

/* The first pattern that is found in mete's message applies. In `text`, \1 is what the pattern
 * caught, and a leading `!` marks a line that has no `error:`. */
struct wording {
    const char *pattern;
    const char *text;
    int status;
};

static const struct wording of_options[] = {
    {"there is no option (--[^; ]*)", "!unrecognized option '\\1'", EXIT_BAD_OPTION},
    {"there is no option -(.)", "!invalid option -- '\\1'", EXIT_BAD_OPTION},
    {"--mem.*cannot be used with",
     "!fatal: --mem, --mem-per-cpu, and --mem-per-gpu are mutually exclusive.", 1},
    {"(--time|--mem[-a-z]*|--begin|--signal): ", "Invalid \\1 specification", EXIT_BAD_OPTION},
    {"(--ntasks|--cpus-per-task|--ntasks-per-node): [^`]*`([^`]*)`",
     "Invalid numeric value \"\\2\" for \\1.", 1},
    {"--gres: ", "Invalid generic resource (gres) specification", 1},
    {"--array: ", "Batch job submission failed: Invalid job array specification", 1},
    {"--dependency: ", "Batch job submission failed: Job dependency problem", 1},
    {"^cannot read the script (.*?): ", "Unable to open file \\1", 1},
    {"a script must start with #!",
     "This does not look like a batch script.  The first\n"
     "line must start with #! followed by the path to an interpreter.\nFor instance: #!/bin/sh",
     1},
    {"the script is empty|^give a script", "Batch script is empty!", 1},
    {"has DOS line breaks",
     "Batch script contains DOS line breaks (\\\\r\\\\n)\n"
     "instead of expected UNIX line breaks (\\\\n).",
     1},
    {"--[-a-z]+[: ]", NULL, EXIT_BAD_OPTION},
    {0},
};

#define FAILED "Batch job submission failed: "

/* A refusal is known by its reason. A quote has none, and nor has an error that is no refusal, so
 * those are known by their first words. Nothing further in counts, as it may be the user's text. */
#define REFUSED_FOR(reasons) "^" JOB_IS_REFUSED "\\((?:" reasons ")\\): "
#define OPENS_WITH(words) "^(?:" REFUSED_FOR("\\w+") ")?(?:" words ")"

static const struct wording of_scheduler[] = {
    {OPENS_WITH("there is no partition `([^`]*)`"),
     "invalid partition specified: \\1\n" FAILED "Invalid partition name specified", 1},
    {REFUSED_FOR(
         "InvalidAccount") "|^there is no account|^user `[^`]*` (belongs to no|is not a member)",
     FAILED "Invalid account or account/partition combination specified", 1},
    {REFUSED_FOR("InvalidQOS") "|^there is no QOS", FAILED "Invalid qos specification", 1},
    {REFUSED_FOR("PartitionTimeLimit"),
     FAILED "Requested time limit is invalid (missing or exceeds some limit)", 1},
    {REFUSED_FOR("PartitionAccess"), FAILED "User's group not permitted to use this partition", 1},
    {REFUSED_FOR("Reservation"), FAILED "Requested reservation is invalid", 1},
    {REFUSED_FOR("Licenses"), FAILED "Invalid license specification", 1},
    {REFUSED_FOR("Limit|Funds"),
     FAILED "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)",
     1},
    {OPENS_WITH("there is no node"), FAILED "Invalid node name specified", 1},
    {REFUSED_FOR("BadConstraints|PartitionConfig") "|^partition `[^`]*` cannot give",
     FAILED "Requested node configuration is not available", 1},
    {REFUSED_FOR("Dependency") "|^--dependency: " NO_SUCH_JOB, FAILED "Job dependency problem", 1},
    {"^permission denied: .* negative --nice", FAILED "Invalid --nice value", 1},
    {"^no scheduler is running", FAILED "Unable to contact slurm controller (connect failure)", 1},
    {0},
};

static void say_as_slurm(const char *text)
{
    if (*text != '!') {
        slurm_error("%s", text);
        return;
    }
    slurm_say("%s: %s", g_get_prgname(), text + 1);
    if (!g_str_has_prefix(text, "!fatal"))
        slurm_say("Try \"%s --help\" for more information", g_get_prgname());
}

int slurm_refuse(const GError *error, bool by_scheduler)
{
    slurm_fail(error);
    const struct wording *wording = by_scheduler ? of_scheduler : of_options;
    for (; wording->pattern; wording++) {
        g_autoptr(GRegex) pattern = g_regex_new(wording->pattern, G_REGEX_RAW, 0, NULL);
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(pattern, error->message, 0, &match))
            continue;
        g_autofree char *text =
            wording->text ? g_match_info_expand_references(match, wording->text, NULL) : NULL;
        if (text)
            say_as_slurm(text);
        return wording->status;
    }
    return ERROR_FAILED;
}
