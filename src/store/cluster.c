#include "store/cluster.h"

#include "store/codec.h"

static char *take_text(struct rows *rows)
{
    char *text = rows_next(rows) ? g_strdup(rows_text(rows, 0)) : NULL;
    rows_free(rows);
    return text;
}

char *settings_get(struct store *store, const char *name)
{
    return take_text(
        store_query(store, "SELECT value FROM settings WHERE name = ?", SQL_TEXT(name)));
}

void settings_set(struct store *store, const char *name, const char *value)
{
    g_autofree char *old = settings_get(store, name);
    if (g_strcmp0(old, value) != 0)
        store_run(store, "REPLACE INTO settings VALUES (?, ?)", SQL_TEXT(name), SQL_TEXT(value));
}

int64_t settings_number(struct store *store, const char *name, int64_t if_absent)
{
    g_autofree char *text = settings_get(store, name);
    return text ? g_ascii_strtoll(text, NULL, 10) : if_absent;
}

void settings_set_number(struct store *store, const char *name, int64_t number)
{
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, number);
    settings_set(store, name, text);
}

int64_t settings_clock_s(struct store *store)
{
    return rows_take_integer(store_query(store, "SELECT now_s FROM clock"));
}

int64_t settings_clock_uptime_us(struct store *store, const char *boot_id)
{
    return rows_take_integer(
        store_query(store, "SELECT uptime_us FROM clock WHERE boot_id = ?", SQL_TEXT(boot_id)));
}

bool settings_clock_has_boot(struct store *store)
{
    return rows_take_integer(store_query(store, "SELECT boot_id IS NOT NULL FROM clock"));
}

void settings_set_clock(struct store *store, int64_t now_s, const char *boot_id, int64_t uptime_us)
{
    store_run(store,
              "UPDATE clock SET now_s = ?, boot_id = ?, uptime_us = ?, commits = commits + 1",
              SQL_INTEGER(now_s), SQL_TEXT(boot_id), SQL_INTEGER(uptime_us));
}

int64_t settings_commits(struct store *store)
{
    return rows_take_integer(store_query(store, "SELECT commits FROM clock"));
}

int64_t settings_generation(struct store *store)
{
    return rows_take_integer(store_query(store, "SELECT generation FROM clock"));
}

void settings_set_generation(struct store *store, int64_t generation)
{
    store_run(store, "UPDATE clock SET generation = ?", SQL_INTEGER(generation));
}

bool settings_is_backup(struct store *store)
{
    g_autofree char *mark = settings_get(store, "is_backup");
    return mark != NULL;
}

void settings_set_is_backup(struct store *store, bool is_backup)
{
    settings_set(store, "is_backup", is_backup ? "yes" : NULL);
}

void cluster_store_set_drained(struct store *store, const char *name, bool drained,
                               const char *reason)
{
    if (drained)
        store_run(store, "REPLACE INTO drained_nodes VALUES (?, ?)", SQL_TEXT(name),
                  SQL_TEXT(reason));
    else
        store_run(store, "DELETE FROM drained_nodes WHERE name = ?", SQL_TEXT(name));
}

char *cluster_store_drain_reason(struct store *store, const char *name)
{
    return take_text(
        store_query(store, "SELECT reason FROM drained_nodes WHERE name = ?", SQL_TEXT(name)));
}

void cluster_store_add_reservation(struct store *store, const struct reservation *reservation)
{
    g_autoptr(Json) json = reservation_to_json(reservation);
    g_autofree char *definition = json_to_text(json);
    store_run(store, "REPLACE INTO reservations VALUES (?, ?)", SQL_TEXT(reservation->name),
              SQL_TEXT(definition));
}

bool cluster_store_has_reservation(struct store *store, const char *name)
{
    return rows_take_integer(
        store_query(store, "SELECT 1 FROM reservations WHERE name = ?", SQL_TEXT(name)));
}

void cluster_store_remove_reservation(struct store *store, const char *name)
{
    store_run(store, "DELETE FROM reservations WHERE name = ?", SQL_TEXT(name));
}

void cluster_store_set_meters(struct store *store, const GArray *rows)
{
    store_run(store, "DELETE FROM idle_meters WHERE true");
    for (unsigned i = 0; i < rows->len; i++) {
        const struct reservation_row *row = &g_array_index(rows, struct reservation_row, i);
        if (row->reservation->charge_idle_to)
            store_run(store, "REPLACE INTO idle_meters VALUES (?, ?, ?)",
                      SQL_TEXT(row->reservation->name), SQL_INTEGER(row->meter.read_s),
                      SQL_REAL(row->meter.idle_cpu_s));
    }
}

void cluster_store_add_usage(struct store *store, const struct usage_record *usage)
{
    store_run(store, "INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?)", SQL_TEXT(usage->account),
              SQL_TEXT(usage->user), SQL_INTEGER(usage->from_s), SQL_INTEGER(usage->until_s),
              SQL_REAL(usage->rate), SQL_INTEGER(usage->is_sum));
}

void cluster_store_replace_usage(struct store *store, const GArray *records)
{
    store_run(store, "DELETE FROM usage");
    for (unsigned i = 0; i < records->len; i++)
        cluster_store_add_usage(store, &g_array_index(records, struct usage_record, i));
}

void cluster_store_add_cap(struct store *store, int64_t time_s, const struct cap_change *change)
{
    /* A new engine announces every cap, changed or not. */
    store_run(store,
              "INSERT INTO cap_changes SELECT ?1, ?2, ?3, ?4, ?5 WHERE (?4, ?5) IS NOT"
              "  (SELECT value, goal FROM cap_changes WHERE rule = ?1 AND measure = ?2"
              "   ORDER BY rowid DESC LIMIT 1)",
              SQL_TEXT(change->limit->name),
              SQL_TEXT(limit_measure_name(change->limit, change->measure)), SQL_INTEGER(time_s),
              SQL_REAL(change->value), SQL_REAL(change->limit->caps[change->measure].goal));
}

struct rows *cluster_store_cap_changes(struct store *store, const struct limit *limit,
                                       enum measure measure)
{
    return store_query(
        store,
        "SELECT time_s, value, goal FROM cap_changes WHERE rule = ? AND measure = ? ORDER BY rowid",
        SQL_TEXT(limit->name), SQL_TEXT(limit_measure_name(limit, measure)));
}

static void restore_nodes(struct store *store, event_sink *sink, void *context)
{
    g_autoptr(Rows) rows = store_query(store, "SELECT name FROM drained_nodes ORDER BY name");
    while (rows_next(rows))
        sink(context, (struct event){EVENT_NODE, .name = rows_text(rows, 0), .drained = true});
}

static void restore_reservations(struct store *store, event_sink *sink, void *context)
{
    g_autoptr(Policy) keeper = policy_new();
    g_autoptr(Rows) rows = store_query(store, "SELECT definition FROM reservations ORDER BY rowid");
    while (rows_next(rows)) {
        g_autoptr(Json) json = json_loads(rows_text(rows, 0), 0, NULL);
        struct reservation reservation = reservation_from_json(json, keeper);
        sink(context, (struct event){EVENT_RESERVE, .reservation = &reservation});
    }
}

static void restore_usage(struct store *store, event_sink *sink, void *context)
{
    g_autoptr(Rows) rows = store_query(
        store, "SELECT account, user, from_s, until_s, rate, is_sum FROM usage ORDER BY rowid");
    while (rows_next(rows)) {
        struct usage_record usage = {rows_text(rows, 0),    rows_text(rows, 1),
                                     rows_integer(rows, 2), rows_integer(rows, 3),
                                     rows_real(rows, 4),    rows_integer(rows, 5)};
        sink(context, (struct event){EVENT_PAST_USAGE, .usage = &usage});
    }
}

static void restore_meters(struct store *store, event_sink *sink, void *context)
{
    g_autoptr(Rows) rows =
        store_query(store, "SELECT reservation, read_s, idle_cpu_s FROM idle_meters ORDER BY 1");
    while (rows_next(rows)) {
        struct idle_meter meter = {rows_text(rows, 0), rows_integer(rows, 1), rows_real(rows, 2)};
        sink(context, (struct event){EVENT_IDLE_METER, .meter = &meter});
    }
}

void cluster_store_restore(struct store *store, event_sink *sink, void *context)
{
    restore_nodes(store, sink, context);
    restore_reservations(store, sink, context);
    restore_usage(store, sink, context);
    restore_meters(store, sink, context);
}
