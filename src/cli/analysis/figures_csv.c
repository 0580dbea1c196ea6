#include "cli/analysis/figures_csv.h"

#include "analysis/money.h"
#include "formats/csv.h"
#include "report/invoice_page.h"

#include <math.h>
#include <string.h>

/* Programs may count columns, so new ones go at the end. */
#define STATISTICS_KEYS                                                                            \
    "jobs,cpu_hours,gpu_hours,normal_fraction,lost_cpu_hours,charge,money,"                        \
    "min_wait_s,mean_wait_s,p95_wait_s,max_wait_s,"                                                \
    "min_eligible_wait_s,mean_eligible_wait_s,p95_eligible_wait_s,max_eligible_wait_s,"            \
    "accuracy.no_stayer.jobs,accuracy.no_stayer.cpu_hours,"                                        \
    "accuracy.understayer.jobs,accuracy.understayer.cpu_hours,"                                    \
    "accuracy.normal.jobs,accuracy.normal.cpu_hours,"                                              \
    "accuracy.overstayer.jobs,accuracy.overstayer.cpu_hours,"                                      \
    "median_wait_s,memory_gib_hours,utilization,memory_utilization,gpu_utilization,"               \
    "efficiency.cpu,efficiency.memory,efficiency.gpu,"                                             \
    "idle_cpu_hours,idle_memory_gib_hours,idle_gpu_hours,idle_charge,idle_money,"                  \
    "saved_cpu_hours,saved_memory_gib_hours,saved_gpu_hours,saved_charge,saved_money,"             \
    "energy_kwh,parent,"                                                                           \
    "causes.not_eligible,causes.limit,causes.outage,causes.reservation,causes.cpus,causes.memory," \
    "causes.gpus,causes.node_type,causes.behind_others,causes.unexplained"
#define REQUEST_KEYS "cpus,memory_mib,gpus,sufficient_cpus,sufficient_memory_mib,sufficient_gpus"
#define INVOICE_KEYS "runs,cpu_hours,gpu_hours,memory_gib_hours,charge,money,currency"

typedef struct sheet {
    GString *text;
    GStrv keys;
    int money_decimals;
} Sheet;

static struct sheet sheet_new(const char *keys, const json_t *figures)
{
    return (struct sheet){g_string_new(NULL), g_strsplit(keys, ",", -1),
                          currency_decimals(json_text_at(figures, "currency"))};
}

static char *sheet_finish(struct sheet *sheet)
{
    g_strfreev(sheet->keys);
    return g_string_free(sheet->text, false);
}

/* These end the line. `accuracy.normal.jobs` is headed `normal_jobs`. */
static void append_header(struct sheet *sheet)
{
    for (char **key = sheet->keys; *key; key++) {
        size_t skipped = g_str_has_prefix(*key, "accuracy.") ? strlen("accuracy.") : 0;
        g_autofree char *heading = g_strdelimit(g_strdup(*key + skipped), ".", '_');
        g_string_append_printf(sheet->text, "%s%c", heading, key[1] ? ',' : '\n');
    }
}

static void append_row(struct sheet *sheet, const json_t *row)
{
    for (char **key = sheet->keys; *key; key++) {
        double figure = figure_value(row, *key);
        if (isnan(figure))
            csv_append_text(sheet->text, json_text_at(row, *key));
        else if (g_str_has_suffix(*key, "money"))
            g_string_append(sheet->text, money_plain(figure, sheet->money_decimals).text);
        else
            csv_append_number(sheet->text, figure);
        g_string_append_c(sheet->text, key[1] ? ',' : '\n');
    }
}

/* Each begins with `lead`, and with its values for the keys of `names`. */
static void append_rows(struct sheet *sheet, const char *lead, name_list names, const json_t *rows)
{
    for (size_t i = 0; i < json_array_size(rows); i++) {
        g_string_append(sheet->text, lead);
        for (name_list name = names; name && *name; name++) {
            csv_append_text(sheet->text, json_text_at(json_array_get(rows, i), *name));
            g_string_append_c(sheet->text, ',');
        }
        append_row(sheet, json_array_get(rows, i));
    }
}

static void append_crossed(struct sheet *sheet, const json_t *statistics,
                           const enum dimension *crossed)
{
    g_string_printf(sheet->text, "%s,", crossed_name(crossed).text);
    append_header(sheet);
    append_rows(sheet, "",
                (const char *[]){dimension_name(crossed[0]), dimension_name(crossed[1]), NULL},
                view_rows((struct grouping_view){statistics, crossed[0], crossed[1]}));
}

static void append_dimensions(struct sheet *sheet, const json_t *statistics, unsigned dimensions)
{
    bool is_one_table = dimensions && (dimensions & (dimensions - 1)) == 0;
    g_string_printf(sheet->text, "%s,",
                    is_one_table ? dimension_name(g_bit_nth_lsf(dimensions, -1)) : "by,name");
    append_header(sheet);
    if (!dimensions) {
        g_string_append(sheet->text, "total,,");
        append_row(sheet, statistics);
    }
    for (enum dimension by = 0; by < DIMENSION_COUNT; by++) {
        g_autofree char *lead = g_strconcat(dimension_name(by), ",", NULL);
        if (!dimensions || dimensions & 1U << by)
            append_rows(sheet, is_one_table ? "" : lead, (const char *[]){"name", NULL},
                        group_rows(statistics, by));
    }
}

char *statistics_csv(const json_t *statistics, const struct query *query)
{
    bool lists_jobs = query->dimensions & 1U << BY_JOB;
    struct sheet sheet =
        sheet_new(lists_jobs ? STATISTICS_KEYS "," REQUEST_KEYS : STATISTICS_KEYS, statistics);
    if (query->is_crossed)
        append_crossed(&sheet, statistics, query->crossed);
    else
        append_dimensions(&sheet, statistics, query->dimensions);
    return sheet_finish(&sheet);
}

char *invoice_csv(const json_t *invoice, bool by_line)
{
    struct sheet sheet =
        sheet_new(by_line ? "account,month,department,user,partition," INVOICE_KEYS
                          : "account,month,department,parent," INVOICE_KEYS ",own_charge,own_money",
                  invoice);
    g_autoptr(Json) rows =
        by_line ? invoice_lines(invoice) : json_incref(json_object_get(invoice, "accounts"));
    append_header(&sheet);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        g_autoptr(Json) row = json_copy(json_array_get(rows, i));
        json_put_text(row, "month", json_text_at(invoice, "month"));
        json_put_text(row, "currency", json_text_at(invoice, "currency"));
        append_row(&sheet, row);
    }
    return sheet_finish(&sheet);
}
