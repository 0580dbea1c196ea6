/* GrpTRESMins as the bank's balances. Payment is by partition, so once any account has a budget,
 * those without one get credit that they cannot use up. */
#include "formats/slurm/import/importer.h"

#include <math.h>

#define KEYS "GrpTRESMins,GrpCPUMins"
#define AMPLE_UNITS 1e12

/* Minutes of one TRES; negative if there is no such budget. */
static double minutes_of(struct importer *importer, const struct slurm_entry *entry,
                         const char *tres)
{
    g_auto(GStrv) items = slurm_items(entry, "GrpTRESMins");
    double minutes =
        slurm_list_has("cpu", tres) ? (double)import_count(importer, entry, "GrpCPUMins", -1) : -1;
    for (char **each = items; *each && import_afford(importer, entry, 1); each++) {
        struct tres_item item = tres_item_of(importer, *each);
        double amount = -1;
        GError *cause = NULL;
        if (!slurm_list_has(tres, item.name))
            continue;
        if (!is_unlimited(item.amount) && !tres_count_parse(item.amount, &amount, &cause))
            import_blame(importer, slurm_setting(entry, "GrpTRESMins"), cause);
        minutes = item.sign ? MAX(MAX(minutes, 0) + item.sign * amount, 0) : amount;
    }
    return minutes;
}

static void gather_budget(struct importer *importer, struct association *account, bool counts_cpus)
{
    const struct slurm_entry *entry = account->entry;
    double minutes = minutes_of(importer, entry, "billing");
    double cpu_minutes = counts_cpus ? minutes_of(importer, entry, "cpu") : -1;
    if (minutes < 0 || (cpu_minutes >= 0 && cpu_minutes < minutes))
        minutes = cpu_minutes;
    if (minutes >= 0) {
        micro_units units = llround(MIN(minutes / 60, AMPLE_UNITS) * MICRO_PER_UNIT);
        account->budget = import_text(importer, "%s", units_format(units).text);
        importer->has_budgets = true;
    }
    omit(importer, entry, KEYS,
         minutes >= 0
             ? "only the minutes that jobs are billed become the `opening_balance`, which "
               "neither decays nor resets, and knows no past use"
             : "the bank counts what jobs are billed, and this budget counts something else")
        ->is_limit = true;
}

void gather_budgets(struct importer *importer)
{
    if (!importer->root || importer->partitions->len == 0 ||
        !slurm_enforces(importer->cluster, "limits"))
        return;
    bool counts_cpus = bills_only_cpus(importer);
    entries_foreach (struct association, each, importer->associations)
        if (each->entry && each->accounts && each->accounts->len == 0 &&
            slurm_value(each->entry, KEYS))
            gather_budget(importer, each, counts_cpus);
}

void write_payment(struct importer *importer)
{
    if (importer->has_budgets)
        put_line(importer, "    payment: prepaid");
}

void write_budget(struct importer *importer, const struct association *account)
{
    if (account->budget)
        put_line(importer, "    opening_balance: %s", account->budget);
    else if (importer->has_budgets)
        put_line(importer, "    credit_limit: %.0f  # no budget", AMPLE_UNITS);
}
