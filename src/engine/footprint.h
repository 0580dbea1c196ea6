/* Lanes whose jobs need the same resources in the same partition and QOS, whoever owns them and
 * however long they run. One failed fit can rule them all out, and their order among themselves is
 * kept from pass to pass, so a pass looks at footprints and opens few of their lanes. */
#pragma once

#include "engine/state.h"

struct footprint {
    int64_t references;
    struct job_request *request; /* the part that its jobs share */
    const struct audience *audience;
    guint index; /* in engine->footprints, while it has lanes */

    GPtrArray *lanes;       /* first those that are in `order`, then the rest */
    struct agenda order;    /* of their first jobs */
    int64_t steady_until_s; /* up to then the passing of time leaves that order as it is */
    int64_t refresh_count;  /* of the fair-share factors behind it */

    int64_t shortest_estimate_s; /* no job that was in `order` when the pass began is shorter */
    int64_t shortest_limit_s;
    int64_t futile_pass; /* the pass in which not even such a job fitted */
};

GHashTable *footprint_table_new(void);
/* A new reference. */
struct footprint *footprint_of(struct engine *engine, const struct cohort *cohort);
void footprint_unref(struct engine *engine, struct footprint *footprint);

void footprint_add_lane(struct engine *engine, struct footprint *footprint, struct lane *lane);
void footprint_remove_lane(struct engine *engine, struct footprint *footprint, struct lane *lane);
/* Call it before a lane loses its first job. */
void footprint_note_new_head(struct footprint *footprint, const struct lane *lane);
/* Between passes, when the priority or estimate of one of its cohorts has changed. */
void footprint_forget_order(struct footprint *footprint);

/* For a footprint that has lanes. */
const struct job *footprint_any_job(const struct footprint *footprint);

/* Before a pass: puts the lanes in order, but for those with a kept booking. */
void footprint_sort(struct engine *engine, struct footprint *footprint);
/* The best first job of the lanes that the pass has not opened yet, or NULL. */
struct job *footprint_next_job(const struct footprint *footprint);
/* Takes that job's lane out of the order for this pass. False for a lane that is already out. */
bool footprint_open_lane(struct footprint *footprint, struct lane *lane);
