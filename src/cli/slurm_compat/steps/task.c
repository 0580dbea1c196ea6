#include "cli/slurm_compat/steps/task.h"

#include "base/hostlist.h"
#include "cli/slurm_compat/steps/job_variables.h"
#include "os/gpus.h"

#include <inttypes.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#define MAX_CPUS 65536

/* The first nodes take one task more where they do not divide evenly. */
static int32_t tasks_on(const struct step *step, int32_t node_rank)
{
    return step->tasks / step->node_count + (node_rank < step->tasks % step->node_count);
}

struct task_place task_place_of(const struct step *step, int32_t rank)
{
    if (step->deals_in_turn)
        return (struct task_place){rank, rank % step->node_count, rank / step->node_count};
    struct task_place place = {rank, 0, rank};
    for (; place.local_rank >= tasks_on(step, place.node_rank); place.node_rank++)
        place.local_rank -= tasks_on(step, place.node_rank);
    return place;
}

/* NULL removes it. */
static void set_text(void *environment, const char *name, const char *value)
{
    GStrv *list = environment;
    *list = value ? g_environ_setenv(*list, name, value, TRUE) : g_environ_unsetenv(*list, name);
}

static void set_number(GStrv *environment, const char *name, int64_t value)
{
    g_autofree char *text = g_strdup_printf("%" PRId64, value);
    set_text(environment, name, text);
}

/* What --export has chosen, and whatever it says, what the job was told. */
static GStrv inherited_environment(const struct step *step)
{
    GStrv environment = g_strdupv((char **)step->command->environment);
    for (char **entry = environ; *entry; entry++) {
        g_auto(GStrv) pair = is_job_variable(*entry) ? g_strsplit(*entry, "=", 2) : NULL;
        if (pair && pair[1])
            environment = g_environ_setenv(environment, pair[0], pair[1], FALSE);
    }
    return environment;
}

static void describe_layout(GStrv *environment, const struct step *step, struct task_place place)
{
    g_autoptr(GString) text = g_string_new("");
    hostlist_append(text, step->nodes, (size_t)step->node_count);
    set_text(environment, "SLURM_STEP_NODELIST", text->str);
    g_autofree char *per_node = tasks_per_node_text(step->tasks, step->node_count);
    set_text(environment, "SLURM_STEP_TASKS_PER_NODE", per_node);
    set_text(environment, "SLURM_TASKS_PER_NODE", per_node);
    int32_t stride = step->deals_in_turn ? step->node_count : 1;
    g_string_truncate(text, 0);
    for (int32_t i = 0; i < tasks_on(step, place.node_rank); i++)
        g_string_append_printf(text, "%s%d", i ? "," : "",
                               place.rank + (i - place.local_rank) * stride);
    set_text(environment, "SLURM_GTIDS", text->str);
    set_number(environment, "SLURM_STEP_NUM_TASKS", step->tasks);
    set_number(environment, "SLURM_STEP_NUM_NODES", step->node_count);
    if (step->keeps_counts)
        return;
    set_number(environment, "SLURM_NTASKS", step->tasks);
    set_number(environment, "SLURM_NPROCS", step->tasks);
    set_number(environment, "SLURM_NNODES", step->node_count);
}

/* A task with all of the job's GPUs keeps whatever the script has made of the variables. */
static void describe_gpus(GStrv *environment, const struct step *step, struct task_place place)
{
    const GArray *gpus = step->portion.gpus;
    if (job_variable("METE_GPUS", 0) == 0)
        return;
    g_autofree char *of_step = job_list_at("SLURM_JOB_GPUS", gpus);
    set_text(environment, "SLURM_STEP_GPUS", *of_step ? of_step : NULL);
    set_number(environment, "SLURM_GPUS_ON_NODE",
               (gpus->len + step->node_count - 1) / step->node_count);
    g_autoptr(GArray) own = binding_gpus_of(&step->binding, gpus, step->node_count, place);
    g_autofree char *names = job_list_at("METE_GPU_NAMES", own);
    if (own->len < job_variable("METE_GPUS", 0))
        gpus_set_variables((enum gpu_vendor)job_variable("METE_GPU_VENDOR", 0), names, set_text,
                           environment);
}

GStrv task_environment(const struct step *step, struct task_place place)
{
    GStrv environment = inherited_environment(step);
    set_text(&environment, "SLURM_STEP_ID", step->label.step);
    set_text(&environment, "SLURM_STEPID", step->label.step);
    set_text(&environment, "SLURMD_NODENAME", step->nodes[place.node_rank]);
    set_text(&environment, "SLURM_TOPOLOGY_ADDR", step->nodes[place.node_rank]);
    set_text(&environment, "SLURM_LAUNCH_NODE_IPADDR", "127.0.0.1");
    set_text(&environment, "SLURM_SRUN_COMM_HOST", "127.0.0.1");
    set_text(&environment, "PWD", step->command->directory);
    set_number(&environment, "SLURM_PROCID", place.rank);
    set_number(&environment, "SLURM_LOCALID", place.local_rank);
    set_number(&environment, "SLURM_NODEID", place.node_rank);
    if (step->command->size.cpus_per_task)
        set_number(&environment, "SLURM_CPUS_PER_TASK", step->command->size.cpus_per_task);
    if (step->is_exact)
        set_number(&environment, "SLURM_CPUS_ON_NODE",
                   MAX(step->portion.cpus->len * tasks_on(step, place.node_rank) / step->tasks, 1));
    describe_layout(&environment, step, place);
    describe_gpus(&environment, step, place);
    return environment;
}

void task_pin(const struct step *step, int32_t rank)
{
    const GArray *taken = step->portion.cpus;
    if (!step->is_exact && !step->binding.binds_cpus)
        return;
    guint count = step->binding.binds_cpus ? MAX(taken->len / step->tasks, 1) : taken->len;
    g_autoptr(GArray) cpus =
        job_real_cpus(&g_array_index(taken, int32_t, rank * count % taken->len), count);
    cpu_set_t set[MAX_CPUS / CPU_SETSIZE] = {0};
    for (guint i = 0; i < cpus->len; i++)
        CPU_SET_S(g_array_index(cpus, int32_t, i), sizeof set, set);
    if (cpus->len > 0)
        sched_setaffinity(0, sizeof set, set);
}
