#include "daemon/slurm/driver.h"

#include "backend/slurm/errand.h"
#include "backend/slurm/orders.h"
#include "backend/slurm/readiness.h"
#include "backend/slurm/shares.h"
#include "daemon/log.h"
#include "daemon/site_policy.h"
#include "daemon/slurm/cluster.h"
#include "daemon/slurm/jobs.h"
#include "daemon/slurm/plan.h"
#include "daemon/slurm/remarks.h"
#include "store/cluster.h"
#include "store/jobs.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define CYCLE_US G_USEC_PER_SEC
#define SURVEY_EVERY_US (INT64_C(10) * G_USEC_PER_SEC)
#define SWEEP_EVERY_US (INT64_C(60) * G_USEC_PER_SEC)
/* A run may reach the accounts this long after its end. */
#define SWEEP_OVERLAP_S (5 * MINUTE_S)
/* Nothing is started on the strength of an older look. */
#define FRESH_US (INT64_C(15) * G_USEC_PER_SEC)

static int64_t stored_instant(struct store *store, const char *name, int64_t if_absent)
{
    g_autofree char *text = settings_get(store, name);
    return text ? slurm_number(text) : if_absent;
}

static void store_instant(struct store *store, const char *name, int64_t instant_s)
{
    g_autofree char *text = g_strdup_printf("%" PRId64, instant_s);
    settings_set(store, name, text);
}

/* Takes over the driver's orders. */
static struct slurm_look *look_new(struct slurm_driver *driver)
{
    struct slurm_look look = {
        .orders = driver->orders,
        .not_before_us = driver->last_look_us + CYCLE_US,
        .lease_s = driver->options.mode == MODE_CONTROL ? driver->options.lease_s : 0,
        .traits = driver->traits,
        .shares_cache = g_hash_table_ref(driver->shares_cache)};
    driver->orders = slurm_orders_new();
    return g_memdup2(&look, sizeof look);
}

static struct slurm_sweep *sweep_new(struct slurm_driver *driver)
{
    int64_t swept_s = stored_instant(driver->scheduler->store, "slurm_swept", driver->since_s);
    struct slurm_sweep sweep = {MAX(swept_s - SWEEP_OVERLAP_S, driver->since_s - 1)};
    driver->sweep_began_us = g_get_monotonic_time();
    driver->wants_sweep = false;
    return g_memdup2(&sweep, sizeof sweep);
}

static bool check_gate(GError **error)
{
    if (geteuid() != 0)
        return failure(error, "--mode control needs root, as the gate lets nobody else through");
    g_autoptr(GPtrArray) lacks = slurm_gate_lacks(error);
    if (!lacks || lacks->len == 0)
        return lacks != NULL;
    g_ptr_array_add(lacks, NULL);
    g_autofree char *list = g_strjoinv("; ", (char **)lacks->pdata);
    return failure(error,
                   "--mode control needs a working gate, but %s. `mete slurm-setup --write DIR` "
                   "makes the files for one",
                   list);
}

static bool take_error(GError *cause, GError **error)
{
    return failure(error, "%s", cause->message);
}

/* One of each reading, in the foreground. The lease is taken before any slow call to the accounts
 * but the survey's. */
static bool first_readings(struct slurm_driver *driver, GError **error)
{
    g_clear_pointer(&driver->survey, slurm_survey_free);
    driver->survey = g_new0(struct slurm_survey, 1);
    slurm_survey_run(driver->survey);
    if (!driver->survey->closed_partitions)
        return take_error(driver->survey->error, error);
    cluster_note_survey(driver, driver->survey);
    driver->survey_began_us = driver->survey->began_us;
    if (driver->options.mode == MODE_CONTROL && !check_gate(error))
        return false;
    if (driver->traits.keeps_accounts && !driver->survey->error && !driver->sweep) {
        driver->sweep = sweep_new(driver);
        slurm_sweep_run(driver->sweep);
    }
    g_clear_pointer(&driver->news, slurm_look_free);
    driver->news = look_new(driver);
    slurm_look_run(driver->news);
    if (driver->news->error || driver->news->lease_error)
        return take_error(driver->news->error ? driver->news->error : driver->news->lease_error,
                          error);
    driver->news->gate_was_open = false;
    cluster_note_sections(driver, driver->news->sections);
    return true;
}

static bool may_pass(const GError *error)
{
    static const char *const signs[] = {"Unable to contact", "no answer", "timed out", "Zero Bytes",
                                        "Connection re"};
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (strstr(error->message, signs[i]))
            return true;
    return false;
}

static bool await_slurm(struct slurm_driver *driver, GError **error)
{
    for (bool has_said = false;; has_said = true) {
        g_autoptr(GError) cause = NULL;
        if (first_readings(driver, &cause))
            return true;
        if (!may_pass(cause))
            return take_error(cause, error);
        if (!has_said)
            log_line("waiting for Slurm: %s", cause->message);
        g_usleep(CYCLE_US);
    }
}

static void read_store(struct slurm_driver *driver)
{
    struct store *store = driver->scheduler->store;
    g_autofree char *cluster = site_policy_cluster(store);
    driver->sections = cluster ? json_loads(cluster, 0, NULL) : NULL;
    driver->sections = driver->sections ? driver->sections : json_object();
    driver->since_s = stored_instant(store, "slurm_since", time(NULL));
    driver->previous_look_s = settings_clock_s(store);
}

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
    read_store(driver);
    if (!(driver->looking = errand_new(loop, error)) ||
        !(driver->surveying = errand_new(loop, error)) ||
        !(driver->sweeping = errand_new(loop, error)) ||
        !(driver->remarking = errand_new(loop, error)) || !await_slurm(driver, error)) {
        slurm_driver_free(driver);
        return NULL;
    }
    g_autofree char *cluster = json_to_text(driver->sections);
    site_policy_remember_cluster(scheduler->store, cluster);
    store_instant(scheduler->store, "slurm_since", driver->since_s);
    driver->sections_changed = false;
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
    errand_free(driver->looking, slurm_look_free);
    errand_free(driver->surveying, slurm_survey_free);
    errand_free(driver->sweeping, slurm_sweep_free);
    errand_free(driver->remarking, (GDestroyNotify)g_ptr_array_unref);
    slurm_look_free(driver->look);
    slurm_look_free(driver->news);
    slurm_survey_free(driver->survey);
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

/* Only one that ended before the look began, or the look could bring back a job that it settles. */
static struct slurm_sweep *take_sweep(struct slurm_driver *driver)
{
    if (!driver->sweep)
        driver->sweep = errand_take(driver->sweeping);
    if (!driver->sweep || driver->sweep->ended_us > driver->look->began_us)
        return NULL;
    struct slurm_sweep *sweep = g_steal_pointer(&driver->sweep);
    driver_complain(driver, sweep->error);
    if (sweep->error) {
        slurm_sweep_free(sweep);
        return NULL;
    }
    driver->swept_us = sweep->began_us;
    store_instant(driver->scheduler->store, "slurm_swept", sweep->began_s);
    return sweep;
}

static void take_in(struct slurm_driver *driver, struct slurm_look *look)
{
    struct slurm_look *previous = driver->look;
    driver->look = look;
    struct slurm_survey *survey = errand_take(driver->surveying);
    if (survey)
        cluster_note_survey(driver, survey);
    slurm_survey_free(survey);
    cluster_follow(driver);
    struct slurm_sweep *sweep = take_sweep(driver);
    jobs_follow(driver, sweep);
    slurm_sweep_free(sweep);
    slurm_look_free(previous);
    driver->previous_look_s = driver->scheduler->now_s;
    driver->has_looked = true;
}

void slurm_driver_take_news(struct slurm_driver *driver)
{
    struct slurm_look *look =
        driver->news ? g_steal_pointer(&driver->news) : errand_take(driver->looking);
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
    return errand_is_done(driver->looking);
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

static void start_slow_readings(struct slurm_driver *driver)
{
    int64_t now_us = g_get_monotonic_time();
    if (!errand_is_busy(driver->surveying) &&
        (driver->wants_survey || now_us > driver->survey_began_us + SURVEY_EVERY_US)) {
        driver->wants_survey = false;
        driver->survey_began_us = now_us;
        errand_start(driver->surveying, slurm_survey_run, g_new0(struct slurm_survey, 1));
    }
    if (driver->traits.keeps_accounts && !errand_is_busy(driver->sweeping) && !driver->sweep &&
        (driver->wants_sweep || now_us > driver->sweep_began_us + SWEEP_EVERY_US))
        errand_start(driver->sweeping, slurm_sweep_run, sweep_new(driver));
}

void slurm_driver_act(struct slurm_driver *driver)
{
    if (!errand_is_busy(driver->looking))
        errand_start(driver->looking, slurm_look_run, look_new(driver));
    if (!driver->has_looked)
        return;
    driver->has_looked = false;
    start_slow_readings(driver);
    remarks_send(driver);
    driver->cycles++;
    driver->cycle_us = driver->look->work_us + g_get_monotonic_time() - driver->round_began_us;
}

static void forget_fingerprint(void *key G_GNUC_UNUSED, void *job, void *data G_GNUC_UNUSED)
{
    ((struct tracked *)job)->request_fingerprint = 0;
}

void slurm_driver_reconsider(struct slurm_driver *driver)
{
    g_hash_table_foreach(driver->tracked, forget_fingerprint, NULL);
}
