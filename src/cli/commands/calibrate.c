#include "cli/output_file.h"
#include "cli/progress.h"
#include "cli/rows.h"
#include "cli/whatif/options.h"
#include "cli/whatif/recorded.h"
#include "replay/calibration/learning.h"
#include "report/calibration.h"

extern const struct command command_calibrate;

typedef struct {
    struct recorded_flags recorded;
    GStrv events;
    GStrv reservations;
    char *output;
    char *workers;
} Flags;

static void flags_clear(Flags *flags)
{
    recorded_flags_clear(&flags->recorded);
    g_strfreev(flags->events);
    g_strfreev(flags->reservations);
    g_free(flags->output);
    g_free(flags->workers);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flags, flags_clear)

/* Their local times are in the same zone as the jobs'. */
static bool read_downtime(GArray *list, const Flags *flags, const struct recorded *recorded,
                          GError **error)
{
    struct policy_setting setting = {.default_zone = recorded->workload->zone};
    g_autoptr(Policy) policy = policy_build(recorded->source, &setting, error);
    if (!policy)
        return false;
    const char *named = flags->recorded.files.timezone;
    g_autoptr(GTimeZone) given = named ? g_time_zone_new_identifier(named) : NULL;
    GTimeZone *zone = given ? given : policy->zone;
    for (char **path = flags->events; path && *path; path++)
        if (!downtime_read_events(list, *path, zone, error))
            return false;
    for (char **path = flags->reservations; path && *path; path++)
        if (!downtime_read_reservations(list, *path, zone, error))
            return false;
    return true;
}

static struct output_file *open_output(const Flags *flags, name_list paths, GError **error)
{
    const char *path = flags->output ? flags->output : "-";
    const name_list inputs[] = {paths, (const char *[]){flags->recorded.policy, NULL},
                                (name_list)flags->events, (name_list)flags->reservations};
    for (size_t i = 0; i < G_N_ELEMENTS(inputs); i++)
        if (inputs[i] && !output_spares_inputs("-o", path, inputs[i], error))
            return NULL;
    return output_file_open(path, error);
}

static void print_learning(const json_t *learning, const char *path)
{
    static const struct column columns[] = {
        {"name", "Order", FIGURE_TEXT},
        {"typical_factor", "A wait is off by a factor of"},
        {"ratio", "Mean wait over the recorded"},
        {0},
    };
    const json_t *baseline = json_object_get(learning, "baseline");
    print_line("Wrote %s. Its %s jobs waited %s on average. Replayed under it they wait %s, and "
               "with their holds %s.",
               path, figure_at(learning, "jobs", FIGURE_NUMBER).text,
               figure_at(baseline, "recorded_mean_wait_s", FIGURE_DURATION).text,
               figure_at(json_object_get(learning, "without_holds"), "replayed_mean_wait_s",
                         FIGURE_DURATION)
                   .text,
               figure_at(baseline, "replayed_mean_wait_s", FIGURE_DURATION).text);
    GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);
    add_calibration_sentences(sentences, json_object_get(learning, "inferred"));
    print_sentences(sentences);
    print_rows(NULL, columns, json_object_get(learning, "orders"), SIZE_MAX, NULL);
}

static bool calibrate(const Flags *flags, name_list paths, GError **error)
{
    bool to_file = flags->output && !g_str_equal(flags->output, "-");
    if (flags->output && !to_file && flags->recorded.as_json)
        return usage_failure(error, "`-o -` and --json cannot share the output");
    struct workers workers = {0};
    g_autoptr(OutputFile) output = workers_from_flag(flags->workers, &workers, error)
                                       ? open_output(flags, paths, error)
                                       : NULL;
    g_auto(Recorded) recorded = {0};
    g_autoptr(GArray) downtime = downtime_list_new();
    if (!output || !recorded_read(&recorded, &flags->recorded, paths, error) ||
        !read_downtime(downtime, flags, &recorded, error))
        return false;
    struct progress bar = progress_begin("Calibrating");
    struct steps steps = {progress_show, &bar, .count = LEARNING_STEPS};
    struct inference_request request = {recorded.source, recorded.workload, recorded.pool_cpus,
                                        downtime, &steps};
    g_autoptr(Json) learning = learning_run(&request, workers.count, error);
    progress_end(&bar);
    if (!learning)
        return false;
    if (to_file || !flags->recorded.as_json)
        fputs(json_text_at(learning, "policy"), output->stream);
    if (!output_file_commit(output, error))
        return false;
    if (flags->recorded.as_json)
        print_json(learning);
    else if (to_file)
        print_learning(learning, flags->output);
    return true;
}

static int run(int argc, char **argv)
{
    g_auto(Flags) flags = {0};
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &flags.output,
         "Write the policy there, and print a summary (default: print the policy)", "OUT.yaml"},
        {"events", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags.events,
         "The output of `sacctmgr show event`; may be repeated", "FILE"},
        {"reservations", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags.reservations,
         "The output of `sacctmgr show reservation` or `scontrol show reservation`", "FILE"},
        WORKERS_OPTION(&flags.workers),
        RECORDED_OPTIONS(&flags.recorded),
        {0},
    };
    g_autoptr(GError) error = NULL;
    bool ok = command_parse(&command_calibrate, entries, &argc, &argv, &error) &&
              calibrate(&flags, (name_list)argv + 1, &error);
    return ok ? 0 : command_report(error);
}

const struct command command_calibrate = {
    .name = "calibrate",
    .help_section = FOR_ANALYSIS,
    .operands = "[JOBS...]",
    .summary =
        "Learn a site's nodes, outages, caps and order from its history, and write the policy",
    .example = "mete calibrate trace.swf.gz -o learnt.yaml\n"
               "mete calibrate --policy today.yaml --events events.txt jobs.txt -o site.yaml",
    .run = run,
};
