#include "engine/step/lifetime.h"

#include "engine/lifecycle/dependencies.h"
#include "engine/lifecycle/idle_meter.h"
#include "engine/lifecycle/jobs.h"
#include "engine/lifecycle/lines.h"
#include "engine/pass/backfill_state.h"
#include "engine/pass/candidates.h"
#include "engine/queue/estimates.h"
#include "engine/queue/fit_group.h"
#include "engine/queue/priority.h"
#include "engine/step/handover.h"

static name_list keep_names(struct policy *owner, name_list names)
{
    if (!names)
        return NULL;
    guint count = g_strv_length((char **)names);
    const char **copy = policy_alloc(owner, count + 1, sizeof *copy);
    for (guint i = 0; i < count; i++)
        copy[i] = policy_keep(owner, names[i]);
    return copy;
}

static struct reservation *keep_reservation(struct policy *owner, const struct reservation *source)
{
    struct reservation *copy = policy_alloc(owner, 1, sizeof *copy);
    const struct selector *allow = &source->allow;
    *copy = *source;
    copy->name = policy_keep(owner, source->name);
    copy->nodes = policy_keep(owner, source->nodes);
    copy->charge_idle_to = policy_keep(owner, source->charge_idle_to);
    copy->allow =
        (struct selector){keep_names(owner, allow->users), keep_names(owner, allow->groups),
                          keep_names(owner, allow->accounts), keep_names(owner, allow->partitions),
                          keep_names(owner, allow->qos)};
    return copy;
}

static void gather_reservations(struct engine *engine, const GPtrArray *added)
{
    engine->added = policy_new();
    engine->reservation_rules = g_ptr_array_new();
    for (int32_t i = 0; i < engine->policy->reservation_count; i++)
        g_ptr_array_add(engine->reservation_rules, &engine->policy->reservations[i]);
    for (guint i = 0; added && i < added->len; i++)
        g_ptr_array_add(engine->reservation_rules,
                        keep_reservation(engine->added, added->pdata[i]));
}

struct engine *engine_new_with(struct policy *policy, const GPtrArray *added, struct bank *bank,
                               int64_t now_s)
{
    struct engine *engine = g_new(struct engine, 1);
    *engine = (struct engine){
        .policy = policy_ref(policy),
        .bank = bank,
        .now_s = now_s,
        .wake_s = TIME_NEVER,
        .next_overdue_s = TIME_NEVER,
        .step_count = 1,
        .pass_count = 1,
        .last_job_event_s = TIME_NONE,
        .weighted_factors = priority_weighted_factors(policy),
        .fairshare = fairshare_new(policy, now_s),
        .estimates = estimates_new(policy),
        .lines = lines_new(policy),
        .backfill = backfill_state_new(policy),
        .candidates = candidates_new(),
        .job_classes = job_class_table_new(),
        .applicants = applicant_table_new(),
        .known_fit_groups = fit_group_table_new(),
        .arrays = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, job_array_free),
        .namesakes =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_sequence_free),
        .run_names = g_string_chunk_new(256),
        .reviews = g_array_new(FALSE, FALSE, sizeof(struct waiter)),
    };
    gather_reservations(engine, added);
    engine->planner = planner_new(policy, engine->reservation_rules);
    engine->limits = limits_new(engine->planner->cluster);
    engine->meters = idle_meters_new(engine);
    return engine;
}

struct engine *engine_new(struct policy *policy, struct bank *bank, int64_t now_s)
{
    bank_set_policy(bank, policy, now_s);
    return engine_new_with(policy, NULL, bank, now_s);
}

void engine_drop_actions(struct engine *engine)
{
    while (engine->spent_job_classes.count > 0)
        job_class_unref(engine, engine->spent_job_classes.items[--engine->spent_job_classes.count]);
    while (engine->spent_blocks.count > 0)
        g_free(engine->spent_blocks.items[--engine->spent_blocks.count]);
    while (engine->spent_entries.count > 0)
        ledger_entry_free(engine->spent_entries.items[--engine->spent_entries.count]);
    engine->actions.count = 0;
    g_clear_pointer(&engine->predecessor, engine_free);
}

static void free_jobs(struct engine *engine)
{
    g_autoptr(GPtrArray) jobs = job_table_list(&engine->jobs);
    for (guint i = 0; i < jobs->len; i++)
        job_free(engine, jobs->pdata[i]);
    job_table_release(&engine->jobs);
    job_classes_forget_recent(engine);
    for (guint i = 0; i < engine->class_queues.count; i++)
        g_free(engine->class_queues.items[i]);
    for (guint i = 0; i < engine->booking_blocks.count; i++)
        g_free(engine->booking_blocks.items[i]);
    GHashTable *tables[] = {engine->job_classes, engine->applicants, engine->known_fit_groups,
                            engine->arrays, engine->namesakes};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
}

void engine_free(struct engine *engine)
{
    if (!engine)
        return;
    handover_disown(engine);
    engine_drop_actions(engine);
    free_jobs(engine);
    if (engine->start_estimates)
        engine->free_start_estimates(engine->start_estimates);
    backfill_state_free(engine->backfill);
    candidates_free(engine->candidates);
    lines_free(engine->lines);
    limits_free(engine->limits);
    fairshare_free(engine->fairshare);
    estimates_free(engine->estimates);
    planner_free(engine->planner);
    struct pointers *lists[] = {&engine->class_queues,      &engine->fit_groups,
                                &engine->running,           &engine->booked,
                                &engine->spent_blocks,      &engine->spent_entries,
                                &engine->spent_job_classes, &engine->recent_job_classes,
                                &engine->spare_bookings,    &engine->booking_blocks};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        pointers_release(lists[i]);
    g_ptr_array_unref(engine->reservation_rules);
    g_array_unref(engine->reviews);
    g_free(engine->actions.items);
    min_heap_release(&engine->timers);
    min_heap_release(&engine->expected_ends);
    g_string_chunk_free(engine->run_names);
    policy_unref(engine->added);
    policy_unref(engine->policy);
    g_free(engine->meters);
    g_free(engine);
}
