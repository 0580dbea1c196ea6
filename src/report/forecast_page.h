/* What the terminal and the page show of a forecast that has `growth`. */
#pragma once

#include "report/figures.h"

/* When the machine becomes too small, and why. The array owns its sentences. */
GPtrArray *growth_findings(const json_t *forecast);

extern const struct column growth_columns[];
/* For those: a row for each step of demand. A new reference. */
json_t *growth_rows(const json_t *forecast);

/* One HTML file. Free with g_free. */
char *forecast_html(const json_t *forecast, const GPtrArray *warnings);
