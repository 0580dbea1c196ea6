#include "replay/wait_meter.h"

/* Up to so many jobs every pass is read. Beyond, it is about so many that are. */
#define READINGS 2000
#define READINGS_BY_JOB 50000

struct wait_meter {
    struct wait_split *jobs; /* or NULL */
    bool *is_judged;         /* by job id; NULL: all are */
    int64_t readings_left;   /* until the step is doubled; 0: it never is */
    struct wait_split read;
    int64_t not_eligible_s;
    int64_t eligible_s;
    int64_t step_s;
    int64_t due_s;

    /* Of the reading under way. */
    int64_t weight_s;
    bool reservations_are_outages;
};

/* The queue outlasts the submissions by as long as their work takes. */
static int64_t likely_span_s(const struct workload *workload, int64_t cluster_cpus,
                             struct job_range range)
{
    double cpu_s = 0;
    for (size_t i = range.first; i < range.end; i++) {
        const struct workload_job *job = workload_at(workload, i);
        cpu_s += (double)job->common->request.cpus * (double)job->runtime_s;
    }
    int64_t span_s = workload_at(workload, range.end - 1)->submit_s -
                     workload_at(workload, range.first)->submit_s;
    return MAX(span_s, (int64_t)MIN(cpu_s / (double)cluster_cpus, DURATION_MAX_S));
}

struct wait_meter *wait_meter_new(const struct workload *workload, int64_t cluster_cpus,
                                  bool by_job)
{
    struct wait_meter *meter = g_new0(struct wait_meter, 1);
    guint readings = by_job ? READINGS_BY_JOB : READINGS;
    meter->jobs = by_job ? g_new0(struct wait_split, workload->records->len) : NULL;
    meter->step_s = 1;
    if (workload->records->len > readings)
        meter->step_s +=
            likely_span_s(workload, cluster_cpus, (struct job_range){0, workload->records->len}) /
            readings;
    meter->due_s = TIME_NONE;
    return meter;
}

/* A few jobs may wait far longer than their own span suggests, so the step can grow. */
void wait_meter_keep_to(struct wait_meter *meter, const struct workload *workload,
                        int64_t cluster_cpus, struct job_range range)
{
    if (range.end - range.first == workload->records->len)
        return;
    meter->is_judged = g_new0(bool, (size_t)workload->records->len + 1);
    if (workload->records->len <= READINGS)
        return;
    meter->step_s = 1 + likely_span_s(workload, cluster_cpus, range) / READINGS;
    meter->readings_left = READINGS;
}

void wait_meter_judge(struct wait_meter *meter, int64_t job_id)
{
    if (meter->is_judged)
        meter->is_judged[job_id] = true;
}

void wait_meter_free(struct wait_meter *meter)
{
    if (!meter)
        return;
    g_free(meter->jobs);
    g_free(meter->is_judged);
    g_free(meter);
}

static int64_t count_judged(const struct wait_meter *meter, const struct wait_group *group)
{
    int64_t count = (int64_t)group->job_count;
    for (size_t i = 0; meter->is_judged && i < group->job_count; i++)
        count -= !meter->is_judged[group->job_ids[i]];
    return count;
}

static void count_group(void *context, const struct wait_group *group)
{
    struct wait_meter *meter = context;
    bool is_outage = group->cause == WAIT_RESERVATION && meter->reservations_are_outages;
    enum wait_cause cause = is_outage ? WAIT_OUTAGE : group->cause;
    meter->read.seconds[cause] += meter->weight_s * count_judged(meter, group);
    for (size_t i = 0; meter->jobs && i < group->job_count; i++)
        meter->jobs[group->job_ids[i] - 1].seconds[cause] += meter->weight_s;
}

void wait_meter_read(struct wait_meter *meter, struct engine *engine, int64_t until_s,
                     bool reservations_are_outages)
{
    meter->due_s = MAX(meter->due_s, engine_now_s(engine));
    if (meter->due_s >= until_s)
        return;
    int64_t steps = (until_s - meter->due_s - 1) / meter->step_s + 1;
    meter->weight_s = steps * meter->step_s;
    meter->due_s += meter->weight_s;
    meter->reservations_are_outages = reservations_are_outages;
    engine_wait_reasons(engine, meter->jobs || meter->is_judged, count_group, meter);
    if (meter->readings_left > 0 && --meter->readings_left == 0) {
        meter->step_s *= 2;
        meter->readings_left = READINGS;
    }
}

/* Earlier runs of a requeued job, and the waits for them, came before it was last eligible. */
void wait_meter_note_job(struct wait_meter *meter, int64_t job_id, const struct workload_job *job,
                         int64_t eligible_s, int64_t start_s)
{
    if (job->is_extra_run)
        return;
    eligible_s = CLAMP(eligible_s, job->submit_s, start_s);
    meter->not_eligible_s += eligible_s - job->submit_s;
    meter->eligible_s += start_s - eligible_s;
    struct wait_split *own = meter->jobs ? &meter->jobs[job_id - 1] : NULL;
    if (!own || (start_s > eligible_s && wait_split_total_s(own) == 0))
        return;
    *own = start_s > eligible_s ? wait_split_scaled(own, start_s - eligible_s)
                                : (struct wait_split){0};
    own->seconds[WAIT_NOT_ELIGIBLE] = eligible_s - job->submit_s;
}

json_t *wait_meter_to_json(const struct wait_meter *meter)
{
    struct wait_split sum = {.seconds[WAIT_UNEXPLAINED] = meter->eligible_s};
    if (wait_split_total_s(&meter->read) > 0)
        sum = wait_split_scaled(&meter->read, meter->eligible_s);
    sum.seconds[WAIT_NOT_ELIGIBLE] = meter->not_eligible_s;
    return wait_split_to_json(&sum);
}

const struct wait_split *wait_meter_job(const struct wait_meter *meter, size_t index)
{
    return &meter->jobs[index];
}
