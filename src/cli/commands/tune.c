#include "cli/progress.h"
#include "cli/rows.h"
#include "cli/whatif/calibrating.h"
#include "replay/tuning.h"
#include "report/calibration.h"
#include "report/comparison.h"

#define DEFAULT_GOAL "slowdown"
#define DEFAULT_TRIALS 63
#define DEFAULT_FIT 0.7
#define TRIALS_MAX 100000

extern const struct command command_tune;

typedef struct {
    char *policy;
    GStrv knobs;
    char *goal;
    GStrv requirements;
    char *fit;
    char *trials;
    char *seed;
    struct study_flags study;
} Flags;

static void flags_clear(Flags *flags)
{
    g_free(flags->policy);
    g_strfreev(flags->knobs);
    g_free(flags->goal);
    g_strfreev(flags->requirements);
    g_free(flags->fit);
    g_free(flags->trials);
    g_free(flags->seed);
    study_flags_clear(&flags->study);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flags, flags_clear)

static bool read_knobs(GStrv texts, GPtrArray *knobs, GError **error)
{
    if (!texts)
        return usage_failure(error, "name a key and its values, as in `--vary "
                                    "priority.weights.age=0..100000`");
    for (char **text = texts; *text; text++) {
        struct knob *knob = knob_parse(*text, error);
        if (!knob)
            return false;
        g_ptr_array_add(knobs, knob);
        for (guint i = 0; i + 1 < knobs->len; i++)
            if (g_str_equal(((struct knob *)knobs->pdata[i])->key, knob->key))
                return usage_failure(error, "--vary: %s is named twice; list its values in one",
                                     knob->key);
    }
    return true;
}

static bool read_goal(const Flags *flags, GArray *requirements, struct goal *goal, GError **error)
{
    for (char **text = flags->requirements; text && *text; text++) {
        struct requirement requirement;
        if (!requirement_parse(*text, &requirement, error))
            return false;
        g_array_append_val(requirements, requirement);
    }
    *goal = (struct goal){metric_find("--goal", flags->goal ? flags->goal : DEFAULT_GOAL, error),
                          (struct requirement *)requirements->data, requirements->len};
    return goal->metric != NULL;
}

static json_t *tune(const Flags *flags, const struct study_setting *setting,
                    struct tuning_request request, GError **error)
{
    const struct replay_input *input = &setting->input;
    request.name = flags->policy ? flags->policy : replay_input_default_policy(input);
    g_autoptr(PolicySource) source = replay_input_load_policy(
        input, &setting->variation, request.name, (name_list)flags->study.overrides, error);
    g_autoptr(Workload) workload = source ? replay_input_read(input, source, error) : NULL;
    g_auto(StudyBasis) basis = {0};
    if (!workload ||
        !study_calibrate(&basis, &flags->study, setting, request.name, workload, error))
        return NULL;
    request.calibration = basis.calibration;
    request.is_varied = basis.is_varied;
    request.repeats = setting->repeats;
    struct progress bar = progress_begin("Tuning");
    request.source = source;
    request.workload = workload;
    request.variation = &setting->variation;
    request.period_s = setting->period_s;
    request.workers = (struct workers){setting->workers.count, progress_show, &bar};
    bool lost_hardware = false;
    json_t *tuning = tuning_run(&request, &lost_hardware, error);
    progress_end(&bar);
    if (lost_hardware)
        warn_of_flat_pool();
    return tuning;
}

static bool is_met(const json_t *tuning, const char *part)
{
    return json_flag_at(json_object_get(tuning, part), "met");
}

/* A line for each value, after `prefix`. Free with g_free. */
static char *list_values(const json_t *tuning, const char *prefix)
{
    GString *lines = g_string_new(NULL);
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach (json_object_get(tuning, "values"), key, value) {
        g_autofree char *setting = g_strconcat(key, "=", json_string_value(value), NULL);
        g_autofree char *printable = text_printable(setting);
        g_string_append_printf(lines, "%s%s\n", prefix, printable);
    }
    return g_string_free(lines, false);
}

static void print_part(const json_t *tuning, const char *key, const char *description)
{
    static const struct column others[] = {
        {"name", "Policy", FIGURE_TEXT},
        {"unfinished", "Jobs not run", .is_optional = true},
        {"utilization", "Utilization", FIGURE_FRACTION},
        {"near_misses", "Near misses"},
        {"fairness", "Fairness"},
        {"share_gap", "Share gap", FIGURE_FRACTION},
        {0},
    };
    const json_t *part = json_object_get(tuning, key);
    json_t *before = json_copy(json_object_get(part, "before"));
    json_t *after = json_copy(json_object_get(part, "after"));
    json_put_text(before, "name", json_text_at(tuning, "name"));
    json_put_text(after, "name", "tuned");
    g_autoptr(Json) rows = json_pack("[oo]", before, after);
    g_autofree char *title = g_strdup_printf("On the %s: %s jobs", description,
                                             figure_at(part, "jobs", FIGURE_NUMBER).text);
    print_rows(title, policy_wait_columns, rows, SIZE_MAX, NULL);
    print_rows(NULL, others, rows, SIZE_MAX, NULL);
}

static void print_tuning(const json_t *tuning)
{
    const json_t *test = json_object_get(tuning, "test");
    g_autofree char *values = list_values(tuning, "  ");
    size_t tried = json_array_size(json_object_get(tuning, "trials"));
    g_autofree char *warning = baseline_warning(tuning, json_text_at(tuning, "name"));
    if (warning)
        print_line("%s", warning);
    if (!*values)
        print_line("None of %zu trials does better than %s as it is.", tried,
                   json_text_at(tuning, "name"));
    else if (is_met(tuning, "fit"))
        print_line("The best of %zu trials for %s:", tried, json_text_at(tuning, "goal"));
    else
        print_line("The nearest of %zu trials to the requirements:", tried);
    fputs(values, stdout);
    print_part(tuning, "fit", "earlier part, to which it was fitted");
    print_part(tuning, "test", "later part, which the search did not see");
    GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);
    add_calibration_sentences(sentences, json_object_get(tuning, "inferred"));
    print_sentences(sentences);
    if (!*values)
        return;
    g_autoptr(Json) changes = json_array();
    g_autofree char *note = interval_note(test);
    add_change_rows(changes, "tuned", json_object_get(test, "before"),
                    json_object_get(test, "change"));
    print_rows("The change on the later part", change_columns, changes, SIZE_MAX, NULL);
    print_line("%s", note);
}

/* NULL if fair-share is as strong as it was. Free with g_free. */
static char *fairshare_warning(const json_t *tuning)
{
    const json_t *test = json_object_get(tuning, "test");
    const char *fate = json_text_at(test, "fairshare");
    if (!fate)
        return NULL;
    return g_strdup_printf(
        "in the tuned policy fair-share is %s: the share gap goes from %s to %s; to keep it, add "
        "a bound such as --require 'shares<=10%%'",
        fate, figure_at(json_object_get(test, "before"), "share_gap", FIGURE_FRACTION).text,
        figure_at(json_object_get(test, "after"), "share_gap", FIGURE_FRACTION).text);
}

static bool write_policy(const json_t *tuning, struct output_file *file, GError **error)
{
    g_autofree char *values = list_values(tuning, "#   ");
    g_autofree char *warning = fairshare_warning(tuning);
    fprintf(file->stream, "# Tuned for %s%s\n%s", json_text_at(tuning, "goal"),
            *values ? ":" : ", with no change.", values);
    if (warning)
        fprintf(file->stream, "# Note that %s.\n", warning);
    fprintf(file->stream, "\n%s", json_text_at(tuning, "policy"));
    return output_file_commit(file, error);
}

static bool conclude(const Flags *flags, const struct study_setting *setting, const json_t *tuning,
                     GError **error)
{
    if (flags->study.as_json)
        print_json(tuning);
    else if (!setting->output_is_stdout)
        print_tuning(tuning);
    fflush(stdout);
    if (!is_met(tuning, "fit"))
        return failure(error, "no trial meets the requirements, so no policy is written; loosen "
                              "them, or vary other values");
    g_autofree char *warning = fairshare_warning(tuning);
    if (warning)
        command_warn("%s", warning);
    const char *unmeasured = json_text_at(json_object_get(tuning, "test"), "unmeasured");
    if (unmeasured)
        command_warn("the policy is not tested: on the later part %s", unmeasured);
    else if (!is_met(tuning, "test"))
        command_warn("on the later part the policy breaks a requirement, or runs fewer jobs");
    return !setting->output || write_policy(tuning, setting->output, error);
}

static bool tune_and_show(const Flags *flags, char **operands, GError **error)
{
    g_autoptr(GPtrArray) knobs = g_ptr_array_new_with_free_func((GDestroyNotify)knob_free);
    g_autoptr(GArray) requirements = g_array_new(false, false, sizeof(struct requirement));
    g_auto(StudySetting) setting = {0};
    struct tuning_request request = {
        .knobs = knobs, .fit_fraction = DEFAULT_FIT, .budget = DEFAULT_TRIALS, .seed = 1};
    if (!read_knobs(flags->knobs, knobs, error) ||
        !read_goal(flags, requirements, &request.goal, error) ||
        !number_from_flag("--fit", flags->fit, 0.01, 0.99, &request.fit_fraction, error) ||
        !count_from_flag("--trials", flags->trials, TRIALS_MAX, &request.budget, error) ||
        !count_from_flag("--seed", flags->seed, INT32_MAX, &request.seed, error) ||
        !study_setting_read(&setting, &flags->study, (const char *[]){flags->policy, NULL},
                            operands, error))
        return false;
    g_autoptr(Json) tuning = tune(flags, &setting, request, error);
    return tuning && conclude(flags, &setting, tuning, error);
}

static int run(int argc, char **argv)
{
    g_auto(Flags) flags = {0};
    const GOptionEntry entries[] = {
        {"policy", 0, 0, G_OPTION_ARG_FILENAME, &flags.policy,
         "The policy to start from (default: " DEFAULT_POLICY "; with no JOBS, the scheduler's)",
         "NAME|FILE"},
        {"vary", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags.knobs,
         "A key to search, with A,B,C or LOW..HIGH; may be repeated", "KEY=VALUES"},
        {"goal", 0, 0, G_OPTION_ARG_FILENAME, &flags.goal,
         "slowdown (default), wait, median_wait, p95_wait, max_wait, new_work_wait, near_misses, "
         "shares, utilization or fairness",
         "FIGURE"},
        {"require", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags.requirements,
         "A bound on one of those, such as 'max_wait<=3d'; may be repeated", "BOUND"},
        {"fit", 0, 0, G_OPTION_ARG_FILENAME, &flags.fit,
         "Search on this part of the jobs, and test on the rest (default: " G_STRINGIFY(
             DEFAULT_FIT) ")",
         "FRACTION"},
        {"trials", 0, 0, G_OPTION_ARG_FILENAME, &flags.trials,
         "Try at most so many policies (default: " G_STRINGIFY(DEFAULT_TRIALS) ")", "N"},
        {"seed", 0, 0, G_OPTION_ARG_FILENAME, &flags.seed, "Search along another path", "N"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &flags.study.output,
         "Write the policy; `-` prints it in place of the summary", "OUT.yaml"},
        STUDY_OPTIONS(&flags.study),
        {0},
    };
    g_autoptr(GError) error = NULL;
    if (!command_parse(&command_tune, entries, &argc, &argv, &error))
        return command_report(error);
    return tune_and_show(&flags, argv + 1, &error) ? 0 : command_report(error);
}

const struct command command_tune = {
    .name = "tune",
    .help_section = FOR_ANALYSIS,
    .operands = "[JOBS...]",
    .summary = "Search a policy's values for a goal, test them on later jobs, and write the policy",
    .example = "mete tune --policy fair --vary priority.weights.age=0..100000 \\\n"
               "  --vary scheduling.backfill=priority,shortest_first \\\n"
               "  --goal slowdown --require 'max_wait<=3d' -o tuned.yaml trace.swf.gz",
    .run = run,
};
