/* How a scheduler gives a run to a shepherd: three descriptors, in one message on a socket. Both
 * are the same build. A descriptor that is on its way counts as open, so a run that has been sent
 * goes ahead even if the scheduler dies at once. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct handover {
    int64_t job_id;
    int orders; /* the reading end of the run's FIFO */
    int record;
    int command; /* for job_start */
};

/* The sender's descriptors stay open. False leaves the cause in errno. */
bool handover_send(int channel, const struct handover *handover);
/* Waits for one. False once the scheduler has gone. */
bool handover_receive(int channel, struct handover *handover);
