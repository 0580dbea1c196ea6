/* The tables of the statistics, which the terminal and the report both show. */
#pragma once

#include "analysis/job_frame.h"
#include "report/figures.h"

#define GROUP_COLUMNS_MAX 20

struct group_columns {
    struct column list[GROUP_COLUMNS_MAX];
};

/* For the rows of `by`: use and cost, and the waits. */
struct group_columns usage_columns(enum dimension by);
struct group_columns wait_columns(enum dimension by);
/* Both in one, where there is the width. */
struct group_columns all_columns(enum dimension by);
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
