#include "daemon/drivers/slurm/client/details.h"

#include "daemon/drivers/slurm/client/shares.h"
#include "daemon/drivers/slurm/client/tool.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

/* For each kind of detail, so that none crowds the others out. */
#define ASKING_US (G_USEC_PER_SEC / 3)
/* Nothing else shows that a throttle has changed, so it is asked for again and again. */
#define THROTTLE_LIFE_S 3

struct inquiry {
    struct external_jobs *jobs;
    GHashTable *cache;
    GHashTable *current; /* the keys that are still of use */
    GHashTable *running_arrays;
    int64_t deadline_us;
};

/* Gives what is worth keeping of scontrol's line, or NULL. */
typedef char *detail_parser(const struct external_job *job, const char *line);

/* "" if the line lacks it, and NULL while there is no answer. Takes over `key`. */
static const char *detail_of(struct inquiry *inquiry, const struct external_job *job, char *key,
                             detail_parser *parse)
{
    g_hash_table_add(inquiry->current, key);
    const char *known = g_hash_table_lookup(inquiry->cache, key);
    if (known || g_get_monotonic_time() >= inquiry->deadline_us)
        return known;
    struct job_id_text label = external_job_label(job);
    g_autofree char *line = slurm_tool_output(
        (const char *[]){"scontrol", "-d", "-o", "show", "job", label.text, NULL}, NULL);
    if (!line)
        return NULL;
    char *detail = parse(job, line);
    detail = detail ? detail : g_strdup("");
    g_hash_table_insert(inquiry->cache, g_strdup(key), detail);
    return detail;
}

/* The job's name and comment are in the same line. The latest time is taken, so that one which they
 * forge can only raise the bill. */
static char *parse_resize(const struct external_job *job G_GNUC_UNUSED, const char *line)
{
    static const char key[] = " ResizeTime=";
    int64_t latest_s = 0;
    for (const char *at = strstr(line, key); at; at = strstr(at + 1, key))
        latest_s = MAX(latest_s, slurm_number(at + strlen(key)));
    return g_strdup_printf("%" PRId64, MIN(latest_s, (int64_t)time(NULL)));
}

/* squeue prints that time as a duration, which comes out as `INVALID`. */
static void add_resize(struct inquiry *inquiry, struct external_job *job)
{
    if (!job->was_resized || !job->node_list || job->start_s == TIME_NONE ||
        (job->phase != PHASE_RUNS && job->phase != PHASE_HAS_ENDED))
        return;
    char *key = g_strdup_printf("resize %" PRId64 " %" PRId64 " %s %s", job->id, job->start_s,
                                job->node_list, job->totals ? job->totals : "");
    const char *resized = detail_of(inquiry, job, key, parse_resize);
    int64_t resized_s = slurm_number(resized);
    if (job->phase == PHASE_HAS_ENDED && job->end_s != TIME_NONE)
        resized_s = MIN(resized_s, job->end_s);
    if (!resized) {
        job->phase = PHASE_LEAVES; /* which leaves its run as it is, and has it read again */
    } else if (resized_s > job->start_s) {
        job->first_start_s = job->start_s;
        job->start_s = resized_s;
    }
}

static void add_shares(struct inquiry *inquiry, struct external_job *job)
{
    if (job->phase != PHASE_RUNS || job->nodes < 2 || !job->node_list)
        return;
    char *key =
        g_strdup_printf("shares %" PRId64 " %" PRId64 " %s", job->id, job->start_s, job->node_list);
    const char *shares = detail_of(inquiry, job, key, slurm_shares_parse);
    job->shares = shares && *shares ? g_string_chunk_insert(inquiry->jobs->texts, shares) : NULL;
}

static char *parse_nodes(const struct external_job *job G_GNUC_UNUSED, const char *line)
{
    return slurm_item(line, ' ', "NumNodes");
}

/* Where a job has no maximum of nodes, squeue repeats its estimate of them. After a run, scontrol
 * may do so too. */
static void add_lack_of_maximum(struct inquiry *inquiry, struct external_job *job)
{
    bool may_want_more = job->nodes > 1 ? job->tasks > job->nodes
                                        : job->cpus > (int64_t)job->tasks * job->cpus_per_task;
    if (job->phase != PHASE_WAITS || job->restarts > 0 || job->most_nodes != job->nodes ||
        !may_want_more || slurm_job_total(job, "node") > 1)
        return;
    char *key = g_strdup_printf("nodes %" PRId64 " %" PRIu64, job->number, job->fingerprint);
    const char *nodes = detail_of(inquiry, job, key, parse_nodes);
    if (nodes && *nodes && !strpbrk(nodes, "-,")) {
        job->most_nodes = 0;
        job->fingerprint = fingerprint_add(job->fingerprint, nodes);
    }
}

static char *parse_throttle(const struct external_job *job G_GNUC_UNUSED, const char *line)
{
    return slurm_item(line, ' ', "ArrayTaskThrottle");
}

/* squeue shows none for tasks that have been split off. It holds nothing back until a task runs. */
static void add_throttle(struct inquiry *inquiry, struct external_job *job)
{
    if (job->phase != PHASE_WAITS || job->throttle >= 0 ||
        !g_hash_table_contains(inquiry->running_arrays, GSIZE_TO_POINTER(job->array_id)))
        return;
    char *key = g_strdup_printf("throttle %" PRId64 " %" PRId64, job->array_id,
                                job->read_s / THROTTLE_LIFE_S);
    const char *throttle = detail_of(inquiry, job, key, parse_throttle);
    if (!throttle)
        return;
    job->throttle = (int32_t)CLAMP(slurm_number(throttle), 0, INT32_MAX);
    job->fingerprint = fingerprint_add(job->fingerprint, throttle);
}

static GHashTable *arrays_with_running_tasks(const struct external_jobs *jobs)
{
    GHashTable *arrays = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < jobs->all->len; i++) {
        const struct external_job *job = external_job_at(jobs, i);
        if (job->phase == PHASE_RUNS && job->array_id)
            g_hash_table_add(arrays, GSIZE_TO_POINTER(job->array_id));
    }
    return arrays;
}

static gboolean is_not_among(void *key, void *value G_GNUC_UNUSED, void *current)
{
    return !g_hash_table_contains(current, key);
}

void slurm_details_read(GHashTable *cache, struct external_jobs *jobs, bool are_all)
{
    static void (*const kinds[])(struct inquiry *, struct external_job *) = {
        add_resize, add_shares, add_lack_of_maximum, add_throttle};
    g_autoptr(GHashTable) current = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) arrays = arrays_with_running_tasks(jobs);
    for (size_t kind = 0; kind < G_N_ELEMENTS(kinds); kind++) {
        struct inquiry inquiry = {jobs, cache, current, arrays, g_get_monotonic_time() + ASKING_US};
        for (unsigned i = 0; i < jobs->all->len; i++)
            kinds[kind](&inquiry, external_job_at(jobs, i));
    }
    if (are_all)
        g_hash_table_foreach_remove(cache, is_not_among, current);
}
