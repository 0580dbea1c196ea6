/* What the terminal and the page both show of a comparison; see replay/comparison.h. Rows are new
 * references. `challenger` counts the policies from 0, and is measured against the first. */
#pragma once

#include "replay/groups.h"
#include "report/tables.h"

size_t policy_count(const json_t *comparison);
const json_t *policy_at(const json_t *holder, size_t policy);
const char *policy_name(const json_t *comparison, size_t policy);

extern const struct column policy_wait_columns[];
extern const struct column policy_service_columns[];
/* For both: what was recorded, if anything, and each policy. */
json_t *policy_rows(const json_t *comparison);

extern const struct column change_columns[];
/* Sets `change` and its `range` as parts of `base`, where that is not 0, and the `verdict`. */
void put_relative_change(json_t *row, const json_t *change, double base);
/* Appends a row for each mean in `change`, as a part of the figures `before`. */
void add_change_rows(json_t *rows, const char *name, const json_t *before, const json_t *change);
json_t *change_rows(const json_t *comparison);
/* What the intervals mean. Free with g_free. */
char *interval_note(const json_t *holder);

const json_t *groups_in(const json_t *comparison, enum group_kind kind);
/* Not so a single group, nor accounts that are just the users again. */
bool groups_are_telling(const json_t *comparison, enum group_kind kind);

struct group_columns winner_columns(enum group_kind kind);
/* From the group that saves the most waiting in all to the one that loses most, but sizes in their
 * order. Of more than `most`, those in the middle are left out. */
json_t *winner_rows(const json_t *comparison, enum group_kind kind, size_t challenger, size_t most);
size_t groups_with_verdict(const json_t *comparison, enum group_kind kind, size_t challenger,
                           const char *verdict);
/* `fair against easy, by user: 3 better, 1 worse, 20 unclear`. Free with g_free. */
char *winner_caption(const json_t *comparison, enum group_kind kind, size_t challenger);

#define SHARES_CAPTION "Shares of the nodes that two or more had jobs waiting for"
/* GROUP_ACCOUNT, or GROUP_USER where no policy has accounts. */
enum group_kind share_kind(const json_t *comparison);
/* Those that competed, the largest first. */
const json_t *share_groups(const json_t *comparison);
struct group_columns share_columns(const json_t *comparison);
/* One for each policy, for each of the first `most` groups. */
json_t *share_rows(const json_t *comparison, size_t most);

/* Free with g_free. */
char *comparison_scope(const json_t *comparison);
/* Sentences on what it comes to. */
GPtrArray *comparison_findings(const json_t *comparison);
/* Sentences on how far the figures can be trusted. */
GPtrArray *comparison_caveats(const json_t *comparison);

/* One HTML file. Free with g_free. */
char *comparison_html(const json_t *comparison);
