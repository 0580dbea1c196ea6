#include "cli/analysis/gather.h"

#include "analysis/statistics.h"
#include "base/text.h"
#include "cli/cells.h"
#include "cli/client.h"
#include "cli/live_history.h"
#include "replay/pricing.h"

#include <malloc.h>

typedef struct gathering {
    const struct analysis_options *options;
    struct job_frame *job_frame;
    struct pricing *pricing;          /* NULL without --policy */
    struct job_frame_setting setting; /* holds a reference to its zone */
    json_t *live_policy;
    int64_t malformed;
    int64_t duplicates;
} Gathering;

static void gathering_clear(struct gathering *gathering)
{
    job_frame_free(gathering->job_frame);
    pricing_free(gathering->pricing);
    g_clear_pointer(&gathering->setting.zone, g_time_zone_unref);
    json_decref(gathering->live_policy);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Gathering, gathering_clear)

/* `charged` is what the scheduler took for the run; a policy prices it anew. */
static void add_record(void *context, const struct job_record *record, double charged)
{
    struct gathering *gathering = context;
    struct row *row = job_frame_add(gathering->job_frame, record);
    row->charge = charged;
    if (gathering->pricing && row->matches)
        row->charge = pricing_charge(gathering->pricing, record);
}

static bool load_policy(struct gathering *gathering, GError **error)
{
    const struct analysis_options *options = gathering->options;
    g_autoptr(PolicySource) source =
        policy_source_load(options->policy, (name_list)options->overrides, error);
    gathering->pricing = source ? pricing_new(source, NULL, error) : NULL;
    if (!gathering->pricing)
        return false;
    const struct policy *policy = pricing_policy(gathering->pricing);
    gathering->setting.has_costs = true;
    gathering->setting.currency = policy->billing.currency;
    gathering->setting.money_per_unit = policy->billing.money_per_unit;
    if (policy_source_has_nodes(source) && !gathering->setting.cluster_cpus)
        gathering->setting.cluster_cpus = policy_cpu_count(policy);
    return true;
}

static bool read_files(struct gathering *gathering, GError **error)
{
    struct job_file_options options = job_file_options_from(&gathering->options->files);
    g_autoptr(GTimeZone) local_zone = g_time_zone_new_local();
    options.default_zone =
        gathering->pricing ? pricing_policy(gathering->pricing)->zone : local_zone;
    g_autoptr(JobReader) reader = job_reader_new(gathering->options->paths, &options, error);
    if (!reader)
        return false;
    GError *cause = NULL;
    for (struct job_record record; job_reader_next(reader, &record, &cause);)
        add_record(gathering, &record, 0);
    if (cause) {
        g_propagate_error(error, cause);
        return false;
    }
    const struct job_file_facts *facts = job_reader_facts(reader);
    if (facts->records == 0) {
        g_autofree char *names = g_strjoinv(", ", (char **)gathering->options->paths);
        return failure(error, "%s: no job could be read", names);
    }
    gathering->malformed = facts->malformed;
    gathering->duplicates = facts->duplicates;
    gathering->setting.zone = g_time_zone_ref(facts->zone ? facts->zone : options.default_zone);
    if (!gathering->setting.cluster_cpus)
        gathering->setting.cluster_cpus = facts->pool_cpus;
    return true;
}

static bool read_live_setting(struct gathering *gathering, GError **error)
{
    const char *state = gathering->options->state;
    const json_t *policy = gathering->live_policy = client_call(state, "policy", NULL, error);
    if (!policy)
        return false;
    struct job_frame_setting *setting = &gathering->setting;
    setting->zone = zone_field(policy);
    if (!setting->cluster_cpus)
        setting->cluster_cpus = json_integer_at(policy, "cpus");
    if (!gathering->pricing) {
        setting->has_costs = true;
        setting->currency = json_text_at(policy, "currency");
        setting->money_per_unit = json_number_at(policy, "money_per_unit");
    }
    return true;
}

static bool read_history(struct gathering *gathering, GError **error)
{
    struct job_frame_setting *setting = &gathering->setting;
    return read_live_setting(gathering, error) &&
           analysis_options_period(gathering->options, setting, error) &&
           live_history_read_period(gathering->options->state, setting->from_s, setting->until_s,
                                    add_record, gathering, error);
}

static void warn_of_strangers(const struct job_frame *job_frame, const char *option,
                              const char *list, enum dimension by)
{
    g_auto(GStrv) names = g_strsplit(list ? list : "", ",", -1);
    for (char **name = names; *name; name++)
        if (names_find(&job_frame->names[by], *name) == NO_NAME)
            command_warn("--%s: no job has the %s `%s`", option, dimension_name(by), *name);
}

static void warn_of_slips(const struct gathering *gathering)
{
    const struct query *query = &gathering->options->query;
    for (enum dimension by = 0; by < FILTER_COUNT; by++)
        warn_of_strangers(gathering->job_frame, dimension_name(by), query->filters[by], by);
    warn_of_strangers(gathering->job_frame, "production", query->production, BY_PARTITION);
    g_autofree char *refusals = gathering->pricing ? pricing_warning(gathering->pricing) : NULL;
    if (refusals)
        command_warn("%s", refusals);
}

/* The statistics take and free dozens of large columns. Left alone, glibc gives each back to the
 * kernel, and the next one faults every page in anew. */
static void keep_freed_memory(void)
{
#ifdef __GLIBC__
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
#endif
}

json_t *gather_statistics(const struct analysis_options *options, GError **error)
{
    g_auto(Gathering) gathering = {options, job_frame_new(&options->query),
                                   .setting.cluster_cpus = options->cluster_cpus};
    if ((options->policy && !load_policy(&gathering, error)) ||
        !(*options->paths ? read_files : read_history)(&gathering, error) ||
        !analysis_options_period(options, &gathering.setting, error))
        return NULL;
    warn_of_slips(&gathering);
    keep_freed_memory();
    job_frame_close(gathering.job_frame, &gathering.setting);
    json_t *statistics = statistics_of(gathering.job_frame);
    json_put_count(statistics, "malformed", gathering.malformed);
    json_put_count(statistics, "duplicates", gathering.duplicates);
    return statistics;
}
