#include "cli/analysis/options.h"
#include "cli/progress.h"
#include "cli/rows.h"
#include "cli/whatif/calibrating.h"
#include "os/allocator.h"
#include "replay/calibration/node_use.h"
#include "report/calibration.h"
#include "report/comparison.h"

#define GROUPS_IN_OVERVIEW 10

extern const struct command command_compare;

typedef struct {
    GStrv policies;
    GStrv by;
    char *from;
    char *until;
    gboolean feedback;
    struct study_flags study;
} Flags;

static void flags_clear(Flags *flags)
{
    g_strfreev(flags->policies);
    g_strfreev(flags->by);
    g_free(flags->from);
    g_free(flags->until);
    study_flags_clear(&flags->study);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flags, flags_clear)

static GPtrArray *load_sources(const Flags *flags, name_list names,
                               const struct study_setting *setting, GError **error)
{
    g_autoptr(GPtrArray) sources =
        g_ptr_array_new_with_free_func((GDestroyNotify)policy_source_free);
    for (name_list name = names; *name; name++) {
        struct policy_source *source = replay_input_load_policy(
            &setting->input, &setting->variation, *name, (name_list)flags->study.overrides, error);
        if (!source)
            return NULL;
        g_ptr_array_add(sources, source);
    }
    return g_steal_pointer(&sources);
}

/* So that a site's policy can be set beside a preset, on a history that gives no size. */
static void lend_cluster_size(const GPtrArray *sources, struct workload *workload)
{
    for (guint i = 0; !workload->pool_cpus && i < sources->len; i++) {
        g_autoptr(Policy) policy = policy_build(sources->pdata[i], NULL, NULL);
        if (policy)
            workload->pool_cpus = (int32_t)MIN(policy_cpu_count(policy), NODE_CPUS_MAX);
    }
}

static json_t *compare(const Flags *flags, struct study_setting *setting, GError **error)
{
    /* On its own history, the scheduler's policy is what a single other is measured against. */
    const char *against_own[] = {OWN_POLICY, flags->policies ? flags->policies[0] : NULL, NULL};
    bool adds_own = !flags->policies || (!*setting->input.paths && !flags->policies[1]);
    name_list names = adds_own ? against_own : (name_list)flags->policies;
    g_autoptr(GPtrArray) sources = load_sources(flags, names, setting, error);
    g_autoptr(Workload) workload =
        sources ? replay_input_read(&setting->input, sources->pdata[0], error) : NULL;
    if (!workload)
        return NULL;
    if (flags->study.is_raw || !workload_names_nodes(workload))
        lend_cluster_size(sources, workload);
    g_auto(StudyBasis) basis = {.judges_own_replay = !flags->feedback};
    if (!study_calibrate(&basis, &flags->study, setting, names[0], workload, error))
        return NULL;
    g_autoptr(GArray) array = trials_new(sources->len);
    struct trial *trials = (struct trial *)array->data;
    for (guint i = 0; i < sources->len; i++)
        if (!site_trial_init(&trials[i], study_site(&basis), &setting->variation, sources->pdata[i],
                             workload, error))
            return NULL;

    struct job_frame_setting period = {trials[0].policy->zone};
    if (!analysis_options_period(
            &(struct analysis_options){.from = flags->from, .until = flags->until}, &period, error))
        return NULL;
    struct progress bar = progress_begin("Replaying");
    struct comparison_request request = study_comparison(setting, &basis, workload, &bar);
    request.names = names;
    request.trials = trials;
    request.count = sources->len;
    request.has_feedback = flags->feedback;
    request.from_s = period.from_s;
    request.until_s = period.until_s;
    json_t *comparison = comparison_run(&request, error);
    progress_end(&bar);
    bool lost_hardware = false;
    for (guint i = 0; i < sources->len; i++)
        lost_hardware |= trials[i].lost_hardware;
    if (lost_hardware)
        warn_of_flat_pool();
    return comparison;
}

static void print_winners(const json_t *comparison, enum group_kind kind, size_t most)
{
    for (size_t challenger = 1; challenger < policy_count(comparison); challenger++) {
        g_autoptr(Json) rows = winner_rows(comparison, kind, challenger, most);
        g_autofree char *caption = winner_caption(comparison, kind, challenger);
        print_rows(caption, winner_columns(kind).list, rows, SIZE_MAX, NULL);
        if (json_array_size(rows) < json_array_size(groups_in(comparison, kind)))
            print_line("Those that gain and lose most in all; `--by %s` lists every one.",
                       group_kind_name(kind));
    }
}

static void print_shares(const json_t *comparison, unsigned kinds)
{
    if (share_kind(comparison) != GROUP_ACCOUNT || (kinds && !(kinds & 1U << GROUP_ACCOUNT)))
        return;
    size_t most = kinds ? SIZE_MAX : GROUPS_IN_OVERVIEW;
    g_autoptr(Json) rows = share_rows(comparison, most);
    print_rows(SHARES_CAPTION, share_columns(comparison).list, rows, SIZE_MAX, NULL);
    if (json_array_size(share_groups(comparison)) > most)
        print_line("The largest; `--by account` lists every one.");
}

static void print_comparison(const json_t *comparison, unsigned kinds)
{
    g_autofree char *scope = comparison_scope(comparison);
    g_autofree char *against = g_strconcat("Against ", policy_name(comparison, 0), NULL);
    g_autoptr(Json) policies = policy_rows(comparison);
    g_autoptr(Json) changes = change_rows(comparison);
    g_autofree char *warning = baseline_warning(comparison, policy_name(comparison, 0));
    if (warning)
        print_line("%s", warning);
    print_line("%s", scope);
    print_rows(NULL, policy_wait_columns, policies, SIZE_MAX, NULL);
    print_rows(NULL, policy_service_columns, policies, SIZE_MAX, NULL);
    print_rows(against, change_columns, changes, SIZE_MAX, NULL);
    print_sentences(comparison_caveats(comparison));
    print_shares(comparison, kinds);
    for (enum group_kind kind = 0; kind < GROUP_KIND_COUNT; kind++)
        if (kinds ? kinds & 1U << kind : groups_are_telling(comparison, kind))
            print_winners(comparison, kind, kinds ? SIZE_MAX : GROUPS_IN_OVERVIEW);
}

static bool compare_and_show(const Flags *flags, char **operands, GError **error)
{
    if (!flags->policies && *operands)
        return usage_failure(error, "name the policies, as in `--policy easy --policy fair`");
    unsigned kinds = 0;
    g_auto(StudySetting) setting = {0};
    if (!group_kinds_from_flag(flags->by, &kinds, error) ||
        !study_setting_read(&setting, &flags->study, (name_list)flags->policies, operands, error))
        return false;
    json_t *comparison = compare(flags, &setting, error);
    if (!comparison)
        return false;
    allocator_leave_to_exit(comparison);
    json_object_set_new(comparison, "input", json_texts(setting.input.paths));
    if (setting.output) {
        g_autofree char *page = comparison_html(comparison);
        fputs(page, setting.output->stream);
        if (!output_file_commit(setting.output, error))
            return false;
    }
    if (flags->study.as_json)
        print_json(comparison);
    else if (!setting.output_is_stdout)
        print_comparison(comparison, kinds);
    return true;
}

static int run(int argc, char **argv)
{
    g_auto(Flags) flags = {0};
    const GOptionEntry entries[] = {
        {"policy", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags.policies,
         "A preset or a policy file; repeat it. The others are measured against the first",
         "NAME|FILE"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &flags.study.output, "Write a report too",
         "OUT.html"},
        {"by", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags.by,
         "List every user, account, qos, partition or size", "A,B,..."},
        {"from", 0, 0, G_OPTION_ARG_FILENAME, &flags.from,
         "Judge only the jobs submitted then or later", "DATE"},
        {"until", 0, 0, G_OPTION_ARG_FILENAME, &flags.until,
         "Judge only the jobs submitted before then", "DATE"},
        {"feedback", 0, 0, G_OPTION_ARG_NONE, &flags.feedback,
         "Let each user's next batch of jobs wait for the previous one to end", NULL},
        STUDY_OPTIONS(&flags.study),
        {0},
    };
    g_autoptr(GError) error = NULL;
    bool ok = command_parse(&command_compare, entries, &argc, &argv, &error) &&
              compare_and_show(&flags, argv + 1, &error);
    return ok ? 0 : command_report(error);
}

const struct command command_compare = {
    .name = "compare",
    .help_section = FOR_ANALYSIS,
    .operands = "[JOBS...]",
    .summary = "Replay one history under several policies, and show who wins and who loses",
    .example = "mete compare --policy easy --policy fair trace.swf.gz -o compared.html\n"
               "mete compare --policy site.yaml --policy new.yaml --load 1.2 jobs.csv",
    .run = run,
};
