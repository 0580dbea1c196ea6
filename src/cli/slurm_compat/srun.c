#include "base/hostlist.h"
#include "base/text.h"
#include "cli/job_client.h"
#include "cli/slurm_compat/command.h"
#include "cli/slurm_compat/lone_step.h"
#include "cli/slurm_compat/step.h"
#include "cli/slurm_compat/submission.h"
#include "cli/submit/sending.h"
#include "model/gres.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define TASKS_MAX 10000

static const struct slurm_option options[] = {
    {"label", 'l', NULL, "Begin each line with the task's rank"},
    {"unbuffered", 'u', NULL, "Do not wait for whole lines"},
    {"kill-on-bad-exit", 'K', "[0|1]", "End all tasks when one fails"},
    {"overcommit", 'O', NULL, "Inside a job: allow more tasks than CPUs"},
    {"mpi", 0, "TYPE", "Only `none`"},
    {"wait", 'W', "SECONDS"},
    {"cpu_bind", 0, "TYPE"},
    {"exact"},
    {"overlap"},
    {"whole"},
    {"preserve-env", 'E'},
    {0},
};

static bool is_own_option(const char *name)
{
    const struct slurm_option *option = options;
    while (option->names && strcmp(option->names, name) != 0)
        option++;
    return option->names != NULL;
}

static bool check_line(const struct slurm_line *line, GError **error)
{
    static const char *const refused[] = {"array", "wrap", "parsable", "test-only", "state"};
    const char *mpi = line_value(line, "mpi");
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        if (line_value(line, refused[i]))
            return failure(error, "--%s is not supported by srun", refused[i]);
    if (line_value(line, "wait") && strcmp(line_value(line, "wait"), "0") != 0)
        return failure(error, "--wait is not supported; --kill-on-bad-exit is");
    if (mpi && strcmp(mpi, "none") != 0)
        return failure(error, "--mpi=%s is not supported; start MPI programs with mpirun", mpi);
    return line->operands[0] || failure(error, "No command given to execute.");
}

/* The command line as `mete submit` would take it. */
static GStrv job_words(const struct slurm_line *line)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, "srun");
    for (unsigned i = 0; i < line->given->len; i++) {
        const struct given_option *given = &g_array_index(line->given, struct given_option, i);
        g_autofree char *word =
            g_strconcat("--", given->name, given->value ? "=" : NULL, given->value, NULL);
        if (!is_own_option(given->name))
            g_strv_builder_add(words, word);
    }
    g_strv_builder_add(words, "--");
    for (char **operand = line->operands; *operand; operand++)
        g_strv_builder_add(words, *operand);
    return g_strv_builder_end(words);
}

static int64_t job_variable(const char *name, int64_t if_absent)
{
    int64_t value = 0;
    const char *text = g_getenv(name);
    return text && text_to_integer(text, 0, INT64_MAX, &value, NULL) ? value : if_absent;
}

/* Tasks can run while the scheduler is away, under a number that no other step has. */
static char *number_step(void)
{
    g_autoptr(Json) reply = client_call(NULL, "step", job_argument(g_getenv("METE_JOB_ID")), NULL);
    return g_strdup_printf("%" PRId64, reply ? json_integer_at(reply, "step") : getpid());
}

/* A step shares what its job holds, so it can name only that. */
static bool check_gres(const char *text, GError **error)
{
    g_autoptr(GArray) asked = gres_parse(text, error);
    g_autoptr(GArray) held = asked ? gres_parse(g_getenv("METE_GRES"), error) : NULL;
    if (!held)
        return false;
    gres_foreach (item, asked) {
        int64_t count = 0;
        gres_foreach (own, held)
            count += gres_is_of(own->name, item->name) ? own->count : 0;
        if (count < item->count)
            return failure(error,
                           "Invalid generic resource (gres) specification: the job has %s of `%s`",
                           gres_count_format(count).text, item->name);
    }
    return true;
}

static bool size_step(struct step *step, const struct submit_options *given, bool overcommits,
                      GError **error)
{
    const struct submission *command = step->command;
    bool names_nodes = submit_option(given, OPTION_NODES) || submit_option(given, OPTION_NODE_LIST);
    int64_t tasks = job_variable("SLURM_NTASKS", 1);
    if (names_nodes && command->request.nodes > step->node_count)
        return failure(error, "Requested node configuration is not available");
    if (names_nodes)
        step->node_count = MAX(command->request.nodes, 1);
    if (submit_option(given, OPTION_TASKS))
        tasks = command->tasks;
    else if (command->tasks_per_node)
        tasks = (int64_t)command->tasks_per_node * step->node_count;
    else if (submit_option(given, OPTION_PTY))
        tasks = 1;
    int64_t cpus = MAX(job_variable("METE_CPUS", 1), 1);
    if (tasks > (overcommits ? TASKS_MAX : cpus / MAX(command->cpus_per_task, 1)))
        return failure(error, "More processors requested than permitted");
    step->tasks = (int32_t)MAX(tasks, 1);
    step->node_count = MIN(step->node_count, step->tasks);
    return true;
}

static int run_inside_job(const struct slurm_line *line, const struct submit_options *given,
                          struct submission *command)
{
    g_autoptr(GError) error = NULL;
    const char *node_list = submit_option(given, OPTION_NODE_LIST);
    if (!node_list || !*node_list)
        node_list = g_getenv("SLURM_JOB_NODELIST");
    g_autoptr(GPtrArray) nodes =
        hostlist_expand(node_list && *node_list ? node_list : g_get_host_name(), &error);
    if (!nodes)
        return slurm_fail(error);
    const char *on_failure = line_value(line, "kill-on-bad-exit");
    struct step step = {
        .command = command,
        .label.id = job_variable("METE_JOB_ID", 0),
        .label.task.array_id = job_variable("SLURM_ARRAY_JOB_ID", 0),
        .label.task.index = (int32_t)job_variable("SLURM_ARRAY_TASK_ID", 0),
        .label.name = g_getenv("SLURM_JOB_NAME"),
        .label.user = g_getenv("SLURM_JOB_USER"),
        .nodes = (const char *const *)nodes->pdata,
        .node_count = (int32_t)nodes->len,
        .labels_lines = line_value(line, "label") != NULL,
        .is_unbuffered = line_value(line, "unbuffered") != NULL,
        .ends_on_failure = on_failure && strcmp(on_failure, "0") != 0,
    };
    if (!check_gres(command->request.gres, &error) ||
        !size_step(&step, given, line_value(line, "overcommit") != NULL, &error))
        return slurm_error("Unable to create step for job %" PRId64 ": %s", step.label.id,
                           error->message);
    g_autofree char *number = number_step();
    step.label.step = number;
    if (!command->truncate)
        command->append |= g_strcmp0(g_getenv("SLURM_OPEN_MODE"), "a") == 0;
    int status = step_run(&step, &error);
    return error ? slurm_fail(error) : status;
}

static int run(const struct slurm_line *line)
{
    g_autoptr(GError) error = NULL;
    if (!check_line(line, &error))
        return slurm_fail(error);
    g_auto(GStrv) words = job_words(line);
    g_autoptr(SubmitOptions) given = submit_options_new();
    /* SBATCH_EXPORT=NONE is meant for the batch script, not for its steps. */
    g_unsetenv("SBATCH_EXPORT");
    g_autoptr(Submission) submission = slurm_submission_read(words, given, &error);
    if (!submission)
        return error ? slurm_refuse(error, given) : 0;
    if (g_getenv("METE_JOB_ID") && g_getenv("SLURM_JOB_ID"))
        return run_inside_job(line, given, submission);
    int status = submit_option(given, OPTION_PTY)
                     ? submit_and_follow(given, submission, false, &error)
                     : lone_step_run(submission, line->words, &error);
    return error ? slurm_error("Unable to allocate resources: %s", error->message) : status;
}

const struct slurm_command slurm_srun = {
    .name = "srun",
    .operands = "COMMAND [ARG...]",
    .summary = "Run tasks inside this job, or in a new one that is joined to this terminal",
    .example = "srun -n 4 --label hostname",
    .options = options,
    .takes_job_options = true,
    .run = run,
};
