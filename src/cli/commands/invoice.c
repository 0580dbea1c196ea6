#include "analysis/invoice.h"

#include "cli/analysis/figures_csv.h"
#include "cli/analysis/gather.h"
#include "cli/cells.h"
#include "cli/output.h"
#include "cli/output_file.h"
#include "cli/rows.h"
#include "report/findings.h"
#include "report/invoice_page.h"

#include <stdlib.h>

extern const struct command command_invoice;

struct invoice_flags {
    char *month;
    char *output;
    gboolean as_json;
    gboolean as_csv;
    gboolean with_lines;
    bool output_is_csv;
};

/* Makes it the options' period. */
static bool read_month(const char *text, struct analysis_options *options, GError **error)
{
    if (!text)
        return usage_failure(error, "name the month, as in --month 2026-02");
    if (!g_regex_match_simple("^(19[7-9]|[2-8]\\d\\d)\\d-(0?[1-9]|1[0-2])$", text, 0, 0))
        return usage_failure(error, "--month: `%s` is not a month such as 2026-02", text);
    char *rest = NULL;
    long year = strtol(text, &rest, 10);
    long month = strtol(rest + 1, NULL, 10);
    options->from = g_strdup_printf("%ld-%02ld", year, month);
    options->until = g_strdup_printf("%ld-%02ld", year + month / 12, month % 12 + 1);
    return true;
}

/* A file is a page, unless its name or --csv says otherwise. */
static bool choose_outputs(struct invoice_flags *flags, const struct analysis_options *options,
                           GError **error)
{
    const char *path = flags->output;
    g_autofree char *lower = g_ascii_strdown(path ? path : "", -1);
    if (flags->as_json && flags->as_csv)
        return usage_failure(error, "choose one of --json and --csv");
    if (flags->as_json && g_str_equal(lower, "-"))
        return usage_failure(error, "`-o -` and --json cannot share the output");
    flags->output_is_csv = g_str_has_suffix(lower, ".csv") ||
                           (path && flags->as_csv && !g_str_has_suffix(lower, ".html"));
    return !path ||
           (output_spares_inputs("-o", path, options->paths, error) &&
            output_spares_inputs("-o", path, (const char *const[]){options->policy, NULL}, error));
}

static void print_invoice(const json_t *invoice, bool with_lines)
{
    g_autoptr(GTimeZone) zone = zone_field(invoice);
    g_autofree char *source = source_of(invoice, zone);
    print_line("Invoice for %s · %s", json_text_at(invoice, "month"), source);
    print_sentences(invoice_findings(invoice, zone));
    const json_t *accounts = json_object_get(invoice, "accounts");
    print_rows(NULL, invoice_account_columns(invoice).list, accounts, SIZE_MAX, zone);
    for (size_t i = 0; with_lines && i < json_array_size(accounts); i++) {
        const json_t *account = json_array_get(accounts, i);
        print_rows(json_text_at(account, "account"), invoice_line_columns(invoice).list,
                   json_object_get(account, "lines"), SIZE_MAX, zone);
    }
    print_sentences(invoice_caveats(invoice));
}

/* A sheet has no place for them. */
static void warn_of_gaps(const json_t *invoice)
{
    g_autoptr(GTimeZone) zone = zone_field(invoice);
    g_autoptr(GPtrArray) findings = invoice_findings(invoice, zone);
    g_autoptr(GPtrArray) caveats = invoice_caveats(invoice);
    for (guint i = json_integer_at(invoice, "runs") ? 1 : 0; i < findings->len; i++)
        command_warn("%s", (const char *)findings->pdata[i]);
    for (guint i = 0; i < caveats->len; i++)
        command_warn("%s", (const char *)caveats->pdata[i]);
}

static bool write_invoice(const json_t *invoice, const struct invoice_flags *flags, GError **error)
{
    bool needs_csv = flags->as_csv || flags->output_is_csv;
    g_autofree char *csv = needs_csv ? invoice_csv(invoice, flags->with_lines) : NULL;
    g_autofree char *page = flags->output && !flags->output_is_csv ? invoice_html(invoice) : NULL;
    if (needs_csv)
        warn_of_gaps(invoice);
    if (flags->output && !output_file_write(flags->output, page ? page : csv, error))
        return false;
    if (flags->as_json)
        print_json(invoice);
    else if (csv && !flags->output_is_csv)
        fputs(csv, stdout);
    else if (!flags->output)
        print_invoice(invoice, flags->with_lines);
    return true;
}

static int run(int argc, char **argv)
{
    struct invoice_flags flags = {0};
    const GOptionEntry entries[] = {
        {"month", 0, 0, G_OPTION_ARG_FILENAME, &flags.month, "The month to bill", "2026-02"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &flags.output,
         "Write a page to print, or CSV if the name ends in .csv", "FILE"},
        {"csv", 0, 0, G_OPTION_ARG_NONE, &flags.as_csv, "Print CSV, for a spreadsheet", NULL},
        {"lines", 0, 0, G_OPTION_ARG_NONE, &flags.with_lines,
         "In text and CSV, give each user and partition of an account", NULL},
        JSON_OPTION(&flags.as_json),
        {0},
    };
    g_auto(AnalysisOptions) options = {0};
    g_autoptr(GError) error = NULL;
    bool ok = analysis_options_parse(&options, &command_invoice, ANALYSIS_OF_COSTS, entries, argc,
                                     argv, &error) &&
              read_month(flags.month, &options, &error) && choose_outputs(&flags, &options, &error);
    g_autoptr(Json) invoice = ok ? gather_figures(&options, invoice_of, &error) : NULL;
    ok = invoice && write_invoice(invoice, &flags, &error);
    g_free(flags.month);
    g_free(flags.output);
    return ok ? 0 : command_report(error);
}

const struct command command_invoice = {
    .name = "invoice",
    .help_section = FOR_ANALYSIS,
    .operands = "[JOBS...]",
    .summary = "Draw up each account's statement for a month",
    .example = "mete invoice --month 2026-02 --csv\n"
               "mete invoice --month 2026-02 jobs.txt --policy site.yaml -o february.html",
    .run = run,
};
