#include "engine/admission/admission.h"

#include "engine/admission/hardware_match.h"
#include "engine/admission/node_caps.h"
#include "engine/admission/resource_caps.h"
#include "engine/admission/resource_match.h"

#include <inttypes.h>
#include <string.h>

/* A search may step through every reservation up to the last planned end, so that must be near. */
#define LONGEST_PLAN_S (10 * YEAR_S)

/* The partition being tried, and the routing partitions that led to it. */
struct waypoint {
    const struct partition *partition;
    const struct waypoint *previous;
};

struct application {
    struct planner *planner;
    const struct policy *policy;
    const struct job_request *request;
    struct admitted_request *admitted;
    struct refusal *refusal;
};

static bool choose_account(const struct application *job)
{
    const struct policy *policy = job->policy;
    struct identity *who = &job->admitted->who;
    const char *asked = job->request->account;
    if (policy->account_count == 0) {
        who->account = asked ? asked : who->user;
        return true;
    }
    const struct account *account =
        asked ? policy_account(policy, asked) : default_account(policy, who);
    if (!account && !asked)
        return refuse(job->refusal, REASON_INVALID_ACCOUNT,
                      "user `%s` belongs to no account; ask an operator for one", who->user);
    if (!account)
        return refuse(job->refusal, REASON_INVALID_ACCOUNT, "there is no account `%s`", asked);
    if (!account_admits(account, who))
        return refuse(job->refusal, REASON_INVALID_ACCOUNT,
                      "user `%s` is not a member of account `%s`", who->user, asked);
    who->account = account->name;
    return true;
}

static const char *default_qos_name(const struct application *job, const struct waypoint *way)
{
    const struct account *account = policy_account(job->policy, job->admitted->who.account);
    for (; account; account = policy_account(job->policy, account->parent))
        if (account->default_qos)
            return account->default_qos;
    for (; way; way = way->previous)
        if (way->partition->default_qos)
            return way->partition->default_qos;
    return "normal";
}

static bool choose_qos(const struct application *job, const struct waypoint *way)
{
    const char *asked = job->request->qos;
    struct identity *who = &job->admitted->who;
    const struct qos *qos = policy_qos(job->policy, asked);
    if (asked && !qos)
        return refuse(job->refusal, REASON_INVALID_QOS, "there is no QOS `%s`", asked);
    if (asked && qos->automatic.given)
        return refuse(job->refusal, REASON_INVALID_QOS,
                      "QOS `%s` is given automatically and cannot be asked for", asked);

    const struct qos *automatic = automatic_qos(job->policy, who, job->request->cpus, false);
    if (automatic)
        qos = automatic;
    else if (!qos)
        qos = policy_qos(job->policy, default_qos_name(job, way));
    if (!qos_is_open_to(job->policy, qos, who))
        return refuse(job->refusal, REASON_INVALID_QOS,
                      "QOS `%s` is not open to user `%s` with account `%s` in partition `%s`",
                      qos->name, who->user, who->account, who->partition);
    job->admitted->qos = qos;
    who->qos = qos->name;
    return true;
}

static int64_t time_limit_for(const struct job_request *request, const struct waypoint *way)
{
    if (request->time_limit_s > 0)
        return request->time_limit_s;
    int64_t default_s = 0;
    int64_t most_s = TIME_NEVER;
    for (; way; way = way->previous) {
        default_s = default_s ? default_s : way->partition->default_time_s;
        most_s = MIN(most_s, way->partition->max_time_s);
    }
    return default_s ? MIN(default_s, most_s) : most_s;
}

static bool check_size(const struct application *job, const struct partition *partition)
{
    const char *name = partition->name;
    int32_t cpus = job->request->cpus;
    if (cpus == 0 && partition->max_cpus != 0 && !partition->route)
        return refuse(job->refusal, REASON_PARTITION_CONFIG,
                      "partition `%s` takes no jobs of 0 CPUs", name);
    if (cpus > partition->max_cpus)
        return refuse(job->refusal, REASON_PARTITION_CONFIG,
                      "partition `%s` takes at most %" PRId64 " CPUs, and the job asks for %d",
                      name, partition->max_cpus, cpus);
    if (cpus < partition->min_cpus)
        return refuse(job->refusal, REASON_PARTITION_CONFIG,
                      "partition `%s` takes at least %" PRId64 " CPUs, and the job asks for %d",
                      name, partition->min_cpus, cpus);
    if (job->admitted->time_limit_s > partition->max_time_s)
        return refuse(job->refusal, REASON_PARTITION_TIME_LIMIT,
                      "partition `%s` allows at most %s, and the job's time limit is %s", name,
                      duration_format(partition->max_time_s).text,
                      duration_format(job->admitted->time_limit_s).text);
    return true;
}

static bool check_access(const struct application *job, const struct partition *partition)
{
    const struct identity *who = &job->admitted->who;
    bool allowed = !selector_is_given(&partition->allow) ||
                   selector_matches_any(job->policy, &partition->allow, who);
    if (allowed && selector_matches_all(job->policy, &partition->require, who))
        return true;
    return refuse(job->refusal, REASON_PARTITION_ACCESS,
                  "partition `%s` is not open to user `%s` with account `%s` and QOS `%s`",
                  partition->name, who->user, who->account, who->qos);
}

static void set_times(struct admitted_request *admitted, const struct policy *policy,
                      const struct job_request *request)
{
    struct demand *demand = &admitted->demand;
    demand->access.limit_s = admitted->time_limit_s < TIME_NEVER
                                 ? MIN(admitted->time_limit_s, LONGEST_PLAN_S)
                                 : UNLIMITED_PLAN_S;
    demand->estimate_s = demand->access.limit_s;
    if (policy->scheduling.estimates == ESTIMATES_EXACT && request->known_runtime_s > 0)
        demand->estimate_s = MIN(request->known_runtime_s, demand->estimate_s);
}

static void set_access_class(struct admitted_request *admitted, struct reservations *reservations,
                             const struct job_request *request)
{
    struct reservation_access *access = &admitted->demand.access;
    access->inside_only = request->reservation || (admitted->qos->flags & QOS_RESERVED_ONLY);
    access->access_class =
        reservations_access_class(reservations, &admitted->who, access->inside_only);
}

#define FEW_NODE_TYPES 4
#define MOST_AMOUNTS_KNOWN 10000

/* It takes a look at every node type, and comes to the same for jobs that fit alike. */
static struct amounts amounts_before_placement(const struct application *job,
                                               const struct partition *partition)
{
    struct planner *planner = job->planner;
    const struct demand *demand = &job->admitted->demand;
    if (planner->cluster->node_type_count <= FEW_NODE_TYPES || demand->is_narrowed)
        return billing_before_placement(planner->cluster, partition, demand);
    if (!planner->known_amounts)
        planner->known_amounts =
            g_hash_table_new_full(fit_key_hash, fit_keys_equal, g_free, g_free);
    struct job_request key = fit_key(job->request);
    key.partition = partition->name;
    const struct amounts *known = g_hash_table_lookup(planner->known_amounts, &key);
    if (known)
        return *known;
    if (g_hash_table_size(planner->known_amounts) == MOST_AMOUNTS_KNOWN)
        g_hash_table_remove_all(planner->known_amounts);
    struct amounts amounts = billing_before_placement(planner->cluster, partition, demand);
    g_hash_table_insert(planner->known_amounts, job_request_copy(&key),
                        g_memdup2(&amounts, sizeof amounts));
    return amounts;
}

static bool check_reservation(const struct application *job)
{
    struct reservations *reservations = job->planner->reservations;
    struct reservation_access *access = &job->admitted->demand.access;
    const char *name = job->request->reservation;
    set_access_class(job->admitted, reservations, job->request);
    if (!name)
        return true;
    access->named = reservations_find(reservations, name);
    if (!access->named)
        return refuse(job->refusal, REASON_RESERVATION, "there is no reservation `%s`", name);
    if (!reservation_allows(reservations, access->named, access->access_class))
        return refuse(job->refusal, REASON_RESERVATION, "reservation `%s` does not allow this job",
                      name);
    return true;
}

static bool refuse_for_limit(const struct application *job, const struct limit_violation *violation)
{
    g_autofree char *cap = violation_describe_cap(violation);
    g_autofree char *wanted = violation_describe(violation, violation->wanted);
    return refuse(job->refusal, REASON_LIMIT, "%s, and this job alone needs %s", cap, wanted);
}

static bool check_cost_and_limits(const struct application *job)
{
    struct admitted_request *admitted = job->admitted;
    const struct partition *partition = admitted->partition;
    struct limit_violation violation;
    g_autoptr(GPtrArray) limits = limits_binding(job->policy, &admitted->who);
    if (!heed_node_caps(job->planner->cluster, limits, admitted, &violation))
        return refuse_for_limit(job, &violation);
    heed_resource_caps(job->planner->cluster, limits, admitted);
    admitted->amounts = amounts_before_placement(job, partition);
    admitted->charge_factor = partition->charge_factor * admitted->qos->charge_factor;
    admitted->payer = partition->charge_to ? partition->charge_to : admitted->who.account;
    if (partition->payment == PAYMENT_PREPAID && admitted->time_limit_s >= TIME_NEVER)
        return refuse(job->refusal, REASON_FUNDS,
                      "partition `%s` is prepaid, so the job needs a time limit", partition->name);

    struct holding holding = holding_before_placement(admitted);
    if (!limits_forbid(job->policy, limits, &holding, admitted->time_limit_s, &violation))
        return true;
    return refuse_for_limit(job, &violation);
}

static bool try_destination(const struct application *job, const struct waypoint *way)
{
    struct admitted_request *admitted = job->admitted;
    admitted->partition = way->partition;
    admitted->who.partition = way->partition->name;
    admitted->who.qos = NULL;
    admitted->time_limit_s = time_limit_for(job->request, way);
    admitted->demand = (struct demand){0};
    if (!check_size(job, way->partition) || !choose_qos(job, way))
        return false;
    for (const struct waypoint *stop = way; stop; stop = stop->previous)
        if (!check_size(job, stop->partition) || !check_access(job, stop->partition))
            return false;
    set_times(admitted, job->policy, job->request);
    if (match_hardware(job->planner->cluster, way->partition, job->request, &admitted->demand,
                       job->refusal) &&
        check_reservation(job) && check_cost_and_limits(job))
        return true;
    demand_release(&admitted->demand);
    return false;
}

static bool try_partition(const struct application *job, const char *name,
                          const struct waypoint *previous);

/* The first that admits the job wins. If none does, the refusal gives each distinct cause. */
static bool try_each(const struct application *job, name_list names,
                     const struct waypoint *previous)
{
    g_autoptr(GString) causes = g_string_new(NULL);
    enum reason reason = REASON_INVALID_PARTITION;
    g_autofree char *subject = NULL;
    for (name_list name = names; *name; name++) {
        if (try_partition(job, *name, previous))
            return true;
        if (!subject || job->refusal->reason != reason) {
            g_free(subject);
            subject = g_strdup(job->refusal->subject);
        }
        reason = job->refusal->reason;
        if (!strstr(causes->str, job->refusal->detail))
            g_string_append_printf(causes, "%s%s", causes->len ? "; " : "", job->refusal->detail);
    }
    refusal_set(job->refusal, reason, "%s",
                causes->len ? causes->str : "the list of partitions is empty");
    refusal_set_subject(job->refusal, subject);
    return false;
}

static bool try_partition(const struct application *job, const char *name,
                          const struct waypoint *previous)
{
    struct waypoint way = {policy_partition(job->policy, name), previous};
    if (!way.partition) {
        refusal_set(job->refusal, REASON_INVALID_PARTITION, "there is no partition `%s`", name);
        refusal_set_subject(job->refusal, name);
        return false;
    }
    if (way.partition->route)
        return try_each(job, way.partition->route, &way);
    return try_destination(job, &way);
}

static bool choose_partition(const struct application *job)
{
    const char *asked = job->request->partition;
    if (!asked)
        asked = job->policy->partitions[job->policy->default_partition].name;
    if (!strchr(asked, ','))
        return try_partition(job, asked, NULL);
    g_auto(GStrv) names = g_strsplit(asked, ",", -1);
    return try_each(job, (name_list)names, NULL);
}

bool admit(struct planner *planner, const struct job_request *request,
           struct admitted_request *admitted, struct refusal *refusal)
{
    struct application job = {planner, planner->cluster->policy, request, admitted, refusal};
    *admitted =
        (struct admitted_request){.who = {.user = request->user, .groups = request->groups}};
    if (!choose_account(&job) || !choose_partition(&job))
        return false;
    g_clear_pointer(&refusal->detail, g_free); /* from partitions that were tried first */
    return true;
}

struct admitted_request admit_running(struct planner *planner, const struct job_request *request,
                                      const struct run *run)
{
    const struct policy *policy = planner->cluster->policy;
    const struct qos *qos = policy_qos(policy, run->qos);
    struct admitted_request admitted = {
        .who = {request->user, request->groups, run->account, run->partition, run->qos},
        .partition = policy_partition(policy, run->partition),
        .qos = qos ? qos : policy_qos(policy, "normal"),
        .time_limit_s = run->time_limit_s,
    };
    set_times(&admitted, policy, request);
    set_access_class(&admitted, planner->reservations, request);
    match_known_licenses(policy, request->licenses, &admitted.demand);
    return admitted;
}
