#include "daemon/drivers/direct/local/job_command.h"

#include "daemon/drivers/direct/local/job_variables.h"
#include "daemon/drivers/direct/local/packed_command.h"
#include "formats/job_files.h"
#include "formats/pbs_values.h"
#include "model/gres.h"
#include "model/shards.h"

#include <string.h>

static void describe_job(struct job_variables *variables, const struct launch *launch)
{
    const struct run *run = launch->run;
    set_number(variables, "METE_JOB_ID SLURM_JOB_ID SLURM_JOBID", launch->job_id);
    set_text(variables, "METE_JOB_NAME SLURM_JOB_NAME", launch->request->name);
    set_positive(variables, "METE_RESTART_COUNT SLURM_RESTART_COUNT", run->number - 1);
    set_text(variables, "METE_SUBMIT_DIR SLURM_SUBMIT_DIR", launch->submission->submit_directory);
    set_text(variables, "PWD", launch->submission->directory);
    set_text(variables, "SLURM_OPEN_MODE", launch->submission->append ? "a" : NULL);
    set_text(variables, "SLURM_STEP_ID SLURM_STEPID SLURM_STEP_NODELIST SLURM_STEP_NUM_NODES",
             NULL);
    set_text(variables, "SLURM_STEP_NUM_TASKS SLURM_TASK_PID", NULL);
    set_text(variables, "SLURM_STEP_GPUS SLURM_STEP_TASKS_PER_NODE", NULL);
    set_number(variables, "SLURM_PRIO_PROCESS", 0);
    set_number(variables, "METE_GRACE_S", launch->policy->local.grace_s);
    if (!g_environ_getenv((char **)launch->submission->environment, "TMPDIR"))
        set_text(variables, "TMPDIR", "/tmp");
    set_text(variables, "SLURM_SUBMIT_HOST", g_get_host_name());
    set_text(variables, "SLURM_CLUSTER_NAME", CLUSTER_NAME);
    set_text(variables, "SLURM_JOB_USER", launch->request->user);
    set_number(variables, "SLURM_JOB_UID", launch->uid);
    set_number(variables, "SLURM_JOB_GID", launch->gid);
    set_text(variables, "SLURM_JOB_ACCOUNT", run->account);
    set_text(variables, "SLURM_JOB_PARTITION", run->partition);
    set_text(variables, "SLURM_JOB_QOS", run->shown_qos);
    set_text(variables, "SLURM_JOB_RESERVATION", launch->request->reservation);
    set_text(variables, "SLURM_JOB_DEPENDENCY", launch->submission->dependency);
    set_number(variables, "SLURM_JOB_START_TIME", run->start_s);
    set_number_if(variables, "METE_END_TIME SLURM_JOB_END_TIME", run->start_s + run->time_limit_s,
                  run->time_limit_s < TIME_NEVER);
}

static void describe_array(struct job_variables *variables, const struct array_task *task)
{
    bool in_array = task->array_id != 0;
    set_number_if(variables, "METE_ARRAY_JOB_ID SLURM_ARRAY_JOB_ID", task->array_id, in_array);
    set_number_if(variables, "METE_ARRAY_TASK_ID SLURM_ARRAY_TASK_ID", task->index, in_array);
    set_number_if(variables, "METE_ARRAY_TASK_COUNT SLURM_ARRAY_TASK_COUNT", task->count, in_array);
    set_number_if(variables, "SLURM_ARRAY_TASK_MIN", task->min, in_array);
    set_number_if(variables, "SLURM_ARRAY_TASK_MAX", task->max, in_array);
    set_number_if(variables, "SLURM_ARRAY_TASK_STEP", task->step, in_array);
}

static int32_t cpus_on_each(const struct policy *policy, const struct node_share *share)
{
    return share->each.cores * policy->nodes[share->first_node].hardware->threads_per_core;
}

static const char *first_node_name(const struct launch *launch)
{
    const struct placement *placement = launch->placement;
    return launch->policy->nodes[placement->count ? placement->shares[0].first_node : 0].name;
}

static void describe_nodes(struct job_variables *variables, const struct launch *launch)
{
    const struct placement *placement = launch->placement;
    const struct node_share none = {0};
    const struct node_share *first = placement->count ? placement->shares : &none;
    g_autofree char *names = placement_node_list(launch->policy, placement);
    g_autoptr(GString) cpus = g_string_new("");
    for (const struct node_share *share = first; share < first + placement->count; share++)
        append_per_node(cpus, cpus_on_each(launch->policy, share), share->node_count);

    set_text(variables, "SLURM_JOB_NODELIST SLURM_NODELIST", names);
    set_text(variables, "SLURMD_NODENAME SLURM_TOPOLOGY_ADDR", first_node_name(launch));
    set_text(variables, "SLURM_TOPOLOGY_ADDR_PATTERN", "node");
    set_text(variables, "SLURM_JOB_CPUS_PER_NODE", cpus->str);
    set_number(variables, "SLURM_CPUS_ON_NODE", cpus_on_each(launch->policy, first));
    set_number(variables, "SLURM_JOB_NUM_NODES SLURM_NNODES", MAX(launch->run->amounts.nodes, 1));
    set_number(variables, "METE_CPUS", launch->run->amounts.cpus);
    set_positive(variables, "METE_MEMORY_MIB", launch->run->amounts.memory_mib);
    set_positive(variables, "SLURM_MEM_PER_CPU", launch->submission->size.memory_per_cpu_mib);
    set_positive(variables, "SLURM_MEM_PER_NODE",
                 launch->submission->size.memory_per_cpu_mib ? 0 : first->each.memory_mib);
    set_positive(variables, "SLURM_GPUS_ON_NODE",
                 hardware_count_in(launch->policy->nodes[first->first_node].hardware, RESOURCE_GPU,
                                   &first->each));
}

static void describe_tasks(struct job_variables *variables, const struct launch *launch)
{
    const struct submission *submission = launch->submission;
    int64_t nodes = MAX(launch->run->amounts.nodes, 1);
    int64_t tasks = MAX(submission->size.tasks, nodes);
    g_autofree char *per_node = tasks_per_node_text(tasks, nodes);

    set_number(variables, "SLURM_NTASKS SLURM_NPROCS",
               submission->size.tasks ? submission->size.tasks : tasks);
    set_text(variables, "SLURM_TASKS_PER_NODE", per_node);
    set_positive(variables, "SLURM_NTASKS_PER_NODE", submission->size.tasks_per_node);
    set_positive(variables, "SLURM_CPUS_PER_TASK", submission->size.cpus_per_task);
    set_number(variables, "SLURM_PROCID SLURM_LOCALID SLURM_NODEID SLURM_GTIDS", 0);
}

/* What it holds on its first node, GPUs too. */
static void describe_gres(struct job_variables *variables, const struct launch *launch)
{
    const struct node_share *first = launch->placement->shares;
    const struct hardware *hardware = launch->policy->nodes[first->first_node].hardware;
    const struct resource_slot *slots = hardware->slots;
    g_autoptr(GString) list = g_string_new(NULL);
    for (int slot = 0; slot < RESOURCE_SLOTS && slots[slot].count > 0; slot++) {
        const struct resource_type *type = &launch->policy->resource_types[slots[slot].resource];
        if (first->each.counts[slot] > 0)
            gres_append(list, type->name, resource_count_written(type, first->each.counts[slot]));
    }
    struct berths berths = berths_of(hardware);
    berths_foreach (berth, &berths) {
        if (first->each.counts[berth] == 0)
            continue;
        g_autofree char *name =
            g_strjoin(":", SHARD_NAME, slots[berths.gpu_slots[berth]].type, NULL);
        gres_append(list, name, first->each.counts[berth]);
    }
    set_positive(variables, "SLURM_SHARDS_ON_NODE",
                 shards_in(hardware, RESOURCE_GPU, &first->each));
    set_text(variables, "METE_GRES", list->len ? list->str : NULL);
}

static bool policy_has_gpus(const struct policy *policy)
{
    for (int32_t i = 0; i < policy->node_count; i++)
        if (hardware_gpus(policy->nodes[i].hardware) > 0)
            return true;
    return false;
}

static void set_variable(void *variables, const char *name, const char *value)
{
    set_text(variables, name, value);
}

/* The submission has set these, as sbatch does, but an update may have changed them since. */
static void renew_gpu_options(struct job_variables *variables, const struct launch *launch)
{
    const struct job_size *size = &launch->submission->size;
    const struct {
        const char *name;
        int64_t count;
    } options[] = {{"SLURM_GPUS_PER_NODE", size->gpus_per_node},
                   {"SLURM_GPUS_PER_TASK", size->gpus_per_task},
                   {"SLURM_CPUS_PER_GPU", size->cpus_per_gpu},
                   {"SLURM_NTASKS_PER_GPU", size->tasks_per_gpu},
                   {"SLURM_MEM_PER_GPU", size->memory_per_gpu_mib}};
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        const char *text =
            g_environ_getenv((char **)launch->submission->environment, options[i].name);
        const char *count = text && strchr(text, ':') ? strrchr(text, ':') + 1 : text;
        if (text && g_ascii_strtoll(count, NULL, 10) != options[i].count)
            set_positive(variables, options[i].name, options[i].count);
    }
}

static void describe_gpus(struct job_variables *variables, const struct launch *launch,
                          const struct job_setting *setting)
{
    set_positive(variables, "METE_GPUS SLURM_GPUS", launch->run->amounts.gpus);
    set_text(variables, "SLURM_JOB_GPUS", *setting->gpus ? setting->gpus : NULL);
    /* From these two srun gives a step its part. */
    set_text(variables, "METE_GPU_NAMES", *setting->gpus ? setting->visible_gpus : NULL);
    set_positive(variables, "METE_GPU_VENDOR", setting->gpu_vendor);
    if (policy_has_gpus(launch->policy) || launch->policy->local.exclude_gpus)
        gpus_set_variables(setting->gpu_vendor, setting->visible_gpus, set_variable, variables);
}

/* Programs take PBS's variables for a sign that they run under it, so not every job gets them. */
static bool expects_pbs(const struct submission *submission)
{
    return submission->from_qsub || (submission->script && strstr(submission->script, "#PBS"));
}

/* `qsub` has printed the id with its server, and `sbatch` without. */
static void identify_for_pbs(struct job_variables *variables, const struct launch *launch,
                             bool wanted)
{
    const struct array_task *task = &launch->task;
    bool in_array = wanted && task->array_id;
    set_number_if(variables, "PBS_JOBID", launch->job_id, wanted);
    if (launch->submission->from_qsub)
        set_text(variables, "PBS_JOBID",
                 pbs_id_format(launch->job_id, task->array_id, task->index).text);
    set_text(variables, "PBS_ARRAY_ID",
             in_array ? pbs_id_format(0, task->array_id, -1).text : NULL);
    set_number_if(variables, "PBS_ARRAYID PBS_ARRAY_INDEX", task->index, in_array);
}

static void describe_for_pbs(struct job_variables *variables, const struct launch *launch,
                             const char *node_file)
{
    const struct submission *submission = launch->submission;
    const struct run *run = launch->run;
    char **own = (char **)submission->environment;
    bool wanted = expects_pbs(submission);
    const char *mode = submission->terminal.path ? "PBS_INTERACTIVE" : "PBS_BATCH";
    const char *texts[][2] = {
        /* Given this, an MPI that was built for PBS starts its ranks by PBS's own protocol. */
        {"PBS_ENVIRONMENT", submission->from_qsub ? mode : NULL},
        {"PBS_JOBNAME", launch->request->name},
        {"PBS_QUEUE", run->partition},
        {"PBS_O_QUEUE",
         submission->request.partition ? submission->request.partition : run->partition},
        {"PBS_JOBDIR", submission->directory},
        {"PBS_NODEFILE", node_file},
        {"PBS_NODENUM", "0"},
        {"PBS_TASKNUM", "1"},
        {"PBS_O_WORKDIR", submission->submit_directory},
        {"PBS_O_HOST", g_get_host_name()},
        {"PBS_O_LOGNAME", launch->request->user},
        {"PBS_O_HOME", wanted ? g_environ_getenv(own, "HOME") : NULL},
        {"PBS_O_PATH", wanted ? g_environ_getenv(own, "PATH") : NULL},
        {"PBS_O_SHELL", wanted ? g_environ_getenv(own, "SHELL") : NULL},
        {"PBS_O_LANG", wanted ? g_environ_getenv(own, "LANG") : NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        set_text(variables, texts[i][0], wanted ? texts[i][1] : NULL);
    identify_for_pbs(variables, launch, wanted);
    int32_t nodes = MAX(run->amounts.nodes, 1);
    set_number_if(variables, "PBS_NP", launch->request->cpus, wanted);
    set_number_if(variables, "PBS_NUM_NODES", nodes, wanted);
    set_number_if(variables, "PBS_NUM_PPN", launch->request->cpus / nodes, wanted);
    set_number_if(variables, "PBS_WALLTIME", run->time_limit_s,
                  wanted && run->time_limit_s < TIME_NEVER);
    if (submission->from_qsub)
        set_number(variables, "NCPUS", launch->request->cpus / nodes);
    /* Here and not in qsub, so that it follows qalter. `ompthreads` has set it already. */
    if (submission->from_qsub && submission->size.cpus_per_task > 0 &&
        !g_environ_getenv(own, "OMP_NUM_THREADS"))
        set_number(variables, "OMP_NUM_THREADS", submission->size.cpus_per_task);
}

char *job_command_node_file(const struct launch *launch)
{
    if (!expects_pbs(launch->submission))
        return NULL;
    const struct placement *placement = launch->placement;
    int64_t cpus = MAX(launch->run->amounts.cpus, 1);
    int64_t tasks = CLAMP(launch->submission->size.tasks, 1, cpus);
    GString *text = g_string_new(NULL);
    int64_t cpus_so_far = 0;
    int64_t lines = 0;
    for (const struct node_share *share = placement->shares;
         share < placement->shares + placement->count; share++) {
        for (int32_t node = share->first_node; node < share_end_node(share); node++) {
            cpus_so_far += cpus_on_each(launch->policy, share);
            do
                g_string_append_printf(text, "%s\n", launch->policy->nodes[node].name);
            while (++lines < tasks * MIN(cpus_so_far, cpus) / cpus);
        }
    }
    if (lines == 0)
        g_string_append_printf(text, "%s\n", first_node_name(launch));
    return g_string_free(text, false);
}

static struct job_variables *variables_of(const struct launch *launch,
                                          const struct job_setting *setting)
{
    struct job_variables *variables = job_variables_new();
    g_auto(GStrv) mark = g_strsplit(setting->mark, "=", 2);
    set_text(variables, mark[0], mark[1]);
    set_text(variables, "METE_STATE", setting->state_directory);
    set_text(variables, "METE_CPU_LIST", setting->cpus);
    describe_job(variables, launch);
    describe_array(variables, &launch->task);
    describe_nodes(variables, launch);
    describe_tasks(variables, launch);
    describe_gres(variables, launch);
    describe_gpus(variables, launch, setting);
    renew_gpu_options(variables, launch);
    describe_for_pbs(variables, launch, setting->node_file);
    return variables;
}

/* Reads `#!` as the kernel does, so that scripts run from a spool that is mounted noexec. */
static void add_interpreter(GStrvBuilder *arguments, const char *script)
{
    g_autofree char *line = g_strndup(script, strcspn(script, "\n"));
    const char *named = g_str_has_prefix(line, "#!") ? g_strstrip(line + 2) : "";
    g_auto(GStrv) words = g_strsplit_set(*named ? named : "/bin/sh", " \t", 2);
    for (char **word = words; *word; word++)
        g_strv_builder_add(arguments, g_strchug(*word));
}

/* A login shell's profile may set PATH anew. The script is read after it, by the same shell. */
static void add_path_repair(GStrvBuilder *arguments, const struct submission *submission)
{
    if (!g_environ_getenv((char **)submission->environment, "METE_SLURM_PATH") ||
        !submission_has_login_shell(submission))
        return;
    g_strv_builder_add(arguments, "-c");
    g_strv_builder_add(arguments, "PATH=$METE_SLURM_PATH:$PATH; . \"$0\"");
}

static GStrv arguments_of(const struct submission *submission, const char *script_file)
{
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    if (submission->script) {
        add_interpreter(arguments, submission->script);
        add_path_repair(arguments, submission);
        g_strv_builder_add(arguments, script_file);
    }
    for (const char *const *argument = submission->arguments; *argument; argument++)
        g_strv_builder_add(arguments, *argument);
    return g_strv_builder_end(arguments);
}

static char *path_of(const struct launch *launch, enum job_stream stream)
{
    struct job_label label = {launch->job_id, launch->task, launch->request->name,
                              launch->request->user, first_node_name(launch)};
    return job_file_path(launch->submission, stream, &label);
}

GString *job_command_new(const struct launch *launch, const struct job_setting *setting)
{
    const struct submission *submission = launch->submission;
    g_auto(GStrv) arguments = arguments_of(submission, setting->script_file);
    g_autoptr(JobVariables) variables = variables_of(launch, setting);
    g_autofree char **environment = job_variables_over(variables, submission->environment);
    g_autofree char *input = path_of(launch, STREAM_INPUT);
    g_autofree char *output = path_of(launch, STREAM_OUTPUT);
    g_autofree char *error = path_of(launch, STREAM_ERROR);
    return job_command_pack(&(struct job_command){
        .directory = submission->directory,
        .terminal = submission->terminal.path,
        .input = input,
        .output = output,
        .error = error,
        .append = submission->append || (launch->run->number > 1 && !submission->truncate),
        .umask = (mode_t)submission->umask,
        .ulimits = submission->ulimits,
        .arguments = arguments,
        .environment = environment,
    });
}
