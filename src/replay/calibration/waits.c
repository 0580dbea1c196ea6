#include "replay/calibration/waits.h"

#include "replay/groups.h"
#include "replay/replay.h"

#include <string.h>

/* The scheduler's clock counts whole seconds, and a launch may cross one. */
#define SAME_START_S 2

bool waits_ask_engine(struct inference *inference, const struct workload *workload, GError **error)
{
    struct policy *policy = inference->past->policy;
    g_autoptr(WaitMeter) meter = wait_meter_new(workload, policy_cpu_count(policy), true);
    g_autoptr(Summary) summary =
        replay_run(policy, workload, &(struct replay_options){.waits = meter}, error);
    for (size_t i = 0; summary && i < inference->past->job_count; i++) {
        const struct past_job *job = &inference->past->jobs[i];
        if (!past_has_wait(job, workload))
            continue;
        const struct wait_split *replayed = wait_meter_job(meter, job->record);
        struct wait_split *recorded = &inference->jobs[i].split;
        int64_t replayed_s = wait_split_total_s(replayed);
        int64_t recorded_s = wait_split_total_s(recorded);
        if (workload_at(workload, job->record)->common->from_mete && replayed_s > 0 &&
            llabs(replayed_s - recorded_s) <= SAME_START_S)
            *recorded = wait_split_scaled(replayed, recorded_s);
    }
    return summary != NULL;
}

struct sum {
    int64_t jobs;
    struct wait_split split;
};

static json_t *describe_sum(const struct sum *sum)
{
    int64_t total_s = wait_split_total_s(&sum->split);
    return json_pack("{sI sI so so}", "jobs", (json_int_t)sum->jobs, "total_wait_s",
                     (json_int_t)total_s, "mean_wait_s",
                     json_figure((double)total_s / (double)sum->jobs), "causes",
                     wait_split_to_json(&sum->split));
}

/* One for each group. Free with g_free. */
static struct sum *add_up(const struct inference *inference, const struct workload *workload,
                          struct grouping groups)
{
    struct sum *sums = g_new0(struct sum, groups.count);
    for (size_t i = 0; i < inference->past->job_count; i++) {
        const struct past_job *job = &inference->past->jobs[i];
        if (!past_has_wait(job, workload))
            continue;
        struct sum *sum = &sums[groups.of_job ? groups.of_job[job->record] : 0];
        sum->jobs++;
        wait_split_add(&sum->split, &inference->jobs[i].split);
    }
    return sums;
}

static json_t *describe_groups(const struct inference *inference, const struct workload *workload,
                               enum group_kind kind)
{
    g_auto(Groups) groups = groups_of(workload, kind, NULL);
    g_autofree struct sum *sums = add_up(inference, workload, groups_view(&groups));
    json_t *rows = json_array();
    for (uint32_t group = 0; group < groups_view(&groups).count; group++) {
        if (sums[group].jobs == 0)
            continue;
        json_t *row = json_pack("{so}", "name", json_text(names_text(&groups.names, group)));
        json_object_update_new(row, describe_sum(&sums[group]));
        json_array_append_new(rows, row);
    }
    if (kind != GROUP_SIZE)
        json_sort(rows, json_compare_falling, "total_wait_s");
    return rows;
}

static void add_site(json_t *result, const struct inference *inference)
{
    const struct policy *policy = inference->past->policy;
    json_put_count(result, "cpus", policy_cpu_count(policy));
    json_put_text(result, "timezone", g_time_zone_get_identifier(policy->zone));
    json_object_set_new(result, "inferred", site_to_json(inference->site));
}

json_t *waits_describe(const struct inference *inference, const struct workload *workload,
                       unsigned kinds)
{
    g_autofree struct sum *all = add_up(inference, workload, (struct grouping){NULL, 1});
    json_t *result = describe_sum(all);
    json_t *by = json_object();
    for (enum group_kind kind = 0; kind < GROUP_KIND_COUNT; kind++)
        if (kinds & 1U << kind)
            json_object_set_new(by, group_kind_name(kind),
                                describe_groups(inference, workload, kind));
    json_object_set_new(result, "by", by);
    add_site(result, inference);
    return result;
}

static json_t *describe_spell(const struct spell *spell)
{
    json_t *row = json_pack("{so so sI ss so}", "from", json_seconds(spell->from_s), "until",
                            json_seconds(spell->until_s), "wait_s",
                            (json_int_t)(spell->until_s - spell->from_s), "cause",
                            wait_cause_name(spell->cause), "limit",
                            json_text(spell->limit ? spell->limit->name : NULL));
    json_object_set_new(row, "idle_cpus",
                        spell->idle_cpus < 0 ? json_null() : json_integer(spell->idle_cpus));
    return row;
}

/* Where the engine gave the split, it has the last word on what the record leaves unexplained. */
static enum wait_cause cause_in_place_of_unexplained(const struct wait_split *split,
                                                     const struct wait_split *swept)
{
    enum wait_cause cause = WAIT_UNEXPLAINED;
    for (enum wait_cause other = 0; other < WAIT_CAUSE_COUNT; other++)
        if (split->seconds[other] - swept->seconds[other] >
            split->seconds[cause] - swept->seconds[cause])
            cause = other;
    return cause;
}

static json_t *describe_spells(const struct inference *inference, size_t index)
{
    const struct past_job *job = &inference->past->jobs[index];
    g_autoptr(GArray) spells = g_array_new(false, false, sizeof(struct spell));
    if (job->eligible_s > job->submit_s)
        g_array_append_val(
            spells, ((struct spell){job->submit_s, job->eligible_s, WAIT_NOT_ELIGIBLE, NULL, -1}));
    g_autofree struct swept_job *swept =
        sweep_run(inference->past, &(struct sweep_options){.spells = spells, .followed = index});
    json_t *rows = json_array();
    array_foreach (struct spell, spell, spells) {
        if (spell->cause == WAIT_UNEXPLAINED)
            spell->cause =
                cause_in_place_of_unexplained(&inference->jobs[index].split, &swept[index].split);
        json_array_append_new(rows, describe_spell(spell));
    }
    return rows;
}

json_t *waits_describe_job(const struct inference *inference, const struct workload *workload,
                           const char *id, GError **error)
{
    size_t index = inference->past->job_count;
    for (size_t i = 0; i < inference->past->job_count; i++) {
        const struct workload_job *job = workload_at(workload, inference->past->jobs[i].record);
        if (past_has_wait(&inference->past->jobs[i], workload) &&
            (strcmp(job->id, id) == 0 || g_strcmp0(job->raw_id, id) == 0))
            index = i;
    }
    if (index == inference->past->job_count) {
        (void)failure(error, "--job: the history has no job `%s` with a start", id);
        return NULL;
    }
    const struct past_job *job = &inference->past->jobs[index];
    json_t *result = describe_sum(&(struct sum){1, inference->jobs[index].split});
    json_object_set_new(
        result, "job",
        json_pack("{so so sI sI so so so}", "id", json_text(workload_at(workload, job->record)->id),
                  "user", json_text(job->class->who.user), "cpus",
                  (json_int_t)job->class->need.cpus, "gpus", (json_int_t)job->class->need.gpus,
                  "submit", json_seconds(job->submit_s), "start", json_seconds(job->start_s),
                  "spells", describe_spells(inference, index)));
    add_site(result, inference);
    return result;
}
