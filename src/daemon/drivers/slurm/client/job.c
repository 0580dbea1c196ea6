#include "daemon/drivers/slurm/client/job.h"

#include "base/text.h"
#include "formats/jobs/values.h"
#include "formats/slurm/site.h"

#include <string.h>

/* One item: `gpu`, `gpu:2` or `gpu:a100:2`, which releases of Slurm begin in three ways. */
static void add_gres(struct slurm_gpus *gpus, const char *item)
{
    if (g_str_has_prefix(item, "gres:") || g_str_has_prefix(item, "gres/"))
        item += strlen("gres:");
    g_auto(GStrv) parts = g_strsplit_set(item, ":=", -1);
    if (g_strcmp0(parts[0], "gpu") != 0) {
        gpus->has_others = true;
        return;
    }
    int64_t count = 1;
    for (char **part = parts + 1; *part; part++)
        if (!text_to_integer(*part, 0, INT32_MAX / 2, &count, NULL))
            g_strlcpy(gpus->type, *part, sizeof gpus->type);
    gpus->count = (int32_t)MIN(gpus->count + count, INT32_MAX / 2);
}

struct slurm_gpus slurm_gpus_in(const char *list)
{
    struct slurm_gpus gpus = {0};
    g_auto(GStrv) items = list ? g_strsplit(list, ",", -1) : NULL;
    for (char **item = items; item && *item; item++) {
        (*item)[strcspn(*item, "(")] = '\0';
        /* The rest of a note such as `(IDX:0,2)`. */
        if (!g_ascii_isdigit(**item))
            add_gres(&gpus, *item);
    }
    return gpus;
}

void slurm_job_set_ids(struct slurm_job *job, int64_t number, int64_t array_id, const char *task)
{
    job->id = job->number = number;
    if (!task)
        return;
    job->array_id = array_id;
    job->task = (int32_t)slurm_number(task);
    job->id = job_id_of_task(array_id, job->task);
}

void slurm_job_set_state(struct slurm_job *job, const char *state)
{
    /* A word of some later release is safest taken for a run that is under way. */
    if (!state || !value_state(state, &job->outcome, NULL))
        job->outcome = JOB_RUNNING;
    if (text_list_has("COMPLETING,STAGE_OUT,RESIZING", state ? state : ""))
        job->phase = SLURM_LEAVES;
    else if (job->outcome == JOB_PENDING || g_strcmp0(state, "SPECIAL_EXIT") == 0)
        job->phase = SLURM_WAITS;
    else
        job->phase = job->outcome == JOB_RUNNING ? SLURM_RUNS : SLURM_HAS_ENDED;
}

int64_t slurm_job_total(const struct slurm_job *job, const char *resource)
{
    g_autofree char *value = slurm_item(job->totals, ',', resource);
    int32_t count = 0;
    if (strcmp(resource, "mem") == 0)
        return slurm_size_mib(value);
    return value && value_count(value, &count, NULL) ? count : 0;
}

bool slurm_job_is_gated(const struct slurm_job *job)
{
    return text_list_has(job->licenses, GATE_LICENSE) ||
           text_list_has(job->licenses, GATE_LICENSE ":1");
}

struct slurm_jobs *slurm_jobs_new(void)
{
    struct slurm_jobs jobs = {g_array_new(false, false, sizeof(struct slurm_job)),
                              g_ptr_array_new_with_free_func((GDestroyNotify)slurm_table_free),
                              g_string_chunk_new(1024)};
    return g_memdup2(&jobs, sizeof jobs);
}

void slurm_jobs_free(struct slurm_jobs *jobs)
{
    if (!jobs)
        return;
    g_array_unref(jobs->all);
    g_ptr_array_unref(jobs->tables);
    g_string_chunk_free(jobs->texts);
    g_free(jobs);
}
