/* What srun knows of the job that it is in, which is all in its environment. */
#pragma once

#include "base/error.h"

#include <stdint.h>

bool is_inside_job(void);
int64_t job_variable(const char *name, int64_t if_absent);
/* Whether a variable, as NAME or NAME=VALUE, is one by which a job is told about itself. */
bool is_job_variable(const char *entry);
/* The items at these places (int32_t) of a variable's list, as a list. Free with g_free. */
char *job_list_at(const char *name, const GArray *places);

/* The places (int32_t) of the job's GPUs of a type, or with NULL of all. Unref it. */
GArray *job_gpus_of_type(const char *type);
/* The machine's CPUs (int32_t) that stand for so many of the job's at `places`. Unref it. */
GArray *job_real_cpus(const int32_t *places, guint count);
