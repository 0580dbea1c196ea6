#include "cli/analysis/gather.h"

#include "analysis/past_prices.h"
#include "base/text.h"
#include "cli/analysis/causes.h"
#include "cli/analysis/live_site.h"
#include "cli/cells.h"
#include "cli/client.h"
#include "cli/live_history.h"
#include "formats/read_ahead.h"
#include "model/access.h"
#include "os/allocator.h"
#include "replay/pricing.h"

#include <math.h>

typedef struct gathering {
    const struct analysis_options *options;
    struct job_frame *job_frame;
    struct pricing *pricing;          /* NULL without --policy */
    struct job_frame_setting setting; /* holds a reference to its zone */
    json_t *live_policy;
    struct policy_source *source; /* of --policy */
    struct causes *causes;        /* NULL where only costs are asked for */
    GArray *cpu_charges; /* by row, while they may yet be needed in place of recorded billing */
    bool lacks_charges;  /* of runs that match the filters, as the caller may not see them */
    bool has_only_some;  /* of the jobs that the filters leave out */
} Gathering;

static void gathering_clear(struct gathering *gathering)
{
    job_frame_free(gathering->job_frame);
    pricing_free(gathering->pricing);
    g_clear_pointer(&gathering->setting.zone, g_time_zone_unref);
    json_decref(gathering->live_policy);
    policy_source_free(gathering->source);
    causes_free(gathering->causes);
    g_clear_pointer(&gathering->cpu_charges, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Gathering, gathering_clear)

static void price_saving(const struct gathering *gathering, const struct job_record *record,
                         struct efficiency *efficiency)
{
    const double *sufficient = efficiency->sufficient;
    double fraction = pricing_saving(gathering->pricing, record,
                                     &(struct amounts){(int64_t)sufficient[HELD_CPUS],
                                                       (int64_t)sufficient[HELD_MEMORY],
                                                       (int64_t)sufficient[HELD_GPUS]});
    if (!isnan(fraction))
        efficiency->saved_fraction = fraction;
}

/* A policy prices the run anew, and gives it the user's account if it names none. */
static void add_priced_record(struct gathering *gathering, const struct job_record *record)
{
    struct job_record settled = *record;
    struct identity who = {.user = record->request.user, .groups = record->request.groups};
    const struct account *account =
        record->request.account ? NULL : default_account(pricing_policy(gathering->pricing), &who);
    settled.request.account = account ? account->name : record->request.account;
    struct row *row = job_frame_add(gathering->job_frame, &settled);
    row->charge = row->matches ? pricing_charge(gathering->pricing, record) : 0;
    if (row->efficiency && row->charge > 0)
        price_saving(gathering, record, job_frame_efficiency(gathering->job_frame, row));
}

static void add_record(struct gathering *gathering, const struct job_record *record,
                       micro_units charged)
{
    if (gathering->pricing)
        add_priced_record(gathering, record);
    else
        job_frame_add(gathering->job_frame, record)->charge = charged;
    if (gathering->causes)
        causes_note(gathering->causes, gathering->job_frame, record);
}

static void add_live_record(void *context, const struct job_record *record,
                            const struct run_cost *cost)
{
    struct gathering *gathering = context;
    bool is_withheld = isnan(cost->units) && !gathering->pricing;
    if (is_withheld && gathering->options->kind == ANALYSIS_OF_COSTS) {
        gathering->lacks_charges |= job_frame_lets_through(gathering->job_frame, record);
        return;
    }
    add_record(gathering, record, isnan(cost->units) ? 0 : llround(cost->units * MICRO_PER_UNIT));
    if (!gathering->pricing && !gathering->options->currency)
        past_prices_note(gathering->job_frame, cost);
    const struct job_frame *job_frame = gathering->job_frame;
    gathering->lacks_charges |= is_withheld && job_frame->rows[job_frame->count - 1].matches;
}

/* A sum of some charges would pass for that of all. */
static void own_up_to_lacking_charges(struct gathering *gathering)
{
    if (gathering->options->kind == ANALYSIS_OF_COSTS) {
        command_warn("this has only your own jobs and those of your accounts, as other charges "
                     "are for their accounts' members");
        return;
    }
    gathering->setting.costs = COSTS_NONE;
    for (size_t i = 0; i < gathering->job_frame->count; i++)
        gathering->job_frame->rows[i].charge = 0;
    command_warn("charges are left out, as they are for their accounts' members; select your own "
                 "with --user or --account");
}

static void add_file_record(void *context, const struct job_record *record)
{
    struct gathering *gathering = context;
    add_record(gathering, record,
               record->billing > 0 ? charge_at_billing(record, record->billing) : 0);
    if (gathering->cpu_charges) {
        micro_units charge = charge_at_billing(record, record->allocated_cpus);
        g_array_append_val(gathering->cpu_charges, charge);
    }
}

/* Slurm leaves out a billing of 0, so a run without one among runs that have it was free. */
static void settle_costs(struct gathering *gathering)
{
    struct job_frame *job_frame = gathering->job_frame;
    if (job_frame->has_billing) {
        gathering->setting.costs = COSTS_RECORDED;
    } else if (gathering->cpu_charges) {
        gathering->setting.costs = COSTS_BY_CPUS;
        for (size_t i = 0; i < job_frame->count; i++)
            job_frame->rows[i].charge = g_array_index(gathering->cpu_charges, micro_units, i);
    }
}

static bool load_policy(struct gathering *gathering, GError **error)
{
    const struct analysis_options *options = gathering->options;
    const struct policy_source *source = gathering->source =
        policy_source_load(options->policy, (name_list)options->overrides, error);
    gathering->pricing = source ? pricing_new(source, NULL, error) : NULL;
    if (!gathering->pricing)
        return false;
    const struct policy *policy = pricing_policy(gathering->pricing);
    gathering->setting.costs = COSTS_BY_POLICY;
    gathering->setting.currency = policy->billing.currency;
    gathering->setting.money_per_unit = policy->billing.money_per_unit;
    struct site_facts *site = &gathering->job_frame->site;
    if (policy_source_has_nodes(source))
        site_facts_add_nodes_of(site, policy);
    for (int32_t i = 0; i < policy->account_count; i++)
        site_facts_add_account(site, policy->accounts[i].name, policy->accounts[i].parent);
    return true;
}

static bool find_causes(struct gathering *gathering, const struct job_file_facts *facts,
                        GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (!gathering->causes ||
        causes_find(gathering->causes, gathering->job_frame, gathering->source, facts, &cause))
        return true;
    if (gathering->options->wants_causes)
        return failure(error, "--causes: %s", cause->message);
    command_warn("why jobs waited is left out: %s", cause->message);
    return true;
}

static bool read_files(struct gathering *gathering, GError **error)
{
    struct job_file_options options = job_file_options_from(&gathering->options->files);
    g_autoptr(GTimeZone) local_zone = g_time_zone_new_local();
    options.default_zone =
        gathering->pricing ? pricing_policy(gathering->pricing)->zone : local_zone;
    g_autoptr(JobReader) reader = job_reader_new(gathering->options->paths, &options, error);
    if (!reader || !job_reader_each(reader, add_file_record, gathering, error))
        return false;
    const struct job_file_facts *facts = job_reader_facts(reader);
    if (facts->records == 0) {
        g_autofree char *names = g_strjoinv(", ", (char **)gathering->options->paths);
        return failure(error, "%s: no job could be read", names);
    }
    gathering->setting.malformed = facts->malformed;
    gathering->setting.duplicates = facts->duplicates;
    gathering->setting.zone = g_time_zone_ref(facts->zone ? facts->zone : options.default_zone);
    double *capacity = gathering->job_frame->site.capacity;
    if (capacity[HELD_CPUS] == 0)
        capacity[HELD_CPUS] = facts->pool_cpus;
    if (!gathering->pricing)
        settle_costs(gathering);
    return find_causes(gathering, facts, error);
}

static bool read_live_setting(struct gathering *gathering, GError **error)
{
    const char *state = gathering->options->state;
    const json_t *policy = gathering->live_policy = client_call(state, "policy", NULL, error);
    if (!policy)
        return false;
    struct job_frame_setting *setting = &gathering->setting;
    setting->zone = zone_field(policy);
    setting->now_s = g_get_real_time() / G_USEC_PER_SEC;
    if (!gathering->pricing) {
        setting->costs = COSTS_BY_SCHEDULER;
        setting->currency = json_text_at(policy, "currency");
        setting->money_per_unit = json_number_at(policy, "money_per_unit");
    }
    return live_site_read(state, &gathering->job_frame->site, error);
}

static bool is_within(const struct site_facts *site, const char *account, const char *list)
{
    while (account && !text_list_has(list, account))
        account = site_facts_parent(site, account);
    return account != NULL;
}

/* What the scheduler can look up by an index; NULL if nothing. A policy may move jobs to other
 * accounts. */
static json_t *indexed_filters(const struct gathering *gathering)
{
    const char *const *filters = (const char *const *)gathering->options->query.filters;
    if (filters[BY_USER])
        return json_pack("{so}", "user", json_text(filters[BY_USER]));
    if (!filters[BY_ACCOUNT] || gathering->pricing)
        return NULL;
    const struct site_facts *site = &gathering->job_frame->site;
    g_autoptr(GString) accounts = g_string_new(filters[BY_ACCOUNT]);
    GHashTableIter children;
    g_hash_table_iter_init(&children, site->parents);
    for (void *name = NULL; g_hash_table_iter_next(&children, &name, NULL);)
        if (!text_list_has(filters[BY_ACCOUNT], name) && is_within(site, name, filters[BY_ACCOUNT]))
            g_string_append_printf(accounts, ",%s", (const char *)name);
    return json_pack("{so}", "account", json_text(accounts->str));
}

/* Why some jobs waited depends on all the others, but is left out where there are too many. */
static bool read_live_jobs(struct gathering *gathering, GError **error)
{
    const struct analysis_options *options = gathering->options;
    g_autoptr(Json) filters = options->wants_causes ? NULL : indexed_filters(gathering);
    struct live_selection selection = {gathering->setting.from_s, gathering->setting.until_s,
                                       filters};
    if (filters && !live_history_measure(options->state, &selection, RUNS_EXPLAINED_UNASKED, error))
        return false;
    if (!selection.landmark_every_s)
        return live_history_read_period(options->state, selection.from_s, selection.until_s,
                                        add_live_record, gathering, error);
    causes_give_up(gathering->causes);
    gathering->has_only_some = true;
    return live_history_read_selection(options->state, &selection, add_live_record, gathering,
                                       error);
}

static bool read_history(struct gathering *gathering, GError **error)
{
    struct job_frame_setting *setting = &gathering->setting;
    return read_live_setting(gathering, error) &&
           analysis_options_period(gathering->options, setting, error) &&
           read_live_jobs(gathering, error) &&
           find_causes(gathering, &(struct job_file_facts){.zone = setting->zone}, error);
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
    enum dimension looked_up = query->filters[BY_USER] ? BY_USER : BY_ACCOUNT;
    for (enum dimension by = 0; by < FILTER_COUNT; by++)
        if (!gathering->has_only_some || by == looked_up)
            warn_of_strangers(gathering->job_frame, dimension_name(by), query->filters[by], by);
    if (!gathering->has_only_some)
        warn_of_strangers(gathering->job_frame, "production", query->production, BY_PARTITION);
    g_autofree char *refusals = gathering->pricing ? pricing_warning(gathering->pricing) : NULL;
    if (refusals)
        command_warn("%s", refusals);
}

/* What the command line says goes before what the input does. */
static void apply_options(struct gathering *gathering)
{
    const struct analysis_options *options = gathering->options;
    for (enum held held = 0; held < HELD_COUNT; held++)
        if (options->capacity[held])
            gathering->job_frame->site.capacity[held] = (double)options->capacity[held];
    if (options->currency) {
        gathering->setting.currency = options->currency;
        gathering->setting.money_per_unit = options->money_per_unit;
    }
}

json_t *gather_figures(const struct analysis_options *options,
                       json_t *(*describe)(struct job_frame *job_frame), GError **error)
{
    g_auto(Gathering) gathering = {
        options, job_frame_new(&options->query),
        .setting = {.input = options->paths, .policy = options->policy, .now_s = TIME_NONE}};
    allocator_share_one_heap();
    if (options->kind == ANALYSIS_OF_ALL)
        gathering.causes = causes_new(options);
    if ((options->kind == ANALYSIS_OF_COSTS || options->price) && !options->policy)
        gathering.cpu_charges = g_array_new(false, false, sizeof(micro_units));
    if ((options->policy && !load_policy(&gathering, error)) ||
        !(*options->paths ? read_files : read_history)(&gathering, error) ||
        !analysis_options_period(options, &gathering.setting, error))
        return NULL;
    apply_options(&gathering);
    warn_of_slips(&gathering);
    if (gathering.lacks_charges)
        own_up_to_lacking_charges(&gathering);
    allocator_keep_freed_memory(); /* for the columns of the statistics */
    job_frame_close(gathering.job_frame, &gathering.setting);
    if (!past_prices_settle(gathering.job_frame))
        command_warn("money is left out, as these runs were charged in several currencies; give "
                     "--price, or see `mete bank statement`");
    return describe(gathering.job_frame);
}
