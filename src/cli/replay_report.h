/* A replay's summary for people. */
#pragma once

#include "formats/json.h"

/* `summary` is from summary_to_json. */
void print_replay_report(const char *policy_name, const json_t *summary);
