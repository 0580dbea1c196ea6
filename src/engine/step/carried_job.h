/* A job between two engines. */
#pragma once

#include "engine/queue/state.h"

struct carried_job {
    int64_t id;
    struct job_request request;
    struct job_request *kept_request; /* NULL, or a copy that has its texts; owned */
    struct job_progress progress;
    struct job_memory memory;
    bool runs;
    struct run run;
    char *placement; /* owned */
};

/* It borrows the request's texts, and the run's names. */
struct carried_job carried_job_pick_up(const struct engine *from, const struct job *job);
/* That releases it. */
void carried_job_put_down(struct engine *to, struct carried_job *job);
void carried_job_release(struct carried_job *job);
