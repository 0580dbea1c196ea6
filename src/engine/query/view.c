#include "engine/view.h"

#include "engine/admission/billing.h"
#include "engine/lifecycle/idle_meter.h"
#include "engine/lifecycle/runs.h"
#include "engine/query/diagnosis.h"
#include "engine/queue/fit_group.h"
#include "engine/queue/priority.h"
#include "engine/queue/queue.h"

static void view_run(const struct job *job, struct job_view *view)
{
    const struct run *run = view->run = &job->running->run;
    view->state = JOB_RUNNING;
    view->returns = run_is_stopping(job) && runs_again(job, job->progress.stop_as);
    view->placement = &job->running->allocation.placement;
    view->account = run->account;
    view->partition = run->partition;
    view->qos = run->shown_qos;
    view->time_limit_s = run->time_limit_s;
    view->amounts = run->amounts;
    view->payer = run->payment == PAYMENT_NONE ? NULL : run->payer;
    view->cost_at_limit = cost_of_time(run->amounts.billing, run->charge_factor, run->time_limit_s);
}

static void view_admitted(struct engine *engine, const struct job *job, struct job_view *view)
{
    const struct applicant *applicant = job->job_class->applicant;
    view->account = applicant->who.account;
    view->partition = applicant->who.partition;
    view->qos = shown_qos(engine, job->job_class->applicant)->name;
    view->time_limit_s = job->job_class->time_limit_s;
    view->amounts = job->job_class->fit_group->amounts;
    view->payer = applicant->partition->payment == PAYMENT_NONE ? NULL : applicant->payer;
    view->cost_at_limit = job_class_cost_at_limit(job->job_class);
    view->placement = job->booking ? &job->booking->placement : NULL;
}

static void view_terms(struct engine *engine, const struct job *job, struct job_view *view)
{
    struct job_request asked = job_request_of(job);
    const struct job_request *request = &asked;
    *view = (struct job_view){
        .id = job->id,
        .request = asked,
        .progress = job->progress,
        .account = request->account,
        .partition = request->partition,
        .qos = request->qos,
        .time_limit_s = request->time_limit_s > 0 ? request->time_limit_s : TIME_NEVER,
        .amounts = {request->cpus, request->memory_mib, request->gpus, request->nodes},
        .booked_s = job->booking ? job->booking->from_s : TIME_NONE};
    if (job->running)
        view_run(job, view);
    else if (job->job_class)
        view_admitted(engine, job, view);
}

bool engine_view_terms(struct engine *engine, int64_t job_id, struct job_view *view)
{
    const struct job *job = engine_job(engine, job_id);
    if (job)
        view_terms(engine, job, view);
    return job != NULL;
}

bool engine_view_job(struct engine *engine, int64_t job_id, struct job_view *view)
{
    struct job *job = engine_job(engine, job_id);
    if (!job)
        return false;
    view_terms(engine, job, view);
    if (job->running)
        return true;
    if (job->job_class)
        view->priority = priority_of(engine, job);
    view->reason = diagnose(engine, job).reason;
    return true;
}

void engine_each_job(struct engine *engine, bool with_reasons,
                     void (*visit)(void *context, const struct job_view *view), void *context)
{
    g_autoptr(GPtrArray) jobs = job_table_list(&engine->jobs);
    for (guint i = 0; i < jobs->len; i++) {
        struct job_view view;
        view_terms(engine, jobs->pdata[i], &view);
        if (with_reasons && !view.run)
            view.reason = diagnose(engine, jobs->pdata[i]).reason;
        visit(context, &view);
    }
}

const char *engine_job_account(const struct engine *engine, int64_t job_id)
{
    const struct job *job = engine_job(engine, job_id);
    return job && job->job_class ? job->job_class->applicant->who.account : NULL;
}

bool engine_job_progress(const struct engine *engine, int64_t job_id, struct job_progress *progress)
{
    const struct job *job = engine_job(engine, job_id);
    if (job)
        *progress = job->progress;
    return job != NULL;
}

bool engine_job_is_running(const struct engine *engine, int64_t job_id)
{
    const struct job *job = engine_job(engine, job_id);
    return job && job->running;
}

struct place {
    int64_t part; /* running jobs, then each rank of the eligible, then the rest */
    int64_t key;
    int64_t arrival;
    int64_t id;
};

static struct place place_of(struct engine *engine, const struct job *job)
{
    if (job->class_queue)
        return (struct place){rank_of_job(job), priority_key(engine, job), job->arrival, job->id};
    return (struct place){job->running ? -1 : RANK_COUNT, 0, job->arrival, job->id};
}

static int compare_places(const void *left, const void *right)
{
    const struct place *a = left;
    const struct place *b = right;
    if (a->part != b->part)
        return a->part < b->part ? -1 : 1;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

/* In a deep queue each job and its class are a cache miss. */
static void prefetch_ahead(const GPtrArray *jobs, guint index)
{
    const guint stride = 8;
    if (index + 2 * stride >= jobs->len)
        return;
    const struct job *far = jobs->pdata[index + 2 * stride];
    __builtin_prefetch(far);
    __builtin_prefetch(&far->details);
    __builtin_prefetch(((const struct job *)jobs->pdata[index + stride])->job_class);
}

GArray *engine_job_places_where(struct engine *engine,
                                bool (*is_wanted)(void *context, const struct job_view *view),
                                void *context)
{
    g_autoptr(GPtrArray) jobs = job_table_list(&engine->jobs);
    GArray *places = g_array_new(FALSE, FALSE, sizeof(struct place));
    for (guint i = 0; i < jobs->len; i++) {
        struct job_view view;
        prefetch_ahead(jobs, i);
        if (is_wanted)
            view_terms(engine, jobs->pdata[i], &view);
        if (is_wanted && !is_wanted(context, &view))
            continue;
        struct place place = place_of(engine, jobs->pdata[i]);
        g_array_append_val(places, place);
    }
    return places;
}

GArray *job_places_ids(const GArray *places)
{
    GArray *ids = g_array_sized_new(FALSE, FALSE, sizeof(int64_t), places->len);
    for (guint i = 0; i < places->len; i++)
        g_array_append_val(ids, g_array_index(places, struct place, i).id);
    return ids;
}

GArray *job_places_take_ids(GArray *places)
{
    g_array_sort(places, compare_places);
    GArray *ids = job_places_ids(places);
    g_array_unref(places);
    return ids;
}

GArray *engine_job_ids(struct engine *engine)
{
    return job_places_take_ids(engine_job_places_where(engine, NULL, NULL));
}

bool engine_has_waiting_jobs(const struct engine *engine)
{
    return engine->jobs.count > engine->running.count;
}

bool engine_quote(struct engine *engine, const struct job_request *request, struct quote *quote,
                  GError **error)
{
    struct admitted_request admitted;
    struct refusal refusal = {0};
    if (!admit(engine->planner, request, &admitted, &refusal))
        return refusal_to_error(&refusal, error);
    g_free(refusal.detail);
    const struct amounts *amounts = &admitted.amounts;
    *quote = (struct quote){
        .account = admitted.who.account,
        .partition = admitted.who.partition,
        .qos = admitted.who.qos,
        .time_limit_s = admitted.time_limit_s,
        .amounts = *amounts,
        .charge_factor = admitted.charge_factor,
        .usage_factor = admitted.qos->usage_factor *
                        billing_gpu_weight(engine->planner->cluster, admitted.partition,
                                           holding_before_placement(&admitted)),
        .units_per_hour = amounts->billing * admitted.charge_factor,
        .cost_at_limit =
            cost_of_time(amounts->billing, admitted.charge_factor, admitted.time_limit_s),
        .payment = admitted.partition->payment,
        .payer = admitted.payer};
    demand_release(&admitted.demand);
    return true;
}

struct bitset *engine_usable_nodes(struct engine *engine, const struct job_request *request)
{
    struct admitted_request admitted;
    struct refusal refusal = {0};
    struct bitset *nodes = NULL;
    if (admit(engine->planner, request, &admitted, &refusal)) {
        nodes = bitset_new(engine->policy->node_count);
        shape_add_nodes(&admitted.demand.shape, engine->planner->cluster, nodes);
        demand_release(&admitted.demand);
    }
    g_free(refusal.detail);
    return nodes;
}

struct quote_terms engine_quote_terms(struct engine *engine, const struct job_request *request)
{
    struct admitted_request admitted;
    struct refusal refusal = {0};
    bool is_admitted = admit(engine->planner, request, &admitted, &refusal);
    g_assert(is_admitted);
    struct quote_terms terms;
    struct bill bill = billing_itemized(engine->planner->cluster, admitted.partition,
                                        &admitted.demand, &terms.rates);
    terms.parts = bill.parts;
    terms.items = bill.items;
    demand_release(&admitted.demand);
    return terms;
}

static void add_share_rows(GArray *rows, const struct share_node *node,
                           struct fairshare_factors *factors, int32_t depth)
{
    const struct share_entry *own = share_entry_of(factors, node->index);
    struct share_row row = {node->account,
                            node->user,
                            depth,
                            node->shares,
                            share_entry_share_fraction(own),
                            own->usage,
                            share_entry_usage_fraction(own),
                            factors_get(factors, node->index)};
    g_array_append_val(rows, row);
    for (guint i = 0; node->children && i < node->children->len; i++) {
        const struct share_node *child = node->children->pdata[i];
        if (child->rated == child->index)
            add_share_rows(rows, child, factors, depth + 1);
    }
}

GArray *engine_shares(struct engine *engine)
{
    struct fairshare_factors factors = fairshare_factors_now(engine->fairshare, engine->now_s);
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(struct share_row));
    add_share_rows(rows, engine->fairshare->tree.nodes->pdata[0], &factors, 0);
    factors_release(&factors);
    return rows;
}

struct node_view engine_view_node(const struct engine *engine, int32_t node_index)
{
    const struct node_group *node_group =
        node_groups_find(&engine->planner->timeline->node_groups, node_index);
    const struct resources *idle = node_group_idle(node_group);
    struct node_view view = {&engine->policy->nodes[node_index], node_group->drained,
                             engine->planner->cluster->node_types[node_group->node_type].total};
    view.used.cores = view.total.cores - idle->cores;
    view.used.memory_mib = view.total.memory_mib - idle->memory_mib;
    for (int slot = 0; slot < RESOURCE_SLOTS; slot++)
        view.used.counts[slot] = view.total.counts[slot] - idle->counts[slot];
    return view;
}

bool engine_partition_has_node(const struct engine *engine, int32_t partition_index,
                               int32_t node_index)
{
    const struct cluster *cluster = engine->planner->cluster;
    return bitset_has(cluster->partition_node_types[partition_index],
                      cluster->node_type_of_node[node_index]);
}

static void add_limit_rows(GArray *rows, const struct rule *rule, enum measure measure)
{
    struct limit_row row = {rule->limit, measure, .cap = rule->caps[measure]};
    guint count = rows->len;
    bool adds_up = rule->limit->per != PER_JOB && measure != MEASURE_TIME;
    for (guint i = 0; adds_up && i < rule->counters->len; i++) {
        const struct counter *counter = rule->counters->pdata[i];
        if (counter->used[MEASURE_RUNNING_JOBS] + counter->used[MEASURE_QUEUED_JOBS] == 0)
            continue;
        row.subject = counter->subject;
        row.used = counter->used[measure];
        row.waiting = counter->waiting[measure];
        g_array_append_val(rows, row);
    }
    if (rows->len == count)
        g_array_append_val(rows, row);
}

GArray *engine_limits(const struct engine *engine)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(struct limit_row));
    for (int32_t i = 0; i < engine->policy->limit_count; i++)
        for (int measure = 0; measure < MEASURE_COUNT; measure++)
            if (engine->policy->limits[i].caps[measure].given)
                add_limit_rows(rows, &engine->limits->rules[i], measure);
    return rows;
}

GArray *engine_reservations(struct engine *engine)
{
    struct reservations *reservations = engine->planner->reservations;
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(struct reservation_row));
    for (int32_t i = 0; i < reservations->count; i++) {
        struct reserved *reserved = &reservations->all[i];
        struct span next = occurrence_after(&reserved->occurrences, engine->now_s);
        struct reservation_row row = {reserved->rule, i < engine->policy->reservation_count,
                                      reserved->cpus, next.start_s,
                                      next.end_s,     idle_meters_reading(engine, i)};
        g_array_append_val(rows, row);
    }
    return rows;
}

GArray *engine_past_usage(struct engine *engine)
{
    return fairshare_past(engine->fairshare, engine->now_s);
}
