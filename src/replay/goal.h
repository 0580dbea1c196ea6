/* What tuning aims at, and the bounds that it must keep. Figures are those of tally_whole. */
#pragma once

#include "base/error.h"
#include "formats/json.h"

struct metric {
    const char *key;
    const char *short_name;
    bool more_is_better;
    const char *lack; /* why a replay may have no such figure, if not for want of jobs */
};

/* By its key, with or without `_s`, or its short name. NULL on error, which names `option`. */
const struct metric *metric_find(const char *option, const char *name, GError **error);

/* Why a replay has no such figure. Free with g_free. */
char *metric_describe_lack(const struct metric *metric);

struct requirement {
    const struct metric *metric;
    double bound;
    bool is_floor;
    bool is_strict;
};

/* Reads `max_wait<=3d`, `utilization>80%` and the like. */
bool requirement_parse(const char *text, struct requirement *requirement, GError **error);

struct goal {
    const struct metric *metric;
    const struct requirement *requirements;
    size_t requirement_count;
};

/* The first that the goal aims at or bounds, and that `figures` lacks; or NULL. */
const struct metric *goal_unmeasured(const struct goal *goal, const json_t *figures);

/* Lower is better in both. */
struct score {
    double shortfall; /* 0 if every requirement is met */
    double cost;
};

/* To finish fewer jobs than `before` did is a shortfall too, or refusing jobs would pay. */
struct score goal_score(const struct goal *goal, const json_t *figures, const json_t *before);

static inline bool score_beats(struct score a, struct score b)
{
    return a.shortfall != b.shortfall ? a.shortfall < b.shortfall : a.cost < b.cost;
}
