#include "daemon/core/settings.h"

#include "daemon/core/notifier.h"
#include "daemon/core/site_policy.h"
#include "daemon/journal/journal.h"
#include "store/backend.h"
#include "store/cluster.h"
#include "store/notices.h"

#include <inttypes.h>
#include <string.h>

#define DEFAULT_LEASE_S (2 * MINUTE_S)

/* What waits or runs under one driver would mean nothing to another. */
static const struct driver_ops *choose_driver(struct store *store,
                                              const struct driver_ops *const *drivers,
                                              const struct scheduler_options *options,
                                              GError **error)
{
    g_autofree char *stored = settings_get(store, "backend");
    const char *last = stored ? stored : drivers[0]->name;
    const char *name = options->backend ? options->backend : last;
    if (strcmp(name, last) != 0 && !backend_store_switch(store, time(NULL))) {
        (void)failure(error,
                      "%s has unfinished jobs of --backend %s; start that again until they have "
                      "ended, or give --backend %s a --state of its own",
                      options->state_dir, last, name);
        return NULL;
    }
    settings_set(store, "backend", name);
    while (*drivers && strcmp((*drivers)->name, name) != 0)
        drivers++;
    if (!*drivers)
        (void)failure(error, "this version of mete has no --backend %s", name);
    return *drivers;
}

static void remember(struct store *store, const char *name, const char *given)
{
    if (given)
        settings_set(store, name, *given ? given : NULL);
}

static void remember_all(struct store *store, const struct scheduler_options *options)
{
    g_autofree char *record = options->record && *options->record
                                  ? g_canonicalize_filename(options->record, NULL)
                                  : g_strdup(options->record);
    g_autofree char *lease =
        options->lease_s ? g_strdup_printf("%" PRId64, options->lease_s) : NULL;
    remember(store, "record", record);
    remember(store, "notify", options->notify);
    remember(store, "http", options->http);
    remember(store, "proxy_user", options->proxy_user);
    remember(store, "mode", options->mode);
    remember(store, "lease_s", lease);
    /* A lease has no meaning under `closed`. */
    remember(store, "on_failure", lease ? "open" : options->on_failure);
}

static bool fails_closed(struct store *store)
{
    g_autofree char *on_failure = settings_get(store, "on_failure");
    return g_strcmp0(on_failure, "closed") == 0;
}

static int64_t lease_s(struct store *store)
{
    g_autofree char *lease = settings_get(store, "lease_s");
    if (fails_closed(store))
        return YEAR_S;
    return lease ? g_ascii_strtoll(lease, NULL, 10) : DEFAULT_LEASE_S;
}

static enum driver_mode mode_of(struct store *store)
{
    g_autofree char *name = settings_get(store, "mode");
    enum driver_mode mode = MODE_CONTROL;
    while (mode > MODE_OBSERVE && g_strcmp0(name, driver_mode_name(mode)) != 0)
        mode--;
    return mode;
}

void settings_note_lost(struct scheduler *scheduler, const char *option, const GError *cause)
{
    char *sentence =
        g_strdup_printf("%s; going on without it, until a restart with another %s or with %s ''",
                        cause->message, option, option);
    g_ptr_array_add(scheduler->lost_settings, sentence);
    g_ptr_array_add(scheduler->notices, g_strdup(sentence));
}

static bool open_journal(struct scheduler *scheduler, bool was_given, GError **error)
{
    g_autofree char *path = settings_get(scheduler->store, "record");
    g_autoptr(GError) cause = NULL;
    scheduler->journal = path ? journal_open(path, was_given ? error : &cause) : NULL;
    if (cause)
        settings_note_lost(scheduler, "--record", cause);
    return scheduler->journal || !path || !was_given;
}

/* A standby's file may have been spoilt while it waited, and nobody is there to mend it. */
static bool choose_policy(struct scheduler *scheduler, const struct scheduler_options *options,
                          GError **error)
{
    struct store *store = scheduler->store;
    g_autofree char *last = site_policy_origin(store);
    if (!options->is_standby || !options->policy || !last)
        return site_policy_choose(store, options->policy, scheduler->notices, error);
    g_autoptr(GError) cause = NULL;
    if (!site_policy_choose(store, options->policy, scheduler->notices, &cause))
        g_ptr_array_add(scheduler->notices,
                        g_strdup_printf("%s; going on with the policy in force", cause->message));
    return true;
}

static bool settle_failure(struct store *store, const struct driver_ops *ops,
                           const struct scheduler_options *options, GError **error)
{
    if (!ops->fails_closed)
        return true;
    settings_set(store, "on_failure", "closed");
    return (!options->lease_s && g_strcmp0(options->on_failure, "open") != 0) ||
           usage_failure(error, "--backend %s has no lease: nothing starts while mete is away",
                         ops->name);
}

/* The driver comes before the policy, which may leave its nodes to an external one. */
bool settings_apply(struct scheduler *scheduler, struct event_base *loop,
                    const struct driver_ops *const *drivers,
                    const struct scheduler_options *options, GError **error)
{
    struct store *store = scheduler->store;
    remember_all(store, options);
    const struct driver_ops *ops = choose_driver(store, drivers, options, error);
    if (!ops || !settle_failure(store, ops, options, error) ||
        !open_journal(scheduler, options->record != NULL, error))
        return false;
    if (!ops->is_external)
        site_policy_remember_cluster(store, NULL);
    scheduler->driver = ops->open(
        scheduler,
        &(struct driver_options){loop, options->state_dir, mode_of(store), lease_s(store)}, error);
    if (!scheduler->driver || !choose_policy(scheduler, options, error))
        return false;
    g_autofree char *notify = settings_get(store, "notify");
    scheduler->notifier = notifier_new(scheduler, loop, notify);
    if (options->notify && !*options->notify)
        notice_store_clear(store);
    return true;
}

static void put_setting(json_t *json, struct store *store, const char *name)
{
    g_autofree char *value = settings_get(store, name);
    json_put_text(json, name, value && *value ? value : NULL);
}

json_t *settings_json(const struct scheduler *scheduler, bool for_operator)
{
    struct store *store = scheduler->store;
    json_t *json = json_object();
    put_setting(json, store, "http");
    put_setting(json, store, "proxy_user");
    if (scheduler->driver->ops->is_external) {
        json_put_text(json, "on_failure", fails_closed(store) ? "closed" : "open");
        json_object_set_new(json, "lease_s",
                            json_seconds(fails_closed(store) ? TIME_NONE : lease_s(store)));
    }
    if (for_operator) {
        put_setting(json, store, "record");
        put_setting(json, store, "notify");
    }
    return json;
}
