/* Lists of jobs from the scheduler, a page at a time, so that none is ever held whole. */
#pragma once

#include "formats/json.h"

/* A request, and what to do with each reply, which is borrowed. */
struct pager {
    const char *state;
    const char *request;
    json_t *arguments; /* an object; borrowed */
    void (*take)(void *context, json_t *reply);
    void *context;
};

/* For a request whose first reply says which jobs are left. */
bool pager_read_all(const struct pager *pager, GError **error);
/* For these jobs, which are int64_t. */
bool pager_read(const struct pager *pager, const GArray *ids, GError **error);
/* The same for a list in a reply. */
bool pager_read_listed(const struct pager *pager, const json_t *ids, GError **error);

#define JOB_KEY_NUMBERS 3

struct job_key {
    int64_t submit_s;
    int64_t submission_id;
    int64_t id;
};

/* The struct job_key of the jobs that `ended` finds for these arguments, which are borrowed, in
 * order of submission. If `last` is not 0, only so many from the end. NULL on error. */
GArray *ended_keys_fetch(const char *state, json_t *arguments, size_t last, GError **error);
/* Their int64_t ids. It takes over the keys, and passes NULL on. */
GArray *job_keys_to_ids(GArray *keys);

/* For a pager whose context is a struct json_stream. */
void print_jobs_as_json(void *list, json_t *reply);
