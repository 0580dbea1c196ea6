/* What a past cluster had idle at one moment, and what its scheduler could expect to come free. */
#pragma once

#include "replay/calibration/past.h"

/* The CPUs of a pool's running jobs, by the ends of their time limits: a Fenwick tree. */
struct expected_ends {
    int64_t *times_s; /* rising */
    int64_t *sums;    /* from 1 */
    size_t count;
};

#define IDLE_LEVELS 12

struct room {
    const struct past *past;
    int64_t now_s;
    struct load *nodes;                         /* idle */
    struct bitset *with_idle_cpus[IDLE_LEVELS]; /* the nodes with at least 1, 2, 4 and so on */
    struct load pools[POOLS_MAX];
    struct expected_ends ends[POOLS_MAX];
    GPtrArray *closures; /* under way, or near enough for a time limit to reach; by their starts */
    guint closures_seen;
};

void room_init(struct room *room, const struct past *past);
void room_release(struct room *room);

void room_move_to(struct room *room, int64_t now_s);
/* When a closure next begins or ends, or TIME_NEVER. */
int64_t room_next_edge_s(const struct room *room);
/* `sign` is +1 at its start, and -1 at its end. */
void room_count(struct room *room, const struct past_job *job, int sign);

#define HAS_ROOM WAIT_CAUSE_COUNT

/* Each gives what keeps such a job from starting now, or HAS_ROOM. The second looks at single
 * nodes, and the third takes for granted that the others found room. */
enum wait_cause room_lack_in_pool(const struct room *room, const struct past_class *class);
enum wait_cause room_lack_on_nodes(const struct room *room, const struct past_class *class);
enum wait_cause room_closed_for(const struct room *room, const struct past_class *class);

/* When, by the time limits, so many CPUs of the pool are idle; TIME_NEVER if it has fewer. */
int64_t room_expected_s(const struct room *room, uint32_t pool, int64_t cpus);
/* How many are idle by then. */
int64_t room_expected_cpus(const struct room *room, uint32_t pool, int64_t time_s);
