#include "daemon/drivers/slurm/size.h"

#include "base/hostlist.h"
#include "base/whole.h"
#include "daemon/drivers/slurm/client/job.h"
#include "model/error_code.h"
#include "model/submission.h"

/* A job that the policy refuses would otherwise be tried on every count of nodes. */
#define MOST_COUNTS_TRIED 32

struct sizing {
    struct external_driver *driver;
    struct submission *submission;
    const struct external_job *told;
    const char *asked_nodes;
    int32_t asked_count;
    bool keeps_tasks_whole;
};

static int32_t narrow(int64_t count)
{
    return (int32_t)MIN(count, INT32_MAX / 2);
}

static int32_t fewest_nodes(const struct external_job *told)
{
    return narrow(MAX(slurm_job_total(told, "node"), 1));
}

static int32_t most_nodes(const struct external_job *told)
{
    int32_t most = told->most_nodes ? told->most_nodes : told->tasks;
    return MAX(MAX(most, told->nodes), fewest_nodes(told));
}

bool size_allows_nodes(const struct external_job *told, int64_t nodes)
{
    return nodes >= fewest_nodes(told) && nodes <= most_nodes(told);
}

char *size_range_text(const struct external_job *told)
{
    return g_strdup_printf("%d-%d", fewest_nodes(told), most_nodes(told));
}

const char *size_asked_nodes(const struct tracked *job, const struct external_job *told)
{
    return told == job->seen && tracked_is_pinned(job) ? job->note.asked_nodes
                                                       : told->required_nodes;
}

static void read_gpus(struct submission *submission, const struct external_job *told, int64_t tasks)
{
    struct job_request *request = &submission->request;
    const char *const lists[] = {told->gres_per_node, told->gres_per_task, told->gres_per_job,
                                 told->gres_per_socket};
    const int64_t multiples[] = {request->nodes, MAX(tasks, 1), 1,
                                 narrow((int64_t)request->nodes * MAX(told->sockets_per_node, 1))};
    request->gpus = narrow(slurm_job_total(told, "gres/gpu"));
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        struct slurm_gpus gpus = slurm_gpus_in(lists[i]);
        request->gpus = MAX(request->gpus, narrow(gpus.count * multiples[i]));
        if (gpus.type[0])
            request->gpu_type = submission_keep(submission, gpus.type);
    }
}

/* Slurm shows one figure for --mem and --mem-per-cpu alike; the total tells them apart. An edit of
 * NumCPUs leaves it at that of the tasks. */
static bool is_for_each_cpu(const struct external_job *told)
{
    int64_t total_mib = slurm_job_total(told, "mem");
    int64_t task_cpus = (int64_t)told->tasks * told->cpus_per_task;
    return total_mib == told->least_memory_mib * slurm_job_total(told, "cpu") ||
           (task_cpus > slurm_job_total(told, "node") &&
            total_mib == told->least_memory_mib * task_cpus);
}

static void read_memory(struct job_request *request, const struct external_job *told,
                        const struct external_traits *traits)
{
    int64_t per_gpu_mib = slurm_gpus_in(told->memory_per_gpu).count;
    request->memory_basis = MEMORY_TOTAL;
    request->memory_mib = 0;
    if (per_gpu_mib > 0) {
        request->memory_mib = per_gpu_mib * request->gpus;
    } else if (told->least_memory_mib == 0) {
        request->memory_basis = traits->counts_memory ? MEMORY_WHOLE_NODE : MEMORY_DEFAULT;
    } else if (is_for_each_cpu(told)) {
        request->memory_mib = told->least_memory_mib * request->cpus;
    } else {
        request->memory_basis = MEMORY_PER_NODE;
        request->memory_mib = told->least_memory_mib;
    }
}

static void ask_for(const struct sizing *sizing, int32_t nodes)
{
    const struct external_job *told = sizing->told;
    struct job_request *request = &sizing->submission->request;
    /* The engine's shares are even, so each must hold as many tasks as the fullest node gets. */
    int64_t tasks = sizing->keeps_tasks_whole ? divide_up(told->tasks, nodes) * nodes : told->tasks;
    request->nodes = nodes;
    read_gpus(sizing->submission, told, tasks);
    int64_t by_nodes = (int64_t)told->least_cpus_per_node * nodes;
    int64_t by_gpus = (int64_t)slurm_gpus_in(told->cpus_per_gpu).count * request->gpus;
    /* An edit of these leaves Slurm's total as it was. */
    int64_t by_tasks = told->phase == PHASE_WAITS ? tasks * told->cpus_per_task : 0;
    request->cpus = narrow(MAX(MAX(MAX(told->cpus, 1), by_tasks), MAX(by_nodes, by_gpus)));
    read_memory(request, told, &sizing->driver->traits);
    request->only_nodes = sizing->asked_count >= nodes ? sizing->asked_nodes : NULL;
}

/* REASON_NONE if the policy admits the request as it stands. */
static enum reason refusal_of(const struct sizing *sizing)
{
    g_autoptr(GError) error = NULL;
    return engine_quote(sizing->driver->scheduler->engine, &sizing->submission->request,
                        &(struct quote){0}, &error)
               ? REASON_NONE
               : error_facts(error).reason;
}

/* The fewest nodes that hold the request if its CPUs may lie anywhere; 0 if it is then refused. */
static int32_t nodes_if_spread(const struct sizing *sizing)
{
    struct job_request spread = sizing->submission->request;
    spread.nodes = 0;
    struct quote quote;
    return engine_quote(sizing->driver->scheduler->engine, &spread, &quote, NULL)
               ? narrow(quote.amounts.nodes)
               : 0;
}

/* What Slurm says that the job needs. Its count is an estimate of that only where the maximum is
 * not the user's: of a range, it shows the top. */
static int32_t needed_nodes(const struct sizing *sizing)
{
    const struct external_job *told = sizing->told;
    int32_t most = most_nodes(told);
    int32_t nodes = MAX(fewest_nodes(told), sizing->asked_count);
    if (told->tasks_per_node > 0)
        nodes = MAX(nodes, narrow(divide_up(told->tasks, told->tasks_per_node)));
    if (!told->most_nodes || (told->nodes < most && most == told->tasks))
        nodes = MAX(nodes, told->nodes);
    return MIN(nodes, most);
}

/* A job that needs just one node keeps to one. */
static bool may_spread(const struct sizing *sizing)
{
    const struct external_job *told = sizing->told;
    const struct job_request *request = &sizing->submission->request;
    return request->nodes > 1 && fewest_nodes(told) == 1 && most_nodes(told) >= request->cpus &&
           told->least_cpus_per_node <= 1 && told->tasks_per_node <= 0 && request->gpus == 0 &&
           !request->gres && !request->only_nodes &&
           (request->memory_basis == MEMORY_TOTAL || request->memory_basis == MEMORY_DEFAULT) &&
           nodes_if_spread(sizing) >= request->nodes;
}

/* Asks for the fewest that the policy admits. Failing that, it asks for the fewest that hold the
 * job, so that the refusal gives the true cause. */
static enum reason try_counts(const struct sizing *sizing, int32_t first)
{
    int32_t last = MIN(most_nodes(sizing->told), first + MOST_COUNTS_TRIED);
    int32_t holding = 0;
    for (int32_t nodes = first; nodes <= last; nodes++) {
        ask_for(sizing, nodes);
        enum reason refusal = refusal_of(sizing);
        if (!refusal)
            return REASON_NONE;
        if (!holding && refusal != REASON_BAD_CONSTRAINTS)
            holding = nodes;
    }
    ask_for(sizing, holding ? holding : MAX(first, sizing->told->nodes));
    return refusal_of(sizing);
}

/* The room that whole tasks leave over must not have the job refused. */
static enum reason try_whole_tasks_first(const struct sizing *sizing, int32_t first)
{
    const struct external_job *told = sizing->told;
    struct sizing whole = *sizing;
    whole.keeps_tasks_whole = true;
    bool has_wide_tasks = told->cpus_per_task > 1 || slurm_gpus_in(told->gres_per_task).count > 1;
    if (has_wide_tasks && told->tasks > first && !try_counts(&whole, first))
        return REASON_NONE;
    return try_counts(sizing, first);
}

static bool choose_nodes(const struct sizing *sizing)
{
    struct job_request *request = &sizing->submission->request;
    int32_t first = needed_nodes(sizing);
    int32_t most = most_nodes(sizing->told);
    ask_for(sizing, first);
    int32_t spread = first < most ? nodes_if_spread(sizing) : 0;
    enum reason refusal = try_whole_tasks_first(sizing, CLAMP(spread, first, most));
    /* Slurm has taken the job, so where even shares of its nodes fit nowhere, uneven ones do. */
    bool is_uneven =
        refusal == REASON_BAD_CONSTRAINTS && request->nodes > 1 && nodes_if_spread(sizing);
    if (!is_uneven && !may_spread(sizing))
        return !refusal;
    request->nodes = 0;
    return true;
}

bool size_choose(struct external_driver *driver, struct submission *submission,
                 const struct tracked *job, const struct external_job *told)
{
    const char *asked = size_asked_nodes(job, told);
    g_autoptr(GPtrArray) hosts = asked ? hostlist_expand(asked, NULL) : NULL;
    struct sizing sizing = {driver, submission, told,
                            asked ? submission_keep(submission, asked) : NULL,
                            hosts ? narrow(hosts->len) : 0};
    if (told->phase == PHASE_WAITS)
        return choose_nodes(&sizing);
    ask_for(&sizing, MAX(told->nodes, 1));
    return !refusal_of(&sizing);
}
