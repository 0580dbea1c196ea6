/* Slurm's part of the polls. */
#pragma once

#include "daemon/external/polls/polls.h"

void slurm_read_queue(struct queue_poll *poll);
void slurm_read_config(struct config_poll *config_poll);
