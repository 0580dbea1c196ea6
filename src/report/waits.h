/* Tables and sentences on why jobs waited, and on what was inferred of a site. */
#pragma once

#include "report/tables.h"

/* `Behind others`. */
const char *cause_heading(enum wait_cause cause);

extern const struct column cause_columns[];
/* From a `causes` object: a row for each cause that has any time, the largest first. */
json_t *cause_rows(const json_t *causes);

/* For groups that each have `causes`: their shares side by side. */
struct group_columns cause_share_columns(const char *heading);
json_t *cause_share_rows(const json_t *groups);

/* Appends what an `inferred` object tells, if anything. */
void add_inferred_sentences(GPtrArray *sentences, const json_t *inferred);
