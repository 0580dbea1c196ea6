/* An explanation while it is being written. */
#pragma once

#include "base/calendar.h"
#include "engine/explain.h"
#include "engine/query/diagnosis.h"

struct explanation_builder {
    struct engine *engine;
    const struct job *job;
    GString *text;
    GArray *blocked_by;
    struct diagnosis diagnosis;
    const struct asker *asker;
};

static inline bool explanation_shows_funds(const struct explanation_builder *builder,
                                           const char *account)
{
    const struct asker *asker = builder->asker;
    return !asker || asker->may_see_funds(asker->context, account);
}

/* Adds a line. */
void explanation_tell(struct explanation_builder *builder, const char *format, ...)
    G_GNUC_PRINTF(2, 3);
struct instant_text explanation_time(const struct explanation_builder *builder, int64_t time_s);

struct job_id_text explanation_label(const struct job *job);

void explanation_blame(struct explanation_builder *builder, int64_t job_id);
/* Blames the running jobs that pass the test, and lists them after `heading` if there are any. */
void explanation_blame_running(struct explanation_builder *builder,
                               bool (*is_in_the_way)(const struct explanation_builder *builder,
                                                     const struct job *running),
                               const char *heading);
