/* The parts of the statistics. Each adds its keys to `out`. */
#pragma once

#include "analysis/statistics.h"

/* The totals, and `by`. */
void add_breakdowns(const struct job_frame *job_frame, json_t *out);
/* `arrivals` is every row in order of submission. */
void add_distributions(const struct job_frame *job_frame, const struct row_order *arrivals,
                       json_t *out);
/* `peak_cpus` and the figures of new work. */
void add_occupancy(const struct job_frame *job_frame, const struct row_order *arrivals,
                   json_t *out);
/* `first`, `last`, `utilization` and `timeline`. */
void add_timeline(const struct job_frame *job_frame, json_t *out);
void add_leaders(const struct job_frame *job_frame, json_t *out);
void add_chains(const struct job_frame *job_frame, json_t *out);
void add_limit_advice(const struct job_frame *job_frame, json_t *out);

/* NaN, and so null in JSON, where there is nothing to divide by. */
double ratio(double part, double whole);
/* Sorts objects by a figure, largest first, equals as they came, and keeps at most so many. */
void keep_largest(json_t *rows, const char *key, size_t most);
