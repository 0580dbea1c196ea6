/* The values of sbatch's options that have a grammar of their own. */
#pragma once

#include "model/submission.h"

/* Slurm's forms, rounded up to minutes, or exact ones with units (`90s`, `2h`). No limit, which may
 * also be written 0 or -1, is TIME_NEVER. */
bool time_limit_parse(const char *text, int64_t *limit_s, GError **error);

/* `now+1hour`, `16:00`, `4:30PM`, `noon`, `tomorrow`, `2031-03-04T05:06`, `03/04/31`. A time of day
 * means its next occurrence, and a time that has passed means now. */
bool begin_parse(const char *text, int64_t now_s, GTimeZone *zone, int64_t *begin_s,
                 GError **error);

/* The same forms for a time that may have passed: a time of day is today's. */
bool moment_parse(const char *text, int64_t now_s, GTimeZone *zone, int64_t *time_s);

/* `USR1`, `SIGusr1` or `10`. */
bool signal_parse(const char *text, int32_t *signal, GError **error);

/* `[B:]SIGNAL[@SECONDS]`; 60 seconds by default. */
bool limit_warning_parse(const char *text, struct limit_warning *warning, GError **error);
