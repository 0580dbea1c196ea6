#include "daemon/drivers/pbs/jobs.h"

#include "base/hostlist.h"
#include "base/size.h"
#include "base/text.h"
#include "daemon/drivers/pbs/chunks.h"
#include "daemon/drivers/pbs/commands.h"
#include "formats/jobs/values.h"
#include "formats/pbs/site.h"
#include "store/external.h"

#include <inttypes.h>
#include <pwd.h>
#include <string.h>
#include <time.h>

#define JOBS_PER_QUESTION 200
#define NOBODY 65534

/* Of Exit_status. */
enum {
    KILLED_BY_SIGNAL = 256,
    SISTER_NODE_FAILED = -14,
    FIRST_NODE_FAILED = -20,
    OVER_VIRTUAL_MEMORY = -26,
    OVER_MEMORY = -27,
    OVER_CPU_TIME = -28,
    OVER_WALLTIME = -29,
};

/* Of substate. */
enum {
    AWAITS_SCHEDULER = 45,
    WAS_DELETED = 91,
};

static const char *keep(struct external_jobs *jobs, const char *text)
{
    return *text ? g_string_chunk_insert_const(jobs->texts, text) : NULL;
}

static int64_t instant_at(json_t *attributes, const char *key)
{
    const char *text = pbs_text_at(attributes, key);
    struct tm date = {0};
    return text && strptime(text, "%a %b %d %T %Y", &date) ? timegm(&date) : TIME_NONE;
}

static int64_t duration_at(json_t *resources, const char *key, int64_t if_absent)
{
    const char *text = pbs_text_at(resources, key);
    int64_t duration_s = 0;
    return text && value_duration(text, 1, &duration_s, NULL) ? duration_s : if_absent;
}

/* From `7.server` or `7[3].server`. PBS's numbers begin at 0, and mete's ids cannot. */
static void read_ids(struct external_job *job, const char *label)
{
    char *rest = NULL;
    int64_t number = (int64_t)(g_ascii_strtoull(label, &rest, 10) % LAP_IDS);
    job->label = label;
    job->id = job->number = number ? number : LAP_IDS;
    if (*rest != '[')
        return;
    job->array_id = job->number;
    job->task = (int32_t)(g_ascii_strtoull(rest + 1, NULL, 10) % (1 << TASK_INDEX_BITS));
    job->id = job_id_of_task(job->array_id, job->task);
}

static void read_owner(struct external_jobs *jobs, struct external_job *job, json_t *attributes)
{
    const char *name = pbs_text_at(attributes, "euser");
    const char *owner = name ? name : pbs_text_at(attributes, "Job_Owner");
    g_autofree char *user = owner ? g_strndup(owner, strcspn(owner, "@")) : g_strdup("");
    job->user = keep(jobs, *user ? user : "unknown");
    const struct external_job *last =
        jobs->all->len ? external_job_at(jobs, jobs->all->len - 1) : NULL;
    struct passwd entry = {.pw_uid = NOBODY, .pw_gid = NOBODY};
    struct passwd *found = NULL;
    char room[1 << 14];
    if (last && last->user == job->user)
        entry = (struct passwd){.pw_uid = last->uid, .pw_gid = last->gid};
    else if (getpwnam_r(user, &entry, room, sizeof room, &found) != 0 || !found)
        entry = (struct passwd){.pw_uid = NOBODY, .pw_gid = NOBODY};
    job->uid = entry.pw_uid;
    job->gid = entry.pw_gid;
}

/* Any count in the job's list may be one of the server's; the policy knows which. */
static const char *counts_in(struct external_jobs *jobs, json_t *resources)
{
    g_autoptr(GString) list = g_string_new(NULL);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (resources, name, value)
        if (json_number_value(value) >= 1)
            g_string_append_printf(list, "%s:%.0f,", name, json_number_value(value));
    return keep(jobs, list->str);
}

/* From `host:/path`. */
static const char *path_at(json_t *attributes, const char *key)
{
    const char *text = pbs_text_at(attributes, key);
    return text && strchr(text, ':') ? strchr(text, ':') + 1 : text;
}

static void read_request(struct external_jobs *jobs, struct external_job *job, json_t *attributes)
{
    json_t *resources = json_object_get(attributes, "Resource_List");
    const char *project = pbs_text_at(attributes, "project");
    job->licenses = counts_in(jobs, resources);
    job->name = pbs_text_at(attributes, "Job_Name");
    job->account = pbs_text_at(attributes, "Account_Name");
    if (!job->account && g_strcmp0(project, "_pbs_project_default") != 0)
        job->account = project;
    job->partition = pbs_text_at(attributes, "queue");
    job->qos = pbs_text_at(resources, "qos");
    job->tag = pbs_text_at(resources, "software");
    job->select = pbs_text_at(attributes, "schedselect");
    job->place = pbs_text_at(resources, "place");
    job->exclusive = job->place && strstr(job->place, "excl");
    job->time_limit_s = duration_at(resources, "walltime", TIME_NEVER);
    job->may_requeue = g_strcmp0(pbs_text_at(attributes, "Rerunable"), "False") != 0;
    job->directory = pbs_text_at(json_object_get(attributes, "Variable_List"), "PBS_O_WORKDIR");
    job->output = path_at(attributes, "Output_Path");
    job->error = path_at(attributes, "Error_Path");
    const char *const texts[] = {job->licenses,
                                 job->name,
                                 job->account,
                                 job->partition,
                                 job->qos,
                                 job->tag,
                                 job->select,
                                 job->place,
                                 job->dependency,
                                 pbs_text_at(resources, "walltime"),
                                 pbs_text_at(attributes, "Execution_Time"),
                                 pbs_text_at(attributes, "Rerunable")};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        job->fingerprint = fingerprint_add(job->fingerprint + (guint64)job->throttle, texts[i]);
}

/* mete could not keep the job to these, so it leaves it waiting. */
static void note_unplanned_requests(struct external_jobs *jobs, struct external_job *job)
{
    g_autoptr(GArray) chunks = chunks_of_select(job->select);
    unsigned named = 0;
    chunks_foreach (chunk, chunks) {
        named += chunk->node != NULL;
        if (chunk->unknown)
            external_jobs_note_unknown(jobs, job, "select", chunk->unknown);
    }
    if (chunks->len == 0 || (named > 0 && named < chunks->len))
        external_jobs_note_unknown(jobs, job, "select", job->select);
    if (job->place && strstr(job->place, "group"))
        external_jobs_note_unknown(jobs, job, "place", job->place);
}

/* PBS follows dependencies itself, and holds the job meanwhile. */
static void read_holds(struct external_job *job, json_t *attributes)
{
    const char *holds = pbs_text_at(attributes, "Hold_Types");
    const char *dependency = pbs_text_at(attributes, "depend");
    if (holds && strchr(holds, 's') && dependency)
        job->dependency = dependency;
    if (holds && strpbrk(holds, job->dependency ? "op" : "ops"))
        job->hold = REASON_HELD_BY_ADMIN;
    else if (holds && strchr(holds, 'u'))
        job->hold = REASON_HELD_BY_USER;
}

static void read_run(struct external_jobs *jobs, struct external_job *job, json_t *attributes)
{
    g_autoptr(GArray) chunks = chunks_of_run(pbs_text_at(attributes, "exec_vnode"));
    g_autoptr(Json) nodes = chunks_by_node(chunks);
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GString) shares = g_string_new(NULL);
    const char *node = NULL;
    json_t *held = NULL;
    json_object_foreach (nodes, node, held) {
        g_string_append_printf(names, "%s%s", names->len ? "," : "", node);
        g_string_append_printf(shares, "%s%s:%" PRId64 ":%" PRId64 ":%" PRId64,
                               shares->len ? ";" : "", node, json_integer_at(held, CHUNK_CPUS),
                               json_integer_at(held, CHUNK_MEMORY),
                               json_integer_at(held, CHUNK_GPUS));
    }
    job->start_s = instant_at(attributes, "stime");
    job->node_list = job->start_s == TIME_NONE ? NULL : keep(jobs, names->str);
    job->shares = keep(jobs, shares->str);
}

static enum job_state outcome_of(json_t *attributes)
{
    int64_t status = pbs_number_at(attributes, "Exit_status");
    if (status == FIRST_NODE_FAILED || status == SISTER_NODE_FAILED)
        return JOB_NODE_FAIL;
    if (status == OVER_WALLTIME || status == OVER_CPU_TIME)
        return JOB_TIMEOUT;
    if (status == OVER_MEMORY || status == OVER_VIRTUAL_MEMORY)
        return JOB_OUT_OF_MEMORY;
    if (pbs_number_at(attributes, "substate") == WAS_DELETED)
        return JOB_CANCELLED;
    return status == 0 ? JOB_COMPLETED : JOB_FAILED;
}

static void read_end(struct external_job *job, json_t *attributes)
{
    json_t *used = json_object_get(attributes, "resources_used");
    int32_t status = (int32_t)pbs_number_at(attributes, "Exit_status");
    job->outcome = outcome_of(attributes);
    job->signal = status > KILLED_BY_SIGNAL ? status % KILLED_BY_SIGNAL : 0;
    job->exit_code = status < 0 ? 1 : status;
    job->end_s = job->last_end_s;
    job->elapsed_s = duration_at(used, "walltime", job->end_s - job->start_s);
    job->cpu_s = (double)duration_at(used, "cput", NOT_MEASURED);
    const char *memory = pbs_text_at(used, "mem");
    int64_t memory_mib = 0;
    job->peak_memory_kib = memory && pbs_size_parse(memory, 1, &memory_mib, NULL)
                               ? memory_mib * (int64_t)KIB_PER_MIB
                               : NOT_MEASURED;
}

static enum external_phase phase_of(const char *state)
{
    return text_list_has("Q,H,W,T", state) ? PHASE_WAITS
           : text_list_has("R,S,U", state) ? PHASE_RUNS
           : text_list_has("F,X,M", state) ? PHASE_HAS_ENDED
           : text_list_has("E", state)     ? PHASE_LEAVES
                                           : PHASE_UNKNOWN;
}

static struct external_job job_in(struct external_jobs *jobs, const char *label, json_t *attributes)
{
    const char *state = pbs_text_at(attributes, "job_state");
    int64_t begin_s = instant_at(attributes, "Execution_Time");
    int64_t eligible_s = instant_at(attributes, "etime");
    int64_t obit_s = instant_at(attributes, "obittime");
    struct external_job job = {
        .phase = state ? phase_of(state) : PHASE_UNKNOWN,
        .throttle = (int32_t)pbs_number_at(attributes, "max_run_subjobs"),
        .admin_comment = pbs_text_at(attributes, "comment"),
        .submit_s = instant_at(attributes, "ctime"),
        .eligible_s = MAX(begin_s, eligible_s),
        .last_outcome = outcome_of(attributes) == JOB_NODE_FAIL ? JOB_NODE_FAIL : JOB_REQUEUED,
        .last_end_s = obit_s != TIME_NONE ? obit_s : instant_at(attributes, "mtime"),
        .restarts = (int32_t)pbs_number_at(attributes, "run_count"),
        .wants_to_resume = pbs_number_at(attributes, "substate") == AWAITS_SCHEDULER,
        .is_batch = true,
    };
    job.restarts -= job.phase != PHASE_WAITS && job.restarts > 0;
    job.gate_count = job.phase == PHASE_WAITS;
    read_ids(&job, label);
    read_owner(jobs, &job, attributes);
    read_holds(&job, attributes);
    read_request(jobs, &job, attributes);
    if (job.phase == PHASE_WAITS)
        note_unplanned_requests(jobs, &job);
    else
        read_run(jobs, &job, attributes);
    if (job.phase == PHASE_HAS_ENDED)
        read_end(&job, attributes);
    if (job.phase == PHASE_UNKNOWN)
        external_jobs_note_unknown(jobs, &job, "job_state", state);
    return job;
}

/* A subjob that has ended is still listed, but with its array's attributes unless history is asked
 * for. An array's own entry only sums its subjobs up. */
static bool add_jobs(struct external_jobs *jobs, const char *const *arguments, bool are_past,
                     GError **error)
{
    int64_t read_s = time(NULL);
    int64_t read_us = g_get_monotonic_time();
    json_t *answer = pbs_ask(arguments, error);
    if (!answer)
        return false;
    external_jobs_keep(jobs, answer, (GDestroyNotify)json_decref);
    json_t *all = json_object_get(answer, "Jobs");
    const char *label = NULL;
    json_t *attributes = NULL;
    json_t *array = NULL;
    json_object_foreach (all, label, attributes) {
        if (strstr(label, "[]") || !strchr(label, '['))
            array = strchr(label, '[') ? attributes : NULL;
        if (array == attributes)
            continue;
        json_object_set(attributes, "max_run_subjobs", json_object_get(array, "max_run_subjobs"));
        struct external_job job = job_in(jobs, label, attributes);
        job.read_s = read_s;
        job.read_us = read_us;
        if ((job.phase == PHASE_HAS_ENDED) == are_past && job.submit_s != TIME_NONE)
            g_array_append_val(jobs->all, job);
    }
    return true;
}

struct external_jobs *pbs_read_jobs(GError **error)
{
    g_autoptr(ExternalJobs) jobs = external_jobs_new();
    if (!add_jobs(jobs, (const char *[]){"qstat", "-f", "-F", "json", "-t", NULL}, false, error))
        return NULL;
    external_jobs_sort_by_arrival(jobs);
    return g_steal_pointer(&jobs);
}

struct external_jobs *pbs_read_history(int64_t from_s, int timeout_ms G_GNUC_UNUSED, GError **error)
{
    g_autoptr(GDateTime) from = g_date_time_new_from_unix_utc(from_s);
    g_autofree char *since = g_date_time_format(from, "-tm.ge.%Y%m%d%H%M.%S");
    char *listed = pbs_run((const char *[]){"qselect", "-x", "-T", "-sFX", since, NULL}, error);
    if (!listed)
        return NULL;
    g_autoptr(ExternalJobs) jobs = external_jobs_new();
    external_jobs_keep(jobs, listed, g_free);
    for (char *cursor = listed; cursor && *cursor;) {
        /* Without -E, the JSON has only the first of them. */
        const char *arguments[JOBS_PER_QUESTION] = {"qstat", "-f", "-F", "json", "-x", "-E"};
        for (int i = 6; i < JOBS_PER_QUESTION - 1 && cursor && *cursor; i++)
            arguments[i] = strsep(&cursor, "\n");
        if (!add_jobs(jobs, arguments, true, error))
            return NULL;
    }
    external_jobs_sort_by_end(jobs);
    return g_steal_pointer(&jobs);
}
