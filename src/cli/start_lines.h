/* What `why` and `quote` print of a start to come, from the scheduler's reply. */
#pragma once

#include "formats/json.h"

void print_start_estimate(const char *indent, const json_t *reply);
void print_advice(const char *indent, const json_t *reply);
