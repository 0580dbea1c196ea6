#include "report/comparison.h"

#include "report/findings.h"
#include "report/sections.h"

#include <string.h>

static const enum colour policy_colours[] = {COLOUR_BLUE, COLOUR_ORANGE, COLOUR_GREEN, COLOUR_RED,
                                             COLOUR_SKY,  COLOUR_PINK,   COLOUR_INK};

static const struct column charted[] = {
    {"mean_wait_s", "Mean wait", FIGURE_DURATION},
    {"mean_bounded_slowdown", "Mean bounded slowdown"},
    {"new_work_mean_wait_s", "Mean wait of new work", FIGURE_DURATION},
    {"max_wait_s", "Longest wait", FIGURE_DURATION},
};

static void draw_measure(struct page *page, const json_t *rows, size_t policies,
                         const struct column *measure)
{
    g_auto(Chart) chart = {CHART_BARS, measure->heading, NULL, "", measure->kind};
    chart_allocate(&chart, json_array_size(rows));
    size_t first_policy = chart.count - policies;
    double *recorded = first_policy ? chart_add_series(&chart, "Recorded", COLOUR_GREY) : NULL;
    double *replayed = chart_add_series(&chart, "Replayed", COLOUR_BLUE);
    for (size_t i = 0; i < chart.count; i++) {
        const json_t *row = json_array_get(rows, i);
        (recorded && i == 0 ? recorded : replayed)[i] = json_figure_at(row, measure->key);
        chart_name_point(&chart, i, row_name(row),
                         figure_at(row, measure->key, measure->kind).text);
    }
    page_chart(page, &chart);
}

static void write_overview(struct page *page, const json_t *comparison)
{
    g_autoptr(Json) rows = policy_rows(comparison);
    page_section(page, "overview", "Overview");
    page_table(page, "Waits", policy_wait_columns, rows, SIZE_MAX);
    page_table(page, "Service and cost", policy_service_columns, rows, SIZE_MAX);
    page_note(page, "New work is a job whose account has nothing running. A near miss is a start "
                    "later than was booked. Fairness is 1 if all users are slowed alike.");
    html(page, "<div class=\"pair\">");
    for (size_t i = 0; i < G_N_ELEMENTS(charted); i++)
        draw_measure(page, rows, policy_count(comparison), &charted[i]);
    html(page, "</div>");
}

static void draw_periods(struct page *page, const json_t *comparison, const struct column *measure)
{
    static const struct column date = {"from", NULL, FIGURE_DATE};
    static const struct column time = {"from", NULL, FIGURE_TIME};
    const json_t *periods = json_object_get(comparison, "periods");
    bool is_short = json_integer_at(comparison, "period_s") < DAY_S;
    g_auto(Chart) chart = {CHART_LINES, measure->heading, "Submitted in the period from", "",
                           measure->kind};
    chart_allocate(&chart, json_array_size(periods));
    size_t shown = MIN(policy_count(comparison), G_N_ELEMENTS(policy_colours));
    for (size_t policy = 0; policy < shown; policy++)
        chart_add_series(&chart, policy_name(comparison, policy), policy_colours[policy]);
    double *recorded = json_is_object(json_object_get(comparison, "recorded"))
                           ? chart_add_series(&chart, "Recorded", COLOUR_GREY)
                           : NULL;
    for (size_t i = 0; i < chart.count; i++) {
        const json_t *period = json_array_get(periods, i);
        g_autofree char *label = column_cell(is_short ? &time : &date, period, page->zone);
        chart_name_point(&chart, i, label, label);
        for (size_t policy = 0; policy < shown; policy++)
            chart.series[policy].values[i] =
                json_figure_at(policy_at(period, policy), measure->key);
        if (recorded)
            recorded[i] = json_figure_at(json_object_get(period, "recorded"), measure->key);
    }
    page_chart(page, &chart);
}

static void write_trust(struct page *page, const json_t *comparison)
{
    g_autoptr(Json) rows = change_rows(comparison);
    g_autofree char *caption = g_strconcat("Change against ", policy_name(comparison, 0), NULL);
    page_section(page, "trust", "How far it can be trusted");
    page_list(page, comparison_caveats(comparison));
    page_table(page, caption, change_columns, rows, SIZE_MAX);
    html(page, "<div class=\"pair\">");
    draw_periods(page, comparison, &charted[MEAN_WAIT]);
    draw_periods(page, comparison, &charted[MEAN_SLOWDOWN]);
    html(page, "</div>");
    if (policy_count(comparison) > G_N_ELEMENTS(policy_colours))
        page_note(page, "The charts show the first %zu policies.", G_N_ELEMENTS(policy_colours));
}

static void draw_winners(struct page *page, const json_t *comparison, enum group_kind kind,
                         size_t challenger)
{
    g_autoptr(Json) rows = winner_rows(comparison, kind, challenger, GROUPS_CHARTED);
    g_autofree char *title = winner_caption(comparison, kind, challenger);
    g_autofree char *axis =
        g_strconcat("Mean wait under ", policy_name(comparison, challenger), NULL);
    g_autofree char *mark = g_strconcat("Under ", policy_name(comparison, 0), NULL);
    g_auto(Chart) chart = {CHART_BARS, title, NULL, axis, FIGURE_DURATION, .mark_name = mark};
    chart_allocate(&chart, json_array_size(rows));
    double *better = chart_add_series(&chart, "Better", COLOUR_GREEN);
    double *worse = chart_add_series(&chart, "Worse", COLOUR_RED);
    double *neither = chart_add_series(&chart, "No clear change", COLOUR_GREY);
    for (size_t i = 0; i < chart.count; i++) {
        const json_t *row = json_array_get(rows, i);
        const char *verdict = json_text_at(row, "verdict");
        double *values = strcmp(verdict, "better") == 0 ? better : neither;
        values = strcmp(verdict, "worse") == 0 ? worse : values;
        values[i] = json_figure_at(row, "after_s");
        chart.marks[i] = json_figure_at(row, "before_s");
        chart_name_point(&chart, i, row_name(row), figure_at(row, "change", FIGURE_CHANGE).text);
    }
    page_chart(page, &chart);
}

static void write_winners(struct page *page, const json_t *comparison, enum group_kind kind)
{
    static const char *const headings[] = {"Users", "Accounts", "QOS", "Partitions",
                                           "Job sizes, in CPUs"};
    page_section(page, group_kind_name(kind), headings[kind]);
    if (kind != GROUP_SIZE)
        page_note(page, "Who wins and who loses: from those whose jobs save the most waiting in "
                        "all, to those that lose most.");
    html(page, "<div class=\"pair\">");
    for (size_t challenger = 1; challenger < policy_count(comparison); challenger++)
        draw_winners(page, comparison, kind, challenger);
    html(page, "</div>");
    size_t count = json_array_size(groups_in(comparison, kind));
    if (kind != GROUP_SIZE && count > GROUPS_CHARTED)
        page_note(page, "A chart shows the first %d and the last %d of %s.", GROUPS_CHARTED / 2,
                  GROUPS_CHARTED / 2, number_format((double)count, 0).text);
    if (count > ROWS_LISTED)
        page_note(page, "A table leaves out the %s in the middle; --json has them all.",
                  number_format((double)(count - ROWS_LISTED), 0).text);
    for (size_t challenger = 1; challenger < policy_count(comparison); challenger++) {
        g_autoptr(Json) rows = winner_rows(comparison, kind, challenger, ROWS_LISTED);
        g_autofree char *caption = winner_caption(comparison, kind, challenger);
        html(page, "<details%s><summary>The figures for %s</summary>",
             json_array_size(rows) <= GROUPS_CHARTED ? " open" : "",
             policy_name(comparison, challenger));
        page_table(page, caption, winner_columns(kind).list, rows, SIZE_MAX);
        html(page, "</details>");
    }
}

static void draw_shares(struct page *page, const json_t *comparison, size_t policy)
{
    const json_t *groups = share_groups(comparison);
    g_autofree char *title = g_strconcat("Shares under ", policy_name(comparison, policy), NULL);
    g_auto(Chart) chart = {CHART_BARS, title, NULL, "", FIGURE_FRACTION, .mark_name = "Promised"};
    chart_allocate(&chart, MIN(json_array_size(groups), GROUPS_CHARTED));
    double *delivered = chart_add_series(&chart, "Delivered", COLOUR_BLUE);
    for (size_t i = 0; i < chart.count; i++) {
        const json_t *group = json_array_get(groups, i);
        const json_t *share = policy_at(group, policy);
        delivered[i] = json_figure_at(share, "delivered_share");
        chart.marks[i] = json_figure_at(share, "promised_share");
        chart_name_point(&chart, i, row_name(group),
                         figure_at(share, "delivered_share", FIGURE_FRACTION).text);
    }
    page_chart(page, &chart);
}

static void write_shares(struct page *page, const json_t *comparison)
{
    size_t count = json_array_size(share_groups(comparison));
    if (count == 0)
        return;
    page_section(page, "shares", "Shares");
    page_note(page, "What those with jobs waiting got between them, and how their shares would "
                    "have divided it.");
    html(page, "<div class=\"pair\">");
    for (size_t policy = 0; policy < policy_count(comparison); policy++)
        draw_shares(page, comparison, policy);
    html(page, "</div>");
    if (count > GROUPS_CHARTED)
        page_note(page, "A chart shows the largest %d of %s.", GROUPS_CHARTED,
                  number_format((double)count, 0).text);
    html(page, "<details%s><summary>The figures</summary>", count <= GROUPS_CHARTED ? " open" : "");
    g_autoptr(Json) rows = share_rows(comparison, SIZE_MAX);
    page_table(page, SHARES_CAPTION, share_columns(comparison).list, rows,
               ROWS_LISTED * policy_count(comparison));
    html(page, "</details>");
}

char *comparison_html(const json_t *comparison)
{
    struct page page = page_begin(json_text_at(comparison, "timezone"));
    page_conclusion(&page, comparison_findings(comparison));
    write_overview(&page, comparison);
    write_trust(&page, comparison);
    write_shares(&page, comparison);
    for (enum group_kind kind = 0; policy_count(comparison) > 1 && kind < GROUP_KIND_COUNT; kind++)
        if (groups_are_telling(comparison, kind))
            write_winners(&page, comparison, kind);
    g_autofree char *scope = comparison_scope(comparison);
    g_autofree char *source = source_of(comparison, page.zone);
    g_autofree char *subtitle = g_strdup_printf("%.*s · %s", (int)strlen(scope) - 1, scope, source);
    return page_finish(&page, "Policies compared", subtitle, 0);
}
