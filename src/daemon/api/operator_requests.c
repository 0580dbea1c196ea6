/* `reload`, `drain`, `stop` and `health`. */
#include "daemon/api/handlers.h"
#include "daemon/api/rebuilding.h"
#include "daemon/api/turns.h"
#include "daemon/core/decisions.h"
#include "daemon/core/health.h"
#include "daemon/core/notifier.h"
#include "daemon/core/settings.h"
#include "daemon/core/site_policy.h"
#include "daemon/journal/journal.h"
#include "os/log.h"
#include "protocol/state_dir.h"
#include "store/cluster.h"
#include "store/notices.h"

#include <string.h>

#define REASON_MAX_BYTES 1024

static void add_labels(struct engine *engine, json_t *jobs)
{
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        json_t *json = json_array_get(jobs, i);
        struct job_view job;
        if (engine_view_terms(engine, json_integer_at(json, "id"), &job))
            json_put_text(
                json, "label",
                job_id_format(job.id, job.request.array_id, job.request.array_index).text);
    }
}

/* A policy with thousands of accounts takes long to read. */
struct reading {
    char *text;
    char *cluster;
    char *whole; /* the text over the cluster's */
    struct policy *policy;
    GError *error;
    struct handover *handover;
};

static void reading_free(void *state)
{
    struct reading *reading = state;
    handover_free(reading->handover);
    g_free(reading->text);
    g_free(reading->cluster);
    g_free(reading->whole);
    policy_unref(reading->policy);
    g_clear_error(&reading->error);
    g_free(reading);
}

static void read_policy(void *state)
{
    struct reading *reading = state;
    reading->whole = site_policy_over_cluster(reading->text, reading->cluster, &reading->error);
    if (reading->whole)
        reading->policy = site_policy_from_text(reading->whole, &reading->error);
}

static json_t *put_in_force(struct request *request, const struct reading *reading,
                            const char *origin, GError **error)
{
    g_autoptr(Json) inadmissible = json_array();
    journal_set_policy_text(request->scheduler->journal, reading->whole);
    if (!decide_noting_inadmissible(
            request->scheduler,
            (struct event){EVENT_POLICY, .policy = reading->policy, .handover = reading->handover},
            inadmissible, error))
        return NULL;
    site_policy_remember(request->store, origin, reading->text);
    driver_policy_changed(request->scheduler->driver);
    log_line("%s reloaded the policy from %s", request->caller->user, origin);
    add_labels(request->engine, inadmissible);
    return json_pack("{ss sO}", "policy", origin, "stranded", inadmissible);
}

/* {origin, text}. The client reads the file, so an operator learns nothing with root's rights. */
static json_t *reload(struct request *request, GError **error)
{
    const char *origin = json_text_at(request->arguments, "origin");
    const char *text = json_text_at(request->arguments, "text");
    if (!origin || !text) {
        (void)failure(error, "a reload needs the policy's `origin` and `text`");
        return NULL;
    }
    g_autofree char *cluster = site_policy_cluster(request->store);
    struct reading *done = turn_state(request);
    if (!done || g_strcmp0(cluster, done->cluster) != 0) {
        struct reading reading = {g_strdup(text), g_steal_pointer(&cluster)};
        return turn_go_aside(request, read_policy, g_memdup2(&reading, sizeof reading),
                             reading_free);
    }
    if (done->policy &&
        !rebuilding_is_ready(request, (struct event){EVENT_POLICY, .policy = done->policy},
                             &done->handover))
        return turn_go_on(request, done, reading_free);
    if (done->policy) {
        g_autofree char *notice = request->scheduler->driver->ops->is_external
                                      ? NULL
                                      : site_policy_local_notice(done->policy);
        json_t *reply = put_in_force(request, done, origin, error);
        if (reply && notice)
            json_put_text(reply, "warning", notice);
        return reply;
    }
    g_propagate_error(error, g_steal_pointer(&done->error));
    return NULL;
}

/* {nodes, drained, reason}: a host list, which is checked whole before anything changes. */
static json_t *drain(struct request *request, GError **error)
{
    const char *list = json_text_at(request->arguments, "nodes");
    const char *reason = json_text_at(request->arguments, "reason");
    bool drained = json_flag_at(request->arguments, "drained");
    if (reason && strlen(reason) > REASON_MAX_BYTES) {
        (void)usage_failure(error, "the reason is longer than %d bytes", REASON_MAX_BYTES);
        return NULL;
    }
    g_autofree struct bitset *nodes = policy_node_set(request->policy, list, error);
    if (!nodes)
        return NULL;
    bitset_foreach (index, nodes) {
        const char *name = request->policy->nodes[index].name;
        if (!request_apply(request, (struct event){EVENT_NODE, .name = name, .drained = drained},
                           error))
            return NULL;
        cluster_store_set_drained(request->store, name, drained, reason);
    }
    log_line("%s %s %s", request->caller->user, drained ? "drained" : "resumed",
             list ? list : "all nodes");
    return json_object();
}

/* It writes nothing, so that a scheduler with a full disk can be stopped too. */
static json_t *stop(struct request *request, GError **error G_GNUC_UNUSED)
{
    request->scheduler->is_stopping = true;
    return json_pack("{sb}", "has_standby", state_dir_has_standby(request->scheduler->state_dir));
}

static json_t *health(struct request *request, GError **error G_GNUC_UNUSED)
{
    json_t *json = settings_json(request->scheduler, request->by_operator);
    json_object_set_new(json, "has_standby",
                        json_boolean(state_dir_has_standby(request->scheduler->state_dir)));
    json_put_count(json, "notices_waiting", notice_store_count(request->store));
    json_put_text(json, "notify_failure", notifier_failure(request->scheduler->notifier));
    json_object_set_new(json, "problems", health_problems(request->scheduler));
    return json;
}

const struct request_type operator_requests[] = {
    {"reload", reload, REQUEST_WRITES | REQUEST_FOR_OPERATORS},
    {"drain", drain, REQUEST_WRITES | REQUEST_FOR_OPERATORS},
    {"stop", stop, REQUEST_FOR_OPERATORS},
    {"health", health},
    {0},
};
