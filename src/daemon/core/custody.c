#include "daemon/core/custody.h"

#include "daemon/core/decisions.h"
#include "protocol/witness.h"
#include "store/cluster.h"
#include "store/jobs.h"
#include "store/runs.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

/* The witness is synced once in so many ids, so a power cut loses fewer than that. */
#define IDS_PER_SYNC 100
/* Where nothing tells how many ids were given after a copy was made. The part that grows with its
 * age also keeps two uses of one copy apart. */
#define IDS_SKIPPED_BLINDLY 1000000
#define IDS_SKIPPED_FOR_A_SECOND 10

struct custody {
    char *state_dir;
    struct witness_file *file;
    struct witness witness;
    bool had_witness;
    int64_t generation; /* the last that the database or the witness has had */
    bool was_put_back;  /* and no round has been committed since */
    bool round_counts;  /* as a generation */
};

struct custody *custody_new(const struct scheduler *scheduler,
                            const struct scheduler_options *options, GError **error)
{
    struct witness last;
    bool had_witness = witness_read(options->state_dir, &last);
    /* Containers on one kernel have names of their own, but see each other's locks and FIFOs. */
    if (last.is_in_use && !options->takes_over && strcmp(last.host, g_get_host_name()) != 0 &&
        strcmp(last.boot_id, scheduler->boot_id) != 0) {
        (void)failure(error,
                      "%s is in use on the host %s, where its scheduler or its jobs may still be "
                      "running. Give each host a --state of its own or, if nothing runs there any "
                      "more, start with --take-over",
                      options->state_dir, last.host);
        return NULL;
    }
    struct custody custody = {g_strdup(options->state_dir), witness_file_new(options->state_dir),
                              last, had_witness};
    return g_memdup2(&custody, sizeof custody);
}

void custody_free(struct custody *custody)
{
    if (!custody)
        return;
    witness_file_free(custody->file);
    g_free(custody->state_dir);
    g_free(custody);
}

static int64_t ids_since_copy(struct store *store)
{
    int64_t age_s = clock_read().wall_us / G_USEC_PER_SEC - settings_clock_s(store);
    return IDS_SKIPPED_BLINDLY + IDS_SKIPPED_FOR_A_SECOND * CLAMP(age_s, 0, YEAR_S);
}

static void note_put_back(struct scheduler *scheduler, bool is_witnessed)
{
    struct witness *witness = &scheduler->custody->witness;
    int64_t last_id = MAX(witness->last_job_id, job_store_last_id(scheduler->store));
    last_id +=
        is_witnessed ? IDS_PER_SYNC - last_id % IDS_PER_SYNC : ids_since_copy(scheduler->store);
    witness->last_job_id = last_id;
    g_ptr_array_add(
        scheduler->notices,
        g_strdup_printf("the database may be an earlier copy, so ids go on from %" PRId64
                        ", runs that "
                        "it does not know are stopped, and its waiting jobs are held, as they may "
                        "have run since; `mete release` frees those that have not",
                        last_id + 1));
}

bool custody_take(struct scheduler *scheduler, GError **error)
{
    struct custody *custody = scheduler->custody;
    struct witness *witness = &custody->witness;
    int64_t generation = settings_generation(scheduler->store);
    bool is_backup = settings_is_backup(scheduler->store);
    bool is_current = custody->had_witness && generation == witness->generation &&
                      strcmp(witness->boot_id, scheduler->boot_id) == 0;
    /* A directory that was copied to another place while at rest has been moved there. */
    bool is_all_put_back = witness->is_copy && (witness->pid || !witness->is_elsewhere);
    custody->was_put_back =
        !scheduler->driver->ops->is_external &&
        (is_all_put_back || generation < witness->generation || (is_backup && !is_current));
    if (custody->was_put_back)
        note_put_back(scheduler, custody->had_witness && !is_all_put_back &&
                                     generation <= witness->generation);
    if (!store_check(scheduler->store, error))
        return false;
    /* The witness stays ahead of a database that was put back until that has been dealt with. It
     * never takes the database's word, whose last commit may not be on disk yet. */
    if (custody->was_put_back)
        witness->generation = MAX(witness->generation, generation + 1);
    custody->generation = MAX(witness->generation, generation);
    witness->is_in_use = true;
    witness->pid = getpid();
    g_strlcpy(witness->host, g_get_host_name(), sizeof witness->host);
    g_strlcpy(witness->boot_id, scheduler->boot_id, sizeof witness->boot_id);
    return witness_write(custody->file, witness, true) ||
           failure(error, "cannot write in %s: %s", custody->state_dir, g_strerror(errno));
}

void custody_leave(struct scheduler *scheduler)
{
    struct custody *custody = scheduler->custody;
    custody->witness.pid = 0;
    custody->witness.is_in_use =
        !scheduler->driver->ops->is_external && job_store_any_running(scheduler->store);
    if (store_check(scheduler->store, NULL))
        witness_write(custody->file, &custody->witness, true);
}

bool custody_suspects_launch(const struct scheduler *scheduler, struct run_id run,
                             bool spool_was_emptied)
{
    const struct custody *custody = scheduler->custody;
    return !custody->was_put_back &&
           (spool_was_emptied ||
            run_store_generation(scheduler->store, run) < custody->witness.launching);
}

int64_t custody_last_job_id(const struct custody *custody)
{
    return custody->witness.last_job_id;
}

void custody_hold_doubtful_jobs(struct scheduler *scheduler)
{
    if (!scheduler->custody->was_put_back)
        return;
    g_autoptr(GArray) ids = engine_job_ids(scheduler->engine);
    for (guint i = 0; i < ids->len; i++) {
        struct job_view job;
        if (engine_view_job(scheduler->engine, g_array_index(ids, int64_t, i), &job) && !job.run)
            decide(scheduler, (struct event){EVENT_HOLD, .job_id = job.id, .held = true}, NULL);
    }
}

void custody_flush(struct scheduler *scheduler)
{
    struct custody *custody = scheduler->custody;
    custody->round_counts =
        custody->was_put_back || custody->generation != custody->witness.generation ||
        scheduler->effects->len > 0 || scheduler->next_job_id - 1 > custody->witness.last_job_id;
    if (custody->round_counts)
        settings_set_generation(scheduler->store, custody->generation + 1);
}

static bool has_launches(const struct scheduler *scheduler)
{
    for (guint i = 0; i < scheduler->effects->len; i++)
        if (g_array_index(scheduler->effects, struct effect, i).kind == EFFECT_LAUNCH)
            return true;
    return false;
}

/* A witness that cannot be written falls behind, and the next scheduler then believes less. */
void custody_committed(struct scheduler *scheduler)
{
    struct custody *custody = scheduler->custody;
    struct witness *witness = &custody->witness;
    if (!custody->round_counts)
        return;
    int64_t last_id = scheduler->next_job_id - 1;
    bool durably = last_id / IDS_PER_SYNC != witness->last_job_id / IDS_PER_SYNC;
    custody->was_put_back = false;
    if (witness->launching > custody->generation && !has_launches(scheduler))
        witness->launching = custody->generation + 2;
    witness->generation = ++custody->generation;
    witness->last_job_id = last_id;
    witness_write(custody->file, witness, durably);
}

void custody_acted(struct scheduler *scheduler)
{
    struct custody *custody = scheduler->custody;
    /* The driver holds the news of a launch that failed. */
    if (custody->witness.launching > custody->generation ||
        driver_next_due_s(scheduler->driver) != TIME_NEVER)
        return;
    custody->witness.launching = custody->generation + 1;
    witness_write(custody->file, &custody->witness, false);
}
