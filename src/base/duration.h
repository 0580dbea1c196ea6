/* Lengths of time, in whole seconds. */
#pragma once

#include "base/error.h"

#include <stdint.h>

#define MINUTE_S INT64_C(60)
#define HOUR_S (60 * MINUTE_S)
#define DAY_S (24 * HOUR_S)
#define YEAR_S (365 * DAY_S)

/* Later than any instant and longer than any duration, yet safe to add to either. */
#define TIME_NEVER (INT64_MAX / 4)
/* An instant that is not known or has not come. Earlier than any other. */
#define TIME_NONE (-TIME_NEVER)
#define DURATION_MAX_S (1000 * YEAR_S)

/* Reads `90s`, `1.5h`, `1h30m`, `14d`, `2w` and Slurm's M:S, H:M:S, D-H, D-H:M and D-H:M:S.
 * `unlimited` and `infinite` give TIME_NEVER. A bare number counts in `bare_unit_s`; where that is
 * 0, every bare number but 0 is refused as ambiguous. */
bool duration_parse(const char *text, int64_t bare_unit_s, int64_t *duration_s, GError **error);

struct duration_text {
    char text[32];
};

/* Exact, in a form that duration_parse reads: `1d2h`, `45s`, `unlimited`. */
struct duration_text duration_format(int64_t duration_s);
/* The two largest units alone, for people: `3h12m`. */
struct duration_text duration_format_brief(int64_t duration_s);
