/* The tables of the statistics, which the terminal and the report both show. */
#pragma once

#include "analysis/job_frame.h"
#include "report/figures.h"

#define GROUP_COLUMNS_MAX 24

struct group_columns {
    struct column list[GROUP_COLUMNS_MAX];
};

/* `User`, `QOS`. */
const char *dimension_heading(enum dimension by);

/* One of the tables under `by`. */
struct grouping_view {
    const json_t *statistics;
    enum dimension by;
    enum dimension across; /* DIMENSION_COUNT unless it is crossed with a second */
};

static inline struct grouping_view view_by(const json_t *statistics, enum dimension by)
{
    return (struct grouping_view){statistics, by, DIMENSION_COUNT};
}

/* Borrowed. */
const json_t *view_rows(struct grouping_view view);
/* For those: use and cost, the waits, and efficiency. */
struct group_columns usage_columns(struct grouping_view view);
struct group_columns wait_columns(struct grouping_view view);
struct group_columns efficiency_columns(struct grouping_view view);
/* For cause_share_rows of those. */
struct group_columns cause_columns_for(struct grouping_view view);
/* The first two in one, where there is the width. */
struct group_columns all_columns(struct grouping_view view);
/* The rows that something was measured of, from the one that could save most. A new reference. */
json_t *efficiency_rows(struct grouping_view view);
/* For `wasteful_jobs`, and for `request_advice`. */
struct group_columns wasteful_job_columns(const json_t *statistics);
struct group_columns request_advice_columns(const json_t *statistics);

/* Whether to show this table unasked. Not so accounts that are just the users again, as in SWF. */
bool is_worth_showing(const json_t *statistics, enum dimension by);
/* `No-stayer`. */
const char *accuracy_heading(enum accuracy_class class);

extern const struct column class_columns[];
extern const struct column leader_columns[];
extern const struct column chain_columns[];
extern const struct column advice_columns[];

/* The rows for class_columns, as a new reference; none if no job was judged. */
json_t *class_rows(const json_t *statistics);
/* Borrowed. */
const json_t *group_rows(const json_t *statistics, enum dimension by);

/* A list ends in a zeroed one. */
struct distribution_kind {
    const char *key;
    const char *heading;
    const char *axis_title;
    enum figure_kind kind;
};

extern const struct distribution_kind distribution_kinds[];
