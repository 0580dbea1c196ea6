/* `serve --record`: every event that the engine was given, and what it decided, one JSON object to
 * a line. Each has one of these keys:
 *
 *     begin      a new engine: its time, version of the rules, policy, machine and bank
 *     event      with `applied` and `actions`
 *     restored   the bank's restoring is over
 *
 * A NULL journal keeps nothing. */
#pragma once

#include "engine/engine.h"
#include "store/store.h"

struct journal;

/* Appends to the file. */
struct journal *journal_open(const char *path, GError **error);
void journal_close(struct journal *journal);

/* The text of the policy in the next journal_begin or EVENT_POLICY. */
void journal_set_policy_text(struct journal *journal, const char *text);
void journal_begin(struct journal *journal, struct store *store, const struct policy *policy,
                   int64_t now_s);
void journal_step(struct journal *journal, const struct event *event, bool applied,
                  struct action_list actions);
void journal_end_restore(struct journal *journal);
void journal_flush(struct journal *journal);
/* True once it has ended for a write that failed. */
bool journal_has_failed(const struct journal *journal);
