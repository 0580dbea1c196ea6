/* The scheduler's facts in PBS's terms and spellings. */
#pragma once

#include "formats/json.h"
#include "formats/pbs_values.h"

struct pbs_text {
    char text[160];
};

/* `100:00:00`; `--` for TIME_NONE and TIME_NEVER. */
struct pbs_text pbs_clock(int64_t duration_s);
/* `Mon Mar  2 22:30:00 2026` in the local zone; `--` likewise. */
struct pbs_text pbs_date(int64_t time_s, bool with_year);
/* `8gb` or `1500mb`. */
struct pbs_text pbs_size(int64_t size_mib);
/* Users' text as one printable word, of which what is past `width` (up to 39) becomes a `*`. */
struct pbs_text pbs_word(const char *text, int width);

/* Of a job as `queue` gives it, or an array with its `state_counts`. */
struct pbs_id pbs_job_id(const json_t *job);
/* Q, H, W, R, E or F; X for a task that has ended, and B for an array that has begun. */
char pbs_job_state(const json_t *job);
/* The line that says what has become of it. Free with g_free. */
char *pbs_job_comment(const json_t *job);
/* What `qstat -f` shows, by PBS's names. The job has its details. */
json_t *pbs_job_attributes(const json_t *job);

/* Appends `NAME = VALUE` for each, with `OUTER.NAME` for those of an inner object. */
void pbs_append_attributes(GString *out, const char *indent, const json_t *attributes);
