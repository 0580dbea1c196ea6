/* Cells of CSV that stay text in a spreadsheet. */
#pragma once

#include <glib.h>

/* Quotes the text if need be, and puts an apostrophe before what a spreadsheet would take for a
 * formula. Codes that a terminal would obey become escapes. NULL is an empty cell. */
void csv_append_text(GString *out, const char *text);
/* The text of a cell without that apostrophe. */
const char *csv_unguarded(const char *cell);
/* The shortest decimal that reads back as the same number. */
void csv_append_number(GString *out, double number);
