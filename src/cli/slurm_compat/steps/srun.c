#include "cli/slurm_compat/steps/job_variables.h"
#include "cli/slurm_compat/steps/lone_step.h"
#include "cli/slurm_compat/steps/mpi.h"
#include "cli/slurm_compat/steps/step_plan.h"
#include "cli/slurm_compat/steps/visit.h"
#include "cli/slurm_compat/submission.h"
#include "cli/submit/sending.h"

#include <stdio.h>
#include <string.h>

static const struct slurm_option options[] = {
    {"label", 'l', NULL, "Begin each line with the task's rank"},
    {"unbuffered", 'u', NULL, "Do not wait for whole lines"},
    {"kill-on-bad-exit", 'K', "[0|1]", "End all tasks when one fails"},
    {"wait", 'W', "SECONDS", "End the other tasks so long after the first has ended"},
    {"mpi", 0, "TYPE", "pmix, pmi2, none or list; by default both of the first are served"},
    {"jobid", 0, "ID", "Run inside this job of yours"},
    {"exact", 0, NULL, "Keep to the CPUs that the step asks for"},
    {"whole", 0, NULL, "Take all of the job's CPUs"},
    {"overlap", 0, NULL, "Share CPUs and GPUs with other steps"},
    {"overcommit", 'O', NULL, "Inside a job: allow more tasks than CPUs"},
    {"immediate", 'I', "[SECONDS]", "Inside a job: fail rather than wait for other steps"},
    {"cpu-bind|cpu_bind", 0, "TYPE", "cores: each task keeps to its own CPUs; or none"},
    {"gpu-bind", 0, "TYPE", "per_task:N, single:N, map_gpu:LIST, mask_gpu:LIST or none"},
    {"distribution", 'm', "TYPE", "Deal tasks to nodes by block or cyclic"},
    {"preserve-env", 'E', NULL, "Leave the job's counts of tasks and nodes in the environment"},
    /* One Ctrl-C always ends it. */
    {"disable-status", 'X'},
    {"quit-on-interrupt"},
    {"mete-visit", 0, "TOKEN"},
    {0},
};

static int list_mpi_types(void)
{
    printf("MPI plugin types are...\n\tnone\n\tpmi2\n%s",
           pmix_host_is_installed() ? "\tpmix\n" : "");
    return 0;
}

static int run_alone(const struct slurm_line *line, const struct submit_options *given,
                     struct submission *submission)
{
    g_autoptr(GError) error = NULL;
    struct step step = {0};
    bool is_valid = step_read_options(line, given, &step, &error);
    binding_release(&step.binding);
    if (!is_valid)
        return slurm_fail(error);
    if (line_value(line, "immediate"))
        return slurm_error("--immediate is supported only inside a job");
    int status = submit_option(given, OPTION_PTY)
                     ? submit_and_follow(given, submission, false, &error)
                     : lone_step_run(submission, line->words, &error);
    return error ? slurm_error("Unable to allocate resources: %s", error->message) : status;
}

static int run_in_other_job(const struct slurm_line *line, const char *job)
{
    g_autoptr(GError) error = NULL;
    int status = visit_job(job, line->words, line_value(line, "pty") != NULL, &error);
    return error ? slurm_error("Unable to create step for job %s: %s", job, error->message)
                 : status;
}

static int run(const struct slurm_line *line)
{
    /* A job has several names, so one that has been entered is not compared by them. */
    static bool has_entered;
    if (line_value(line, "mete-visit") && !has_entered) {
        has_entered = true;
        return visit_answer(line_value(line, "mete-visit"), &slurm_srun);
    }
    if (g_strcmp0(line_value(line, "mpi"), "list") == 0)
        return list_mpi_types();
    if (!line->operands[0])
        return slurm_error("No command given to execute.");
    const char *job = line_value(line, "jobid");
    bool is_inside = is_inside_job();
    if (job && !has_entered && !(is_inside && strcmp(job, g_getenv("METE_JOB_ID")) == 0))
        return run_in_other_job(line, job);

    g_autoptr(GError) error = NULL;
    g_autoptr(SubmitOptions) given = submit_options_new();
    g_autoptr(Submission) submission = slurm_command_job_read(
        line, options, NULL, line->operands, is_inside ? FOR_STEP : FOR_SRUN, given, &error);
    if (!submission)
        return error ? slurm_refuse(error, given) : 0;
    return is_inside ? step_plan_and_run(line, given, submission)
                     : run_alone(line, given, submission);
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
