/* The parts of the statistics. Each adds its keys to `out`. */
#pragma once

#include "analysis/cost.h"
#include "analysis/statistics.h"

/* Advice is drawn from no fewer. */
#define ADVICE_JOBS_MIN 3

/* The totals, and `by`. Its tables that may be long, and that need no row, wait for the second. */
struct breakdowns *add_breakdowns(const struct job_frame *job_frame, json_t *out);
void finish_breakdowns(struct breakdowns *all, json_t *out);
/* Under `distributions`, but for the next. */
void add_distributions(const struct job_frame *job_frame, json_t *out);
/* `arrivals` is every row in order of submission. */
void add_interarrivals(const struct job_frame *job_frame, const struct row_order *arrivals,
                       json_t *out);
/* The peaks, and the figures of new work. */
void add_occupancy(const struct job_frame *job_frame, const struct row_order *arrivals,
                   json_t *out);
/* Once `out` has both the occupancy and the breakdowns. */
void move_new_work_to_months(json_t *out);
/* `first`, `last`, the machine and the `timeline`. */
void add_timeline(const struct job_frame *job_frame, json_t *out);
/* From the totals in `out`. */
void add_bottleneck(json_t *out);
void add_leaders(const struct job_frame *job_frame, json_t *out);
void add_chains(const struct job_frame *job_frame, json_t *out);
void add_limit_advice(const struct job_frame *job_frame, json_t *out);
/* `wasteful_jobs` and `request_advice`. */
void add_savings(const struct job_frame *job_frame, json_t *out);

/* The input and the query. */
void put_setting(json_t *out, const struct job_frame *job_frame);
/* A run's user, what it held, and what would have sufficed. */
void put_request(json_t *out, const struct job_frame *job_frame, const struct row *row);
/* As units and as money, where the setting has those. */
void put_cost(json_t *out, const char *charge_key, const char *money_key, struct cost cost,
              const struct job_frame_setting *setting);
/* NaN, and so null in JSON, where there is nothing to divide by. */
double ratio(double part, double whole);
/* Sorts objects by a figure, largest first, equals as they came, and keeps at most so many. */
void keep_largest(json_t *rows, const char *key, size_t most);
