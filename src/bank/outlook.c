#include "bank/outlook.h"

#include <math.h>

#define HORIZON_S (100 * YEAR_S)

/* The credit that would be spent at this time, or NULL. */
static struct posting *first_to_spend(GArray *remainders, int64_t time_s)
{
    struct posting *first = NULL;
    for (guint i = 0; i < remainders->len; i++) {
        struct posting *each = &g_array_index(remainders, struct posting, i);
        if (each->amount > 0 && each->from_s <= time_s && time_s < each->until_s &&
            (!first || each->until_s < first->until_s))
            first = each;
    }
    return first;
}

static int64_t next_begin_s(const GArray *remainders, int64_t time_s)
{
    for (guint i = 0; i < remainders->len; i++)
        if (g_array_index(remainders, struct posting, i).from_s > time_s)
            return g_array_index(remainders, struct posting, i).from_s;
    return TIME_NEVER;
}

int64_t bank_runs_out_s(const struct bank *bank, const char *account, double micro_units_per_s,
                        int64_t now_s)
{
    g_autoptr(GArray) remainders = bank_remainders(bank, account);
    int64_t horizon_s = now_s + HORIZON_S;
    for (int64_t time_s = now_s; time_s < horizon_s;) {
        struct posting *credit = first_to_spend(remainders, time_s);
        if (!credit)
            return time_s;
        int64_t begin_s = next_begin_s(remainders, time_s);
        int64_t span_s = MIN(MIN(credit->until_s, begin_s), horizon_s) - time_s;
        double spent = fmax(micro_units_per_s, 0) * (double)span_s;
        if (spent < (double)credit->amount) {
            credit->amount -= (micro_units)spent;
            time_s += span_s;
        } else {
            time_s += llround((double)credit->amount / micro_units_per_s);
            credit->amount = 0;
        }
    }
    return TIME_NEVER;
}
