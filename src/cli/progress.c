#include "cli/progress.h"

#include <stdio.h>
#include <unistd.h>

#define FULL "##############################"
#define WIDTH ((int)sizeof FULL - 1)

struct progress progress_begin(const char *activity)
{
    struct progress progress = {activity, isatty(STDERR_FILENO), -1};
    progress_show(&progress, 0, 1);
    return progress;
}

void progress_show(void *progress, int64_t done, int64_t total)
{
    struct progress *bar = progress;
    int percent = (int)(100 * done / total);
    if (!bar->on_terminal || percent == bar->percent_shown)
        return;
    bar->percent_shown = percent;
    fprintf(stderr, "\r%s [%-*.*s] %3d%%", bar->activity, WIDTH, percent * WIDTH / 100, FULL,
            percent);
}

void progress_end(const struct progress *progress)
{
    if (progress->on_terminal)
        fputs("\r\033[K", stderr);
}
