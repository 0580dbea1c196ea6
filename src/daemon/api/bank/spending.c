/* Who has spent an account's units. */
#include "daemon/api/bank/views.h"

#include "daemon/api/turns.h"

#define ENTRIES_IN_A_TURN 500

struct spending {
    struct ledger_search search;
    json_t *by_user; /* under "" for idle reservations */
};

static void spending_free(void *state)
{
    json_decref(((struct spending *)state)->by_user);
    g_free(state);
}

static struct spending *spending_new(const struct request *request, GError **error)
{
    const char *account = json_text_at(request->arguments, "account");
    int64_t from_s = TIME_NONE;
    if (!bank_check_readable(request, account ? account : "", error) ||
        !bank_date_argument(request, "from", &from_s, error))
        return NULL;
    struct spending spending = {{account ? account : "", NULL,
                                 ledger_last_id_before(request->store, from_s),
                                 ledger_last_id(request->store), ENTRIES_IN_A_TURN},
                                json_object()};
    return g_memdup2(&spending, sizeof spending);
}

static void count_entry(struct spending *spending, const struct ledger_entry *entry)
{
    if (entry->kind != ENTRY_CHARGE && entry->kind != ENTRY_IDLE && entry->kind != ENTRY_REFUND)
        return;
    const char *key = entry->user ? entry->user : "";
    json_t *row = json_object_get(spending->by_user, key);
    if (!row) {
        row = json_pack("{so si si}", "user", json_text(entry->user), "units", 0, "runs", 0);
        json_object_set_new_nocheck(spending->by_user, key, row);
    }
    wide_units units = (wide_units)json_integer_at(row, "units") -
                       ledger_entry_change(entry, spending->search.account);
    json_put_count(row, "units", units_narrow(units));
    json_put_count(row, "runs", json_integer_at(row, "runs") + (entry->kind == ENTRY_CHARGE));
}

json_t *bank_spending_request(struct request *request, GError **error)
{
    struct spending *spending = turn_state(request);
    if (!spending) {
        spending = spending_new(request, error);
        return spending ? turn_go_on(request, spending, spending_free) : NULL;
    }
    g_autoptr(GArray) ids = ledger_find(request->store, &spending->search);
    for (guint i = 0; i < ids->len; i++) {
        spending->search.after_id = g_array_index(ids, int64_t, i);
        g_autoptr(LedgerEntry) entry = ledger_read(request->store, spending->search.after_id);
        if (entry)
            count_entry(spending, entry);
    }
    if (ids->len == ENTRIES_IN_A_TURN)
        return turn_go_on(request, spending, spending_free);
    json_t *rows = json_array();
    json_t *by_user = spending->by_user;
    for (void *at = json_object_iter(by_user); at; at = json_object_iter_next(by_user, at))
        json_array_append(rows, json_object_iter_value(at));
    json_sort(rows, json_compare_falling, "units");
    return json_pack("{so}", "users", rows);
}
