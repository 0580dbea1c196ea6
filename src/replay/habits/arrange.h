/* The second half of generating: when the jobs come. Each user's jobs are strung into batches, the
 * batches into sessions and chains, and these are laid over the user's week. */
#pragma once

#include "replay/habits/draw.h"

struct stretch {
    int64_t from_s;   /* a midnight, counted on the local clock */
    int64_t length_s; /* whole days */
    bool is_last;     /* so its jobs should have time to end within it */
    double crowd;     /* above 1: so many people share each user's habits */
};

/* Gives each struct drawn_job a submission within the stretch, and sorts them by it. */
void arrange_jobs(GArray *jobs, const struct stretch *stretch, GRand *dice);
