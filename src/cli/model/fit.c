#include "replay/habits/fit.h"

#include "cli/cells.h"
#include "cli/model/subcommands.h"
#include "cli/output.h"
#include "cli/output_file.h"
#include "cli/policy_options.h"
#include "replay/habits/file.h"

#include <string.h>

#define USERS_SHOWN 10

typedef struct {
    char *output;
    char *policy;
    struct job_file_flags files;
    gboolean as_json;
} Flags;

static void flags_clear(Flags *flags)
{
    g_free(flags->output);
    g_free(flags->policy);
    job_file_flags_clear(&flags->files);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flags, flags_clear)

static void print_description(const json_t *description)
{
    const json_t *users = json_object_get(description, "users");
    print_line("Learnt from %s jobs in %s. Users: %s. CPUs in use, on average: %s.",
               number_field(description, "jobs", 0).text,
               duration_field(description, "span_s").text,
               number_format((double)json_array_size(users), 0).text,
               number_field(description, "mean_cpus", 1).text);
    putchar('\n');
    g_autoptr(Table) table =
        table_new("USER|JOBS>|MEAN CPUS>|JOBS A BATCH>|THINK TIME>|IN CHAINS>|MOSTLY");
    for (size_t i = 0; i < MIN(json_array_size(users), USERS_SHOWN); i++) {
        const json_t *user = json_array_get(users, i);
        table_cell(table, "%s", text_field(user, "user"));
        table_cell(table, "%s", number_field(user, "jobs", 0).text);
        table_cell(table, "%.1f", json_number_at(user, "mean_cpus"));
        table_cell(table, "%.1f", json_number_at(user, "jobs_per_batch"));
        table_cell(table, "%s", duration_field(user, "think_s").text);
        table_cell(table, "%s", number_field(user, "chained_jobs", 0).text);
        table_cell(table, "%s", text_field(user, "accuracy"));
    }
    print_table(table);
    if (json_array_size(users) > USERS_SHOWN)
        print_line("These are the busiest users; --json lists them all.");
}

static struct habits *learn(const Flags *flags, name_list paths, GError **error)
{
    struct job_file_options reading = job_file_options_from(&flags->files);
    g_autoptr(PolicySource) source =
        policy_source_load(flags->policy ? flags->policy : DEFAULT_POLICY, NULL, error);
    g_autoptr(Workload) workload =
        source ? workload_read(source, paths, &reading, WORKLOAD_TO_FIT, error) : NULL;
    g_autoptr(Policy) policy = workload ? policy_build(source, NULL, error) : NULL;
    return policy ? habits_fit(workload, policy, error) : NULL;
}

static bool fit(const Flags *flags, name_list paths, GError **error)
{
    const char *output = flags->output ? flags->output : "-";
    bool to_stdout = strcmp(output, "-") == 0;
    if (!*paths)
        return usage_failure(error, "name a job file, or `-`; see `mete model fit --help`");
    if (to_stdout && flags->as_json)
        return usage_failure(error, "the model and --json cannot share the output; add -o MODEL");
    if (!output_spares_inputs("--output", output, paths, error) ||
        !output_spares_inputs("--output", output, (const char *[]){flags->policy, NULL}, error))
        return false;
    g_autoptr(OutputFile) file = output_file_open(output, error);
    g_autoptr(Habits) habits = file ? learn(flags, paths, error) : NULL;
    if (!habits)
        return false;
    habits_write(habits, file->stream);
    if (!output_file_commit(file, error))
        return false;
    if (habits->span_s < WEEK_S)
        command_warn("the history is shorter than a week, so the model lacks the weekly cycle");
    g_autoptr(Json) description = habits_describe(habits);
    if (flags->as_json)
        print_json(description);
    else if (!to_stdout)
        print_description(description);
    return true;
}

static int run(int argc, char **argv)
{
    g_auto(Flags) flags = {0};
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &flags.output,
         "Write the model here, not to standard output", "MODEL"},
        {"policy", 0, 0, G_OPTION_ARG_FILENAME, &flags.policy,
         "The history's policy, for its time zone and its automatic QOS", "NAME|FILE"},
        JOB_FILE_OPTIONS(&flags.files),
        JSON_OPTION(&flags.as_json),
        {0},
    };
    g_autoptr(GError) error = NULL;
    if (!command_parse(&model_fit_command, entries, &argc, &argv, &error))
        return command_report(error);
    return fit(&flags, (name_list)argv + 1, &error) ? 0 : command_report(error);
}

const struct command model_fit_command = {
    .name = "model fit",
    .help_section = FOR_ANALYSIS,
    .operands = "JOBS...",
    .summary = "Learn each user's habits from job files",
    .example = "mete model fit trace.swf.gz -o site.model",
    .run = run,
};
