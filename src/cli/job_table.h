/* Jobs with their outcomes, as `mete history` lists them. */
#pragma once

#include "base/table.h"
#include "formats/json.h"

struct table *outcome_table_new(void);
/* Prints the rows of a long table on the way; print_table prints the rest. */
void outcome_table_add(struct table *table, const json_t *jobs);
