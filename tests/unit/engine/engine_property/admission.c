/* Which account, partition and QOS a job gets, and whether it gets in at all. */
#include "rules.h"

#include <string.h>

#define MOST_CANDIDATES 4

enum verdict {
    NOT_ADMITTED, /* by size, time or access, so the next partition has its turn */
    CANNOT_RUN,   /* for hardware, limits or funds */
    DOUBTFUL,     /* that depends on where it is placed */
    CAN_RUN,
};

struct candidate {
    struct terms terms;
    enum verdict verdict;
    bool has_full_queue;
    enum sight cause; /* SIGHT_COUNT: none that is counted */
};

void terms_release(struct terms *terms)
{
    g_clear_pointer(&terms->ways, g_array_unref);
    *terms = (struct terms){0};
}

const char *payer_of(const struct terms *terms)
{
    return terms->partition->charge_to ? terms->partition->charge_to : terms->account;
}

double cost_at_limit(const struct terms *terms, const struct amounts *amounts)
{
    return amounts->billing * terms->partition->charge_factor * terms->qos->charge_factor *
           (double)terms->time_limit_s / HOUR_S;
}

const struct qos *overdraft_qos(const struct auditor *auditor, const struct job *job)
{
    const struct world *world = auditor->world;
    const struct terms *terms = terms_of(auditor, job);
    bool overdrawn = bank_funds(world->bank, terms->account).balance < 0;
    for (int32_t i = 0; overdrawn && i < world->policy->qos_count; i++)
        if (world->policy->qos[i].automatic.negative_balance)
            return &world->policy->qos[i];
    return NULL;
}

/* NULL if the user may not use it, or has none. */
static const char *account_for(const struct policy *policy, const struct job_request *request)
{
    struct who who = {request->user, request->groups};
    if (policy->account_count == 0)
        return request->account ? request->account : request->user;
    for (int32_t i = 0; i < policy->account_count; i++) {
        const struct account *account = &policy->accounts[i];
        bool is_meant = !request->account || strcmp(request->account, account->name) == 0;
        if (is_meant && is_member(account, who))
            return account->name;
    }
    return NULL;
}

static const char *default_qos(const struct policy *policy, const char *account_name)
{
    const struct account *account = account_name ? policy_account(policy, account_name) : NULL;
    if (!account)
        return NULL;
    return account->default_qos ? account->default_qos : default_qos(policy, account->parent);
}

static const struct qos *qos_for(const struct policy *policy, const struct job_request *request,
                                 const struct partition *partition, struct who who)
{
    const struct qos *asked = request->qos ? policy_qos(policy, request->qos) : NULL;
    if (request->qos && (!asked || asked->automatic.given))
        return NULL;
    for (const struct qos *qos = policy->qos; qos < policy->qos + policy->qos_count; qos++) {
        const struct qos_auto *rule = &qos->automatic;
        if (rule->given && !rule->negative_balance && request->cpus >= rule->min_cpus &&
            request->cpus <= rule->max_cpus && is_allowed(policy, &qos->allow, who) &&
            (!rule->partitions || lists_partition(policy, rule->partitions, partition->name)))
            return qos;
    }
    if (asked)
        return is_allowed(policy, &asked->allow, who) ? asked : NULL;
    const char *name = default_qos(policy, who.account);
    name = name ? name : partition->default_qos;
    const struct qos *qos = policy_qos(policy, name ? name : "normal");
    return is_allowed(policy, &qos->allow, who) ? qos : NULL;
}

static bool cannot_pay(const struct world *world, const struct terms *terms,
                       const struct amounts *amounts)
{
    struct funds funds = bank_funds(world->bank, payer_of(terms));
    double cost = cost_at_limit(terms, amounts);
    return terms->partition->payment == PAYMENT_PREPAID && cost > 0 &&
           cost > units_to_number(funds.balance + funds.credit_limit) + TOLERANCE / 2;
}

static void weigh(const struct auditor *auditor, const struct job *job, struct who who, bool is_new,
                  struct candidate *candidate)
{
    const struct world *world = auditor->world;
    const struct terms *terms = &candidate->terms;
    bool is_open_ended =
        terms->partition->payment == PAYMENT_PREPAID && terms->time_limit_s == TIME_NEVER;
    candidate->verdict = CANNOT_RUN;
    candidate->has_full_queue = is_new && queue_is_full(auditor, job, who);
    if (exceeds_a_limit(world->policy, who, terms, &terms->least) || candidate->has_full_queue)
        candidate->cause = SAW_REFUSAL_FOR_LIMIT;
    else if (is_new && cannot_pay(world, terms, &terms->least))
        candidate->cause = SAW_REFUSAL_FOR_FUNDS;
    else if (terms->ways->len == 0 || exceeds_a_limit(world->policy, who, terms, &terms->most) ||
             (is_new && cannot_pay(world, terms, &terms->most)) || is_open_ended ||
             terms->qos->flags & QOS_RESERVED_ONLY)
        candidate->verdict = DOUBTFUL;
    else
        candidate->verdict = CAN_RUN;
}

static struct candidate try_partition(const struct auditor *auditor, const struct job *job,
                                      const struct partition *partition, bool is_new)
{
    const struct policy *policy = auditor->world->policy;
    const struct job_request *request = job->request;
    struct candidate candidate = {.verdict = NOT_ADMITTED, .cause = SAW_REFUSAL_FOR_ACCESS};
    struct terms *terms = &candidate.terms;
    struct who who = {request->user, request->groups, account_for(policy, request),
                      partition->name};
    terms->partition = partition;
    terms->account = who.account;
    terms->qos = who.account ? qos_for(policy, request, partition, who) : NULL;
    if (!terms->qos)
        return candidate;
    who.qos = terms->qos->name;
    if (!is_allowed(policy, &partition->allow, who) ||
        !every_list_matches(policy, &partition->require, who))
        return candidate;

    candidate.cause = SIGHT_COUNT;
    int64_t usual_s = partition->default_time_s ? partition->default_time_s : partition->max_time_s;
    terms->time_limit_s = request->time_limit_s ? request->time_limit_s : usual_s;
    if (request->cpus < partition->min_cpus || request->cpus > partition->max_cpus ||
        (request->cpus == 0 && partition->max_cpus != 0) ||
        terms->time_limit_s > partition->max_time_s)
        return candidate;
    find_ways(policy, request, terms);
    weigh(auditor, job, who, is_new, &candidate);
    return candidate;
}

static int32_t try_partitions(const struct auditor *auditor, const struct job *job, bool is_new,
                              struct candidate *candidates)
{
    const struct policy *policy = auditor->world->policy;
    const char *usual = policy->partitions[policy->default_partition].name;
    g_auto(GStrv) names =
        g_strsplit(job->request->partition ? job->request->partition : usual, ",", -1);
    int32_t count = 0;
    for (char **name = names; *name; name++) {
        const struct partition *partition = policy_partition(policy, *name);
        if (partition && !partition->route)
            candidates[count++] = try_partition(auditor, job, partition, is_new);
        for (name_list next = partition ? partition->route : NULL; next && *next; next++)
            candidates[count++] =
                try_partition(auditor, job, policy_partition(policy, *next), is_new);
    }
    return count;
}

static void take_terms(struct auditor *auditor, const struct job *job, struct candidate *chosen,
                       const struct job_view *view)
{
    struct terms *terms = &auditor->opinions[job->id].terms;
    *terms = chosen->terms;
    chosen->terms = (struct terms){0};
    const struct qos *shown = overdraft_qos(auditor, job);
    expect(auditor->world,
           strcmp(view->account, terms->account) == 0 &&
               view->time_limit_s == terms->time_limit_s &&
               strcmp(view->qos, shown ? shown->name : terms->qos->name) == 0,
           "job %d gets account %s, QOS %s or its time limit wrongly", job->id, view->account,
           view->qos);
    terms->ahead = view->amounts;
    raise_amounts(&terms->most, &view->amounts);
}

void check_admission(struct auditor *auditor, const struct job *job, bool is_new)
{
    struct world *world = auditor->world;
    struct job_view view;
    bool is_in = engine_view_job(world->engine, job->id, &view) &&
                 !auditor->opinions[job->id].is_inadmissible;
    struct candidate candidates[MOST_CANDIDATES];
    int32_t count = try_partitions(auditor, job, is_new, candidates);
    terms_release(&auditor->opinions[job->id].terms);

    for (int32_t i = 0; i < count && !terms_of(auditor, job)->partition; i++) {
        struct candidate *candidate = &candidates[i];
        const char *name = candidate->terms.partition->name;
        if (is_in && strcmp(name, view.partition) == 0 && candidate->verdict >= DOUBTFUL)
            take_terms(auditor, job, candidate, &view);
        else
            expect(world, candidate->verdict != CAN_RUN,
                   "job %d is kept from partition %s, which admits it", job->id, name);
        if (!is_in && candidate->cause != SIGHT_COUNT)
            saw(auditor, candidate->cause, true);
        /* Lack of funds and a full queue are refusals, and give the next partition no turn. */
        if (!is_in && is_new && candidate->verdict != NOT_ADMITTED &&
            (candidate->has_full_queue || candidate->terms.partition->payment == PAYMENT_PREPAID))
            break;
    }
    expect(world, !is_in || terms_of(auditor, job)->partition,
           "job %d is admitted to %s against the policy", job->id, is_in ? view.partition : "");
    for (int32_t i = 0; i < count; i++)
        terms_release(&candidates[i].terms);
}
