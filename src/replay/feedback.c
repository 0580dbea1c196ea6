#include "replay/feedback.h"

#include "base/min_heap.h"
#include "base/multimap.h"
#include "formats/dependency.h"
#include "replay/batches.h"

#include <string.h>

/* A job waits for some events: its user's previous submission, and the ends of earlier batches. */
struct link {
    struct link *next;   /* the user's next job */
    struct link *waiter; /* the job that waits for this one's end; NULL once it has been told */
    int64_t think_s;     /* from the last of its events to its submission */
    guint events_left;
};

struct feedback {
    struct workload *workload;
    GArray *recorded;       /* struct workload_job, as they were */
    struct link *links;     /* one for each of those */
    struct link **arrivals; /* by place in the workload */
    size_t arrived;
    struct min_heap due;
};

static const struct workload_job *record_of(const struct feedback *feedback,
                                            const struct link *link)
{
    return &g_array_index(feedback->recorded, struct workload_job, link - feedback->links);
}

/* One user's jobs, in order of arrival. */
struct user_jobs {
    struct job_record *records;
    const GPtrArray *links;
};

static struct link *link_of(const struct user_jobs *user, const struct job_record *record)
{
    return user->links->pdata[record - user->records];
}

static void submit_at(struct feedback *feedback, struct link *link, int64_t time_s)
{
    min_heap_add(&feedback->due, time_s, link - feedback->links, link);
}

/* Returns when the last of them ended in the record, or TIME_NONE. */
static int64_t await_ended_batches(const struct user_jobs *user, struct min_heap *unawaited,
                                   const struct job_record *record)
{
    struct link *waiter = link_of(user, record);
    struct min_heap_entry entry = {.time_s = TIME_NONE};
    while (min_heap_take(unawaited, record->submit_s, &entry)) {
        const struct batch *batch = entry.item;
        for (guint i = 0; i < batch->count; i++)
            link_of(user, batch->jobs[i])->waiter = waiter;
        waiter->events_left += batch->count;
    }
    return entry.time_s;
}

static void link_jobs(struct feedback *feedback, const GPtrArray *links)
{
    g_autofree struct job_record *records = g_new(struct job_record, links->len);
    g_autoptr(GPtrArray) jobs = g_ptr_array_sized_new(links->len);
    for (guint i = 0; i < links->len; i++) {
        records[i] = workload_job_record(record_of(feedback, links->pdata[i]));
        g_ptr_array_add(jobs, &records[i]);
    }
    const struct user_jobs *user = &(struct user_jobs){records, links};
    const struct job_record *previous = jobs->pdata[0];
    submit_at(feedback, link_of(user, previous), previous->submit_s);
    for (guint i = 1; i < jobs->len; previous = jobs->pdata[i++]) {
        const struct job_record *record = jobs->pdata[i];
        struct link *link = link_of(user, record);
        *link = (struct link){.think_s = record->submit_s - previous->submit_s, .events_left = 1};
        link_of(user, previous)->next = link;
    }

    g_autoptr(GArray) batches = batches_find(jobs);
    struct min_heap unawaited = {0};
    for (guint i = 0; i < batches->len; i++) {
        struct batch *batch = &g_array_index(batches, struct batch, i);
        const struct job_record *first = batch->jobs[0];
        struct link *link = link_of(user, first);
        int64_t ended_s = await_ended_batches(user, &unawaited, first);
        link->think_s = MIN(link->think_s, first->submit_s - ended_s);
        min_heap_add(&unawaited, batch->end_s, i, batch);
    }
    min_heap_release(&unawaited);
}

static const char *leader_of(GHashTable *leaders, const char *user)
{
    for (const char *leader; (leader = g_hash_table_lookup(leaders, user));)
        user = leader;
    return user;
}

/* Users whose jobs depend on each other's move as one, or a job could come before its target.
 * Returns a map from a user to another of the same team. */
static GHashTable *find_teams(const struct workload *workload)
{
    GHashTable *leaders = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) owners = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < workload->records->len; i++) {
        const struct workload_job *record = workload_at(workload, i);
        g_autoptr(DependencyList) list =
            record->dependency ? dependency_parse(record->dependency, NULL) : NULL;
        for (int32_t term = 0; list && term < list->count; term++) {
            const char *target = list->terms[term].target;
            const char *owner = target ? g_hash_table_lookup(owners, target) : NULL;
            const char *own = leader_of(leaders, record->common->request.user);
            const char *other = owner ? leader_of(leaders, owner) : own;
            if (strcmp(own, other) != 0)
                g_hash_table_insert(leaders, (char *)own, (char *)other);
        }
        const char *task = strrchr(record->id, '_');
        if (task)
            g_hash_table_insert(owners, g_strndup(record->id, (size_t)(task - record->id)),
                                (char *)record->common->request.user);
        g_hash_table_insert(owners, g_strdup(record->id), (char *)record->common->request.user);
    }
    return leaders;
}

static void link_users(struct feedback *feedback)
{
    g_autoptr(GHashTable) leaders = find_teams(feedback->workload);
    g_autoptr(GHashTable) jobs_by_user = multimap_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < feedback->recorded->len; i++) {
        struct link *link = &feedback->links[i];
        const struct workload_job *record = record_of(feedback, link);
        const char *user = leader_of(leaders, record->common->request.user);
        if (strcmp(user, UNKNOWN_USER) == 0) {
            submit_at(feedback, link, record->submit_s);
            continue;
        }
        g_ptr_array_add(multimap_list(jobs_by_user, user), link);
    }
    GHashTableIter users;
    void *jobs = NULL;
    g_hash_table_iter_init(&users, jobs_by_user);
    while (g_hash_table_iter_next(&users, NULL, &jobs))
        link_jobs(feedback, jobs);
}

struct feedback *feedback_new(struct workload *workload)
{
    struct feedback *feedback = g_new0(struct feedback, 1);
    feedback->workload = workload;
    feedback->recorded = g_array_copy(workload->records);
    feedback->links = g_new0(struct link, workload->records->len);
    feedback->arrivals = g_new0(struct link *, workload->records->len);
    link_users(feedback);
    return feedback;
}

void feedback_free(struct feedback *feedback)
{
    if (!feedback)
        return;
    min_heap_release(&feedback->due);
    g_array_unref(feedback->recorded);
    g_free(feedback->links);
    g_free(feedback->arrivals);
    g_free(feedback);
}

/* The nearest instant to `wish_s` that has the time of day of `recorded_s`, from `now_s` on. */
static int64_t at_the_usual_hour_s(int64_t wish_s, int64_t recorded_s, int64_t now_s)
{
    int64_t past_hour_s = ((wish_s - recorded_s) % DAY_S + DAY_S) % DAY_S;
    int64_t before_s = wish_s - past_hour_s;
    return past_hour_s <= DAY_S / 2 && before_s >= now_s ? before_s : before_s + DAY_S;
}

static void note_event(struct feedback *feedback, struct link *link, int64_t now_s)
{
    if (!link || --link->events_left)
        return;
    int64_t submit_s = now_s + link->think_s;
    if (link->think_s >= LONG_BREAK_S)
        submit_s = at_the_usual_hour_s(submit_s, record_of(feedback, link)->submit_s, now_s);
    submit_at(feedback, link, submit_s);
}

int64_t feedback_next_arrival_s(const struct feedback *feedback)
{
    return min_heap_next_s(&feedback->due);
}

void feedback_arrive(struct feedback *feedback)
{
    struct min_heap_entry entry;
    if (!min_heap_take(&feedback->due, TIME_NEVER, &entry))
        return;
    struct link *link = entry.item;
    struct workload_job *record = workload_at(feedback->workload, feedback->arrived);
    *record = *record_of(feedback, link);
    workload_job_shift(record, entry.time_s - record->submit_s);
    feedback->arrivals[feedback->arrived++] = link;
    note_event(feedback, link->next, entry.time_s);
}

size_t feedback_origin(const struct feedback *feedback, size_t place)
{
    return (size_t)(feedback->arrivals[place] - feedback->links);
}

void feedback_note_end(struct feedback *feedback, size_t place, int64_t now_s)
{
    note_event(feedback, g_steal_pointer(&feedback->arrivals[place]->waiter), now_s);
}

void feedback_give_up(struct feedback *feedback, int64_t now_s)
{
    for (size_t place = 0; place < feedback->arrived; place++)
        feedback_note_end(feedback, place, now_s);
}
