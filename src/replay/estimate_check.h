/* How far the starts that `mete why` estimates are from those that a replay then brings. */
#pragma once

#include "engine/engine.h"
#include "formats/json.h"

typedef struct estimate_check EstimateCheck;

/* An estimate is dear, so only a sample of the replay's jobs, evenly spread, is asked about. */
struct estimate_check *estimate_check_new(int64_t job_count);
void estimate_check_free(struct estimate_check *check);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EstimateCheck, estimate_check_free)

/* After each pass: asks about the new jobs that it left waiting. Ids count from 1. */
void estimate_check_ask(struct estimate_check *check, struct engine *engine, int64_t last_job_id);
void estimate_check_note_start(struct estimate_check *check, int64_t job_id, int64_t start_s);

/* docs/replay.md has the keys. */
json_t *estimate_check_to_json(const struct estimate_check *check);
