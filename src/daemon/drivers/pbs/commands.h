/* Running PBS's commands, and reading their JSON. Each function that runs one blocks. */
#pragma once

#include "daemon/external/polls/orders.h"
#include "formats/json.h"

/* The output of a command that must succeed, or NULL. Free with g_free. */
char *pbs_run(const char *const *arguments, GError **error);
/* The same, of one that was given `-F json`. Every number in it is a real. NULL on error. */
json_t *pbs_ask(const char *const *arguments, GError **error);
/* PBS writes any value that reads as JSON as such, so this turns it back into text. NULL if there
 * is none. It changes the object, which then owns the text. */
const char *pbs_text_at(json_t *object, const char *key);
/* 0 if there is none. */
int64_t pbs_number_at(json_t *object, const char *key);

#define pbs_orders_add(orders, ...) external_orders_add(orders, pbs_run, __VA_ARGS__)
