#include "disturbances.h"

struct stored_job {
    struct job_progress progress;
    struct job_memory memory;
    char *booking;
};

struct disk {
    struct stored_job *jobs; /* by id */
    int32_t job_count;
    GArray *usage;
    GArray *run_samples;
};

struct disk *disk_new(int32_t job_count)
{
    struct disk *disk = g_new(struct disk, 1);
    *disk = (struct disk){g_new0(struct stored_job, job_count + 1), job_count,
                          g_array_new(FALSE, FALSE, sizeof(struct usage_record)),
                          g_array_new(FALSE, FALSE, sizeof(struct run_sample))};
    return disk;
}

void disk_free(struct disk *disk)
{
    for (int32_t id = 1; id <= disk->job_count; id++)
        g_free(disk->jobs[id].booking);
    g_free(disk->jobs);
    g_array_unref(disk->usage);
    g_array_unref(disk->run_samples);
    g_free(disk);
}

static void write_job(struct world *world, int64_t id)
{
    if (id == 0 || id > world->disk->job_count)
        return;
    struct stored_job *job = &world->disk->jobs[id];
    engine_job_progress(world->engine, id, &job->progress);
    const struct placement *booking = engine_job_memory(world->engine, id, &job->memory);
    g_free(job->booking);
    job->booking = booking ? placement_to_text(world->policy, booking) : NULL;
}

static void write_usage(struct disk *disk, struct usage_record record)
{
    record.account = g_intern_string(record.account);
    record.user = g_intern_string(record.user);
    g_array_append_val(disk->usage, record);
}

static void write_run_sample(struct disk *disk, struct run_sample sample)
{
    sample.user = g_intern_string(sample.user);
    g_array_append_val(disk->run_samples, sample);
}

static void compact(struct world *world)
{
    g_autoptr(GArray) usage = engine_past_usage(world->engine);
    g_autoptr(GArray) run_samples = engine_run_samples(world->engine);
    g_array_set_size(world->disk->usage, 0);
    g_array_set_size(world->disk->run_samples, 0);
    for (guint i = 0; i < usage->len; i++)
        write_usage(world->disk, g_array_index(usage, struct usage_record, i));
    for (guint i = 0; i < run_samples->len; i++)
        write_run_sample(world->disk, g_array_index(run_samples, struct run_sample, i));
}

void disk_write(struct world *world, const struct event *event, struct action_list actions)
{
    write_job(world, event->job_id);
    for (size_t i = 0; i < actions.count; i++) {
        const struct action *action = &actions.items[i];
        write_job(world, action->job_id);
        if (action->kind == ACTION_END && action->run)
            write_usage(world->disk, action->ending.usage);
        if (action->kind == ACTION_END && action->ending.run_sample.user)
            write_run_sample(world->disk, action->ending.run_sample);
    }
    /* What another policy has summed up or forgotten cannot be had back. */
    if (event->kind == EVENT_POLICY || (event->kind == EVENT_FINISH && event->job_id % 7 == 0))
        compact(world);
}

/* The only actions are stops that are given again, of which the world has heard. */
static void restore(struct world *world, struct event event)
{
    struct action_list actions;
    event.time_s = world->now_s;
    expect(world, engine_step(world->engine, &event, &actions, NULL),
           "something cannot be restored");
    for (size_t i = 0; i < actions.count; i++) {
        expect(world, actions.items[i].kind != ACTION_END, "a restart ends a job");
        write_job(world, actions.items[i].job_id);
    }
}

static void restore_job(struct world *world, const struct job *job)
{
    struct stored_job stored = world->disk->jobs[job->id];
    g_autofree char *booking = g_strdup(stored.booking);
    struct dependency dependencies[G_N_ELEMENTS(job->script->dependencies)];
    struct job_request request = world_request_of(world, job, dependencies);
    bool runs = job->phase == RUNNING;
    restore(world, (struct event){EVENT_RESTORE, .job_id = job->id, .request = &request,
                                  .progress = &stored.progress, .memory = &stored.memory,
                                  .run = runs ? &job->run : NULL,
                                  .placement = runs ? job->placement : booking});
}

void disk_restart(struct world *world)
{
    const struct disk *disk = world->disk;
    engine_free(world->engine);
    world->engine = engine_new(world->policies[world->policy_index], world->bank, world->now_s);
    for (int32_t node = 0; node < world->policy->node_count; node++)
        if (world->drained[node])
            restore(world, (struct event){EVENT_NODE, .name = world->policy->nodes[node].name,
                                          .drained = true});
    if (world->added.name)
        restore(world, (struct event){EVENT_RESERVE, .reservation = &world->added});
    for (guint i = 0; i < disk->usage->len; i++)
        restore(world, (struct event){EVENT_PAST_USAGE, .usage = &g_array_index(
                                                            disk->usage, struct usage_record, i)});
    for (guint i = 0; i < disk->run_samples->len; i++)
        restore(world, (struct event){EVENT_RUN_SAMPLE,
                                      .run_sample =
                                          &g_array_index(disk->run_samples, struct run_sample, i)});
    foreach_job (job, world)
        if (job->phase == WAITING || job->phase == RUNNING)
            restore_job(world, job);
}
