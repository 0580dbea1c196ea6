#include "base/size.h"
#include "cli/job_client.h"
#include "cli/slurm_compat/step_rows.h"
#include "os/process.h"
#include "os/process_use.h"

#include <inttypes.h>
#include <string.h>

#define DEFAULT_FORMAT "JobID,NTasks,AveCPU,AveRSS,MaxRSS"

static const struct field fields[] = {
    {"AveCPU", "mean_cpu_s", AS_CPU_TIME, NULL, 10},
    {"AveRSS", "mean_memory_mib", AS_MEMORY, NULL, 10},
    {"JobID", "label", AS_TEXT, NULL, -12},
    {"MaxRSS", "peak_memory_mib", AS_MEMORY, NULL, 10},
    {"MaxVMSize", NULL, AS_TEXT, NULL, 10},
    {"Nodelist", "node_list", AS_TEXT, NULL, 20},
    {"NTasks", "tasks", AS_TEXT, NULL, 8},
    {0},
};

/* The script, which has all of the job's processes, and the steps that run. NULL on error. */
static json_t *running_parts(const char *id, GError **error)
{
    g_autoptr(Json) job = client_call(NULL, "show", job_argument(id), error);
    if (job && !value_at(job, "shepherd_pid"))
        (void)failure(error, "no steps running for job %s", id);
    g_autoptr(Json) steps = *error ? NULL : steps_fetch(id, 0, error);
    if (!steps)
        return NULL;
    json_t *parts = json_pack("[{so si sO sO}]", "label", json_sprintf("%s.batch", id), "tasks", 1,
                              "pid", json_object_get(job, "shepherd_pid"), "node_list",
                              json_object_get(job, "node_list"));
    for (size_t i = 0; i < json_array_size(steps); i++) {
        json_t *step = json_array_get(steps, i);
        row_put(step, "label", json_sprintf("%s.%" PRId64, id, json_integer_at(step, "step")));
        if (!value_at(step, "end") && process_is_alive((pid_t)json_integer_at(step, "pid"),
                                                       json_integer_at(step, "start_ticks")))
            json_array_append(parts, step);
    }
    return parts;
}

static void measure(json_t *rows)
{
    g_autoptr(GArray) trees = g_array_new(false, false, sizeof(struct tree_use));
    for (size_t i = 0; i < json_array_size(rows); i++) {
        struct tree_use tree = {(pid_t)json_integer_at(json_array_get(rows, i), "pid")};
        g_array_append_val(trees, tree);
    }
    process_use_measure(trees);
    for (guint i = 0; i < trees->len; i++) {
        const struct tree_use *tree = &g_array_index(trees, struct tree_use, i);
        json_t *row = json_array_get(rows, i);
        double tasks = MAX(json_number_at(row, "tasks"), 1);
        row_put(row, "mean_cpu_s", json_real(tree->cpu_s / tasks));
        row_put(row, "mean_memory_mib", json_real((double)tree->memory_kib / KIB_PER_MIB / tasks));
        row_put(row, "peak_memory_mib", json_real((double)tree->peak_kib / KIB_PER_MIB));
    }
}

static int run(const struct slurm_line *line)
{
    g_autoptr(GError) error = NULL;
    g_auto(Layout) layout = layout_new(fields, line);
    g_autofree char *format = line_list(line, "format");
    g_autofree char *list =
        line->operands[0] ? g_strjoinv(",", line->operands) : line_list(line, "jobs");
    if (!list)
        return slurm_error("You need to give a job to stat, as in `sstat -j 15`");
    if (!layout_read_ruled(&layout, format ? format : DEFAULT_FORMAT, &error))
        return slurm_fail(error);
    g_auto(GStrv) ids = g_strsplit(list, ",", -1);
    g_autoptr(Json) rows = json_array();
    for (char **id = ids; *id; id++) {
        g_autofree char *job = g_strndup(*id, strcspn(*id, "."));
        g_autoptr(Json) parts = running_parts(job, &error);
        if (!parts)
            return slurm_fail(error);
        rows_keep(parts, "label", strchr(*id, '.') ? *id : NULL);
        json_array_extend(rows, parts);
    }
    measure(rows);
    layout_print(&layout, rows);
    return 0;
}

static const struct slurm_option options[] = {
    {"jobs", 'j', "IDS", "These jobs or steps: 15,16.0,17.batch"},
    {"allsteps", 'a', NULL, "Every step that runs, as is so unless one is named"},
    {"format|fields", 'o', "LIST", "Columns: JobID,AveCPU,AveRSS,MaxRSS,NTasks,Nodelist"},
    RULED_LAYOUT_OPTIONS,
    {"noconvert", 0, NULL, "Memory in MiB"},
    {0},
};

const struct slurm_command slurm_sstat = {
    .name = "sstat",
    .operands = "[ID...]",
    .summary = "Show what the steps of running jobs use",
    .example = "sstat -j 15 -o JobID,MaxRSS",
    .options = options,
    .run = run,
};
