#include "report/live.h"

#include "report/sections.h"

#include <math.h>

#define REFRESH_S 15
#define BARS_MAX 16
#define ROWS_MAX 100

static double sum_of(const json_t *rows, const char *key, const char *state)
{
    double sum = 0;
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (!state || g_strcmp0(json_text_at(json_array_get(rows, i), "state"), state) == 0)
            sum += json_number_at(json_array_get(rows, i), key);
    return sum;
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
    if (!json_flag_at(status, "writable"))
        html(page, "<p><b>The scheduler cannot write its database, and starts no jobs.</b></p>");
}

static void write_queue(struct page *page, const json_t *status)
{
    static const struct column totals[] = {
        {"partition", "Partition", FIGURE_TEXT},
        {"state", "State", FIGURE_TEXT},
        {"reason", "Reason", FIGURE_TEXT, true},
        {"jobs", "Jobs"},
        {"cpus", "CPUs"},
        {"longest_wait_s", "Longest wait", FIGURE_DURATION},
        {0},
    };
    page_section(page, "queue", "Queue");
    page_table(page, "All jobs", totals, json_object_get(status, "queues"), ROWS_MAX);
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

static void write_nodes(struct page *page, const json_t *nodes)
{
    static const struct column columns[] = {
        {"name", "Node", FIGURE_TEXT},
        {"state", "State", FIGURE_TEXT},
        {"cpus_used", "CPUs in use"},
        {"cpus", "CPUs"},
        {"gpus_used", "GPUs in use", .is_optional = true},
        {"gpus", "GPUs", .is_optional = true},
        {"memory_used_mib", "MiB in use"},
        {"memory_mib", "MiB"},
        {0},
    };
    page_section(page, "nodes", "Nodes");
    g_auto(Chart) chart = {CHART_BARS, "CPUs in use", NULL, "CPUs"};
    add_gauges(&chart, nodes, "cpus_used", "cpus");
    page_chart(page, &chart);
    page_table(page, "Every node", columns, nodes, ROWS_MAX);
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
    page_chart(page, &chart);
    page_table(page, "Every elastic cap", columns, caps, ROWS_MAX);
}

char *dashboard_html(const json_t *status)
{
    struct page page = page_begin(json_text_at(json_object_get(status, "policy"), "timezone"));
    write_tiles(&page, status);
    write_queue(&page, status);
    write_nodes(&page, json_object_get(status, "nodes"));
    write_caps(&page, json_object_get(status, "limits"));
    g_autofree char *now =
        column_cell(&(struct column){"now", .kind = FIGURE_TIME}, status, page.zone);
    return page_finish(&page, "The cluster now", now, REFRESH_S);
}
