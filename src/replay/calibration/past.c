#include "replay/calibration/past.h"

#include "analysis/ranks.h"
#include "model/access.h"
#include "replay/calibration/closures.h"
#include "replay/calibration/places.h"

struct class_key {
    const struct job_record *common;
    int64_t limit_s;
};

static guint hash_key(const void *data)
{
    const struct class_key *key = data;
    return (guint)((uintptr_t)key->common >> 4) * 2654435761U + (guint)key->limit_s;
}

static gboolean keys_are_equal(const void *left, const void *right)
{
    const struct class_key *a = left;
    const struct class_key *b = right;
    return a->common == b->common && a->limit_s == b->limit_s;
}

/* Takes `nodes`, which may be NULL. Past the most pools, jobs count as free to use any node. */
static uint32_t pool_of(struct past *past, struct bitset *nodes)
{
    uint32_t number = 0;
    while (nodes && number < past->pool_count &&
           bitset_compare(past->pools[number].nodes, nodes) != 0)
        number++;
    if (!nodes || number < past->pool_count || number == POOLS_MAX) {
        g_free(nodes);
        return number < POOLS_MAX ? number : WHOLE_CLUSTER;
    }
    struct pool *pool = &past->pools[past->pool_count++];
    pool->nodes = nodes;
    bitset_foreach (node, nodes) {
        struct load load = node_load(past->policy->nodes[node].hardware);
        pool->total.cpus += load.cpus;
        pool->total.memory_mib += load.memory_mib;
        pool->total.gpus += load.gpus;
        past->pools_of_node[node] |= UINT64_C(1) << number;
    }
    return number;
}

struct job_request past_request(struct engine *engine, const struct job_record *record)
{
    struct job_request request = workload_request(record, engine_policy(engine));
    struct quote quote;
    if (record->nodes_are_least && request.nodes && !engine_quote(engine, &request, &quote, NULL))
        request.nodes = 0;
    return request;
}

static const char *keep(struct past *past, const char *name)
{
    return name ? g_string_chunk_insert_const(past->names, name) : NULL;
}

/* For a job that the policy would refuse. */
static struct quote quote_as_asked(const struct job_request *request)
{
    return (struct quote){.account = request->account ? request->account : request->user,
                          .partition = request->partition,
                          .qos = request->qos,
                          .amounts = {.nodes = 1, .billing = request->cpus}};
}

static struct past_class *class_new(struct past *past, struct engine *engine,
                                    const struct job_record *record)
{
    struct job_request request = past_request(engine, record);
    bool is_reserved = g_steal_pointer(&request.reservation) != NULL;
    struct quote quote;
    bool is_admitted = engine_quote(engine, &request, &quote, NULL);
    if (!is_admitted) { /* perhaps only for a limit that an operator extended */
        request.time_limit_s = 1;
        is_admitted = engine_quote(engine, &request, &quote, NULL);
    }
    if (!is_admitted)
        quote = quote_as_asked(&request);
    const struct partition *partition = policy_partition(past->policy, quote.partition);
    int64_t limit_s =
        record->request.time_limit_s ? record->request.time_limit_s : quote.time_limit_s;
    struct past_class *class = g_new(struct past_class, 1);
    *class = (struct past_class){
        .number = past->classes->len,
        .who = {keep(past, request.user), keep(past, request.groups), keep(past, quote.account),
                keep(past, quote.partition), keep(past, quote.qos)},
        .need = {request.cpus, 0, request.gpus, quote.amounts.nodes, quote.amounts.billing},
        .limit_s = limit_s > 0 ? MIN(limit_s, UNLIMITED_PLAN_S) : UNLIMITED_PLAN_S,
        .node_count = request.nodes,
        .is_exclusive = request.exclusive || (partition && partition->whole_nodes),
        .excuse = is_reserved        ? WAIT_RESERVATION
                  : request.licenses ? WAIT_LIMIT
                                     : WAIT_UNEXPLAINED,
    };
    if (request.memory_basis != MEMORY_DEFAULT ||
        (partition && partition->default_memory_per_cpu_mib))
        class->need.memory_mib = quote.amounts.memory_mib;
    if (past->policy->node_count > 1)
        class->pool = pool_of(past, engine_usable_nodes(engine, &request));
    g_ptr_array_add(past->classes, class);
    return class;
}

static struct past_job job_from(const struct workload_job *record, const struct past_class *class)
{
    int64_t eligible_s = MAX(MAX(record->eligible_s, record->begin_s), record->submit_s);
    bool is_tied = record->dependency || record->follows_run;
    return (struct past_job){
        .class = class,
        .submit_s = record->submit_s,
        .eligible_s = MIN(eligible_s, record->start_s),
        .start_s = record->start_s,
        .end_s = record->start_s + MAX(record->runtime_s, 1),
        .has_excuse = (is_tied && record->eligible_s == TIME_NONE) ||
                      record->common->request.array_throttle > 0,
    };
}

static void read_jobs(struct past *past, const struct workload *workload)
{
    struct bank *bank = bank_new();
    struct engine *engine = engine_new(past->policy, bank, 0);
    g_autoptr(GHashTable) known = g_hash_table_new_full(hash_key, keys_are_equal, g_free, NULL);
    for (size_t i = 0; i < past->job_count; i++) {
        const struct workload_job *job = workload_at(workload, i);
        if (job->start_s < job->submit_s)
            continue;
        struct class_key key = {job->common, job->time_limit_s};
        struct past_class *class = g_hash_table_lookup(known, &key);
        if (!class) {
            struct job_record record = workload_job_record(job);
            class = class_new(past, engine, &record);
            g_hash_table_insert(known, g_memdup2(&key, sizeof key), class);
        }
        past->jobs[i] = job_from(job, class);
        past->started_count++;
    }
    engine_free(engine);
    bank_free(bank);
}

static void number_records(struct past *past, const struct workload *workload)
{
    uint32_t record = 0;
    /* Where the policy cannot repeat an eviction, the time until then is a hold like any other. */
    bool evicts = preempts_by_qos(past->policy) || preempts_by_partition(past->policy);
    struct past_job *held = NULL;
    for (size_t i = 0; i < past->job_count; i++) {
        struct past_job *job = &past->jobs[i];
        job->record = record;
        job->is_earlier_run = workload_at(workload, i)->is_earlier_run;
        if (i == 0 || !past->jobs[i - 1].is_earlier_run)
            held = job;
        else if (!evicts && workload_at(workload, i - 1)->state == JOB_PREEMPTED) {
            held->can_be_held = false;
            held = job;
        }
        held->can_be_held = true;
        record += !job->is_earlier_run;
    }
}

static uint32_t *order_jobs(const struct past *past, bool by_end)
{
    struct timed_index *items = g_new(struct timed_index, past->started_count + 1);
    size_t count = 0;
    for (uint32_t i = 0; i < past->job_count; i++)
        if (past->jobs[i].class)
            items[count++] =
                (struct timed_index){by_end ? past->jobs[i].end_s : past->jobs[i].start_s, i};
    return indices_by_time(items, count);
}

static bool memory_may_bind(const struct past *past)
{
    double least_share_mib = G_MAXDOUBLE;
    for (int32_t i = 0; i < past->policy->node_count; i++) {
        const struct hardware *hardware = past->policy->nodes[i].hardware;
        if (hardware->memory_mib)
            least_share_mib =
                MIN(least_share_mib, (double)hardware->memory_mib / hardware_cpus(hardware));
    }
    for (guint i = 0; i < past->classes->len; i++) {
        const struct past_class *class = past->classes->pdata[i];
        if ((double)class->need.memory_mib > least_share_mib * (double)class->need.cpus)
            return true;
    }
    return false;
}

static void relate_pools(struct past *past)
{
    bool minds_memory = memory_may_bind(past);
    uint64_t with_jobs = 0;
    for (guint i = 0; i < past->classes->len; i++) {
        struct past_class *class = past->classes->pdata[i];
        with_jobs |= UINT64_C(1) << class->pool;
        bool is_lumpy = class->node_count > 0 && class->need.cpus > 1;
        class->minds_nodes = past->policy->node_count > 1 &&
                             (is_lumpy || class->is_exclusive || class->need.gpus || minds_memory);
    }
    for (int32_t node = 0; node < past->policy->node_count; node++)
        pools_foreach (pool, past->pools_of_node[node])
            past->pools[pool].neighbours |= past->pools_of_node[node] & with_jobs;
}

struct past *past_new(struct policy *policy, const struct workload *workload)
{
    struct past *past = g_new0(struct past, 1);
    past->policy = policy_ref(policy);
    past->job_count = workload->records->len;
    past->jobs = g_new0(struct past_job, past->job_count + 1);
    past->classes = g_ptr_array_new_with_free_func(g_free);
    past->pools_of_node = g_new0(uint64_t, policy->node_count);
    past->shares = g_array_new(false, false, sizeof(struct past_share));
    past->names = g_string_chunk_new(1 << 12);
    past->reach_s = workload_reach_s(workload);
    pool_of(past, policy_node_set(policy, NULL, NULL));
    read_jobs(past, workload);
    number_records(past, workload);
    past->by_start = order_jobs(past, false);
    past->by_end = order_jobs(past, true);
    relate_pools(past);
    places_fill(past, workload);
    past->closures = closures_of(past, workload);
    return past;
}

void past_amend(struct past *past, struct policy *policy, const struct workload *workload)
{
    g_assert(policy->node_count == past->policy->node_count);
    policy_ref(policy);
    policy_unref(past->policy);
    past->policy = policy;
    g_array_unref(past->closures);
    past->closures = closures_of(past, workload);
}

void past_free(struct past *past)
{
    if (!past)
        return;
    for (uint32_t i = 0; i < past->pool_count; i++)
        g_free(past->pools[i].nodes);
    g_array_unref(past->closures);
    g_array_unref(past->shares);
    g_ptr_array_unref(past->classes);
    g_string_chunk_free(past->names);
    g_free(past->pools_of_node);
    g_free(past->by_start);
    g_free(past->by_end);
    g_free(past->jobs);
    policy_unref(past->policy);
    g_free(past);
}

int64_t past_cpus_in_pool(const struct past *past, const struct past_job *job, uint32_t pool)
{
    const struct past_share *shares = past_shares(past, job);
    int64_t cpus = 0;
    for (uint32_t i = 0; i < job->share_count; i++)
        if (past->pools_of_node[shares[i].node] >> pool & 1)
            cpus += shares[i].cpus;
    return cpus;
}

struct past_change past_peek(const struct past *past, const struct past_cursor *cursor)
{
    if (cursor->ended == past->started_count)
        return (struct past_change){TIME_NEVER};
    uint32_t ending = past->by_end[cursor->ended];
    if (cursor->started < past->started_count) {
        uint32_t starting = past->by_start[cursor->started];
        if (past->jobs[starting].start_s < past->jobs[ending].end_s)
            return (struct past_change){past->jobs[starting].start_s, starting, +1};
    }
    return (struct past_change){past->jobs[ending].end_s, ending, -1};
}

bool past_take(const struct past *past, struct past_cursor *cursor, int64_t until_s,
               struct past_change *change)
{
    *change = past_peek(past, cursor);
    if (change->time_s > until_s || change->sign == 0)
        return false;
    ++*(change->sign > 0 ? &cursor->started : &cursor->ended);
    return true;
}
