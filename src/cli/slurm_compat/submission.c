#include "cli/slurm_compat/submission.h"

#include "base/text.h"
#include "cli/slurm_compat/command.h"
#include "cli/submit/job_line.h"
#include "formats/submit/catalog.h"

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
                         text, advice) ||
           option_fault(option_name(option), CODE_BAD_VALUE, error);
}

static bool check_options(const struct submit_options *options, GError **error)
{
    for (enum submit_option option = OPTION_POLICY; option <= OPTION_JSON; option++)
        if (submit_option(options, option))
            return usage_failure(error, "there is no option --%s; it is for `mete submit`",
                                 option_name(option)) ||
                   option_fault(option_name(option), CODE_UNKNOWN_OPTION, error);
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

struct submission *slurm_command_job_read(const struct slurm_line *line,
                                          const struct slurm_option *own, const char *extra,
                                          char **command, enum variable_family variables,
                                          struct submit_options *options, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, line->words[0]);
    for (unsigned i = 0; i < line->given->len; i++) {
        const struct given_option *given = &g_array_index(line->given, struct given_option, i);
        g_autofree char *word =
            g_strconcat("--", given->name, given->value ? "=" : NULL, given->value, NULL);
        if (slurm_options_have(own, given->name))
            continue;
        if (text_list_has("array,wrap,parsable,test-only,state,wait,export-file", given->name)) {
            (void)failure(error, "--%s is not supported by %s", given->name, line->words[0]);
            return NULL;
        }
        g_strv_builder_add(builder, word);
    }
    if (extra)
        g_strv_builder_add(builder, extra);
    g_strv_builder_add(builder, "--");
    for (; *command; command++)
        g_strv_builder_add(builder, *command);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    submit_options_choose_variables(options, variables);
    struct submission *submission = slurm_submission_read(words, options, error);
    if (submission)
        job_line_keep(submission, NULL, line->words);
    return submission;
}

/* The first row that an error fits applies. */
struct wording {
    enum error_code code;
    const char *subjects; /* NULL: any, or none; "*": any; else a list */
    /* {subject} and {value}, that of the option, are filled in. A leading `!` marks a line that has
     * no `error:`. */
    const char *text;
    int status; /* 0: ERROR_FAILED */
    enum reason reason;
};

#define FAILED "Batch job submission failed: "
#define OVER_POLICY                                                                                \
    FAILED "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)"
#define NO_SUCH_NODES FAILED "Requested node configuration is not available"
#define BAD_GRES "Invalid generic resource (gres) specification"
#define BAD_DEPENDENCY FAILED "Job dependency problem"
#define REFUSED(why, ...)                                                                          \
    {                                                                                              \
        CODE_REFUSED, __VA_ARGS__, .reason = REASON_##why                                          \
    }

static const struct wording wordings[] = {
    {CODE_OPTION_CONFLICT, "--mem,--mem-per-cpu,--mem-per-gpu",
     "!fatal: --mem, --mem-per-cpu, and --mem-per-gpu are mutually exclusive."},
    {CODE_BAD_VALUE, "--time,--mem,--mem-per-cpu,--mem-per-gpu,--tmp,--begin,--signal",
     "Invalid {subject} specification", EXIT_BAD_OPTION},
    {CODE_BAD_VALUE, "--ntasks,--cpus-per-task,--ntasks-per-node",
     "Invalid numeric value \"{value}\" for {subject}."},
    {CODE_BAD_VALUE, "--gres", BAD_GRES},
    {CODE_BAD_VALUE, "--array", FAILED "Invalid job array specification"},
    {CODE_BAD_VALUE, "--dependency", BAD_DEPENDENCY},
    {CODE_BAD_VALUE, .status = EXIT_BAD_OPTION},
    {CODE_BAD_OPTION, .status = EXIT_BAD_OPTION},
    {CODE_UNREADABLE_SCRIPT, NULL, "Unable to open file {subject}"},
    {CODE_NO_INTERPRETER, NULL,
     "This does not look like a batch script.  The first\n"
     "line must start with #! followed by the path to an interpreter.\nFor instance: #!/bin/sh"},
    {CODE_EMPTY_SCRIPT, NULL, "Batch script is empty!"},
    {CODE_DOS_LINE_BREAKS, NULL,
     "Batch script contains DOS line breaks (\\r\\n)\n"
     "instead of expected UNIX line breaks (\\n)."},

    REFUSED(INVALID_PARTITION, "*",
            "invalid partition specified: {subject}\n" FAILED "Invalid partition name specified"),
    REFUSED(INVALID_ACCOUNT, NULL,
            FAILED "Invalid account or account/partition combination specified"),
    REFUSED(INVALID_QOS, NULL, FAILED "Invalid qos specification"),
    REFUSED(PARTITION_TIME_LIMIT, NULL,
            FAILED "Requested time limit is invalid (missing or exceeds some limit)"),
    REFUSED(PARTITION_ACCESS, NULL, FAILED "User's group not permitted to use this partition"),
    REFUSED(RESERVATION, NULL, FAILED "Requested reservation is invalid"),
    REFUSED(LICENSES, NULL, FAILED "Invalid license specification"),
    REFUSED(LIMIT, NULL, OVER_POLICY),
    REFUSED(FUNDS, NULL, OVER_POLICY),
    REFUSED(BAD_CONSTRAINTS, "--gres", BAD_GRES),
    REFUSED(BAD_CONSTRAINTS, "*", FAILED "Invalid node name specified"),
    REFUSED(BAD_CONSTRAINTS, NULL, NO_SUCH_NODES),
    REFUSED(PARTITION_CONFIG, NULL, NO_SUCH_NODES),
    REFUSED(DEPENDENCY, NULL, BAD_DEPENDENCY),
    {CODE_NO_SUCH_JOB, NULL, BAD_DEPENDENCY},
    {CODE_DENIED, "--nice", FAILED "Invalid --nice value"},
    {CODE_NO_SCHEDULER, NULL, FAILED "Unable to contact slurm controller (connect failure)"},
};

static bool fits(const struct wording *wording, struct error_facts facts)
{
    if (wording->code != facts.code || wording->reason != facts.reason)
        return false;
    return !wording->subjects ||
           (facts.subject &&
            (*wording->subjects == '*' || text_list_has(wording->subjects, facts.subject)));
}

static void say_as_slurm(const struct wording *wording, struct error_facts facts,
                         const struct submit_options *options)
{
    g_autoptr(GString) text = g_string_new(wording->text);
    const struct option_entry *entry =
        facts.code == CODE_BAD_VALUE ? option_by_name(facts.subject + strlen("--"), NULL) : NULL;
    /* The user's text goes in last, so that nothing in it is replaced. */
    if (facts.subject)
        g_string_replace(text, "{subject}", facts.subject, 1);
    if (entry && submit_option(options, entry->option))
        g_string_replace(text, "{value}", submit_option(options, entry->option), 1);
    if (*wording->text == '!')
        slurm_say("%s: %s", g_get_prgname(), text->str + 1);
    else
        slurm_error("%s", text->str);
}

/* These are the words of getopt. */
static int refuse_unknown(const char *option)
{
    if (option[1] == '-')
        slurm_say("%s: unrecognized option '%s'", g_get_prgname(), option);
    else
        slurm_say("%s: invalid option -- '%s'", g_get_prgname(), option + 1);
    slurm_say("Try \"%s --help\" for more information", g_get_prgname());
    return EXIT_BAD_OPTION;
}

int slurm_refuse(const GError *error, const struct submit_options *options)
{
    slurm_fail(error);
    struct error_facts facts = error_facts(error);
    if (facts.code == CODE_UNKNOWN_OPTION)
        return refuse_unknown(facts.subject);
    for (const struct wording *row = wordings; row < wordings + G_N_ELEMENTS(wordings); row++) {
        if (!fits(row, facts))
            continue;
        if (row->text)
            say_as_slurm(row, facts, options);
        return row->status ? row->status : ERROR_FAILED;
    }
    return ERROR_FAILED;
}
