/* The report's longer sections. Each writes nothing if the statistics have nothing for it. */
#pragma once

#include "report/chart.h"
#include "report/tables.h"

void write_load(struct page *page, const json_t *statistics);
void write_causes(struct page *page, const json_t *statistics);
/* Within a section: the causes for each of its groups. */
void write_cause_table(struct page *page, struct grouping_view view);
void write_efficiency(struct page *page, const json_t *statistics);
/* Those that the query names, or else all that tell something. */
void write_groups(struct page *page, const json_t *statistics, const struct query *query);
void write_accuracy(struct page *page, const json_t *statistics);
void write_lost_work(struct page *page, const json_t *statistics);
void write_distributions(struct page *page, const json_t *statistics);

/* The rows of the last months with none skipped: a month without jobs has only a `name`. A new
 * reference. */
json_t *calendar_months(const json_t *statistics, size_t most);
/* One point for each of the first rows, labelled with its name. */
void chart_allocate_rows(struct chart *chart, const json_t *rows, size_t most);
/* A series from one field of the rows. */
void chart_add_field(struct chart *chart, const char *name, enum colour colour, const json_t *rows,
                     const char *key);
/* A series each for CPUs, memory and GPUs, from these keys, where `whole` has any. */
void chart_add_held(struct chart *chart, const json_t *whole, const json_t *rows,
                    const char *const keys[HELD_COUNT]);
/* A series for each accuracy class, of its `jobs` or `cpu_hours`; as shares if the chart's are. */
void chart_add_classes(struct chart *chart, const json_t *rows, const char *key);

#define MONTHS_CHARTED 120
#define GROUPS_CHARTED 10
/* It keeps a page small whatever the input. A table says when it has been cut. */
#define ROWS_LISTED 3000
