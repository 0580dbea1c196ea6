/* Lists of host names such as `gpu[01-04,09],login1`. */
#pragma once

#include "base/error.h"

#define HOSTLIST_MAX_NAMES 1000000

/* The names in order, in an array that owns them; NULL on error. */
GPtrArray *hostlist_expand(const char *list, GError **error);
/* The same, where a longer list is an error. */
GPtrArray *hostlist_expand_up_to(const char *list, guint most_names, GError **error);

/* How many names that would give, found without making them; 0 on error. */
guint hostlist_count(const char *list, guint most_names, GError **error);

/* Appends the shortest list that keeps the names' order. */
void hostlist_append(GString *out, const char *const *names, size_t count);
