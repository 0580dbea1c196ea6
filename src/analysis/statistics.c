#include "analysis/parts.h"

#include <math.h>

double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : NAN;
}

void keep_largest(json_t *rows, const char *key, size_t most)
{
    json_sort(rows, json_compare_falling, key);
    while (json_array_size(rows) > most)
        json_array_remove(rows, json_array_size(rows) - 1);
}

static int64_t submission_of(const struct row *row)
{
    return row->ran_again ? TIME_NONE : row->submit_s;
}

static json_t *missing_fields(uint32_t fields)
{
    static const struct {
        enum record_field field;
        const char *name;
    } wanted[] = {
        {FIELD_USER, "user"},         {FIELD_ACCOUNT, "account"}, {FIELD_PARTITION, "partition"},
        {FIELD_QOS, "qos"},           {FIELD_TAG, "tag"},         {FIELD_SUBMIT, "submit"},
        {FIELD_ELIGIBLE, "eligible"}, {FIELD_START, "start"},     {FIELD_RUNTIME, "runtime"},
        {FIELD_CPUS, "cpus"},         {FIELD_GPUS, "gpus"},       {FIELD_TIME_LIMIT, "time_limit"},
    };
    json_t *names = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++)
        if (!(fields & wanted[i].field))
            json_array_append_new(names, json_string(wanted[i].name));
    return names;
}

static void add_question(const struct census *census, json_t *out)
{
    const struct question *question = &census->question;
    json_t *filters = json_object();
    for (enum dimension by = 0; by < FILTER_COUNT; by++)
        if (question->filters[by])
            json_put_text(filters, dimension_name(by), question->filters[by]);
    json_t *asked =
        json_pack("{so so so}", "filters", filters, "from", json_seconds(census->setting.from_s),
                  "until", json_seconds(census->setting.until_s));
    json_put_text(asked, "production", question->production);
    json_put_count(asked, "checkpoint_s", question->checkpoint_s);
    json_put_count(asked, "min_jobs", question->min_jobs);
    json_put_count(asked, "no_stay_runtime_s", question->accuracy.no_stay_runtime_s);
    json_put_count(asked, "no_stay_limit_s", question->accuracy.no_stay_limit_s);
    json_put_figure(asked, "understay_below", question->accuracy.understay_below);
    json_object_set_new(out, "options", asked);
}

json_t *statistics_of(const struct census *census)
{
    json_t *out = json_object();
    add_breakdowns(census, out);
    json_put_text(out, "currency", census->setting.currency);
    json_put_text(out, "timezone", g_time_zone_get_identifier(census->setting.zone));
    json_object_set_new(out, "missing", missing_fields(census->fields));
    add_question(census, out);

    g_auto(RowOrder) arrivals = census_order(census, submission_of);
    add_occupancy(census, &arrivals, out);
    add_timeline(census, out);
    add_distributions(census, &arrivals, out);
    add_leaders(census, out);
    add_chains(census, out);
    if (census_is_personal(census))
        add_limit_advice(census, out);
    return out;
}
