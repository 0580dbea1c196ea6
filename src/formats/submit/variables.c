/* Variables that stand for options, on the way in and on the way out. */
#include "base/size.h"
#include "base/text.h"
#include "formats/submit/catalog.h"
#include "formats/submit/options.h"

#include <inttypes.h>
#include <string.h>

enum {
    SBATCH = 1 << FOR_SBATCH,
    SALLOC = 1 << FOR_SALLOC,
    SRUN = 1 << FOR_SRUN,
    STEP = 1 << FOR_STEP,
    JOBS = SBATCH | SALLOC | SRUN,
};

/* A name follows the family's prefix, unless it has one of its own. */
static const struct input {
    const char *name;
    const char *option; /* one that the catalog lacks is srun's, and not supported */
    unsigned families;
} inputs[] = {
    {"ACCOUNT", "account", JOBS},
    {"ACCTG_FREQ", "acctg-freq", JOBS},
    {"CLUSTERS", "clusters", JOBS},
    {"CONSTRAINT", "constraint", JOBS},
    {"CONTAINER", "container", JOBS},
    {"CORE_SPEC", "core-spec", JOBS},
    {"CPUS_PER_GPU", "cpus-per-gpu", JOBS},
    {"DEBUG", "verbose", JOBS},
    {"DELAY_BOOT", "delay-boot", JOBS},
    {"EXCLUSIVE", "exclusive", JOBS},
    {"GPU_FREQ", "gpu-freq", JOBS},
    {"GPUS", "gpus", JOBS},
    {"GPUS_PER_NODE", "gpus-per-node", JOBS},
    {"GPUS_PER_TASK", "gpus-per-task", JOBS},
    {"GRES", "gres", JOBS},
    {"GRES_FLAGS", "gres-flags", JOBS},
    {"HINT", "hint", JOBS},
    {"JOB_NAME", "job-name", JOBS},
    {"MEM_BIND", "mem-bind", JOBS},
    {"MEM_PER_CPU", "mem-per-cpu", JOBS},
    {"MEM_PER_GPU", "mem-per-gpu", JOBS},
    {"MEM_PER_NODE", "mem", JOBS},
    {"NETWORK", "network", JOBS},
    {"NO_KILL", "no-kill", JOBS},
    {"PARTITION", "partition", JOBS},
    {"POWER", "power", JOBS},
    {"PROFILE", "profile", JOBS},
    {"QOS", "qos", JOBS},
    {"REQ_SWITCH", "switches", JOBS},
    {"RESERVATION", "reservation", JOBS},
    {"SIGNAL", "signal", JOBS},
    {"SPREAD_JOB", "spread-job", JOBS},
    {"THREAD_SPEC", "thread-spec", JOBS},
    {"THREADS_PER_CORE", "threads-per-core", JOBS},
    {"TIMELIMIT", "time", JOBS},
    {"USE_MIN_NODES", "use-min-nodes", JOBS},
    {"WAIT4SWITCH", "switches", JOBS},
    {"WCKEY", "wckey", JOBS},
    {"BURST_BUFFER", "bb", JOBS},
    {"DISTRIBUTION", "distribution", SBATCH | SALLOC},
    {"GPU_BIND", "gpu-bind", SBATCH | SALLOC},
    {"OVERCOMMIT", "overcommit", SBATCH | SALLOC},
    {"WAIT_ALL_NODES", "wait-all-nodes", SBATCH | SALLOC},
    {"SLURM_CLUSTERS", "clusters", SBATCH | SALLOC},
    {"ARRAY_INX", "array", SBATCH},
    {"BATCH", "batch", SBATCH},
    {"ERROR", "error", SBATCH},
    {"EXPORT", "export", SBATCH},
    {"GET_USER_ENV", "get-user-env", SBATCH},
    {"IGNORE_PBS", "ignore-pbs", SBATCH},
    {"INPUT", "input", SBATCH},
    {"NO_REQUEUE", "no-requeue", SBATCH},
    {"OPEN_MODE", "open-mode", SBATCH},
    {"OUTPUT", "output", SBATCH},
    {"REQUEUE", "requeue", SBATCH},
    {"WAIT", "wait", SBATCH},
    {"CPU_FREQ_REQ", "cpu-freq", SRUN},
    {"DEPENDENCY", "dependency", SRUN},
    {"EXPORT_ENV", "export", SRUN},
    {"NNODES", "nodes", SRUN},
    {"JOB_NUM_NODES", "nodes", SRUN},
    {"NPROCS", "ntasks", SRUN},
    {"NTASKS", "ntasks", SRUN},
    {"NTASKS_PER_CORE", "ntasks-per-core", SRUN},
    {"NTASKS_PER_GPU", "ntasks-per-gpu", SRUN},
    {"NTASKS_PER_NODE", "ntasks-per-node", SRUN},
    {"NTASKS_PER_SOCKET", "ntasks-per-socket", SRUN},
    {"OPEN_MODE", "open-mode", SRUN},
    {"STEP_GRES", "gres", STEP},
    {"REMOTE_CWD", "chdir", SRUN | STEP},
    {"WORKING_DIR", "chdir", SRUN | STEP},
    {"STDERRMODE", "error", SRUN | STEP},
    {"STDINMODE", "input", SRUN | STEP},
    {"STDOUTMODE", "output", SRUN | STEP},
    {"SRUN_CPUS_PER_TASK", "cpus-per-task", SRUN | STEP},
    {"SRUN_EXPORT_ENV", "export", SRUN | STEP},
    {"SRUN_CONTAINER", "container", SRUN | STEP},
    {"BCAST", "bcast", SRUN | STEP},
    {"EPILOG", "epilog", SRUN | STEP},
    {"PROLOG", "prolog", SRUN | STEP},
    {"RESV_PORTS", "resv-ports", SRUN | STEP},
    {"SEND_LIBS", "send-libs", SRUN | STEP},
    {"TASK_EPILOG", "task-epilog", SRUN | STEP},
    {"TASK_PROLOG", "task-prolog", SRUN | STEP},
};

void submit_options_choose_variables(struct submit_options *options, enum variable_family family)
{
    options->variables = family;
}

bool variable_is_on(const char *value)
{
    return !*value || g_ascii_strcasecmp(value, "yes") == 0 ||
           g_ascii_strtoll(value, NULL, 10) != 0;
}

static bool take_variable(struct submit_options *options, const char *name, const char *option,
                          const char *value, GError **error)
{
    const struct option_entry *entry = option_by_name(option, NULL);
    bool is_switch = variable_is_on(value) || text_list_has("0,no", value);
    bool is_flag = entry && entry->treatment != REFUSED &&
                   (!entry->value || (*entry->value == '[' && is_switch));
    if (is_flag ? !variable_is_on(value) : !*value)
        return true;
    if (!entry)
        return failure(error, "%s: --%s is not supported; unset the variable", name, option);
    g_autofree char *word = g_strconcat("--", option, is_flag ? NULL : "=", value, NULL);
    struct origin origin = {FROM_ENVIRONMENT, name};
    int used = 0;
    return options_read_words(options, (char *[]){word, NULL}, origin, &used, error) ||
           origin_blame(origin, error);
}

/* Most environments have hundreds of variables, and none of these. It borrows the entries. */
static char **with_slurms_prefixes(char **environment)
{
    GPtrArray *entries = g_ptr_array_new();
    for (char **entry = environment; entry && *entry; entry++)
        if (**entry == 'S' &&
            (g_str_has_prefix(*entry, "SBATCH_") || g_str_has_prefix(*entry, "SALLOC_") ||
             g_str_has_prefix(*entry, "SLURM_") || g_str_has_prefix(*entry, "SRUN_")))
            g_ptr_array_add(entries, *entry);
    g_ptr_array_add(entries, NULL);
    return (char **)g_ptr_array_free(entries, FALSE);
}

bool submit_options_read_environment(struct submit_options *options, char **environment,
                                     GError **error)
{
    const char *prefix =
        (const char *[]){"SBATCH_", "SALLOC_", "SLURM_", "SLURM_"}[options->variables];
    g_autofree char **entries = with_slurms_prefixes(environment);
    for (size_t i = 0; *entries && i < G_N_ELEMENTS(inputs); i++) {
        const struct input *input = &inputs[i];
        bool is_whole =
            g_str_has_prefix(input->name, "SLURM_") || g_str_has_prefix(input->name, "SRUN_");
        char name[64];
        g_strlcpy(g_stpcpy(name, is_whole ? "" : prefix), input->name, sizeof name / 2);
        const char *value = g_environ_getenv(entries, name);
        if (value && input->families & 1U << options->variables &&
            !take_variable(options, name, input->option, value, error))
            return false;
    }
    return true;
}

static const char *const outputs[][2] = {
    {"SLURM_CPU_BIND", "cpu-bind"},
    {"SLURM_CPUS_PER_GPU", "cpus-per-gpu"},
    {"SLURM_DISTRIBUTION", "distribution"},
    {"SLURM_GPU_BIND", "gpu-bind"},
    {"SLURM_GPU_FREQ", "gpu-freq"},
    {"SLURM_GPUS_PER_NODE", "gpus-per-node"},
    {"SLURM_GPUS_PER_TASK", "gpus-per-task"},
    {"SLURM_MEM_PER_GPU", "mem-per-gpu"},
    {"SLURM_NTASKS_PER_CORE", "ntasks-per-core"},
    {"SLURM_NTASKS_PER_GPU", "ntasks-per-gpu"},
    {"SLURM_NTASKS_PER_SOCKET", "ntasks-per-socket"},
    {"SLURM_PROFILE", "profile"},
    {"SLURM_THREADS_PER_CORE", "threads-per-core"},
    {"SLURM_EXPORT_ENV", "export"},
};

/* An MPI program that found those of another step would try to join that one. */
static bool is_of_a_rank(const char *entry)
{
    return g_str_has_prefix(entry, "PMI_") ||
           (g_str_has_prefix(entry, "PMIX_") && !g_str_has_prefix(entry, "PMIX_MCA_"));
}

static GStrv without_ranks(const char *const *environment)
{
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (; *environment; environment++)
        if (!is_of_a_rank(*environment))
            g_strv_builder_add(kept, *environment);
    return g_strv_builder_end(kept);
}

static GStrv with_output(GStrv environment, const char *name, const char *value)
{
    int64_t size_mib = 0;
    bool is_size = g_str_has_prefix(name, "SLURM_MEM") && size_parse(value, &size_mib, NULL);
    g_autofree char *text = is_size ? g_strdup_printf("%" PRId64, size_mib) : g_strdup(value);
    return g_environ_setenv(environment, name, text, TRUE);
}

void submit_options_export_variables(const struct submit_options *options,
                                     struct submission *submission)
{
    bool is_from_a_job = g_environ_getenv((char **)submission->environment, "SLURM_JOB_ID") != NULL;
    g_auto(GStrv) environment = is_from_a_job ? without_ranks(submission->environment) : NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(outputs); i++) {
        const char *value = options_value_named(options, outputs[i][1]);
        if (value && !environment)
            environment = g_strdupv((char **)submission->environment);
        if (value)
            environment = with_output(environment, outputs[i][0], value);
        else if (is_from_a_job && options->variables != FOR_STEP)
            environment = g_environ_unsetenv(environment, outputs[i][0]);
    }
    if (environment)
        submission->environment =
            submission_keep_list(submission, (const char *const *)environment);
}
