#include "formats/quote_json.h"

#include "base/size.h"
#include "model/shards.h"

#include <math.h>

static json_t *rates_to_json(const struct rates *rates)
{
    json_t *json = json_pack("{so so so}", "cpu", json_figure(rates->cpu), "memory",
                             json_figure(rates->memory_gib), "gpu", json_figure(rates->gpu));
    if (rates->node > 0)
        json_object_set_new(json, "node", json_figure(rates->node));
    return json;
}

/* The items of one family as one. */
static struct bill_item family_total(const struct policy *policy, const GArray *items,
                                     int32_t family)
{
    struct bill_item total = {&policy->resource_types[family]};
    for (guint i = 0; i < items->len; i++) {
        const struct bill_item *item = &g_array_index(items, struct bill_item, i);
        total.count += item->type->family == family ? item->count : 0;
        total.shards += item->type->family == family ? item->shards : 0;
        total.part += item->type->family == family ? item->part : 0;
    }
    return total;
}

struct term {
    const char *name;
    double part;
};

static void keep_larger(struct term *largest, const char *name, double part)
{
    if (part > largest->part)
        *largest = (struct term){name, part};
}

/* Gives `rates` and `terms` a key for each family held, and lists all but GPUs in `resources`. */
static void put_terms(json_t *json, const struct policy *policy, const struct quote_terms *terms)
{
    const struct rates *parts = &terms->parts;
    json_t *rates = rates_to_json(&terms->rates);
    json_t *amounts = rates_to_json(parts);
    json_t *resources = json_array();
    enum combine combine = policy->billing.combine;
    struct term largest = {"cpu", parts->cpu};
    if (combine == COMBINE_MAX)
        keep_larger(&largest, "gpu", parts->gpu);
    keep_larger(&largest, "memory", parts->memory_gib);
    keep_larger(&largest, "node", parts->node);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < terms->items->len; i++) {
        struct bill_item total = family_total(
            policy, terms->items, g_array_index(terms->items, struct bill_item, i).type->family);
        const struct resource_type *type = total.type;
        if (!g_hash_table_add(seen, (void *)type))
            continue;
        bool clashes =
            type->scope == PER_CLUSTER &&
            (json_object_get(rates, type->name) || policy_resource(policy, PER_NODE, type->name));
        g_autofree char *name = g_strconcat(clashes ? "license/" : "", type->name, NULL);
        json_object_set_new(rates, name,
                            json_figure(total.part / gpus_with_shards(total.count, total.shards) *
                                        (type->is_size ? MIB_PER_GIB : 1)));
        json_object_set_new(amounts, name, json_figure(total.part));
        if (type->index != RESOURCE_GPU)
            json_array_append_new(resources,
                                  json_pack("{so sI sb}", "name", json_text(name), "count",
                                            (json_int_t)total.count, "is_size", type->is_size));
        if (type->scope == PER_NODE && combine == COMBINE_MAX)
            keep_larger(&largest, type->name, total.part);
    }
    json_object_update_new(
        json, json_pack("{so so so ss so}", "resources", resources, "rates", rates, "terms",
                        amounts, "combine", combine_name(combine), "decided_by",
                        json_text(combine == COMBINE_SUM ? NULL : largest.name)));
}

static json_t *cost_to_json(const struct billing_rules *billing, const struct quote *quote)
{
    double cost = quote->time_limit_s < TIME_NEVER ? units_to_number(quote->cost_at_limit) : NAN;
    double price = billing->currency ? billing->money_per_unit : NAN;
    return json_pack("{so so so so so so so ss so}", "charge_factor",
                     json_figure(quote->charge_factor), "usage_factor",
                     json_figure(quote->usage_factor), "units_per_hour",
                     json_figure(quote->units_per_hour), "money_per_hour",
                     json_figure(quote->units_per_hour * price), "charge", json_figure(cost),
                     "money", json_figure(cost * price), "currency", json_text(billing->currency),
                     "payment", payment_name(quote->payment), "payer", json_text(quote->payer));
}

/* From the cost of one task, which `json` has. */
static json_t *array_cost_to_json(const json_t *json, int32_t task_count)
{
    if (task_count == 0)
        return json_null();
    json_t *array = json_pack("{si}", "tasks", task_count);
    json_put_figure(array, "charge", json_figure_at(json, "charge") * task_count);
    json_put_figure(array, "money", json_figure_at(json, "money") * task_count);
    return array;
}

json_t *quote_to_json(struct engine *engine, const struct job_request *request,
                      const struct quote *quote, int32_t task_count)
{
    const struct policy *policy = engine_policy(engine);
    const struct amounts *amounts = &quote->amounts;
    json_t *json =
        json_pack("{so so so so sI sI sI sI}", "account", json_text(quote->account), "partition",
                  json_text(quote->partition), "qos", json_text(quote->qos), "time_limit_s",
                  json_seconds(quote->time_limit_s), "cpus", (json_int_t)amounts->cpus,
                  "memory_mib", (json_int_t)amounts->memory_mib, "gpus", (json_int_t)amounts->gpus,
                  "nodes", (json_int_t)amounts->nodes);
    if (amounts->shards > 0)
        json_object_set_new(json, "shards", json_integer(amounts->shards));
    struct quote_terms terms = engine_quote_terms(engine, request);
    put_terms(json, policy, &terms);
    g_array_unref(terms.items);
    json_object_set_new(json, "billing", json_figure(amounts->billing));
    json_object_update_new(json, cost_to_json(&policy->billing, quote));
    json_object_set_new(json, "array", array_cost_to_json(json, task_count));
    return json;
}
