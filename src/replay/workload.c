#include "replay/workload.h"

#include <string.h>

static void drop(struct workload *workload, const struct job_record *record)
{
    workload->skipped++;
    g_hash_table_add(workload->dropped_ids, g_string_chunk_insert(workload->strings, record->id));
}

/* What a record that ran lacks, or NULL. */
static const char *missing_from(const struct job_record *record, enum workload_use use)
{
    if (record->request.cpus == CPUS_UNKNOWN)
        return "`cpus` is empty";
    if (record->submit_s != TIME_NONE)
        return NULL;
    if (use == WORKLOAD_TO_REPLAY)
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

static void keep(struct workload *workload, const struct job_record *record)
{
    g_array_append_vals(workload->records, record, 1);
    job_record_keep(workload_at(workload, workload->records->len - 1), workload->strings);
}

void workload_add(struct workload *workload, const struct job_record *record)
{
    (job_record_ran(record) ? keep : drop)(workload, record);
}

static bool read_records(struct workload *workload, struct job_reader *reader,
                         enum workload_use use, GError **error)
{
    g_autoptr(GError) cause = NULL;
    struct job_record record;
    while (job_reader_next(reader, &record, &cause)) {
        if (record.from_swf)
            keep_to_swf_rules(&record);
        if (use == WORKLOAD_AS_HISTORY)
            job_record_ask_for_allocation(&record);
        const char *missing = missing_from(&record, use);
        /* In SWF -1 is a proper way to say "unknown". */
        if (!job_record_ran(&record) || (missing && record.from_swf)) {
            drop(workload, &record);
        } else if (!missing) {
            keep(workload, &record);
        } else if (!job_reader_reject(reader, missing, &cause)) {
            break;
        }
    }
    if (!cause)
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

struct workload *workload_new(void)
{
    struct workload *workload = g_new0(struct workload, 1);
    workload->records = g_array_new(false, false, sizeof(struct job_record));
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
    all_options.needed_columns = use == WORKLOAD_TO_REPLAY
                                     ? "submit,cpus,runtime|start+end"
                                     : "start|end|submit,cpus,runtime|start+end";
    g_autoptr(JobReader) reader = job_reader_new(paths, &all_options, error);
    g_autoptr(Workload) workload = workload_new();
    if (!reader || !read_records(workload, reader, use, error))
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
    mattered |= record->request.exclusive || (record->request.gpus && !has_gpus);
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
    mattered |= policy->license_count == 0 && forget(&record->request.licenses, NULL);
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
    for (guint i = 0; i < workload->records->len; i++) {
        if (keeps_hardware)
            forget_names(workload_at(workload, i), policy);
        else
            mattered |= workload_flatten_record(workload_at(workload, i), policy);
    }
    return mattered;
}

bool workload_needs_flattening(const struct workload *workload, const struct policy *policy)
{
    for (guint i = 0; i < workload->records->len; i++) {
        struct job_record record = *workload_at(workload, i);
        if (record.request.nodes || record.request.memory_basis > MEMORY_TOTAL ||
            workload_flatten_record(&record, policy))
            return true;
    }
    return false;
}

static int by_submission(const void *a, const void *b)
{
    int64_t a_s = ((const struct job_record *)a)->submit_s;
    int64_t b_s = ((const struct job_record *)b)->submit_s;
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

/* The table goes by the address of a record's id, which is the record's alone. */
static void inherit_requeues(struct workload *workload, struct job_record *record,
                             const struct job_record *earlier)
{
    GArray *requeues = NULL;
    if (!g_hash_table_steal_extended(workload->requeues, earlier->id, NULL, (void **)&requeues))
        requeues = g_array_new(false, false, sizeof(struct requeue));
    if (requeues->len < REQUEUES_MAX)
        g_array_append_vals(requeues, &(struct requeue){earlier->runtime_s, earlier->state}, 1);
    g_hash_table_insert(workload->requeues, (char *)record->id, requeues);
    record->eligible_s = earlier->eligible_s;
}

const struct requeue *workload_requeue(const struct workload *workload,
                                       const struct job_record *record, guint index)
{
    const GArray *requeues = g_hash_table_lookup(workload->requeues, record->id);
    return requeues && index < requeues->len ? &g_array_index(requeues, struct requeue, index)
                                             : NULL;
}

/* A job that ran again is replayed once, from its last run. Marks the earlier ones as never run. */
static void forget_interrupted_runs(struct workload *workload)
{
    g_autoptr(GHashTable) interrupted = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < workload->records->len; i++) {
        struct job_record *record = workload_at(workload, i);
        struct job_record *earlier =
            g_hash_table_size(interrupted) ? g_hash_table_lookup(interrupted, record->id) : NULL;
        if (earlier && strcmp(earlier->request.user, record->request.user) == 0) {
            if (record->from_mete)
                inherit_requeues(workload, record, earlier);
            earlier->runtime_s = TIME_NONE;
            record->submit_s = MIN(record->submit_s, earlier->submit_s);
            g_hash_table_remove(interrupted, record->id);
        }
        if (job_record_interrupted(record))
            g_hash_table_insert(interrupted, (char *)record->id, record);
    }
}

static void apply_swf_rules(struct job_record *record, int64_t cluster_cpus)
{
    record->state = JOB_COMPLETED;
    if (!record->request.time_limit_s)
        record->request.time_limit_s = record->runtime_s;
    if (record->request.cpus > cluster_cpus)
        record->runtime_s = TIME_NONE;
}

void workload_prepare_replay(struct workload *workload, int64_t cluster_cpus)
{
    forget_interrupted_runs(workload);
    guint kept = 0;
    for (guint i = 0; i < workload->records->len; i++) {
        struct job_record *record = workload_at(workload, i);
        if (record->from_swf)
            apply_swf_rules(record, cluster_cpus);
        if (!job_record_ran(record))
            drop(workload, record);
        else if (kept++ != i)
            *workload_at(workload, kept - 1) = *record;
    }
    g_array_set_size(workload->records, kept);
    sort_by_arrival(workload);
}

struct job_request workload_request(const struct job_record *record, const struct policy *policy)
{
    struct job_request request = record->request;
    if (request.memory_mib && request.memory_basis == MEMORY_DEFAULT)
        request.memory_basis = MEMORY_TOTAL;
    const struct qos *qos =
        record->start_s == TIME_NONE ? NULL : policy_qos(policy, record->request.qos);
    if (qos && qos->automatic.given)
        request.qos = NULL;
    return request;
}
