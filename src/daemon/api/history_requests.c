/* What statistics and replays take from the scheduler: `records` and `replay-setting`. */
#include "daemon/api/handlers.h"
#include "daemon/api/job_ids.h"
#include "daemon/api/pages.h"
#include "daemon/core/site_policy.h"
#include "daemon/journal/journal_json.h"
#include "formats/record_json.h"
#include "store/ledger.h"
#include "store/records.h"

struct page {
    json_t *records;
    bool shows_private;
};

static void add_record(void *context, const struct job_record *record, micro_units charge)
{
    const struct page *page = context;
    struct job_record shown = *record;
    if (!page->shows_private)
        shown.dependency = NULL;
    json_t *json = record_to_json(&shown);
    json_put_figure(json, "charge", units_to_number(charge));
    json_array_append_new(page->records, json);
}

/* In order of arrival; with {unfinished}, also of jobs that wait or run. Give the reply's `next` as
 * {page} until it is 0. Anyone may ask, and sees of a job what `show` would tell them. */
static json_t *records(struct request *request, GError **error G_GNUC_UNUSED)
{
    int64_t first_id = MAX(0, json_integer_at(request->arguments, "page"));
    bool with_unfinished = json_flag_at(request->arguments, "unfinished");
    g_autoptr(GArray) ids = record_store_arrivals(request->store, first_id, PAGE_JOBS + 1);
    json_t *list = json_array();
    for (unsigned i = 0; i < MIN(ids->len, PAGE_JOBS); i++) {
        g_autoptr(StoredJob) job = job_store_get(request->store, g_array_index(ids, int64_t, i));
        if (job && (with_unfinished || job->end_s != TIME_NONE))
            record_store_each_run(request->store, job, request->now_s, add_record,
                                  &(struct page){list, job_is_open_to(request, job)});
    }
    json_int_t next = ids->len > PAGE_JOBS ? g_array_index(ids, int64_t, PAGE_JOBS) : 0;
    return json_pack("{so sI}", "records", list, "next", next);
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

static void add_orders(json_t *events, struct store *store)
{
    g_autoptr(GArray) ids = ledger_orders(store);
    for (unsigned i = 0; i < ids->len; i++) {
        g_autoptr(LedgerEntry) entry = ledger_read(store, g_array_index(ids, int64_t, i));
        if (entry)
            add_orders_of(events, entry);
    }
}

/* The `machine`, if the policy names no nodes, and the `events` beside jobs, in order of time. Only
 * an operator gets the `policy` and the bank's orders. */
static json_t *replay_setting(struct request *request, GError **error)
{
    g_autofree char *text = site_policy_in_force(request->store, error);
    g_autoptr(PolicySource) source =
        text ? policy_source_parse(text, "the scheduler's policy", NULL, error) : NULL;
    if (!source)
        return NULL;
    json_t *events = json_array();
    add_reservations(events, request);
    if (request->by_operator)
        add_orders(events, request->store);
    return json_pack("{so so* so}", "policy", json_text(request->by_operator ? text : NULL),
                     "machine",
                     policy_source_has_nodes(source) ? NULL : policy_to_json(request->policy, "{}"),
                     "events", events);
}

const struct request_type history_requests[] = {
    {"records", records},
    {"replay-setting", replay_setting},
    {0},
};
