/* The launcher: processes that outlive the scheduler, and whose ends it may hear of late or twice.
 */
#pragma once

#include "world.h"

struct launcher *machine_connect(struct world *world, run_ended_fn *on_end, void *context);

/* Ends the processes whose time has come, and gives the scheduler the reports that are due. */
void machine_advance(struct world *world);
/* When it next has something to do, or TIME_NEVER. */
int64_t machine_next_s(const struct world *world);
/* Every process on the node is lost; on all nodes, if it is below 0. */
void machine_fail_node(struct world *world, int32_t node);

/* NULL if there is none. */
struct process *machine_find(const struct world *world, struct run_id id);
struct process *machine_last_of(const struct world *world, int64_t job_id);
