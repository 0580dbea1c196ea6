#include "cli/bank/subcommands.h"

#include "base/calendar.h"

static void publish(json_t *balance)
{
    units_publish(balance, (const char *const[]){"balance", "held", "available", "credit_limit",
                                                 "queued", "spent_per_day", NULL});
    size_t index;
    json_t *deposit;
    json_array_foreach (json_object_get(balance, "deposits"), index, deposit)
        units_publish(deposit, (const char *const[]){"amount", NULL});
}

static void print_overview(const json_t *balances, GTimeZone *zone)
{
    g_autoptr(Table) table = table_new("ACCOUNT|BALANCE>|HELD>|AVAILABLE>|QUEUED>|RUNS OUT");
    size_t index;
    const json_t *each;
    json_array_foreach (balances, index, each) {
        table_cell(table, "%s", json_text_at(each, "account"));
        table_cell(table, "%s", units_text_at(each, "balance").text);
        table_cell(table, "%s", units_text_at(each, "held").text);
        table_cell(table, "%s", units_text_at(each, "available").text);
        table_cell(table, "%s%s", units_text_at(each, "queued").text,
                   json_integer_at(each, "queued_jobs_without_limit") ? "+" : "");
        table_cell(table, "%.10s", instant_field(each, "runs_out", zone).text);
    }
    print_table(table);
}

static void print_deposits(const json_t *deposits, GTimeZone *zone)
{
    g_autoptr(Table) table = table_new("UNITS LEFT>|BEGIN|EXPIRE");
    size_t index;
    const json_t *deposit;
    json_array_foreach (deposits, index, deposit) {
        bool expires = json_is_integer(json_object_get(deposit, "valid_until"));
        table_cell(table, "%s", units_text_at(deposit, "amount").text);
        table_cell(table, "%s", instant_field(deposit, "valid_from", zone).text);
        table_cell(table, "%s",
                   expires ? instant_field(deposit, "valid_until", zone).text : "never");
    }
    print_line("%s", "");
    print_table(table);
}

static void print_outlook(const json_t *balance, GTimeZone *zone)
{
    int64_t job_count = json_integer_at(balance, "queued_jobs");
    int64_t unlimited_count = json_integer_at(balance, "queued_jobs_without_limit");
    print_line("Queued        %s for %" G_GINT64_FORMAT " waiting job%s%s",
               units_text_at(balance, "queued").text, job_count, job_count == 1 ? "" : "s",
               unlimited_count ? ", not counting those with no time limit" : "");
    print_line("Recent rate   %s a day", units_text_at(balance, "spent_per_day").text);
    const char *otherwise =
        json_integer_at(balance, "balance") > 0 ? "not at this rate" : "already";
    bool has_date = json_is_integer(json_object_get(balance, "runs_out"));
    print_line("Runs out      %s",
               has_date ? instant_field(balance, "runs_out", zone).text : otherwise);
}

static void print_account(const json_t *balance, GTimeZone *zone)
{
    const char *currency = json_text_at(balance, "currency");
    g_autofree char *worth =
        currency ? g_strdup_printf(" (%s %.2f)", currency, json_number_at(balance, "money")) : NULL;
    print_line("Account       %s", json_text_at(balance, "account"));
    print_line("Balance       %s units%s", units_text_at(balance, "balance").text,
               worth ? worth : "");
    if (json_integer_at(balance, "credit_limit") > 0)
        print_line("Credit limit  %s", units_text_at(balance, "credit_limit").text);
    print_line("Held          %s", units_text_at(balance, "held").text);
    print_line("Available     %s", units_text_at(balance, "available").text);
    print_outlook(balance, zone);
    if (json_array_size(json_object_get(balance, "deposits")) > 0)
        print_deposits(json_object_get(balance, "deposits"), zone);
}

static int run(int argc, char **argv)
{
    g_autofree char *state = NULL;
    gboolean json = FALSE;
    const GOptionEntry entries[] = {JSON_OPTION(&json), STATE_OPTION(&state), {0}};
    g_autoptr(GError) error = NULL;
    json_t *arguments = bank_parse(&bank_balance_command, entries,
                                   (const char *const[]){"account", NULL}, 0, argc, argv, &error);
    bool is_one = json_text_at(arguments, "account") != NULL;
    g_autoptr(Json) reply =
        arguments ? client_call(state, "bank-balance", arguments, &error) : NULL;
    if (!reply)
        return command_report(error);

    json_t *balances = json_object_get(reply, "accounts");
    g_autoptr(GTimeZone) zone = zone_field(reply);
    if (json) {
        for (size_t i = 0; i < json_array_size(balances); i++)
            publish(json_array_get(balances, i));
        print_json(is_one ? json_array_get(balances, 0) : balances);
    } else if (is_one) {
        print_account(json_array_get(balances, 0), zone);
    } else {
        print_overview(balances, zone);
    }
    return 0;
}

const struct command bank_balance_command = {
    .name = "bank balance",
    .operands = "[ACCOUNT]",
    .summary = "Show what an account has, what is held, and when it expires or runs out",
    .example = "mete bank balance physics\nmete bank balance --json",
    .run = run,
};
