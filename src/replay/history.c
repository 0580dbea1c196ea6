#include "replay/history.h"

#include "replay/pricing.h"
#include "replay/workload.h"

int64_t history_start_s(const struct job_record *record)
{
    if (record->start_s != TIME_NONE)
        return record->start_s;
    return record->end_s != TIME_NONE ? record->end_s - record->runtime_s : record->submit_s;
}

static bool feed_usage(struct engine *engine, struct pricing *pricing,
                       const struct workload *workload, GError **error)
{
    int64_t now_s = engine_now_s(engine);
    struct action_list actions;
    for (guint i = 0; i < workload->records->len; i++) {
        const struct job_record record = workload_record(workload, i);
        struct quote quote = pricing_quote(pricing, &record);
        g_autofree char *account = g_strdup(quote.account);
        struct usage_record usage = {.account = account,
                                     .user = record.request.user,
                                     .from_s = history_start_s(&record),
                                     .until_s = history_start_s(&record) + record.runtime_s,
                                     .rate = quote.amounts.billing * quote.usage_factor};
        struct event event = {.kind = EVENT_PAST_USAGE, .time_s = now_s, .usage = &usage};
        if (!engine_step(engine, &event, &actions, error))
            return false;
    }
    return engine_step(engine, &(struct event){.kind = EVENT_TICK, .time_s = now_s}, &actions,
                       error);
}

static int64_t last_end_s(const struct workload *workload)
{
    int64_t last_s = 0;
    for (guint i = 0; i < workload->records->len; i++) {
        const struct job_record record = workload_record(workload, i);
        last_s = MAX(last_s, history_start_s(&record) + record.runtime_s);
    }
    return last_s;
}

struct history *history_load(const struct policy_source *source, name_list paths,
                             const struct job_file_options *options, GError **error)
{
    g_autoptr(Workload) workload =
        workload_read(source, paths, options, WORKLOAD_AS_HISTORY, error);
    g_autoptr(Pricing) pricing = workload ? pricing_new(source, workload->zone, error) : NULL;
    if (!pricing)
        return NULL;
    g_autoptr(History) history = g_new0(struct history, 1);
    history->bank = bank_new();
    history->engine = engine_new(pricing_policy(pricing), history->bank, last_end_s(workload));
    bool ok = feed_usage(history->engine, pricing, workload, error);
    g_autofree char *warning = pricing_warning(pricing);
    if (warning)
        options->warn("%s", warning);
    return ok ? g_steal_pointer(&history) : NULL;
}

void history_free(struct history *history)
{
    if (!history)
        return;
    engine_free(history->engine);
    bank_free(history->bank);
    g_free(history);
}
