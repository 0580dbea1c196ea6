#include "cli/bank/totals.h"

#include "bank/entry.h"

enum flow {
    RECEIVED,
    SENT,
    CHARGED,
    REFUNDED,
    LAPSED,
    FLOW_COUNT,
};

struct total {
    char *name;
    char *currency;
    int64_t run_count;
    wide_units flows[FLOW_COUNT]; /* none is negative */
    wide_units net;
    double money_spent;
};

struct totals {
    const char *field;
    GTree *by_name;
};

static int compare_totals(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
    const struct total *a = left;
    const struct total *b = right;
    int by_name = g_strcmp0(a->name, b->name);
    return by_name ? by_name : g_strcmp0(a->currency, b->currency);
}

static void total_free(void *item)
{
    struct total *total = item;
    g_free(total->name);
    g_free(total->currency);
    g_free(total);
}

struct totals *totals_new(const char *field)
{
    struct totals *totals = g_new(struct totals, 1);
    *totals = (struct totals){field, g_tree_new_full(compare_totals, NULL, total_free, NULL)};
    return totals;
}

void totals_free(struct totals *totals)
{
    if (totals)
        g_tree_unref(totals->by_name);
    g_free(totals);
}

static enum flow flow_of(enum entry_kind kind, micro_units change)
{
    if (kind == ENTRY_CHARGE || kind == ENTRY_IDLE)
        return CHARGED;
    if (kind == ENTRY_REFUND)
        return REFUNDED;
    if (kind == ENTRY_LAPSE)
        return LAPSED;
    return change < 0 ? SENT : RECEIVED;
}

static struct total *total_for(struct totals *totals, const json_t *line)
{
    struct total probe = {.name = (char *)json_text_at(line, totals->field),
                          .currency = (char *)json_text_at(line, "currency")};
    struct total *total = g_tree_lookup(totals->by_name, &probe);
    if (!total) {
        total = g_new0(struct total, 1);
        total->name = g_strdup(probe.name);
        total->currency = g_strdup(probe.currency);
        g_tree_insert(totals->by_name, total, total);
    }
    return total;
}

void totals_add(struct totals *totals, const json_t *line)
{
    if (!json_text_at(line, totals->field))
        return;
    struct total *total = total_for(totals, line);
    micro_units change = json_integer_at(line, "units");
    enum entry_kind kind;
    entry_kind_parse(json_text_at(line, "kind"), &kind);
    enum flow flow = flow_of(kind, change);
    total->run_count += kind == ENTRY_CHARGE;
    total->flows[flow] += ABS(change);
    total->net += change;
    if (flow == CHARGED || flow == REFUNDED)
        total->money_spent -= json_number_at(line, "money");
}

json_t *totals_rows(const struct totals *totals)
{
    static const char *const flow_names[FLOW_COUNT] = {"received", "sent", "charged", "refunded",
                                                       "lapsed"};
    json_t *rows = json_array();
    for (GTreeNode *node = g_tree_node_first(totals->by_name); node;
         node = g_tree_node_next(node)) {
        const struct total *total = g_tree_node_value(node);
        json_t *row = json_pack("{so sI}", totals->field, json_text(total->name), "runs",
                                (json_int_t)total->run_count);
        for (int flow = 0; flow < FLOW_COUNT; flow++)
            json_object_set_new(row, flow_names[flow],
                                json_integer(units_narrow(total->flows[flow])));
        json_put_count(row, "net", units_narrow(total->net));
        json_object_set_new(row, "money_spent",
                            total->currency ? json_figure(total->money_spent) : json_null());
        json_put_text(row, "currency", total->currency);
        json_array_append_new(rows, row);
    }
    return rows;
}
