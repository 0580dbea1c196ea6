/* Orders in Slurm's words. */
#pragma once

#include "daemon/drivers/slurm/client/job.h"
#include "daemon/drivers/slurm/client/tool.h"
#include "daemon/external/polls/orders.h"

/* Without it Slurm would first go through all the jobs that wait at the gate, and they would
 * use up an array's throttle. Under priority/basic, theirs count down from 4294901760. */
#define START_PRIORITY INT64_C(4294960000)
/* That of jobs which mete 0.1 started. */
#define FORMER_START_PRIORITY INT64_C(4000000000)
/* Only backfill starts such a job, and until then it blocks those behind it in its partitions. */
#define HET_START_PRIORITY (START_PRIORITY - 1)

#define slurm_orders_add(orders, ...) external_orders_add(orders, slurm_tool_output, __VA_ARGS__)
/* `scontrol update` for one job, or a list of them, with settings still to be added. */
struct external_order *slurm_orders_add_update(GPtrArray *orders, int64_t job_id,
                                               const char *labels);

/* The words, and then what the job's comment must go on saying. Free with g_free. */
char *slurm_comment_for(const struct external_job *job, const char *words);
/* Adds the settings that let a job through the gate, unless it was edited after this reading. */
void slurm_order_add_start(struct external_order *order, const struct external_job *job,
                           const char *own_licenses);

/* `5,7_[1-3]`, of jobs in order of arrival. An update that names all the tasks which Slurm has not
 * split off leaves them together. Free with g_free. */
char *slurm_job_list(const struct external_job *const *jobs, size_t count);
