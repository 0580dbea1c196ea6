/* `billing`, `priority`, `fairshare` and `scheduling`. */
#include "formats/slurm/import/importer.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define FLAGS "PriorityFlags"
#define CARRIED_FLAGS                                                                              \
    "FAIR_TREE,NO_FAIR_TREE,MAX_TRES,MAX_TRES_GRES,NO_NORMAL_ALL,NO_NORMAL_PART,NO_NORMAL_QOS,NO_" \
    "NORMAL_ASSOC,"                                                                                \
    "NO_NORMAL_TRES,CALCULATE_RUNNING"

static bool has_flag(const struct importer *importer, const char *flag)
{
    return slurm_value_has(importer->cluster, FLAGS, flag);
}

static double weight_of(struct importer *importer, const char *key)
{
    int64_t weight = import_count(importer, importer->cluster, key, 0);
    return slurm_value_has(importer->cluster, "PriorityType", "priority/basic") ? 0
                                                                                : (double)weight;
}

enum combine combine_of(const struct importer *importer)
{
    if (has_flag(importer, "MAX_TRES_GRES"))
        return COMBINE_MAX_PLUS_RESOURCES;
    return has_flag(importer, "MAX_TRES") ? COMBINE_MAX : COMBINE_SUM;
}

bool tiers_become_priorities(struct importer *importer)
{
    return weight_of(importer, "PriorityWeightPartition") == 0 && importer->tier_count > 1;
}

/* mete divides a priority by the largest, so where Slurm does not, the weight makes up for it. */
static double scale_of(struct importer *importer, const char *flag, const GPtrArray *entries,
                       const char *key, int64_t fallback)
{
    int64_t largest = 1;
    if (!has_flag(importer, flag) && !has_flag(importer, "NO_NORMAL_ALL"))
        return 1;
    entries_foreach (const struct slurm_entry, entry, entries) {
        int64_t priority =
            import_count(importer, entry, slurm_prevailing_key(entry, "Priority", key), fallback);
        largest = MAX(largest, priority);
    }
    return (double)largest;
}

static void write_priority(struct importer *importer)
{
    const struct slurm_site *site = importer->site;
    double weights[FACTOR_COUNT] = {
        [FACTOR_FAIRSHARE] = weight_of(importer, "PriorityWeightFairshare"),
        [FACTOR_AGE] = weight_of(importer, "PriorityWeightAge"),
        [FACTOR_QOS] = weight_of(importer, "PriorityWeightQOS") *
                       scale_of(importer, "NO_NORMAL_QOS", site->qos, "Priority", 0),
        [FACTOR_PARTITION] =
            weight_of(importer, "PriorityWeightPartition") *
            scale_of(importer, "NO_NORMAL_PART", site->partitions, "PriorityJobFactor", 1),
        [FACTOR_SIZE] = weight_of(importer, "PriorityWeightJobSize"),
    };
    if (weights[FACTOR_SIZE] > 0)
        omit(importer, site->cluster, "PriorityWeightJobSize",
             "mete's `size` is the job's share of all CPUs; Slurm averages that with its share of "
             "the nodes");
    bool has_tiers = tiers_become_priorities(importer);
    if (has_tiers) {
        double others = 1;
        for (enum factor factor = 0; factor < FACTOR_COUNT; factor++)
            others += weights[factor];
        weights[FACTOR_PARTITION] = 2 * others * (double)(importer->tier_count - 1);
    }
    if (is_switched_on(site->cluster, "PriorityFavorSmall"))
        weights[FACTOR_SIZE] = -weights[FACTOR_SIZE];

    g_autoptr(GString) map = g_string_new(NULL);
    for (enum factor factor = 0; factor < FACTOR_COUNT; factor++)
        if (weights[factor] != 0)
            yaml_add(map, factor_name(factor), yaml_number(importer, weights[factor]));
    put_section(importer, "priority",
                map->len ? "Slurm's multifactor weights." : "With no weights, jobs go by arrival.");
    if (has_tiers)
        put_comment(importer, 2, "`partition` outweighs all else, as Slurm's PriorityTier does.");
    put_line(importer, "  weights: {%s}", map->str);
    int64_t max_age_s = import_duration(importer, site->cluster, "PriorityMaxAge", 7 * DAY_S);
    put_line(importer, "  max_age: %s", duration_format(MAX(max_age_s, 1)).text);
}

static int64_t reset_period_s(const struct slurm_entry *cluster)
{
    static const struct {
        const char *name;
        int64_t length_s;
    } periods[] = {{"HOURLY", HOUR_S},      {"DAILY", DAY_S},          {"WEEKLY", 7 * DAY_S},
                   {"MONTHLY", 30 * DAY_S}, {"QUARTERLY", 91 * DAY_S}, {"YEARLY", YEAR_S}};
    for (size_t i = 0; i < G_N_ELEMENTS(periods); i++)
        if (slurm_value_has(cluster, "PriorityUsageResetPeriod", periods[i].name))
            return periods[i].length_s;
    return 0;
}

static void write_fairshare(struct importer *importer)
{
    const struct slurm_entry *cluster = importer->cluster;
    bool is_classic = has_flag(importer, "NO_FAIR_TREE") || has_flag(importer, "DEPTH_OBLIVIOUS");
    int64_t half_life_s = import_duration(importer, cluster, "PriorityDecayHalfLife", 7 * DAY_S);
    int64_t every_s = import_duration(importer, cluster, "PriorityCalcPeriod", 5 * MINUTE_S);
    put_section(importer, "fairshare", "`mete import-history` brings the usage so far.");
    put_line(importer, "  algorithm: %s", is_classic ? "classic" : "tree");
    put_line(importer, "  half_life: %s", duration_format(half_life_s).text);
    if (reset_period_s(cluster)) {
        put_line(importer, "  window: %s", duration_format(reset_period_s(cluster)).text);
        omit(importer, cluster, "PriorityUsageResetPeriod",
             "usage leaves a sliding `window` of that length, and is not reset all at once");
    }
    put_line(importer, "  every: %s", duration_format(MAX(every_s, MINUTE_S)).text);
    if (import_count(importer, cluster, "FairShareDampeningFactor", 1) != 1)
        omit(importer, cluster, "FairShareDampeningFactor", "mete's formula has no dampening");
}

static bool read_parameter(const char *item, const char *prefix, int64_t *count)
{
    return g_ascii_strncasecmp(item, prefix, strlen(prefix)) == 0 &&
           count_parse(item + strlen(prefix), count, NULL);
}

static void write_scheduling(struct importer *importer)
{
    const struct slurm_entry *cluster = importer->cluster;
    g_auto(GStrv) parameters = slurm_items(cluster, "SchedulerParameters");
    int64_t tested = 0;
    int64_t bookings = 0;
    for (char **item = parameters; *item; item++)
        if (!read_parameter(*item, "bf_max_job_test=", &tested) &&
            !read_parameter(*item, "bf_job_part_count_reserve=", &bookings))
            omit(importer, cluster, "SchedulerParameters",
                 "all but bf_max_job_test and bf_job_part_count_reserve only tune Slurm's own "
                 "scheduler");
    if (tested > 0 && (bookings == 0 || tested < bookings))
        bookings = tested;
    put_section(importer, "scheduling",
                "Slurm's backfill books a start for each job that it tests.");
    if (slurm_value_has(cluster, "SchedulerType", "sched/builtin"))
        put_line(importer, "  backfill: none");
    else if (bookings > 0)
        put_line(importer, "  bookings: %" PRId64, MIN(bookings, INT32_MAX));
    else
        put_line(importer, "  bookings: all");
}

void write_ordering(struct importer *importer)
{
    g_auto(GStrv) flags = slurm_items(importer->cluster, FLAGS);
    for (char **flag = flags; *flag; flag++)
        if (!slurm_list_has(CARRIED_FLAGS, *flag))
            omit_as(importer, importer->cluster, FLAGS,
                    import_text(importer, FLAGS "=%.80s", *flag),
                    slurm_list_has("DEPTH_OBLIVIOUS", *flag) ? "`classic` is the nearest formula"
                                                             : "mete has no such variant");
    if (combine_of(importer) != COMBINE_SUM) {
        put_section(importer, "billing", "Of CPUs and memory, a job pays only for the dearer.");
        put_line(importer, "  combine: %s", combine_name(combine_of(importer)));
    }
    write_priority(importer);
    write_fairshare(importer);
    write_scheduling(importer);
}
