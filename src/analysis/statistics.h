/* Every figure about a history, as the one JSON object that docs/reports.md describes. The text,
 * the CSV and the HTML report are all made from it. */
#pragma once

#include "analysis/job_frame.h"
#include "formats/json.h"

/* The job frame must be closed, and has no rows afterwards. A new reference. */
json_t *statistics_of(struct job_frame *job_frame);
/* The same, with the `explorer` that a page needs, if there is room for one. */
json_t *statistics_with_explorer(struct job_frame *job_frame);

/* What smaller requests would save: first the cost, and among equals the sum of the shares of all
 * CPU-hours, GiB-hours and GPU-hours. */
struct saving_rank {
    double charge;
    double share;
};

/* Of a row under `by`. */
struct saving_rank saving_rank_of(const json_t *group, const json_t *statistics);
/* Below 0 if `a` saves more. */
int saving_ranks_compare(struct saving_rank a, struct saving_rank b);
