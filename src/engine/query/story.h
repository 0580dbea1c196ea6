/* An explanation while it is being written. */
#pragma once

#include "base/calendar.h"
#include "engine/query/diagnosis.h"

struct story {
    struct engine *engine;
    const struct job *job;
    GString *text;
    GArray *blocked_by;
    struct diagnosis diagnosis;
};

/* Adds a line. */
void story_tell(struct story *story, const char *format, ...) G_GNUC_PRINTF(2, 3);
struct instant_text story_time(const struct story *story, int64_t time_s);

struct job_id_text story_label(const struct job *job);

void story_blame(struct story *story, int64_t job_id);
/* Blames the running jobs that pass the test, and lists them after `heading` if there are any. */
void story_blame_running(struct story *story,
                         bool (*is_in_the_way)(const struct story *story,
                                               const struct job *running),
                         const char *heading);
