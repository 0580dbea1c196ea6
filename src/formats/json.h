/* Jansson values for users' text, instants and figures. Each returns a new reference. */
#pragma once

#include "base/duration.h"

#include <jansson.h>

typedef json_t Json;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Json, json_decref)

/* Any bytes, with invalid UTF-8 replaced; null for NULL. */
json_t *json_text(const char *text);
/* An array of those; `texts` ends in NULL, or is NULL for an empty one. */
json_t *json_texts(const char *const *texts);
json_t *json_text_array(const GPtrArray *texts);
/* An instant or a duration in seconds; null for TIME_NONE and TIME_NEVER. */
json_t *json_seconds(int64_t seconds);
/* Null for NaN and the infinities, which JSON lacks. */
json_t *json_figure(double value);

/* Fields of an object. One that is absent, null or of another type gives NULL, false or 0. */
const char *json_text_at(const json_t *object, const char *key);
bool json_flag_at(const json_t *object, const char *key);
int64_t json_integer_at(const json_t *object, const char *key);
double json_number_at(const json_t *object, const char *key);
int64_t json_seconds_at(const json_t *object, const char *key, int64_t if_absent);

/* Set a field of an object, as the functions above would make it. */
void json_put_text(json_t *object, const char *key, const char *text);
void json_put_count(json_t *object, const char *key, int64_t count);
void json_put_figure(json_t *object, const char *key, double figure);
/* NaN for a field that is not a number. */
double json_figure_at(const json_t *object, const char *key);

/* A stable sort of an array. `key` is passed on to `compare`. */
void json_sort(json_t *array, int (*compare)(const json_t *a, const json_t *b, const char *key),
               const char *key);
int json_compare_texts(const json_t *a, const json_t *b, const char *key);
int json_compare_rising(const json_t *a, const json_t *b, const char *key);
int json_compare_falling(const json_t *a, const json_t *b, const char *key);
/* The same, with a comparison that is given pointers to the items, as a GPtrArray's is. */
void json_sort_with_data(json_t *array, GCompareDataFunc compare, void *data);

/* A parsed value can take a hundred times the room of its text. This tells, without parsing,
 * whether a text has more values than that. */
bool json_has_more_values(const char *text, size_t length, size_t most);

/* Compact text. Free with g_free. */
char *json_to_text(const json_t *value);
