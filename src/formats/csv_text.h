/* Users' text as a CSV field. */
#pragma once

#include <glib.h>

/* Quotes it where it needs that, and puts `'` before what a spreadsheet would run as a formula.
 * Not for numbers, which may begin with a minus. NULL is empty. */
void csv_append_text(GString *line, const char *text);
