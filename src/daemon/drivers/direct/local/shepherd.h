/* A shepherd sees a run through, whether or not a scheduler is there: it starts the job, keeps its
 * time limit, clears away all its processes, and records how it ended.
 *
 * It is the only reader of the run's FIFO, from the handover until the end is recorded. So a
 * scheduler that can open the FIFO knows that the run goes on, and learns of its end, or of the
 * shepherd's death, when the FIFO breaks, with no pid to be mistaken about. */
#pragma once

#include "daemon/drivers/direct/local/handover.h"

enum order_kind {
    ORDER_STOP = 1,
    ORDER_SIGNAL = 2,
    ORDER_SIGNAL_SHELL = 3,
    ORDER_VISIT = 4,
    ORDER_LIMIT = 5,
    ORDER_SUSPEND = 6, /* with 0, it goes on */
};

/* Written to the FIFO in one piece. Shepherds outlive upgrades, so this layout must stay. */
struct shepherd_order {
    int64_t kind;
    int64_t value; /* the grace or the limit in seconds, the signal, or the visitor's token */
};

/* The caller is a subreaper with no children, and `signals` a signalfd for all its signals. It
 * closes the FIFO and the command, and leaves the end in the record, unflushed. False if that is
 * unreadable. */
bool shepherd_see_through(const struct handover *run, int signals);
