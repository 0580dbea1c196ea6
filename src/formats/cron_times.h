/* The five fields of a line of a crontab, or a word such as `@daily` in their place. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum cron_field {
    CRON_MINUTE,
    CRON_HOUR,
    CRON_DAY,
    CRON_MONTH,
    CRON_WEEKDAY, /* 0 is Sunday */
    CRON_FIELDS,
};

struct cron_times {
    uint64_t values[CRON_FIELDS]; /* a bit for each */
    bool needs_either_day;        /* neither the day nor the weekday begins with a star */
};

/* Times that never come, such as 30 February, are an error. */
bool cron_times_parse(const char *text, struct cron_times *times, GError **error);
/* The first after `after_s`. A time that the clocks skip comes when they have, and one that they
 * repeat comes once. */
int64_t cron_times_next_s(const struct cron_times *times, int64_t after_s, GTimeZone *zone);
