/* Job ids as users write them. */
#pragma once

#include "store/store.h"

/* The job that `15` or `15_3` names, or with *is_array the array. 0 on error. */
int64_t job_id_find(struct store *store, const char *text, bool *is_array, GError **error);
/* Sets the error for an id that names nothing, and returns 0. */
int64_t job_id_unknown(const char *text, GError **error);
