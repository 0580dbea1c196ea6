/* What statistics and replays take from the scheduler: lists of ids, their `records`, and the
 * `replay-setting`. */
#include "daemon/api/funds.h"
#include "daemon/api/handlers.h"
#include "daemon/api/job_filter.h"
#include "daemon/api/job_ids.h"
#include "daemon/api/pages.h"
#include "daemon/api/turns.h"
#include "daemon/core/site_policy.h"
#include "daemon/journal/journal_json.h"
#include "formats/record_json.h"
#include "protocol/protocol.h"
#include "store/ledger.h"
#include "store/records.h"

#include <string.h>

struct page {
    json_t *records;
    bool shows_private;
    bool shows_charge;
};

static void add_record(void *context, const struct job_record *record, const struct run_cost *cost)
{
    const struct page *page = context;
    struct job_record shown = *record;
    if (!page->shows_private)
        shown.dependency = NULL;
    json_t *json = record_to_json(&shown);
    if (page->shows_charge || !job_record_ran(record))
        json_put_figure(json, "charge", cost->units);
    if (page->shows_charge && cost->units > 0) {
        json_put_figure(json, "money_per_unit", cost->money_per_unit);
        json_put_text(json, "currency", cost->currency);
    }
    json_array_append_new(page->records, json);
}

static void add_records(const struct request *request, int64_t id, void *list)
{
    g_autoptr(StoredJob) job = job_store_get(request->store, id);
    if (job && (job->end_s != TIME_NONE || json_flag_at(request->arguments, "unfinished")))
        record_store_each_run(
            request->store, job, request->now_s, add_record,
            &(struct page){list, job_is_open_to(request, job), funds_show_charge(request, job)});
}

/* Of a {page} of jobs; with {unfinished}, also of those that wait or run. Anyone may ask, and sees
 * of a job what `show` would tell them. */
static json_t *records(struct request *request, GError **error G_GNUC_UNUSED)
{
    g_autoptr(GArray) ids = page_asked_for(request);
    json_t *reply = json_pack("{s[]}", "records");
    if (ids)
        page_fill(request, ids, reply, add_records, json_object_get(reply, "records"));
    return reply;
}

/* The ids of all jobs, in order of arrival. Give the reply's `next` as {from_id} until it is 0. */
static json_t *arrivals(struct request *request, GError **error G_GNUC_UNUSED)
{
    int64_t first_id = MAX(0, json_integer_at(request->arguments, "from_id"));
    g_autoptr(GArray) ids = record_store_arrivals(request->store, first_id, PAGE_ROWS + 1);
    json_t *list = json_array();
    for (unsigned i = 0; i < MIN(ids->len, PAGE_ROWS); i++)
        json_array_append_new(list, json_integer(g_array_index(ids, int64_t, i)));
    json_int_t next = ids->len > PAGE_ROWS ? g_array_index(ids, int64_t, PAGE_ROWS) : 0;
    return json_pack("{so sI}", "ids", list, "next", next);
}

/* The ids of the jobs that wait or run, and that job_filter.h selects. */
static json_t *unfinished(struct request *request, GError **error G_GNUC_UNUSED)
{
    struct job_filter filter = job_filter_of(request);
    g_autoptr(GArray) places = job_filter_places(&filter, request->engine, NULL, NULL);
    g_autoptr(GArray) ids = job_places_ids(places);
    json_t *list = json_array();
    for (unsigned i = 0; i < ids->len; i++)
        json_array_append_new(list, json_integer(g_array_index(ids, int64_t, i)));
    return list;
}

static void add_reservations(json_t *events, const struct request *request)
{
    g_autoptr(GArray) rows = engine_reservations(request->engine);
    for (unsigned i = 0; i < rows->len; i++) {
        const struct reservation_row *row = &g_array_index(rows, struct reservation_row, i);
        struct event event = {EVENT_RESERVE, .reservation = row->reservation};
        if (!row->from_policy)
            json_array_append_new(events, event_to_json(&event, NULL));
    }
}

static void add_order(json_t *events, int64_t time_s, const struct bank_order *order)
{
    json_array_append_new(events,
                          event_to_json(&(struct event){EVENT_BANK, time_s, .order = order}, NULL));
}

/* A purchase or a refund becomes a deposit, as a replay may not have the product or the charge. */
static void add_orders_of(json_t *events, const struct ledger_entry *entry)
{
    const struct posting *end = entry->postings + entry->posting_count;
    if (entry->kind == ENTRY_TRANSFER) {
        struct bank_order order = bank_order_default(ORDER_TRANSFER);
        order.source = entry->postings->account;
        order.account = end[-1].account;
        order.amount = entry->amount;
        add_order(events, entry->time_s, &order);
        return;
    }
    for (const struct posting *posting = entry->postings; posting < end; posting++) {
        if (!book_is_an_accounts(posting->book) || posting->amount <= 0)
            continue;
        struct bank_order order = bank_order_default(ORDER_DEPOSIT);
        order.account = posting->account;
        order.amount = posting->amount;
        order.from_s = posting->from_s;
        order.until_s = posting->until_s;
        add_order(events, entry->time_s, &order);
    }
}

/* Returns the last entry of a full page, or 0. */
static int64_t add_orders(json_t *events, struct store *store, int64_t after_id)
{
    g_autoptr(GArray) ids = ledger_orders(store, after_id, PAGE_ROWS);
    for (unsigned i = 0; i < ids->len; i++) {
        g_autoptr(LedgerEntry) entry = ledger_read(store, g_array_index(ids, int64_t, i));
        if (entry)
            add_orders_of(events, entry);
    }
    return ids->len == PAGE_ROWS ? g_array_index(ids, int64_t, PAGE_ROWS - 1) : 0;
}

/* A line of the policy costs about as much to read as a row to write. */
#define POLICY_BYTES_PER_ROW 50

struct setting {
    json_t *events;
    int64_t last_id; /* of a full page of them */
    char *text;
    bool shows_text;
    struct policy *policy;
};

static void *copy_setting(struct request *request, size_t *rows, GError **error)
{
    struct setting setting = {.text = site_policy_in_force(request->store, error)};
    if (!setting.text)
        return NULL;
    setting.events = json_array();
    setting.shows_text = request->by_operator;
    setting.policy = policy_ref(request->policy);
    int64_t after_id = json_integer_at(request->arguments, "after");
    if (after_id == 0)
        add_reservations(setting.events, request);
    if (request->by_operator)
        setting.last_id = add_orders(setting.events, request->store, after_id);
    *rows = setting.last_id ? 0 : strlen(setting.text) / POLICY_BYTES_PER_ROW;
    return g_memdup2(&setting, sizeof setting);
}

static json_t *setting_json(void *data)
{
    g_autofree struct setting *setting = data;
    g_autofree char *text = setting->text;
    g_autoptr(Json) events = setting->events;
    g_autoptr(Policy) policy = setting->policy;
    if (setting->last_id)
        return json_pack("{sO s{sI} ss}", "events", events, PROTOCOL_MORE, "after",
                         (json_int_t)setting->last_id, PROTOCOL_JOINS, "events");
    g_autoptr(PolicySource) source = policy_source_parse(text, "the policy", NULL, NULL);
    if (!source)
        return NULL;
    return json_pack(
        "{so so* sO}", "policy", json_text(setting->shows_text ? text : NULL), "machine",
        policy_source_has_nodes(source) ? NULL : policy_to_json(policy, "{}"), "events", events);
}

/* The `machine`, if the policy names no nodes, and the `events` beside jobs, in order of time. Only
 * an operator gets the `policy` and the bank's orders. */
static json_t *replay_setting(struct request *request, GError **error)
{
    return turn_answer_from_copy(request, copy_setting, setting_json, error);
}

const struct request_type history_requests[] = {
    {"arrivals", arrivals},
    {"unfinished", unfinished},
    {"records", records},
    {"replay-setting", replay_setting},
    {0},
};
