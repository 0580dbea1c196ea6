#include "report/waits.h"

#include "model/wait_cause.h"

#include <string.h>

#define CAPS_NAMED 5

const struct column cause_columns[] = {
    {"cause", "Cause of waiting", FIGURE_TEXT},
    {"share", "Share", FIGURE_FRACTION},
    {"hours", "Hours"},
    {"meaning", "Meaning", FIGURE_TEXT},
    {0},
};

static double total_s(const json_t *causes)
{
    double sum_s = 0;
    for (enum wait_cause cause = 0; cause < WAIT_CAUSE_COUNT; cause++)
        sum_s += json_number_at(causes, wait_cause_name(cause));
    return sum_s;
}

const char *cause_heading(enum wait_cause cause)
{
    static const char *const headings[WAIT_CAUSE_COUNT] = {
        "Not eligible", "Limits", "Outages",   "Reservations",  "CPUs",
        "Memory",       "GPUs",   "Node type", "Behind others", "Unexplained"};
    return headings[cause];
}

json_t *cause_rows(const json_t *causes)
{
    json_t *rows = json_array();
    for (enum wait_cause cause = 0; cause < WAIT_CAUSE_COUNT; cause++) {
        double wait_s = json_number_at(causes, wait_cause_name(cause));
        if (wait_s > 0)
            json_array_append_new(
                rows, json_pack("{ss ss sf sf ss}", "cause", wait_cause_name(cause), "heading",
                                cause_heading(cause), "share", wait_s / total_s(causes), "hours",
                                wait_s / HOUR_S, "meaning", wait_cause_meaning(cause)));
    }
    json_sort(rows, json_compare_falling, "share");
    return rows;
}

struct group_columns cause_share_columns(const char *heading)
{
    struct group_columns columns = {{
        {"name", heading, FIGURE_TEXT},
        {"jobs", "Jobs"},
        {"mean_wait_s", "Mean wait", FIGURE_DURATION},
    }};
    for (enum wait_cause cause = 0; cause < WAIT_CAUSE_COUNT; cause++)
        columns.list[3 + cause] =
            (struct column){wait_cause_name(cause), wait_cause_name(cause), FIGURE_FRACTION, true};
    return columns;
}

json_t *cause_share_rows(const json_t *groups)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(groups); i++) {
        json_t *row = json_copy(json_array_get(groups, i));
        const json_t *causes = json_object_get(row, "causes");
        for (enum wait_cause cause = 0; cause < WAIT_CAUSE_COUNT; cause++)
            json_put_figure(row, wait_cause_name(cause),
                            json_number_at(causes, wait_cause_name(cause)) / total_s(causes));
        json_array_append_new(rows, row);
    }
    return rows;
}

static struct number_text count_text(double count)
{
    return figure_format(count, FIGURE_NUMBER);
}

static void add_cluster(GPtrArray *sentences, const json_t *inferred)
{
    const json_t *kinds = json_object_get(inferred, "nodes");
    double nodes = 0;
    double cpus = 0;
    for (size_t i = 0; i < json_array_size(kinds); i++) {
        const json_t *kind = json_array_get(kinds, i);
        nodes += json_number_at(kind, "count");
        cpus += json_number_at(kind, "count") * json_number_at(kind, "cores");
    }
    if (nodes > 0)
        g_ptr_array_add(sentences,
                        g_strdup_printf("Inferred: %s node%s with %s CPUs, from where jobs ran.",
                                        count_text(nodes).text, nodes == 1 ? "" : "s",
                                        count_text(cpus).text));
    if (json_integer_at(inferred, "cpus"))
        g_ptr_array_add(sentences,
                        g_strdup_printf("Inferred: %s CPUs, from how many were in use at once.",
                                        figure_at(inferred, "cpus", FIGURE_NUMBER).text));
    size_t parts = json_array_size(json_object_get(inferred, "partitions"));
    if (parts > 0)
        g_ptr_array_add(
            sentences,
            g_strdup_printf("Inferred: partitions that divide the cluster into %zu parts.", parts));
}

static char *cap_sentence(const json_t *cap)
{
    const json_t *only = json_object_get(cap, "only");
    const char *per = json_text_at(cap, "per");
    GString *text = g_string_new(NULL);
    g_string_printf(text, "Inferred: a cap of %s: %s ", json_text_at(cap, "measure"),
                    figure_at(cap, "max", FIGURE_NUMBER).text);
    if (json_array_size(only) == 1)
        g_string_append_printf(text, "on %s %s", per, json_string_value(json_array_get(only, 0)));
    else if (json_array_size(only) > 1)
        g_string_append_printf(text, "on each of %zu %ss", json_array_size(only), per);
    else if (strcmp(per, "all") == 0)
        g_string_append(text, "on all jobs together");
    else
        g_string_append_printf(text, "on each %s", per);
    if (json_text_at(cap, "partition"))
        g_string_append_printf(text, " in partition %s", json_text_at(cap, "partition"));
    if (json_text_at(cap, "qos"))
        g_string_append_printf(text, " with QOS %s", json_text_at(cap, "qos"));
    g_string_append_printf(text, ", at which %s jobs waited with room to run.",
                           figure_at(cap, "jobs", FIGURE_NUMBER).text);
    return g_string_free(text, false);
}

static void add_outages(GPtrArray *sentences, const json_t *outages)
{
    size_t counts[2] = {0};
    double lengths_s[2] = {0};
    for (size_t i = 0; i < json_array_size(outages); i++) {
        const json_t *outage = json_array_get(outages, i);
        bool is_partial = json_integer_at(outage, "cpus") || json_text_at(outage, "nodes");
        counts[is_partial] += json_integer_at(outage, "jobs") > 0;
        if (json_integer_at(outage, "jobs") > 0)
            lengths_s[is_partial] +=
                json_number_at(outage, "end") - json_number_at(outage, "start");
    }
    for (int is_partial = 0; is_partial <= 1; is_partial++)
        if (counts[is_partial] > 0)
            g_ptr_array_add(
                sentences,
                g_strdup_printf("Inferred: %s outage%s of %s cluster, %s in all.",
                                count_text((double)counts[is_partial]).text,
                                counts[is_partial] == 1 ? "" : "s",
                                is_partial ? "a part of the" : "the whole",
                                figure_format(lengths_s[is_partial], FIGURE_DURATION).text));
}

void add_inferred_sentences(GPtrArray *sentences, const json_t *inferred)
{
    const json_t *caps = json_object_get(inferred, "caps");
    add_cluster(sentences, inferred);
    for (size_t i = 0; i < MIN(json_array_size(caps), CAPS_NAMED); i++)
        g_ptr_array_add(sentences, cap_sentence(json_array_get(caps, i)));
    if (json_array_size(caps) > CAPS_NAMED)
        g_ptr_array_add(sentences,
                        g_strdup_printf("Inferred: %zu more; `mete calibrate` lists every cap.",
                                        json_array_size(caps) - CAPS_NAMED));
    add_outages(sentences, json_object_get(inferred, "outages"));
}
