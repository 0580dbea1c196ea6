#include "model/wait_cause.h"

#include <glib.h>

static const struct {
    const char *name;
    const char *meaning;
} causes[WAIT_CAUSE_COUNT] = {
    {"not_eligible", "held, waiting for another job or a begin time, or later evicted"},
    {"limit", "at a cap, or short of funds or licences"},
    {"outage", "nodes were down, or drained for it"},
    {"reservation", "a reservation was in the way"},
    {"cpus", "too few CPUs were idle"},
    {"memory", "CPUs were idle, but not with the memory"},
    {"gpus", "too few GPUs or other devices were idle"},
    {"node_type", "the idle CPUs were on nodes that it could not use"},
    {"behind_others", "there was room, but it was kept for a job ahead"},
    {"unexplained", "there was room, and nothing known was in the way"},
};

const char *wait_cause_name(enum wait_cause cause)
{
    return causes[cause].name;
}

const char *wait_cause_meaning(enum wait_cause cause)
{
    return causes[cause].meaning;
}

void wait_split_add(struct wait_split *sum, const struct wait_split *part)
{
    for (enum wait_cause cause = 0; cause < WAIT_CAUSE_COUNT; cause++)
        sum->seconds[cause] += part->seconds[cause];
}

int64_t wait_split_total_s(const struct wait_split *split)
{
    int64_t total_s = 0;
    for (enum wait_cause cause = 0; cause < WAIT_CAUSE_COUNT; cause++)
        total_s += split->seconds[cause];
    return total_s;
}

struct wait_split wait_split_scaled(const struct wait_split *split, int64_t total_s)
{
    int64_t old_total_s = wait_split_total_s(split);
    g_assert(old_total_s > 0);
    if (old_total_s == total_s)
        return *split;
    struct wait_split scaled;
    enum wait_cause largest = 0;
    for (enum wait_cause cause = 0; cause < WAIT_CAUSE_COUNT; cause++) {
        double part = (double)split->seconds[cause] / (double)old_total_s;
        scaled.seconds[cause] = (int64_t)(part * (double)total_s);
        largest = split->seconds[cause] > split->seconds[largest] ? cause : largest;
    }
    scaled.seconds[largest] += total_s - wait_split_total_s(&scaled);
    return scaled;
}

enum wait_cause wait_cause_of_shortfall(const struct shortfall *shortfall)
{
    if (shortfall->chunks_by_devices < shortfall->chunks)
        return WAIT_GPUS;
    if (shortfall->chunks_but_memory >= shortfall->chunks)
        return WAIT_MEMORY;
    return shortfall->usable_idle_cpus < shortfall->cpus && shortfall->idle_cpus >= shortfall->cpus
               ? WAIT_NODE_TYPE
               : WAIT_CPUS;
}
