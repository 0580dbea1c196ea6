#include "daemon/net/calls.h"

#include "daemon/core/scheduler.h"
#include "model/error_code.h"

struct call {
    struct caller caller; /* owns its names */
    char *name;
    json_t *arguments;
    bool writes;
    struct replier replier;
    struct call_progress progress;
    struct reply reply;
};

struct calls {
    struct scheduler *scheduler;
    GQueue writers; /* that have had their turn in this round */
    GQueue readers; /* that are yet to have their first */
    GQueue going_on;
};

struct calls *calls_new(struct scheduler *scheduler)
{
    return g_memdup2(&(struct calls){scheduler}, sizeof(struct calls));
}

static void answer(struct calls *calls, struct call *call)
{
    call_progress_release(calls->scheduler, &call->progress);
    call->replier.reply(call->replier.client, &call->reply);
    reply_release(&call->reply);
    json_decref(call->arguments);
    g_free((char *)call->caller.user);
    g_free((char *)call->caller.groups);
    g_free(call->name);
    g_free(call);
}

static void answer_with(struct calls *calls, struct call *call, GError *error)
{
    reply_release(&call->reply);
    call->reply.error = error;
    answer(calls, call);
}

static void answer_or_keep(struct calls *calls, struct call *call)
{
    if (call->progress.goes_on)
        g_queue_push_tail(&calls->going_on, call);
    else
        answer(calls, call);
}

void calls_free(struct calls *calls)
{
    if (!calls)
        return;
    GQueue *queues[] = {&calls->writers, &calls->readers, &calls->going_on};
    for (size_t i = 0; i < G_N_ELEMENTS(queues); i++) {
        for (struct call *call; (call = g_queue_pop_head(queues[i]));) {
            GError *error = NULL;
            (void)failure_as(&error, CODE_SCHEDULER_GONE, NULL,
                             "the scheduler stopped before it answered; check whether the request "
                             "took effect");
            answer_with(calls, call, error);
        }
    }
    g_free(calls);
}

static void give_turn(struct calls *calls, struct call *call)
{
    call->reply =
        api_turn(calls->scheduler, &call->caller, call->name, call->arguments, &call->progress);
}

static void serve_writer(struct calls *calls, struct call *call)
{
    if (!calls->scheduler->store_error || call->progress.sees_to_failure)
        give_turn(calls, call);
    g_queue_push_tail(&calls->writers, call);
}

static void serve_reader(struct calls *calls, struct call *call)
{
    /* Outside a transaction, each query would take and drop the locks of the file. */
    store_begin(calls->scheduler->store);
    give_turn(calls, call);
    GError *unread = NULL;
    if (store_commit(calls->scheduler->store, &unread))
        answer_or_keep(calls, call);
    else
        answer_with(calls, call, unread);
}

bool calls_add(struct calls *calls, const struct caller *caller, const char *name,
               json_t *arguments, struct replier replier)
{
    struct call *call = g_new(struct call, 1);
    *call = (struct call){
        {caller->uid, caller->gid, g_strdup(caller->user), g_strdup(caller->groups)},
        g_strdup(name),
        json_incref(arguments),
        api_call_writes(name),
        replier,
    };
    if (call->writes)
        serve_writer(calls, call);
    else
        g_queue_push_tail(&calls->readers, call);
    return call->writes;
}

/* Those that have waited longest for a turn go first. */
static void resume(struct calls *calls, bool writers)
{
    int64_t deadline_us = g_get_monotonic_time() + USER_ALLOWANCE_US;
    GList *link = calls->going_on.head;
    for (guint left = calls->going_on.length; left > 0; left--) {
        GList *own = link;
        struct call *call = own->data;
        link = link->next;
        if (call->writes != writers || !call_progress_is_due(&call->progress))
            continue;
        g_queue_delete_link(&calls->going_on, own);
        (writers ? serve_writer : serve_reader)(calls, call);
        if (g_get_monotonic_time() >= deadline_us)
            return;
    }
}

void calls_resume_writers(struct calls *calls)
{
    resume(calls, true);
}

void calls_answer_writers(struct calls *calls)
{
    const GError *store_error = calls->scheduler->store_error;
    for (struct call *call; (call = g_queue_pop_head(&calls->writers));) {
        GError *error = NULL;
        if (!store_error || call->progress.sees_to_failure) {
            answer_or_keep(calls, call);
            continue;
        }
        (void)failure_as(&error, CODE_NOT_STORED, NULL,
                         "nothing was changed, as the scheduler cannot write %s",
                         store_error->message);
        answer_with(calls, call, error);
    }
}

void calls_serve_readers(struct calls *calls)
{
    int64_t deadline_us = g_get_monotonic_time() + USER_ALLOWANCE_US;
    resume(calls, false);
    for (struct call *call; (call = g_queue_pop_head(&calls->readers));) {
        serve_reader(calls, call);
        if (g_get_monotonic_time() >= deadline_us)
            return;
    }
}

bool calls_go_on(const struct calls *calls)
{
    return calls->going_on.length > 0 || calls->readers.length > 0;
}

bool calls_are_due(const struct calls *calls, bool writers)
{
    for (const GList *link = calls->going_on.head; link; link = link->next) {
        const struct call *call = link->data;
        if (call->writes == writers && call_progress_is_due(&call->progress))
            return true;
    }
    return !writers && calls->readers.length > 0;
}

bool calls_had_writers(const struct calls *calls)
{
    return calls->writers.length > 0;
}
