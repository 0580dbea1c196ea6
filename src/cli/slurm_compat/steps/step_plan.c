#include "cli/slurm_compat/steps/step_plan.h"

#include "base/hostlist.h"
#include "base/text.h"
#include "cli/job_client.h"
#include "cli/slurm_compat/steps/job_variables.h"
#include "formats/submit_values.h"
#include "model/gres.h"
#include "os/process.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define TASKS_MAX 10000
#define BAD_GRES "Invalid generic resource (gres) specification"

static const char *setting(const struct slurm_line *line, const char *name, const char *variable)
{
    return line_value(line, name) ? line_value(line, name) : g_getenv(variable);
}

static bool is_on(const struct slurm_line *line, const char *name, const char *variable)
{
    const char *value = setting(line, name, variable);
    return value && variable_is_on(value);
}

/* 0 and no value at all give `if_absent`. */
static bool read_seconds(const char *option, const char *text, int64_t if_absent, int64_t *seconds,
                         GError **error)
{
    *seconds = 0;
    if (text && *text && !text_to_integer(text, 0, INT32_MAX, seconds, NULL))
        return failure(error, "--%s: `%s` is not a number of seconds", option, text);
    *seconds = *seconds ? *seconds : if_absent;
    return true;
}

static bool read_mpi(struct step *step, const char *type, GError **error)
{
    step->mpi = !type || strcmp(type, "pmi2") == 0 ? OFFER_INSTALLED
                : g_str_has_prefix(type, "pmix")   ? OFFER_BOTH
                                                   : OFFER_NONE;
    return step->mpi != OFFER_NONE || strcmp(type, "none") == 0 ||
           failure(error, "--mpi=%s is not supported; write pmix, pmi2 or none", type);
}

/* What follows a colon is about sockets and cores, to which tasks are not dealt. */
static bool read_distribution(struct step *step, const char *text, GError **error)
{
    g_autofree char *over_nodes = g_strndup(text ? text : "", text ? strcspn(text, ":,") : 0);
    step->deals_in_turn = strcmp(over_nodes, "cyclic") == 0;
    return !*over_nodes || text_list_has("*,block,cyclic", over_nodes) ||
           failure(error, "--distribution=%s is not supported; write block or cyclic", text);
}

/* The count of `N`, `TYPE:N` or NULL. */
static int64_t count_in(const char *text)
{
    const char *colon = text ? strrchr(text, ':') : NULL;
    int64_t count = text != NULL;
    if (text)
        text_to_integer(colon ? colon + 1 : text, 0, INT32_MAX, &count, NULL);
    return count;
}

static bool names_gpus(const struct submit_options *given)
{
    const char *gres = submit_option(given, OPTION_GRES);
    return submit_option(given, OPTION_GPUS) || submit_option(given, OPTION_GPUS_PER_NODE) ||
           submit_option(given, OPTION_GPUS_PER_TASK) ||
           (gres &&
            g_regex_match_simple("(^|,)(gres[:/])?(gpu|none)(:|,|$)", gres, G_REGEX_RAW, 0));
}

/* A step that says nothing of GPUs goes by the job's --gpus-per-task. */
static int64_t gpus_per_task(const struct submit_options *given)
{
    return count_in(names_gpus(given) ? submit_option(given, OPTION_GPUS_PER_TASK)
                                      : g_getenv("SLURM_GPUS_PER_TASK"));
}

static bool read_binding(const struct slurm_line *line, const struct submit_options *given,
                         struct binding *binding, GError **error)
{
    const char *per_gpu = submit_option(given, OPTION_TASKS_PER_GPU);
    int64_t tasks_per_gpu = count_in(per_gpu ? per_gpu : g_getenv("SLURM_NTASKS_PER_GPU"));
    if (gpus_per_task(given) > 0)
        *binding = (struct binding){.gpus = GPUS_PER_TASK, gpus_per_task(given)};
    else if (tasks_per_gpu > 0)
        *binding = (struct binding){.gpus = TASKS_PER_GPU, tasks_per_gpu};
    return binding_read_cpus(binding, setting(line, "cpu-bind", "SLURM_CPU_BIND"), error) &&
           binding_read_gpus(binding, setting(line, "gpu-bind", "SLURM_GPU_BIND"), error);
}

bool step_read_options(const struct slurm_line *line, const struct submit_options *given,
                       struct step *step, GError **error)
{
    step->labels_lines = is_on(line, "label", "SLURM_LABELIO");
    step->is_unbuffered = is_on(line, "unbuffered", "SLURM_UNBUFFEREDIO");
    step->ends_on_failure = is_on(line, "kill-on-bad-exit", "SLURM_KILL_BAD_EXIT");
    step->keeps_counts = line_value(line, "preserve-env") != NULL;
    step->is_exact =
        !line_value(line, "whole") &&
        (is_on(line, "exact", "SLURM_EXACT") || submit_option(given, OPTION_EXCLUSIVE) ||
         submit_option(given, OPTION_CPUS_PER_TASK) || submit_option(given, OPTION_CPUS_PER_GPU));
    return read_seconds("wait", setting(line, "wait", "SLURM_WAIT"), TIME_NEVER, &step->straggle_s,
                        error) &&
           read_mpi(step, setting(line, "mpi", "SLURM_MPI_TYPE"), error) &&
           read_distribution(step, setting(line, "distribution", "SLURM_DISTRIBUTION"), error) &&
           read_binding(line, given, &step->binding, error);
}

/* Steps share the job's memory and other resources, so they can name only what it holds. */
static bool check_shared(const struct job_request *request, GError **error)
{
    if (request->memory_mib > job_variable("METE_MEMORY_MIB", INT64_MAX))
        return failure(error, "Memory specification can not be satisfied");
    g_autoptr(GArray) asked = gres_parse(request->gres, error);
    g_autoptr(GArray) held = asked ? gres_parse(g_getenv("METE_GRES"), error) : NULL;
    if (!held)
        return false;
    gres_foreach (item, asked) {
        int64_t count = 0;
        gres_foreach (own, held)
            count += gres_is_of(own->name, item->name) ? own->count : 0;
        if (count < item->count)
            return failure(error, BAD_GRES ": the job has %s of `%s`",
                           gres_count_format(count).text, item->name);
    }
    return true;
}

static bool count_tasks(struct step *step, const struct submit_options *given, GError **error)
{
    const struct submission *command = step->command;
    bool names_nodes = submit_option(given, OPTION_NODES) || submit_option(given, OPTION_NODE_LIST);
    int64_t tasks = job_variable("SLURM_NTASKS", 1);
    if (names_nodes && command->request.nodes > step->node_count)
        return failure(error, "Requested node configuration is not available");
    if (names_nodes)
        step->node_count = MAX(command->request.nodes, 1);
    if (submit_option(given, OPTION_TASKS) ||
        (submit_option(given, OPTION_TASKS_PER_GPU) && names_gpus(given)))
        tasks = command->size.tasks;
    else if (command->size.tasks_per_node)
        tasks = (int64_t)command->size.tasks_per_node * step->node_count;
    else if (submit_option(given, OPTION_PTY))
        tasks = 1;
    step->tasks = (int32_t)CLAMP(tasks, 1, TASKS_MAX);
    step->node_count = MIN(step->node_count, step->tasks);
    return tasks <= TASKS_MAX || failure(error, "a step may have %d tasks", TASKS_MAX);
}

static int64_t gpus_wanted(const struct step *step, const struct submit_options *given,
                           int64_t job_gpus)
{
    const struct job_request *request = &step->command->request;
    int64_t for_tasks = gpus_per_task(given) * step->tasks;
    if (!names_gpus(given)) {
        int64_t job_nodes = MAX(job_variable("SLURM_JOB_NUM_NODES", 1), step->node_count);
        int64_t on_nodes = (job_gpus * step->node_count + job_nodes - 1) / job_nodes;
        return for_tasks ? MIN(for_tasks, job_gpus) : on_nodes;
    }
    if (submit_option(given, OPTION_GPUS))
        return MAX(count_in(submit_option(given, OPTION_GPUS)), for_tasks);
    /* The request counted its own nodes, which need not be the step's. */
    return for_tasks ? for_tasks
                     : (int64_t)request->gpus / MAX(request->nodes, 1) * step->node_count;
}

static bool take_portion(const struct slurm_line *line, const struct submit_options *given,
                         struct step *step, GError **error)
{
    g_autoptr(GArray) suitable = job_gpus_of_type(step->command->request.gpu_type);
    int64_t gpus = gpus_wanted(step, given, suitable->len);
    int64_t job_cpus = MAX(job_variable("METE_CPUS", 1), 1);
    int64_t cpus = MAX((int64_t)step->tasks * MAX(step->command->size.cpus_per_task, 1),
                       gpus * count_in(submit_option(given, OPTION_CPUS_PER_GPU)));
    if (gpus > suitable->len)
        return failure(error,
                       BAD_GRES ": the step asks for %" PRId64 " GPUs, and the job has %u such",
                       gpus, suitable->len);
    if (cpus > job_cpus && !is_on(line, "overcommit", "SLURM_OVERCOMMIT"))
        return failure(error, "More processors requested than permitted");
    struct portion_request request = {
        (int32_t)job_cpus, (int32_t)(line_value(line, "whole") ? job_cpus : MIN(cpus, job_cpus)),
        suitable, (int32_t)gpus, is_on(line, "overlap", "SLURM_OVERLAP")};
    const char *immediate = setting(line, "immediate", "SLURM_IMMEDIATE");
    return read_seconds("immediate", immediate, immediate ? 1 : TIME_NEVER, &request.patience_s,
                        error) &&
           binding_check(&step->binding, (guint)gpus, step->node_count, error) &&
           portion_take(&request, &step->portion, error);
}

static bool has_name(GPtrArray *names, const char *name)
{
    return g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL);
}

/* The job's nodes that --nodelist and --exclude leave. */
static GPtrArray *choose_nodes(const struct job_request *request, GError **error)
{
    const char *list = g_getenv("SLURM_JOB_NODELIST");
    g_autoptr(GPtrArray) of_job = hostlist_expand(list && *list ? list : g_get_host_name(), error);
    g_autoptr(GPtrArray) nodes =
        request->only_nodes ? hostlist_expand(request->only_nodes, NULL) : NULL;
    g_autoptr(GPtrArray) excluded =
        request->excluded_nodes ? hostlist_expand(request->excluded_nodes, NULL) : NULL;
    if (!of_job)
        return NULL;
    bool are_own = true;
    for (guint i = 0; nodes && i < nodes->len; i++)
        are_own &= has_name(of_job, nodes->pdata[i]);
    nodes = nodes ? nodes : g_steal_pointer(&of_job);
    for (guint i = nodes->len; excluded && i-- > 0;)
        if (has_name(excluded, nodes->pdata[i]))
            g_ptr_array_remove_index(nodes, i);
    if (are_own && nodes->len > 0)
        return g_steal_pointer(&nodes);
    (void)failure(error, "Requested node configuration is not available");
    return NULL;
}

/* Tasks can run while the scheduler is away; they then have no record, and this is NULL. */
static json_t *record_start(const struct step *step)
{
    struct process self = {0};
    process_read(getpid(), &self);
    g_autoptr(GString) nodes = g_string_new("");
    hostlist_append(nodes, step->nodes, (size_t)step->node_count);
    json_t *arguments = job_argument(g_getenv("METE_JOB_ID"));
    json_object_update_new(
        arguments,
        json_pack("{so so si si si si si sI}", "name", json_text(step->command->request.name),
                  "node_list", json_text(nodes->str), "nodes", step->node_count, "tasks",
                  step->tasks, "cpus", step->portion.cpus->len, "gpus", step->portion.gpus->len,
                  "pid", self.pid, "start_ticks", (json_int_t)self.start_ticks));
    return client_call(NULL, "step", arguments, NULL);
}

static void record_end(json_t *record, const struct step_end *end)
{
    json_t *arguments = job_argument(g_getenv("METE_JOB_ID"));
    json_object_update(arguments, record);
    json_object_update_new(
        arguments, json_pack("{ss si si sI sI sf sf}", "state", job_state_name(end->state),
                             "exit_code", end->status, "signal", end->signal, "peak_memory_kib",
                             (json_int_t)end->peak_memory_kib, "mean_memory_kib",
                             (json_int_t)end->mean_memory_kib, "cpu_time_s", end->cpu_s,
                             "system_cpu_time_s", end->system_cpu_s));
    json_decref(client_call(NULL, "step-end", arguments, NULL));
}

static int run_and_record(struct step *step)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Json) record = record_start(step);
    g_autofree char *number =
        g_strdup_printf("%" PRId64, record ? json_integer_at(record, "step") : getpid());
    step->label.step = number;
    int64_t limit_s = step->command->request.time_limit_s;
    bool comes_first =
        limit_s > 0 && limit_s < job_variable("METE_END_TIME", TIME_NEVER) - time(NULL);
    step->time_limit_s = comes_first && limit_s <= DURATION_MAX_S ? limit_s : TIME_NEVER;
    struct step_end end = {0};
    if (!step_run(step, &end, &error))
        end = (struct step_end){slurm_fail(error), JOB_FAILED};
    if (record)
        record_end(record, &end);
    return end.status;
}

int step_plan_and_run(const struct slurm_line *line, const struct submit_options *given,
                      struct submission *command)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) nodes = choose_nodes(&command->request, &error);
    struct step step = {
        .command = command,
        .label.id = job_variable("METE_JOB_ID", 0),
        .label.task.array_id = job_variable("SLURM_ARRAY_JOB_ID", 0),
        .label.task.index = (int32_t)job_variable("SLURM_ARRAY_TASK_ID", 0),
        .label.name = g_getenv("SLURM_JOB_NAME"),
        .label.user = g_getenv("SLURM_JOB_USER"),
        .nodes = nodes ? (const char *const *)nodes->pdata : NULL,
        .node_count = nodes ? (int32_t)nodes->len : 0,
    };
    if (!command->truncate)
        command->append |= g_strcmp0(g_getenv("SLURM_OPEN_MODE"), "a") == 0;
    bool is_ready = nodes && step_read_options(line, given, &step, &error) &&
                    check_shared(&command->request, &error) && count_tasks(&step, given, &error) &&
                    take_portion(line, given, &step, &error);
    int status = is_ready ? run_and_record(&step)
                          : slurm_error("Unable to create step for job %" PRId64 ": %s",
                                        step.label.id, error->message);
    portion_release(&step.portion);
    binding_release(&step.binding);
    return status;
}
