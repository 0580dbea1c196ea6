/* The columns of the native CSV, and how each cell is read into a record. */
#pragma once

#include "model/record.h"

struct column;

/* `name` is in lower case. NULL if there is no such column. */
const struct column *column_named(const char *name);
const char *column_name(const struct column *column);
/* NULL if none comes close. */
const char *column_nearest(const char *name);

/* `cell` is not empty, and the record borrows it. Errors name the column. */
bool column_read(const struct column *column, const char *cell, GTimeZone *zone,
                 struct job_record *record, GError **error);
