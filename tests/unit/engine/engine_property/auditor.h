/* A second opinion on every decision, written from the policy's manual and by brute force. It
 * shares no code with the engine, and must stay so.
 *
 * It follows a pass turn by turn, so it always knows what ran, what was booked and who came first.
 * The rules leave the engine one choice, of nodes. Where that matters, the auditor asks whether a
 * job *surely* or *possibly* does something, and finds fault with what no choice would explain. */
#pragma once

#include "sights.h"
#include "world.h"

/* It hears of turns for as long as it lives. Counts what it sees into `sights`, which has
 * SIGHT_COUNT places. Faults go to the world. */
struct auditor *auditor_new(struct world *world, int64_t *sights);
void auditor_free(struct auditor *auditor);

/* Before the engine has the event. */
void audit_event(struct auditor *auditor, const struct event *event);
/* Before the world follows the action. */
void audit_action(struct auditor *auditor, const struct event *event, const struct action *action);
/* After the event's last action. */
void audit_outcome(struct auditor *auditor, const struct event *event);
/* Before the world follows an EVENT_SEEN_RUNNING. */
void audit_seen_run(struct auditor *auditor, const struct job *job, const struct run *run);
