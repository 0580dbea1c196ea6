#include "replay/first_in_line.h"

#include <glib.h>

/* A job that waited, and that was first in line when it started unless an older one starts later.
 */
struct waiter {
    int64_t job_id;
    int64_t eligible_s;
    int64_t start_s;
    int64_t max_wait_s; /* of it and those before it */
};

struct first_in_line {
    GHashTable *waiters_by_user; /* arrays that rise both in age and in start */
};

struct first_in_line *first_in_line_new(void)
{
    struct first_in_line *meter = g_new(struct first_in_line, 1);
    meter->waiters_by_user =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    return meter;
}

void first_in_line_free(struct first_in_line *meter)
{
    g_hash_table_unref(meter->waiters_by_user);
    g_free(meter);
}

static const struct waiter *last_of(const GArray *waiters)
{
    return waiters->len > 0 ? &g_array_index(waiters, struct waiter, waiters->len - 1) : NULL;
}

static gboolean is_younger(const struct waiter *waiter, int64_t job_id, int64_t eligible_s)
{
    return waiter && (waiter->eligible_s > eligible_s ||
                      (waiter->eligible_s == eligible_s && waiter->job_id > job_id));
}

void first_in_line_note_start(struct first_in_line *meter, const char *user, int64_t job_id,
                              int64_t eligible_s, int64_t start_s, bool counts)
{
    if (start_s <= eligible_s)
        return;
    GArray *waiters = g_hash_table_lookup(meter->waiters_by_user, user);
    if (!waiters) {
        waiters = g_array_new(FALSE, FALSE, sizeof(struct waiter));
        g_hash_table_insert(meter->waiters_by_user, g_strdup(user), waiters);
    }
    while (is_younger(last_of(waiters), job_id, eligible_s))
        g_array_set_size(waiters, waiters->len - 1);
    const struct waiter *before = last_of(waiters);
    int64_t wait_s = start_s - (before ? MAX(before->start_s, eligible_s) : eligible_s);
    struct waiter waiter = {job_id, eligible_s, start_s,
                            MAX(counts ? wait_s : 0, before ? before->max_wait_s : 0)};
    if (wait_s > 0)
        g_array_append_val(waiters, waiter);
}

int64_t first_in_line_max_wait_s(const struct first_in_line *meter)
{
    int64_t max_wait_s = 0;
    GHashTableIter users;
    void *waiters = NULL;
    g_hash_table_iter_init(&users, meter->waiters_by_user);
    while (g_hash_table_iter_next(&users, NULL, &waiters))
        if (last_of(waiters))
            max_wait_s = MAX(max_wait_s, last_of(waiters)->max_wait_s);
    return max_wait_s;
}
