#include "cli/progress.h"
#include "cli/rows.h"
#include "cli/whatif/calibrating.h"
#include "replay/expansion.h"
#include "report/calibration.h"
#include "report/comparison.h"
#include "report/waits.h"

#include <string.h>

#define DEFAULT_MIXES 12
#define MIXES_MAX 200

extern const struct command command_expand;

typedef struct {
    char *policy;
    char *offers;
    char *budget;
    char *mixes;
    struct study_flags study;
} Flags;

static void flags_clear(Flags *flags)
{
    g_free(flags->policy);
    g_free(flags->offers);
    g_free(flags->budget);
    g_free(flags->mixes);
    study_flags_clear(&flags->study);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flags, flags_clear)

/* `250000`, `250,000`, `250k` or `1.5M`. */
static bool read_budget(const char *text, double *budget, GError **error)
{
    g_autoptr(GString) digits = g_string_new(text);
    if (g_regex_match_simple("^\\d{1,3}(,\\d{3})+(\\.\\d*)?$", text, G_REGEX_RAW, 0))
        g_string_replace(digits, ",", "", 0);
    const char *unit = digits->len ? strchr("kKM", digits->str[digits->len - 1]) : NULL;
    g_string_truncate(digits, digits->len - (unit != NULL));
    if (!text_to_number(digits->str, budget, NULL) || *budget <= 0 || *budget > 1e15)
        return usage_failure(error, "--budget: `%s` is not an amount such as 250000 or 250k", text);
    *budget *= !unit ? 1 : *unit == 'M' ? 1e6 : 1e3;
    return true;
}

static json_t *mix_rows(const json_t *expansion)
{
    const json_t *mixes = json_object_get(expansion, "mixes");
    double today_s = json_figure_at(json_object_get(expansion, "today"), "mean_wait_s");
    json_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(mixes); i++) {
        json_t *row = json_copy(json_array_get(mixes, i));
        put_relative_change(row, json_object_get(json_array_get(mixes, i), "change"), today_s);
        json_put_figure(row, "saved_hours", json_number_at(row, "saved_wait_s") / HOUR_S);
        json_array_append_new(rows, row);
    }
    return rows;
}

static void print_conclusion(const json_t *expansion)
{
    const json_t *best = json_array_get(json_object_get(expansion, "mixes"), 0);
    const json_t *today = json_object_get(expansion, "today");
    bool is_sure =
        g_strcmp0(json_text_at(json_object_get(best, "change"), "verdict"), "better") == 0;
    if (!best)
        print_line("No mix helps: the budget buys none of the offers.");
    else if (!json_flag_at(expansion, "helps"))
        print_line("No mix helps: none takes even 2%% off the mean wait of %s.",
                   figure_at(today, "mean_wait_s", FIGURE_DURATION).text);
    else
        print_line("The best mix is %s. The mean wait goes from %s to %s%s.", row_name(best),
                   figure_at(today, "mean_wait_s", FIGURE_DURATION).text,
                   figure_at(best, "mean_wait_s", FIGURE_DURATION).text,
                   is_sure ? "" : ", but that may be chance");
}

static void print_expansion(const json_t *expansion)
{
    static const struct column columns[] = {
        {"name", "Mix", FIGURE_TEXT},
        {"price", "Price"},
        {"cpus", "CPUs"},
        {"more_finished", "More jobs run", .is_optional = true},
        {"mean_wait_s", "Mean wait", FIGURE_DURATION},
        {"saved_hours", "Hours saved"},
        {"change", "Change", FIGURE_CHANGE},
        {"range", "95% interval", FIGURE_TEXT, true},
        {"verdict", "Verdict", FIGURE_TEXT},
        {0},
    };
    const json_t *today = json_object_get(expansion, "today");
    g_autofree char *warning = baseline_warning(expansion, row_name(today));
    if (warning)
        print_line("%s", warning);
    print_conclusion(expansion);
    g_autoptr(Json) rows = mix_rows(expansion);
    g_autoptr(Json) causes = cause_rows(json_object_get(today, "causes"));
    print_rows(NULL, columns, rows, SIZE_MAX, NULL);
    print_rows("On today's cluster", cause_columns, causes, SIZE_MAX, NULL);
    GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);
    if (json_flag_at(today, "flat_pool"))
        g_ptr_array_add(sentences, g_strdup("The cluster is a flat pool, so only the CPUs of an "
                                            "offer count."));
    add_calibration_sentences(sentences, json_object_get(expansion, "inferred"));
    g_ptr_array_add(sentences, interval_note(expansion));
    print_sentences(sentences);
}

static json_t *expand(const Flags *flags, const struct study_setting *setting,
                      struct expansion_request request, GError **error)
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
    struct progress bar = progress_begin("Replaying");
    request.source = source;
    request.comparison = study_comparison(setting, &basis, workload, &bar);
    json_t *expansion = expansion_run(&request, error);
    progress_end(&bar);
    return expansion;
}

static bool expand_and_show(const Flags *flags, char **operands, GError **error)
{
    if (!flags->offers || !flags->budget)
        return usage_failure(error, "give the nodes and the money, as in `--offers offers.yaml "
                                    "--budget 250000`");
    struct expansion_request request = {.most_mixes = DEFAULT_MIXES};
    if (!read_budget(flags->budget, &request.budget, error) ||
        !count_from_flag("--mixes", flags->mixes, MIXES_MAX, &request.most_mixes, error))
        return false;
    g_autoptr(GArray) offers = offers_read(flags->offers, error);
    g_auto(StudySetting) setting = {0};
    request.offers = offers;
    g_autoptr(Json) expansion =
        offers && study_setting_read(&setting, &flags->study, NULL, operands, error)
            ? expand(flags, &setting, request, error)
            : NULL;
    if (expansion && flags->study.as_json)
        print_json(expansion);
    else if (expansion)
        print_expansion(expansion);
    return expansion != NULL;
}

static int run(int argc, char **argv)
{
    g_auto(Flags) flags = {0};
    const GOptionEntry entries[] = {
        {"offers", 0, 0, G_OPTION_ARG_FILENAME, &flags.offers,
         "A YAML list of kinds of node, each with its `name` and `price`", "FILE"},
        {"budget", 0, 0, G_OPTION_ARG_FILENAME, &flags.budget, "The most to spend", "AMOUNT"},
        {"policy", 0, 0, G_OPTION_ARG_FILENAME, &flags.policy,
         "Today's policy (default: " DEFAULT_POLICY "; with no JOBS, the scheduler's)",
         "NAME|FILE"},
        {"mixes", 0, 0, G_OPTION_ARG_FILENAME, &flags.mixes,
         "Try at most so many, but each offer alone (default: " G_STRINGIFY(DEFAULT_MIXES) ")",
         "N"},
        STUDY_OPTIONS(&flags.study),
        {0},
    };
    g_autoptr(GError) error = NULL;
    bool ok = command_parse(&command_expand, entries, &argc, &argv, &error) &&
              expand_and_show(&flags, argv + 1, &error);
    return ok ? 0 : command_report(error);
}

const struct command command_expand = {
    .name = "expand",
    .help_section = FOR_ANALYSIS,
    .operands = "[JOBS...]",
    .summary = "Rank the mixes of new nodes that a budget buys by the waiting that they save",
    .example = "mete expand --policy site.yaml --offers offers.yaml --budget 250000 jobs.csv",
    .run = run,
};
