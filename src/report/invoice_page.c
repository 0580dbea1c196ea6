#include "report/invoice_page.h"

#include "report/findings.h"
#include "report/html.h"

/* `12.50 EUR`, else `625 service units`. Free with g_free. */
static char *amount_of(const json_t *invoice, const json_t *part)
{
    const char *currency = json_text_at(invoice, "currency");
    if (currency)
        return g_strdup_printf("%s %s", figure_at(part, "money", money_kind(currency)).text,
                               currency);
    return g_strdup_printf("%s service units", figure_at(part, "charge", FIGURE_CHARGE).text);
}

GPtrArray *invoice_findings(const json_t *invoice, GTimeZone *zone)
{
    GPtrArray *out = g_ptr_array_new_with_free_func(g_free);
    const char *month = json_text_at(invoice, "month");
    const json_t *accounts = json_object_get(invoice, "accounts");
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(accounts); i++)
        count += json_array_size(json_object_get(json_array_get(accounts, i), "lines")) > 0;
    g_autofree char *amount = amount_of(invoice, invoice);
    if (count == 0)
        say(out, "Nothing ran in %s.", month);
    else
        say(out, "The jobs of %s account%s cost %s in %s.", number_format((double)count, 0).text,
            count == 1 ? "" : "s", amount, month);
    if (json_integer_at(invoice, "running"))
        say(out,
            "This is provisional, as the input stops before the month does. Jobs that were still "
            "running: %s.",
            figure_at(invoice, "running", FIGURE_NUMBER).text);
    if (count > 0 && json_integer_at(invoice, "input_begins")) {
        g_autofree char *day =
            column_cell(&(struct column){"input_begins", .kind = FIGURE_DATE}, invoice, zone);
        say(out, "The input seems to begin on %s, so jobs that ended earlier may be missing.", day);
    }
    return out;
}

GPtrArray *invoice_caveats(const json_t *invoice)
{
    static const char *const counts[][2] = {
        {"undated_runs", "Runs with no date, which belong to no month"},
        {"untimed_runs", "Runs of unknown length, which are not billed"},
    };
    GPtrArray *out = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        if (json_integer_at(invoice, counts[i][0]))
            say(out, "%s: %s.", counts[i][1], figure_at(invoice, counts[i][0], FIGURE_NUMBER).text);
    add_input_caveats(out, invoice);
    if (!json_text_at(invoice, "currency"))
        say(out, "Service units have no price; give --price, or a policy with `billing.price`.");
    return out;
}

static struct group_columns columns_between(const json_t *invoice, struct column first,
                                            struct column last)
{
    const char *currency = json_text_at(invoice, "currency");
    return (struct group_columns){{
        first,
        {"money", currency, money_kind(currency)},
        {"charge", "Units", FIGURE_CHARGE},
        {"cpu_hours", "CPU-hours"},
        {"gpu_hours", "GPU-hours", .is_optional = true},
        {"memory_gib_hours", "GiB-hours", .is_optional = true},
        {"runs", "Runs"},
        last,
    }};
}

struct group_columns invoice_account_columns(const json_t *invoice)
{
    return columns_between(invoice, (struct column){"account", "Account", FIGURE_TEXT},
                           (struct column){"parent", "Part of", FIGURE_TEXT, true});
}

struct group_columns invoice_line_columns(const json_t *invoice)
{
    return columns_between(invoice, (struct column){"user", "User", FIGURE_TEXT},
                           (struct column){"partition", "Partition", FIGURE_TEXT, true});
}

json_t *invoice_lines(const json_t *invoice)
{
    json_t *all = json_array();
    const json_t *accounts = json_object_get(invoice, "accounts");
    for (size_t i = 0; i < json_array_size(accounts); i++) {
        const json_t *account = json_array_get(accounts, i);
        const json_t *lines = json_object_get(account, "lines");
        for (size_t k = 0; k < json_array_size(lines); k++) {
            json_t *line = json_copy(json_array_get(lines, k));
            json_put_text(line, "account", json_text_at(account, "account"));
            json_put_text(line, "department", json_text_at(account, "department"));
            json_array_append_new(all, line);
        }
    }
    return all;
}

/* An object with the rows of the accounts directly under each, and under "" those at the top. */
static json_t *accounts_by_parent(const json_t *accounts)
{
    json_t *families = json_object();
    for (size_t i = 0; i < json_array_size(accounts); i++) {
        json_t *row = json_copy(json_array_get(accounts, i));
        const char *parent = json_text_at(row, "parent") ? json_text_at(row, "parent") : "";
        if (!json_object_get(families, parent))
            json_object_set_new(families, parent, json_array());
        json_array_append_new(json_object_get(families, parent), row);
        json_object_del(row, "parent");
    }
    return families;
}

static void write_statement(struct page *page, const json_t *invoice, const json_t *account,
                            const json_t *children)
{
    const char *parent = json_text_at(account, "parent");
    const char *currency = json_text_at(invoice, "currency");
    g_autofree char *amount = amount_of(invoice, account);
    html(page, "<article class=\"sheet\"><h3>%s</h3><p>Statement for %s%s%s: <b>%s</b></p>",
         json_text_at(account, "account"), json_text_at(invoice, "month"),
         parent ? ", as part of " : "", parent ? parent : "", amount);
    page_whole_table(page, "The accounts that are part of it",
                     invoice_account_columns(invoice).list, children);
    page_whole_table(page, children ? "Its own jobs" : "Its jobs",
                     invoice_line_columns(invoice).list, json_object_get(account, "lines"));
    if (currency && !json_is_number(json_object_get(invoice, "money_per_unit")))
        page_note(page, "The price of a service unit changed. Each run has the price at its end.");
    else if (currency)
        page_note(page, "A service unit costs %.9g %s.", json_number_at(invoice, "money_per_unit"),
                  currency);
    html(page, "</article>");
}

char *invoice_html(const json_t *invoice)
{
    const json_t *accounts = json_object_get(invoice, "accounts");
    g_autoptr(Json) families = accounts_by_parent(accounts);
    struct page page = page_begin(json_text_at(invoice, "timezone"));
    page_conclusion(&page, invoice_findings(invoice, page.zone));
    page_section(&page, "summary", "Summary");
    page_whole_table(&page, json_object_size(families) > 1 ? "Departments" : "Accounts",
                     invoice_account_columns(invoice).list, json_object_get(families, ""));
    page_note(&page, "A run is billed for what it held, and only for its time within the month.");
    page_list(&page, invoice_caveats(invoice));
    if (json_array_size(accounts))
        page_section(&page, "statements", "Statements");
    for (size_t i = 0; i < json_array_size(accounts); i++) {
        const json_t *account = json_array_get(accounts, i);
        write_statement(&page, invoice, account,
                        json_object_get(families, json_text_at(account, "account")));
    }
    g_autofree char *title = g_strconcat("Invoice for ", json_text_at(invoice, "month"), NULL);
    g_autofree char *source = source_of(invoice, page.zone);
    return page_finish(&page, title, source, 0);
}
