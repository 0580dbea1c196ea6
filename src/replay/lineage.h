/* Dependencies in a replay. A file names jobs and arrays by its own ids; the engine needs its ids
 * for them, and the fate of those that it has forgotten. */
#pragma once

#include "engine/engine.h"
#include "replay/workload.h"

struct lineage;

/* Borrows the workload. NULL if no job in it has a dependency. */
struct lineage *lineage_new(const struct workload *workload);
void lineage_free(struct lineage *lineage);

/* Gives an arriving job's request its array and its dependencies. Returns what the request then
 * points to; free it with g_free. */
struct dependency *lineage_add_job(struct lineage *lineage, int64_t job_id,
                                   const struct job_record *record, struct job_request *request);
void lineage_note_start(struct lineage *lineage, int64_t job_id, int64_t start_s);
/* For ACTION_REFUSE, and for the ACTION_END of a job that is not requeued. */
void lineage_note_end(struct lineage *lineage, const struct action *action);
