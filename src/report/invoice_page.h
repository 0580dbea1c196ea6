/* What the terminal and the page show of an invoice; see analysis/invoice.h. */
#pragma once

#include "report/tables.h"

/* The sum in words, and what may be missing from it. Each array owns its sentences. */
GPtrArray *invoice_findings(const json_t *invoice, GTimeZone *zone);
GPtrArray *invoice_caveats(const json_t *invoice);

/* For `accounts`, and for the `lines` of one. */
struct group_columns invoice_account_columns(const json_t *invoice);
struct group_columns invoice_line_columns(const json_t *invoice);
/* The lines of all accounts, each with its `account` and `department`. A new reference. */
json_t *invoice_lines(const json_t *invoice);

/* One HTML file, in which each account's statement is printed on a sheet of its own. Free with
 * g_free. */
char *invoice_html(const json_t *invoice);
