/* How well time limits fitted, who judged them best, and what running into them cost. */
#include "report/sections.h"

#include <string.h>

#define LEADER_MONTHS 12

static void draw_classes(struct page *page, const json_t *months, const char *key,
                         const char *title, const char *value_title)
{
    g_auto(Chart) chart = {CHART_COLUMNS, title, "Month", value_title, FIGURE_FRACTION, 1};
    chart_allocate_rows(&chart, months, SIZE_MAX);
    chart_add_classes(&chart, months, key);
    page_chart(page, &chart);
}

static void draw_leaders_paths(struct page *page, const json_t *statistics)
{
    const json_t *last = json_object_get(statistics, "most_accurate_last_month");
    const json_t *users = json_object_get(last, "users");
    g_autoptr(Json) months = calendar_months(statistics, LEADER_MONTHS);
    if (!users || json_array_size(months) < 2)
        return;
    g_autofree char *title =
        g_strdup_printf("How the best of %s got there", json_text_at(last, "month"));
    g_auto(Chart) chart = {CHART_LINES, title, "Month", "Limits that fitted", FIGURE_FRACTION, 1};
    chart_allocate_rows(&chart, months, SIZE_MAX);
    for (size_t place = 0; place < json_array_size(users); place++) {
        const json_t *user = json_array_get(users, place);
        const json_t *scores = json_object_get(user, "months");
        double *values = chart_add_series(&chart, row_name(user), (enum colour)place);
        for (size_t i = 0; i < json_array_size(scores); i++)
            for (size_t month = 0; month < chart.count; month++)
                if (strcmp(chart.labels[month], row_name(json_array_get(scores, i))) == 0)
                    values[month] = json_figure_at(json_array_get(scores, i), "normal_fraction");
    }
    page_chart(page, &chart);
}

static void write_leaders(struct page *page, const json_t *statistics)
{
    const json_t *options = json_object_get(statistics, "options");
    const char *production = json_text_at(options, "production");
    const json_t *leaders = json_object_get(statistics, "most_accurate");
    html(page, "<div class=\"pair\">");
    page_table(page, "The most accurate users", leader_columns, leaders, SIZE_MAX);
    draw_leaders_paths(page, statistics);
    html(page, "</div>");
    page_note(page, "A place among the most accurate takes %s jobs with a time limit%s%s.%s",
              figure_at(options, "min_jobs", FIGURE_NUMBER).text, production ? " in " : "",
              production ? production : "",
              json_array_size(leaders) ? "" : " Nobody has so many and one that fitted.");
}

void write_accuracy(struct page *page, const json_t *statistics)
{
    g_autoptr(Json) classes = class_rows(statistics);
    if (json_array_size(classes) == 0)
        return;
    page_section(page, "accuracy", "Time limits");
    page_note(page, "A scheduler plans with the limits that users give. The closer they are to the "
                    "truth, the better it can fill gaps and foretell starts.");
    page_table(page, "Accuracy classes", class_columns, classes, SIZE_MAX);
    g_autoptr(Json) months = calendar_months(statistics, MONTHS_CHARTED);
    html(page, "<div class=\"pair\">");
    draw_classes(page, months, "jobs", "Month by month, by jobs", "Share of jobs");
    draw_classes(page, months, "cpu_hours", "Month by month, by CPU-hours", "Share of CPU-hours");
    html(page, "</div>");
    if (!json_object_get(statistics, "limit_advice"))
        write_leaders(page, statistics);
}

void write_lost_work(struct page *page, const json_t *statistics)
{
    if (json_number_at(statistics, "lost_cpu_hours") == 0)
        return;
    page_section(page, "lost", "Lost work");
    page_note(
        page,
        "A job that is stopped at its limit loses what it did since its last checkpoint, "
        "taken here as %s: %s CPU-hours in all. Chains of like jobs, which hit the limit one "
        "after another, account for %s.",
        figure_at(json_object_get(statistics, "options"), "checkpoint_s", FIGURE_DURATION).text,
        figure_at(statistics, "lost_cpu_hours", FIGURE_NUMBER).text,
        figure_at(statistics, "chain_lost_cpu_hours", FIGURE_NUMBER).text);
    g_autoptr(Json) months = calendar_months(statistics, MONTHS_CHARTED);
    g_auto(Chart) chart = {CHART_COLUMNS, "Work lost at the limit", "Month", "CPU-hours"};
    chart_allocate_rows(&chart, months, SIZE_MAX);
    chart_add_field(&chart, "Lost CPU-hours", COLOUR_ORANGE, months, "lost_cpu_hours");
    if (chart.count > 1)
        page_chart(page, &chart);
    page_table(page, "The costliest chains", chain_columns, json_object_get(statistics, "chains"),
               SIZE_MAX);
}
