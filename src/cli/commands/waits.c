#include "replay/calibration/waits.h"
#include "base/calendar.h"
#include "cli/cells.h"
#include "cli/progress.h"
#include "cli/rows.h"
#include "cli/whatif/options.h"
#include "cli/whatif/recorded.h"
#include "report/comparison.h"
#include "report/waits.h"

#define SPELLS_SHOWN 40

extern const struct command command_waits;

typedef struct {
    struct recorded_flags recorded;
    GStrv by;
    char *job;
} Flags;

static void flags_clear(Flags *flags)
{
    recorded_flags_clear(&flags->recorded);
    g_strfreev(flags->by);
    g_free(flags->job);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flags, flags_clear)

static void print_job(const json_t *waits)
{
    static const struct column columns[] = {
        {"from", "From", FIGURE_INSTANT}, {"wait_s", "For", FIGURE_DURATION},
        {"cause", "Cause", FIGURE_TEXT},  {"limit", "Limit", FIGURE_TEXT},
        {"idle_cpus", "Idle CPUs"},       {0},
    };
    const json_t *job = json_object_get(waits, "job");
    const json_t *spells = json_object_get(job, "spells");
    g_autoptr(GTimeZone) zone = zone_field(waits);
    print_line("Job %s of %s asked for %s CPU%s at %s, and started %s later.",
               json_text_at(job, "id"), json_text_at(job, "user"),
               figure_at(job, "cpus", FIGURE_NUMBER).text,
               json_integer_at(job, "cpus") == 1 ? "" : "s",
               instant_format(json_integer_at(job, "submit"), zone).text,
               figure_at(waits, "total_wait_s", FIGURE_DURATION).text);
    print_rows(NULL, columns, spells, SPELLS_SHOWN, zone);
    if (json_array_size(spells) > SPELLS_SHOWN)
        print_line("and %zu more; --json lists them all", json_array_size(spells) - SPELLS_SHOWN);
}

static void print_waits(const json_t *waits)
{
    if (json_object_get(waits, "job"))
        print_job(waits);
    else
        print_line("%s job%s on %s CPUs waited %s on average.",
                   figure_at(waits, "jobs", FIGURE_NUMBER).text,
                   json_integer_at(waits, "jobs") == 1 ? "" : "s",
                   figure_at(waits, "cpus", FIGURE_NUMBER).text,
                   figure_at(waits, "mean_wait_s", FIGURE_DURATION).text);
    g_autoptr(Json) causes = cause_rows(json_object_get(waits, "causes"));
    print_rows(NULL, cause_columns, causes, SIZE_MAX, NULL);
    for (enum group_kind kind = 0; kind < GROUP_KIND_COUNT; kind++) {
        g_autoptr(Json) rows = cause_share_rows(groups_in(waits, kind));
        print_rows(NULL, cause_share_columns(group_kind_name(kind)).list, rows, SIZE_MAX, NULL);
    }
    GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);
    add_inferred_sentences(sentences, json_object_get(waits, "inferred"));
    print_sentences(sentences);
}

static bool explain(const Flags *flags, name_list paths, GError **error)
{
    if (flags->by && flags->job)
        return usage_failure(error, "--by is for all jobs, and --job for one; choose one");
    unsigned kinds = 0;
    g_auto(Recorded) recorded = {0};
    if (!group_kinds_from_flag(flags->by, &kinds, error) ||
        !recorded_read(&recorded, &flags->recorded, paths, error))
        return false;
    struct progress bar = progress_begin("Reading the schedule");
    struct steps steps = {progress_show, &bar, .count = INFERENCE_STEPS};
    struct inference_request request = {recorded.source, recorded.workload, recorded.pool_cpus,
                                        .steps = &steps};
    g_autoptr(Inference) inference = inference_run(&request, error);
    bool is_own = !*paths && !flags->recorded.policy && !recorded.pool_cpus;
    bool ok = inference && (!is_own || waits_ask_engine(inference, recorded.workload, error));
    progress_end(&bar);
    if (!ok)
        return false;
    g_autoptr(Json) waits =
        flags->job ? waits_describe_job(inference, recorded.workload, flags->job, error)
                   : waits_describe(inference, recorded.workload, kinds);
    if (waits && flags->recorded.as_json)
        print_json(waits);
    else if (waits)
        print_waits(waits);
    return waits != NULL;
}

static int run(int argc, char **argv)
{
    g_auto(Flags) flags = {0};
    const GOptionEntry entries[] = {
        {"by", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags.by,
         "Divide by user, account, qos, partition or size", "A,B,..."},
        {"job", 0, 0, G_OPTION_ARG_FILENAME, &flags.job, "Tell of one job's wait, spell by spell",
         "ID"},
        RECORDED_OPTIONS(&flags.recorded),
        {0},
    };
    g_autoptr(GError) error = NULL;
    bool ok = command_parse(&command_waits, entries, &argc, &argv, &error) &&
              explain(&flags, (name_list)argv + 1, &error);
    return ok ? 0 : command_report(error);
}

const struct command command_waits = {
    .name = "waits",
    .help_section = FOR_ANALYSIS,
    .operands = "[JOBS...]",
    .summary = "Split every recorded second of waiting by its cause",
    .example = "mete waits --by size trace.swf.gz\n"
               "mete waits --policy site.yaml --job 3 jobs.csv",
    .run = run,
};
