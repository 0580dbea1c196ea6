#include "engine/query/backlog.h"

#include "engine/lifecycle/blockers.h"
#include "engine/queue/estimates.h"
#include "engine/queue/fit_group.h"

#include <math.h>

/* Jobs that wait for the same running ones to end: those of partitions that share nodes, or those
 * of one user that a limit holds back. */
struct stream {
    double cpus; /* of the running jobs, like the next two */
    double likely_cpu_s;
    double planned_cpu_s;
    double widest_booked_cpus;
    double ahead_cpu_s; /* the likely work of the waiting jobs counted so far */
};

typedef struct streams {
    const struct cluster *cluster;
    int32_t *first_sharer; /* by partition: one that it shares nodes with, or itself */
    struct stream *of_partition;
    GHashTable *of_user;
} Streams;

static int32_t leader_of(const struct streams *streams, int32_t partition)
{
    while (streams->first_sharer[partition] != partition)
        partition = streams->first_sharer[partition];
    return partition;
}

static void join_partitions(struct streams *streams, int32_t partition_count)
{
    g_autofree int32_t *claimed_by = g_new(int32_t, streams->cluster->node_type_count);
    for (int32_t i = 0; i < streams->cluster->node_type_count; i++)
        claimed_by[i] = -1;
    for (int32_t i = 0; i < partition_count; i++) {
        streams->first_sharer[i] = i;
        bitset_foreach (node_type, streams->cluster->partition_node_types[i]) {
            if (claimed_by[node_type] < 0)
                claimed_by[node_type] = i;
            int32_t own = leader_of(streams, i);
            int32_t other = leader_of(streams, claimed_by[node_type]);
            streams->first_sharer[MAX(own, other)] = MIN(own, other);
        }
    }
}

static struct stream *stream_of_user(const struct streams *streams, const char *user)
{
    struct stream *stream = g_hash_table_lookup(streams->of_user, user);
    if (!stream)
        g_hash_table_insert(streams->of_user, (char *)user, stream = g_new0(struct stream, 1));
    return stream;
}

static void count_run(struct stream *stream, const struct job *job, int64_t likely_s)
{
    double cpus = (double)job->running->run.amounts.cpus;
    stream->cpus += cpus;
    stream->likely_cpu_s += cpus * (double)likely_s;
    stream->planned_cpu_s += cpus * (double)job->job_class->demand.estimate_s;
}

static void count_booking(const struct streams *streams, const struct job *job)
{
    int32_t leader = leader_of(streams, job->job_class->applicant->partition_index);
    struct stream *stream = &streams->of_partition[leader];
    stream->widest_booked_cpus = MAX(stream->widest_booked_cpus, (double)job->booking->cpus);
}

static struct streams streams_new(struct engine *engine)
{
    int32_t count = engine->policy->partition_count;
    struct streams streams = {engine->planner->cluster, g_new(int32_t, count),
                              g_new0(struct stream, count),
                              g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free)};
    join_partitions(&streams, count);
    for (guint i = 0; i < engine->running.count; i++) {
        const struct job *job = engine->running.items[i];
        const struct partition *partition = job->job_class->applicant->partition;
        int64_t end_s = estimates_likely_end_s(engine, job);
        if (!partition || end_s >= TIME_NEVER || job->running->allocation.is_suspended)
            continue;
        int64_t likely_s = MAX(end_s - job->running->run.start_s, 1);
        int32_t leader = leader_of(&streams, (int32_t)(partition - engine->policy->partitions));
        count_run(&streams.of_partition[leader], job, likely_s);
        count_run(stream_of_user(&streams, job_user(job)), job, likely_s);
    }
    for (guint i = 0; i < engine->booked.count; i++)
        count_booking(&streams, engine->booked.items[i]);
    return streams;
}

static void streams_release(struct streams *streams)
{
    g_free(streams->first_sharer);
    g_free(streams->of_partition);
    g_hash_table_unref(streams->of_user);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Streams, streams_release)

struct backlog_place backlog_place_of(struct engine *engine, const struct job *job)
{
    const struct job_class *job_class = job->job_class;
    return (struct backlog_place){standing_of(engine, job), job_class->applicant->partition_index,
                                  job_user(job), job_class->fit_group->amounts.cpus,
                                  blocker_ahead_of(engine, job).kind};
}

/* NULL if nothing that runs will make room. */
static struct stream *stream_of(const struct streams *streams, const struct backlog_place *place)
{
    struct stream *stream = &streams->of_partition[leader_of(streams, place->partition_index)];
    if (place->blocker == BLOCKER_LIMIT || place->blocker == BLOCKER_THROTTLE) {
        struct stream *own = stream_of_user(streams, place->user);
        stream = own->cpus > 0 ? own : stream;
    }
    return stream->cpus > 0 && place->blocker != BLOCKER_FUNDS ? stream : NULL;
}

/* One for each class queue. Free with g_free. */
static struct stream **streams_of_class_queues(struct engine *engine, const struct streams *streams)
{
    struct stream **of_queue = g_new0(struct stream *, engine->class_queues.count);
    for (guint i = 0; i < engine->class_queues.count; i++) {
        const struct class_queue *queue = engine->class_queues.items[i];
        struct backlog_place place = backlog_place_of(engine, queue->first);
        of_queue[i] = stream_of(streams, &place);
    }
    return of_queue;
}

static double mean_run_s(const struct stream *stream)
{
    return stream->likely_cpu_s / stream->cpus;
}

/* It is taken to use as much of its estimate as the running jobs will of theirs. Whole seconds
 * add up to the same in any order. */
static double work_cpu_s(const struct stream *stream, const struct job *job)
{
    const struct job_class *job_class = job->job_class;
    double run_s = mean_run_s(stream);
    if (job_class->demand.estimate_s < TIME_NEVER)
        run_s = (double)job_class->demand.estimate_s * stream->likely_cpu_s / stream->planned_cpu_s;
    return round((double)job_class->fit_group->amounts.cpus * run_s);
}

/* When the work ahead has started, the job still needs its own CPUs to come free. */
static int64_t next_start_s(const struct stream *stream, int64_t cpus, int64_t reached_s)
{
    /* While nodes drain for a wide job, far fewer CPUs are busy than will serve the backlog. */
    double serving_cpus = MAX(stream->cpus, stream->widest_booked_cpus);
    double own_cpu_s = MIN((double)cpus, serving_cpus) * mean_run_s(stream);
    double wait_s = (stream->ahead_cpu_s + own_cpu_s) / serving_cpus;
    return wait_s < INT32_MAX ? reached_s + (int64_t)wait_s : TIME_NONE;
}

struct backlog_class {
    struct stream *stream;
    int64_t cpus;
    double work_cpu_s; /* of each job */
};

struct backlog_job {
    struct standing standing;
    int64_t id;
    const struct backlog_class *job_class;
};

struct backlog {
    struct streams streams;
    struct backlog_class *classes; /* by class queue */
    GArray *jobs;
};

static void copy_class_queue(struct engine *engine, const struct class_queue *queue,
                             struct backlog *backlog)
{
    const struct job *previous = NULL;
    struct backlog_job copy = {.job_class = &backlog->classes[queue->index]};
    for (const struct job *job = queue->first; job; previous = job, job = job->next) {
        if (!previous || !standing_is_like(job, previous))
            copy.standing = standing_of(engine, job);
        copy.standing.arrival = job->arrival;
        copy.id = job->id;
        g_array_append_val(backlog->jobs, copy);
    }
}

struct backlog *backlog_copy(struct engine *engine)
{
    struct backlog *backlog = g_new(struct backlog, 1);
    *backlog = (struct backlog){
        streams_new(engine), g_new(struct backlog_class, engine->class_queues.count + 1),
        g_array_sized_new(FALSE, FALSE, sizeof(struct backlog_job), engine->jobs.count)};
    g_autofree struct stream **stream_of_queue = streams_of_class_queues(engine, &backlog->streams);
    for (guint i = 0; i < engine->class_queues.count; i++) {
        const struct class_queue *queue = engine->class_queues.items[i];
        struct stream *stream = stream_of_queue[i];
        if (!stream)
            continue;
        backlog->classes[i] =
            (struct backlog_class){stream, queue->first->job_class->fit_group->amounts.cpus,
                                   work_cpu_s(stream, queue->first)};
        copy_class_queue(engine, queue, backlog);
    }
    return backlog;
}

void backlog_free(struct backlog *backlog)
{
    streams_release(&backlog->streams);
    g_array_unref(backlog->jobs);
    g_free(backlog->classes);
    g_free(backlog);
}

static int compare_jobs(const void *left, const void *right)
{
    struct standing a = ((const struct backlog_job *)left)->standing;
    struct standing b = ((const struct backlog_job *)right)->standing;
    return standing_is_before(a, b) ? -1 : standing_is_before(b, a);
}

GHashTable *backlog_take_starts(struct backlog *backlog, GHashTable *starts, int64_t reached_s)
{
    GHashTable *rough_starts = starts_new();
    g_array_sort(backlog->jobs, compare_jobs);
    for (guint i = 0; reached_s != TIME_NEVER && i < backlog->jobs->len; i++) {
        const struct backlog_job *job = &g_array_index(backlog->jobs, struct backlog_job, i);
        const struct backlog_class *job_class = job->job_class;
        if (starts_get_s(starts, job->id) != TIME_NONE)
            continue;
        starts_put(rough_starts, job->id,
                   next_start_s(job_class->stream, job_class->cpus, reached_s));
        job_class->stream->ahead_cpu_s += job_class->work_cpu_s;
    }
    backlog_free(backlog);
    return rough_starts;
}

/* Like jobs start in their order. */
static guint count_started(const struct class_queue *queue, GHashTable *starts)
{
    guint count = 0;
    for (const struct job *job = queue->first; job && starts_get_s(starts, job->id) != TIME_NONE;
         job = job->next)
        count++;
    return count;
}

int64_t backlog_start_s(struct engine *engine, GHashTable *starts, int64_t reached_s,
                        const struct backlog_place *place)
{
    g_auto(Streams) streams = streams_new(engine);
    struct stream *stream = stream_of(&streams, place);
    if (!stream)
        return TIME_NONE;
    g_autofree struct stream **stream_of_queue = streams_of_class_queues(engine, &streams);
    for (guint i = 0; i < engine->class_queues.count; i++) {
        const struct class_queue *queue = engine->class_queues.items[i];
        if (stream_of_queue[i] != stream)
            continue;
        guint ahead = standing_count_ahead(engine, queue, place->standing);
        guint started = count_started(queue, starts);
        stream->ahead_cpu_s += (ahead - MIN(ahead, started)) * work_cpu_s(stream, queue->first);
    }
    return next_start_s(stream, place->cpus, reached_s);
}
