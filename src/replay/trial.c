#include "replay/trial.h"

#include "replay/replay.h"

#include <math.h>

/* A queue is seldom so long that more bookings than this are made in a pass. */
#define BOOKINGS_USED_MAX 64

/* Arrivals move by up to a minute, or by this part of the mean run time if that is less. */
#define JITTER_SHARE 0.02
#define JOBS_FOR_FEWER_REPEATS 50000

WorkloadCopy workload_slice(const struct workload *workload, struct job_range range)
{
    guint count = (guint)(range.end - range.first);
    WorkloadCopy copy = *workload;
    copy.owns_commons = false;
    copy.records = g_array_sized_new(false, false, sizeof(struct workload_job), count);
    g_array_append_vals(copy.records, workload_at(workload, range.first), count);
    return copy;
}

WorkloadCopy workload_copy(const struct workload *workload, size_t count)
{
    return workload_slice(workload, (struct job_range){0, count});
}

static void append_runs(GArray *runs, const struct workload *workload, struct workload_job job)
{
    const struct requeue *requeue = NULL;
    for (guint i = 0; (requeue = workload_requeue(workload, &job, i)); i++) {
        struct workload_job run = requeue->run;
        run.is_earlier_run = run.is_extra_run = true;
        run.eligible_s = job.eligible_s;
        g_array_append_val(runs, run);
        job.eligible_s = requeue->next_eligible_s;
    }
    g_array_append_val(runs, job);
}

WorkloadCopy workload_runs(const struct workload *workload)
{
    WorkloadCopy runs = *workload;
    runs.owns_commons = false;
    if (workload->earlier_runs == 0) {
        g_array_ref(runs.records);
        return runs;
    }
    runs.records = g_array_sized_new(false, false, sizeof(struct workload_job),
                                     workload->records->len + (guint)workload->earlier_runs);
    for (guint i = 0; i < workload->records->len; i++)
        append_runs(runs.records, workload, *workload_at(workload, i));
    return runs;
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
    for (size_t i = 0; i < REPEATS_MAX; i++)
        g_clear_pointer(&trial->repeats[i], outcomes_free);
}

GArray *trials_new(size_t count)
{
    GArray *trials = g_array_new(false, true, sizeof(struct trial));
    g_array_set_clear_func(trials, (GDestroyNotify)trial_clear);
    return g_array_set_size(trials, (guint)count);
}

const struct workload *trial_workload(const struct trial *trial, const struct workload *workload,
                                      WorkloadCopy *flat)
{
    if (!trial->is_flat || !workload_needs_flattening(workload, trial->policy))
        return workload;
    *flat = workload_copy(workload, workload->records->len);
    flat->commons = commons_fork(&workload->commons, flat->records);
    flat->owns_commons = true;
    flat->lost_hardware = workload_flatten(flat, trial->policy);
    return flat;
}

/* Fills in the options' feedback and window. */
static struct summary *replay(const struct trial *trial, const struct workload *workload,
                              struct replay_options *options, GError **error)
{
    g_auto(WorkloadCopy) moving = {0};
    if (trial->has_feedback) {
        moving = workload_copy(workload, workload->records->len);
        workload = &moving;
    }
    g_autoptr(Feedback) feedback = trial->has_feedback ? feedback_new(&moving) : NULL;
    options->feedback = feedback;
    options->judged = trial->judged;
    return replay_run(trial->policy, workload, options, error);
}

static json_t *describe_adjustments(const struct adjustments *adjustments,
                                    const struct time_cuts *cuts)
{
    json_t *counts = adjustments_to_json(adjustments);
    json_put_count(counts, "requests", adjustments->requests + cuts->names_dropped);
    if (cuts->names_dropped > 0)
        json_put_count(json_object_get(counts, "dropped"), "partition_or_qos", cuts->names_dropped);
    json_put_count(counts, "time_limits", cuts->limits_cut);
    json_put_count(counts, "continued", cuts->jobs_continued);
    json_put_count(counts, "further_runs", cuts->further_runs);
    return counts;
}

bool trial_run(struct trial *trial, const struct workload *workload, GError **error)
{
    g_auto(WorkloadCopy) flat = {0};
    workload = trial_workload(trial, workload, &flat);
    trial->lost_hardware = flat.lost_hardware;
    int64_t cpus = policy_cpu_count(trial->policy);
    g_autoptr(WaitMeter) waits = trial->tells_causes ? wait_meter_new(workload, cpus, false) : NULL;
    if (waits && trial->judged)
        wait_meter_keep_to(waits, workload, cpus, trial->judged->jobs);
    trial->outcomes = outcomes_new(workload, cpus);
    trial->outcomes->log = trial->logs_runs ? run_log_new() : NULL;
    struct time_cuts cuts = {0};
    struct replay_options options = {.outcomes = trial->outcomes,
                                     .waits = waits,
                                     .skips_near_misses = trial->skips_near_misses,
                                     .most_error_s = trial->most_error_s,
                                     .time_cuts = trial->adjustments ? &cuts : NULL};
    g_autoptr(Summary) summary = replay(trial, workload, &options, error);
    if (!summary)
        return false;
    trial->summary = summary_to_json(summary);
    if (waits)
        json_object_set_new(trial->summary, "causes", wait_meter_to_json(waits));
    if (trial->adjustments)
        json_object_set_new(trial->summary, "adjustments",
                            describe_adjustments(trial->adjustments, &cuts));
    return true;
}

/* Jobs keep their order, and those that came together still do. */
static void move_arrivals(struct workload *workload, size_t repeat)
{
    double runtime_s = 0;
    for (guint i = 0; i < workload->records->len; i++)
        runtime_s += (double)workload_at(workload, i)->runtime_s / workload->records->len;
    int32_t most_s = (int32_t)CLAMP(JITTER_SHARE * runtime_s, 1, MINUTE_S);
    g_autoptr(GRand) dice = g_rand_new_with_seed((guint32)repeat + 1);
    int64_t recorded_s = TIME_NONE;
    int64_t moved_s = TIME_NONE;
    for (guint i = 0; i < workload->records->len; i++) {
        struct workload_job *job = workload_at(workload, i);
        if (job->submit_s > recorded_s) {
            int64_t wish_s = job->submit_s + g_rand_int_range(dice, 0, most_s + 1);
            moved_s = MAX(moved_s, wish_s);
        }
        recorded_s = job->submit_s;
        workload_job_shift(job, moved_s - recorded_s);
    }
}

bool trial_repeat(struct trial *trial, const struct workload *workload, size_t repeat,
                  GError **error)
{
    g_auto(WorkloadCopy) moved = workload_copy(workload, workload->records->len);
    g_auto(WorkloadCopy) flat = {0};
    move_arrivals(&moved, repeat);
    struct time_cuts cuts = {0};
    trial->repeats[repeat] = outcomes_new(workload, policy_cpu_count(trial->policy));
    struct replay_options options = {.outcomes = trial->repeats[repeat],
                                     .time_cuts = trial->adjustments ? &cuts : NULL,
                                     .skips_near_misses = true};
    g_autoptr(Summary) summary =
        replay(trial, trial_workload(trial, &moved, &flat), &options, error);
    return summary != NULL;
}

int32_t trial_usual_repeats(const struct workload *workload)
{
    return workload->records->len < JOBS_FOR_FEWER_REPEATS ? 4 : 2;
}

double trial_effort(const struct trial *trial)
{
    const struct policy *policy = trial->policy;
    double effort = sqrt(CLAMP(policy->scheduling.bookings, 1, BOOKINGS_USED_MAX));
    effort += policy->scheduling.backfill == BACKFILL_NONE; /* its queue grows long */
    effort += policy->limit_count + policy->reservation_count > 0;
    for (enum factor factor = 0; factor < FACTOR_COUNT; factor++)
        effort += policy->priority.weights[factor] != 0;
    return effort * (trial->is_flat ? 1 : 2);
}
