#include "formats/quote_json.h"

#include <math.h>

static json_t *rates_to_json(const struct rates *rates)
{
    return json_pack("{so so so}", "cpu", json_figure(rates->cpu), "memory",
                     json_figure(rates->memory_gib), "gpu", json_figure(rates->gpu));
}

static const char *largest_term(const struct rates *terms)
{
    if (terms->cpu >= terms->memory_gib && terms->cpu >= terms->gpu)
        return "cpu";
    return terms->gpu >= terms->memory_gib ? "gpu" : "memory";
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

json_t *quote_to_json(const struct policy *policy, const struct quote *quote)
{
    const struct amounts *amounts = &quote->amounts;
    bool by_largest = policy->billing.by_largest;
    json_t *json = json_pack(
        "{so so so so sI sI sI sI so so ss so so}", "account", json_text(quote->account),
        "partition", json_text(quote->partition), "qos", json_text(quote->qos), "time_limit_s",
        json_seconds(quote->time_limit_s), "cpus", (json_int_t)amounts->cpus, "memory_mib",
        (json_int_t)amounts->memory_mib, "gpus", (json_int_t)amounts->gpus, "nodes",
        (json_int_t)amounts->nodes, "rates", rates_to_json(&quote->rates), "terms",
        rates_to_json(&quote->parts), "combine", by_largest ? "max" : "sum", "decided_by",
        json_text(by_largest ? largest_term(&quote->parts) : NULL), "billing",
        json_figure(amounts->billing));
    json_object_update_new(json, cost_to_json(&policy->billing, quote));
    return json;
}
