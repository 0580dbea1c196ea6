/* What the store holds beside jobs and the ledger: settings, nodes, reservations, usage, caps. */
#pragma once

#include "engine/view.h"
#include "store/store.h"

/* NULL if it is not set. Free with g_free. */
char *settings_get(struct store *store, const char *name);
/* Writes nothing if the value is the same. */
void settings_set(struct store *store, const char *name, const char *value);
int64_t settings_number(struct store *store, const char *name, int64_t if_absent);
void settings_set_number(struct store *store, const char *name, int64_t number);

/* The time of the last transaction; 0 before the first. */
int64_t settings_clock_s(struct store *store);
/* The machine's uptime at that time; 0 unless it was in this boot. */
int64_t settings_clock_uptime_us(struct store *store, const char *boot_id);
/* False until a transaction has said in which boot it was. */
bool settings_clock_has_boot(struct store *store);
void settings_set_clock(struct store *store, int64_t now_s, const char *boot_id, int64_t uptime_us);

/* It grows with every round that writes. */
int64_t settings_commits(struct store *store);
/* As protocol/witness.h counts it. */
int64_t settings_generation(struct store *store);
void settings_set_generation(struct store *store, int64_t generation);
/* Whether `mete backup` made it, and no scheduler has taken it up since. */
bool settings_is_backup(struct store *store);
void settings_set_is_backup(struct store *store, bool is_backup);

void cluster_store_set_drained(struct store *store, const char *name, bool drained,
                               const char *reason);
/* NULL if none was given. Free with g_free. */
char *cluster_store_drain_reason(struct store *store, const char *name);

void cluster_store_add_reservation(struct store *store, const struct reservation *reservation);
bool cluster_store_has_reservation(struct store *store, const char *name);
void cluster_store_remove_reservation(struct store *store, const char *name);
/* Replaces all meters with those of these struct reservation_row. */
void cluster_store_set_meters(struct store *store, const GArray *rows);

void cluster_store_add_usage(struct store *store, const struct usage_record *usage);
/* Replaces all usage with these struct usage_record. */
void cluster_store_replace_usage(struct store *store, const GArray *records);

void cluster_store_add_cap(struct store *store, int64_t time_s, const struct cap_change *change);
/* Oldest first, with the columns time_s, value and goal. */
struct rows *cluster_store_cap_changes(struct store *store, const struct limit *limit,
                                       enum measure measure);

/* Passes on the events that bring all this back to a new engine, in the order that it needs. */
typedef void event_sink(void *context, struct event event);
void cluster_store_restore(struct store *store, event_sink *sink, void *context);
