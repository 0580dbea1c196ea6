#include "base/text.h"
#include "cli/slurm_compat/job_feed.h"
#include "cli/slurm_compat/step_rows.h"
#include "formats/submit_values.h"
#include "os/process.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

/* The low byte of Slurm's error number. */
#define EXIT_DENIED 210

static bool has_filter(const struct slurm_line *line)
{
    static const char *const filters[] = {"user", "me",  "account", "partition",
                                          "name", "qos", "state"};
    bool found = false;
    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++)
        found |= line_value(line, filters[i]) != NULL;
    return found;
}

struct selection {
    const char *states;
    const char *qos;
    json_t *labels;
};

static void take_jobs(void *context, json_t *jobs)
{
    const struct selection *selection = context;
    rows_keep(jobs, "state", selection->states);
    rows_keep(jobs, "qos", selection->qos);
    for (size_t i = 0; i < json_array_size(jobs); i++)
        json_array_append(selection->labels, json_object_get(json_array_get(jobs, i), "label"));
}

/* A filter that names neither jobs nor users takes only one's own jobs, unless one is root. */
static json_t *filtered_ids(const struct slurm_line *line, json_t *query, GError **error)
{
    g_autofree char *states = line_list(line, "state");
    g_autofree char *qos = line_list(line, "qos");
    if (!line->operands[0] && !line_value(line, "user") && getuid() != 0)
        row_put(query, "mine", json_true());
    if (!states_normalize(&states, error))
        return NULL;
    g_autoptr(Json) labels = json_array();
    struct selection selection = {
        line_value(line, "signal") && !states ? "RUNNING,SUSPENDED" : states, qos, labels};
    if (!job_feed_read(&(struct job_feed){query, TIME_NEVER, false, take_jobs, &selection}, error))
        return NULL;
    /* The queue lists running jobs first, and their ends must not let the others start. */
    json_t *ids = json_array();
    for (size_t i = json_array_size(labels); i-- > 0;)
        json_array_append(ids, json_array_get(labels, i));
    return ids;
}

static json_t *select_ids(const struct slurm_line *line, GError **error)
{
    g_autoptr(Json) query = job_query_new(line);
    for (char **operand = line->operands; *operand; operand++) {
        if (!job_query_add_ids(query, *operand, error)) {
            g_prefix_error(error, "Invalid job id ");
            return NULL;
        }
    }
    /* An empty variable in a script must not widen a filter to every job. */
    bool names_none = json_array_size(json_object_get(query, "jobs")) == 0;
    bool is_blank = names_none && (line->operands[0] || !has_filter(line));
    for (unsigned i = 0; i < line->given->len; i++)
        is_blank |= g_strcmp0(g_array_index(line->given, struct given_option, i).value, "") == 0;
    if (is_blank) {
        (void)failure(error, "No job identification provided");
        return NULL;
    }
    return has_filter(line) ? filtered_ids(line, query, error)
                            : json_incref(json_object_get(query, "jobs"));
}

static int deliver(const struct slurm_line *line, const json_t *ids, int32_t signal,
                   bool shell_only)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Json) problems = jobs_request_change(
        signal ? "signal" : "cancel", ids,
        json_pack("{si sb}", "signal", signal, "shell_only", shell_only), &error);
    int status = problems ? 0 : slurm_fail(error);
    size_t i = 0;
    json_t *problem = NULL;
    json_array_foreach (problems, i, problem) {
        const char *cause = json_text_at(problem, "cause");
        bool is_moot = text_list_has("unknown,ended", cause);
        if (!is_moot || line_value(line, "verbose"))
            slurm_error("Kill job error on job id %s: %s", json_text_at(problem, "job"),
                        problem_text(problem));
        if (!is_moot)
            status = strcmp(cause, "denied") == 0 ? EXIT_DENIED : ERROR_FAILED;
    }
    return status;
}

/* A step's tasks are below its srun, which tells of their end. */
static int signal_step(const char *id, int32_t signal)
{
    g_auto(GStrv) parts = g_strsplit(id, ".", 2);
    g_autoptr(GError) error = NULL;
    int64_t number = 0;
    if (!text_to_integer(parts[1], 0, INT32_MAX, &number, NULL))
        return slurm_error("Invalid job id %s; a step is named by its number", id);
    g_autoptr(Json) steps = steps_fetch(parts[0], 0, &error);
    const json_t *step = json_array_get(steps, (size_t)number);
    pid_t srun = (pid_t)json_integer_at(step, "pid");
    if (!step)
        return slurm_error("Kill job error on job step id %s: %s", id,
                           error ? error->message : "Invalid job id specified");
    if (value_at(step, "end") || !process_is_alive(srun, json_integer_at(step, "start_ticks")))
        return 0;
    if (kill(srun, 0) != 0) {
        slurm_error("Kill job error on job step id %s: Access/permission denied", id);
        return EXIT_DENIED;
    }
    g_autoptr(GArray) tasks = process_descendants(srun);
    processes_signal(tasks, signal ? signal : SIGKILL);
    return 0;
}

/* -1 if the operands name none. */
static int signal_steps(const struct slurm_line *line, int32_t signal)
{
    g_autofree char *all = g_strjoinv(",", line->operands);
    if (!strchr(all, '.'))
        return -1;
    g_auto(GStrv) ids = g_strsplit(all, ",", -1);
    for (char **id = ids; *id; id++)
        if (!strchr(*id, '.') || has_filter(line))
            return slurm_error("name steps apart from whole jobs and from filters");
    int status = 0;
    for (char **id = ids; *id; id++) {
        int own = signal_step(*id, signal);
        status = MAX(status, own);
    }
    return status;
}

static int run(const struct slurm_line *line)
{
    const char *signal_name = line_value(line, "signal");
    int32_t signal = 0;
    if (signal_name && !signal_parse(signal_name, &signal, NULL)) {
        slurm_say("Unknown job signal: %s", signal_name);
        return ERROR_FAILED;
    }
    int of_steps = signal_steps(line, signal);
    if (of_steps >= 0)
        return of_steps;
    g_autoptr(GError) error = NULL;
    g_autoptr(Json) ids = select_ids(line, &error);
    if (!ids)
        return slurm_fail(error);
    bool to_shell = line_value(line, "batch") || line_value(line, "full");
    if (signal == SIGKILL && !line_value(line, "batch"))
        signal = 0;
    for (size_t i = 0; line_value(line, "verbose") && i < json_array_size(ids); i++)
        slurm_say("scancel: %s job %s", signal ? "Signalling" : "Terminating",
                  json_string_value(json_array_get(ids, i)));
    int status = deliver(line, ids, signal, to_shell);
    return status == 0 && signal && line_value(line, "full") ? deliver(line, ids, signal, false)
                                                             : status;
}

static const struct slurm_option options[] = {
    {"user", 'u', "NAME", "Only jobs of this user"},
    {"me", 0, NULL, "Only your own jobs"},
    {"account", 'A', "NAME", "Only jobs of this account"},
    {"partition", 'p', "NAME", "Only jobs in this partition"},
    {"qos", 'q', "NAME", "Only jobs with this QOS"},
    {"name|jobname", 'n', "NAME", "Only jobs with this name"},
    {"state|states", 't', "STATE", "Only PENDING or RUNNING jobs"},
    {"signal", 's', "SIGNAL", "Only send this signal, to all but the batch shell"},
    {"batch", 'b', NULL, "Send it to the batch shell alone"},
    {"full", 'f', NULL, "Send it to the batch shell too"},
    {"verbose", 'v', NULL, "Also tell of jobs that are unknown or have ended"},
    CLUSTERS_OPTION,
    {"quiet", 'Q'},
    {0},
};

const struct slurm_command slurm_scancel = {
    .name = "scancel",
    .operands = "[ID...]",
    .summary = "Cancel jobs, or send them a signal",
    .example = "scancel --me --state PENDING",
    .options = options,
    .run = run,
};
