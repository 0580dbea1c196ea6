/* The tasks of a job array, as sbatch writes them: `1-9:2,20%4`. */
#pragma once

#include "model/submission.h"

#define ARRAY_MAX_TASKS 100000
#define ARRAY_MAX_INDEX 4000000

struct array_spec {
    int32_t *indices; /* rising, each once */
    int32_t count;    /* at least 1 */
    int32_t throttle; /* most that run at once; 0: any number */
};

/* On success, free `indices` with g_free. */
bool array_spec_parse(const char *text, struct array_spec *spec, GError **error);

/* 0 for NULL, or a text that is no array. */
int32_t array_spec_count(const char *text);

/* The task at `position` (0..count-1) of the array with this id. */
struct array_task array_spec_task(const struct array_spec *spec, int64_t array_id,
                                  int32_t position);
