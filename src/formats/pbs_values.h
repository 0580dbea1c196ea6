/* Job ids and dates as PBS's commands spell them. */
#pragma once

#include "base/error.h"

#include <stdint.h>

#define PBS_SERVER "mete"

struct pbs_id {
    char text[64];
};

/* `12.mete`, or with an `array_id` its task, `12[3].mete`. A negative task is the whole array. */
struct pbs_id pbs_id_format(int64_t job_id, int64_t array_id, int64_t task);
/* mete's name for `12`, `12.mete`, `12[]`, `12[3]` or `12[1-5]`, or NULL. An id of another server
 * is NULL too, unless `of_any_server`. Free with g_free. */
char *pbs_id_parse(const char *text, bool of_any_server);

/* `[[[[CC]YY]MM]DD]hhmm[.SS]`: the first such time from now, as far as it is left open. */
bool pbs_date_parse(const char *text, int64_t now_s, GTimeZone *zone, int64_t *time_s,
                    GError **error);
