#include "daemon/drivers/slurm/client/job.h"

#include "base/text.h"
#include "formats/jobs/values.h"
#include "formats/slurm/site.h"

#include <string.h>
#include <sys/wait.h>

static void clear_item(void *item)
{
    g_free(((struct gres_item *)item)->name);
}

/* `gpu`, `gpu:2` or `gpu:a100=2`. Returns whether jobs use it up. */
static bool read_gres(const char *text, struct gres_item *item)
{
    g_auto(GStrv) parts = g_strsplit_set(text, ":=", -1);
    GString *name = g_string_new(parts[0]);
    bool is_used_up = true;
    *item = (struct gres_item){parts[0], 1};
    for (char **part = parts + 1; *part; part++)
        if (strcmp(*part, "no_consume") == 0)
            is_used_up = false;
        else if (part[1] || !gres_read_count(*part, item, NULL))
            g_string_append_printf(name, ":%s", *part);
    item->name = g_string_free(name, false);
    return is_used_up;
}

/* Releases begin an item in three ways. A list for each task has CPUs and licences too. */
static GArray *gres_in(const char *list, bool *has_uncounted)
{
    GArray *items = g_array_new(false, false, sizeof(struct gres_item));
    g_array_set_clear_func(items, clear_item);
    g_auto(GStrv) texts = g_strsplit(list ? list : "", ",", -1);
    for (char **next = texts; *next; next++) {
        char *text = *next;
        text[strcspn(text, "(")] = '\0';
        if (g_str_has_prefix(text, "gres:") || g_str_has_prefix(text, "gres/"))
            text += strlen("gres:");
        /* A digit begins the rest of a note such as `(IDX:0,2)`. */
        if (!g_ascii_isalpha(*text) || g_str_has_prefix(text, "license/"))
            continue;
        struct gres_item item;
        bool is_counted = read_gres(text, &item) && !gres_is_of(item.name, "mps") &&
                          !gres_is_of(item.name, "shard");
        *has_uncounted |= !is_counted;
        if (is_counted && item.count > 0 && !gres_is_of(item.name, "cpu"))
            g_array_append_val(items, item);
        else
            g_free(item.name);
    }
    return items;
}

struct slurm_gpus slurm_gpus_in(const char *list)
{
    struct slurm_gpus gpus = {0};
    if (!list)
        return gpus;
    g_autoptr(GArray) items = gres_in(list, &(bool){false});
    gres_foreach (item, items) {
        if (!gres_is_of(item->name, RESOURCE_GPU_NAME))
            continue;
        if (gres_type(item->name))
            g_strlcpy(gpus.type, gres_type(item->name), sizeof gpus.type);
        gpus.count = (int32_t)MIN(gpus.count + MIN(item->count, INT32_MAX), INT32_MAX / 2);
    }
    return gpus;
}

GArray *slurm_other_gres_in(const char *list, bool *has_uncounted)
{
    GArray *items = gres_in(list, has_uncounted);
    for (unsigned i = items->len; i-- > 0;)
        if (gres_is_of(g_array_index(items, struct gres_item, i).name, RESOURCE_GPU_NAME))
            g_array_remove_index(items, i);
    return items;
}

void slurm_job_set_ids(struct external_job *job, int64_t number, int64_t array_id, const char *task)
{
    job->id = job->number = number;
    if (!task)
        return;
    job->array_id = array_id;
    job->task = (int32_t)slurm_number(task);
    job->id = job_id_of_task(array_id, job->task);
}

void slurm_job_set_state(struct external_job *job, const char *state)
{
    job->outcome = JOB_PENDING;
    if (!state || (strcmp(state, "EXPEDITING") != 0 && !value_state(state, &job->outcome, NULL))) {
        job->outcome = JOB_PENDING;
        job->phase = PHASE_UNKNOWN;
    } else if (job->outcome == JOB_PENDING || strcmp(state, "SPECIAL_EXIT") == 0) {
        job->phase = PHASE_WAITS;
    } else if (text_list_has("COMPLETING,STAGE_OUT,RESIZING", state)) {
        job->phase = PHASE_LEAVES;
    } else {
        job->phase = job->outcome == JOB_RUNNING ? PHASE_RUNS : PHASE_HAS_ENDED;
    }
}

bool slurm_job_set_exit(struct external_job *job, const char *status)
{
    if (!status)
        return true;
    if (status[strspn(status, "-0123456789:")])
        return false;
    const char *colon = strchr(status, ':');
    int number = (int)slurm_number(status);
    if (colon) {
        job->exit_code = number;
        job->signal = (int32_t)(slurm_number(colon + 1) & UINT8_MAX);
    } else {
        job->exit_code = WIFEXITED(number) ? WEXITSTATUS(number) : 0;
        job->signal = WIFSIGNALED(number) ? WTERMSIG(number) : 0;
    }
    return true;
}

int64_t slurm_job_total(const struct external_job *job, const char *resource)
{
    g_autofree char *value = slurm_item(job->totals, ',', resource);
    int32_t count = 0;
    if (strcmp(resource, "mem") == 0)
        return slurm_size_mib(value);
    return value && value_count(value, &count, NULL) ? count : 0;
}

int32_t slurm_gate_count_in(const char *licenses)
{
    for (const char *item = licenses; item && *item; item += strspn(item, ",;")) {
        size_t length = strcspn(item, ",;:*=");
        if (length == strlen(GATE_LICENSE) && g_str_has_prefix(item, GATE_LICENSE)) {
            int64_t count =
                item[length] && strchr(":*=", item[length]) ? slurm_number(item + length + 1) : 1;
            return (int32_t)CLAMP(count, 0, INT32_MAX);
        }
        item += strcspn(item, ",;");
    }
    return 0;
}

void slurm_job_set_held(struct external_job *job)
{
    if (job->node_list)
        job->held = (struct holding){slurm_job_total(job, "cpu"), slurm_job_total(job, "mem"),
                                     slurm_job_total(job, "gres/gpu")};
}
