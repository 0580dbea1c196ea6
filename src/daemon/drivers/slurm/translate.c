#include "daemon/drivers/slurm/translate.h"

#include "base/size.h"
#include "daemon/core/dependencies.h"
#include "daemon/drivers/slurm/client/config.h"
#include "daemon/drivers/slurm/client/job.h"
#include "daemon/drivers/slurm/licenses.h"
#include "daemon/drivers/slurm/reservations.h"
#include "daemon/drivers/slurm/size.h"
#include "daemon/external/terms.h"
#include "formats/slurm/licenses.h"
#include "formats/slurm/site.h"

#include <inttypes.h>
#include <string.h>

static bool are_plain(const char *features)
{
    return !features || !strpbrk(features, "[]()*");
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

/* All but the amounts, which depend on the count of nodes. */
static void read_needs(const struct policy *policy, struct submission *submission,
                       struct tracked *job, const struct external_job *told)
{
    struct job_request *request = &submission->request;
    read_other_gres(policy, submission, job, told);
    request->cpu_per_core = told->one_thread_per_core && told->phase == PHASE_WAITS;
    request->exclusive = told->exclusive;
    request->features = are_plain(told->features) ? told->features : NULL;
    request->excluded_nodes = told->excluded_nodes;
    request->licenses =
        terms_keep(submission, slurm_licenses_read(licenses_of(job, told), policy, LICENSES_ALL));
}

/* Slurm has no jobs of 0 CPUs, so the partition says which are. */
static bool takes_cpus(const struct policy *policy, const struct external_job *told)
{
    const struct partition *partition = policy_partition(policy, told->partition);
    return !partition || partition->max_cpus > 0;
}

/* Returns whether the policy admits the job. */
static bool choose_size(struct external_driver *driver, struct submission *submission,
                        const struct tracked *job, const struct external_job *told)
{
    struct engine *engine = driver->scheduler->engine;
    return takes_cpus(engine_policy(engine), told)
               ? size_choose(driver, submission, job, told)
               : engine_quote(engine, &submission->request, &(struct quote){0}, NULL);
}

/* Whether the time limit that Slurm shows only stands in for none. It may have been edited since
 * the gate marked the job, or be the DefaultTime of the first partition. */
static bool has_no_own_time(const struct external_driver *driver, const struct external_job *told)
{
    if (!told->named_no_time || !told->partition || !strchr(told->partition, ','))
        return false;
    const json_t *partitions = json_object_get(driver->sections, "partitions");
    g_auto(GStrv) names = g_strsplit(told->partition, ",", -1);
    for (char **name = names; *name; name++)
        if (g_strcmp0(json_text_at(json_object_get(partitions, *name), "max_time"),
                      duration_format(told->time_limit_s).text) == 0)
            return true;
    return false;
}

static int64_t asked_time_s(const struct external_driver *driver, const struct external_job *told)
{
    return told->time_limit_s < TIME_NEVER && !has_no_own_time(driver, told) ? told->time_limit_s
                                                                             : 0;
}

/* To the most whole minutes that are admitted, short of `refused_s`. */
static void raise_time(struct engine *engine, struct job_request *request, int64_t refused_s)
{
    int64_t admitted = request->time_limit_s / MINUTE_S;
    int64_t refused = refused_s / MINUTE_S;
    while (admitted + 1 < refused) {
        int64_t middle = (admitted + refused) / 2;
        request->time_limit_s = middle * MINUTE_S;
        if (engine_quote(engine, request, &(struct quote){0}, NULL))
            admitted = middle;
        else
            refused = middle;
    }
    request->time_limit_s = admitted * MINUTE_S;
}

/* With --time-min, a job takes less time rather than be refused. */
static bool choose_time(struct external_driver *driver, struct submission *submission,
                        const struct tracked *job, const struct external_job *told)
{
    int64_t asked_s = submission->request.time_limit_s = asked_time_s(driver, told);
    int64_t most_s = asked_s ? asked_s : YEAR_S;
    if (choose_size(driver, submission, job, told))
        return true;
    if (told->phase != PHASE_WAITS || told->least_time_s <= 0 || told->least_time_s >= most_s)
        return false;
    submission->request.time_limit_s = told->least_time_s;
    if (!choose_size(driver, submission, job, told))
        return false;
    raise_time(driver->scheduler->engine, &submission->request, most_s);
    return true;
}

/* Of a list, the first that admits the job. If none does, the last says why. */
static bool choose_qos(struct external_driver *driver, struct submission *submission,
                       const struct tracked *job, const struct external_job *told)
{
    if (!told->qos || !strchr(told->qos, ','))
        return choose_time(driver, submission, job, told);
    g_auto(GStrv) names = g_strsplit(told->qos, ",", -1);
    for (char **name = names; *name; name++) {
        submission->request.qos = terms_qos(submission_keep(submission, *name));
        if (choose_time(driver, submission, job, told))
            return true;
    }
    return false;
}

/* Those of the list that are up. Free with g_free. */
static char *open_partitions(const struct external_driver *driver, const char *list)
{
    GString *open = g_string_new(NULL);
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    for (char **name = names; *name; name++)
        if (!json_object_get(driver->closed_partitions, *name))
            g_string_append_printf(open, "%s%s", open->len ? "," : "", *name);
    return g_string_free(open, false);
}

/* A job that only a closed partition admits waits for that, and is not refused. */
static void choose_partitions(struct external_driver *driver, struct submission *submission,
                              struct tracked *job, const struct external_job *told)
{
    struct job_request *request = &submission->request;
    bool any_is_closed = json_object_size(driver->closed_partitions) > 0 && told->partition &&
                         told->phase == PHASE_WAITS;
    if (any_is_closed)
        request->partition = terms_keep(submission, open_partitions(driver, told->partition));
    if (!any_is_closed || !request->partition || !choose_qos(driver, submission, job, told)) {
        request->partition = told->partition;
        choose_qos(driver, submission, job, told);
    }
    struct quote quote;
    bool waits = any_is_closed && engine_quote(driver->scheduler->engine, request, &quote, NULL) &&
                 json_object_get(driver->closed_partitions, quote.partition);
    job->closed_partition = waits ? g_intern_string(quote.partition) : NULL;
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
    if (takes_cpus(engine_policy(engine), told))
        read_needs(engine_policy(engine), submission, job, told);
    choose_partitions(driver, submission, job, told);
    reservations_apply(driver, submission, job, told);
    if (told->preferred_features && told->phase == PHASE_WAITS)
        prefer(driver, job, &submission->request, told->preferred_features);
    job->has_foreign_dependency = told->phase == PHASE_WAITS && told->dependency &&
                                  !read_dependencies(driver, submission, told);
    return submission;
}

bool translate_needs_slurms_choice(const struct tracked *job, const struct job_view *view)
{
    const struct external_job *told = job->seen;
    const struct job_request *request = &view->request;
    return request->cpus == 0 || !size_allows_nodes(told, view->amounts.nodes) ||
           told->het_leader || !are_plain(told->features) ||
           (size_asked_nodes(job, told) && !request->only_nodes) ||
           (told->reservation && !request->reservation) || told->shuns_others ||
           job->has_unplanned_gres;
}
