/* Why jobs wait in a replay, by the engine's own reasons. To ask costs more than a pass, so in a
 * long history the reasons are read at even steps of time, and scaled to the exact total. */
#pragma once

#include "engine/view.h"
#include "formats/wait_split_json.h"
#include "replay/workload.h"

typedef struct wait_meter WaitMeter;

/* With `by_job` it keeps each job's split, and reads more often. */
struct wait_meter *wait_meter_new(const struct workload *workload, int64_t cluster_cpus,
                                  bool by_job);
void wait_meter_free(struct wait_meter *meter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WaitMeter, wait_meter_free)

/* For a replay in which only these records are judged. It then counts a job's reasons only once it
 * has been told the job's id. */
void wait_meter_keep_to(struct wait_meter *meter, const struct workload *workload,
                        int64_t cluster_cpus, struct job_range range);
void wait_meter_judge(struct wait_meter *meter, int64_t job_id);

/* After a pass whose outcome stands until `until_s`. */
void wait_meter_read(struct wait_meter *meter, struct engine *engine, int64_t until_s,
                     bool reservations_are_outages);
/* At the end of a job's last run. */
void wait_meter_note_job(struct wait_meter *meter, int64_t job_id, const struct workload_job *job,
                         int64_t eligible_s, int64_t start_s);

/* Adds up to the waits of the finished jobs. A new reference. */
json_t *wait_meter_to_json(const struct wait_meter *meter);
/* Of a record of the workload. It is empty if no reading fell in the job's wait. */
const struct wait_split *wait_meter_job(const struct wait_meter *meter, size_t index);
