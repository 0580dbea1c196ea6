#include "report/report.h"

#include "analysis/money.h"
#include "report/findings.h"
#include "report/sections.h"

#include <math.h>

static void write_tiles(struct page *page, const json_t *statistics)
{
    static const struct column tiles[] = {
        {"jobs", "Jobs"},
        {"users", "Users"},
        {"cpu_hours", "CPU-hours", .is_optional = true},
        {"gpu_hours", "GPU-hours", .is_optional = true},
        {"utilization", "CPUs held", FIGURE_FRACTION},
        {"efficiency.cpu", "CPU efficiency", FIGURE_FRACTION},
        {"median_wait_s", "Median wait", FIGURE_DURATION},
        {"normal_fraction", "Limits fitted", FIGURE_FRACTION},
    };
    html(page, "<div class=\"tiles\">");
    for (const struct column *tile = tiles; tile < tiles + G_N_ELEMENTS(tiles); tile++)
        if (!tile->is_optional || json_number_at(statistics, tile->key) > 0)
            page_tile(page, tile->heading, figure_value(statistics, tile->key), tile->kind);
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
    page_note(page, "It takes three like jobs to draw advice from. A better limit is a fifth above "
                    "what 95%% of such jobs needed, rounded up. If "
                    "more than 5%% hit the limit, it is half as much again as was asked for. Jobs "
                    "that failed at once are left out, and # stands for any number.");
}

/* explorer.js fills it in. Without scripts it stays hidden, and the tables below have its figures
 * for the whole period. */
static void write_explorer(struct page *page, const json_t *statistics)
{
    g_autoptr(Json) data = json_copy(json_object_get(statistics, "explorer"));
    if (json_array_size(json_object_get(data, "cells")) == 0)
        return;
    const char *currency = json_text_at(statistics, "currency");
    g_autofree char *shown = currency ? text_printable(currency) : NULL;
    json_put_text(data, "currency", shown);
    json_put_count(data, "money_decimals", currency_decimals(currency));
    json_put_figure(data, "money_per_unit", json_figure_at(statistics, "money_per_unit"));
    page_section(page, "explore", "Explore");
    page_data(page, "explorer-data", data);
}

char *report_html(const json_t *statistics, const struct query *query)
{
    struct page page = page_begin(json_text_at(statistics, "timezone"));
    page_conclusion(&page, findings_of(statistics));
    write_tiles(&page, statistics);
    write_advice(&page, statistics);
    write_load(&page, statistics);
    write_causes(&page, statistics);
    write_explorer(&page, statistics);
    write_efficiency(&page, statistics);
    write_groups(&page, statistics, query);
    write_accuracy(&page, statistics);
    write_lost_work(&page, statistics);
    write_distributions(&page, statistics);
    write_list(&page, "notes", "Notes", caveats_of(statistics, page.zone));

    const json_t *filters = json_object_get(json_object_get(statistics, "options"), "filters");
    g_autofree char *title =
        json_object_get(statistics, "limit_advice")
            ? g_strdup_printf("Cluster use by %s", json_text_at(filters, "user"))
            : g_strdup("Cluster use");
    g_autofree char *scope = scope_of(statistics, page.zone);
    return page_finish(&page, title, scope, 0);
}
