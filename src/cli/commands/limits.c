#include "cli/cells.h"
#include "cli/job_client.h"
#include "cli/output.h"

#include <stdio.h>
#include <string.h>

extern const struct command command_limits;

#define CHANGES_PRINTED 10

static void amount_cell(struct table *table, const json_t *row, const char *key)
{
    const char *measure = text_field(row, "measure");
    if (strcmp(key, "cap") != 0 &&
        (strcmp(measure, "time") == 0 || strcmp(text_field(row, "per"), "job") == 0))
        table_cell(table, "-");
    else if (strcmp(measure, "time") == 0)
        table_cell(table, "%s", duration_field(row, key).text);
    else if (json_flag_at(row, "is_size"))
        table_cell(table, "%s", size_field(row, key).text);
    else
        table_cell(table, "%s", number_field(row, key, 2).text);
}

static const char *kind_of(const json_t *row)
{
    if (json_is_object(json_object_get(row, "elastic")))
        return json_flag_at(row, "soft") ? "elastic, soft" : "elastic";
    return json_flag_at(row, "soft") ? "soft" : "hard";
}

static void print_elastic(const json_t *row, const json_t *elastic)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    putchar('\n');
    print_line("%s (%s) moves between %s and %s. Since %s it has been under its goal of %s for %s.",
               text_field(row, "name"), text_field(row, "measure"),
               number_field(elastic, "min", 0).text, number_field(elastic, "max", 0).text,
               instant_field(elastic, "since", zone).text, number_field(elastic, "goal", 0).text,
               duration_field(elastic, "under_goal_s").text);
    const json_t *history = json_object_get(elastic, "history");
    size_t count = json_array_size(history);
    g_autoptr(Table) table = table_new("  CHANGED|CAP>");
    for (size_t i = count - MIN(count, CHANGES_PRINTED); i < count; i++) {
        table_cell(table, "  %s", instant_field(json_array_get(history, i), "time", zone).text);
        table_cell(table, "%s", number_field(json_array_get(history, i), "cap", 0).text);
    }
    print_table(table);
}

static void print_limits(const json_t *rows)
{
    if (json_array_size(rows) == 0) {
        print_line("The policy has no limits.");
        return;
    }
    g_autoptr(Table) table = table_new("LIMIT|PER|WHO|MEASURE|USED>|CAP>|WAITING>|KIND");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        table_cell(table, "%s", text_field(row, "name"));
        table_cell(table, "%s", text_field(row, "per"));
        table_cell(table, "%s", text_field(row, "subject"));
        table_cell(table, "%s", text_field(row, "measure"));
        amount_cell(table, row, "used");
        amount_cell(table, row, "cap");
        amount_cell(table, row, "waiting");
        table_cell(table, "%s", kind_of(row));
    }
    print_table(table);

    g_autoptr(GHashTable) printed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const json_t *elastic = json_object_get(row, "elastic");
        if (json_is_object(elastic) &&
            g_hash_table_add(printed, g_strconcat(text_field(row, "name"), " ",
                                                  text_field(row, "measure"), NULL)))
            print_elastic(row, elastic);
    }
}

static int run(int argc, char **argv)
{
    return report_command(&command_limits, argc, argv, print_limits);
}

const struct command command_limits = {
    .name = "limits",
    .help_section = FOR_USERS,
    .operands = "",
    .summary = "Show use against each limit, and how elastic caps have moved",
    .example = "mete limits",
    .run = run,
};
