#include "replay/forecast/builtin.h"

#include "analysis/measures.h"
#include "base/bitset.h"

#include <math.h>

#define FLAT_NODE_CPUS 32     /* what counts as a node in a flat pool */
#define BUSIEST_USER_JOBS 1e7 /* only proportions matter */
#define ACTIVITY_EXPONENT 0.7 /* the Nth user submits 1 / N^0.7 times as much as the first */

const char *const builtin_names[] = {"classical", "ai", NULL};

/* Parts of the jobs that are no-stayers, understayers, normal and overstayers. */
static const double trying[] = {0.30, 0.55, 0.10, 0.05};
static const double practised[] = {0.08, 0.47, 0.38, 0.07};
static const double guessing[] = {0.15, 0.65, 0.12, 0.08};
static const double left_open[] = {0.05, 0.50, 0.10, 0.35};
static const double checkpointing[] = {0, 0, 0, 1};

struct style {
    double share;  /* of the jobs; 0 ends a table */
    int32_t nodes; /* 0: a part of one */
    int32_t gpus;  /* of that part */
    int64_t limit_s;
    const double *accuracy;
    double together;
    double followed;
    bool interactive;
};

static const struct style classical_styles[] = {
    {0.25, 1, 0, 30 * MINUTE_S, trying, 0.2, 0.5},
    {0.30, 1, 0, 24 * HOUR_S, practised, 0.7, 0.05},
    {0.15, 2, 0, 12 * HOUR_S, practised, 0.5, 0.1},
    {0.12, 4, 0, 24 * HOUR_S, practised, 0.4, 0.1},
    {0.04, 4, 0, 24 * HOUR_S, checkpointing, 0, 0.8},
    {0.08, 8, 0, 24 * HOUR_S, practised, 0.3, 0.1},
    {0.04, 16, 0, 12 * HOUR_S, practised, 0.2, 0.1},
    {0.015, 32, 0, 12 * HOUR_S, practised, 0.1, 0.1},
    {0.005, 64, 0, 6 * HOUR_S, practised, 0.1, 0.1},
    {0},
};

static const struct style ai_styles[] = {
    {0.25, 0, 1, 4 * HOUR_S, left_open, 0, 0.3, true},
    {0.15, 0, 1, HOUR_S, trying, 0.1, 0.6},
    {0.40, 0, 1, 8 * HOUR_S, guessing, 0.9, 0.02},
    {0.12, 0, 2, 24 * HOUR_S, guessing, 0.4, 0.1},
    {0.05, 1, 0, 48 * HOUR_S, guessing, 0.2, 0.1},
    {0.02, 1, 0, 24 * HOUR_S, checkpointing, 0, 0.75},
    {0.01, 4, 0, 24 * HOUR_S, guessing, 0.1, 0.1},
    {0},
};

/* The nodes that jobs are cut to fit. */
struct block {
    int32_t cpus;
    int32_t gpus;
    int32_t count;
};

static struct bitset *nodes_of(const struct ground *ground)
{
    return policy_node_set(ground->policy, ground->partition->nodes, NULL);
}

double ground_capacity(const struct ground *ground, bool in_gpus)
{
    g_autofree struct bitset *nodes = nodes_of(ground);
    double total = 0;
    bitset_foreach (node, nodes) {
        const struct hardware *hardware = ground->policy->nodes[node].hardware;
        total += in_gpus ? hardware_gpus(hardware) : hardware_cpus(hardware);
    }
    return total;
}

/* The first node that will do, and those with as many CPUs and at least as many GPUs. */
static struct block block_of(const struct ground *ground, bool needs_gpus)
{
    g_autofree struct bitset *nodes = nodes_of(ground);
    struct block block = {0};
    bitset_foreach (node, nodes) {
        const struct hardware *hardware = ground->policy->nodes[node].hardware;
        int32_t cpus = hardware_cpus(hardware);
        int32_t gpus = needs_gpus ? hardware_gpus(hardware) : 0;
        if (!block.count && (gpus || !needs_gpus))
            block = (struct block){cpus, gpus, 1};
        else if (block.count && cpus == block.cpus && gpus >= block.gpus)
            block.count++;
    }
    if (ground->is_flat && block.cpus > FLAT_NODE_CPUS && !needs_gpus)
        block = (struct block){FLAT_NODE_CPUS, 0, block.cpus / FLAT_NODE_CPUS};
    return block;
}

static struct job_record request_for(const struct style *style, struct block block,
                                     const struct partition *partition)
{
    int64_t most_nodes = MIN(block.count / 2, partition->max_cpus / MAX(1, block.cpus));
    struct job_record job = job_record_blank();
    job.request.nodes = (int32_t)MAX(1, MIN(style->nodes, most_nodes));
    job.request.gpus = style->nodes ? job.request.nodes * block.gpus : MIN(style->gpus, block.gpus);
    job.request.cpus = style->nodes ? job.request.nodes * block.cpus
                                    : MAX(1, block.cpus / MAX(1, block.gpus) * job.request.gpus);
    job.request.exclusive = !block.gpus;
    job.interactive = style->interactive;
    job.request.time_limit_s = MIN(style->limit_s, partition->max_time_s);
    return job;
}

static struct band band_of(enum accuracy_class class, int64_t limit_s, double jobs)
{
    /* As parts of the limit: 0.04 to 0.66, and 0.68 to 0.98. */
    double middle = class == ACCURACY_UNDERSTAYER ? 0.35 : 0.83;
    double spread = class == ACCURACY_UNDERSTAYER ? 0.31 : 0.15;
    if (class == ACCURACY_OVERSTAYER)
        return (struct band){llround(jobs), limit_s, 0, JOB_TIMEOUT};
    if (class == ACCURACY_NO_STAYER)
        return (struct band){llround(jobs), 30, 25, JOB_FAILED};
    return (struct band){llround(jobs), (int64_t)ceil(middle * (double)limit_s),
                         (int64_t)(spread * (double)limit_s), JOB_COMPLETED};
}

static void fill_routine(struct routine *routine, const struct style *style, double jobs)
{
    routine->chained = style->accuracy == checkpointing;
    routine->together = llround(jobs * style->together);
    routine->followed = llround(jobs * style->followed);
    for (enum accuracy_class class = 0; class < ACCURACY_CLASS_COUNT; class ++) {
        struct band band =
            band_of(class, routine->job.request.time_limit_s, jobs * style->accuracy[class]);
        if (band.jobs)
            g_array_append_val(routine->bands, band);
    }
}

/* Mostly office hours, with some work in the evening and at weekends. */
static void fill_rhythm(struct user_habits *user)
{
    for (int hour = 0; hour < WEEK_HOURS; hour++) {
        int clock = hour % 24;
        int64_t weight = clock >= 18 ? 12 : 3;
        weight = clock >= 9 && clock < 18 ? 30 : weight;
        user->week[hour] = hour / 24 < 5 ? weight : weight / 3;
    }
    user->gap = (struct pauses){4, {1, 5, 30, 5 * MINUTE_S}};
    user->think = (struct pauses){4, {MINUTE_S, 5 * MINUTE_S, 15 * MINUTE_S, 40 * MINUTE_S}};
    user->chain_gap = (struct pauses){4, {5, 5, HOUR_S, 12 * HOUR_S}};
}

struct habits *builtin_habits(enum builtin_kind kind, int32_t users, const struct ground *ground)
{
    struct block block = block_of(ground, kind == BUILTIN_AI);
    if (!block.count)
        return NULL;
    const struct style *styles = kind == BUILTIN_AI ? ai_styles : classical_styles;
    struct habits *habits = habits_new(YEAR_S);
    for (int32_t number = 1; number <= users; number++) {
        g_autofree char *name = g_strdup_printf("user%d", number);
        struct user_habits *user = habits_add_user(habits, name);
        fill_rhythm(user);
        double jobs = BUSIEST_USER_JOBS / pow(number, ACTIVITY_EXPONENT);
        for (const struct style *style = styles; style->share > 0; style++) {
            struct job_record request = request_for(style, block, ground->partition);
            fill_routine(habits_add_routine(habits, user, &request), style, jobs * style->share);
        }
    }
    return habits;
}
