#include "base/size.h"
#include "report/live.h"

#include "formats/csv.h"

#include <math.h>

/* One sample for each row of a list of the status that has a figure under `key`. */
struct gauge {
    const char *name;
    const char *help;
    const char *list;
    const char *key;
    const char *const *labels; /* keys of the row too */
    double scale;              /* 0: as it is */
};

static const char *const of_queue[] = {"partition", "state", "reason", NULL};
static const char *const of_node[] = {"name", NULL};
static const char *const of_limit[] = {"rule", "name", "measure", NULL};

static const struct gauge gauges[] = {
    {"jobs", "Jobs that wait or run.", "queues", "jobs", of_queue},
    {"job_cpus", "CPUs that those jobs hold or ask for.", "queues", "cpus", of_queue},
    {"longest_wait_seconds", "The age of the oldest waiting job.", "queues", "longest_wait_s",
     of_queue},
    {"node_cpus", "CPUs of a node.", "nodes", "cpus", of_node},
    {"node_cpus_allocated", "CPUs that jobs hold.", "nodes", "cpus_used", of_node},
    {"node_gpus", "GPUs of a node.", "nodes", "gpus", of_node},
    {"node_gpus_allocated", "GPUs that jobs hold.", "nodes", "gpus_used", of_node},
    {"node_memory_bytes", "Memory of a node.", "nodes", "memory_mib", of_node, BYTES_PER_MIB},
    {"node_memory_allocated_bytes", "Memory that jobs hold.", "nodes", "memory_used_mib", of_node,
     BYTES_PER_MIB},
    {"node_drained", "1 if the node takes no new jobs.", "nodes", "drained", of_node},
    {"limit_used", "What running jobs take under a limit; per user or account, the most.", "limits",
     "used", of_limit},
    {"limit_cap", "The cap of a limit, as it is now.", "limits", "cap", of_limit},
    {"limit_goal", "The goal of an elastic cap.", "limits", "goal", of_limit},
};

static void append_label(GString *out, const char *name, const char *value)
{
    g_string_append_printf(out, "%s=\"", name);
    for (; value && *value; value++) {
        if (*value == '\\' || *value == '"' || *value == '\n')
            g_string_append_c(out, '\\');
        g_string_append_c(out, *value == '\n' ? 'n' : *value);
    }
    g_string_append_c(out, '"');
}

static void append_heading(GString *out, const char *name, const char *help)
{
    g_string_append_printf(out, "# HELP mete_%s %s\n# TYPE mete_%s gauge\n", name, help, name);
}

static double figure_of(const json_t *row, const char *key)
{
    const json_t *value = json_object_get(row, key);
    return json_is_boolean(value) ? json_is_true(value) : json_figure_at(row, key);
}

static void append_sample(GString *out, const struct gauge *gauge, const json_t *row)
{
    double figure = figure_of(row, gauge->key);
    if (isnan(figure))
        return;
    g_string_append_printf(out, "mete_%s", gauge->name);
    for (const char *const *label = gauge->labels; *label; label++) {
        g_string_append_c(out, label == gauge->labels ? '{' : ',');
        append_label(out, gauge->labels == of_node ? "node" : *label, json_text_at(row, *label));
    }
    g_string_append(out, "} ");
    csv_append_number(out, gauge->scale > 0 ? figure * gauge->scale : figure);
    g_string_append_c(out, '\n');
}

/* Each name begins with the back end's. */
static void append_manager(GString *out, const json_t *policy)
{
    static const struct gauge figures[] = {
        {"up", "0 while the resource manager does not answer.", .key = "answers"},
        {"gate_open", "1 while it starts jobs by itself.", .key = "gate_open"},
        {"cycle_seconds", "The work of the last cycle.", .key = "cycle_s"},
        {"failed_starts", "Starts that were undone since the scheduler began.",
         .key = "failed_starts"},
        {"unknown_jobs", "Jobs with a value that mete does not know.", .key = "unknown_jobs"},
    };
    const char *backend = json_text_at(policy, "backend");
    const json_t *state = backend ? json_object_get(policy, backend) : NULL;
    for (size_t i = 0; json_text_at(state, "manager") && i < G_N_ELEMENTS(figures); i++) {
        g_autofree char *name = g_strjoin("_", backend, figures[i].name, NULL);
        append_heading(out, name, figures[i].help);
        g_string_append_printf(out, "mete_%s ", name);
        csv_append_number(out, figure_of(state, figures[i].key));
        g_string_append_c(out, '\n');
    }
}

char *metrics_text(const json_t *status)
{
    GString *out = g_string_new(NULL);
    append_heading(out, "store_writable", "0 while the scheduler cannot write its database.");
    g_string_append_printf(out, "mete_store_writable %d\n", json_flag_at(status, "writable"));
    append_heading(out, "near_misses", "Runs that began later than a start booked for them.");
    g_string_append_printf(out, "mete_near_misses %" JSON_INTEGER_FORMAT "\n",
                           (json_int_t)json_integer_at(status, "near_misses"));
    append_manager(out, json_object_get(status, "policy"));
    for (const struct gauge *gauge = gauges; gauge < gauges + G_N_ELEMENTS(gauges); gauge++) {
        const json_t *rows = json_object_get(status, gauge->list);
        append_heading(out, gauge->name, gauge->help);
        for (size_t i = 0; i < json_array_size(rows); i++)
            append_sample(out, gauge, json_array_get(rows, i));
    }
    return g_string_free(out, false);
}
