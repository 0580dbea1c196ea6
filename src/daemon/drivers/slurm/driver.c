#include "daemon/drivers/slurm/driver.h"

#include "daemon/drivers/slurm/client/orders.h"
#include "daemon/drivers/slurm/client/shares.h"
#include "daemon/drivers/slurm/cluster.h"
#include "daemon/drivers/slurm/jobs.h"
#include "daemon/drivers/slurm/plan.h"
#include "daemon/drivers/slurm/readings.h"
#include "daemon/drivers/slurm/remarks.h"
#include "os/background_task.h"
#include "os/log.h"

/* Nothing is started on the strength of an older look. */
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
    if (!(driver->looking = background_task_new(loop, error)) ||
        !(driver->surveying = background_task_new(loop, error)) ||
        !(driver->sweeping = background_task_new(loop, error)) ||
        !(driver->remarking = background_task_new(loop, error)) || !readings_begin(driver, error)) {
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
    background_task_free(driver->looking, slurm_look_free);
    background_task_free(driver->surveying, slurm_survey_free);
    background_task_free(driver->sweeping, slurm_sweep_free);
    background_task_free(driver->remarking, (GDestroyNotify)g_ptr_array_unref);
    slurm_look_free(driver->look);
    slurm_look_free(driver->news);
    slurm_sweep_free(driver->sweep);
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
    driver->sections_changed = driver->look != NULL;
    g_clear_pointer(&driver->look, slurm_look_free);
    driver->has_looked = false;
    g_autoptr(GArray) notes = slurm_store_notes(driver->scheduler->store);
    for (unsigned i = 0; i < notes->len; i++) {
        struct slurm_note note = g_array_index(notes, struct slurm_note, i);
        *tracked_obtain(driver, note.job_id) = (struct tracked){note};
    }
}

static void set_problem(struct slurm_driver *driver, const struct slurm_look *look)
{
    bool had_one = driver->problem != NULL;
    g_clear_pointer(&driver->problem, g_free);
    if (look->error)
        driver->problem = g_strdup_printf("Slurm does not answer: %s", look->error->message);
    else if (look->lease_error)
        driver->problem =
            g_strdup_printf("The gate cannot be kept shut: %s", look->lease_error->message);
    if (had_one != (driver->problem != NULL))
        log_line("%s", driver->problem ? driver->problem : "Slurm answers again");
    if (look->gate_was_open && !driver->problem)
        log_line("the gate stood open, and is shut again");
}

static void take_in(struct slurm_driver *driver, struct slurm_look *look)
{
    struct slurm_look *previous = driver->look;
    driver->look = look;
    struct slurm_survey *survey = background_task_take(driver->surveying);
    if (survey)
        cluster_note_survey(driver, survey);
    slurm_survey_free(survey);
    cluster_follow(driver);
    struct slurm_sweep *sweep = readings_take_sweep(driver);
    jobs_follow(driver, sweep);
    slurm_sweep_free(sweep);
    slurm_look_free(previous);
    driver->previous_look_s = driver->scheduler->now_s;
    driver->has_looked = true;
}

void slurm_driver_take_news(struct slurm_driver *driver)
{
    struct slurm_look *look =
        driver->news ? g_steal_pointer(&driver->news) : background_task_take(driver->looking);
    if (!look)
        return;
    driver->round_began_us = g_get_monotonic_time();
    driver->last_look_us = look->began_us;
    plan_take_outcomes(driver, look->orders);
    set_problem(driver, look);
    if (look->jobs)
        take_in(driver, look);
    else
        slurm_look_free(look);
}

bool slurm_driver_has_news(struct slurm_driver *driver)
{
    return background_task_is_done(driver->looking);
}

bool slurm_driver_is_in_control(const struct slurm_driver *driver)
{
    return driver->options.mode == MODE_CONTROL && driver->look && !driver->problem &&
           (driver->has_looked || g_get_monotonic_time() < driver->look->began_us + FRESH_US);
}

void slurm_driver_plan(struct slurm_driver *driver)
{
    if (driver->has_looked && driver->options.mode == MODE_CONTROL)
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
    readings_start_look(driver);
    if (!driver->has_looked)
        return;
    driver->has_looked = false;
    readings_start_others(driver);
    remarks_send(driver);
    driver->cycles++;
    driver->cycle_us = driver->look->ordering_us + driver->look->reading_us +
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
