#include "replay/outcomes.h"

#include "analysis/measures.h"
#include "analysis/ranks.h"
#include "base/names.h"
#include "replay/trial.h"

struct outcomes *outcomes_new(const struct workload *workload, int64_t cluster_cpus)
{
    struct outcomes *outcomes = g_new(struct outcomes, 1);
    size_t count = workload->records->len;
    *outcomes = (struct outcomes){g_new0(struct outcome, count + 1), count, cluster_cpus,
                                  g_string_chunk_new(1 << 12)};
    for (size_t i = 0; i < count; i++)
        outcomes->jobs[i].is_extra_run = workload_at(workload, i)->is_extra_run;
    return outcomes;
}

void outcomes_free(struct outcomes *outcomes)
{
    if (!outcomes)
        return;
    g_string_chunk_free(outcomes->strings);
    run_log_free(outcomes->log);
    g_free(outcomes->jobs);
    g_free(outcomes);
}

void outcomes_add(struct outcomes *outcomes, size_t index, const struct action *action,
                  int64_t submit_s, bool new_work)
{
    const struct run *run = action->run;
    if (action->kind != ACTION_END || !run)
        return;
    struct outcome *job = &outcomes->jobs[index];
    if (outcomes->log) {
        bool ran_before = job->account != NULL;
        int64_t queued_s = ran_before ? job->submit_s + job->wait_s + job->runtime_s : submit_s;
        run_log_add(outcomes->log,
                    (struct logged_run){queued_s, run->start_s, action->ending.end_s,
                                        action->ending.usage.rate, (uint32_t)index,
                                        (int32_t)run->amounts.cpus},
                    action->placement);
    }
    job->submit_s = submit_s;
    job->wait_s = run->start_s - submit_s;
    job->runtime_s = action->ending.end_s - run->start_s;
    job->memory_mib = run->amounts.memory_mib;
    job->cpus = (int32_t)run->amounts.cpus;
    job->gpus = (int32_t)run->amounts.gpus;
    job->cpu_s += (double)run->amounts.cpus * (double)job->runtime_s;
    job->charge += units_to_number(action->ending.charge);
    job->money += action->ending.money;
    job->near_misses += action->run->is_near_miss;
    job->finished = !action->ending.requeued;
    job->new_work = new_work;
    job->account = g_string_chunk_insert_const(outcomes->strings, run->account);
    job->partition = g_string_chunk_insert_const(outcomes->strings, run->partition);
    job->qos = g_string_chunk_insert_const(outcomes->strings, run->shown_qos);
}

double outcome_error_s(const struct outcome *outcome, const struct workload_job *record)
{
    if (!outcome_has_wait(outcome) || record->start_s < record->submit_s)
        return 0;
    return (double)llabs(outcome->wait_s - (record->start_s - record->submit_s));
}

static uint32_t account_number(struct names *names, const struct workload_job *job)
{
    const struct job_request *request = &job->common->request;
    return names_number(names, request->account ? request->account : request->user);
}

/* Those with a start, by that. Free with g_free. */
static uint32_t *order_of_runs(const struct workload *runs, size_t *count)
{
    struct timed_index *items = g_new(struct timed_index, runs->records->len);
    for (uint32_t i = 0; i < runs->records->len; i++)
        if (workload_at(runs, i)->start_s >= workload_at(runs, i)->submit_s)
            items[(*count)++] = (struct timed_index){workload_at(runs, i)->start_s, i};
    return indices_by_time(items, *count);
}

static void mark_new_work(struct outcomes *outcomes, const struct workload *runs)
{
    struct names names;
    names_init(&names);
    g_autofree uint32_t *accounts = g_new0(uint32_t, runs->records->len);
    for (size_t i = 0; i < runs->records->len; i++)
        accounts[i] = account_number(&names, workload_at(runs, i));
    g_autofree int64_t *busy_until_s = g_new0(int64_t, names_count(&names));
    size_t count = 0;
    g_autofree uint32_t *by_start = order_of_runs(runs, &count);
    struct outcome *job = outcomes->jobs;
    for (size_t i = 0, started = 0; i < runs->records->len; i++) {
        int64_t now_s = workload_at(runs, i)->submit_s;
        for (; started < count; started++) {
            const struct workload_job *run = workload_at(runs, by_start[started]);
            if (run->start_s >= now_s)
                break;
            int64_t *until_s = &busy_until_s[accounts[by_start[started]]];
            *until_s = MAX(*until_s, run->start_s + run->runtime_s + (run->state == JOB_PREEMPTED));
        }
        if (!workload_at(runs, i)->is_earlier_run)
            (job++)->new_work = is_new_work(busy_until_s[accounts[i]] > now_s);
    }
    names_release(&names);
}

static void add_recorded_run(struct outcomes *outcomes, size_t index,
                             const struct workload_job *run)
{
    struct outcome *job = &outcomes->jobs[index];
    job->submit_s = run->submit_s;
    job->wait_s = run->start_s - run->submit_s;
    job->runtime_s = run->runtime_s;
    job->cpu_s += (double)run->common->allocated_cpus * (double)run->runtime_s;
    job->finished = !run->is_earlier_run;
    outcomes->is_recorded = true;
    run_log_add(outcomes->log,
                (struct logged_run){run->submit_s, run->start_s, run->start_s + run->runtime_s,
                                    .job = (uint32_t)index, .cpus = run->common->allocated_cpus},
                NULL);
}

struct outcomes *outcomes_recorded(const struct workload *workload, int64_t cluster_cpus)
{
    g_autoptr(Outcomes) outcomes = outcomes_new(workload, cluster_cpus);
    outcomes->log = run_log_new();
    g_auto(WorkloadCopy) runs = workload_runs(workload);
    for (size_t i = 0, index = 0; i < runs.records->len; i++) {
        const struct workload_job *run = workload_at(&runs, i);
        if (run->start_s >= run->submit_s)
            add_recorded_run(outcomes, index, run);
        index += !run->is_earlier_run;
    }
    if (!outcomes->is_recorded)
        return NULL;
    mark_new_work(outcomes, &runs);
    return g_steal_pointer(&outcomes);
}
