/* From tasks, nodes and amounts for each of them to the totals that the engine takes. */
#include "base/hostlist.h"
#include "base/size.h"
#include "base/text.h"
#include "base/whole.h"
#include "formats/submit/catalog.h"
#include "formats/submit/gres.h"
#include "formats/submit/options.h"
#include "model/policy.h"

#include <string.h>

/* Small enough that a product of three cannot overflow. */
#define MAX_COUNT 2000000

struct shape {
    const struct submit_options *options;
    struct submission *submission;
    int64_t asked[OPTION_COUNT]; /* the counts and sizes that were given; else 0 */
    struct gres_gpus gres;
    int64_t nodes;
    int64_t tasks;
    int64_t gpus;
};

/* --gres counts as an option for GPUs alone. */
static bool has(const struct shape *shape, enum submit_option option)
{
    if (option == OPTION_GRES)
        return shape->gres.are_given;
    if (option >= OPTION_GPUS && option <= OPTION_GPUS_PER_TASK && shape->gres.go_first)
        return false;
    return submit_option(shape->options, option) != NULL;
}

static bool has_any(const struct shape *shape, enum submit_option first, enum submit_option last)
{
    bool found = false;
    for (enum submit_option option = first; option <= last; option++)
        found |= has(shape, option);
    return found;
}

/* Of `MIN-MAX` the least is taken, as a job starts with a fixed size. */
static bool read_nodes(const char *text, int64_t *nodes, GError **error)
{
    g_auto(GStrv) ends = g_strsplit(text, *text == '-' ? "\n" : "-", 2);
    int64_t most = 0;
    return text_to_integer(ends[0] ? ends[0] : "", 1, MAX_COUNT, nodes, error) &&
           (!ends[1] || text_to_integer(ends[1], *nodes, MAX_COUNT, &most, error));
}

/* `N`, `TYPE:N` or `TYPE`. */
static bool read_gpus(struct shape *shape, const char *text, int64_t *count, GError **error)
{
    if (strchr(text, ','))
        return failure(error, "`%s` is a list; for several types write --gres=gpu:TYPE:N,...",
                       text);
    const char *colon = strrchr(text, ':');
    bool only_type = !colon && g_ascii_isalpha(*text);
    g_autofree char *type = NULL;
    if (colon || only_type)
        type = g_strndup(text, colon ? (size_t)(colon - text) : strlen(text));
    if (type)
        shape->submission->request.gpu_type = submission_keep(shape->submission, type);
    *count = 1;
    return only_type || text_to_integer(colon ? colon + 1 : text, 0, MAX_COUNT, count, error);
}

static bool read_gres(struct shape *shape, GError **error)
{
    struct submission *submission = shape->submission;
    if (!options_apply_gres(shape->options, submission, &shape->gres, error))
        return false;
    if (shape->gres.per_node > MAX_COUNT)
        return failure(error, "a job can ask for at most %d GPUs on a node", MAX_COUNT) ||
               options_blame(shape->options, OPTION_GRES, error);
    shape->asked[OPTION_GRES] = shape->gres.per_node;
    if (has_any(shape, OPTION_GRES, OPTION_GPUS_PER_TASK))
        submission->request.gpu_type = shape->gres.type;
    return true;
}

static bool read_amount(struct shape *shape, enum submit_option option, GError **error)
{
    const char *text = submit_option(shape->options, option);
    int64_t *amount = &shape->asked[option];
    if (option == OPTION_NODES)
        return read_nodes(text, amount, error);
    if (option >= OPTION_MEMORY && option <= OPTION_MEMORY_TOTAL)
        return size_parse(text, amount, error);
    if (option == OPTION_TMP || option == OPTION_GRES)
        return true; /* read_gres has them */
    if (option >= OPTION_GPUS && option <= OPTION_GPUS_PER_TASK)
        return read_gpus(shape, text, amount, error);
    /* A job of no CPUs is a data transfer. */
    return text_to_integer(text, option == OPTION_CPUS_PER_TASK ? 0 : 1, MAX_COUNT, amount, error);
}

static bool read_amounts(struct shape *shape, GError **error)
{
    for (enum submit_option option = OPTION_TASKS; option <= OPTION_TASKS_PER_GPU; option++)
        if (has(shape, option) && !read_amount(shape, option, error))
            return options_blame(shape->options, option, error);
    return true;
}

static void take(const struct shape *shape, enum submit_option option, int32_t *count)
{
    if (has(shape, option))
        *count = (int32_t)shape->asked[option];
}

/* In an update, an option for CPUs or GPUs replaces the others that would hold their number up. */
static void take_proportions(const struct shape *shape)
{
    struct job_size *size = &shape->submission->size;
    if (has(shape, OPTION_CPUS_PER_TASK) || has(shape, OPTION_CPUS_PER_GPU))
        size->cpus_per_task = size->cpus_per_node = size->cpus_per_gpu = 0;
    take(shape, OPTION_CPUS_PER_TASK, &size->cpus_per_task);
    take(shape, OPTION_MIN_CPUS, &size->cpus_per_node);
    take(shape, OPTION_CPUS_PER_GPU, &size->cpus_per_gpu);
    take(shape, OPTION_TASKS_PER_NODE, &size->tasks_per_node);
    take(shape, OPTION_TASKS_PER_GPU, &size->tasks_per_gpu);
    if (!has_any(shape, OPTION_GRES, OPTION_GPUS_PER_TASK))
        return;
    const int64_t *asked = shape->asked;
    size->gpus_per_node = (int32_t)MAX(asked[OPTION_GRES], asked[OPTION_GPUS_PER_NODE]);
    size->gpus_per_task = (int32_t)asked[OPTION_GPUS_PER_TASK];
}

static int64_t listed_nodes(const struct shape *shape)
{
    const char *list = submit_option(shape->options, OPTION_NODE_LIST);
    g_autoptr(GPtrArray) names = list && *list ? hostlist_expand(list, NULL) : NULL;
    return names ? names->len : 0;
}

static int64_t named_nodes(const struct shape *shape)
{
    int64_t nodes = has(shape, OPTION_NODES) ? shape->asked[OPTION_NODES] : listed_nodes(shape);
    int64_t gpus_per_node = shape->submission->size.gpus_per_node;
    if (nodes || !gpus_per_node || shape->asked[OPTION_GPUS] % gpus_per_node != 0)
        return nodes;
    return shape->asked[OPTION_GPUS] / gpus_per_node;
}

/* A submission that has been through here before keeps what these options do not contradict. */
static void count_tasks_and_nodes(struct shape *shape)
{
    struct job_size *size = &shape->submission->size;
    int64_t per_node = size->tasks_per_node;
    int64_t tasks = shape->asked[OPTION_TASKS];
    int64_t nodes = named_nodes(shape);
    if (!tasks && !size->tasks_follow_nodes && !has(shape, OPTION_TASKS_PER_NODE) &&
        !(per_node && nodes))
        tasks = size->tasks >= nodes ? size->tasks : 0;
    if (!nodes && size->tasks > 1 && !(per_node && has(shape, OPTION_TASKS)))
        nodes = shape->submission->request.nodes;

    size->tasks_follow_nodes = !tasks && !per_node && nodes > 1;
    if (!tasks)
        tasks = MAX(nodes, 1) * MAX(per_node, 1);
    if (!nodes && per_node)
        nodes = divide_up(tasks, per_node);
    /* An amount for each node means nothing until the nodes are counted. */
    if (!nodes && (tasks == 1 || size->gpus_per_node))
        nodes = 1;
    shape->tasks = tasks;
    shape->nodes = MIN(nodes, tasks);
}

/* Whichever of the two was named now sets the other. */
static void match_tasks_and_gpus(struct shape *shape)
{
    struct submission *earlier = shape->submission;
    int64_t per_gpu = earlier->size.tasks_per_gpu;
    bool has_tasks = has(shape, OPTION_TASKS);
    bool has_new_tasks = has_tasks || (earlier->size.tasks && shape->tasks != earlier->size.tasks);
    bool has_gpus = has_any(shape, OPTION_GRES, OPTION_GPUS_PER_TASK) ||
                    job_size_gpus(&earlier->size, shape->nodes) > 0;
    bool is_new = has(shape, OPTION_TASKS_PER_GPU);
    if (shape->gpus ? has_new_tasks && !has_gpus : is_new) {
        shape->gpus = divide_up(shape->tasks, per_gpu);
    } else if (shape->gpus && !has_tasks && (is_new || shape->gpus != earlier->request.gpus)) {
        shape->tasks = per_gpu * MIN(shape->gpus, NODE_CPUS_MAX);
        earlier->size.tasks_follow_nodes = false;
    }
}

static void count_gpus(struct shape *shape)
{
    const struct submission *earlier = shape->submission;
    struct job_size size = earlier->size;
    size.tasks = (int32_t)MIN(shape->tasks, NODE_CPUS_MAX);
    int64_t following = job_size_gpus(&size, shape->nodes);
    bool has_moved = shape->nodes != earlier->request.nodes || shape->tasks != earlier->size.tasks;
    shape->gpus = earlier->request.gpus;
    if (has_any(shape, OPTION_GRES, OPTION_GPUS_PER_TASK) || (following > 0 && has_moved))
        shape->gpus = MAX(shape->asked[OPTION_GPUS], following);
    if (size.tasks_per_gpu)
        match_tasks_and_gpus(shape);
}

static bool changes_cpus(const struct shape *shape)
{
    const struct submission *earlier = shape->submission;
    return shape->tasks != earlier->size.tasks || has_any(shape, OPTION_TASKS, OPTION_MIN_CPUS) ||
           has(shape, OPTION_NODE_LIST) ||
           has_any(shape, OPTION_CPUS_PER_GPU, OPTION_TASKS_PER_GPU) ||
           (earlier->size.cpus_per_gpu && shape->gpus != earlier->request.gpus);
}

static bool set_totals(struct shape *shape, GError **error)
{
    struct submission *submission = shape->submission;
    if (shape->tasks > NODE_CPUS_MAX || shape->gpus > NODE_CPUS_MAX)
        return usage_failure(error, "the job asks for over a billion tasks or GPUs");
    struct job_size size = submission->size;
    bool is_transfer = has(shape, OPTION_CPUS_PER_TASK) && size.cpus_per_task == 0;
    size.tasks = is_transfer ? 0 : (int32_t)shape->tasks;
    int64_t cpus = job_size_cpus(&size, shape->nodes, shape->gpus);
    if (cpus > NODE_CPUS_MAX)
        return usage_failure(error, "the job asks for over a billion CPUs");

    if (changes_cpus(shape))
        submission->request.cpus = (int32_t)cpus;
    /* PBS's chunks always give this floor, which would undo a later cut in tasks. */
    size.cpus_per_node = 0;
    if (job_size_cpus(&size, shape->nodes, shape->gpus) == cpus)
        submission->size.cpus_per_node = 0;
    submission->size.tasks = (int32_t)shape->tasks;
    submission->request.nodes = (int32_t)shape->nodes;
    submission->request.gpus = (int32_t)shape->gpus;
    if (!shape->gpus)
        submission->request.gpu_type = NULL;
    return true;
}

static bool check_memory_options(const struct shape *shape, GError **error)
{
    enum submit_option first = OPTION_COUNT;
    for (enum submit_option option = OPTION_MEMORY; option <= OPTION_MEMORY_PER_GPU; option++) {
        if (has(shape, option) && first != OPTION_COUNT)
            return failure(error, "it cannot be used with --%s; keep one", option_name(first)) ||
                   option_fault(option_name(option), CODE_OPTION_CONFLICT, error) ||
                   options_blame(shape->options, option, error);
        if (has(shape, option))
            first = option;
    }
    if (first == OPTION_MEMORY_PER_GPU && !shape->gpus)
        return failure(error, "the job asks for no GPU") ||
               options_blame(shape->options, first, error);
    return true;
}

static void set_memory(const struct shape *shape)
{
    struct job_size *size = &shape->submission->size;
    struct job_request *request = &shape->submission->request;
    const int64_t *asked = shape->asked;
    bool is_given = has_any(shape, OPTION_MEMORY, OPTION_MEMORY_TOTAL);
    if (is_given) {
        size->memory_per_cpu_mib = asked[OPTION_MEMORY_PER_CPU];
        size->memory_per_gpu_mib = asked[OPTION_MEMORY_PER_GPU];
    } else if (!size->memory_per_cpu_mib && !size->memory_per_gpu_mib) {
        return;
    }
    /* All but one of these are 0. */
    request->memory_mib =
        asked[OPTION_MEMORY] + asked[OPTION_MEMORY_TOTAL] + job_size_memory_mib(size, request);
    request->memory_basis = has(shape, OPTION_MEMORY) ? MEMORY_PER_NODE : MEMORY_TOTAL;
    /* Unless 0 was asked for, an update has taken the GPUs that it was counted by. */
    if (request->memory_mib == 0)
        request->memory_basis = is_given ? MEMORY_WHOLE_NODE : MEMORY_DEFAULT;
}

bool options_apply_resources(const struct submit_options *options, struct submission *submission,
                             GError **error)
{
    struct shape shape = {options, submission};
    if (!read_gres(&shape, error) || !read_amounts(&shape, error))
        return false;
    take_proportions(&shape);
    count_tasks_and_nodes(&shape);
    count_gpus(&shape);
    if (!set_totals(&shape, error) || !check_memory_options(&shape, error))
        return false;
    set_memory(&shape);
    return true;
}
