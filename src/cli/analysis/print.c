#include "cli/analysis/print.h"

#include "cli/cells.h"
#include "cli/output.h"
#include "cli/rows.h"
#include "report/findings.h"
#include "report/waits.h"

#include <stdio.h>

#define GROUPS_IN_OVERVIEW 5

static void print_distributions(const json_t *statistics)
{
    static const char *const keys[] = {"min", "median", "mean", "p95", "max"};
    g_autoptr(Table) table = table_new("PER JOB|MIN>|MEDIAN>|MEAN>|P95>|MAX>");
    const json_t *all = json_object_get(statistics, "distributions");
    bool has_rows = false;
    for (const struct distribution_kind *kind = distribution_kinds; kind->key; kind++) {
        const json_t *distribution = json_object_get(all, kind->key);
        if (!json_is_object(distribution))
            continue;
        has_rows = true;
        table_cell(table, "%s", kind->heading);
        for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
            table_cell(table, "%s", figure_at(distribution, keys[i], kind->kind).text);
    }
    if (has_rows) {
        putchar('\n');
        print_table(table);
    }
}

/* The first rows, and where to find the rest. */
static void print_first_rows(const char *title, const struct column *columns, const json_t *rows,
                             const char *remedy, GTimeZone *zone)
{
    if (print_rows(title, columns, rows, GROUPS_IN_OVERVIEW, zone) &&
        json_array_size(rows) > GROUPS_IN_OVERVIEW)
        print_line("... the first %d; `%s` lists %zu", GROUPS_IN_OVERVIEW, remedy,
                   json_array_size(rows));
}

static void print_savings(const json_t *statistics, GTimeZone *zone)
{
    struct grouping_view users = view_by(statistics, BY_USER);
    g_autoptr(Json) rows = efficiency_rows(users);
    print_first_rows("Who could save the most:", efficiency_columns(users).list, rows, "--by user",
                     zone);
    print_first_rows(
        "The requests that would have sufficed:", request_advice_columns(statistics).list,
        json_object_get(statistics, "request_advice"), "--json", zone);
}

static void print_overview(const json_t *statistics, GTimeZone *zone)
{
    print_sentences(findings_of(statistics));
    print_distributions(statistics);
    g_autoptr(Json) causes = cause_rows(json_object_get(statistics, "causes"));
    print_rows(NULL, cause_columns, causes, SIZE_MAX, zone);
    g_autoptr(Json) classes = class_rows(statistics);
    print_rows(NULL, class_columns, classes, SIZE_MAX, zone);
    for (enum dimension by = 0; by < BY_SIZE; by++) {
        g_autofree char *remedy = g_strconcat("--by ", dimension_name(by), NULL);
        if (is_worth_showing(statistics, by))
            print_first_rows(NULL, usage_columns(view_by(statistics, by)).list,
                             group_rows(statistics, by), remedy, zone);
    }
    print_savings(statistics, zone);
    const json_t *advice = json_object_get(statistics, "limit_advice");
    if (advice)
        print_rows("The time limits to ask for:", advice_columns, advice, SIZE_MAX, zone);
    else
        print_rows("The most accurate users:", leader_columns,
                   json_object_get(statistics, "most_accurate"), SIZE_MAX, zone);
    print_first_rows("The costliest chains of jobs that ran into their limit:", chain_columns,
                     json_object_get(statistics, "chains"), "--json", zone);
    print_sentences(caveats_of(statistics, zone));
}

static void print_view(struct grouping_view view, GTimeZone *zone)
{
    if (!print_rows(NULL, usage_columns(view).list, view_rows(view), SIZE_MAX, zone))
        print_line("No job has a %s.", dimension_name(view.by));
    print_rows(NULL, wait_columns(view).list, view_rows(view), SIZE_MAX, zone);
    g_autoptr(Json) shares = cause_share_rows(view_rows(view));
    if (json_object_get(view.statistics, "causes"))
        print_rows(NULL, cause_columns_for(view).list, shares, SIZE_MAX, zone);
    g_autoptr(Json) measured = efficiency_rows(view);
    print_rows(NULL, efficiency_columns(view).list, measured, SIZE_MAX, zone);
}

void print_statistics(const json_t *statistics, const struct query *query)
{
    g_autoptr(GTimeZone) zone = zone_field(statistics);
    g_autofree char *scope = scope_of(statistics, zone);
    print_line("%s", scope);
    print_line("Jobs: %s   Users: %s   CPU-hours: %s   GPU-hours: %s",
               figure_at(statistics, "jobs", FIGURE_NUMBER).text,
               figure_at(statistics, "users", FIGURE_NUMBER).text,
               figure_at(statistics, "cpu_hours", FIGURE_NUMBER).text,
               figure_at(statistics, "gpu_hours", FIGURE_NUMBER).text);
    if (!query->dimensions)
        print_overview(statistics, zone);
    if (query->is_crossed)
        print_view((struct grouping_view){statistics, query->crossed[0], query->crossed[1]}, zone);
    for (enum dimension by = 0; !query->is_crossed && by < DIMENSION_COUNT; by++)
        if (query->dimensions & 1U << by)
            print_view(view_by(statistics, by), zone);
}
