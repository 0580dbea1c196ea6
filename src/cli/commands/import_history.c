#include "base/text.h"
#include "cli/client.h"
#include "cli/output.h"
#include "cli/policy_options.h"
#include "daemon/core/site_policy.h"
#include "formats/record_json.h"
#include "model/run_sample.h"
#include "protocol/state_dir.h"
#include "replay/history.h"
#include "replay/pricing.h"
#include "replay/workload.h"
#include "store/imports.h"

#include <pwd.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

extern const struct command command_import_history;

/* A run takes about 0.15 ms to store, and the scheduler's other clients wait meanwhile. */
#define RUNS_PER_REQUEST 64
#define RUNS_PER_TRANSACTION 1000

typedef struct import {
    const char *state;
    struct store *store; /* NULL: a scheduler is running, and takes the runs */
    GHashTable *uids;
    int64_t imported;
    int64_t known;
    int64_t skipped;
} Import;

static void import_clear(struct import *import)
{
    store_close(import->store);
    g_hash_table_unref(import->uids);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Import, import_clear)

/* Opens the database itself unless a scheduler has it. Returns the policy's text. */
static char *open_books(struct import *import, GError **error)
{
    int connection = client_connect(import->state, NULL);
    if (connection >= 0) {
        close(connection);
        g_autoptr(Json) reply = client_call(import->state, "policy-in-force", NULL, error);
        return g_strdup(json_text_at(reply, "text"));
    }
    g_autofree char *state_dir = state_dir_find(import->state);
    g_autofree char *database = g_build_filename(state_dir, STATE_DATABASE, NULL);
    umask(077);
    /* The lock is held until the process ends. */
    if (state_dir_lock(state_dir, error) < 0 || !(import->store = store_open(database, error)))
        return NULL;
    return site_policy_in_force(import->store, error);
}

static int64_t uid_of(struct import *import, const char *user)
{
    void *uid = NULL;
    if (!g_hash_table_lookup_extended(import->uids, user, NULL, &uid)) {
        const struct passwd *entry = getpwnam(user);
        uid = GUINT_TO_POINTER(entry ? entry->pw_uid : (uid_t)-1);
        g_hash_table_insert(import->uids, (char *)user, uid);
    }
    return GPOINTER_TO_UINT(uid);
}

/* With the times and the terms that its file left open. */
static json_t *priced_run(struct import *import, struct pricing *pricing, struct job_record record)
{
    struct job_record held = record;
    job_record_ask_for_allocation(&held);
    struct quote quote = pricing_quote(pricing, &held);
    struct job_request *request = &record.request;
    request->account = quote.account;
    request->partition = request->partition ? request->partition : quote.partition;
    request->qos = request->qos ? request->qos : quote.qos;
    record.start_s = history_start_s(&record);
    record.end_s = record.start_s + record.runtime_s;
    record.submit_s = record.submit_s == TIME_NONE ? record.start_s : record.submit_s;
    json_t *run = record_to_json(&record);
    json_put_count(run, "uid", uid_of(import, request->user));
    json_put_figure(run, "policy_billing", quote.amounts.billing);
    json_put_figure(run, "usage_factor", quote.usage_factor);
    return run;
}

static bool has_room(const struct import *import, const json_t *runs)
{
    return json_array_size(runs) < (import->store ? RUNS_PER_TRANSACTION : RUNS_PER_REQUEST);
}

/* Returns how many were new, or -1. */
static int64_t deliver(struct import *import, json_t *runs, json_t *run_samples, GError **error)
{
    if (!import->store) {
        g_autoptr(Json) reply =
            client_call(import->state, "import-runs",
                        json_pack("{sO* sO*}", "runs", runs, "run_samples", run_samples), error);
        return reply ? json_integer_at(reply, "imported") : -1;
    }
    int64_t count = 0;
    store_begin(import->store);
    for (size_t i = 0; i < json_array_size(runs); i++)
        count +=
            import_store_run(import->store, json_array_get(runs, i), 0, &(struct usage_record){0});
    for (size_t i = 0; i < json_array_size(run_samples); i++)
        import_store_run_sample(import->store, json_array_get(run_samples, i),
                                &(struct run_sample){0});
    return store_commit(import->store, error) ? count : -1;
}

static bool has_ended(const struct job_record *record)
{
    int64_t start_s = history_start_s(record);
    return !job_record_unfinished(record) && start_s >= 0 &&
           start_s + record->runtime_s <= time(NULL);
}

static int64_t end_of(const struct workload_job *job)
{
    struct job_record record = workload_job_record(job);
    return history_start_s(&record) + record.runtime_s;
}

static int by_end(const void *a, const void *b)
{
    return (end_of(a) > end_of(b)) - (end_of(a) < end_of(b));
}

/* For each run, in order of their ends, whether it is among the last that its user finished. The
 * predictor keeps no others. Free with g_free. */
static bool *choose_run_samples(const struct workload *workload)
{
    bool *chosen = g_new0(bool, workload->records->len);
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = workload->records->len; i-- > 0;) {
        struct job_record record = workload_record(workload, i);
        unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, record.request.user));
        chosen[i] =
            count < RUN_SAMPLES_PER_USER && has_ended(&record) && !job_record_interrupted(&record);
        g_hash_table_insert(counts, (char *)record.request.user,
                            GUINT_TO_POINTER(count + chosen[i]));
    }
    return chosen;
}

static bool seed_predictor(struct import *import, struct workload *workload,
                           struct pricing *pricing, GError **error)
{
    g_array_sort(workload->records, by_end); /* stable */
    g_autofree bool *is_chosen = choose_run_samples(workload);
    for (unsigned next = 0; next < workload->records->len;) {
        g_autoptr(Json) runs = json_array();
        for (; next < workload->records->len && has_room(import, runs); next++)
            if (is_chosen[next])
                json_array_append_new(runs,
                                      priced_run(import, pricing, workload_record(workload, next)));
        if (deliver(import, NULL, runs, error) < 0)
            return false;
    }
    return true;
}

static bool import_workload(struct import *import, struct workload *workload,
                            struct pricing *pricing, GError **error)
{
    import->skipped = workload->skipped;
    for (unsigned next = 0; next < workload->records->len;) {
        g_autoptr(Json) runs = json_array();
        for (; next < workload->records->len && has_room(import, runs); next++) {
            struct job_record record = workload_record(workload, next);
            if (has_ended(&record))
                json_array_append_new(runs, priced_run(import, pricing, record));
            else
                import->skipped++;
        }
        int64_t count = deliver(import, runs, NULL, error);
        if (count < 0)
            return false;
        import->imported += count;
        import->known += (int64_t)json_array_size(runs) - count;
    }
    g_autofree char *warning = pricing_warning(pricing);
    if (warning)
        command_warn("%s", warning);
    return seed_predictor(import, workload, pricing, error);
}

static bool import_files(struct import *import, const char *policy, name_list paths,
                         const struct job_file_flags *flags, GError **error)
{
    g_autofree char *text = open_books(import, error);
    if (!text)
        return false;
    g_autoptr(PolicySource) source =
        policy ? policy_source_load(policy, NULL, error)
               : policy_source_parse(text, "the scheduler's policy", NULL, error);
    struct job_file_options options = job_file_options_from(flags);
    g_autoptr(Workload) workload =
        source ? workload_read(source, paths, &options, WORKLOAD_TO_IMPORT, error) : NULL;
    g_autoptr(Pricing) pricing = workload ? pricing_new(source, workload->zone, error) : NULL;
    return pricing && import_workload(import, workload, pricing, error);
}

static void print_totals(const struct import *import, bool as_json)
{
    g_autoptr(Json) totals =
        json_pack("{sI sI sI}", "imported", (json_int_t)import->imported, "already_known",
                  (json_int_t)import->known, "skipped", (json_int_t)import->skipped);
    if (as_json)
        print_json(totals);
    else
        print_line("Runs imported: %s. Already known: %s. Skipped, as they never ran or have not "
                   "ended: %s.",
                   number_format((double)import->imported, 0).text,
                   number_format((double)import->known, 0).text,
                   number_format((double)import->skipped, 0).text);
}

static int run(int argc, char **argv)
{
    g_autofree char *state = NULL;
    g_autofree char *policy = NULL;
    g_auto(JobFileFlags) flags = {0};
    gboolean as_json = false;
    const GOptionEntry entries[] = {
        {"policy", 0, 0, G_OPTION_ARG_FILENAME, &policy,
         "Work out usage by this policy (default: the scheduler's)", "FILE"},
        JOB_FILE_OPTIONS(&flags),
        STATE_OPTION(&state),
        JSON_OPTION(&as_json),
        {0},
    };
    g_autoptr(GError) error = NULL;
    if (!command_parse(&command_import_history, entries, &argc, &argv, &error))
        return command_report(error);
    if (argc < 2) {
        command_warn("name the job files to import; see `mete import-history --help`");
        return ERROR_USAGE;
    }
    g_auto(Import) import = {state, .uids = g_hash_table_new(g_str_hash, g_str_equal)};
    if (!import_files(&import, policy, (name_list)argv + 1, &flags, &error))
        return command_report(error);
    print_totals(&import, as_json);
    return 0;
}

const struct command command_import_history = {
    .name = "import-history",
    .help_section = FOR_OPERATORS,
    .operands = "JOBS...",
    .summary = "Seed fair-share, predictions and history with past jobs, charging nothing",
    .example = "sacct -aDP -S now-60days -o ALL | mete import-history -",
    .run = run,
};
