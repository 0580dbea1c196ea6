#include "cli/pbs_compat/terms.h"

#include "base/size.h"
#include "base/text.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

/* PBS's exit statuses. */
#define KILLED_BY_SIGNAL 256
#define KILLED_FOR_MEMORY (-27)
#define KILLED_FOR_WALLTIME (-29)

struct pbs_text pbs_clock(int64_t duration_s)
{
    struct pbs_text clock = {"--"};
    if (duration_s > TIME_NONE && duration_s < TIME_NEVER)
        g_snprintf(clock.text, sizeof clock.text, "%02" PRId64 ":%02d:%02d", duration_s / HOUR_S,
                   (int)(duration_s / MINUTE_S % 60), (int)(duration_s % MINUTE_S));
    return clock;
}

struct pbs_text pbs_date(int64_t time_s, bool with_year)
{
    struct pbs_text date = {"--"};
    struct tm local;
    if (time_s > TIME_NONE && time_s < TIME_NEVER && localtime_r(&(time_t){time_s}, &local))
        strftime(date.text, sizeof date.text,
                 with_year ? "%a %b %e %H:%M:%S %Y" : "%a %b %e %H:%M:%S", &local);
    return date;
}

struct pbs_text pbs_size(int64_t size_mib)
{
    struct pbs_text size;
    bool is_whole = size_mib > 0 && size_mib % MIB_PER_GIB == 0;
    g_snprintf(size.text, sizeof size.text, "%" PRId64 "%s",
               is_whole ? size_mib / MIB_PER_GIB : size_mib, is_whole ? "gb" : "mb");
    return size;
}

/* Clients split these tables at blanks. */
struct pbs_text pbs_word(const char *text, int width)
{
    struct pbs_text word;
    g_autofree char *printable =
        g_strdelimit(text_printable(text && *text ? text : "--"), " ", '_');
    bool is_cut = g_utf8_strlen(printable, -1) > width;
    g_autofree char *kept =
        is_cut ? g_utf8_substring(printable, 0, width - 1) : g_strdup(printable);
    g_snprintf(word.text, sizeof word.text, "%s%s", kept, is_cut ? "*" : "");
    return word;
}

struct pbs_id pbs_job_id(const json_t *job)
{
    return pbs_id_format(json_integer_at(job, "id"), json_integer_at(job, "array_id"),
                         json_object_get(job, "state_counts") ? -1
                                                              : json_integer_at(job, "array_task"));
}

static bool says(const json_t *job, const char *key, const char *words)
{
    return json_text_at(job, key) && text_list_has(words, json_text_at(job, key));
}

static char array_state(const json_t *counts)
{
    int64_t running = json_integer_at(counts, "R") + json_integer_at(counts, "E");
    const char *waiting = "QWH";
    while (*waiting && !json_integer_at(counts, (char[]){*waiting, '\0'}))
        waiting++;
    if (!running && !*waiting)
        return 'F';
    return (char)(running || json_integer_at(counts, "X") ? 'B' : *waiting);
}

char pbs_job_state(const json_t *job)
{
    if (json_object_get(job, "state_counts"))
        return array_state(json_object_get(job, "state_counts"));
    if (says(job, "state", "RUNNING") && json_flag_at(job, "stopping"))
        return 'E';
    if (says(job, "state", "RUNNING"))
        return json_object_get(job, "suspended_since") ? 'S' : 'R';
    if (!says(job, "state", "PENDING"))
        return json_integer_at(job, "array_id") ? 'X' : 'F';
    if (json_flag_at(job, "held") || says(job, "reason", "Dependency"))
        return 'H';
    return says(job, "reason", "BeginTime") ? 'W' : 'Q';
}

static struct pbs_text date_at(const json_t *job, const char *key)
{
    return pbs_date(json_seconds_at(job, key, TIME_NONE), true);
}

char *pbs_job_comment(const json_t *job)
{
    const char *reason = json_text_at(job, "reason");
    if (json_object_get(job, "state_counts"))
        return g_strdup("Job Array");
    if (says(job, "state", "PENDING"))
        return g_strdup_printf("Not Running: %s", reason ? reason : "not yet considered");
    if (!json_text_at(job, "node_list"))
        return g_strdup_printf("Ended as %s without a run", json_text_at(job, "state"));
    bool runs = says(job, "state", "RUNNING");
    return g_strdup_printf("Job run at %s on %s%s%s", date_at(job, "start").text,
                           json_text_at(job, "node_list"), runs ? "" : " and ended as ",
                           runs ? "" : json_text_at(job, "state"));
}

/* PBS leaves out what is not set. */
static void put_text(json_t *object, const char *key, const char *text)
{
    if (text && strcmp(text, "--") != 0)
        json_put_text(object, key, text);
}

static json_t *resources_asked(const json_t *job)
{
    json_t *list = json_object();
    if (json_integer_at(job, "memory_mib"))
        put_text(list, "mem", pbs_size(json_integer_at(job, "memory_mib")).text);
    json_put_count(list, "ncpus", json_integer_at(job, "cpus"));
    if (json_integer_at(job, "gpus"))
        json_put_count(list, "ngpus", json_integer_at(job, "gpus"));
    json_put_count(list, "nodect", MAX(json_integer_at(job, "nodes"), 1));
    put_text(list, "qos", json_text_at(job, "qos"));
    put_text(list, "walltime", pbs_clock(json_seconds_at(job, "time_limit_s", TIME_NONE)).text);
    return list;
}

static json_t *resources_used(const json_t *job)
{
    json_t *list = json_object();
    if (json_is_number(json_object_get(job, "cpu_time_s"))) {
        put_text(list, "cput", pbs_clock((int64_t)json_number_at(job, "cpu_time_s")).text);
        json_object_set_new(
            list, "mem",
            json_sprintf("%.0fkb", json_number_at(job, "peak_memory_mib") * KIB_PER_MIB));
    }
    json_put_count(list, "ncpus", json_integer_at(job, "cpus"));
    put_text(list, "walltime", pbs_clock(json_integer_at(job, "runtime_s")).text);
    return list;
}

static int64_t exit_status(const json_t *job)
{
    if (says(job, "state", "TIMEOUT,OUT_OF_MEMORY"))
        return says(job, "state", "TIMEOUT") ? KILLED_FOR_WALLTIME : KILLED_FOR_MEMORY;
    int64_t signal = json_integer_at(job, "signal");
    return signal ? KILLED_BY_SIGNAL + signal : json_integer_at(job, "exit_code");
}

static void put_run(json_t *attributes, const json_t *job)
{
    if (json_integer_at(job, "array_id"))
        json_put_count(attributes, "array_index", json_integer_at(job, "array_task"));
    put_text(attributes, "Output_Path", json_text_at(job, "output"));
    put_text(attributes, "Error_Path", json_text_at(job, "error"));
    if (json_integer_at(job, "start")) {
        put_text(attributes, "stime", date_at(job, "start").text);
        put_text(attributes, "exec_host", json_text_at(job, "node_list"));
        json_object_set_new(attributes, "resources_used", resources_used(job));
    }
    if (json_integer_at(job, "estimated_start"))
        json_object_set_new(attributes, "estimated",
                            json_pack("{ss}", "start_time", date_at(job, "estimated_start").text));
    put_text(attributes, "obittime", date_at(job, "end").text);
    if (json_is_integer(json_object_get(job, "exit_code")))
        json_put_count(attributes, "Exit_status", exit_status(job));
    json_put_count(attributes, "run_count", json_integer_at(job, "run_count"));
}

static void put_array(json_t *attributes, const json_t *counts)
{
    put_text(attributes, "array", "True");
    json_object_set_new(attributes, "array_state_count",
                        json_sprintf("Queued:%" PRId64 " Running:%" PRId64 " Exiting:%" PRId64
                                     " Expired:%" PRId64,
                                     json_integer_at(counts, "Q") + json_integer_at(counts, "H") +
                                         json_integer_at(counts, "W"),
                                     json_integer_at(counts, "R"), json_integer_at(counts, "E"),
                                     json_integer_at(counts, "X")));
}

json_t *pbs_job_attributes(const json_t *job)
{
    const json_t *asked = json_object_get(job, "asked");
    g_autofree char *owner = g_strconcat(json_text_at(job, "user"), "@", g_get_host_name(), NULL);
    g_autofree char *comment = pbs_job_comment(job);
    const char state[] = {pbs_job_state(job), '\0'};
    json_t *attributes = json_object();
    put_text(attributes, "Job_Name", json_text_at(job, "name"));
    put_text(attributes, "Job_Owner", owner);
    json_put_text(attributes, "job_state", state);
    put_text(attributes, "queue", json_text_at(job, "partition"));
    put_text(attributes, "server", PBS_SERVER);
    put_text(attributes, "Account_Name", json_text_at(job, "account"));
    put_text(attributes, "ctime", date_at(job, "submit").text);
    put_text(attributes, "qtime", date_at(job, "submit").text);
    put_text(attributes, "etime", date_at(job, "eligible").text);
    put_text(attributes, "Execution_Time", date_at(asked, "begin_s").text);
    put_text(attributes, "depend", json_text_at(job, "dependency"));
    put_text(attributes, "Hold_Types", json_flag_at(job, "held") ? "u" : *state == 'H' ? "s" : "n");
    json_put_count(attributes, "Priority", -json_integer_at(asked, "nice"));
    put_text(attributes, "Rerunable", json_flag_at(asked, "no_requeue") ? "False" : "True");
    json_object_set_new(attributes, "Resource_List", resources_asked(job));
    if (json_object_get(job, "state_counts"))
        put_array(attributes, json_object_get(job, "state_counts"));
    else
        put_run(attributes, job);
    put_text(attributes, "comment", comment);
    return attributes;
}

void pbs_append_attributes(GString *out, const char *indent, const json_t *attributes)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach ((json_t *)attributes, key, value) {
        g_autofree char *name = g_strconcat(indent, key, json_is_object(value) ? "." : NULL, NULL);
        if (json_is_object(value)) {
            pbs_append_attributes(out, name, value);
            continue;
        }
        g_autofree char *text = json_is_string(value) ? text_printable(json_string_value(value))
                                                      : g_strdup_printf("%" JSON_INTEGER_FORMAT,
                                                                        json_integer_value(value));
        g_string_append_printf(out, "%s = %s\n", name, text);
    }
}
