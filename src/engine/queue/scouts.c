#include "engine/queue/scouts.h"

#include "base/hash.h"

/* A scout that ran for longer has shown that its like jobs are not brief. */
#define LONGEST_SCOUTING_S 60

struct like_jobs {
    const struct user_history *user_history;
    struct likeness likeness;
    int32_t running; /* these two are never both 0 */
    int32_t floods;
};

struct scouts {
    GHashTable *like_jobs;
    int32_t scout_from;
};

static guint hash_like_jobs(const void *key)
{
    const struct like_jobs *like_jobs = key;
    const struct likeness *like = &like_jobs->likeness;
    uint64_t hash = hash_mix((uintptr_t)like_jobs->user_history + (uint64_t)like->name_family);
    hash = hash_mix(hash + (uint64_t)like->cpus + ((uint64_t)like->gpus << 32));
    return (guint)hash_mix(hash + (uint64_t)like->limit_s);
}

static bool are_alike(const struct likeness *a, const struct likeness *b)
{
    return a->name_family == b->name_family && a->cpus == b->cpus && a->gpus == b->gpus &&
           a->limit_s == b->limit_s;
}

static gboolean like_jobs_equal(const void *left, const void *right)
{
    const struct like_jobs *a = left;
    const struct like_jobs *b = right;
    return a->user_history == b->user_history && are_alike(&a->likeness, &b->likeness);
}

struct scouts *scouts_new(int32_t scout_from)
{
    struct scouts *scouts = g_new(struct scouts, 1);
    *scouts = (struct scouts){g_hash_table_new_full(hash_like_jobs, like_jobs_equal, g_free, NULL),
                              scout_from};
    return scouts;
}

void scouts_free(struct scouts *scouts)
{
    if (!scouts)
        return;
    g_hash_table_unref(scouts->like_jobs);
    g_free(scouts);
}

/* Returns the counts as they then are. */
static struct like_jobs add_counts(struct scouts *scouts, struct like_jobs change)
{
    struct like_jobs *known = g_hash_table_lookup(scouts->like_jobs, &change);
    if (!known) {
        g_assert(change.running + change.floods > 0);
        g_hash_table_add(scouts->like_jobs, g_memdup2(&change, sizeof change));
        return change;
    }
    known->running += change.running;
    known->floods += change.floods;
    struct like_jobs counts = *known;
    if (counts.running == 0 && counts.floods == 0)
        g_hash_table_remove(scouts->like_jobs, known);
    return counts;
}

bool scouts_count_eligible(struct scouts *scouts, struct job_class *job_class,
                           const struct likeness *job, int sign)
{
    job_class->eligible_count += sign;
    if ((job_class->eligible_count >= scouts->scout_from) == job_class->has_flood)
        return false;
    job_class->has_flood = !job_class->has_flood;
    struct like_jobs change = {job_class->applicant->user_history, *job, .floods = sign};
    return add_counts(scouts, change).running == 0;
}

bool scouts_count_running(struct scouts *scouts, const struct user_history *user_history,
                          const struct likeness *job, int sign)
{
    struct like_jobs counts = add_counts(scouts, (struct like_jobs){user_history, *job, sign});
    return counts.floods > 0 && counts.running == (sign > 0);
}

/* Or each of many jobs that run one at a time would be a scout. */
static bool has_had_long_scout(const struct user_history *user_history, const struct likeness *job)
{
    for (int32_t i = 0; i < user_history->count; i++) {
        const struct run_sample *past = &user_history->run_samples[i];
        struct likeness like = {past->name_family, past->cpus, past->gpus, past->limit_s};
        if (past->was_scout && past->run_s > LONGEST_SCOUTING_S && are_alike(&like, job))
            return true;
    }
    return false;
}

bool scout_is_needed(const struct scouts *scouts, const struct job_class *job_class,
                     const struct likeness *job)
{
    struct like_jobs wanted = {job_class->applicant->user_history, *job};
    const struct like_jobs *counts = g_hash_table_lookup(scouts->like_jobs, &wanted);
    return counts->running == 0 && !has_had_long_scout(wanted.user_history, job);
}
