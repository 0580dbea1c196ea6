#include "replay/variation.h"

#include <math.h>

bool variation_swap_machine(const struct variation *variation, struct policy_source *source,
                            GError **error)
{
    return !variation->machine || policy_source_swap_machine(source, variation->machine, error);
}

bool variation_is_flat(const struct variation *variation, const struct policy_source *source)
{
    return variation->pool_cpus || !policy_source_has_nodes(source);
}

bool policy_has_only_pools(const struct policy *policy)
{
    for (int32_t i = 0; i < policy->node_count; i++)
        if (!name_list_has(policy->nodes[i].hardware->features, FLAT_POOL_FEATURE))
            return false;
    return true;
}

struct policy *variation_build_policy(const struct variation *variation,
                                      const struct policy_source *source,
                                      const struct workload *workload, GError **error)
{
    struct policy_setting setting = {.default_zone = workload->zone};
    if (workload->site.machine && !variation->pool_cpus) {
        setting.default_node = workload->site.machine;
    } else if (variation_is_flat(variation, source)) {
        setting.pool_cpus = variation->pool_cpus ? variation->pool_cpus : workload->pool_cpus;
        if (!setting.pool_cpus) {
            (void)failure(error, "the cluster's size is unknown: the policy has no `nodes`, and no "
                                 "job file has MaxProcs in its header; give --cpus N");
            return NULL;
        }
    }
    return policy_build(source, &setting, error);
}

/* The first submission stays where it is. */
int64_t variation_instant_s(const struct variation *variation, const struct workload *workload,
                            int64_t time_s)
{
    int64_t first_s = workload_at(workload, 0)->submit_s;
    if (variation->load <= 0 || time_s <= first_s || time_s == TIME_NEVER)
        return time_s;
    return first_s + llround((double)(time_s - first_s) / variation->load);
}

/* `name` is a partition that the job could end up in, or that leads to such. */
static int64_t longest_limit_s(const struct policy *policy, const char *name)
{
    const struct partition *partition = policy_partition(policy, name);
    if (!partition)
        partition = &policy->partitions[policy->default_partition];
    int64_t onward_s = partition->route ? 0 : TIME_NEVER;
    for (name_list next = partition->route; next && *next; next++) {
        int64_t next_s = longest_limit_s(policy, *next);
        onward_s = MAX(onward_s, next_s);
    }
    return MIN(partition->max_time_s, onward_s);
}

void variation_set_accuracy(struct workload_job *record, const struct policy *policy,
                            double accuracy)
{
    int64_t own_s = record->time_limit_s;
    /* How long a job that was cut short would have run is not known. */
    if (record->state == JOB_TIMEOUT || (own_s && record->runtime_s > own_s))
        return;
    int64_t limit_s = MAX(1, llround((double)record->runtime_s / accuracy));
    int64_t longest_s = longest_limit_s(policy, record->common->request.partition);
    record->time_limit_s = MIN(limit_s, MAX(longest_s, own_s));
}

void variation_change_jobs(const struct variation *variation, struct workload *workload,
                           const struct policy *policy)
{
    if (!variation_changes_jobs(variation) || workload->records->len == 0)
        return;
    for (guint i = 0; i < workload->records->len; i++) {
        struct workload_job *job = workload_at(workload, i);
        workload_job_shift(job,
                           variation_instant_s(variation, workload, job->submit_s) - job->submit_s);
        if (variation->accuracy > 0)
            variation_set_accuracy(job, policy, variation->accuracy);
    }
}

json_t *variation_to_json(const struct variation *variation)
{
    return json_pack("{so so so so}", "cpus",
                     variation->pool_cpus ? json_integer(variation->pool_cpus) : json_null(),
                     "machine", json_text(variation->machine), "load",
                     json_figure(variation->load > 0 ? variation->load : NAN), "accuracy",
                     json_figure(variation->accuracy > 0 ? variation->accuracy : NAN));
}
