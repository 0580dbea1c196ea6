/* Independent tasks, such as replays, on several threads. */
#pragma once

#include "base/error.h"

#include <stdint.h>

#define WORKERS_MAX 1024

struct workers {
    int32_t count; /* 0: one for each CPU that the process may use */
    /* Called after each task, by one thread at a time, if not NULL. */
    void (*progress)(void *context, int64_t done, int64_t total);
    void *context;
};

/* Progress through work of several kinds, in steps of about one replay. */
struct steps {
    void (*progress)(void *context, int64_t done, int64_t total); /* or NULL */
    void *context;
    int64_t done;
    int64_t count; /* as far as is known; the end is never reported */
};

/* `steps` may be NULL. */
void steps_advance(struct steps *steps);
/* So many workers, each of whose tasks is a step. */
struct workers steps_workers(struct steps *steps, int32_t count);

/* It may read whatever is shared, but writes only to what belongs to its index. Results then do
 * not depend on the number of workers. */
typedef bool parallel_task(void *context, size_t index, GError **error);

/* Runs tasks 0 to count - 1. They begin in that order, so put the longest first. After a failure
 * no more begin, and the error is that of the lowest index. */
bool parallel_run(const struct workers *workers, size_t count, parallel_task *task, void *context,
                  GError **error);
