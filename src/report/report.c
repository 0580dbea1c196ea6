#include "report/report.h"

#include "report/findings.h"
#include "report/sections.h"

#include <math.h>

#define GROUPS_CHARTED 10
#define GROUPS_LISTED 25
#define GROUPS_LISTED_ON_REQUEST 2000

static void write_tiles(struct page *page, const json_t *statistics)
{
    static const struct column tiles[] = {
        {"jobs", "Jobs"},
        {"users", "Users"},
        {"cpu_hours", "CPU-hours", .is_optional = true},
        {"gpu_hours", "GPU-hours", .is_optional = true},
        {"utilization", "Utilization", FIGURE_FRACTION},
        {"median_wait_s", "Median wait", FIGURE_DURATION},
        {"normal_fraction", "Time limits that fitted", FIGURE_FRACTION},
    };
    html(page, "<div class=\"tiles\">");
    for (const struct column *tile = tiles; tile < tiles + G_N_ELEMENTS(tiles); tile++)
        if (!tile->is_optional || json_number_at(statistics, tile->key) > 0)
            page_tile(page, tile->heading, json_figure_at(statistics, tile->key), tile->kind);
    html(page, "</div>");
}

/* Takes over the sentences. */
static void write_list(struct page *page, const char *id, const char *heading, GPtrArray *sentences)
{
    if (sentences->len)
        page_section(page, id, heading);
    page_list(page, sentences);
}

static void write_advice(struct page *page, const json_t *statistics)
{
    const json_t *advice = json_object_get(statistics, "limit_advice");
    if (json_array_size(advice) == 0)
        return;
    page_section(page, "advice", "Better limits");
    page_table(page, "The time limits to ask for", advice_columns, advice, SIZE_MAX);
    page_note(page, "A better limit is a fifth above what 95%% of such jobs needed, rounded up. If "
                    "more than 5%% hit the limit, it is half as much again as was asked for. Jobs "
                    "that failed at once are left out, and # stands for any number.");
}

static void draw_hours(struct page *page, const json_t *statistics, const json_t *rows)
{
    g_auto(Chart) chart = {CHART_BARS, "CPU-hours, by how the time limit fitted", NULL,
                           "CPU-hours"};
    bool is_judged = json_number_at(statistics, "judged_jobs") > 0;
    chart_allocate(&chart, MIN(json_array_size(rows), GROUPS_CHARTED));
    if (is_judged)
        chart_add_classes(&chart, rows, "cpu_hours");
    else
        chart.title = "CPU-hours";
    double *rest = is_judged ? chart_add_series(&chart, "Not judged", COLOUR_FAINT)
                             : chart_add_series(&chart, "CPU-hours", COLOUR_BLUE);
    for (size_t i = 0; i < chart.count; i++) {
        const json_t *row = json_array_get(rows, i);
        rest[i] = json_number_at(row, "cpu_hours");
        double share = rest[i] / json_number_at(statistics, "cpu_hours");
        chart_name_point(&chart, i, row_name(row), figure_format(share, FIGURE_FRACTION).text);
        for (size_t class = 0; is_judged && class < ACCURACY_CLASS_COUNT; class ++)
            rest[i] -= chart.series[class].values[i];
        rest[i] = rest[i] > 1e-6 ? rest[i] : NAN;
    }
    page_chart(page, &chart);
}

static void write_groups(struct page *page, const json_t *statistics, enum dimension by,
                         size_t most)
{
    static const char *const headings[] = {"Users",    "Accounts", "Partitions", "QOS",
                                           "Software", "Months",   "Years"};
    const json_t *rows = group_rows(statistics, by);
    if (json_array_size(rows) == 0)
        return;
    page_section(page, dimension_name(by), headings[by]);
    if (by < FILTER_COUNT && json_array_size(rows) > 1 &&
        json_number_at(statistics, "cpu_hours") > 0)
        draw_hours(page, statistics, rows);
    const char *currency = json_text_at(statistics, "currency");
    g_autofree char *caption = g_strdup_printf(
        "Use and waits%s%s", currency ? ", with money in " : "", currency ? currency : "");
    page_table(page, caption, all_columns(by).list, rows, most);
}

char *report_html(const json_t *statistics, unsigned dimensions)
{
    struct page page = page_begin(json_text_at(statistics, "timezone"));
    write_tiles(&page, statistics);
    write_list(&page, "findings", "Findings", findings_of(statistics));
    write_advice(&page, statistics);
    write_load(&page, statistics);
    write_accuracy(&page, statistics);
    write_lost_work(&page, statistics);
    for (enum dimension by = 0; by < DIMENSION_COUNT; by++)
        if (dimensions ? dimensions & 1U << by : is_worth_showing(statistics, by))
            write_groups(&page, statistics, by,
                         dimensions ? GROUPS_LISTED_ON_REQUEST : GROUPS_LISTED);
    write_distributions(&page, statistics);
    write_list(&page, "notes", "Notes", caveats_of(statistics));

    const json_t *filters = json_object_get(json_object_get(statistics, "options"), "filters");
    g_autofree char *title =
        json_object_get(statistics, "limit_advice")
            ? g_strdup_printf("Cluster use by %s", json_text_at(filters, "user"))
            : g_strdup("Cluster use");
    g_autofree char *scope = scope_of(statistics, page.zone);
    return page_finish(&page, title, scope, 0);
}
