/* Where and when a shape fits on the timeline. */
#pragma once

#include "engine/planner/shape.h"
#include "engine/planner/timeline/lag.h"

struct fit_query {
    const struct shape *shape;
    const struct bitset *node_types; /* those of the shape's that are open to it */
    const struct bitset *preferred;  /* NULL, or node types to fill first */
    const struct bitset *nodes;      /* NULL, or the only nodes that may be used */
    int64_t from_s;                  /* TIME_NONE looks only at running jobs */
    int64_t origin_s; /* where the search began: at most from_s, and the same for many searches */
    int64_t duration_s;
    bool idle_now;     /* from_s is not in the future, so busy nodes need no look */
    bool padded;       /* every node gives as much as the fit asked of it, not just its share */
    bool fewest_nodes; /* roomiest nodes first, rather than packing */
    bool fewest_cpus;  /* the nodes that round the request up the least, rather than either */
};

/* Holds working memory only. It has the lag catch up on the plans that it looks at. */
struct fitter;

struct fitter *fitter_new(struct lag *lag);
void fitter_free(struct fitter *fitter);

/* Whether the shape fits from query->from_s. If so, and `placement` is not NULL, it chooses the
 * nodes; the caller frees `shares` with g_free. */
bool fit_place(struct fitter *fitter, const struct fit_query *query, struct placement *placement);

/* For a job that holds nothing: the first node that is not drained. */
bool fit_place_nothing(struct fitter *fitter, const struct fit_query *query,
                       struct placement *placement);

/* The first start in [query->from_s, before_s) at which it fits, or TIME_NEVER. */
int64_t fit_earliest_s(struct fitter *fitter, const struct fit_query *query, int64_t before_s);

/* Chooses the nodes for the start that fit_place or fit_earliest_s has just found. */
struct placement fit_place_found(struct fitter *fitter, const struct fit_query *query);

/* Whether these very nodes are open to it and have this much free. */
bool fit_holds(const struct fitter *fitter, const struct fit_query *query,
               const struct placement *placement);

/* Whether it would fit if the nodes that are not drained were empty. */
bool fit_is_possible(struct fitter *fitter, const struct fit_query *query);
