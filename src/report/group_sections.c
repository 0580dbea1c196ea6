/* Use and waits by user, account and all the other dimensions, alone or crossed. */
#include "report/sections.h"

#include <math.h>

/* As many as there are colours for, with one left for all the others. */
#define SERIES_CROSSED COLOUR_GREY

/* Without the accounts that are part of another, so that nothing is drawn twice. */
static json_t *outermost_rows(const json_t *rows)
{
    json_t *outermost = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (!json_object_get(json_array_get(rows, i), "parent"))
            json_array_append(outermost, json_array_get(rows, i));
    return outermost;
}

static void draw_hours(struct page *page, struct grouping_view view, enum held held)
{
    static const char *const titles[] = {"CPU-hours", "GiB-hours of memory", "GPU-hours"};
    static const enum colour colours[] = {COLOUR_BLUE, COLOUR_PINK, COLOUR_GREEN};
    const char *key = held_keys[held].hours;
    double total = json_number_at(view.statistics, key);
    g_autoptr(Json) rows = outermost_rows(view_rows(view));
    size_t count = json_array_size(rows);
    if (total <= 0 || count < 2)
        return;
    if (!dimension_has_order(view.by))
        json_sort(rows, json_compare_falling, key);
    size_t shown = dimension_has_order(view.by) ? count : MIN(count, GROUPS_CHARTED);
    g_autofree char *title = shown < count
                                 ? g_strdup_printf("%s: the largest %zu of %s", titles[held], shown,
                                                   number_format((double)count, 0).text)
                                 : g_strdup(titles[held]);
    g_auto(Chart) chart = {CHART_BARS, title, NULL, titles[held]};
    chart_allocate(&chart, shown);
    chart_add_field(&chart, titles[held], colours[held], rows, key);
    for (size_t i = 0; i < shown; i++)
        chart_name_point(&chart, i, row_name(json_array_get(rows, i)),
                         figure_format(chart.series->values[i] / total, FIGURE_FRACTION).text);
    page_chart(page, &chart);
}

static void draw_months(struct page *page, const json_t *statistics)
{
    g_autoptr(Json) months = calendar_months(statistics, MONTHS_CHARTED);
    bool has_size = json_number_at(statistics, "utilization") > 0;
    g_auto(Chart) chart = {CHART_COLUMNS, "CPU-hours", "Month", "CPU-hours"};
    if (has_size)
        chart = (struct chart){
            CHART_LINES, "Share of the cluster held", "Month", "Share", FIGURE_FRACTION, 1};
    chart_allocate_rows(&chart, months, SIZE_MAX);
    if (has_size)
        chart_add_held(&chart, statistics, months,
                       (const char *[]){"utilization", "memory_utilization", "gpu_utilization"});
    else
        chart_add_field(&chart, "CPU-hours", COLOUR_BLUE, months, "cpu_hours");
    page_chart(page, &chart);
}

static void write_table(struct page *page, struct grouping_view view)
{
    const json_t *rows = view_rows(view);
    page_table(page, "Use and waits", all_columns(view).list, rows, ROWS_LISTED);
    if (column_has_values(&(struct column){"parent", "", FIGURE_TEXT}, rows))
        page_note(page, "An account includes those that are part of it.");
    if (dimension_is_time(view.by) || dimension_is_time(view.across))
        page_note(page, "A run's hours and cost are split between the times in which it ran. The "
                        "job and its wait count where it ended.");
    write_cause_table(page, view);
    if (view.by == BY_JOB) {
        g_autoptr(Json) measured = efficiency_rows(view);
        page_table(page, "Efficiency", efficiency_columns(view).list, measured, ROWS_LISTED);
    }
}

static void write_dimension(struct page *page, struct grouping_view view)
{
    static const char *const headings[] = {"Users",    "Accounts",   "Partitions", "QOS",
                                           "Software", "Node types", "GPU types",  "Job sizes",
                                           "Months",   "Years",      "Jobs"};
    if (json_array_size(view_rows(view)) == 0)
        return;
    page_section(page, dimension_name(view.by), headings[view.by]);
    html(page, "<div class=\"pair trio\">");
    if (view.by == BY_MONTH)
        draw_months(page, view.statistics);
    for (enum held held = 0; !dimension_is_time(view.by) && held < HELD_COUNT; held++)
        if (view.by != BY_GPU_TYPE || held == HELD_GPUS)
            draw_hours(page, view, held);
    html(page, "</div>");
    write_table(page, view);
}

/* From the name of each of the first rows to its index. */
static GHashTable *places_of(const json_t *rows, size_t count)
{
    GHashTable *places = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < count; i++)
        g_hash_table_insert(places, (char *)row_name(json_array_get(rows, i)), GSIZE_TO_POINTER(i));
    return places;
}

static size_t place_of(GHashTable *places, const json_t *row, enum dimension by)
{
    g_autoptr(Json) named = json_pack("{sO}", "name", json_object_get(row, dimension_name(by)));
    void *place = GSIZE_TO_POINTER(g_hash_table_size(places));
    g_hash_table_lookup_extended(places, row_name(named), NULL, &place);
    return GPOINTER_TO_SIZE(place);
}

/* Columns along a dimension that has an order, stacked by the other. */
static void draw_crossed(struct page *page, struct grouping_view view)
{
    bool is_along_first = !dimension_has_order(view.across) || dimension_is_time(view.by);
    enum dimension along = is_along_first ? view.by : view.across;
    enum dimension stacked = is_along_first ? view.across : view.by;
    if (!dimension_has_order(along))
        return;
    g_autoptr(Json) points = along == BY_MONTH ? calendar_months(view.statistics, MONTHS_CHARTED)
                                               : outermost_rows(group_rows(view.statistics, along));
    g_autoptr(Json) layers = outermost_rows(group_rows(view.statistics, stacked));
    size_t named = MIN(json_array_size(layers), SERIES_CROSSED);
    g_auto(Chart) chart = {CHART_COLUMNS, "CPU-hours", dimension_heading(along), "CPU-hours"};
    chart_allocate_rows(&chart, points, SIZE_MAX);
    for (size_t i = 0; i < named; i++)
        chart_add_series(&chart, row_name(json_array_get(layers, i)), (enum colour)i);
    if (named < json_array_size(layers))
        chart_add_series(&chart, "All others", COLOUR_GREY);
    g_autoptr(GHashTable) point_places = places_of(points, chart.count);
    g_autoptr(GHashTable) layer_places = places_of(layers, named);
    g_autoptr(Json) cells = outermost_rows(view_rows(view));
    for (size_t i = 0; i < json_array_size(cells); i++) {
        const json_t *cell = json_array_get(cells, i);
        size_t point = place_of(point_places, cell, along);
        double *values = chart.series[place_of(layer_places, cell, stacked)].values;
        if (point < chart.count && values)
            values[point] = fmax(0, values[point]) + json_number_at(cell, "cpu_hours");
    }
    page_chart(page, &chart);
}

static void write_crossed(struct page *page, struct grouping_view view)
{
    if (json_array_size(view_rows(view)) == 0)
        return;
    g_autofree char *heading =
        g_strdup_printf("%s × %s", dimension_heading(view.by), dimension_heading(view.across));
    page_section(page, "crossed", heading);
    draw_crossed(page, view);
    write_table(page, view);
}

void write_groups(struct page *page, const json_t *statistics, const struct query *query)
{
    if (query->is_crossed)
        write_crossed(page,
                      (struct grouping_view){statistics, query->crossed[0], query->crossed[1]});
    for (enum dimension by = 0; by < DIMENSION_COUNT; by++)
        if (query->dimensions ? query->dimensions & 1U << by : is_worth_showing(statistics, by))
            write_dimension(page, view_by(statistics, by));
}
