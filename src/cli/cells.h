/* Fields of the scheduler's replies as people read them. A field that is null reads as `-`. */
#pragma once

#include "base/calendar.h"
#include "base/size.h"
#include "base/table.h"
#include "base/text.h"
#include "formats/json.h"

const char *text_field(const json_t *object, const char *key);
struct number_text number_field(const json_t *object, const char *key, int max_decimals);
struct duration_text duration_field(const json_t *object, const char *key);
struct size_text size_field(const json_t *object, const char *key);
struct instant_text instant_field(const json_t *object, const char *key, GTimeZone *zone);
/* A list of names joined by `separator`. Free with g_free. */
char *list_field(const json_t *object, const char *key, const char *separator);

/* A job's name, cut short so that one long name does not widen a table. */
void name_cell(struct table *table, const char *name);

/* The zone that a reply names in `timezone`, else the local one. Unref it. */
GTimeZone *zone_field(const json_t *object);
