#include "store/schema.h"

#include "store/crontabs.h"
#include "store/external.h"
#include "store/history.h"
#include "store/intakes.h"
#include "store/job_memories.h"
#include "store/jobs.h"
#include "store/ledger.h"
#include "store/notices.h"
#include "store/scripts.h"
#include "store/start_samples.h"
#include "store/steps.h"

/* Times are Unix seconds, states their names, and charges millionths of a service unit. */
static void create_tables(struct store *store)
{
    store_script(store, "CREATE TABLE settings (name TEXT PRIMARY KEY, value) WITHOUT ROWID;"
                        "CREATE TABLE clock (now_s INTEGER, commits INTEGER);"
                        "INSERT INTO clock VALUES (0, 0);"
                        "CREATE TABLE drained_nodes (name TEXT PRIMARY KEY, reason TEXT);"
                        "CREATE TABLE reservations (name TEXT PRIMARY KEY, definition TEXT);"
                        "CREATE TABLE idle_meters (reservation TEXT PRIMARY KEY,"
                        "  read_s INTEGER, idle_cpu_s REAL);"
                        "CREATE TABLE usage (account TEXT, user TEXT,"
                        "  from_s INTEGER, until_s INTEGER, rate REAL);"
                        "CREATE TABLE cap_changes (rule TEXT, measure TEXT, time_s INTEGER,"
                        "  value REAL, goal REAL);"
                        "CREATE INDEX cap_changes_by_rule ON cap_changes (rule, measure)");
    /* A lone job has its submission's id. So has an array, whose tasks take the ids that follow.
     * `contents` has the fields that may be large, and `outline` the rest. */
    store_script(store, "CREATE TABLE submissions (id INTEGER PRIMARY KEY, task_count INTEGER,"
                        "  task_min INTEGER, task_max INTEGER, task_step INTEGER,"
                        "  outline TEXT NOT NULL, contents TEXT NOT NULL)");
    /* `updates` holds the fields in which a job has come to differ from its submission. From
     * `account` to `billing` it has what the engine last said of it. */
    store_script(store, "CREATE TABLE jobs (id INTEGER PRIMARY KEY, submission_id INTEGER NOT NULL,"
                        "  task INTEGER NOT NULL, uid INTEGER NOT NULL, gid INTEGER NOT NULL,"
                        "  user TEXT NOT NULL, name TEXT, tag TEXT, request TEXT NOT NULL,"
                        "  updates TEXT,"
                        "  account TEXT, partition TEXT, qos TEXT, time_limit_s INTEGER,"
                        "  cpus INTEGER, memory_mib INTEGER, gpus INTEGER, nodes INTEGER,"
                        "  billing REAL, state TEXT NOT NULL, reason TEXT, detail TEXT,"
                        "  submit_s INTEGER NOT NULL, eligible_s INTEGER, end_s INTEGER,"
                        "  hold INTEGER NOT NULL, run_count INTEGER NOT NULL DEFAULT 0,"
                        "  stop_as TEXT);"
                        "CREATE INDEX unfinished_jobs ON jobs (id) WHERE end_s IS NULL;"
                        "CREATE INDEX array_tasks ON jobs (submission_id, task) WHERE task >= 0");
    /* A run that is under way has no end_s. `payment` is none, prepaid or postpaid. */
    store_script(store, "CREATE TABLE runs (job_id INTEGER NOT NULL, number INTEGER NOT NULL,"
                        "  start_s INTEGER NOT NULL, time_limit_s INTEGER NOT NULL,"
                        "  account TEXT, partition TEXT, qos TEXT, shown_qos TEXT,"
                        "  cpus INTEGER, memory_mib INTEGER, gpus INTEGER, nodes INTEGER,"
                        "  billing REAL, usage_factor REAL, charge_factor REAL,"
                        "  payment TEXT NOT NULL, payer TEXT, placement TEXT, node_list TEXT,"
                        "  end_s INTEGER, state TEXT, charge INTEGER, money REAL,"
                        "  exit_code INTEGER, signal INTEGER, peak_memory_kib INTEGER,"
                        "  cpu_time_s REAL, detail TEXT, step_count INTEGER NOT NULL DEFAULT 0,"
                        "  PRIMARY KEY (job_id, number)) WITHOUT ROWID");
    ledger_create_tables(store);
}

static void add_prediction(struct store *store)
{
    store_script(store, "CREATE TABLE lessons (user TEXT, name_family INTEGER, cpus INTEGER,"
                        "  gpus INTEGER, state TEXT, limit_s INTEGER, wait_s INTEGER,"
                        "  run_s INTEGER, end_s INTEGER);"
                        "ALTER TABLE runs ADD COLUMN predicted_s INTEGER NOT NULL DEFAULT 0");
}

static void add_resources(struct store *store)
{
    store_script(store, "ALTER TABLE jobs ADD COLUMN gres TEXT");
}

/* Before this, a sum of usage looked like a run of one second. */
static void add_engine_memory(struct store *store)
{
    job_memory_store_create_table(store);
    store_script(store, "ALTER TABLE lessons ADD COLUMN work_cpu_s REAL NOT NULL DEFAULT 0;"
                        "ALTER TABLE lessons ADD COLUMN surprise REAL NOT NULL DEFAULT 0");
    store_script(store, "ALTER TABLE usage ADD COLUMN is_sum INTEGER NOT NULL DEFAULT 0;"
                        "UPDATE usage SET is_sum = 1 WHERE until_s - from_s = 1;"
                        "ALTER TABLE runs ADD COLUMN near_miss INTEGER NOT NULL DEFAULT 0;"
                        "CREATE INDEX near_misses ON runs (job_id) WHERE near_miss");
}

/* `imported` is JSON, with what a job file said of a run that has no column here. */
static void add_imported_measures(struct store *store)
{
    store_script(store, "ALTER TABLE runs ADD COLUMN imported TEXT;"
                        "CREATE INDEX lessons_by_user ON lessons (user, end_s)");
}

static void add_custody(struct store *store)
{
    store_script(store, "ALTER TABLE clock ADD COLUMN boot_id TEXT;"
                        "ALTER TABLE clock ADD COLUMN uptime_us INTEGER;"
                        "ALTER TABLE clock ADD COLUMN generation INTEGER NOT NULL DEFAULT 0;"
                        "ALTER TABLE runs ADD COLUMN generation INTEGER NOT NULL DEFAULT 0");
}

static void add_suspension(struct store *store)
{
    store_script(store, "ALTER TABLE runs ADD COLUMN suspended_s INTEGER NOT NULL DEFAULT 0;"
                        "ALTER TABLE runs ADD COLUMN suspended_at_s INTEGER");
}

static void upgrade_to_4(struct store *store)
{
    add_resources(store);
    add_engine_memory(store);
    history_create_indexes(store);
    ledger_create_subtotals(store);
    intake_store_create_table(store);
    job_store_index_ended_tasks(store);
    add_imported_measures(store);
    add_custody(store);
    notice_store_create_table(store);
    script_store_create_tables(store);
    start_sample_store_create_table(store);
    step_store_create_table(store);
    add_suspension(store);
    crontab_store_create_tables(store);
}

static void add_scouts(struct store *store)
{
    store_script(store, "ALTER TABLE runs ADD COLUMN predicted_length REAL NOT NULL DEFAULT 0;"
                        "ALTER TABLE runs ADD COLUMN is_scout INTEGER NOT NULL DEFAULT 0;"
                        "ALTER TABLE lessons ADD COLUMN was_scout INTEGER NOT NULL DEFAULT 0");
}

static void add_asked_settings(struct store *store)
{
    store_script(store, "ALTER TABLE slurm_notes ADD COLUMN asked_settings TEXT");
}

/* Step N takes a database from version N to N + 1. A released step never changes. */
static void (*const steps[])(struct store *) = {
    create_tables, add_prediction, external_store_create_tables,
    upgrade_to_4,  add_scouts,     add_asked_settings};

#define SCHEMA_VERSION ((int64_t)G_N_ELEMENTS(steps))

static int64_t stored_version(struct store *store)
{
    return rows_take_integer(store_query(store, "PRAGMA user_version"));
}

bool schema_is_supported(struct store *store, const char *path, GError **error)
{
    int64_t version = stored_version(store);
    if (version < 0 || version > SCHEMA_VERSION)
        return failure(error,
                       "%s has schema version %" G_GINT64_FORMAT ", from a newer mete; this one "
                       "reads up to version %" G_GINT64_FORMAT
                       ". Upgrade mete, or restore a backup",
                       path, version, SCHEMA_VERSION);
    return store_check(store, error);
}

bool schema_is_current(struct store *store)
{
    return stored_version(store) == SCHEMA_VERSION;
}

void schema_upgrade(struct store *store)
{
    for (int64_t version = stored_version(store); version < SCHEMA_VERSION; version++) {
        g_autofree char *mark =
            g_strdup_printf("PRAGMA user_version = %" G_GINT64_FORMAT, version + 1);
        steps[version](store);
        store_script(store, mark);
    }
}
