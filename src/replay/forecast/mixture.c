#include "replay/forecast/mixture.h"

#include "replay/habits/generate.h"
#include "replay/variation.h"

struct mixer {
    const struct scenario *scenario;
    const struct community *community;
    struct workload *workload;
};

/* Forgets what described the old machine, and names that the new policy does not know. */
static void move_house(struct job_record *record, const struct policy *policy)
{
    record->request.nodes = 0;
    record->request.gres = record->request.gpu_type = record->request.features =
        record->request.licenses = NULL;
    if (!policy_partition(policy, record->request.partition))
        record->request.partition = NULL;
    const struct qos *qos = policy_qos(policy, record->request.qos);
    if (!qos || qos->automatic.given)
        record->request.qos = NULL;
    if (policy->account_count && !policy_account(policy, record->request.account))
        record->request.account = NULL;
}

static void direct(struct job_record *record, const struct destination *destination)
{
    record->request.partition =
        destination->partition ? destination->partition : record->request.partition;
    record->request.qos = destination->qos ? destination->qos : record->request.qos;
}

/* So that two communities never share a user or an account by chance. */
static const char *within_community(const struct mixer *mixer, const char *name)
{
    g_autofree char *full_name = g_strconcat(mixer->community->name, ".", name, NULL);
    return g_string_chunk_insert_const(mixer->workload->strings, full_name);
}

static bool take_job(const struct job_record *generated, void *context)
{
    const struct mixer *mixer = context;
    const struct community *community = mixer->community;
    const struct policy *policy = mixer->scenario->policy;
    struct job_record record = *generated;
    record.id = within_community(mixer, record.id);
    record.request.user = within_community(mixer, record.request.user);
    record.tag = community->name;
    if (community->is_fitted)
        move_house(&record, policy);
    if (community->account)
        record.request.account = community->account;
    else if (record.request.account && !policy->account_count)
        record.request.account = within_community(mixer, record.request.account);
    direct(&record, &community->batch);
    if (record.interactive)
        direct(&record, &community->interactive);
    if (mixer->scenario->is_flat)
        workload_flatten_record(&record, policy);
    workload_append(mixer->workload, &record);
    if (community->accuracy > 0)
        variation_set_accuracy(workload_at(mixer->workload, mixer->workload->records->len - 1),
                               policy, community->accuracy);
    return true;
}

static bool add_community(struct workload *workload, const struct scenario *scenario,
                          const struct community *community, int64_t seed, GError **error)
{
    struct generation order = {
        .first_day = scenario->first_day,
        .days = scenario->days,
        .zone = scenario->policy->zone,
        .growth = community->growth,
        .seed = (uint64_t)seed,
        .stream = g_str_hash(community->name),
        .take = take_job,
        .context = &(struct mixer){scenario, community, workload},
    };
    if (!habits_generate(community->habits, &order, &(struct mismatch){0}, error)) {
        g_prefix_error(error, "community `%s`: ", community->name);
        return false;
    }
    return true;
}

struct workload *mixture_generate(const struct scenario *scenario, int64_t seed,
                                  const struct community *absent, GError **error)
{
    g_autoptr(Workload) workload = workload_new();
    each_in (const struct community, community, scenario->communities)
        if (community != absent && !add_community(workload, scenario, community, seed, error))
            return NULL;
    workload_prepare_replay(workload, policy_cpu_count(scenario->policy));
    return g_steal_pointer(&workload);
}
