/* Fair-share usage from a recorded history, taken as it happened rather than replayed. */
#pragma once

#include "engine/engine.h"
#include "formats/job_reader.h"
#include "formats/policy_file.h"

typedef struct history {
    struct engine *engine; /* holds every run's usage; its clock stands at the last end */
    struct bank *bank;
} History;

/* Reads the job files. `options` needs only what the user gave, and `warn`. NULL on error. */
struct history *history_load(const struct policy_source *source, name_list paths,
                             const struct job_file_options *options, GError **error);
void history_free(struct history *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(History, history_free)

/* When a run of a history began, from whichever of its instants the file has. */
int64_t history_start_s(const struct job_record *record);
