#include "daemon/drivers/slurm/readings.h"

#include "daemon/core/site_policy.h"
#include "daemon/drivers/slurm/client/orders.h"
#include "daemon/drivers/slurm/client/readiness.h"
#include "daemon/drivers/slurm/cluster.h"
#include "os/background_task.h"
#include "os/log.h"
#include "store/cluster.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define CYCLE_US G_USEC_PER_SEC
#define SHORTEST_CYCLE_US (CYCLE_US / 3)
/* Faster cycles leave the controller alone for all but one part in so many of the time. */
#define TIME_SHARE 4
#define SURVEY_EVERY_US (INT64_C(10) * G_USEC_PER_SEC)
#define SWEEP_EVERY_US (INT64_C(60) * G_USEC_PER_SEC)
/* A run may reach the accounts this long after its end. */
#define SWEEP_OVERLAP_S (5 * MINUTE_S)
/* After a long absence there may be much to read, but the gate must not wait for that. */
#define FIRST_SWEEP_MS 10000
#define SWEEP_MS 600000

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

/* Nodes stand idle from a job's end until it is seen, which matters while others wait. */
static int64_t cycle_length_us(const struct slurm_driver *driver)
{
    if (!driver->look || !slurm_driver_is_in_control(driver) ||
        !engine_has_waiting_jobs(driver->scheduler->engine))
        return CYCLE_US;
    return CLAMP(TIME_SHARE * driver->look->reading_us, SHORTEST_CYCLE_US, CYCLE_US);
}

/* Takes over the driver's orders. */
static struct slurm_look *look_new(struct slurm_driver *driver)
{
    struct slurm_look look = {
        .orders = driver->orders,
        .not_before_us = driver->last_look_us + cycle_length_us(driver),
        .lease_s = driver->options.mode == MODE_CONTROL ? driver->options.lease_s : 0,
        .traits = driver->traits,
        .shares_cache = g_hash_table_ref(driver->shares_cache)};
    driver->orders = slurm_orders_new();
    return g_memdup2(&look, sizeof look);
}

static struct slurm_sweep *sweep_new(struct slurm_driver *driver, int timeout_ms)
{
    int64_t swept_s = stored_instant(driver->scheduler->store, "slurm_swept", driver->since_s);
    struct slurm_sweep sweep = {MAX(swept_s - SWEEP_OVERLAP_S, driver->since_s - 1), timeout_ms};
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

static bool first_survey(struct slurm_driver *driver, GError **error)
{
    struct slurm_survey *survey = g_new0(struct slurm_survey, 1);
    slurm_survey_run(survey);
    bool has_answered = survey->closed_partitions || take_error(survey->error, error);
    cluster_note_survey(driver, survey);
    driver->survey_began_us = survey->began_us;
    slurm_survey_free(survey);
    return has_answered;
}

static bool first_readings(struct slurm_driver *driver, GError **error)
{
    if (!first_survey(driver, error))
        return false;
    if (driver->options.mode == MODE_CONTROL && !check_gate(error))
        return false;
    if (driver->traits.keeps_accounts && driver->surveyed_us && !driver->sweep) {
        driver->sweep = sweep_new(driver, FIRST_SWEEP_MS);
        slurm_sweep_run(driver->sweep);
        driver->wants_sweep = driver->sweep->error != NULL;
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

bool readings_begin(struct slurm_driver *driver, GError **error)
{
    read_store(driver);
    if (!await_slurm(driver, error))
        return false;
    g_autofree char *cluster = json_to_text(driver->sections);
    site_policy_remember_cluster(driver->scheduler->store, cluster);
    store_instant(driver->scheduler->store, "slurm_since", driver->since_s);
    driver->sections_changed = false;
    return true;
}

void readings_start_look(struct slurm_driver *driver)
{
    if (!background_task_is_busy(driver->looking))
        background_task_start(driver->looking, slurm_look_run, look_new(driver));
}

void readings_start_others(struct slurm_driver *driver)
{
    int64_t now_us = g_get_monotonic_time();
    if (!background_task_is_busy(driver->surveying) &&
        (driver->wants_survey || now_us > driver->survey_began_us + SURVEY_EVERY_US)) {
        driver->wants_survey = false;
        driver->survey_began_us = now_us;
        background_task_start(driver->surveying, slurm_survey_run, g_new0(struct slurm_survey, 1));
    }
    if (driver->traits.keeps_accounts && !background_task_is_busy(driver->sweeping) &&
        !driver->sweep && (driver->wants_sweep || now_us > driver->sweep_began_us + SWEEP_EVERY_US))
        background_task_start(driver->sweeping, slurm_sweep_run, sweep_new(driver, SWEEP_MS));
}

/* Only one that ended before the look began, or the look could bring back a job that it settles. */
struct slurm_sweep *readings_take_sweep(struct slurm_driver *driver)
{
    if (!driver->sweep)
        driver->sweep = background_task_take(driver->sweeping);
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
