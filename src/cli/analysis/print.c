#include "cli/analysis/print.h"

#include "cli/cells.h"
#include "cli/output.h"
#include "cli/rows.h"
#include "formats/csv.h"
#include "report/findings.h"
#include "report/tables.h"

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

static void print_overview(const json_t *statistics, GTimeZone *zone)
{
    print_sentences(findings_of(statistics));
    print_distributions(statistics);
    g_autoptr(Json) classes = class_rows(statistics);
    print_rows(NULL, class_columns, classes, SIZE_MAX, zone);
    for (enum dimension by = 0; by < FILTER_COUNT; by++) {
        const json_t *rows = group_rows(statistics, by);
        if (is_worth_showing(statistics, by) &&
            print_rows(NULL, usage_columns(by).list, rows, GROUPS_IN_OVERVIEW, zone) &&
            json_array_size(rows) > GROUPS_IN_OVERVIEW)
            print_line("... `--by %s` lists all %zu, with their waits", dimension_name(by),
                       json_array_size(rows));
    }
    const json_t *advice = json_object_get(statistics, "limit_advice");
    if (advice)
        print_rows("The time limits to ask for:", advice_columns, advice, SIZE_MAX, zone);
    else
        print_rows("The most accurate users:", leader_columns,
                   json_object_get(statistics, "most_accurate"), SIZE_MAX, zone);
    print_rows("The costliest chains of jobs that ran into their limit:", chain_columns,
               json_object_get(statistics, "chains"), GROUPS_IN_OVERVIEW, zone);
    print_sentences(caveats_of(statistics));
}

void print_statistics(const json_t *statistics, unsigned dimensions)
{
    g_autoptr(GTimeZone) zone = zone_field(statistics);
    g_autofree char *scope = scope_of(statistics, zone);
    print_line("%s", scope);
    print_line("Jobs: %s   Users: %s   CPU-hours: %s   GPU-hours: %s",
               figure_at(statistics, "jobs", FIGURE_NUMBER).text,
               figure_at(statistics, "users", FIGURE_NUMBER).text,
               figure_at(statistics, "cpu_hours", FIGURE_NUMBER).text,
               figure_at(statistics, "gpu_hours", FIGURE_NUMBER).text);
    if (!dimensions)
        print_overview(statistics, zone);
    for (enum dimension by = 0; by < DIMENSION_COUNT; by++) {
        if (!(dimensions & 1U << by))
            continue;
        if (!print_rows(NULL, usage_columns(by).list, group_rows(statistics, by), SIZE_MAX, zone))
            print_line("No job has a %s.", dimension_name(by));
        print_rows(NULL, wait_columns(by).list, group_rows(statistics, by), SIZE_MAX, zone);
    }
}

static void append_figure(GString *line, const json_t *object, const char *key)
{
    g_string_append_c(line, ',');
    if (json_is_number(json_object_get(object, key)))
        csv_append_number(line, json_number_at(object, key));
}

/* Ends and prints the line: with `row` NULL, the header. */
static void print_csv_figures(GString *line, const json_t *row)
{
    static const char *const class_keys[] = {"jobs", "cpu_hours"};
    struct group_columns columns = all_columns(BY_USER);
    for (const struct column *column = columns.list + 1; column->key; column++) {
        if (row)
            append_figure(line, row, column->key);
        else
            g_string_append_printf(line, ",%s", column->key);
    }
    for (enum accuracy_class class = 0; class < ACCURACY_CLASS_COUNT; class ++) {
        const char *name = accuracy_class_name(class);
        for (size_t i = 0; i < G_N_ELEMENTS(class_keys); i++) {
            if (row)
                append_figure(line, json_object_get(json_object_get(row, "accuracy"), name),
                              class_keys[i]);
            else
                g_string_append_printf(line, ",%s_%s", name, class_keys[i]);
        }
    }
    puts(line->str);
    g_string_truncate(line, 0);
}

void print_statistics_csv(const json_t *statistics, unsigned dimensions)
{
    bool is_one_table = dimensions && (dimensions & (dimensions - 1)) == 0;
    g_autoptr(GString) line =
        g_string_new(is_one_table ? dimension_name(g_bit_nth_lsf(dimensions, -1)) : "by,name");
    print_csv_figures(line, NULL);
    if (!dimensions)
        print_csv_figures(g_string_append(line, "total,"), statistics);
    for (enum dimension by = 0; by < DIMENSION_COUNT; by++) {
        const json_t *rows =
            !dimensions || dimensions & 1U << by ? group_rows(statistics, by) : NULL;
        for (size_t i = 0; i < json_array_size(rows); i++) {
            if (!is_one_table)
                g_string_printf(line, "%s,", dimension_name(by));
            csv_append_text(line, json_text_at(json_array_get(rows, i), "name"));
            print_csv_figures(line, json_array_get(rows, i));
        }
    }
}
