/* Utilization, the queue and waits over time. */
#include "report/sections.h"

#include "base/calendar.h"

#include <string.h>

/* Names each step by as much of its date as tells it from its neighbours. */
static void name_steps(struct chart *chart, const json_t *timeline, GTimeZone *zone)
{
    int64_t step_s = json_integer_at(timeline, "step_s");
    int64_t span_s = step_s * (int64_t)chart->count;
    for (size_t i = 0; i < chart->count; i++) {
        int64_t from_s = json_integer_at(timeline, "origin") + (int64_t)i * step_s;
        /* A step of days drifts by an hour in summer time; its date must not. */
        struct instant_text date =
            instant_format(from_s + (step_s >= DAY_S ? 2 * HOUR_S : 0), zone);
        g_strdelimit(date.text, "T", ' ');
        if (step_s >= MINUTE_S)
            date.text[step_s >= DAY_S ? strlen("2026-03-02") : strlen("2026-03-02 22:30")] = '\0';
        g_autofree char *detail =
            g_strdup_printf("%s from %s", duration_format(step_s).text, date.text);
        size_t skipped = span_s > DAY_S ? strlen("2026-") : strlen("2026-03-02 ");
        if (span_s > 12 * DAY_S) {
            date.text[span_s > YEAR_S ? strlen("2026-03") : strlen("2026-03-02")] = '\0';
            skipped = 0;
        }
        chart_name_point(chart, i, date.text + skipped, detail);
    }
}

/* `unit` is what counts as 1. */
static void draw_over_time(struct page *page, const json_t *timeline, const char *key,
                           struct chart style, enum colour colour, double unit)
{
    const json_t *means = json_object_get(timeline, key);
    g_autofree char *point_title = g_strdup_printf(
        "Time, in means over %s", figure_at(timeline, "step_s", FIGURE_DURATION).text);
    g_auto(Chart) chart = style;
    chart.kind = CHART_AREA;
    chart.point_title = point_title;
    chart_allocate(&chart, json_array_size(means));
    name_steps(&chart, timeline, page->zone);
    double *values = chart_add_series(&chart, chart.value_title, colour);
    for (size_t i = 0; i < chart.count; i++)
        values[i] = json_number_value(json_array_get(means, i)) / unit;
    page_chart(page, &chart);
}

static void draw_monthly_waits(struct page *page, const json_t *statistics)
{
    g_autoptr(Json) months = calendar_months(statistics, MONTHS_CHARTED);
    if (json_array_size(months) < 2 || json_number_at(statistics, "max_wait_s") == 0)
        return;
    g_auto(Chart) chart = {CHART_LINES, "How long new work waited", "Month", "Mean wait",
                           FIGURE_DURATION};
    chart_allocate_rows(&chart, months, SIZE_MAX);
    chart_add_field(&chart, "New work", COLOUR_BLUE, months, "new_work_mean_wait_s");
    chart_add_field(&chart, "All of these jobs", COLOUR_ORANGE, months, "mean_wait_s");
    page_chart(page, &chart);
}

static void draw_in_use(struct page *page, const json_t *statistics, enum held held)
{
    static const struct {
        const char *title;
        const char *amount;
        enum colour colour;
    } looks[] = {{"CPUs held", "CPUs", COLOUR_BLUE},
                 {"Memory held", "GiB", COLOUR_PINK},
                 {"GPUs held", "GPUs", COLOUR_GREEN}};
    if (json_number_at(statistics, held_keys[held].mean_in_use) == 0)
        return;
    double capacity = json_number_at(statistics, held_keys[held].capacity);
    struct chart share = {.title = looks[held].title,
                          .value_title = "Share of the cluster",
                          .value_kind = FIGURE_FRACTION,
                          .top = 1};
    struct chart amount = {.title = looks[held].title, .value_title = looks[held].amount};
    draw_over_time(page, json_object_get(statistics, "timeline"), held_keys[held].in_use,
                   capacity > 0 ? share : amount, looks[held].colour, capacity > 0 ? capacity : 1);
}

void write_load(struct page *page, const json_t *statistics)
{
    const json_t *timeline = json_object_get(statistics, "timeline");
    if (!timeline)
        return;
    page_section(page, "load", "Load");
    draw_in_use(page, statistics, HELD_CPUS);
    html(page, "<div class=\"pair\">");
    draw_in_use(page, statistics, HELD_MEMORY);
    draw_in_use(page, statistics, HELD_GPUS);
    draw_over_time(page, timeline, "queue_length",
                   (struct chart){.title = "Queue length", .value_title = "Jobs waiting"},
                   COLOUR_ORANGE, 1);
    draw_monthly_waits(page, statistics);
    html(page, "</div>");
    if (json_number_at(statistics, "new_work_jobs") > 0)
        page_note(page,
                  "New work is a job whose account had nothing running when it was submitted. "
                  "Such jobs: %s, with a median wait of %s and a 95th percentile of %s.",
                  figure_at(statistics, "new_work_jobs", FIGURE_NUMBER).text,
                  figure_at(statistics, "new_work_median_wait_s", FIGURE_DURATION).text,
                  figure_at(statistics, "new_work_p95_wait_s", FIGURE_DURATION).text);
}
