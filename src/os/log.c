#include "os/log.h"

#include "base/text.h"

#include <stdio.h>
#include <unistd.h>

void log_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = text_printable(line);
    if (g_log_writer_is_journald(STDERR_FILENO)) { /* it dates each line itself */
        fprintf(stderr, "%s\n", printable);
        return;
    }
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *date = g_date_time_format(now, "%FT%T");
    fprintf(stderr, "%s %s\n", date, printable);
}
