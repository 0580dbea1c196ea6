/* `serve --record`: every event that the engine was given, and what it decided, one JSON object to
 * a line. Each has one of these keys:
 *
 *     begin      a new engine: its time, policy, machine and bank
 *     event      with `applied` and `actions`
 *     restored   the bank's restoring is over
 *
 * A NULL recorder records nothing. */
#pragma once

#include "engine/engine.h"
#include "store/store.h"

struct recorder;

/* Appends to the file. */
struct recorder *recorder_open(const char *path, GError **error);
void recorder_close(struct recorder *recorder);

/* The text of the policy in the next recorder_begin or EVENT_POLICY. */
void recorder_set_policy_text(struct recorder *recorder, const char *text);
void recorder_begin(struct recorder *recorder, struct store *store, const struct policy *policy,
                    int64_t now_s);
void recorder_step(struct recorder *recorder, const struct event *event, bool applied,
                   struct action_list actions);
void recorder_end_restore(struct recorder *recorder);
void recorder_flush(struct recorder *recorder);
