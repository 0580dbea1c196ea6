#include "replay/workload.h"

#include "formats/read_ahead.h"
#include "formats/slurm/licenses.h"
#include "formats/slurm/site.h"
#include <string.h>

static void drop(struct workload *workload, const char *id)
{
    workload->skipped++;
    g_hash_table_add(workload->dropped_ids, g_string_chunk_insert(workload->strings, id));
}

static bool needs_submission(enum workload_use use)
{
    return use == WORKLOAD_TO_REPLAY || use == WORKLOAD_TO_FIT;
}

/* What a record that ran lacks, or NULL. */
static const char *missing_from(const struct job_record *record, enum workload_use use)
{
    if (record->request.cpus == CPUS_UNKNOWN)
        return "`cpus` is empty";
    if (record->submit_s != TIME_NONE)
        return NULL;
    if (needs_submission(use))
        return "`submit` is empty";
    bool dated = record->start_s != TIME_NONE || record->end_s != TIME_NONE;
    return dated ? NULL : "`submit`, `start` and `end` are all empty";
}

/* Of an SWF job only the size, the times and the owner count, and it must have taken time. */
static void keep_to_swf_rules(struct job_record *record)
{
    record->request.groups = record->request.qos = record->request.partition = NULL;
    record->request.memory_mib = record->allocated_memory_mib = 0;
    if (record->runtime_s == 0)
        record->runtime_s = TIME_NONE;
}

/* A least count is met by the nodes that the job got. Where it is 1, and the job did not get just
 * one, nothing shows that it cared where its CPUs were. */
static int32_t nodes_to_ask_for(const struct job_record *record)
{
    int32_t asked = record->request.nodes;
    bool got_whole_nodes = record->allocated_cpus > record->request.cpus;
    if (!record->nodes_are_least)
        return asked;
    if (asked <= 1 && !got_whole_nodes)
        return record->allocated_nodes == 1;
    return record->allocated_nodes ? record->allocated_nodes : asked;
}

/* Whole cores, whole nodes, all of a node's memory and a resize show only in the allocation. */
static void ask_for_what_it_took(struct job_record *record)
{
    struct job_request *request = &record->request;
    request->nodes = nodes_to_ask_for(record);
    if (record->allocated_cpus > 0 && record->allocated_cpus != request->cpus) {
        request->cpus = record->allocated_cpus;
        request->cpu_per_core = false;
    }
    if (record->allocated_gpus > 0)
        request->gpus = record->allocated_gpus;
    if (record->allocated_memory_mib > 0 && request->memory_basis <= MEMORY_TOTAL)
        request->memory_mib = record->allocated_memory_mib;
}

static void adapt(struct job_record *record, enum workload_use use)
{
    if (record->from_swf)
        keep_to_swf_rules(record);
    else if (use == WORKLOAD_TO_REPLAY && !record->from_mete)
        ask_for_what_it_took(record);
    if (use == WORKLOAD_AS_HISTORY)
        job_record_ask_for_allocation(record);
    record->counts_only_gpus = record->request.cpus <= 0 && record->request.gpus > 0;
    if (record->counts_only_gpus)
        record->request.cpus = record->request.gpus;
}

void workload_append(struct workload *workload, const struct job_record *record)
{
    struct workload_job job = commons_pack(&workload->commons, record, workload->strings);
    g_array_append_val(workload->records, job);
}

void workload_add(struct workload *workload, const struct job_record *record)
{
    struct job_record adapted = *record;
    adapt(&adapted, WORKLOAD_TO_REPLAY);
    if (job_record_ran(record))
        workload_append(workload, &adapted);
    else
        drop(workload, record->id);
}

struct reading {
    struct workload *workload; /* the caller's thread's alone */
    enum workload_use use;
};

/* In SWF -1 is a proper way to say "unknown", so a job that lacks something is only dropped. */
static bool next_adapted(const void *context, struct job_reader *reader, struct job_record *record,
                         GError **error)
{
    const struct reading *reading = context;
    while (job_reader_next(reader, record, error)) {
        adapt(record, reading->use);
        const char *missing = missing_from(record, reading->use);
        if (!missing || record->from_swf || !job_record_ran(record))
            return true;
        if (!job_reader_reject(reader, missing, error))
            return false;
    }
    return false;
}

static void take_adapted(void *context, const struct job_record *record)
{
    struct reading *reading = context;
    if (job_record_ran(record) && !missing_from(record, reading->use))
        workload_append(reading->workload, record);
    else
        drop(reading->workload, record->id);
}

struct workload *workload_new(void)
{
    struct workload *workload = g_new0(struct workload, 1);
    workload->records = g_array_new(false, false, sizeof(struct workload_job));
    workload->commons = commons_new();
    workload->strings = g_string_chunk_new(1 << 16);
    workload->dropped_ids = g_hash_table_new(g_str_hash, g_str_equal);
    workload->requeues = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    return workload;
}

struct workload *workload_read(const struct policy_source *source, name_list paths,
                               const struct job_file_options *options, enum workload_use use,
                               GError **error)
{
    g_autoptr(Policy) policy = policy_build(source, NULL, error);
    if (!policy)
        return NULL;
    struct job_file_options all_options = *options;
    all_options.default_zone = policy->zone;
    all_options.needed_columns = needs_submission(use)
                                     ? "submit,cpus|gpus,runtime|start+end"
                                     : "start|end|submit,cpus|gpus,runtime|start+end";
    g_autoptr(JobReader) reader = job_reader_new(paths, &all_options, error);
    g_autoptr(Workload) workload = workload_new();
    struct reading reading = {workload, use};
    if (!reader || !job_reader_each_by(reader, next_adapted, take_adapted, &reading, error))
        return NULL;

    const struct job_file_facts *facts = job_reader_facts(reader);
    if (facts->records == 0) {
        g_autofree char *names = g_strjoinv(", ", (char **)paths);
        (void)failure(error, "%s: no job could be read", names);
        return NULL;
    }
    workload->malformed = facts->malformed;
    workload->skipped += facts->malformed;
    workload->pool_cpus = facts->pool_cpus;
    workload->origin_s = facts->origin_s;
    workload->zone = facts->zone ? g_time_zone_ref(facts->zone) : NULL;
    return g_steal_pointer(&workload);
}

void workload_free(struct workload *workload)
{
    if (!workload)
        return;
    g_array_unref(workload->records);
    commons_release(&workload->commons);
    g_hash_table_unref(workload->dropped_ids);
    g_hash_table_unref(workload->requeues);
    g_string_chunk_free(workload->strings);
    g_clear_pointer(&workload->zone, g_time_zone_unref);
    g_free(workload);
}

static bool forget(const char **text, const char *harmless)
{
    bool mattered = *text && g_strcmp0(*text, harmless) != 0;
    *text = NULL;
    return mattered;
}

static bool forget_hardware(struct job_record *record, const struct policy *policy)
{
    bool has_gpus = hardware_gpus(policy->nodes[0].hardware) > 0;
    bool mattered = false;
    mattered |= record->request.exclusive ||
                (record->request.gpus && !has_gpus && !record->counts_only_gpus);
    if (record->request.memory_basis > MEMORY_TOTAL)
        job_record_total_memory(record);
    record->request.nodes = 0;
    record->request.exclusive = false;
    record->request.gpus = has_gpus ? record->request.gpus : 0;
    mattered |= forget(&record->request.gpu_type, NULL);
    mattered |= forget(&record->request.gres, NULL);
    mattered |= forget(&record->request.features, NULL);
    mattered |= forget(&record->request.only_nodes, NULL);
    mattered |= forget(&record->request.excluded_nodes, NULL);
    return mattered;
}

static bool forget_names(struct job_record *record, const struct policy *policy)
{
    bool has_partitions = policy->partition_count > 1 || !policy_partition(policy, "main");
    bool mattered = false;
    mattered |= !has_partitions && forget(&record->request.partition, "main");
    mattered |= policy->qos_count == 1 && forget(&record->request.qos, "normal");
    mattered |= policy->license_count == 0 && forget(&record->request.licenses, GATE_LICENSE);
    /* A scheduler has reservations beside its policy's, so the replay sees to those of its jobs. */
    if (policy->reservation_count == 0 && !record->from_mete)
        mattered |= forget(&record->request.reservation, NULL);
    return mattered;
}

bool workload_flatten_record(struct job_record *record, const struct policy *policy)
{
    bool lost_hardware = forget_hardware(record, policy);
    return forget_names(record, policy) || lost_hardware;
}

static bool is_on_own_machine(const struct workload *workload, const struct policy *policy)
{
    const struct node *machine = workload->site.machine;
    return machine && strcmp(machine->name, policy->nodes[0].name) == 0;
}

bool workload_flatten(struct workload *workload, const struct policy *policy)
{
    bool keeps_hardware = is_on_own_machine(workload, policy);
    bool mattered = false;
    const GPtrArray *commons = workload->commons.records;
    for (guint i = 0; i < commons->len; i++) {
        if (keeps_hardware)
            forget_names(commons->pdata[i], policy);
        else
            mattered |= workload_flatten_record(commons->pdata[i], policy);
    }
    return mattered;
}

bool workload_needs_flattening(const struct workload *workload, const struct policy *policy)
{
    const GPtrArray *commons = workload->commons.records;
    for (guint i = 0; i < commons->len; i++) {
        struct job_record record = *(const struct job_record *)commons->pdata[i];
        if (record.request.nodes || record.request.memory_basis > MEMORY_TOTAL ||
            workload_flatten_record(&record, policy))
            return true;
    }
    return false;
}

static int by_submission(const void *a, const void *b)
{
    int64_t a_s = ((const struct workload_job *)a)->submit_s;
    int64_t b_s = ((const struct workload_job *)b)->submit_s;
    return (a_s > b_s) - (a_s < b_s);
}

static void sort_by_arrival(struct workload *workload)
{
    for (guint i = 1; i < workload->records->len; i++) {
        if (by_submission(workload_at(workload, i - 1), workload_at(workload, i)) > 0) {
            g_array_sort(workload->records, by_submission); /* stable */
            return;
        }
    }
}

/* The job takes over the earlier run's place in the queue, and its requeues. Their table goes by
 * the address of a job's id, which is the job's alone. */
static void set_run_aside(struct workload *workload, struct workload_job *earlier,
                          struct workload_job *job)
{
    GArray *requeues = NULL;
    if (!g_hash_table_steal_extended(workload->requeues, earlier->id, NULL, (void **)&requeues))
        requeues = g_array_new(false, false, sizeof(struct requeue));
    struct requeue requeue = {*earlier, MAX(MAX(job->submit_s, job->eligible_s), earlier->end_s)};
    g_array_append_val(requeues, requeue);
    g_hash_table_insert(workload->requeues, (char *)job->id, requeues);
    workload->earlier_runs++;
    earlier->is_earlier_run = true;
    job->submit_s = MIN(job->submit_s, earlier->submit_s);
    job->eligible_s = earlier->eligible_s;
    job->follows_run = earlier->follows_run;
}

const struct requeue *workload_requeue(const struct workload *workload,
                                       const struct workload_job *job, guint index)
{
    const GArray *requeues = g_hash_table_lookup(workload->requeues, job->id);
    return requeues && index < requeues->len ? &g_array_index(requeues, struct requeue, index)
                                             : NULL;
}

static bool is_of_same_job(const struct workload_job *earlier, const struct workload_job *job)
{
    return strcmp(earlier->common->request.user, job->common->request.user) == 0 &&
           (earlier->end_s == TIME_NONE || job->submit_s <= earlier->end_s + REQUEUE_WITHIN_S);
}

/* A job that may run again. */
struct interrupted_job {
    struct workload_job *last;
    struct workload_job *waiter; /* the run that has the job's wait */
};

/* The engine itself repeats mete's requeues, and evicts as its policy says, so such a job is
 * replayed from its last run. Any other run takes its turn. */
static void link_runs(struct workload *workload, struct interrupted_job *so_far,
                      struct workload_job *job)
{
    struct workload_job *earlier = so_far->last;
    if (job->common->from_mete || earlier->state == JOB_PREEMPTED) {
        set_run_aside(workload, earlier, job);
    } else {
        earlier->ran_again = job->follows_run = true;
        job->continues_run = earlier->state == JOB_REQUEUED && job->start_s != TIME_NONE &&
                             job->start_s <= earlier->end_s;
    }
    (job->continues_run ? job : so_far->waiter)->is_extra_run = true;
    *so_far = (struct interrupted_job){job, job->continues_run ? so_far->waiter : job};
}

static void link_interrupted_runs(struct workload *workload)
{
    g_autoptr(GHashTable) interrupted =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    for (guint i = 0; i < workload->records->len; i++) {
        struct workload_job *job = workload_at(workload, i);
        const struct interrupted_job *known =
            g_hash_table_size(interrupted) ? g_hash_table_lookup(interrupted, job->id) : NULL;
        struct interrupted_job so_far = {job, job};
        if (known && is_of_same_job(known->last, job)) {
            so_far = *known;
            link_runs(workload, &so_far, job);
            g_hash_table_remove(interrupted, job->id);
        }
        if (job_state_interrupts(job->state))
            g_hash_table_insert(interrupted, (char *)job->id, g_memdup2(&so_far, sizeof so_far));
    }
    workload->has_linked_runs = true;
}

static void apply_swf_rules(struct workload_job *job, int64_t cluster_cpus)
{
    job->state = JOB_COMPLETED;
    if (!job->time_limit_s)
        job->time_limit_s = job->runtime_s;
    if (job->common->request.cpus > cluster_cpus)
        job->runtime_s = TIME_NONE;
}

void workload_prepare_replay(struct workload *workload, int64_t cluster_cpus)
{
    sort_by_arrival(workload);
    if (!workload->has_linked_runs)
        link_interrupted_runs(workload);
    guint kept = 0;
    for (guint i = 0; i < workload->records->len; i++) {
        struct workload_job *job = workload_at(workload, i);
        if (job->is_earlier_run)
            continue;
        if (job->common->from_swf)
            apply_swf_rules(job, cluster_cpus);
        if (job->runtime_s == TIME_NONE)
            drop(workload, job->id);
        else if (kept++ != i)
            *workload_at(workload, kept - 1) = *job;
    }
    g_array_set_size(workload->records, kept);
    sort_by_arrival(workload);
}

/* A site has few different lists, so they are kept for good. */
static const char *replayed_licenses(const char *list, const struct policy *policy)
{
    g_autofree char *kept = slurm_licenses_read(list, policy, LICENSES_ELSEWHERE);
    return strcmp(kept, list) == 0 ? list : *kept ? g_intern_string(kept) : NULL;
}

struct job_request workload_request(const struct job_record *record, const struct policy *policy)
{
    struct job_request request = record->request;
    if (request.memory_mib && request.memory_basis == MEMORY_DEFAULT)
        request.memory_basis = MEMORY_TOTAL;
    if (request.licenses)
        request.licenses = replayed_licenses(request.licenses, policy);
    const struct qos *qos =
        record->start_s == TIME_NONE ? NULL : policy_qos(policy, record->request.qos);
    if (qos && qos->automatic.given)
        request.qos = NULL;
    return request;
}

int64_t workload_reach_s(const struct workload *workload)
{
    const int64_t most_s = 30 * DAY_S;
    int64_t reach_s = 0;
    for (guint i = 0; i < workload->records->len; i++) {
        int64_t limit_s = workload_at(workload, i)->time_limit_s;
        reach_s = MAX(reach_s, limit_s ? limit_s : most_s);
    }
    return MIN(reach_s, most_s);
}

int64_t workload_job_count(const struct workload *workload, struct job_range range)
{
    int64_t count = 0;
    for (size_t i = range.first; i < range.end; i++)
        count += !workload_at(workload, i)->is_extra_run;
    return count;
}
