/* Rows of figures as CSV. Only money is rounded, to the currency's unit. */
#pragma once

#include "analysis/job_frame.h"
#include "formats/json.h"

/* One row for each group that the query asks for. Free with g_free. */
char *statistics_csv(const json_t *statistics, const struct query *query);
/* One row for each account, or for each of their lines. Free with g_free. */
char *invoice_csv(const json_t *invoice, bool by_line);
