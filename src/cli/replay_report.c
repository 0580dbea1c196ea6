#include "cli/replay_report.h"

#include "base/text.h"
#include "cli/output.h"
#include "cli/rows.h"
#include "report/waits.h"

#include <math.h>

#define ACCOUNTS_SHOWN 10

static struct number_text figure(const json_t *object, const char *key, int decimals)
{
    return number_format(json_number_at(object, key), decimals);
}

static struct duration_text length(const json_t *object, const char *key)
{
    return duration_format_brief(llround(json_number_at(object, key)));
}

static void print_counts(const json_t *summary)
{
    static const struct {
        const char *key;
        const char *label;
        const char *meaning;
    } counts[] = {
        {"extra_runs", "Extra runs", "of jobs that were requeued or resized"},
        {"earlier_runs", "Earlier runs", "cut short in the record; their jobs are replayed once"},
        {"skipped", "Skipped", "never ran, too wide for the pool, or malformed"},
        {"malformed", "Malformed", "rows that could not be read"},
        {"refused", "Refused", "at submission"},
        {"cancelled", "Cancelled", "a dependency could not be met"},
        {"pending", "Left pending", "could never start"},
        {"timeouts", "Timed out", "cut at their time limit"},
        {"preemptions", "Preemptions", "runs evicted"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        if (json_integer_at(summary, counts[i].key))
            print_line("  %-22s %10s  %s", counts[i].label, figure(summary, counts[i].key, 0).text,
                       counts[i].meaning);
}

static void print_metrics(const json_t *summary)
{
    print_line("  %-22s %10s", "Mean wait", length(summary, "mean_wait_s").text);
    print_line("  %-22s %10s", "Longest wait", length(summary, "max_wait_s").text);
    print_line("  %-22s %10s", "  as first in line",
               length(summary, "max_first_in_line_wait_s").text);
    print_line("  %-22s %10s  %s jobs of accounts with nothing running", "Mean wait of new work",
               length(summary, "new_work_mean_wait_s").text,
               figure(summary, "new_work_jobs", 0).text);
    print_line("  %-22s %10.2f", "Mean bounded slowdown",
               json_number_at(summary, "mean_bounded_slowdown"));
    print_line("  %-22s %9.1f%%", "Utilization", 100 * json_number_at(summary, "utilization"));
    print_line("  %-22s %10s  started later than booked", "Near misses",
               figure(summary, "near_misses", 0).text);
}

static void print_estimates(const json_t *estimates)
{
    if (!estimates)
        return;
    print_line("  %-22s %10s  waiting jobs; %s more had none", "Starts estimated",
               figure(estimates, "jobs", 0).text, figure(estimates, "missing", 0).text);
    if (json_integer_at(estimates, "jobs") > 0)
        print_line("  %-22s %10s  mean %s; %.0f%% started later than estimated",
                   "Median error of those", length(estimates, "median_error_s").text,
                   length(estimates, "mean_error_s").text,
                   100 * json_number_at(estimates, "late_fraction"));
}

static void print_section(const struct table *table, const json_t *rows)
{
    if (json_array_size(rows) == 0)
        return;
    print_line("%s", "");
    print_table(table);
}

static void print_refusals(const json_t *rows)
{
    g_autoptr(Table) table = table_new("REFUSED FOR|JOBS>|FOR EXAMPLE");
    size_t index = 0;
    const json_t *row = NULL;
    json_array_foreach (rows, index, row) {
        table_cell(table, "%s", json_text_at(row, "reason"));
        table_cell(table, "%s", figure(row, "jobs", 0).text);
        table_cell(table, "%s", json_text_at(row, "example"));
    }
    print_section(table, rows);
}

static void print_caps(const json_t *rows)
{
    g_autoptr(Table) table = table_new("ELASTIC CAP|OF|GOAL>|LOWEST>|HIGHEST>|UNDER GOAL>");
    size_t index = 0;
    const json_t *row = NULL;
    json_array_foreach (rows, index, row) {
        table_cell(table, "%s", json_text_at(row, "limit"));
        table_cell(table, "%s", json_text_at(row, "measure"));
        table_cell(table, "%s", figure(row, "goal", 0).text);
        table_cell(table, "%s", figure(row, "lowest", 0).text);
        table_cell(table, "%s", figure(row, "highest", 0).text);
        table_cell(table, "%s (%.1f%%)", length(row, "under_goal_s").text,
                   100 * json_number_at(row, "under_goal_fraction"));
    }
    print_section(table, rows);
}

static bool uses_bank(const json_t *row)
{
    return json_number_at(row, "spent") != 0 || json_number_at(row, "balance") != 0;
}

/* The biggest users, and every account that has money in the bank or spent any. */
static void print_accounts(const json_t *rows, const char *currency)
{
    g_autoptr(Json) sorted = json_array();
    bool with_bank = false;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_array_append(sorted, json_array_get(rows, i));
        with_bank = with_bank || uses_bank(json_array_get(rows, i));
    }
    json_sort(sorted, json_compare_falling, "charge");
    g_autofree char *headings =
        g_strconcat("ACCOUNT|JOBS>|MEAN WAIT>|CPU-HOURS>|CHARGE>", currency ? "|MONEY>" : "",
                    with_bank ? "|SPENT>|BALANCE>" : "", NULL);
    g_autoptr(Table) table = table_new(headings);
    guint left_out = 0;
    for (size_t i = 0; i < json_array_size(sorted); i++) {
        const json_t *row = json_array_get(sorted, i);
        if (i >= ACCOUNTS_SHOWN && !uses_bank(row)) {
            left_out++;
            continue;
        }
        table_cell(table, "%s", json_text_at(row, "account"));
        table_cell(table, "%s", figure(row, "jobs", 0).text);
        table_cell(table, "%s", length(row, "mean_wait_s").text);
        table_cell(table, "%s", figure(row, "cpu_hours", 1).text);
        table_cell(table, "%s", figure(row, "charge", 2).text);
        if (currency)
            table_cell(table, "%s %.2f", currency, json_number_at(row, "money"));
        if (with_bank) {
            table_cell(table, "%s", figure(row, "spent", 2).text);
            table_cell(table, "%s", figure(row, "balance", 2).text);
        }
    }
    print_section(table, rows);
    if (left_out)
        print_line("and %u more; --json lists every account", left_out);
}

void print_replay_report(const char *policy_name, const json_t *summary)
{
    print_line("Replayed %s job%s under %s on %s CPU%s, over %s.", figure(summary, "jobs", 0).text,
               json_integer_at(summary, "jobs") == 1 ? "" : "s", policy_name,
               figure(summary, "cpus", 0).text, json_integer_at(summary, "cpus") == 1 ? "" : "s",
               length(summary, "span_s").text);
    print_line("%s", "");
    print_metrics(summary);
    print_counts(summary);
    print_estimates(json_object_get(summary, "start_estimates"));
    g_autoptr(Json) causes = cause_rows(json_object_get(summary, "causes"));
    print_rows(NULL, cause_columns, causes, SIZE_MAX, NULL);
    print_refusals(json_object_get(summary, "refusals"));
    print_caps(json_object_get(summary, "elastic_caps"));
    print_accounts(json_object_get(summary, "accounts"), json_text_at(summary, "currency"));
}
