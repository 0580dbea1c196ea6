#include "report/live.h"

#include "report/reason_words.h"
#include "report/sections.h"

#include <math.h>

#define REFRESH_S 15
#define BARS_MAX 16

static double sum_of(const json_t *rows, const char *key, const char *state)
{
    double sum = 0;
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (!state || g_strcmp0(json_text_at(json_array_get(rows, i), "state"), state) == 0)
            sum += json_number_at(json_array_get(rows, i), key);
    return sum;
}

static void write_conclusion(struct page *page, const json_t *status)
{
    const json_t *nodes = json_object_get(status, "nodes");
    const json_t *queues = json_object_get(status, "queues");
    GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);
    if (!json_flag_at(status, "writable"))
        g_ptr_array_add(sentences,
                        g_strdup("The scheduler cannot write its database, and starts no jobs."));
    double waiting = sum_of(queues, "jobs", "PENDING");
    g_ptr_array_add(sentences,
                    g_strdup_printf("%s of %s CPUs are in use, and %s %s.",
                                    number_format(sum_of(nodes, "cpus_used", NULL), 0).text,
                                    number_format(sum_of(nodes, "cpus", NULL), 0).text,
                                    waiting > 0 ? number_format(waiting, 0).text : "no",
                                    waiting > 1 ? "jobs wait" : "job waits"));
    double drained = sum_of(nodes, "cpus", "drained") + sum_of(nodes, "cpus", "draining");
    if (drained > 0)
        g_ptr_array_add(sentences, g_strdup_printf("Drained nodes have %s of the CPUs.",
                                                   number_format(drained, 0).text));
    page_conclusion(page, sentences);
}

static void write_tiles(struct page *page, const json_t *status)
{
    const json_t *nodes = json_object_get(status, "nodes");
    const json_t *queues = json_object_get(status, "queues");
    html(page, "<div class=\"tiles\">");
    page_tile(page, "Jobs running", sum_of(queues, "jobs", "RUNNING"), FIGURE_NUMBER);
    page_tile(page, "Jobs waiting", sum_of(queues, "jobs", "PENDING"), FIGURE_NUMBER);
    page_tile(page, "CPUs in use", sum_of(nodes, "cpus_used", NULL) / sum_of(nodes, "cpus", NULL),
              FIGURE_FRACTION);
    page_tile(page, "GPUs in use", sum_of(nodes, "gpus_used", NULL) / sum_of(nodes, "gpus", NULL),
              FIGURE_FRACTION);
    page_tile(page, "Nodes", (double)json_array_size(nodes), FIGURE_NUMBER);
    html(page, "</div>");
}

static void write_queue(struct page *page, const json_t *status)
{
    static const struct column totals[] = {
        {"doing", "State, or why they wait", FIGURE_TEXT},
        {"jobs", "Jobs"},
        {"partition", "Partition", FIGURE_TEXT},
        {"cpus", "CPUs"},
        {"longest_wait_s", "Longest wait", FIGURE_DURATION},
        {0},
    };
    g_autoptr(Json) rows = json_deep_copy(json_object_get(status, "queues"));
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        const char *words = reason_words(reason_named(json_text_at(row, "reason")));
        json_put_text(row, "doing", words ? words : "Running");
    }
    page_section(page, "queue", "Queue");
    page_table(page, "All jobs", totals, rows, SIZE_MAX);
}

/* A bar for each row that is `whole` long, and filled up to `part`. */
static void add_gauges(struct chart *chart, const json_t *rows, const char *part, const char *whole)
{
    chart_allocate(chart, MIN(json_array_size(rows), BARS_MAX));
    double *used = chart_add_series(chart, "In use", COLOUR_BLUE);
    double *left = chart_add_series(chart, "Free", COLOUR_FAINT);
    for (size_t i = 0; i < chart->count; i++) {
        const json_t *row = json_array_get(rows, i);
        used[i] = json_number_at(row, part);
        left[i] = fmax(0, json_number_at(row, whole) - used[i]);
        g_autofree char *detail =
            g_strdup_printf("%s of %s", figure_at(row, part, FIGURE_NUMBER).text,
                            figure_at(row, whole, FIGURE_NUMBER).text);
        chart_name_point(chart, i, row_name(row), detail);
    }
}

/* A node of several partitions counts in each. */
static json_t *cpus_by_partition(const json_t *nodes)
{
    g_autoptr(Json) by_name = json_object();
    json_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        const json_t *partitions = json_object_get(node, "partitions");
        for (size_t j = 0; j < json_array_size(partitions); j++) {
            const char *name = json_string_value(json_array_get(partitions, j));
            if (!json_object_get(by_name, name)) {
                json_object_set_new(by_name, name, json_pack("{ss}", "name", name));
                json_array_append(rows, json_object_get(by_name, name));
            }
            json_t *row = json_object_get(by_name, name);
            for (const char *const *key = (const char *[]){"cpus", "cpus_used", NULL}; *key; key++)
                json_put_count(row, *key, json_integer_at(row, *key) + json_integer_at(node, *key));
        }
    }
    return rows;
}

static void write_gauges(struct page *page, const struct chart *chart, const json_t *rows)
{
    page_chart(page, chart);
    if (chart->count < json_array_size(rows))
        page_note(page, "The chart has the first %zu of %zu.", chart->count, json_array_size(rows));
}

static void write_nodes(struct page *page, const json_t *nodes)
{
    static const struct column columns[] = {
        {"name", "Node", FIGURE_TEXT},
        {"state", "State", FIGURE_TEXT},
        {"cpus_used", "CPUs in use"},
        {"cpus", "CPUs"},
        {"gpus_used", "GPUs in use", .is_optional = true},
        {"gpus", "GPUs", .is_optional = true},
        {"memory_used_mib", "Memory in use", FIGURE_SIZE},
        {"memory_mib", "Memory", FIGURE_SIZE},
        {0},
    };
    page_section(page, "nodes", "Nodes");
    bool are_many = json_array_size(nodes) > BARS_MAX;
    g_autoptr(Json) bars = are_many ? cpus_by_partition(nodes) : json_incref((json_t *)nodes);
    g_auto(Chart) chart = {CHART_BARS, are_many ? "CPUs in use, by partition" : "CPUs in use", NULL,
                           "CPUs"};
    add_gauges(&chart, bars, "cpus_used", "cpus");
    write_gauges(page, &chart, bars);
    page_table(page, "Every node", columns, nodes, SIZE_MAX);
}

static void write_caps(struct page *page, const json_t *limits)
{
    static const struct column columns[] = {
        {"name", "Limit", FIGURE_TEXT},
        {"measure", "Measure", FIGURE_TEXT},
        {"used", "In use"},
        {"waiting", "Waiting"},
        {"cap", "Cap"},
        {"goal", "Goal"},
        {"under_goal_s", "Under its goal", FIGURE_DURATION},
        {0},
    };
    g_autoptr(Json) caps = json_array();
    for (size_t i = 0; i < json_array_size(limits); i++)
        if (json_object_get(json_array_get(limits, i), "goal"))
            json_array_append(caps, json_array_get(limits, i));
    if (json_array_size(caps) == 0)
        return;
    page_section(page, "caps", "Elastic caps");
    g_auto(Chart) chart = {CHART_BARS, "Caps against their goals", NULL, "In each cap's measure",
                           .mark_name = "Goal"};
    add_gauges(&chart, caps, "used", "cap");
    for (size_t i = 0; i < chart.count; i++)
        chart.marks[i] = json_figure_at(json_array_get(caps, i), "goal");
    write_gauges(page, &chart, caps);
    page_table(page, "Every elastic cap", columns, caps, SIZE_MAX);
}

char *dashboard_html(const json_t *status)
{
    struct page page = page_begin(json_text_at(json_object_get(status, "policy"), "timezone"));
    write_conclusion(&page, status);
    html(&(struct page){.body = page.contents}, "<a href=\"portal\">Your jobs and accounts</a>");
    write_tiles(&page, status);
    write_queue(&page, status);
    write_nodes(&page, json_object_get(status, "nodes"));
    write_caps(&page, json_object_get(status, "limits"));
    g_autofree char *now =
        column_cell(&(struct column){"now", .kind = FIGURE_TIME}, status, page.zone);
    g_autofree char *subtitle = g_strdup_printf("The scheduler's totals at %s, %s time", now,
                                                g_time_zone_get_identifier(page.zone));
    return page_finish(&page, "The cluster now", subtitle, REFRESH_S);
}
