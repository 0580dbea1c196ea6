/* A scenario file: a machine, its policy, and the communities that will use it. */
#pragma once

#include "replay/habits/habits.h"

/* Where jobs are sent. NULL leaves what a job would ask for anyway. */
struct destination {
    const char *partition;
    const char *qos;
};

struct community {
    const char *name;
    struct habits *habits; /* its span is set for the load that was asked for */
    double growth;
    double accuracy; /* as in struct variation */
    const char *account;
    struct destination batch;
    struct destination interactive; /* laid over `batch` */
    bool is_fitted;                 /* so its requests were meant for another machine */
};

typedef struct scenario {
    struct policy *policy; /* owns the scenario's text too */
    bool is_flat;
    int64_t first_day;
    int64_t days;
    int64_t first_seed;
    int64_t seeds;
    bool feedback;
    GArray *communities; /* at least one */
} Scenario;

/* `overrides` (which may be NULL) are KEY=VALUE, as for --set. NULL on error. */
struct scenario *scenario_load(const char *path, name_list overrides, GError **error);
void scenario_free(struct scenario *scenario);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scenario, scenario_free)

static inline const struct community *scenario_community(const struct scenario *scenario,
                                                         size_t index)
{
    return &g_array_index(scenario->communities, struct community, index);
}
