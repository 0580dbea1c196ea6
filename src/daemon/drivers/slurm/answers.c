/* Where clients' requests are answered otherwise than by a local scheduler. */
#include "daemon/drivers/slurm/annotations.h"
#include "daemon/drivers/slurm/waiting.h"
#include "model/error_code.h"

#include <string.h>

const char *slurm_mode_name(enum slurm_mode mode)
{
    static const char *const names[] = {"observe", "advise", "control"};
    return names[mode];
}

bool slurm_driver_allows(const struct slurm_driver *driver, const char *request, GError **error)
{
    static const struct {
        const char *request;
        const char *command;
        bool is_ours_in_control;
    } theirs[] = {
        {"submit", "sbatch"},
        {"step", "srun"},
        {"signal", "scancel --signal"},
        {"hold", "scontrol hold"},
        {"release", "scontrol release"},
        {"update", "scontrol update"},
        {"drain", "scontrol update NodeName=... State=DRAIN|RESUME"},
        {"cancel", "scancel", true},
        {"requeue", "scontrol requeue", true},
    };
    for (size_t i = 0; driver && i < G_N_ELEMENTS(theirs); i++)
        if (strcmp(request, theirs[i].request) == 0 &&
            !(theirs[i].is_ours_in_control && driver->options.mode == MODE_CONTROL))
            return failure_as(error, CODE_EXTERNAL, theirs[i].command,
                              "this scheduler's jobs and nodes are Slurm's; use Slurm's own `%s`",
                              theirs[i].command);
    return true;
}

enum reason slurm_driver_reason(const struct slurm_driver *driver, int64_t job_id,
                                enum reason reason)
{
    const struct tracked *job = driver ? tracked_find(driver, job_id) : NULL;
    struct job_progress progress;
    if (!job || !engine_job_progress(driver->scheduler->engine, job_id, &progress))
        return reason;
    bool runs = engine_job_is_running(driver->scheduler->engine, job_id);
    bool only_watches = driver->options.mode != MODE_CONTROL;
    if (job->note.refusal && (only_watches || runs))
        return REASON_WOULD_REFUSE;
    if (runs)
        return job->note.is_confirmed ? reason : REASON_STARTING;
    if (waiting_hindrance(driver, job))
        return waiting_hindrance(driver, job);
    return only_watches && annotations_would_start(driver, job) ? REASON_WOULD_START : reason;
}

void slurm_driver_explain(const struct slurm_driver *driver, int64_t job_id, json_t *json)
{
    const struct tracked *job = driver ? tracked_find(driver, job_id) : NULL;
    struct job_view view;
    if (!job || !tracked_view(driver, job, &view))
        return;
    enum reason reason =
        slurm_driver_reason(driver, job_id, reason_named(json_text_at(json, "reason")));
    g_autofree char *text = NULL;
    if (job->note.refusal || (!view.run && waiting_hindrance(driver, job)))
        text = waiting_hindrance_text(driver, job);
    else if (view.run && !job->note.is_confirmed)
        text = g_strdup("Slurm is being told to start it.");
    else if (reason == REASON_WOULD_START)
        text = g_strdup("mete would start it now, but Slurm is in control.");
    else
        text = g_strjoin("\n", json_text_at(json, "explanation"), driver->problem, NULL);
    json_put_text(json, "reason", reason_name(reason));
    json_put_text(json, "explanation", text);
}

json_t *slurm_driver_status(const struct slurm_driver *driver)
{
    if (!driver)
        return json_null();
    return json_pack("{ss so sf sI}", "mode", slurm_mode_name(driver->options.mode), "problem",
                     json_text(driver->problem), "cycle_s",
                     (double)driver->cycle_us / G_USEC_PER_SEC, "cycles",
                     (json_int_t)driver->cycles);
}

int64_t slurm_driver_next_job_id(const struct slurm_driver *driver)
{
    return driver ? driver->traits.next_job_id : 0;
}
