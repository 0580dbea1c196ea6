#include "replay/calibration/orders.h"

#include "replay/calibration/holds.h"

#define JOBS_REPLAYED_MAX 20000
#define OVERTAKING_SHARE 0.01
/* An order further down the list must fit so much better. */
#define PLAINNESS 1.01

static const char *const order_keys[] = {"priority", "fairshare", "scheduling", NULL};

/* The plainest first. */
static const struct {
    const char *name;
    const char *preset;
    const char *setting;
} orders[ORDER_STEPS - 1] = {
    {"easy", "easy"},
    {"fair", "fair"},
    {"fair-share and age", "easy", "priority.weights={fairshare: 50000, age: 4000}"},
    {"easy with 16 bookings", "easy", "scheduling.bookings=16"},
    {"easy-sjbf", "easy-sjbf"},
    {"fcfs", "fcfs"},
    {"easy, the widest first", "easy", "priority.weights={size: 1000, age: 100}"},
    {"easy, the narrowest first", "easy", "priority.weights={size: -1000, age: 100}"},
    {"easy, the shortest first", "easy", "priority.weights={expansion: 1000}"},
};

bool source_states_order(const struct policy_source *source)
{
    g_autofree char *sections = policy_source_sections(source, order_keys, true);
    return *sections;
}

struct policy_source *source_with_order(const struct policy_source *source, const char *sections,
                                        GError **error)
{
    g_autofree char *rest = policy_source_sections(source, sections ? order_keys : NULL, false);
    g_autofree char *text = g_strconcat(rest, sections, NULL);
    struct policy_source *ordered = policy_source_parse(text, "the policy", NULL, error);
    if (ordered)
        policy_source_share_inferred(ordered, source);
    return ordered;
}

bool workload_never_backfilled(const struct workload *workload)
{
    int64_t latest_start_s = TIME_NONE;
    int64_t waited = 0;
    int64_t overtook = 0;
    for (guint i = 0; i < workload->records->len; i++) {
        const struct workload_job *job = workload_at(workload, i);
        if (job->start_s < job->submit_s || job->eligible_s > job->submit_s)
            continue;
        waited += job->start_s > job->submit_s + SCHEDULER_LAG_S;
        overtook += job->start_s + SCHEDULER_LAG_S < latest_start_s;
        latest_start_s = MAX(latest_start_s, job->start_s);
    }
    return (double)overtook < OVERTAKING_SHARE * (double)waited;
}

struct contest {
    const struct workload *sample;
    struct trial *trials;
    struct order_fit *fits;
};

static bool replay_order(void *context, size_t index, GError **error)
{
    const struct contest *contest = context;
    struct trial *trial = &contest->trials[index];
    trial->skips_near_misses = true;
    if (!trial_run(trial, contest->sample, error))
        return false;
    contest->fits[index].likeness = likeness_of(contest->sample, trial->outcomes);
    return true;
}

static void order_fit_clear(void *fit)
{
    g_free(((struct order_fit *)fit)->sections);
}

static GArray *list_orders(const struct policy_source *source)
{
    GArray *fits = g_array_new(false, true, sizeof(struct order_fit));
    g_array_set_clear_func(fits, order_fit_clear);
    if (source_states_order(source))
        g_array_append_val(fits, ((struct order_fit){"the policy's own"}));
    for (size_t i = 0; i < G_N_ELEMENTS(orders); i++) {
        g_autoptr(PolicySource) preset =
            policy_source_load(orders[i].preset, (const char *[]){orders[i].setting, NULL}, NULL);
        struct order_fit fit = {orders[i].name, policy_source_sections(preset, order_keys, true)};
        g_array_append_val(fits, fit);
    }
    return fits;
}

static void sort_by_fit(GArray *fits)
{
    struct order_fit *all = (struct order_fit *)fits->data;
    for (guint i = 1; i < fits->len; i++) {
        struct order_fit fit = all[i];
        guint place = i;
        for (; place > 0 &&
               fit.likeness.typical_factor * PLAINNESS < all[place - 1].likeness.typical_factor;
             place--)
            all[place] = all[place - 1];
        all[place] = fit;
    }
}

GArray *orders_rank(const struct inference_request *request, const struct inference *inference,
                    int32_t workers, GError **error)
{
    /* Only the holds that show under any order, or they would speak for one. */
    g_auto(Holds) holds = holds_find(inference, false);
    holds_apply(&holds, holds.likely_s, request->workload);
    size_t all = request->workload->records->len;
    size_t count = MIN(all, JOBS_REPLAYED_MAX);
    g_auto(WorkloadCopy) sample =
        workload_slice(request->workload, (struct job_range){(all - count) / 2, (all + count) / 2});
    holds_lift(&holds, request->workload);

    g_autoptr(GArray) fits = list_orders(request->source);
    g_autoptr(GArray) trials = trials_new(fits->len);
    struct contest contest = {&sample, (struct trial *)trials->data,
                              (struct order_fit *)fits->data};
    for (guint i = 0; i < fits->len; i++) {
        g_autoptr(PolicySource) source =
            source_with_order(request->source, contest.fits[i].sections, error);
        if (!source ||
            !site_trial_init(&contest.trials[i], inference->site,
                             &(struct variation){request->pool_cpus}, source, &sample, error))
            return NULL;
    }
    struct workers team = steps_workers(request->steps, workers);
    if (!parallel_run(&team, fits->len, replay_order, &contest, error))
        return NULL;
    sort_by_fit(fits);
    return g_steal_pointer(&fits);
}
