/* The forms in which qstat shows jobs. */
#include "base/text.h"
#include "cli/pbs_compat/qstat.h"
#include "cli/pbs_compat/terms.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define ALTERNATE_LETTERS "aHinrsTu"
#define RULE "----------------------------------------"

static int widened(const struct pbs_line *line, int width)
{
    return line->values['w'] ? 30 : width;
}

/* Hours and minutes. */
static struct pbs_text short_clock(int64_t duration_s)
{
    struct pbs_text clock = pbs_clock(duration_s);
    if (strchr(clock.text, ':'))
        *strrchr(clock.text, ':') = '\0';
    return clock;
}

static void append_word(GString *out, const char *text, int width)
{
    struct pbs_text word = pbs_word(text, width);
    g_string_append_printf(out, "%s%*s ", word.text, width - (int)g_utf8_strlen(word.text, -1), "");
}

/* CPU time is measured when a run ends. */
static void append_usual(GString *out, const struct pbs_line *line, const json_t *job)
{
    bool is_measured =
        json_is_number(json_object_get(job, "cpu_time_s")) && !json_object_get(job, "state_counts");
    struct pbs_text used =
        pbs_clock(is_measured ? (int64_t)json_number_at(job, "cpu_time_s") : TIME_NONE);
    g_string_append_printf(out, "%-17s ", pbs_job_id(job).text);
    append_word(out, json_text_at(job, "name"), widened(line, 16));
    append_word(out, json_text_at(job, "user"), widened(line, 16));
    g_string_append_printf(out, " %8s %c %s\n", json_integer_at(job, "run_count") ? used.text : "0",
                           pbs_job_state(job),
                           pbs_word(json_text_at(job, "partition"), widened(line, 16)).text);
}

static void append_alternate(GString *out, const struct pbs_line *line, const json_t *job)
{
    bool is_array = json_object_get(job, "state_counts") != NULL;
    int64_t memory_mib = json_integer_at(job, "memory_mib");
    g_string_append_printf(out, "%-15s ", pbs_job_id(job).text);
    append_word(out, json_text_at(job, "user"), widened(line, 8));
    append_word(out, json_text_at(job, "partition"), widened(line, 8));
    append_word(out, json_text_at(job, "name"), widened(line, 10));
    struct pbs_text last =
        line->values['T']
            ? pbs_date(json_seconds_at(job, "estimated_start", TIME_NONE), false)
            : short_clock(is_array ? TIME_NONE : json_seconds_at(job, "runtime_s", TIME_NONE));
    g_string_append_printf(out, "%6s %3" PRId64 " %3" PRId64 " %6s %5s %c %5s", "--",
                           MAX(json_integer_at(job, "nodes"), 1), json_integer_at(job, "cpus"),
                           memory_mib ? pbs_size(memory_mib).text : "--",
                           short_clock(json_seconds_at(job, "time_limit_s", TIME_NONE)).text,
                           pbs_job_state(job), last.text);
    const char *lead = line->values['1'] ? " " : "\n   ";
    const char *nodes = is_array ? NULL : json_text_at(job, "node_list");
    g_autofree char *comment = pbs_job_comment(job);
    if (line->values['n'])
        g_string_append_printf(out, "%s%s", lead, nodes ? nodes : "--");
    if (line->values['s'])
        g_string_append_printf(out, "%s%s", lead, comment);
    g_string_append_c(out, '\n');
}

static void append_full(GString *out, const struct pbs_line *line, const json_t *job)
{
    g_autoptr(Json) attributes = pbs_job_attributes(job);
    if (!line->values['F']) {
        g_string_append_printf(out, "Job Id: %s\n", pbs_job_id(job).text);
        pbs_append_attributes(out, "    ", attributes);
        g_string_append_c(out, '\n');
        return;
    }
    g_autofree char *text = json_dumps(attributes, JSON_INDENT(4) | JSON_ENSURE_ASCII);
    g_string_append_printf(out, "\n\"%s\": %s", pbs_job_id(job).text, text);
    g_string_replace(out, "\n", "\n        ", 0);
}

char *qstat_job_text(const struct pbs_line *line, const json_t *job)
{
    GString *out = g_string_new(NULL);
    if (line->values['f'])
        append_full(out, line, job);
    else
        (line_has(line, ALTERNATE_LETTERS) ? append_alternate : append_usual)(out, line, job);
    return g_string_free(out, false);
}

static void print_heading(const struct pbs_line *line)
{
    if (!line_has(line, ALTERNATE_LETTERS)) {
        int width = widened(line, 16);
        printf("%-17s %-*s %-*s  Time Use S Queue\n", "Job id", width, "Name", width, "User");
        printf("%.16s  %.*s %.*s  -------- - -----\n", RULE, width, RULE, width, RULE);
        return;
    }
    int narrow = widened(line, 8);
    int name = widened(line, 10);
    printf("\n" PBS_SERVER ":\n%*s Req'd  Req'd   %s\n", 2 * narrow + name + 33, "",
           line->values['T'] ? "Start" : "Elap");
    printf("%-15s %-*s %-*s %-*s SessID NDS TSK Memory Time  S Time\n", "Job ID", narrow,
           "Username", narrow, "Queue", name, "Jobname");
    printf("%.15s %.*s %.*s %.*s ------ --- --- ------ ----- - -----\n", RULE, narrow, RULE, narrow,
           RULE, name, RULE);
}

void qstat_print_jobs(const struct pbs_line *line, const GPtrArray *texts)
{
    bool is_json = line->values['F'] != NULL;
    if (is_json)
        printf("{\n    \"timestamp\": %lld,\n    \"pbs_server\": \"" PBS_SERVER
               "\",\n    \"Jobs\": {",
               (long long)time(NULL));
    else if (texts->len > 0 && !line->values['f'])
        print_heading(line);
    for (guint i = 0; i < texts->len; i++)
        printf("%s%s", is_json && i > 0 ? "," : "", (const char *)texts->pdata[i]);
    if (is_json)
        puts("\n    }\n}");
}
