/* What must make no difference to a schedule: ticks that the engine did not ask for, reads,
 * restarts, reloads of the same policy, and jobs that can never compete. */
#pragma once

#include "world.h"

/* What a driver would store. It learns only what the actions tell it to. */
struct disk *disk_new(int32_t job_count);
void disk_free(struct disk *disk);
void disk_write(struct world *world, const struct event *event, struct action_list actions);
/* Puts an engine that was restored from the disk in the place of the world's. */
void disk_restart(struct world *world);

/* May disturb the world at some time before `next_s`. Returns whether it has, and has ticked. */
bool disturb_before(struct world *world, int64_t next_s, bool has_news);
