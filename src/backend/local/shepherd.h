/* The process that sees one run through, whether or not a scheduler is there: it starts the job,
 * keeps its time limit, clears away all its processes, records how it ended, and exits.
 *
 * A shepherd is the only reader of its run's FIFO, from before it exists until it has gone. So a
 * scheduler that can open the FIFO knows that it lives, and learns of its end when the FIFO breaks,
 * with no pid to be mistaken about. */
#pragma once

#include <stdint.h>

#define SHEPHERD_PROCESS_NAME "mete-shepherd"

/* The descriptors that it is started with. */
enum {
    SHEPHERD_ORDERS = 3, /* the FIFO */
    SHEPHERD_RECORD,
    SHEPHERD_COMMAND, /* for job_start */
    SHEPHERD_DESCRIPTOR_COUNT,
};

enum order_kind {
    ORDER_STOP = 1,
    ORDER_SIGNAL = 2,
    ORDER_SIGNAL_SHELL = 3,
};

/* Written to the FIFO in one piece. Shepherds outlive upgrades, so this layout must stay. */
struct shepherd_order {
    int64_t kind;
    int64_t value; /* the grace in seconds, or the signal */
};

/* Returns the process's exit code. */
int shepherd_main(void);
