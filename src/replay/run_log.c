#include "replay/run_log.h"

#include <math.h>

struct run_log *run_log_new(void)
{
    struct run_log *log = g_new0(struct run_log, 1);
    log->runs = g_array_new(false, false, sizeof(struct logged_run));
    return log;
}

void run_log_free(struct run_log *log)
{
    if (!log)
        return;
    g_array_unref(log->runs);
    g_free(log);
}

void run_log_add(struct run_log *log, struct logged_run run)
{
    g_array_append_val(log->runs, run);
}

double run_log_utilization(const struct run_log *log, int64_t cluster_cpus, struct span time)
{
    struct span whole = {TIME_NEVER, TIME_NONE};
    double cpu_s = 0;
    for (guint i = 0; i < log->runs->len; i++) {
        const struct logged_run *run = run_log_at(log, i);
        whole = (struct span){MIN(whole.from_s, run->queued_s), MAX(whole.until_s, run->end_s)};
        cpu_s += run->cpus *
                 (double)span_length_s(span_overlap((struct span){run->start_s, run->end_s}, time));
    }
    double capacity = (double)cluster_cpus * (double)span_length_s(span_overlap(whole, time));
    return capacity > 0 ? cpu_s / capacity : NAN;
}
