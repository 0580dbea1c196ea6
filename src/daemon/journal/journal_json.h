/* The parts of a journal as JSON. Plain structs go through tables of their fields. */
#pragma once

#include "engine/engine.h"
#include "formats/json.h"

json_t *event_to_json(const struct event *event, const char *policy_text);
/* All that the event points to lives as long as `keeper` and `json`; unref event->policy. */
bool event_from_json(const json_t *json, struct policy *keeper, struct event *event,
                     GError **error);

json_t *actions_to_json(struct action_list actions);

/* With the zone and the first node, which stand in where the text names none. */
json_t *policy_to_json(const struct policy *policy, const char *text);
struct policy *policy_from_json(const json_t *json, GError **error);

struct posting;
json_t *posting_to_json(const struct posting *posting);
struct posting posting_from_json(const json_t *json);
