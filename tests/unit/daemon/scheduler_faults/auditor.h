/* Holds the scheduler and its store to what clients were told and what really ran. */
#pragma once

#include "world.h"

/* Before the process joins the world. */
void audit_launch(struct world *world, const struct launch *launch, const struct process *process);
/* After a round that was committed and carried out. */
void audit_round(struct world *world);
/* Once every job should have ended. */
void audit_end(struct world *world);
