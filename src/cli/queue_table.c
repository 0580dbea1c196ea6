#include "cli/queue_table.h"

#include "cli/cells.h"
#include "protocol/queue_rows.h"

#include <stdlib.h>
#include <string.h>

struct row {
    const char *fields[QUEUE_FIELD_COUNT];
};

/* Cuts the next line into its fields where it lies. False at the end. */
static bool take_row(char **cursor, struct row *row)
{
    if (!**cursor)
        return false;
    for (enum queue_field field = 0; field < QUEUE_FIELD_COUNT; field++) {
        char *end = strchrnul(*cursor, field + 1 < QUEUE_FIELD_COUNT ? '\t' : '\n');
        row->fields[field] = *cursor;
        *cursor = end + (*end != '\0');
        *end = '\0';
    }
    return true;
}

static int64_t number_in(const struct row *row, enum queue_field field)
{
    return strtoll(row->fields[field], NULL, 10);
}

static bool waits(const struct row *row)
{
    return !*row->fields[QUEUE_RUNTIME_S];
}

/* Whether `row` is the next task of the same array, waiting in the same way. */
static bool continues(const struct row *row, const struct row *previous)
{
    if (!*row->fields[QUEUE_TASK] || !waits(row) ||
        number_in(row, QUEUE_TASK) != number_in(previous, QUEUE_TASK) + 1)
        return false;
    for (enum queue_field field = 0; field < QUEUE_FIELD_COUNT; field++)
        if (field != QUEUE_TASK && field != QUEUE_STARTS_IN_S &&
            strcmp(row->fields[field], previous->fields[field]) != 0)
            return false;
    return true;
}

static const char *text_in(const struct row *row, enum queue_field field)
{
    return *row->fields[field] ? row->fields[field] : "-";
}

static void count_cell(struct table *table, const struct row *row, enum queue_field field)
{
    int64_t count = number_in(row, field);
    table_text(table, count < 1000 ? row->fields[field] : number_format((double)count, 0).text);
}

static struct duration_text duration_in(const struct row *row, enum queue_field field)
{
    return *row->fields[field] ? duration_format_brief(number_in(row, field))
                               : (struct duration_text){"-"};
}

static void joined_cell(struct table *table, const char *start, const char *middle, const char *end)
{
    g_autofree char *text = g_strconcat(start, middle, end, NULL);
    table_text(table, text);
}

/* One row for the jobs from `row` to `last`. */
static void add_row(struct table *table, const struct row *row, const struct row *last)
{
    const char *task = row->fields[QUEUE_TASK];
    if (task == last->fields[QUEUE_TASK])
        joined_cell(table, row->fields[QUEUE_NUMBER], *task ? "_" : "", task);
    else
        table_cell(table, "%s_[%s-%s]", row->fields[QUEUE_NUMBER], task, last->fields[QUEUE_TASK]);
    name_cell(table, text_in(row, QUEUE_NAME));
    table_text(table, text_in(row, QUEUE_USER));
    table_text(table, text_in(row, QUEUE_ACCOUNT));
    table_text(table, text_in(row, QUEUE_PARTITION));
    bool is_suspended = !waits(row) && strcmp(row->fields[QUEUE_REASON], QUEUE_SUSPENDED) == 0;
    table_text(table, waits(row) ? "PENDING" : is_suspended ? QUEUE_SUSPENDED : "RUNNING");
    count_cell(table, row, QUEUE_CPUS);
    count_cell(table, row, QUEUE_GPUS);
    table_text(table, duration_in(row, QUEUE_RUNTIME_S).text);
    table_text(table, duration_in(row, QUEUE_LIMIT_S).text);
    joined_cell(table, *row->fields[QUEUE_STARTS_IN_S] ? "in " : "",
                duration_in(row, QUEUE_STARTS_IN_S).text, "");
    if (waits(row))
        joined_cell(table, "(", text_in(row, QUEUE_REASON), ")");
    else
        table_text(table, text_in(row, QUEUE_NODES));
}

struct table *queue_table_new(char *rows)
{
    struct table *table = table_new(
        "ID|NAME|USER|ACCOUNT|PARTITION|STATE|CPUS>|GPUS>|TIME>|LIMIT>|STARTS|NODES (REASON)");
    char *cursor = rows;
    struct row next;
    for (bool more = take_row(&cursor, &next); more;) {
        struct row first = next;
        struct row last = next;
        while ((more = take_row(&cursor, &next)) && continues(&next, &last))
            last = next;
        add_row(table, &first, &last);
    }
    return table;
}
