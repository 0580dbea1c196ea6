/* Which jobs a request for a list means: {user, account, partition, state, tag, name}, each of the
 * form `a,b,c`; {mine}; and {jobs}, a list of ids, of which {skip_unknown} lets some name no job.
 */
#pragma once

#include "daemon/api/request.h"
#include "store/jobs.h"

/* Each list is borrowed, and NULL if it was not given. */
struct job_filter {
    const char *caller; /* with {mine} */
    const char *users;
    const char *accounts;
    const char *partitions;
    const char *states;
    const char *tags;
    const char *names;
};

struct job_filter job_filter_of(const struct request *request);
bool job_filter_passes(const struct job_filter *filter, const struct stored_job *job);

typedef bool job_view_test(void *context, const struct job_view *view);
/* As engine_job_places_where, for the jobs that pass the filter and then the test, which may be
 * NULL. The engine knows no tags, so this leaves them out. */
GArray *job_filter_places(const struct job_filter *filter, struct engine *engine,
                          job_view_test *test, void *context);

/* The ids of {jobs}: int64_t, rising, each once. *ids stays NULL where none is given. */
bool job_filter_read_ids(const struct request *request, GArray **ids, GError **error);
