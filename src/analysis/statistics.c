#include "analysis/explorer.h"
#include "analysis/parallel.h"
#include "analysis/parts.h"

#include <math.h>

double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : NAN;
}

void put_cost(json_t *out, const char *charge_key, const char *money_key, struct cost cost,
              const struct job_frame_setting *setting)
{
    if (setting->costs != COSTS_NONE)
        json_put_figure(out, charge_key, round(cost.charge) / MICRO_PER_UNIT);
    if (setting->costs != COSTS_NONE && setting->currency)
        json_put_figure(out, money_key, money_without_noise(cost_money(cost, setting)));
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

static json_t *missing_fields(const struct job_frame *job_frame)
{
    static const struct {
        enum record_field field;
        const char *name;
    } wanted[] = {
        {FIELD_USER, "user"},
        {FIELD_ACCOUNT, "account"},
        {FIELD_PARTITION, "partition"},
        {FIELD_QOS, "qos"},
        {FIELD_TAG, "tag"},
        {FIELD_SUBMIT, "submit"},
        {FIELD_ELIGIBLE, "eligible"},
        {FIELD_START, "start"},
        {FIELD_RUNTIME, "runtime"},
        {FIELD_CPUS, "cpus"},
        {FIELD_MEMORY, "memory"},
        {FIELD_GPUS, "gpus"},
        {FIELD_TIME_LIMIT, "time_limit"},
    };
    json_t *names = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++)
        if (!(job_frame->fields & wanted[i].field))
            json_array_append_new(names, json_string(wanted[i].name));
    if (!job_frame->has_measurements)
        json_array_append_new(names, json_string("use"));
    return names;
}

static void add_query(const struct job_frame *job_frame, json_t *out)
{
    const struct query *query = &job_frame->query;
    json_t *filters = json_object();
    for (enum dimension by = 0; by < FILTER_COUNT; by++)
        if (query->filters[by])
            json_put_text(filters, dimension_name(by), query->filters[by]);
    json_t *asked =
        json_pack("{so so so}", "filters", filters, "from", json_seconds(job_frame->setting.from_s),
                  "until", json_seconds(job_frame->setting.until_s));
    if (query->is_crossed)
        json_put_text(asked, "crossed", crossed_name(query->crossed).text);
    json_put_text(asked, "production", query->production);
    json_put_count(asked, "checkpoint_s", query->checkpoint_s);
    json_put_count(asked, "min_jobs", query->min_jobs);
    json_put_count(asked, "no_stay_runtime_s", query->accuracy.no_stay_runtime_s);
    json_put_count(asked, "no_stay_limit_s", query->accuracy.no_stay_limit_s);
    json_put_figure(asked, "understay_below", query->accuracy.understay_below);
    json_object_set_new(out, "options", asked);
}

void put_setting(json_t *out, const struct job_frame *job_frame)
{
    static const char *const costs[] = {NULL, "policy", "scheduler", "recorded", "cpus"};
    const struct job_frame_setting *setting = &job_frame->setting;
    json_object_set_new(out, "input", json_texts(setting->input));
    json_put_text(out, "policy", setting->policy);
    json_put_text(out, "costs", costs[setting->costs]);
    json_put_text(out, "currency", setting->currency);
    json_put_figure(out, "money_per_unit", setting->currency ? setting->money_per_unit : NAN);
    json_put_text(out, "timezone", g_time_zone_get_identifier(setting->zone));
    json_put_count(out, "malformed", setting->malformed);
    json_put_count(out, "duplicates", setting->duplicates);
    int64_t unbilled = 0;
    for (size_t i = 0; setting->costs == COSTS_RECORDED && i < job_frame->count; i++)
        unbilled += job_frame->rows[i].selected && job_frame->rows[i].lacks_billing;
    json_put_count(out, "unbilled_runs", unbilled);
    json_put_count(out, "unpriced_runs", setting->unpriced_runs);
    add_query(job_frame, out);
}

static void add_input(const struct job_frame *job_frame, json_t *out)
{
    put_setting(out, job_frame);
    json_object_set_new(out, "missing", missing_fields(job_frame));
}

static void add_by_arrival(const struct job_frame *job_frame, json_t *out)
{
    g_auto(RowOrder) arrivals = job_frame_order(job_frame, submission_of);
    add_occupancy(job_frame, &arrivals, out);
    add_interarrivals(job_frame, &arrivals, out);
}

static void add_explorer(const struct job_frame *job_frame, json_t *out)
{
    json_t *explorer = explorer_of(job_frame);
    if (explorer)
        json_object_set_new(out, "explorer", explorer);
}

/* These need nothing of each other or of the breakdowns, so each may have a core. The longer come
 * first, so that the cores end together. */
static void (*const parts[])(const struct job_frame *job_frame, json_t *out) = {
    add_input,    add_by_arrival, add_distributions, add_explorer,
    add_timeline, add_leaders,    add_chains,
};

struct part_results {
    const struct job_frame *job_frame;
    bool has_explorer;
    struct breakdowns *breakdowns;
    json_t *outs[G_N_ELEMENTS(parts)];
};

/* The breakdowns take longest, so they begin first. */
static bool work_out_part(void *context, size_t index, G_GNUC_UNUSED GError **error)
{
    struct part_results *results = context;
    if (index == 0)
        results->breakdowns = add_breakdowns(results->job_frame, results->outs[index]);
    if (parts[index] != add_explorer || results->has_explorer)
        parts[index](results->job_frame, results->outs[index]);
    return true;
}

static void add_conclusions(const struct job_frame *job_frame, json_t *out)
{
    move_new_work_to_months(out);
    add_bottleneck(out);
    add_savings(job_frame, out);
    json_object_set_new(out, "causes_left_out", json_boolean(job_frame->has_unsplit_waits));
    if (job_frame_is_personal(job_frame))
        add_limit_advice(job_frame, out);
}

static json_t *all_parts_of(struct job_frame *job_frame, bool has_explorer)
{
    const size_t count = G_N_ELEMENTS(parts);
    struct part_results results = {job_frame, has_explorer};
    for (size_t i = 0; i < count; i++)
        results.outs[i] = json_object();
    /* A live history takes far longer to fetch than this, so memory counts for more than time. The
     * breakdowns keep theirs, and come last. */
    if (job_frame->setting.now_s != TIME_NONE)
        for (size_t i = count; i-- > 0;)
            work_out_part(&results, i, NULL);
    else
        parallel_run(&(struct workers){0}, count, work_out_part, &results, NULL);
    json_t *out = json_object();
    for (size_t i = 0; i < count; i++) {
        json_object_update_recursive(out, results.outs[i]);
        json_decref(results.outs[i]);
    }
    add_conclusions(job_frame, out);
    /* At a large site the tables of users and accounts need as much memory as the rows. */
    job_frame_drop_rows(job_frame);
    finish_breakdowns(results.breakdowns, out);
    return out;
}

json_t *statistics_of(struct job_frame *job_frame)
{
    return all_parts_of(job_frame, false);
}

json_t *statistics_with_explorer(struct job_frame *job_frame)
{
    return all_parts_of(job_frame, true);
}
