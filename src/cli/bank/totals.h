/* A statement's lines, summed for each account or user. */
#pragma once

#include "formats/json.h"

struct totals;

/* `field` is the lines' `account` or `user`. Lines that lack it are left out. */
struct totals *totals_new(const char *field);
void totals_free(struct totals *totals);

void totals_add(struct totals *totals, const json_t *line);

/* A new array, sorted by name, with a row for each currency that a name has dealt in: the field,
 * runs, and in millionths received, sent, charged, refunded, lapsed and their net; then
 * `money_spent` (charged less refunded) and currency. */
json_t *totals_rows(const struct totals *totals);
