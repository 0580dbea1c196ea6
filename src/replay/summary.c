#include "replay/summary.h"

#include "analysis/goal_meter.h"
#include "analysis/measures.h"
#include "bank/entry.h"
#include "replay/first_in_line.h"

#include <string.h>

struct account_totals {
    int64_t running; /* jobs, at this moment */
    int64_t jobs;
    double wait_s;
    double cpu_s;
    wide_units charge; /* of its own jobs, whoever paid */
    double money;
    wide_units spent; /* out of its balance */
    micro_units balance;
    char name[];
};

struct refusal {
    int64_t jobs;
    char example[]; /* the first one's explanation */
};

struct summary {
    struct policy *policy;
    struct span time;
    int64_t extra_runs;
    int64_t earlier_runs;
    int64_t skipped;
    int64_t malformed;
    int64_t admitted;
    int64_t refused;
    int64_t pending;
    int64_t cancelled; /* without running */
    int64_t timeouts;
    int64_t preemptions;
    int64_t near_misses;

    int64_t finished; /* the jobs over which waits and slowdowns are taken */
    double wait_s;
    int64_t max_wait_s;
    struct first_in_line *first_in_line;
    double slowdown;
    int64_t new_work_jobs;
    double new_work_wait_s;
    double cpu_s;
    int64_t first_submit_s;
    int64_t last_end_s;
    int64_t closed_s;

    GHashTable *accounts;      /* name to struct account_totals */
    GHashTable *refusals;      /* reason to struct refusal */
    struct goal_meter *meters; /* by limit, then by measure */
};

static struct account_totals *totals_of(struct summary *summary, const char *account)
{
    struct account_totals *totals = g_hash_table_lookup(summary->accounts, account);
    if (!totals) {
        totals = g_malloc0(sizeof *totals + strlen(account) + 1);
        g_stpcpy(totals->name, account);
        g_hash_table_insert(summary->accounts, totals->name, totals);
    }
    return totals;
}

struct summary *summary_new(struct policy *policy, const struct workload *workload,
                            struct span time)
{
    struct summary *summary = g_new0(struct summary, 1);
    summary->policy = policy_ref(policy);
    summary->time = time;
    summary->skipped = workload->skipped;
    summary->malformed = workload->malformed;
    summary->earlier_runs = workload->earlier_runs;
    summary->first_submit_s = TIME_NEVER;
    summary->last_end_s = TIME_NONE;
    summary->first_in_line = first_in_line_new();
    summary->accounts = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    summary->refusals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    summary->meters = g_new0(struct goal_meter, (size_t)policy->limit_count * MEASURE_COUNT);
    for (int32_t i = 0; i < policy->account_count; i++)
        if (policy->accounts[i].opening_balance)
            totals_of(summary, policy->accounts[i].name);
    return summary;
}

void summary_free(struct summary *summary)
{
    if (!summary)
        return;
    policy_unref(summary->policy);
    g_hash_table_unref(summary->accounts);
    g_hash_table_unref(summary->refusals);
    first_in_line_free(summary->first_in_line);
    g_free(summary->meters);
    g_free(summary);
}

void summary_admit(struct summary *summary, const struct workload_job *job,
                   struct summary_mark *mark, const char *account)
{
    *(job->is_extra_run ? &summary->extra_runs : &summary->admitted) += mark->is_judged;
    summary->first_submit_s = MIN(summary->first_submit_s, job->submit_s);
    mark->account = account ? totals_of(summary, account) : NULL;
    mark->is_new_work = mark->account && is_new_work(mark->account->running);
}

static void count_start(struct summary *summary, const struct action *action,
                        const struct workload_job *job, struct summary_mark *mark)
{
    if (!mark->account || strcmp(mark->account->name, action->run->account) != 0)
        mark->account = totals_of(summary, action->run->account);
    mark->account->running++;
    first_in_line_note_start(summary->first_in_line, action->request->user, action->job_id,
                             action->eligible_s, action->time_s,
                             mark->is_judged && !job->is_extra_run);
}

static void count_refusal(struct summary *summary, const struct action *action, const char *id)
{
    struct refusal *refusal = g_hash_table_lookup(summary->refusals, reason_name(action->reason));
    if (!refusal) {
        g_autofree char *example = g_strdup_printf("job %s: %s", id, action->detail);
        refusal = g_malloc0(sizeof *refusal + strlen(example) + 1);
        g_stpcpy(refusal->example, example);
        g_hash_table_insert(summary->refusals, g_strdup(reason_name(action->reason)), refusal);
    }
    refusal->jobs++;
    summary->refused++;
}

static void count_use(struct summary *summary, const struct action *action,
                      const struct summary_mark *mark)
{
    g_assert(mark->account); /* its start was counted */
    struct span run = {action->run->start_s, action->ending.end_s};
    mark->account->running--;
    summary->cpu_s +=
        (double)action->run->amounts.cpus * (double)span_length_s(span_overlap(run, summary->time));
    summary->last_end_s = MAX(summary->last_end_s, run.until_s);
}

static void count_run(struct summary *summary, const struct action *action,
                      const struct workload_job *job, const struct summary_mark *mark)
{
    const struct run *run = action->run;
    const struct ending *ending = &action->ending;
    struct account_totals *account = mark->account;
    int64_t runtime_s = ending->end_s - run->start_s;
    account->cpu_s += (double)run->amounts.cpus * (double)runtime_s;
    account->charge += ending->charge;
    account->money += ending->money;
    summary->near_misses += action->run->is_near_miss;
    summary->timeouts += action->state == JOB_TIMEOUT;
    if (ending->requeued || job->is_extra_run)
        return;

    int64_t wait_s = run->start_s - job->submit_s;
    account->jobs++;
    account->wait_s += (double)wait_s;
    summary->finished++;
    summary->wait_s += (double)wait_s;
    summary->max_wait_s = MAX(summary->max_wait_s, wait_s);
    summary->slowdown += slowdown(wait_s, runtime_s, SLOWDOWN_BOUND_S);
    summary->new_work_jobs += mark->is_new_work;
    summary->new_work_wait_s += mark->is_new_work ? (double)wait_s : 0;
}

static void count_spending(struct summary *summary, const struct ledger_entry *entry)
{
    for (int32_t i = 0; i < entry->posting_count; i++)
        if (entry->postings[i].book == BOOK_SPENT)
            totals_of(summary, entry->postings[i].account)->spent += entry->postings[i].amount;
}

static struct goal_meter *meter_of(const struct summary *summary, const struct limit *limit,
                                   enum measure measure)
{
    return &summary->meters[(limit - summary->policy->limits) * MEASURE_COUNT + measure];
}

/* Of the moves before the time that counts, only the last matters. */
static void count_cap(struct summary *summary, const struct cap_change *cap, int64_t time_s)
{
    struct goal_meter *meter = meter_of(summary, cap->limit, cap->measure);
    if (time_s < summary->time.from_s)
        *meter = (struct goal_meter){0};
    if (time_s < summary->time.until_s)
        goal_meter_move(meter, MAX(time_s, summary->time.from_s), cap->value,
                        cap->limit->caps[cap->measure].goal);
}

void summary_observe(struct summary *summary, const struct action *action,
                     const struct workload_job *record, struct summary_mark *mark)
{
    if (action->kind == ACTION_START)
        count_start(summary, action, record, mark);
    else if (action->kind == ACTION_END && action->run)
        count_use(summary, action, mark);
    else if (action->kind == ACTION_CAP)
        count_cap(summary, &action->cap, action->time_s);
    if (action->job_id && !mark->is_judged)
        return;
    switch (action->kind) {
    case ACTION_STOP:
        summary->preemptions++;
        break;
    case ACTION_END:
        if (action->run)
            count_run(summary, action, record, mark);
        else
            summary->cancelled += !record->is_extra_run;
        break;
    case ACTION_REFUSE:
        count_refusal(summary, action, record->id);
        break;
    case ACTION_LEDGER:
        count_spending(summary, action->entry);
        break;
    case ACTION_START:
    case ACTION_CAP:
    case ACTION_PROGRESS:
    case ACTION_REMEMBER:
    case ACTION_INADMISSIBLE:
        break;
    }
}

void summary_close(struct summary *summary, const struct bank *bank, int64_t now_s, int64_t pending)
{
    summary->closed_s = MIN(now_s, summary->time.until_s);
    summary->pending = pending;
    GHashTableIter accounts;
    void *name = NULL;
    void *totals = NULL;
    g_hash_table_iter_init(&accounts, summary->accounts);
    while (g_hash_table_iter_next(&accounts, &name, &totals))
        ((struct account_totals *)totals)->balance = bank_funds(bank, name).balance;
}

static void put_ratio(json_t *object, const char *key, double total, double count)
{
    json_put_figure(object, key, count > 0 ? total / count : 0);
}

static json_t *describe_account(const char *name, const void *entry)
{
    const struct account_totals *totals = entry;
    json_t *row = json_pack("{so}", "account", json_text(name));
    json_put_count(row, "jobs", totals->jobs);
    put_ratio(row, "mean_wait_s", totals->wait_s, (double)totals->jobs);
    json_put_figure(row, "cpu_hours", totals->cpu_s / HOUR_S);
    json_put_figure(row, "charge", (double)totals->charge / MICRO_PER_UNIT);
    json_put_figure(row, "money", totals->money);
    json_put_figure(row, "spent", (double)totals->spent / MICRO_PER_UNIT);
    json_put_figure(row, "balance", units_to_number(totals->balance));
    return row;
}

static json_t *describe_refusal(const char *reason, const void *entry)
{
    const struct refusal *refusal = entry;
    return json_pack("{so sI so}", "reason", json_text(reason), "jobs", (json_int_t)refusal->jobs,
                     "example", json_text(refusal->example));
}

/* In the order of their names. */
static json_t *describe_all(GHashTable *entries, json_t *(*describe)(const char *, const void *))
{
    json_t *rows = json_array();
    GList *names = g_list_sort(g_hash_table_get_keys(entries), (GCompareFunc)strcmp);
    for (const GList *name = names; name; name = name->next)
        json_array_append_new(rows, describe(name->data, g_hash_table_lookup(entries, name->data)));
    g_list_free(names);
    return rows;
}

static json_t *describe_caps(const struct summary *summary)
{
    json_t *rows = json_array();
    for (int32_t i = 0; i < summary->policy->limit_count; i++) {
        const struct limit *limit = &summary->policy->limits[i];
        for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
            const struct goal_meter *meter = meter_of(summary, limit, measure);
            if (!meter->moves)
                continue;
            int64_t under_s = goal_meter_under_s(meter, summary->closed_s);
            json_t *row = json_pack("{so ss}", "limit", json_text(limit->name), "measure",
                                    limit_measure_name(limit, measure));
            json_put_figure(row, "goal", meter->goal);
            json_put_figure(row, "lowest", meter->lowest);
            json_put_figure(row, "highest", meter->highest);
            json_put_count(row, "changes", meter->moves - 1);
            json_put_count(row, "under_goal_s", under_s);
            put_ratio(row, "under_goal_fraction", (double)under_s,
                      (double)(summary->closed_s - meter->first_s));
            json_array_append_new(rows, row);
        }
    }
    return rows;
}

json_t *summary_to_json(const struct summary *summary)
{
    int64_t cpus = policy_cpu_count(summary->policy);
    int64_t span_s = span_length_s(
        span_overlap((struct span){summary->first_submit_s, summary->last_end_s}, summary->time));
    json_t *out = json_object();
    json_put_count(out, "jobs", summary->admitted);
    json_put_count(out, "extra_runs", summary->extra_runs);
    json_put_count(out, "earlier_runs", summary->earlier_runs);
    json_put_count(out, "skipped", summary->skipped);
    json_put_count(out, "malformed", summary->malformed);
    json_put_count(out, "refused", summary->refused);
    json_put_count(out, "finished", summary->finished);
    json_put_count(out, "cancelled", summary->cancelled);
    json_put_count(out, "pending", summary->pending);
    json_put_count(out, "timeouts", summary->timeouts);
    json_put_count(out, "preemptions", summary->preemptions);
    json_put_count(out, "near_misses", summary->near_misses);
    json_put_count(out, "cpus", cpus);
    json_put_count(out, "span_s", span_s);
    put_ratio(out, "mean_wait_s", summary->wait_s, (double)summary->finished);
    json_put_count(out, "max_wait_s", summary->max_wait_s);
    json_put_count(out, "max_first_in_line_wait_s",
                   first_in_line_max_wait_s(summary->first_in_line));
    put_ratio(out, "mean_bounded_slowdown", summary->slowdown, (double)summary->finished);
    put_ratio(out, "utilization", summary->cpu_s, (double)cpus * (double)span_s);
    json_put_count(out, "new_work_jobs", summary->new_work_jobs);
    put_ratio(out, "new_work_mean_wait_s", summary->new_work_wait_s,
              (double)summary->new_work_jobs);
    json_put_text(out, "currency", summary->policy->billing.currency);
    json_object_set_new(out, "refusals", describe_all(summary->refusals, describe_refusal));
    json_object_set_new(out, "elastic_caps", describe_caps(summary));
    json_object_set_new(out, "accounts", describe_all(summary->accounts, describe_account));
    return out;
}
