#include "daemon/drivers/slurm/translate.h"

#include "base/hostlist.h"
#include "base/size.h"
#include "daemon/core/dependencies.h"
#include "daemon/drivers/slurm/client/config.h"
#include "daemon/drivers/slurm/client/job.h"
#include "daemon/drivers/slurm/licenses.h"
#include "daemon/external/terms.h"
#include "formats/slurm/licenses.h"
#include "formats/slurm/site.h"

#include <inttypes.h>
#include <string.h>

static bool are_plain(const char *features)
{
    return !features || !strpbrk(features, "[]()*");
}

static int64_t count_hosts(const char *list)
{
    g_autoptr(GPtrArray) hosts = list ? hostlist_expand(list, NULL) : NULL;
    return hosts ? hosts->len : 0;
}

static const char *asked_nodes(const struct tracked *job, const struct external_job *told)
{
    return told == job->seen && tracked_is_pinned(job) ? job->note.asked_nodes
                                                       : told->required_nodes;
}

static int32_t narrow(int64_t count)
{
    return (int32_t)MIN(count, INT32_MAX / 2);
}

static void read_gpus(struct submission *submission, const struct external_job *told)
{
    struct job_request *request = &submission->request;
    const char *const lists[] = {told->gres_per_node, told->gres_per_task, told->gres_per_job,
                                 told->gres_per_socket};
    const int64_t multiples[] = {request->nodes, MAX(told->tasks, 1), 1,
                                 narrow((int64_t)request->nodes * MAX(told->sockets_per_node, 1))};
    request->gpus = narrow(slurm_job_total(told, "gres/gpu"));
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        struct slurm_gpus gpus = slurm_gpus_in(lists[i]);
        request->gpus = MAX(request->gpus, narrow(gpus.count * multiples[i]));
        if (gpus.type[0])
            request->gpu_type = submission_keep(submission, gpus.type);
    }
}

/* The engine counts these node by node, and only those that the policy has. */
static void read_other_gres(const struct policy *policy, struct submission *submission,
                            struct tracked *job, const struct external_job *told)
{
    job->has_unplanned_gres = false;
    const char *const lists[] = {told->gres_per_node, told->gres_per_task, told->gres_per_job,
                                 told->gres_per_socket};
    GString *planned = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        if (!lists[i])
            continue;
        g_autoptr(GArray) items = slurm_other_gres_in(lists[i], &job->has_unplanned_gres);
        gres_foreach (item, items)
            if (i == 0 && policy_resource(policy, PER_NODE, item->name))
                gres_append(planned, item->name, item->count);
            else
                job->has_unplanned_gres = true;
    }
    if (told->tmp_mib > 0 && policy_resource(policy, PER_NODE, RESOURCE_TMP_NAME) &&
        !strstr(planned->str, RESOURCE_TMP_NAME ":"))
        gres_append(planned, RESOURCE_TMP_NAME, told->tmp_mib * BYTES_PER_MIB);
    else
        job->has_unplanned_gres |= told->tmp_mib > 0;
    submission->request.gres = terms_keep(submission, g_string_free(planned, false));
}

/* Slurm shows one figure for --mem and --mem-per-cpu alike; the total tells them apart. */
static void read_memory(struct job_request *request, const struct external_job *told,
                        const struct external_traits *traits)
{
    int64_t per_gpu_mib = slurm_gpus_in(told->memory_per_gpu).count;
    int64_t total_mib = slurm_job_total(told, "mem");
    request->memory_basis = MEMORY_TOTAL;
    if (per_gpu_mib > 0) {
        request->memory_mib = per_gpu_mib * request->gpus;
    } else if (told->least_memory_mib == 0) {
        request->memory_basis = traits->counts_memory ? MEMORY_WHOLE_NODE : MEMORY_DEFAULT;
    } else if (total_mib == told->least_memory_mib * slurm_job_total(told, "cpu")) {
        request->memory_mib = told->least_memory_mib * request->cpus;
    } else {
        request->memory_basis = MEMORY_PER_NODE;
        request->memory_mib = told->least_memory_mib;
    }
}

/* Only where Slurm's count of nodes is seen to be its own estimate may the CPUs lie anywhere. */
static bool may_spread(const struct external_job *told, const struct job_request *request)
{
    return slurm_job_total(told, "node") < told->nodes && told->most_nodes == told->nodes &&
           told->least_cpus_per_node <= 1 && request->gpus == 0 && !request->gres &&
           !request->only_nodes &&
           (request->memory_basis == MEMORY_TOTAL || request->memory_basis == MEMORY_DEFAULT);
}

static void read_resources(struct external_driver *driver, struct submission *submission,
                           struct tracked *job, const struct external_job *told)
{
    struct job_request *request = &submission->request;
    const struct policy *policy = engine_policy(driver->scheduler->engine);
    request->nodes = MAX(told->nodes, 1);
    read_gpus(submission, told);
    read_other_gres(policy, submission, job, told);
    int64_t by_nodes = (int64_t)told->least_cpus_per_node * request->nodes;
    int64_t by_gpus = (int64_t)slurm_gpus_in(told->cpus_per_gpu).count * request->gpus;
    /* An edit of these leaves Slurm's total as it was. */
    int64_t by_tasks = told->phase == PHASE_WAITS ? (int64_t)told->tasks * told->cpus_per_task : 0;
    request->cpus = narrow(MAX(MAX(MAX(told->cpus, 1), by_tasks), MAX(by_nodes, by_gpus)));
    read_memory(request, told, &driver->traits);
    request->cpu_per_core = told->one_thread_per_core && told->phase == PHASE_WAITS;
    request->exclusive = told->exclusive;
    request->features = are_plain(told->features) ? told->features : NULL;
    request->excluded_nodes = told->excluded_nodes;
    if (count_hosts(asked_nodes(job, told)) >= request->nodes)
        request->only_nodes = submission_keep(submission, asked_nodes(job, told));
    if (may_spread(told, request))
        request->nodes = 0;
    request->licenses =
        terms_keep(submission, slurm_licenses_read(licenses_of(job, told), policy, LICENSES_ALL));
}

/* Slurm has taken the job, so where even shares of its nodes fit nowhere, uneven ones do. */
static void loosen_if_misfit(struct engine *engine, struct job_request *request)
{
    struct quote quote;
    if (request->nodes < 2 || engine_quote(engine, request, &quote, NULL))
        return;
    struct job_request spread = *request;
    spread.nodes = 0;
    if (engine_quote(engine, &spread, &quote, NULL))
        request->nodes = 0;
}

/* Of a list, the first that admits the job. If none does, the last says why. */
static void choose_qos(struct engine *engine, struct submission *submission, const char *list)
{
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    struct quote quote;
    for (char **name = names; *name; name++) {
        submission->request.qos = terms_qos(submission_keep(submission, *name));
        if (engine_quote(engine, &submission->request, &quote, NULL))
            return;
    }
}

/* For its first pass, a job needs what it prefers. As in Slurm, that replaces its constraint. */
static void prefer(struct external_driver *driver, struct tracked *job, struct job_request *request,
                   const char *features)
{
    struct job_request choosy = *request;
    choosy.features = features;
    struct quote quote;
    if (job->preferring_cycle < 0 || driver->mode != MODE_CONTROL || !are_plain(features) ||
        !engine_quote(driver->scheduler->engine, &choosy, &quote, NULL))
        return;
    request->features = features;
    job->preferring_cycle = driver->cycles + 1;
}

/* Slurm writes `afterok:7_*(unfulfilled)`, and leaves out the terms that have been met. */
static bool read_dependencies(struct external_driver *driver, struct submission *submission,
                              const struct external_job *told)
{
    g_autoptr(GString) text = g_string_new(told->dependency);
    static const char *const notes[] = {"(unfulfilled)", "(failed)", "_*"};
    for (size_t i = 0; i < G_N_ELEMENTS(notes); i++)
        g_string_replace(text, notes[i], "", 0);
    submission->dependency = submission_keep(submission, text->str);
    g_autoptr(DependencyPlan) plan = dependency_plan_new(driver->scheduler->pasts, text->str, NULL);
    struct job_request asked = submission->request;
    if (!plan ||
        !dependency_plan_apply(plan, told->array_id ? told->task : NOT_A_TASK, &asked, NULL))
        return false;
    for (int32_t i = 0; i < asked.dependency_count; i++)
        if (job_arrival(asked.dependencies[i].target_id) >= job_arrival(told->id) ||
            (told->array_id && asked.dependencies[i].target_id == told->array_id))
            return false;
    struct job_request *copy = job_request_copy(&asked);
    g_ptr_array_add(submission->blocks, copy);
    submission->request = *copy;
    return true;
}

/* For the default file, squeue prints a name that is wrong for a task. */
static const char *pattern_of(const char *path, const struct external_job *told)
{
    g_autofree char *usual = g_strdup_printf("/slurm-%" PRId64 ".out", told->number);
    return path && g_str_has_suffix(path, usual) ? NULL : path;
}

struct submission *translate_job(struct external_driver *driver, struct tracked *job,
                                 const struct external_job *told)
{
    struct engine *engine = driver->scheduler->engine;
    g_autofree char *pass = told->reservation ? slurm_reservation_group(told->reservation) : NULL;
    struct submission *submission = terms_of(driver, told, pass);
    submission->size.tasks = told->tasks;
    submission->output = pattern_of(told->output, told);
    submission->error = g_strcmp0(told->error, told->output) ? pattern_of(told->error, told) : NULL;
    /* Slurm has no jobs of 0 CPUs, so the partition says which are. */
    const struct partition *partition = policy_partition(engine_policy(engine), told->partition);
    if (!partition || partition->max_cpus > 0)
        read_resources(driver, submission, job, told);
    if (told->qos && strchr(told->qos, ','))
        choose_qos(engine, submission, told->qos);
    loosen_if_misfit(engine, &submission->request);
    if (told->preferred_features && told->phase == PHASE_WAITS)
        prefer(driver, job, &submission->request, told->preferred_features);
    job->has_foreign_dependency = told->phase == PHASE_WAITS && told->dependency &&
                                  !read_dependencies(driver, submission, told);
    return submission;
}

bool translate_needs_slurms_choice(const struct tracked *job, const struct job_request *request)
{
    const struct external_job *told = job->seen;
    return request->cpus == 0 || told->het_leader || !are_plain(told->features) ||
           (asked_nodes(job, told) && !request->only_nodes) ||
           (told->reservation && !request->reservation) || told->shuns_others ||
           job->has_unplanned_gres;
}
