/* What jobs used of what they held, and who could save the most. */
#include "report/sections.h"

static void draw_months(struct page *page, const json_t *statistics)
{
    static const char *const keys[] = {"efficiency.cpu", "efficiency.memory", "efficiency.gpu"};
    g_autoptr(Json) months = calendar_months(statistics, MONTHS_CHARTED);
    g_auto(Chart) chart = {CHART_LINES,  "Used, of what was held", "Month",
                           "Efficiency", FIGURE_FRACTION,          1};
    chart_allocate_rows(&chart, months, SIZE_MAX);
    chart_add_held(&chart, statistics, months, keys);
    if (chart.count > 1 && chart.series->name)
        page_chart(page, &chart);
}

void write_efficiency(struct page *page, const json_t *statistics)
{
    static const struct {
        enum dimension by;
        const char *caption;
    } tables[] = {{BY_USER, "Users, from the one who could save most"},
                  {BY_ACCOUNT, "Accounts, from the one that could save most"},
                  {BY_TAG, "Software, from that which could save most"}};
    if (json_number_at(statistics, "measured_runs") == 0)
        return;
    page_section(page, "efficiency", "Efficiency");
    const char *currency = json_text_at(statistics, "currency");
    page_note(page,
              "CPUs and GPUs count by the time that they worked, and memory by its peak. What a "
              "job needed is its mean CPUs and GPUs at work, rounded up, and a fifth more than its "
              "peak of memory. A job that works in bursts would take longer on so few.");
    if (json_text_at(statistics, "costs"))
        page_note(page, "Costs are in %s.", currency ? currency : "service units");
    draw_months(page, statistics);
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        struct grouping_view view = view_by(statistics, tables[i].by);
        g_autoptr(Json) rows = efficiency_rows(view);
        if (is_worth_showing(statistics, view.by))
            page_table(page, tables[i].caption, efficiency_columns(view).list, rows, ROWS_LISTED);
    }
    page_table(page, "The kinds of job that could save most, and what would do for all of a kind",
               request_advice_columns(statistics).list,
               json_object_get(statistics, "request_advice"), SIZE_MAX);
    page_table(page, "The jobs that could save most", wasteful_job_columns(statistics).list,
               json_object_get(statistics, "wasteful_jobs"), SIZE_MAX);
}
