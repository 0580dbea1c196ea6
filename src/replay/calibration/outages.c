#include "replay/calibration/outages.h"

#include "replay/calibration/outage_shape.h"

#include <math.h>

#define WITNESSES_FOR_OUTAGE 3
/* A shorter pause may be the scheduler's own. */
#define SHORTEST_OUTAGE_S (20 * MINUTE_S)
/* A user's jobs that came so close together, and were held until the same moment, count once. */
#define BURST_S (10 * MINUTE_S)
/* An outage inside a longer one hides that until it has been taken out. */
#define ROUNDS 3

/* A job that had room and waited, at the last moment that it did. */
struct witness {
    uint32_t job;
    uint32_t step;
    int64_t wanted_cpus; /* by it and all that then ran */
    bool is_repeat;      /* of an earlier one's burst */
    bool is_explained;
};

struct search {
    struct site *site;
    const struct past *past;
    uint32_t pool;
    bool only_whole;
    bool is_first; /* of the searches */
    bool has_several_users;
    int64_t witnesses_needed;
    struct use_curve curve;
    GArray *witnesses; /* by their steps */
    GArray *found;
};

/* What a lull would explain. */
struct support {
    struct lull lull;
    int64_t witnesses;
    int64_t others; /* among them, that it does not explain */
    bool has_several_users;
    uint32_t first_step; /* of its witnesses */
    uint32_t last_step;
};

static struct witness *first_witness_from(const struct search *search, uint32_t step)
{
    guint low = 0;
    for (guint high = search->witnesses->len; low < high;) {
        guint middle = (low + high) / 2;
        if (g_array_index(search->witnesses, struct witness, middle).step < step)
            low = middle + 1;
        else
            high = middle;
    }
    return &g_array_index(search->witnesses, struct witness, low);
}

static struct support support_for(const struct search *search, struct lull lull)
{
    struct support support = {lull};
    const char *user = NULL;
    int64_t others_since = 0;
    const struct witness *end = first_witness_from(search, lull.end);
    for (const struct witness *witness = first_witness_from(search, lull.first); witness < end;
         witness++) {
        if (witness->is_explained || witness->is_repeat)
            continue;
        if (witness->wanted_cpus <= lull.level) {
            others_since += user != NULL;
            continue;
        }
        const char *own = search->past->jobs[witness->job].class->who.user;
        support.has_several_users |= user && user != own;
        support.first_step = user ? support.first_step : witness->step;
        support.last_step = witness->step;
        support.others = others_since;
        support.witnesses++;
        user = own;
    }
    return support;
}

static int64_t score_of(const struct search *search, const struct support *support)
{
    bool is_enough = support->witnesses - support->others >= search->witnesses_needed &&
                     (support->has_several_users || !search->has_several_users);
    return is_enough ? support->witnesses - support->others : 0;
}

static int by_extent(const void *left, const void *right)
{
    const struct lull *a = left;
    const struct lull *b = right;
    if (a->first != b->first)
        return a->first < b->first ? -1 : 1;
    return (a->end > b->end) - (a->end < b->end);
}

static int by_falling_score(const void *left, const void *right)
{
    const struct support *a = left;
    const struct support *b = right;
    int64_t lead = (a->witnesses - a->others) - (b->witnesses - b->others);
    return (lead < 0) - (lead > 0);
}

/* A lull gains witnesses as it grows, until its level lets one in. So the best is the longest that
 * some witness allows. */
static GArray *propose(const struct search *search)
{
    g_autoptr(GArray) lulls = g_array_new(false, false, sizeof(struct lull));
    array_foreach (struct witness, witness, search->witnesses) {
        if (witness->is_explained || witness->is_repeat)
            continue;
        struct lull lull = use_curve_lull(&search->curve, witness->step, witness->wanted_cpus - 1);
        g_array_append_val(lulls, lull);
    }
    g_array_sort(lulls, by_extent);
    GArray *proposals = g_array_new(false, false, sizeof(struct support));
    array_foreach (struct lull, lull, lulls) {
        if ((char *)lull != lulls->data && by_extent(lull - 1, lull) == 0)
            continue;
        struct support support = support_for(search, *lull);
        if (score_of(search, &support) > 0)
            g_array_append_val(proposals, support);
    }
    g_array_sort(proposals, by_falling_score);
    return proposals;
}

static bool adopt(struct search *search, const struct support *support)
{
    /* The lowest level that has the same witnesses. */
    struct lull lull =
        use_curve_lull(&search->curve, support->first_step,
                       use_curve_peak(&search->curve, support->first_step, support->last_step + 1));
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    struct witness *first = first_witness_from(search, lull.first);
    struct witness *end = first_witness_from(search, lull.end);
    for (struct witness *witness = first; witness < end; witness++)
        if (!witness->is_explained && witness->wanted_cpus > lull.level)
            g_ptr_array_add(jobs, &search->past->jobs[witness->job]);
    struct shaped_outage outage =
        outage_shape(search->past, search->pool, &search->curve, lull, jobs);
    if ((search->only_whole && outage.level > 0) ||
        outage.end_s - outage.start_s < SHORTEST_OUTAGE_S)
        return false;
    for (struct witness *witness = first; witness < end; witness++)
        witness->is_explained |= witness->wanted_cpus > lull.level;
    g_array_append_val(search->found, outage);
    return true;
}

/* The jobs that waited through the end of a step, and started soon after it. `next` is a place in
 * by_start, which only moves on. */
static void list_released(const struct past *past, int64_t end_s, size_t *next, GPtrArray *jobs)
{
    g_ptr_array_set_size(jobs, 0);
    for (; *next < past->started_count; ++*next) {
        struct past_job *job = &past->jobs[past->by_start[*next]];
        if (job->start_s >= end_s + BURST_S)
            return;
        if (job->start_s >= end_s && job->eligible_s <= end_s - SHORTEST_OUTAGE_S)
            g_ptr_array_add(jobs, job);
    }
}

static bool is_found(const struct search *search, int64_t time_s)
{
    array_foreach (struct shaped_outage, outage, search->found)
        if (outage->level == 0 && outage->start_s <= time_s && time_s < outage->end_s)
            return true;
    return false;
}

/* An empty cluster on which several users' jobs then start together was down, however common holds
 * are, and whatever held those jobs afterwards. */
static void find_standstills(struct search *search)
{
    const struct use_step *steps = search->curve.steps;
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    size_t next = 0;
    for (uint32_t step = 1; step + 1 < search->curve.count; step++) {
        if (steps[step].cpus > 0 || steps[step + 1].from_s - steps[step].from_s < SHORTEST_OUTAGE_S)
            continue;
        list_released(search->past, steps[step + 1].from_s, &next, jobs);
        bool has_several_users = false;
        for (guint i = 1; i < jobs->len; i++)
            has_several_users |= ((struct past_job *)jobs->pdata[i])->class->who.user !=
                                 ((struct past_job *)jobs->pdata[0])->class->who.user;
        struct witness *first = first_witness_from(search, step);
        struct witness *end = first_witness_from(search, step + 1);
        if (jobs->len < WITNESSES_FOR_OUTAGE || !has_several_users || !steps[step + 1].has_start ||
            is_found(search, steps[step + 1].from_s - 1))
            continue;
        struct shaped_outage outage = outage_shape(search->past, search->pool, &search->curve,
                                                   (struct lull){step, step + 1, 0}, jobs);
        g_array_append_val(search->found, outage);
        for (; first < end; first++)
            first->is_explained = true;
    }
}

static void run_rounds(struct search *search)
{
    bool has_found = true;
    for (int round = 0; has_found && round < ROUNDS; round++) {
        g_autoptr(GArray) proposals = propose(search);
        has_found = false;
        array_foreach (struct support, proposal, proposals) {
            struct support left = support_for(search, proposal->lull);
            if (score_of(search, &left) > 0)
                has_found |= adopt(search, &left);
        }
    }
}

static bool is_of_same_burst(const struct past *past, const struct witness *a,
                             const struct witness *b)
{
    const struct past_job *earlier = &past->jobs[a->job];
    const struct past_job *later = &past->jobs[b->job];
    return a->step == b->step && earlier->class->who.user == later->class->who.user &&
           llabs(later->submit_s - earlier->submit_s) < BURST_S;
}

/* `jobs` are the held ones, by when they last had room. This leaves those that it does not
 * explain. */
static void search_pool(struct search search, const struct swept_job *swept, GArray *jobs)
{
    const struct past *past = search.past;
    g_auto(UseCurve) curve = search.curve = use_curve_of(past, search.pool);
    g_autoptr(GArray) witnesses = search.witnesses =
        g_array_sized_new(false, false, sizeof(struct witness), 1);
    g_autoptr(GArray) found = search.found =
        g_array_new(false, false, sizeof(struct shaped_outage));
    array_foreach (uint32_t, job, jobs) {
        const struct past_class *class = past->jobs[*job].class;
        uint32_t step = use_curve_step_at(&curve, swept_last_room_s(past, &swept[*job]));
        struct witness witness = {*job, step, curve.steps[step].cpus + class->need.cpus};
        witness.is_repeat =
            class->need.cpus == 0 || (!search.only_whole && class->pool != search.pool) ||
            (witnesses->len > 0 &&
             is_of_same_burst(past, &g_array_index(witnesses, struct witness, witnesses->len - 1),
                              &witness));
        g_array_append_val(witnesses, witness);
    }
    run_rounds(&search);
    if (search.pool == WHOLE_CLUSTER && search.is_first)
        find_standstills(&search);
    outages_add_shaped(search.site, past, search.pool, found);
    g_array_set_size(jobs, 0);
    array_foreach (struct witness, witness, witnesses)
        if (!witness->is_explained ||
            (!search.only_whole && past->jobs[witness->job].class->pool != search.pool))
            g_array_append_val(jobs, witness->job);
}

static int by_start(const void *left, const void *right)
{
    int64_t a_s = ((const struct found_outage *)left)->outage.start_s;
    int64_t b_s = ((const struct found_outage *)right)->outage.start_s;
    return (a_s > b_s) - (a_s < b_s);
}

void outages_find(struct site *site, const struct past *past, const struct swept_job *swept)
{
    size_t count = 0;
    g_autofree uint32_t *held = sweep_held_jobs(past, swept, &count);
    g_autoptr(GArray) jobs = g_array_new(false, false, sizeof(uint32_t));
    uint64_t pools = 0;
    for (size_t i = 0; i < count; i++) {
        const struct past_job *job = &past->jobs[held[i]];
        if (swept_last_room_s(past, &swept[held[i]]) - job->eligible_s >= SHORTEST_OUTAGE_S / 2) {
            g_array_append_val(jobs, held[i]);
            pools |= UINT64_C(1) << job->class->pool;
        }
    }
    struct search search = {site, past};
    for (guint i = 1; i < past->classes->len; i++)
        search.has_several_users |= ((struct past_class *)past->classes->pdata[i])->who.user !=
                                    ((struct past_class *)past->classes->pdata[0])->who.user;
    /* So many that holds, as common as they are, would hardly ever come together by chance. */
    double all = (double)past->started_count;
    double by_chance = log(all) / log(MAX(2, all / (jobs->len + 1)));
    search.witnesses_needed = MAX(WITNESSES_FOR_OUTAGE, llround(by_chance + 0.5));
    /* All pools' jobs bear witness to an outage of the whole cluster. */
    search.only_whole = search.is_first = true;
    if (pools > 1)
        search_pool(search, swept, jobs);
    search.only_whole = false;
    search.is_first = pools <= 1;
    pools_foreach (pool, pools) {
        search.pool = (uint32_t)pool;
        search_pool(search, swept, jobs);
    }
    g_array_sort(site->outages, by_start);
}
