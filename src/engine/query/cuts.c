#include "engine/query/cuts.h"

#include "base/size.h"
#include "base/whole.h"
#include "model/run.h"

static const enum measure measures[CUT_COUNT] = {MEASURE_NODES, MEASURE_CPUS, MEASURE_GPUS,
                                                 MEASURE_MEMORY};

struct sized_job sized_job_of(const struct job_request *request, struct job_size size,
                              int64_t memory_mib)
{
    if (size.tasks == 0 || job_size_cpus(&size, request->nodes, request->gpus) != request->cpus) {
        bool is_even = size.tasks > 0 && request->cpus % size.tasks == 0;
        int32_t tasks = is_even ? size.tasks : MAX(request->nodes, 1);
        size = (struct job_size){tasks, .cpus_per_task = (int32_t)divide_up(request->cpus, tasks),
                                 .tasks_follow_nodes = tasks == request->nodes};
    }
    return (struct sized_job){*request, size, memory_mib};
}

/* The number that a user would lower, and by how much at a time. */
struct dial {
    int32_t *count;
    int32_t step;
};

static struct dial dial_of_cpus(struct sized_job *job)
{
    struct job_size *size = &job->size;
    int32_t nodes = MAX(job->request.nodes, 1);
    if ((int64_t)size->cpus_per_gpu * job->request.gpus == job->request.cpus)
        return (struct dial){&size->cpus_per_gpu, 1};
    if ((int64_t)size->cpus_per_node * nodes == job->request.cpus)
        return (struct dial){&size->cpus_per_node, 1};
    if (size->tasks > nodes && !size->tasks_per_gpu)
        return (struct dial){&size->tasks, nodes};
    return (struct dial){&size->cpus_per_task, 1};
}

static struct dial dial_of(struct sized_job *job, enum cut cut)
{
    if (cut == CUT_NODES)
        return (struct dial){&job->request.nodes, 1};
    if (cut == CUT_CPUS)
        return dial_of_cpus(job);
    if (job->size.gpus_per_task)
        return (struct dial){&job->size.gpus_per_task, 1};
    if (job->size.gpus_per_node)
        return (struct dial){&job->size.gpus_per_node, 1};
    return (struct dial){&job->request.gpus, MAX(job->request.nodes, 1)};
}

static bool has_memory_per_node(const struct sized_job *job)
{
    return job->request.memory_basis == MEMORY_PER_NODE;
}

static int64_t memory_to_cut_mib(const struct sized_job *job)
{
    return has_memory_per_node(job) ? job->request.memory_mib : job->memory_mib;
}

static int64_t memory_step_mib(const struct sized_job *job)
{
    int64_t nodes = has_memory_per_node(job) ? 1 : MAX(job->request.nodes, 1);
    bool is_large = memory_to_cut_mib(job) / nodes > INT64_C(16) * MIB_PER_GIB;
    return nodes * (is_large ? MIB_PER_GIB : MIB_PER_GIB / 8);
}

int64_t cut_steps(const struct sized_job *job, enum cut cut)
{
    if (cut == CUT_MEMORY)
        return divide_up(memory_to_cut_mib(job), memory_step_mib(job));
    if (cut == CUT_NODES && job->request.only_nodes)
        return 0;
    struct sized_job copy = *job;
    struct dial dial = dial_of(&copy, cut);
    return divide_up(*dial.count, dial.step);
}

/* Each node keeps what it had. */
static void follow_nodes(struct sized_job *smaller, int32_t nodes_before)
{
    struct job_request *request = &smaller->request;
    smaller->size.tasks = (int32_t)divide_up(smaller->size.tasks, nodes_before) * request->nodes;
    request->gpus = (int32_t)divide_up(request->gpus, nodes_before) * request->nodes;
    if (request->memory_basis == MEMORY_TOTAL)
        request->memory_mib = divide_up(request->memory_mib, nodes_before) * request->nodes;
}

static void follow_size(struct sized_job *smaller)
{
    struct job_request *request = &smaller->request;
    struct job_size *size = &smaller->size;
    int64_t gpus = job_size_gpus(size, request->nodes);
    if (gpus > 0)
        request->gpus = (int32_t)MIN(gpus, request->gpus);
    if (size->tasks_per_gpu && request->gpus)
        size->tasks = (int32_t)MIN((int64_t)size->tasks_per_gpu * request->gpus, size->tasks);
    request->cpus = (int32_t)MIN(job_size_cpus(size, request->nodes, request->gpus), request->cpus);
    int64_t memory_mib = job_size_memory_mib(size, request);
    if (memory_mib > 0)
        request->memory_mib = memory_mib;
}

struct sized_job cut_to(const struct sized_job *job, enum cut cut, int64_t steps)
{
    g_assert(steps > 0 && steps < cut_steps(job, cut));
    struct sized_job smaller = *job;
    if (cut == CUT_MEMORY) {
        smaller.request.memory_basis = has_memory_per_node(job) ? MEMORY_PER_NODE : MEMORY_TOTAL;
        smaller.request.memory_mib = steps * memory_step_mib(job);
        return smaller;
    }
    struct dial dial = dial_of(&smaller, cut);
    *dial.count = (int32_t)steps * dial.step;
    if (cut == CUT_NODES)
        follow_nodes(&smaller, job->request.nodes);
    follow_size(&smaller);
    return smaller;
}

static int64_t amount_of(const struct sized_job *job, enum cut cut)
{
    const struct job_request *request = &job->request;
    return (int64_t[CUT_COUNT]){request->nodes, request->cpus, request->gpus,
                                request->memory_mib}[cut];
}

static void append_amount(GString *text, const char *before, enum cut cut, int64_t amount)
{
    g_autofree char *words = measure_describe(measures[cut], (double)amount);
    g_string_append_printf(text, "%s%s", before, words);
}

/* Options such as --mem and --gres count for each node, so a total alone would mislead. */
static void append_each_node(GString *text, const struct sized_job *smaller, enum cut cut)
{
    int32_t nodes = smaller->request.nodes;
    bool is_per_node = cut == CUT_MEMORY && has_memory_per_node(smaller);
    if (cut == CUT_NODES || nodes == 1 || (nodes == 0 && !is_per_node))
        return;
    if (!is_per_node)
        append_amount(text, ", or ", cut, amount_of(smaller, cut) / nodes);
    g_string_append(text, " on each node");
}

/* Totals that the user has named do not follow the nodes by themselves. Returns whether the GPUs
 * are such a one. */
static bool append_named_totals(GString *text, const struct sized_job *smaller)
{
    const struct job_size *size = &smaller->size;
    if (!size->tasks_follow_nodes && !size->tasks_per_node && !size->tasks_per_gpu)
        g_string_append_printf(text, " and %d task%s", size->tasks, size->tasks == 1 ? "" : "s");
    bool names_gpus = smaller->request.gpus > 0 && job_size_gpus(size, smaller->request.nodes) == 0;
    if (names_gpus)
        append_amount(text, " and ", CUT_GPUS, smaller->request.gpus);
    return names_gpus;
}

char *cut_describe(const struct sized_job *job, enum cut cut, int64_t steps, bool has_several_nodes)
{
    struct sized_job smaller = cut_to(job, cut, steps);
    GString *text = g_string_new(NULL);
    append_amount(text, "With ", cut, amount_of(&smaller, cut));
    int32_t tasks = smaller.size.tasks;
    if (cut == CUT_CPUS && tasks < job->size.tasks && job->size.cpus_per_task > 1)
        g_string_append_printf(text, " in %d task%s", tasks, tasks == 1 ? "" : "s");
    if (has_several_nodes)
        append_each_node(text, &smaller, cut);
    bool has_gpus = cut == CUT_NODES && append_named_totals(text, &smaller);
    int followers = 0;
    for (enum cut other = 0; other < CUT_COUNT; other++)
        if (other != cut && !(other == CUT_GPUS && has_gpus) &&
            amount_of(&smaller, other) != amount_of(job, other))
            append_amount(text, followers++ ? " and " : ", and so ", other,
                          amount_of(&smaller, other));
    if (followers > 0 || g_strrstr(text->str, ", or "))
        g_string_append_c(text, ',');
    return g_string_free(text, false);
}
