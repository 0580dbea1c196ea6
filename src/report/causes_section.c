/* Why jobs waited: in all, month by month, and for each group. */
#include "report/sections.h"
#include "report/waits.h"

#include <math.h>

/* As many as there are colours for, with one left for all the others. */
#define CAUSES_COLOURED COLOUR_GREY

static void draw_totals(struct page *page, const json_t *causes)
{
    g_auto(Chart) chart = {CHART_BARS, "All waiting, by its cause", NULL, "Share of the waiting",
                           FIGURE_FRACTION};
    chart_allocate(&chart, json_array_size(causes));
    chart_add_field(&chart, "Share", COLOUR_ORANGE, causes, "share");
    for (size_t i = 0; i < chart.count; i++) {
        const json_t *row = json_array_get(causes, i);
        chart_name_point(&chart, i, json_text_at(row, "heading"),
                         figure_at(row, "share", FIGURE_FRACTION).text);
    }
    page_chart(page, &chart);
}

static void draw_months(struct page *page, const json_t *statistics, const json_t *causes)
{
    g_autoptr(Json) months = calendar_months(statistics, MONTHS_CHARTED);
    g_autoptr(Json) shares = cause_share_rows(months);
    g_auto(Chart) chart = {CHART_COLUMNS,          "Month by month", "Month",
                           "Share of the waiting", FIGURE_FRACTION,  1};
    chart_allocate_rows(&chart, shares, SIZE_MAX);
    double *values = NULL;
    for (size_t k = 0; k < json_array_size(causes); k++) {
        const json_t *cause = json_array_get(causes, k);
        if (k <= CAUSES_COLOURED)
            values = chart_add_series(
                &chart, k < CAUSES_COLOURED ? json_text_at(cause, "heading") : "All others",
                (enum colour)k);
        for (size_t i = 0; values && i < chart.count; i++)
            values[i] = fmax(0, values[i]) +
                        json_number_at(json_array_get(shares, i), json_text_at(cause, "cause"));
    }
    if (chart.count > 1)
        page_chart(page, &chart);
}

void write_cause_table(struct page *page, struct grouping_view view)
{
    if (!json_object_get(view.statistics, "causes"))
        return;
    g_autoptr(Json) rows = cause_share_rows(view_rows(view));
    html(page, "<details><summary>Why they waited</summary>");
    page_table(page, "Each cause's share of the waiting", cause_columns_for(view).list, rows,
               ROWS_LISTED);
    html(page, "</details>");
}

void write_causes(struct page *page, const json_t *statistics)
{
    static const struct column columns[] = {
        {"heading", "Cause", FIGURE_TEXT},
        {"share", "Share", FIGURE_FRACTION},
        {"hours", "Hours"},
        {"meaning", "Meaning", FIGURE_TEXT},
        {0},
    };
    g_autoptr(Json) causes = cause_rows(json_object_get(statistics, "causes"));
    if (json_array_size(causes) == 0)
        return;
    page_section(page, "causes", "Why jobs waited");
    html(page, "<div class=\"pair\">");
    draw_totals(page, causes);
    draw_months(page, statistics, causes);
    html(page, "</div>");
    page_table(page, "Every second of waiting", columns, causes, SIZE_MAX);
    page_note(page, "Nodes, caps and outages that no policy states are inferred from the record. "
                    "The command mete waits lists them, and tells of any one job.");
}
