#include "replay/trial.h"

#include "replay/replay.h"

#include <math.h>

/* A queue is seldom so long that more bookings than this are made in a pass. */
#define BOOKINGS_USED_MAX 64

WorkloadCopy workload_copy(const struct workload *workload, size_t count)
{
    WorkloadCopy copy = *workload;
    copy.owns_commons = false;
    copy.records = g_array_sized_new(false, false, sizeof(struct workload_job), (guint)count);
    g_array_append_vals(copy.records, workload->records->data, (guint)count);
    return copy;
}

void workload_copy_clear(WorkloadCopy *copy)
{
    g_clear_pointer(&copy->records, g_array_unref);
    if (copy->owns_commons)
        commons_release(&copy->commons);
}

bool trial_init(struct trial *trial, const struct variation *variation,
                const struct policy_source *source, const struct workload *workload, GError **error)
{
    *trial = (struct trial){variation_build_policy(variation, source, workload, error),
                            variation_is_flat(variation, source)};
    trial->is_flat |= trial->policy && policy_has_only_pools(trial->policy);
    return trial->policy != NULL;
}

void trial_clear(struct trial *trial)
{
    g_clear_pointer(&trial->policy, policy_unref);
    g_clear_pointer(&trial->outcomes, outcomes_free);
    g_clear_pointer(&trial->summary, json_decref);
}

const struct workload *trial_workload(struct trial *trial, const struct workload *workload,
                                      WorkloadCopy *flat)
{
    if (!trial->is_flat || !workload_needs_flattening(workload, trial->policy))
        return workload;
    *flat = workload_copy(workload, workload->records->len);
    flat->commons = commons_fork(&workload->commons, flat->records);
    flat->owns_commons = true;
    trial->lost_hardware = workload_flatten(flat, trial->policy);
    return flat;
}

bool trial_run(struct trial *trial, const struct workload *workload, GError **error)
{
    g_auto(WorkloadCopy) flat = {0};
    workload = trial_workload(trial, workload, &flat);
    trial->outcomes = outcomes_new(workload, policy_cpu_count(trial->policy));
    g_autoptr(WaitMeter) waits =
        trial->tells_causes ? wait_meter_new(workload, policy_cpu_count(trial->policy), false)
                            : NULL;
    struct replay_options options = {.outcomes = trial->outcomes, .waits = waits};
    g_autoptr(Summary) summary = replay_run(trial->policy, workload, &options, error);
    trial->summary = summary ? summary_to_json(summary) : NULL;
    if (summary && waits)
        json_object_set_new(trial->summary, "causes", wait_meter_to_json(waits));
    return summary != NULL;
}

double trial_effort(const struct trial *trial)
{
    const struct policy *policy = trial->policy;
    double effort = sqrt(CLAMP(policy->scheduling.bookings, 1, BOOKINGS_USED_MAX));
    effort += policy->scheduling.backfill != BACKFILL_NONE;
    effort += policy->limit_count + policy->reservation_count > 0;
    for (enum factor factor = 0; factor < FACTOR_COUNT; factor++)
        effort += policy->priority.weights[factor] != 0;
    return effort * (trial->is_flat ? 1 : 2);
}
