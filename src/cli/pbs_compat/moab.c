/* Moab's showq, showstart and checkjob. They only ask the scheduler, so any back end will do. */
#include "base/text.h"
#include "cli/cells.h"
#include "cli/job_client.h"
#include "cli/output.h"
#include "cli/pbs_compat/command.h"
#include "cli/pbs_compat/terms.h"
#include "cli/slurm_compat/job_feed.h"
#include "cli/start_lines.h"
#include "model/error_code.h"
#include "model/reason.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum section {
    ACTIVE,
    ELIGIBLE,
    BLOCKED,
    SECTION_COUNT
};

static const struct {
    char letter;
    const char *name;
    const char *columns;
} sections[SECTION_COUNT] = {
    {'r', "active", "  REMAINING            STARTTIME"},
    {'i', "eligible", "    WCLIMIT            QUEUETIME"},
    {'b', "blocked", "    WCLIMIT            QUEUETIME"},
};

struct queue_text {
    GString *rows[SECTION_COUNT];
    int counts[SECTION_COUNT];
};

/* `2:04:00:00` has days. */
static struct pbs_text moab_clock(int64_t duration_s)
{
    struct pbs_text clock = {"INFINITY"};
    if (duration_s < DAY_S)
        return pbs_clock(MAX(duration_s, 0));
    if (duration_s <= DURATION_MAX_S)
        g_snprintf(clock.text, sizeof clock.text, "%" PRId64 ":%s", duration_s / DAY_S,
                   pbs_clock(duration_s % DAY_S).text);
    return clock;
}

static int64_t limit_of(const json_t *job)
{
    return json_seconds_at(job, "time_limit_s", TIME_NEVER);
}

static struct pbs_text date_of(const json_t *job, const char *key)
{
    return pbs_date(json_seconds_at(job, key, TIME_NONE), false);
}

/* Moab names no server. */
static struct pbs_id moab_id(const json_t *job)
{
    struct pbs_id id = pbs_job_id(job);
    *strchrnul(id.text, '.') = '\0';
    return id;
}

/* A job is eligible if only its turn or free resources keep it waiting. */
static enum section section_of(const json_t *job)
{
    if (strchr("RE", pbs_job_state(job)))
        return ACTIVE;
    enum reason reason = reason_named(json_text_at(job, "reason"));
    bool is_in_line = reason <= REASON_NODES_UNAVAILABLE || reason == REASON_SOFT_LIMIT ||
                      reason == REASON_LICENSES || reason == REASON_RESERVATION ||
                      reason == REASON_STARTING || reason == REASON_WOULD_START;
    return is_in_line && !json_flag_at(job, "held") ? ELIGIBLE : BLOCKED;
}

static const char *moab_state(const json_t *job)
{
    switch (pbs_job_state(job)) {
    case 'R':
        return "Running";
    case 'E':
        return "Canceling";
    case 'H':
        return json_flag_at(job, "held") ? "UserHold" : "Hold";
    case 'F':
    case 'X':
        return text_list_has("COMPLETED,FAILED", json_text_at(job, "state")) ? "Completed"
                                                                             : "Removed";
    default:
        return "Idle";
    }
}

static void add_rows(void *context, json_t *jobs)
{
    struct queue_text *queue = context;
    size_t i = 0;
    json_t *job = NULL;
    json_array_foreach (jobs, i, job) {
        enum section section = section_of(job);
        queue->counts[section]++;
        g_string_append_printf(queue->rows[section], "%-18s %-12s %9s %5" PRId64 " %11s  %s\n",
                               moab_id(job).text, pbs_word(json_text_at(job, "user"), 12).text,
                               moab_state(job), json_integer_at(job, "cpus"),
                               moab_clock(limit_of(job) - json_integer_at(job, "runtime_s")).text,
                               date_of(job, section == ACTIVE ? "start" : "submit").text);
    }
}

static void print_use(const json_t *nodes)
{
    int64_t cpus = 0;
    int64_t used = 0;
    size_t active = 0;
    size_t count = json_array_size(nodes);
    for (size_t i = 0; i < count; i++) {
        const json_t *node = json_array_get(nodes, i);
        cpus += json_integer_at(node, "cpus");
        used += json_integer_at(node, "cpus_used");
        active += json_integer_at(node, "cpus_used") > 0;
    }
    printf("%12" PRId64 " of %" PRId64 " processors in use by local jobs (%.2f%%)\n", used, cpus,
           100.0 * (double)used / (double)MAX(cpus, 1));
    printf("%25zu of %zu nodes active      (%.2f%%)", active, count,
           100.0 * (double)active / (double)MAX(count, 1));
}

static void print_queue(const struct pbs_line *line, const struct queue_text *queue,
                        const json_t *nodes)
{
    int total = 0;
    for (enum section i = 0; i < SECTION_COUNT; i++) {
        if (line_has(line, "rib") && !line->values[(unsigned char)sections[i].letter])
            continue;
        printf("\n%s jobs%.*s\n", sections[i].name, 30 - (int)strlen(sections[i].name),
               "------------------------------");
        printf("JOBID              USERNAME         STATE PROCS %s\n\n%s\n", sections[i].columns,
               queue->rows[i]->str);
        printf("%d %s job%s", queue->counts[i], sections[i].name, queue->counts[i] == 1 ? "" : "s");
        if (i == ACTIVE)
            print_use(nodes);
        putchar('\n');
        total += queue->counts[i];
    }
    printf("\nTotal job%s:  %d\n\n", total == 1 ? "" : "s", total);
}

static bool add_condition(json_t *query, const char *condition)
{
    static const char *const keys[][2] = {
        {"user=", "user"}, {"acct=", "account"}, {"class=", "partition"}};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (g_str_has_prefix(condition, keys[i][0]))
            return json_object_set_new(query, keys[i][1],
                                       json_text(condition + strlen(keys[i][0]))) == 0;
    return false;
}

static int run_showq(const struct pbs_line *line)
{
    g_autoptr(Json) query = json_pack("{so}", "user", json_text(line->values['u']));
    if (line->operands[0] || (line->values['w'] && !add_condition(query, line->values['w'])))
        return pbs_error(ERROR_USAGE,
                         "choose jobs with -u USER, or -w user=NAME, acct=NAME or class=NAME");
    g_autoptr(GString) active = g_string_new(NULL);
    g_autoptr(GString) eligible = g_string_new(NULL);
    g_autoptr(GString) blocked = g_string_new(NULL);
    struct queue_text queue = {{active, eligible, blocked}};
    g_autoptr(GError) error = NULL;
    g_autoptr(Json) nodes = client_call(NULL, "nodes", NULL, &error);
    if (!nodes ||
        !job_feed_read(&(struct job_feed){query, TIME_NEVER, .take = add_rows, &queue}, &error))
        return pbs_fail(error);
    print_queue(line, &queue, nodes);
    return 0;
}

/* Gives `print` the answers of `show` and `why` for each id. For an array they are of its first
 * waiting task. */
static int for_each_job(const struct pbs_line *line,
                        int (*print)(const json_t *job, const json_t *why))
{
    int status = line->operands[0] ? 0 : pbs_error(ERROR_USAGE, "name at least one job");
    for (char **id = line->operands; *id; id++) {
        g_autofree char *label = pbs_id_parse(*id, true);
        g_autoptr(GError) error = NULL;
        jobs_allow_for_slurm(NULL, (const char *[]){label, NULL});
        g_autoptr(Json) why = label ? client_call(NULL, "why", job_argument(label), &error) : NULL;
        g_autoptr(Json) job =
            why ? client_call(NULL, "show", job_argument(json_text_at(why, "label")), &error)
                : NULL;
        int own_status = 0;
        if (job)
            own_status = print(job, why);
        else if (!error || error_is(error, CODE_NO_SUCH_JOB))
            own_status = pbs_error(ERROR_FAILED, "invalid job specified: %s", *id);
        else
            own_status = pbs_fail(error);
        status = MAX(status, own_status);
    }
    return status;
}

static void print_moment(const char *what, int64_t time_s, int64_t now_s)
{
    printf("Estimated Rsv based %-13s %s%s on %s\n", what, time_s < now_s ? "-" : "",
           moab_clock(ABS(time_s - now_s)).text, pbs_date(time_s, false).text);
}

static int print_start(const json_t *job, const json_t *why)
{
    if (strchr("FX", pbs_job_state(job)))
        return pbs_error(ERROR_FAILED, "job %s has ended", moab_id(job).text);
    int64_t start_s =
        json_seconds_at(job, "start", json_seconds_at(why, "estimated_start", TIME_NONE));
    if (start_s == TIME_NONE)
        return pbs_error(ERROR_FAILED, "cannot determine start time for job %s (%s); see checkjob",
                         moab_id(job).text, text_field(why, "reason"));
    int64_t cpus = json_integer_at(job, "cpus");
    printf("job %s requires %" PRId64 " proc%s for %s\n\n", moab_id(job).text, cpus,
           cpus == 1 ? "" : "s", moab_clock(limit_of(job)).text);
    print_moment("start in", start_s, json_integer_at(why, "now"));
    if (limit_of(job) < TIME_NEVER)
        print_moment("completion in", start_s + limit_of(job), json_integer_at(why, "now"));
    putchar('\n');
    print_line("Best Partition: %s", text_field(job, "partition"));
    return 0;
}

static int print_check(const json_t *job, const json_t *why)
{
    printf("job %s\n\n", moab_id(job).text);
    print_line("AName: %s", text_field(job, "name"));
    print_line("State: %s", moab_state(job));
    if (json_is_integer(json_object_get(job, "exit_code")))
        print_line("Completion Code: %" PRId64 "  Time: %s", json_integer_at(job, "exit_code"),
                   date_of(job, "end").text);
    print_line("Creds:  user:%s  account:%s  class:%s  qos:%s", text_field(job, "user"),
               text_field(job, "account"), text_field(job, "partition"), text_field(job, "qos"));
    print_line("WallTime:   %s of %s", moab_clock(json_integer_at(job, "runtime_s")).text,
               moab_clock(limit_of(job)).text);
    print_line("SubmitTime: %s", date_of(job, "submit").text);
    if (json_integer_at(job, "start"))
        print_line("StartTime:  %s", date_of(job, "start").text);
    print_line("Total Requested Tasks: %" PRId64, json_integer_at(job, "cpus"));
    print_line("Dedicated Resources: PROCS: %" PRId64 "  MEM: %s  GPUS: %" PRId64,
               json_integer_at(job, "cpus"), size_field(job, "memory_mib").text,
               json_integer_at(job, "gpus"));
    if (json_text_at(job, "node_list"))
        print_line("Allocated Nodes: %s", json_text_at(job, "node_list"));
    print_line("StartCount: %" PRId64, json_integer_at(job, "run_count"));
    bool waits = strchr("QHW", pbs_job_state(job)) != NULL;
    if (waits)
        print_line("StartPriority: %.0f", json_number_at(job, "priority"));
    g_auto(GStrv) lines = g_strsplit(text_field(why, "explanation"), "\n", -1);
    for (char **each = lines; *each; each++)
        if (**each)
            print_line("NOTE:  %s", *each);
    if (waits)
        print_start_estimate("NOTE:  ", why);
    print_advice("NOTE:  ", why);
    putchar('\n');
    return 0;
}

static int run_showstart(const struct pbs_line *line)
{
    return for_each_job(line, print_start);
}

static int run_checkjob(const struct pbs_line *line)
{
    return for_each_job(line, print_check);
}

static const struct pbs_option showq_options[] = {
    {'r', NULL, "Only active jobs"},
    {'i', NULL, "Only eligible jobs"},
    {'b', NULL, "Only blocked jobs"},
    {'u', "USER", "Only jobs of this user"},
    {'w', "KEY=NAME", "Only jobs of this user, acct or class"},
    {0},
};
static const struct pbs_option checkjob_options[] = {{'v', NULL, "The same: nothing is left out"},
                                                     {0}};

const struct pbs_command pbs_showq = {
    .name = "showq",
    .operands = "",
    .summary = "List active, eligible and blocked jobs",
    .example = "showq -w class=batch",
    .options = showq_options,
    .run = run_showq,
};

const struct pbs_command pbs_showstart = {
    .name = "showstart",
    .operands = "ID...",
    .summary = "Say when jobs should start and end",
    .example = "showstart 15",
    .run = run_showstart,
};

const struct pbs_command pbs_checkjob = {
    .name = "checkjob",
    .operands = "ID...",
    .summary = "Show jobs, and say why they wait",
    .example = "checkjob 15",
    .options = checkjob_options,
    .run = run_checkjob,
};
