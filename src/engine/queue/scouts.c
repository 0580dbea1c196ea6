#include "engine/queue/scouts.h"

#include "base/hash.h"

struct like_runs {
    const struct user_history *user_history;
    struct likeness likeness;
    int32_t count; /* never 0 */
};

struct scouts {
    GHashTable *like_runs;
    int32_t scout_from;
};

static guint hash_like_runs(const void *key)
{
    const struct like_runs *like_runs = key;
    const struct likeness *like = &like_runs->likeness;
    uint64_t hash = hash_mix((uintptr_t)like_runs->user_history + (uint64_t)like->name_family);
    hash = hash_mix(hash + (uint64_t)like->cpus + ((uint64_t)like->gpus << 32));
    return (guint)hash_mix(hash + (uint64_t)like->limit_s);
}

static gboolean like_runs_equal(const void *left, const void *right)
{
    const struct like_runs *a = left;
    const struct like_runs *b = right;
    return a->user_history == b->user_history && a->likeness.limit_s == b->likeness.limit_s &&
           a->likeness.cpus == b->likeness.cpus && a->likeness.gpus == b->likeness.gpus &&
           a->likeness.name_family == b->likeness.name_family;
}

struct scouts *scouts_new(int32_t scout_from)
{
    struct scouts *scouts = g_new(struct scouts, 1);
    *scouts = (struct scouts){g_hash_table_new_full(hash_like_runs, like_runs_equal, g_free, NULL),
                              scout_from};
    return scouts;
}

void scouts_free(struct scouts *scouts)
{
    if (!scouts)
        return;
    g_hash_table_unref(scouts->like_runs);
    g_free(scouts);
}

static bool has_flood(const struct scouts *scouts, const struct job_class *job_class)
{
    return job_class->eligible_count >= scouts->scout_from;
}

bool scouts_count_eligible(const struct scouts *scouts, struct job_class *job_class, int sign)
{
    bool had_flood = has_flood(scouts, job_class);
    job_class->eligible_count += sign;
    int change = has_flood(scouts, job_class) - had_flood;
    job_class->applicant->user_history->flood_count += change;
    return change != 0;
}

bool scouts_count_running(struct scouts *scouts, const struct user_history *user_history,
                          const struct likeness *job, int sign)
{
    struct like_runs first = {user_history, *job, 1};
    struct like_runs *like_runs = g_hash_table_lookup(scouts->like_runs, &first);
    g_assert(like_runs || sign > 0);
    if (like_runs && like_runs->count + sign > 0) {
        like_runs->count += sign;
        return false;
    }
    if (like_runs)
        g_hash_table_remove(scouts->like_runs, like_runs);
    else
        g_hash_table_add(scouts->like_runs, g_memdup2(&first, sizeof first));
    return user_history->flood_count > 0;
}

bool scout_is_needed(const struct scouts *scouts, const struct job_class *job_class,
                     const struct likeness *job)
{
    return has_flood(scouts, job_class) &&
           !g_hash_table_contains(scouts->like_runs,
                                  &(struct like_runs){job_class->applicant->user_history, *job});
}
