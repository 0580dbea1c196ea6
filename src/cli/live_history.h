/* The running scheduler's history, which commands read when they are given no job file. */
#pragma once

#include "cli/policy_options.h"
#include "formats/json.h"

/* The record and the cost are borrowed for the call. */
typedef void live_record_sink(void *context, const struct job_record *record,
                              const struct run_cost *cost);

/* Passes on each record in order of arrival. `state` is the value of --state, or NULL. */
bool live_history_read(const char *state, live_record_sink *sink, void *context, GError **error);

/* The same for the jobs that waited or ran in a period, and for one on each side of it, which
 * show that the history reaches that far. */
bool live_history_read_period(const char *state, int64_t from_s, int64_t until_s,
                              live_record_sink *sink, void *context, GError **error);

/* Some of the jobs of a period that has many. */
struct live_selection {
    int64_t from_s;
    int64_t until_s;
    json_t *filters;          /* as `ended` takes them */
    int64_t landmark_every_s; /* 0 unless the period has many */
};

/* Sets `landmark_every_s`, if more than so many jobs ended in the period. */
bool live_history_measure(const char *state, struct live_selection *selection, size_t most_jobs,
                          GError **error);
/* Passes on those jobs, and a few others that show how far the history reaches. */
bool live_history_read_selection(const char *state, const struct live_selection *selection,
                                 live_record_sink *sink, void *context, GError **error);

/* Fills in the cluster's size and a new reference to its zone. */
bool live_history_facts(const char *state, struct job_file_facts *facts, GError **error);

/* Refuses options for job files where there is none, and --state where there are some. */
bool live_history_check_usage(name_list paths, const struct job_file_flags *flags,
                              const char *state, GError **error);
