#include "cli/client.h"
#include "cli/output.h"
#include "cli/output_file.h"
#include "cli/progress.h"
#include "cli/replay_report.h"
#include "cli/whatif/input.h"
#include "cli/whatif/options.h"
#include "replay/replay.h"

#include <string.h>

extern const struct command command_simulate;

typedef struct {
    char *policy;
    struct variation_flags variation;
    char *schedule;
    char *state;
    GStrv overrides;
    struct job_file_flags files;
    gboolean feedback;
    gboolean check_estimates;
    gboolean as_json;
} Flags;

static void flags_clear(Flags *flags)
{
    g_free(flags->policy);
    variation_flags_clear(&flags->variation);
    g_free(flags->schedule);
    g_free(flags->state);
    g_strfreev(flags->overrides);
    job_file_flags_clear(&flags->files);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flags, flags_clear)

static bool schedule_goes_to_stdout(const Flags *flags)
{
    return g_strcmp0(flags->schedule, "-") == 0;
}

static bool check_usage(const Flags *flags, name_list paths, GError **error)
{
    if (schedule_goes_to_stdout(flags) && flags->as_json)
        return usage_failure(error, "`--schedule -` and --json cannot share the output");
    const char *policies[] = {flags->policy, flags->variation.machine, NULL};
    return !flags->schedule ||
           (output_spares_inputs("--schedule", flags->schedule, paths, error) &&
            output_spares_inputs("--schedule", flags->schedule, policies, error));
}

static struct summary *replay_with_progress(struct policy *policy, const struct workload *workload,
                                            struct replay_options options, GError **error)
{
    struct progress bar = progress_begin("Replaying");
    options.progress = progress_show;
    options.context = &bar;
    struct summary *summary = replay_run(policy, workload, &options, error);
    progress_end(&bar);
    return summary;
}

/* The file is opened first, so that a bad path does not cost a whole replay. */
static struct summary *replay_to_file(struct policy *policy, const struct workload *workload,
                                      struct replay_options options, const char *path,
                                      GError **error)
{
    g_autoptr(OutputFile) file = output_file_open(path, error);
    if (file) {
        g_autoptr(Schedule) schedule = schedule_new(policy, workload);
        options.schedule = schedule;
        g_autoptr(Summary) summary = replay_with_progress(policy, workload, options, error);
        if (!summary)
            return NULL;
        schedule_write(schedule, file->stream);
        if (output_file_commit(file, error))
            return g_steal_pointer(&summary);
    }
    g_prefix_error(error, "--schedule: ");
    return NULL;
}

static bool simulate(const Flags *flags, name_list paths, GError **error)
{
    struct variation variation;
    g_auto(ReplayInput) input = {0};
    if (!check_usage(flags, paths, error) ||
        !variation_from_flags(&flags->variation, &variation, error) ||
        !replay_input_open(&input, paths, &flags->files, flags->state, error))
        return false;
    const char *name = flags->policy ? flags->policy : replay_input_default_policy(&input);
    g_autoptr(PolicySource) source =
        replay_input_load_policy(&input, &variation, name, (name_list)flags->overrides, error);
    g_autoptr(Workload) workload = source ? replay_input_read(&input, source, error) : NULL;
    g_autoptr(Policy) policy =
        workload ? variation_build_policy(&variation, source, workload, error) : NULL;
    if (!policy)
        return false;
    bool is_flat = variation_is_flat(&variation, source) || policy_has_only_pools(policy);
    if (is_flat && workload_flatten(workload, policy))
        warn_of_flat_pool();
    workload_prepare_replay(workload, policy_cpu_count(policy));
    variation_change_jobs(&variation, workload, policy);
    g_autoptr(Feedback) feedback = flags->feedback ? feedback_new(workload) : NULL;
    g_autoptr(EstimateCheck) estimates =
        flags->check_estimates ? estimate_check_new(workload->records->len) : NULL;
    g_autoptr(WaitMeter) waits = wait_meter_new(workload, policy_cpu_count(policy), false);
    struct replay_options options = {.feedback = feedback, .estimates = estimates, .waits = waits};
    g_autoptr(Summary) summary =
        flags->schedule ? replay_to_file(policy, workload, options, flags->schedule, error)
                        : replay_with_progress(policy, workload, options, error);
    if (!summary)
        return false;

    g_autoptr(Json) figures = summary_to_json(summary);
    json_object_set_new(figures, "causes", wait_meter_to_json(waits));
    if (estimates)
        json_object_set_new(figures, "start_estimates", estimate_check_to_json(estimates));
    if (flags->as_json)
        print_json(figures);
    else if (!schedule_goes_to_stdout(flags))
        print_replay_report(name, figures);
    return true;
}

static int run(int argc, char **argv)
{
    g_auto(Flags) flags = {0};
    const GOptionEntry entries[] = {
        {"policy", 0, 0, G_OPTION_ARG_FILENAME, &flags.policy,
         "A preset or a policy file (default: " DEFAULT_POLICY "; with no JOBS, the scheduler's)",
         "NAME|FILE"},
        VARIATION_OPTIONS(&flags.variation),
        SET_OPTION(&flags.overrides),
        {"schedule", 0, 0, G_OPTION_ARG_FILENAME, &flags.schedule,
         "Write a row for each run; `-` prints them in place of the summary", "OUT.csv"},
        {"feedback", 0, 0, G_OPTION_ARG_NONE, &flags.feedback,
         "Let each user's next batch of jobs wait for the previous one to end", NULL},
        {"check-estimates", 0, 0, G_OPTION_ARG_NONE, &flags.check_estimates,
         "Measure the error of the starts that `mete why` would have estimated", NULL},
        JOB_FILE_OPTIONS(&flags.files),
        STATE_OPTION(&flags.state),
        JSON_OPTION(&flags.as_json),
        {0},
    };
    g_autoptr(GError) error = NULL;
    if (!command_parse(&command_simulate, entries, &argc, &argv, &error))
        return command_report(error);
    return simulate(&flags, (name_list)argv + 1, &error) ? 0 : command_report(error);
}

const struct command command_simulate = {
    .name = "simulate",
    .help_section = FOR_ANALYSIS,
    .operands = "[JOBS...]",
    .summary = "Replay job files, or the scheduler's history, under a policy",
    .example = "mete simulate --policy easy --cpus 100 trace.swf.gz\n"
               "mete simulate --policy site.yaml --set scheduling.bookings=4 --schedule out.csv "
               "jobs.csv",
    .run = run,
};
