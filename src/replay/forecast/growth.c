#include "replay/forecast/growth.h"

#include "analysis/held.h"
#include "base/calendar.h"

#include <math.h>
#include <string.h>

#define DAYS_IN_YEAR 365.25
#define YEARS_DATED_MAX 100

/* Of the scenario's own demand. */
static const double factors[] = {0.5, 0.75, 1, 1.25, 1.5, 2, 2.5, 3, 4, 6, 8};

static json_t *forecast_at(const struct scenario *scenario, double factor,
                           const struct workers *workers, GError **error)
{
    g_autoptr(GArray) communities = g_array_new(false, false, sizeof(struct community));
    g_array_append_vals(communities, scenario->communities->data, scenario->communities->len);
    for (guint i = 0; i < communities->len; i++)
        g_array_index(communities, struct community, i).growth *= factor;
    struct scenario grown = *scenario;
    grown.communities = communities;
    return forecast_without_costs(&grown, workers, error);
}

/* What the communities ask for on average, over what the machine has. */
static double demand_for(const json_t *forecast, const char *demand_key, const char *capacity_key)
{
    const json_t *communities = json_object_get(forecast, "communities");
    double demand = 0;
    for (size_t i = 0; i < json_array_size(communities); i++)
        demand += json_number_at(json_array_get(communities, i), demand_key);
    double capacity = json_number_at(forecast, capacity_key);
    return capacity > 0 ? demand / capacity : 0;
}

static json_t *describe_step(const json_t *forecast, double factor,
                             const struct growth_terms *terms)
{
    json_t *step =
        json_pack("{sf sf}", "factor", factor, "years", log(factor) / log1p(terms->yearly));
    json_put_figure(
        step, "demand",
        fmax(demand_for(forecast, "mean_cpus", "cpus"), demand_for(forecast, "mean_gpus", "gpus")));
    json_object_set(step, "use", json_object_get(forecast, "use"));
    json_object_set(step, "communities", json_object_get(forecast, "communities"));
    return step;
}

static double mean_wait_s(const json_t *step, size_t community)
{
    const json_t *figures = json_array_get(json_object_get(step, "communities"), community);
    return json_number_at(json_object_get(figures, "mean_wait_s"), "mean");
}

struct overflow {
    double factor; /* INFINITY: the machine will do; 0: it would not even at the first step */
    const char *community; /* NULL: the cause is the demand itself */
};

/* Waits rise ever faster, so a straight line between two steps errs on the early side. */
static struct overflow overflow_between(const json_t *before, const json_t *step,
                                        const struct growth_terms *terms)
{
    double factor = json_number_at(step, "factor");
    double demand = json_number_at(step, "demand");
    struct overflow first = {demand > 1 ? factor / demand : INFINITY};
    const json_t *communities = json_object_get(step, "communities");
    for (size_t i = 0; i < json_array_size(communities); i++) {
        double excess_s = mean_wait_s(step, i) - (double)terms->max_wait_s;
        if (excess_s <= 0)
            continue;
        double back = excess_s / (mean_wait_s(step, i) - mean_wait_s(before, i));
        double at = before ? factor - back * (factor - json_number_at(before, "factor")) : 0;
        if (at < first.factor)
            first = (struct overflow){at, json_text_at(json_array_get(communities, i), "name")};
    }
    return first;
}

static const char *fullest_in(const json_t *step)
{
    const char *name = NULL;
    double most = 0;
    for (enum held held = 0; held < HELD_COUNT; held++) {
        const json_t *range = json_object_get(json_object_get(step, "use"), held_keys[held].name);
        /* By default memory goes with the CPUs, and is then not what runs out. */
        if (json_number_at(range, "mean") > most * (1 + 1e-6)) {
            most = json_number_at(range, "mean");
            name = held_keys[held].name;
        }
    }
    return name;
}

static json_t *describe_overflow(struct overflow overflow, const json_t *step,
                                 const struct scenario *scenario, const struct growth_terms *terms)
{
    double years = overflow.factor >= 1 ? log(overflow.factor) / log1p(terms->yearly) : 0;
    struct instant_text month = {""};
    if (years <= YEARS_DATED_MAX) {
        int64_t day = scenario->first_day + llround(years * DAYS_IN_YEAR);
        GTimeZone *zone = scenario->policy->zone;
        month = instant_format(calendar_instant(day, 0, zone), zone);
        month.text[strlen("2029-01")] = '\0';
    }
    return json_pack("{so sf so so so}", "factor",
                     json_figure(overflow.factor > 0 ? overflow.factor : NAN), "years", years,
                     "month", json_text(*month.text ? month.text : NULL), "community",
                     json_text(overflow.community), "bottleneck", json_text(fullest_in(step)));
}

json_t *forecast_growth(const struct scenario *scenario, const json_t *forecast,
                        const struct growth_terms *terms, const struct workers *workers,
                        GError **error)
{
    g_autoptr(Json) growth = json_pack("{sf sI sn s[]}", "yearly", terms->yearly, "max_wait_s",
                                       (json_int_t)terms->max_wait_s, "too_small", "steps");
    json_t *steps = json_object_get(growth, "steps");
    bool has_overflowed = false;
    for (size_t i = 0; i < G_N_ELEMENTS(factors) && (!has_overflowed || factors[i] <= 1); i++) {
        g_autoptr(Json) grown =
            factors[i] == 1 ? NULL : forecast_at(scenario, factors[i], workers, error);
        if (factors[i] != 1 && !grown)
            return NULL;
        json_t *step = describe_step(grown ? grown : forecast, factors[i], terms);
        json_array_append_new(steps, step);
        if (has_overflowed)
            continue;
        struct overflow overflow =
            overflow_between(i > 0 ? json_array_get(steps, i - 1) : NULL, step, terms);
        has_overflowed = !isinf(overflow.factor);
        if (has_overflowed)
            json_object_set_new(growth, "too_small",
                                describe_overflow(overflow, step, scenario, terms));
    }
    return g_steal_pointer(&growth);
}
