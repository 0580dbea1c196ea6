/* PBS's part of the polls: the server, its queues and its nodes. Each function blocks. */
#pragma once

#include "daemon/external/polls/polls.h"

/* In control mode it also keeps PBS's own scheduler switched off, which is the gate. */
void pbs_read_queue(struct queue_poll *poll);
void pbs_read_config(struct config_poll *poll);
