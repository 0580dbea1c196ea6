/* A statement's lines: one for each account that an entry touches. They go out a page at a time,
 * so that a long statement keeps nobody else waiting. */
#include "daemon/api/bank/views.h"

#include "base/calendar.h"
#include "base/ids.h"
#include "store/jobs.h"

#include <inttypes.h>
#include <string.h>

#define ENTRIES_PER_PAGE 500
/* With more accounts than this, one search of everything is the cheaper. */
#define MOST_ACCOUNTS_SEARCHED 50

static void append_dates(GString *text, const struct posting *credit, GTimeZone *zone)
{
    if (credit->from_s != TIME_NONE)
        g_string_append_printf(text, " from %s", instant_format(credit->from_s, zone).text);
    if (credit->until_s != TIME_NEVER)
        g_string_append_printf(text, " until %s", instant_format(credit->until_s, zone).text);
}

static char *describe(const struct ledger_entry *entry, const char *account, GTimeZone *zone)
{
    const struct posting *first = &entry->postings[0];
    const struct posting *last = &entry->postings[entry->posting_count - 1];
    bool receives = strcmp(account, last->account) == 0;
    GString *text = g_string_new(NULL);
    if (entry->kind == ENTRY_IDLE)
        g_string_append(text, "reservation");
    if (entry->subject)
        g_string_append_printf(text, " %s", entry->subject);
    if (!entry->job_id && strcmp(first->account, last->account) != 0)
        g_string_append_printf(text, receives ? " from %s" : " to %s",
                               receives ? first->account : last->account);
    if (entry->job_id && entry->account && strcmp(entry->account, account) != 0)
        g_string_append_printf(text, " for %s", entry->account);
    if (entry->job_id >= TASK_ID_BASE)
        g_string_append_printf(text, " task %" PRId64,
                               entry->job_id - job_id_of_task(job_id_number(entry->job_id), 0));
    if (entry->run_number > 1)
        g_string_append_printf(text, " run %" PRId32, entry->run_number);
    if (entry->kind == ENTRY_CHARGE &&
        calendar_day(entry->end_s, zone) < calendar_day(entry->time_s, zone))
        g_string_append_printf(text, " ended %s", instant_format(entry->end_s, zone).text);
    if (last->book == BOOK_FUTURE || first->book == BOOK_FUTURE)
        g_string_append_printf(text, " %s units", units_format(entry->amount).text);
    if (entry->kind == ENTRY_LAPSE)
        g_string_append_printf(text, " expired %s", instant_format(first->until_s, zone).text);
    else if (receives && !entry->job_id && entry->kind != ENTRY_TRANSFER)
        append_dates(text, last, zone);
    return g_strchug(g_string_free(text, FALSE));
}

static json_t *line_json(const struct request *request, int64_t id,
                         const struct ledger_entry *entry, const char *account)
{
    micro_units change = ledger_entry_change(entry, account);
    double money = units_to_number(change) * entry->money_per_unit;
    g_autofree char *detail = describe(entry, account, request->policy->zone);
    return json_pack(
        "{sI sI ss so sI so so so so so so so so so so}", "entry", (json_int_t)id, "time",
        (json_int_t)entry->time_s, "kind", entry_kind_name(entry->kind), "account",
        json_text(account), "units", (json_int_t)change, "money",
        entry->currency ? json_figure(money) : json_null(), "currency", json_text(entry->currency),
        "job", entry->job_id ? json_integer(job_id_number(entry->job_id)) : json_null(), "user",
        json_text(entry->user), "job_account", json_text(entry->job_id ? entry->account : NULL),
        "by", json_text(entry->actor ? entry->actor : "mete"), "key", json_text(entry->key),
        "detail", json_text(detail), "note", json_text(entry->note), "job_label",
        json_text(entry->job_id ? job_store_label(request->store, entry->job_id).text : NULL));
}

static bool is_first_of_its_account(const struct ledger_entry *entry, int32_t index)
{
    for (int32_t i = 0; i < index; i++)
        if (strcmp(entry->postings[i].account, entry->postings[index].account) == 0)
            return false;
    return true;
}

/* Users see what their own jobs cost, whoever paid. */
static void add_lines(const struct request *request, int64_t id, const char *only_account,
                      json_t *lines)
{
    g_autoptr(LedgerEntry) entry = ledger_read(request->store, id);
    for (int32_t i = 0; entry && i < entry->posting_count; i++) {
        const char *account = entry->postings[i].account;
        bool wanted = !only_account || strcmp(account, only_account) == 0;
        bool is_own = g_strcmp0(entry->user, request->caller->user) == 0;
        if (wanted && is_first_of_its_account(entry, i) &&
            (is_own || funds_are_open_to(request, account)))
            json_array_append_new(lines, line_json(request, id, entry, account));
    }
}

static bool read_search(const struct request *request, struct ledger_search *search, GError **error)
{
    int64_t from_s = TIME_NONE;
    int64_t until_s = TIME_NEVER;
    search->account = json_text_at(request->arguments, "account");
    search->user = json_text_at(request->arguments, "user");
    bool is_own = g_strcmp0(search->user, request->caller->user) == 0;
    if (!bank_date_argument(request, "from", &from_s, error) ||
        !bank_date_argument(request, "until", &until_s, error) ||
        (search->account && !is_own && !bank_check_readable(request, search->account, error)))
        return false;
    if (from_s >= until_s)
        return failure(error, "the period is empty: --until must lie after --from");
    search->after_id = ledger_last_id_before(request->store, from_s);
    search->last_id = ledger_last_id_before(request->store, until_s);
    search->most = ENTRIES_PER_PAGE;
    return true;
}

/* Somebody who may see only a few accounts, and their own jobs, need not page through all others.
 */
static GArray *find_entries(const struct request *request, struct ledger_search search)
{
    bool is_narrow = search.account || search.user || request->by_operator;
    g_autoptr(GPtrArray) accounts = is_narrow ? NULL : bank_readable_accounts(request);
    if (!accounts || accounts->len > MOST_ACCOUNTS_SEARCHED)
        return ledger_find(request->store, &search);
    search.user = request->caller->user;
    GArray *found = ledger_find(request->store, &search);
    search.user = NULL;
    for (guint i = 0; i < accounts->len; i++) {
        search.account = accounts->pdata[i];
        g_autoptr(GArray) more = ledger_find(request->store, &search);
        g_array_append_vals(found, more->data, more->len);
    }
    ids_sort(found);
    return g_array_set_size(found, MIN(found->len, ENTRIES_PER_PAGE));
}

json_t *bank_statement_request(struct request *request, GError **error)
{
    struct ledger_search search;
    if (!read_search(request, &search, error))
        return NULL;
    int64_t page = json_integer_at(request->arguments, "page");
    json_t *opening = json_null();
    if (page == 0 && search.account && !search.user)
        opening =
            json_integer(ledger_balance_after(request->store, search.account, search.after_id));
    search.after_id = MAX(search.after_id, page);

    json_t *lines = json_array();
    g_autoptr(GArray) ids = find_entries(request, search);
    for (guint i = 0; i < ids->len; i++)
        add_lines(request, g_array_index(ids, int64_t, i), search.account, lines);
    json_t *next = ids->len == ENTRIES_PER_PAGE
                       ? json_integer(g_array_index(ids, int64_t, ids->len - 1))
                       : json_null();
    return json_pack("{so so so ss}", "opening_balance", opening, "lines", lines, "next", next,
                     "timezone", g_time_zone_get_identifier(request->policy->zone));
}
