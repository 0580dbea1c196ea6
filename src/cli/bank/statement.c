#include "cli/bank/subcommands.h"

#include "bank/entry.h"
#include "base/text.h"
#include "cli/bank/totals.h"
#include "cli/rows.h"
#include "formats/csv.h"

#include <math.h>
#include <stdio.h>

static const struct column line_columns[] = {
    {"entry", "Entry", FIGURE_ID},
    {"time", "Time", FIGURE_INSTANT},
    {"account", "Account", FIGURE_TEXT, true},
    {"kind", "Kind", FIGURE_TEXT, true},
    {"job", "Job", FIGURE_ID},
    {"user", "User", FIGURE_TEXT, true},
    {"job_account", NULL, FIGURE_TEXT, true},
    {"units", "Units", FIGURE_UNITS},
    {"balance", "Balance", FIGURE_UNITS},
    {"money", "Money", FIGURE_MONEY},
    {"currency", "Currency", FIGURE_TEXT, true},
    {"by", "By", FIGURE_TEXT, true},
    {"key", NULL, FIGURE_TEXT, true},
    {"detail", "Detail", FIGURE_TEXT, true},
    {"note", "Note", FIGURE_TEXT, true},
    {"job_label", NULL, FIGURE_TEXT, true},
    {NULL},
};

/* People know a task as `5_1`. For programs `job` is a number, in its place among the columns. */
static void make_table_columns(struct column *columns)
{
    for (size_t i = 0; i < G_N_ELEMENTS(line_columns); i++)
        columns[i] = g_strcmp0(line_columns[i].key, "job") == 0
                         ? (struct column){"job_label", "Job", FIGURE_TEXT, true}
                         : line_columns[i];
}

static const struct column user_columns[] = {
    {"user", "User", FIGURE_TEXT, true},
    {"runs", "Runs", FIGURE_ID},
    {"charged", "Charged", FIGURE_UNITS},
    {"refunded", "Refunded", FIGURE_UNITS},
    {"money_spent", "Money spent", FIGURE_MONEY},
    {"currency", "Currency", FIGURE_TEXT, true},
    {NULL},
};

static const struct column account_columns[] = {
    {"account", "Account", FIGURE_TEXT, true},
    {"runs", "Runs", FIGURE_ID},
    {"received", "Received", FIGURE_UNITS},
    {"sent", "Sent", FIGURE_UNITS},
    {"charged", "Charged", FIGURE_UNITS},
    {"refunded", "Refunded", FIGURE_UNITS},
    {"lapsed", "Lapsed", FIGURE_UNITS},
    {"net", "Net", FIGURE_UNITS},
    {"money_spent", "Money spent", FIGURE_MONEY},
    {"currency", "Currency", FIGURE_TEXT, true},
    {NULL},
};

/* A table with more lines cannot wait to see which columns stay empty. */
#define LINES_HELD 10000

enum format {
    AS_TABLE,
    AS_CSV,
    AS_JSON,
};

struct statement {
    enum format format;
    const struct column *columns;
    json_t *lines;         /* that are still to be printed */
    struct totals *totals; /* where they are summed instead */
    GTimeZone *zone;
    bool has_balances; /* only one account's whole statement has them */
    micro_units opening;
    micro_units closing;
    bool is_begun;
    struct table *table;
    struct json_stream whole;
    struct json_stream list;
};

static void statement_release(struct statement *statement)
{
    json_decref(statement->lines);
    totals_free(statement->totals);
    table_free(statement->table);
    g_clear_pointer(&statement->zone, g_time_zone_unref);
}

static void add_page(struct statement *statement, const json_t *page)
{
    if (!statement->zone) {
        statement->zone = zone_field(page);
        statement->has_balances = json_is_integer(json_object_get(page, "opening_balance"));
        statement->opening = statement->closing = json_integer_at(page, "opening_balance");
    }
    size_t index;
    json_t *line;
    json_array_foreach (json_object_get(page, "lines"), index, line) {
        statement->closing =
            units_narrow((wide_units)statement->closing + json_integer_at(line, "units"));
        if (statement->has_balances)
            json_put_count(line, "balance", statement->closing);
        if (statement->totals)
            totals_add(statement->totals, line);
        else
            json_array_append(statement->lines, line);
    }
}

static void append_csv_cell(GString *line, const struct column *column, const json_t *row,
                            GTimeZone *zone)
{
    if (column->kind == FIGURE_MONEY) {
        double money = json_figure_at(row, column->key);
        if (!isnan(money)) /* to a millionth, and never as -0 */
            g_string_append_printf(line, "%.6f", fabs(money) < 0.5e-6 ? 0 : money);
        return;
    }
    g_autofree char *cell = column_cell(column, row, zone);
    g_autofree char *printable = text_printable(cell);
    if (column->kind == FIGURE_TEXT)
        csv_append_text(line, printable);
    else
        g_string_append(line, cell);
}

static void print_as_csv(const struct statement *statement)
{
    for (const struct column *column = statement->columns; !statement->is_begun && column->key;
         column++)
        printf("%s%c", column->key, column[1].key ? ',' : '\n');
    for (size_t i = 0; i < json_array_size(statement->lines); i++) {
        g_autoptr(GString) line = g_string_new(NULL);
        for (const struct column *column = statement->columns; column->key; column++) {
            append_csv_cell(line, column, json_array_get(statement->lines, i), statement->zone);
            g_string_append_c(line, column[1].key ? ',' : '\n');
        }
        fputs(line->str, stdout);
    }
}

static void print_as_json(struct statement *statement)
{
    if (!statement->is_begun) {
        statement->whole.is_object = true;
        statement->list =
            json_stream_open(&statement->whole, statement->totals ? "totals" : "entries", false);
    }
    g_autoptr(GPtrArray) in_units = g_ptr_array_new();
    for (const struct column *column = statement->columns; column->key; column++)
        if (column->kind == FIGURE_UNITS)
            g_ptr_array_add(in_units, (void *)column->key);
    g_ptr_array_add(in_units, NULL);
    for (size_t i = 0; i < json_array_size(statement->lines); i++) {
        g_autoptr(Json) object = json_object();
        for (const struct column *column = statement->columns; column->key; column++) {
            json_t *value = json_object_get(json_array_get(statement->lines, i), column->key);
            json_object_set_nocheck(object, column->key, value ? value : json_null());
        }
        units_publish(object, (const char *const *)in_units->pdata);
        json_stream_add(&statement->list, NULL, object);
    }
}

static void end_json(struct statement *statement)
{
    json_stream_close(&statement->list);
    g_autoptr(Json) balances = json_object();
    if (statement->has_balances) {
        json_put_count(balances, "opening_balance", statement->opening);
        json_put_count(balances, "closing_balance", statement->closing);
        units_publish(balances, (const char *const[]){"opening_balance", "closing_balance", NULL});
    }
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (balances, key, value)
        json_stream_add(&statement->whole, key, value);
    json_stream_close(&statement->whole);
}

static void print_as_long_table(struct statement *statement)
{
    g_autoptr(GPtrArray) shown = columns_shown(statement->columns, NULL);
    if (!statement->table)
        statement->table = columns_table(shown);
    table_add_rows(statement->table, shown, statement->lines, SIZE_MAX, statement->zone);
    print_table_so_far(statement->table);
}

static void end_table(struct statement *statement)
{
    if (statement->table)
        print_as_long_table(statement);
    else
        statement->table =
            rows_table(statement->columns, statement->lines, SIZE_MAX, statement->zone);
    if (statement->table)
        print_table(statement->table);
    else if (statement->columns == user_columns)
        print_line("No user's job was charged or refunded.");
    else
        print_line("There are no entries to show.");
    if (statement->has_balances)
        print_line("Opening balance %s, closing balance %s.", units_format(statement->opening).text,
                   units_format(statement->closing).text);
}

static void print_lines(struct statement *statement)
{
    if (statement->format == AS_JSON)
        print_as_json(statement);
    else if (statement->format == AS_CSV)
        print_as_csv(statement);
    else
        print_as_long_table(statement);
    statement->is_begun = true;
    json_array_clear(statement->lines);
}

static void print_the_rest(struct statement *statement)
{
    if (statement->totals) {
        json_decref(statement->lines);
        statement->lines = totals_rows(statement->totals);
    }
    if (statement->format == AS_TABLE)
        end_table(statement);
    else
        print_lines(statement);
    if (statement->format == AS_JSON)
        end_json(statement);
}

static bool fetch(struct statement *statement, const char *state, json_t *arguments, GError **error)
{
    for (;;) {
        g_autoptr(Json) page = client_call(state, "bank-statement", json_incref(arguments), error);
        if (!page)
            return false;
        add_page(statement, page);
        if (json_array_size(statement->lines) >= LINES_HELD)
            print_lines(statement);
        json_t *next = json_object_get(page, "next");
        if (!json_is_integer(next))
            return true;
        json_object_set(arguments, "page", next);
    }
}

static bool choose_format(const char *by, bool csv, bool json, enum format *format, GError **error)
{
    if (by && !text_list_has("account,user", by))
        return usage_failure(error, "--by takes `account` or `user`, not `%s`", by);
    if (csv && json)
        return usage_failure(error, "give --csv or --json, not both");
    if (csv || json)
        *format = csv ? AS_CSV : AS_JSON;
    return true;
}

static int run(int argc, char **argv)
{
    g_autofree char *account = NULL;
    g_autofree char *user = NULL;
    g_autofree char *from = NULL;
    g_autofree char *until = NULL;
    g_autofree char *by = NULL;
    g_autofree char *state = NULL;
    gboolean csv = FALSE;
    gboolean json = FALSE;
    const GOptionEntry entries[] = {
        TEXT_OPTION("account", &account, "Only this account; the same as the operand", "NAME"),
        TEXT_OPTION("user", &user, "Only charges and refunds for this user's jobs", "NAME"),
        TEXT_OPTION("from", &from, "Entries made at this date or later", "DATE"),
        TEXT_OPTION("until", &until, "Entries made before this date", "DATE"),
        TEXT_OPTION("by", &by, "Totals for each `account` or `user`, in place of entries", "WHAT"),
        {"csv", 0, 0, G_OPTION_ARG_NONE, &csv, "Print CSV", NULL},
        JSON_OPTION(&json),
        STATE_OPTION(&state),
        {0},
    };
    g_autoptr(GError) error = NULL;
    enum format format = AS_TABLE;
    g_autoptr(Json) arguments =
        bank_parse(&bank_statement_command, entries, (const char *const[]){"account", NULL}, 0,
                   argc, argv, &error);
    if (!arguments || !choose_format(by, csv, json, &format, &error))
        return command_report(error);
    bank_add_argument(arguments, "account", account);
    bank_add_argument(arguments, "user", user);
    bank_add_argument(arguments, "from", from);
    bank_add_argument(arguments, "until", until);

    struct column table_columns[G_N_ELEMENTS(line_columns)];
    make_table_columns(table_columns);
    struct statement statement = {format, format == AS_TABLE ? table_columns : line_columns,
                                  json_array(), by ? totals_new(by) : NULL};
    if (by)
        statement.columns = g_str_equal(by, "user") ? user_columns : account_columns;
    bool fetched = fetch(&statement, state, arguments, &error);
    if (fetched)
        print_the_rest(&statement);
    statement_release(&statement);
    return fetched ? 0 : command_report(error);
}

const struct command bank_statement_command = {
    .name = "bank statement",
    .operands = "[ACCOUNT]",
    .summary = "List a period's entries, or their totals, in units and money",
    .example = "mete bank statement physics --from 2030-01-01 --until 2030-04-01\n"
               "mete bank statement physics --by user --csv",
    .run = run,
};
