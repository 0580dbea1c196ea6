#include "daemon/drivers/slurm/driver.h"

#include "daemon/drivers/slurm/annotations.h"
#include "daemon/drivers/slurm/client/orders.h"
#include "daemon/drivers/slurm/client/shares.h"
#include "daemon/drivers/slurm/cluster.h"
#include "daemon/drivers/slurm/jobs.h"
#include "daemon/drivers/slurm/plan.h"
#include "daemon/drivers/slurm/readings.h"
#include "os/background_task.h"
#include "os/log.h"

/* Nothing is started on the strength of an older poll. */
#define FRESH_US (INT64_C(15) * G_USEC_PER_SEC)

struct slurm_driver *slurm_driver_new(struct event_base *loop, struct scheduler *scheduler,
                                      const struct slurm_options *options, GError **error)
{
    struct slurm_driver *driver = g_new(struct slurm_driver, 1);
    *driver = (struct slurm_driver){
        .scheduler = scheduler,
        .options = *options,
        .tracked = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, tracked_free),
        .groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .shares_cache = slurm_shares_cache_new(),
        .orders = slurm_orders_new(),
    };
    if (!(driver->queue_task = background_task_new(loop, error)) ||
        !(driver->config_task = background_task_new(loop, error)) ||
        !(driver->accounting_task = background_task_new(loop, error)) ||
        !(driver->annotation_task = background_task_new(loop, error)) ||
        !readings_begin(driver, error)) {
        slurm_driver_free(driver);
        return NULL;
    }
    if (options->mode != MODE_CONTROL)
        g_ptr_array_add(scheduler->notices,
                        g_strdup_printf("in --mode %s, Slurm still starts jobs by itself",
                                        slurm_mode_name(options->mode)));
    return driver;
}

void slurm_driver_free(struct slurm_driver *driver)
{
    if (!driver)
        return;
    background_task_free(driver->queue_task, slurm_queue_poll_free);
    background_task_free(driver->config_task, slurm_config_poll_free);
    background_task_free(driver->accounting_task, slurm_accounting_poll_free);
    background_task_free(driver->annotation_task, (GDestroyNotify)g_ptr_array_unref);
    slurm_queue_poll_free(driver->queue_poll);
    slurm_queue_poll_free(driver->news);
    slurm_accounting_poll_free(driver->accounting_poll);
    g_hash_table_unref(driver->tracked);
    g_hash_table_unref(driver->groups);
    g_hash_table_unref(driver->shares_cache);
    g_ptr_array_unref(driver->orders);
    json_decref(driver->sections);
    json_decref(driver->closed_partitions);
    g_free(driver->problem);
    g_free(driver->last_complaint);
    g_free(driver);
}

void slurm_driver_restore(struct slurm_driver *driver)
{
    if (driver->news)
        cluster_note_misfits(driver);
    g_hash_table_remove_all(driver->tracked);
    g_ptr_array_set_size(driver->orders, 0);
    driver->sections_changed = driver->queue_poll != NULL;
    g_clear_pointer(&driver->queue_poll, slurm_queue_poll_free);
    driver->has_polled = false;
    g_autoptr(GArray) notes = slurm_store_notes(driver->scheduler->store);
    for (unsigned i = 0; i < notes->len; i++) {
        struct slurm_note note = g_array_index(notes, struct slurm_note, i);
        *tracked_obtain(driver, note.job_id) = (struct tracked){note};
    }
}

static void set_problem(struct slurm_driver *driver, const struct slurm_queue_poll *queue_poll)
{
    bool had_one = driver->problem != NULL;
    g_clear_pointer(&driver->problem, g_free);
    if (queue_poll->error)
        driver->problem = g_strdup_printf("Slurm does not answer: %s", queue_poll->error->message);
    else if (queue_poll->lease_error)
        driver->problem =
            g_strdup_printf("The gate cannot be kept shut: %s", queue_poll->lease_error->message);
    if (had_one != (driver->problem != NULL))
        log_line("%s", driver->problem ? driver->problem : "Slurm answers again");
    if (queue_poll->gate_was_open && !driver->problem)
        log_line("the gate stood open, and is shut again");
}

static void take_in(struct slurm_driver *driver, struct slurm_queue_poll *queue_poll)
{
    struct slurm_queue_poll *previous = driver->queue_poll;
    driver->queue_poll = queue_poll;
    struct slurm_config_poll *config_poll = background_task_take(driver->config_task);
    if (config_poll)
        cluster_note_config_poll(driver, config_poll);
    slurm_config_poll_free(config_poll);
    cluster_follow(driver);
    struct slurm_accounting_poll *accounting_poll = readings_take_accounting_poll(driver);
    jobs_follow(driver, accounting_poll);
    slurm_accounting_poll_free(accounting_poll);
    slurm_queue_poll_free(previous);
    driver->previous_queue_poll_s = driver->scheduler->now_s;
    driver->has_polled = true;
}

void slurm_driver_take_news(struct slurm_driver *driver)
{
    struct slurm_queue_poll *queue_poll =
        driver->news ? g_steal_pointer(&driver->news) : background_task_take(driver->queue_task);
    if (!queue_poll)
        return;
    driver->round_began_us = g_get_monotonic_time();
    driver->last_queue_poll_us = queue_poll->began_us;
    plan_take_outcomes(driver, queue_poll->orders);
    set_problem(driver, queue_poll);
    if (queue_poll->jobs)
        take_in(driver, queue_poll);
    else
        slurm_queue_poll_free(queue_poll);
}

bool slurm_driver_has_news(struct slurm_driver *driver)
{
    return background_task_is_done(driver->queue_task);
}

bool slurm_driver_is_in_control(const struct slurm_driver *driver)
{
    return driver->options.mode == MODE_CONTROL && driver->queue_poll && !driver->problem &&
           (driver->has_polled || g_get_monotonic_time() < driver->queue_poll->began_us + FRESH_US);
}

void slurm_driver_plan(struct slurm_driver *driver)
{
    if (driver->has_polled && driver->options.mode == MODE_CONTROL)
        plan_orders(driver);
}

void slurm_driver_stop_run(struct slurm_driver *driver, int64_t job_id, int64_t grace_s)
{
    struct tracked *job = tracked_find(driver, job_id);
    int64_t now_s = driver->scheduler->now_s;
    if (!job)
        return;
    job->stop_by_s = job->stop_s ? MIN(job->stop_by_s, now_s + grace_s) : now_s + grace_s;
    job->stop_s = job->stop_s ? job->stop_s : now_s;
}

void slurm_driver_act(struct slurm_driver *driver)
{
    readings_start_queue_poll(driver);
    if (!driver->has_polled)
        return;
    driver->has_polled = false;
    readings_start_others(driver);
    annotations_send(driver);
    driver->cycles++;
    driver->cycle_us = driver->queue_poll->ordering_us + driver->queue_poll->reading_us +
                       g_get_monotonic_time() - driver->round_began_us;
}

static void forget_fingerprint(void *key G_GNUC_UNUSED, void *job, void *data G_GNUC_UNUSED)
{
    ((struct tracked *)job)->request_fingerprint = 0;
}

void slurm_driver_reconsider(struct slurm_driver *driver)
{
    g_hash_table_foreach(driver->tracked, forget_fingerprint, NULL);
}
