/* The scheduler's log: dated lines on standard error. */
#pragma once

#include <glib.h>

/* Users' text is made printable, so it cannot forge a line. */
void log_line(const char *format, ...) G_GNUC_PRINTF(1, 2);
