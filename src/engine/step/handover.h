/* A successor that is filled while its engine goes on.
 *
 * It takes only plain waiting jobs, whose place depends on no other job and no time, so that the
 * order in which they come cannot matter. The others follow when it takes over.
 *
 * Invariant: a job that the successor has is as its engine has it, or is among the pending. */
#pragma once

#include "engine/queue/state.h"

struct handover {
    struct engine *engine;    /* NULL once that has gone or has been rebuilt */
    struct engine *successor; /* NULL once it has taken over */
    GArray *pending;          /* ids; NULL until the first advance */
    guint done;               /* of those */
    GHashTable *left_out;     /* ids of jobs that were not plain at their last turn */
};

/* Takes over the blank successor. */
struct handover *handover_new(struct engine *engine, struct engine *successor);
/* After each step of its engine. */
void handover_note_step(struct handover *handover, const struct event *event);
/* Brings the successor to the present. Returns the struct job that it lacks, by rising id. */
GPtrArray *handover_finish(struct handover *handover);
/* The engine's handover, if it has one, is of no more use. */
void handover_disown(struct engine *engine);
