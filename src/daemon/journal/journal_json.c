#include "daemon/journal/journal_json.h"

#include "bank/order.h"
#include "formats/policy_file.h"
#include "store/codec.h"

struct field {
    const char *name;
    size_t offset;
    enum {
        FLAG,
        INT32, /* or an enum */
        INT64,
        REAL,
        TEXT,
        REASON,
    } type;
};

// clang-format off
#define FIELD(owner, member)                                                                       \
    {#member, offsetof(struct owner, member),                                                      \
     _Generic(((struct owner *)0)->member, bool: FLAG, int64_t: INT64, double: REAL,               \
              const char *: TEXT, default: INT32)}
#define REASON_FIELD(owner, member) {#member, offsetof(struct owner, member), REASON}

static const struct field event_fields[] = {
    FIELD(event, time_s), FIELD(event, job_id), FIELD(event, held), FIELD(event, placement),
    FIELD(event, outcome), FIELD(event, end_s), FIELD(event, name), FIELD(event, drained), {0}};
static const struct field progress_fields[] = {
    FIELD(job_progress, submit_s), FIELD(job_progress, eligible_s), FIELD(job_progress, held),
    FIELD(job_progress, run_count), FIELD(job_progress, stop_as), {0}};
static const struct field memory_fields[] = {
    FIELD(job_memory, promised_s), FIELD(job_memory, booked_s), FIELD(job_memory, booked_cpus),
    FIELD(job_memory, last_start_s), FIELD(job_memory, stopped_s), FIELD(job_memory, stop_by_s),
    FIELD(job_memory, first_in_line_s), FIELD(job_memory, arrival),
    FIELD(job_memory, evicted_for_run), FIELD(job_memory, passed_delays), FIELD(job_memory, is_evictor),
    FIELD(job_memory, was_evicted), FIELD(job_memory, dependencies_met), {0}};
static const struct field run_fields[] = {
    FIELD(run, number), FIELD(run, start_s), FIELD(run, time_limit_s), FIELD(run, account),
    FIELD(run, partition), FIELD(run, qos), FIELD(run, shown_qos), FIELD(run, amounts.cpus),
    FIELD(run, amounts.memory_mib), FIELD(run, amounts.gpus), FIELD(run, amounts.nodes),
    FIELD(run, amounts.billing), FIELD(run, usage_factor), FIELD(run, charge_factor),
    FIELD(run, payment), FIELD(run, payer), FIELD(run, predicted_s),
    FIELD(run, predicted_length), FIELD(run, is_scout),
    FIELD(run, suspended_s), FIELD(run, suspended_at_s), {0}};
static const struct field usage_fields[] = {
    FIELD(usage_record, account), FIELD(usage_record, user), FIELD(usage_record, from_s),
    FIELD(usage_record, until_s), FIELD(usage_record, rate), FIELD(usage_record, is_sum), {0}};
static const struct field meter_fields[] = {
    FIELD(idle_meter, reservation), FIELD(idle_meter, read_s), FIELD(idle_meter, idle_cpu_s), {0}};
static const struct field run_sample_fields[] = {
    FIELD(run_sample, user), FIELD(run_sample, name_family), FIELD(run_sample, cpus), FIELD(run_sample, gpus),
    FIELD(run_sample, state), FIELD(run_sample, limit_s), FIELD(run_sample, wait_s), FIELD(run_sample, run_s),
    FIELD(run_sample, end_s), FIELD(run_sample, work_cpu_s), FIELD(run_sample, surprise),
    FIELD(run_sample, was_scout), {0}};
static const struct field order_fields[] = {
    FIELD(bank_order, kind), FIELD(bank_order, actor), FIELD(bank_order, key),
    FIELD(bank_order, note), FIELD(bank_order, account), FIELD(bank_order, source),
    FIELD(bank_order, amount), FIELD(bank_order, from_s), FIELD(bank_order, until_s),
    FIELD(bank_order, product), FIELD(bank_order, count), FIELD(bank_order, job_id),
    FIELD(bank_order, whole), {0}};
static const struct field entry_fields[] = {
    FIELD(ledger_entry, kind), FIELD(ledger_entry, time_s), FIELD(ledger_entry, amount),
    FIELD(ledger_entry, currency), FIELD(ledger_entry, money_per_unit),
    FIELD(ledger_entry, job_id), FIELD(ledger_entry, run_number), FIELD(ledger_entry, user),
    FIELD(ledger_entry, account), FIELD(ledger_entry, subject), FIELD(ledger_entry, start_s),
    FIELD(ledger_entry, end_s), {0}};
static const struct field posting_fields[] = {
    FIELD(posting, account), FIELD(posting, book), FIELD(posting, from_s), FIELD(posting, until_s),
    FIELD(posting, amount), {0}};
static const struct field action_fields[] = {
    FIELD(action, time_s), FIELD(action, job_id), FIELD(action, state), REASON_FIELD(action, reason),
    FIELD(action, grace_s), FIELD(action, ending.requeued), FIELD(action, ending.end_s),
    FIELD(action, ending.charge), FIELD(action, cap.value), {0}};
static const struct field share_fields[] = {
    FIELD(node_share, first_node), FIELD(node_share, node_count), FIELD(node_share, each.cores),
    FIELD(node_share, each.memory_mib), {0}};
static const struct field hardware_fields[] = {
    FIELD(hardware, cores), FIELD(hardware, threads_per_core), FIELD(hardware, memory_mib), {0}};
static const struct field gpu_fields[] = {FIELD(resource_slot, type), FIELD(resource_slot, count), {0}};

static const char *const event_names[] = {
    [EVENT_TICK] = "tick", [EVENT_SUBMIT] = "submit", [EVENT_RESTORE] = "restore",
    [EVENT_FINISH] = "finish", [EVENT_START_FAILED] = "start_failed", [EVENT_CANCEL] = "cancel",
    [EVENT_REQUEUE] = "requeue", [EVENT_HOLD] = "hold", [EVENT_UPDATE] = "update",
    [EVENT_NODE] = "node", [EVENT_POLICY] = "policy", [EVENT_RESERVE] = "reserve",
    [EVENT_UNRESERVE] = "unreserve", [EVENT_BANK] = "bank", [EVENT_PAST_USAGE] = "past_usage",
    [EVENT_IDLE_METER] = "idle_meter", [EVENT_RUN_SAMPLE] = "lesson", [EVENT_SEEN_RUNNING] = "seen_running", [EVENT_WATCH] = "watch",
    [EVENT_NEW_LIMIT] = "new_limit", [EVENT_SUSPEND] = "suspend"};
static const char *const action_names[] = {
    [ACTION_START] = "start", [ACTION_STOP] = "stop", [ACTION_END] = "end",
    [ACTION_REFUSE] = "refuse", [ACTION_PROGRESS] = "progress", [ACTION_INADMISSIBLE] = "strand",
    [ACTION_LEDGER] = "ledger", [ACTION_CAP] = "cap"};
// clang-format on

/* NULL for a zero, which is left out. */
static json_t *field_to_json(const struct field *field, const void *value)
{
    switch (field->type) {
    case FLAG:
        return *(const bool *)value ? json_true() : NULL;
    case INT32:
        return *(const int32_t *)value ? json_integer(*(const int32_t *)value) : NULL;
    case INT64:
        return *(const int64_t *)value ? json_integer(*(const int64_t *)value) : NULL;
    case REAL:
        return *(const double *)value != 0 ? json_figure(*(const double *)value) : NULL;
    case REASON:
        return *(const enum reason *)value ? json_text(reason_name(*(const enum reason *)value))
                                           : NULL;
    default:
        return *(const char *const *)value ? json_text(*(const char *const *)value) : NULL;
    }
}

/* NULL for NULL. */
static json_t *pack(const struct field *fields, const void *owner)
{
    json_t *json = owner ? json_object() : NULL;
    for (const struct field *field = fields; owner && field->name; field++)
        json_object_set_new(json, field->name,
                            field_to_json(field, (const char *)owner + field->offset));
    return json;
}

static void *unpack(const struct field *fields, const json_t *json, void *owner)
{
    for (const struct field *field = fields; field->name; field++) {
        void *value = (char *)owner + field->offset;
        if (field->type == FLAG)
            *(bool *)value = json_flag_at(json, field->name);
        else if (field->type == INT32)
            *(int32_t *)value = (int32_t)json_integer_at(json, field->name);
        else if (field->type == INT64)
            *(int64_t *)value = json_integer_at(json, field->name);
        else if (field->type == REAL)
            *(double *)value = json_number_at(json, field->name);
        else
            *(const char **)value = json_text_at(json, field->name);
    }
    return owner;
}

static json_t *pack_list(const struct field *fields, const void *items, size_t size, int32_t count)
{
    json_t *list = json_array();
    for (int32_t i = 0; i < count; i++)
        json_array_append_new(list, pack(fields, (const char *)items + size * (size_t)i));
    return list;
}

/* NULL for NULL. */
static void *unpack_new(const struct field *fields, const json_t *json, size_t size,
                        struct policy *keeper)
{
    return json ? unpack(fields, json, policy_alloc(keeper, 1, size)) : NULL;
}

json_t *posting_to_json(const struct posting *posting)
{
    return pack(posting_fields, posting);
}

struct posting posting_from_json(const json_t *json)
{
    struct posting posting = {0};
    unpack(posting_fields, json, &posting);
    return posting;
}

static const struct posting *postings_from_json(const json_t *list, int32_t *count,
                                                struct policy *keeper)
{
    *count = (int32_t)json_array_size(list);
    struct posting *postings = policy_alloc(keeper, json_array_size(list), sizeof *postings);
    for (size_t i = 0; i < json_array_size(list); i++)
        postings[i] = posting_from_json(json_array_get(list, i));
    return postings;
}

static json_t *entry_to_json(const struct ledger_entry *entry)
{
    json_t *json = pack(entry_fields, entry);
    if (entry)
        json_object_set_new(json, "postings",
                            pack_list(posting_fields, entry->postings, sizeof *entry->postings,
                                      entry->posting_count));
    return json;
}

static json_t *order_to_json(const struct bank_order *order)
{
    if (!order)
        return NULL;
    const struct job_history *history = &order->history;
    json_t *json = pack(order_fields, order);
    json_t *entries = json_array();
    for (int32_t i = 0; i < history->entry_count; i++)
        json_array_append_new(entries, entry_to_json(history->entries[i]));
    json_object_set_new(json, "entries", entries);
    json_object_set_new(json, "repayments",
                        pack_list(posting_fields, history->repayments, sizeof *history->repayments,
                                  history->repayment_count));
    return json;
}

static const struct bank_order *order_from_json(const json_t *json, struct policy *keeper)
{
    struct bank_order *order = unpack_new(order_fields, json, sizeof *order, keeper);
    if (!order)
        return NULL;
    const json_t *list = json_object_get(json, "entries");
    const struct ledger_entry **entries =
        policy_alloc(keeper, json_array_size(list), sizeof *entries);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        struct ledger_entry *entry =
            unpack(entry_fields, item, policy_alloc(keeper, 1, sizeof *entry));
        entry->postings =
            postings_from_json(json_object_get(item, "postings"), &entry->posting_count, keeper);
        entries[order->history.entry_count++] = entry;
    }
    order->history.entries = entries;
    order->history.repayments = postings_from_json(json_object_get(json, "repayments"),
                                                   &order->history.repayment_count, keeper);
    return order;
}

json_t *policy_to_json(const struct policy *policy, const char *text)
{
    const struct hardware *hardware = policy->nodes[0].hardware;
    return json_pack(
        "{so ss so so so}", "text", json_text(text), "zone",
        g_time_zone_get_identifier(policy->zone), "node", json_text(policy->nodes[0].name),
        "hardware", pack(hardware_fields, hardware), "gpus",
        pack_list(gpu_fields, hardware->slots, sizeof *hardware->slots, RESOURCE_SLOTS));
}

struct policy *policy_from_json(const json_t *json, GError **error)
{
    struct hardware hardware = {0};
    unpack(hardware_fields, json_object_get(json, "hardware"), &hardware);
    for (size_t i = 0; i < RESOURCE_SLOTS; i++)
        unpack(gpu_fields, json_array_get(json_object_get(json, "gpus"), i), &hardware.slots[i]);
    struct node node = {json_text_at(json, "node"), &hardware};
    const char *text = json_text_at(json, "text");
    if (!text || !node.name || hardware.cores < 1 || hardware.threads_per_core < 1) {
        (void)failure(error, "the policy is incomplete");
        return NULL;
    }
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier(json_text_at(json, "zone"));
    return policy_from_text(
        text, &(struct policy_setting){.default_node = &node, .default_zone = zone, .live = true},
        error);
}

json_t *event_to_json(const struct event *event, const char *policy_text)
{
    json_t *json = json_pack(
        "{ss so* so* so* so* so* so* so* so* so* so*}", "event", event_names[event->kind],
        "request", event->request ? request_to_json(event->request) : NULL, "progress",
        pack(progress_fields, event->progress), "memory", pack(memory_fields, event->memory), "run",
        pack(run_fields, event->run), "policy",
        event->policy ? policy_to_json(event->policy, policy_text) : NULL, "reservation",
        event->reservation ? reservation_to_json(event->reservation) : NULL, "order",
        order_to_json(event->order), "usage", pack(usage_fields, event->usage), "meter",
        pack(meter_fields, event->meter), "lesson", pack(run_sample_fields, event->run_sample));
    json_object_update_new(json, pack(event_fields, event));
    return json;
}

static bool has_its_parts(const struct event *event)
{
    const void *const needed[G_N_ELEMENTS(event_names)] = {
        [EVENT_SUBMIT] = event->request,
        [EVENT_RESTORE] = event->progress ? event->request : NULL,
        [EVENT_UPDATE] = event->request,
        [EVENT_NODE] = event->name,
        [EVENT_POLICY] = event->policy,
        [EVENT_RESERVE] = event->reservation,
        [EVENT_UNRESERVE] = event->name,
        [EVENT_BANK] = event->order,
        [EVENT_PAST_USAGE] = event->usage,
        [EVENT_IDLE_METER] = event->meter,
        [EVENT_RUN_SAMPLE] = event->run_sample,
        [EVENT_SEEN_RUNNING] = event->run && event->placement ? event->request : NULL,
        [EVENT_NEW_LIMIT] = event->run,
    };
    bool needs_none = event->kind == EVENT_TICK || event->kind == EVENT_WATCH ||
                      event->kind == EVENT_SUSPEND ||
                      (event->kind >= EVENT_FINISH && event->kind <= EVENT_HOLD);
    return (needs_none || needed[event->kind]) && event->outcome < JOB_STATE_COUNT;
}

bool event_from_json(const json_t *json, struct policy *keeper, struct event *event, GError **error)
{
    *event = (struct event){0};
    unpack(event_fields, json, event);
    while (g_strcmp0(event_names[event->kind], json_text_at(json, "event")) != 0)
        if (++event->kind == G_N_ELEMENTS(event_names))
            return failure(error, "there is no such event");
    event->progress = unpack_new(progress_fields, json_object_get(json, "progress"),
                                 sizeof *event->progress, keeper);
    event->memory =
        unpack_new(memory_fields, json_object_get(json, "memory"), sizeof *event->memory, keeper);
    event->run = unpack_new(run_fields, json_object_get(json, "run"), sizeof *event->run, keeper);
    event->usage =
        unpack_new(usage_fields, json_object_get(json, "usage"), sizeof *event->usage, keeper);
    event->meter =
        unpack_new(meter_fields, json_object_get(json, "meter"), sizeof *event->meter, keeper);
    event->run_sample = unpack_new(run_sample_fields, json_object_get(json, "lesson"),
                                   sizeof *event->run_sample, keeper);
    event->order = order_from_json(json_object_get(json, "order"), keeper);

    const json_t *part = json_object_get(json, "reservation");
    if (part) {
        struct reservation *reservation = policy_alloc(keeper, 1, sizeof *reservation);
        *reservation = reservation_from_json(part, keeper);
        event->reservation = reservation;
    }
    part = json_object_get(json, "request");
    if (part && !(event->request = request_from_json(part, error)))
        return false;
    g_ptr_array_add(keeper->blocks, (void *)event->request);
    part = json_object_get(json, "policy");
    if (part && !(event->policy = policy_from_json(part, error)))
        return false;
    return has_its_parts(event) || failure(error, "the event is incomplete");
}

json_t *actions_to_json(struct action_list actions)
{
    json_t *list = json_array();
    for (size_t i = 0; i < actions.count; i++) {
        const struct action *action = &actions.items[i];
        if (action->kind == ACTION_REMEMBER)
            continue; /* it decides nothing */
        const struct placement *placement = action->kind == ACTION_START ? action->placement : NULL;
        json_t *json = json_pack("{ss so* so* so*}", "action", action_names[action->kind], "run",
                                 pack(run_fields, action->run), "entry",
                                 entry_to_json(action->entry), "placement",
                                 placement ? pack_list(share_fields, placement->shares,
                                                       sizeof *placement->shares, placement->count)
                                           : NULL);
        /* It is no decision, and its last digit may depend on the machine. */
        json_object_del(json_object_get(json, "run"), "predicted_length");
        json_object_update_new(json, pack(action_fields, action));
        json_array_append_new(list, json);
    }
    return list;
}
