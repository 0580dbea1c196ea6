/* Handing a submission to the scheduler, and staying with the job where that is asked for. */
#pragma once

#include "formats/submit_options.h"

/* Prints the id, with `hints` any advice on the time limit, and honours --wait and --pty. Returns
 * the exit code, unless it sets an error. */
int submit_and_follow(const struct submit_options *options, struct submission *submission,
                      bool hints, GError **error);

/* Asks the scheduler for a job's end, while the main thread carries its input and output. */
struct waiter {
    const char *state;
    const char *id;
    int ended[2]; /* a pipe that is closed then */
    GThread *thread;
};

bool waiter_start(struct waiter *waiter, const char *state, const char *id, GError **error);
/* Returns the job's status. Given a signal, it cancels the job and ends this process instead. */
int waiter_finish(struct waiter *waiter, int signal);
