#include "engine/queue/applicant.h"

#include "engine/queue/estimates.h"
#include "model/access.h"

#include <string.h>

static guint hash_applicant(const void *key)
{
    return applicant_key_hash(((const struct applicant *)key)->request);
}

static gboolean applicants_equal(const void *left, const void *right)
{
    const struct applicant *a = left;
    const struct applicant *b = right;
    return a->partition == b->partition && a->qos == b->qos &&
           a->overdraft_qos == b->overdraft_qos && applicant_keys_equal(a->request, b->request);
}

GHashTable *applicant_table_new(void)
{
    return g_hash_table_new(hash_applicant, applicants_equal);
}

struct applicant *applicant_of_run(struct engine *engine, const struct job_request *request,
                                   const struct admitted_request *admitted)
{
    const char *account = admitted->who.account;
    struct job_request key = applicant_key(request);
    struct applicant *applicant = g_malloc(sizeof *applicant + strlen(account) + 1);
    *applicant = (struct applicant){admitted->partition,
                                    admitted->qos,
                                    .request = job_request_copy(&key),
                                    .who = admitted->who,
                                    .payer = admitted->payer,
                                    .charge_factor = admitted->charge_factor,
                                    .shares.version = -1,
                                    .nice = request->nice,
                                    .references = 1};

    /* What was admitted borrows from the request. */
    struct identity *who = &applicant->who;
    g_stpcpy(applicant->account, account);
    who->account = applicant->account;
    who->user = applicant->request->user;
    who->groups = applicant->request->groups;
    if (admitted->payer == account)
        applicant->payer = who->account;

    applicant->share_holder = fairshare_holder(engine->fairshare, who->account, who->user);
    applicant->counters = limits_bind(engine->limits, who);
    return applicant;
}

static int32_t pool_of(const struct scheduling_rules *rules, const char *qos)
{
    for (int32_t i = 0; i < rules->pool_count; i++)
        if (name_list_has(rules->pools[i].qos, qos))
            return i + 1;
    return 0;
}

struct applicant *applicant_of(struct engine *engine, const struct job_request *request,
                               const struct admitted_request *admitted)
{
    const struct policy *policy = engine->policy;
    struct applicant wanted = {admitted->partition, admitted->qos,
                               automatic_qos(policy, &admitted->who, request->cpus, true),
                               (struct job_request *)request};
    struct applicant *applicant = g_hash_table_lookup(engine->applicants, &wanted);
    if (applicant) {
        applicant->references++;
        return applicant;
    }
    applicant = applicant_of_run(engine, request, admitted);
    applicant->overdraft_qos = wanted.overdraft_qos;
    engine->has_overdraft_qos |= wanted.overdraft_qos != NULL;
    applicant->partition_index = (int32_t)(admitted->partition - policy->partitions);
    applicant->pool = pool_of(&policy->scheduling, admitted->who.qos);
    if (engine->estimates->predicts)
        applicant->user_history =
            predictor_user_history(engine->estimates->predictor, request->user);
    g_hash_table_add(engine->applicants, applicant);
    return applicant;
}

void applicant_unref(struct engine *engine, struct applicant *applicant)
{
    if (--applicant->references > 0)
        return;
    if (g_hash_table_lookup(engine->applicants, applicant) == applicant)
        g_hash_table_remove(engine->applicants, applicant);
    if (applicant->counters)
        g_ptr_array_unref(applicant->counters);
    g_free(applicant->request);
    g_free(applicant);
}
