#include "daemon/api/turns.h"

#include "daemon/api/pages.h"
#include "daemon/core/scheduler.h"
#include "os/thread_task.h"

#define MOST_CALLS_ASIDE 4

void *turn_state(const struct request *request)
{
    return request->progress->state;
}

void turn_keep(struct request *request, void *state, GDestroyNotify free_state)
{
    struct call_progress *progress = request->progress;
    if (progress->state && progress->state != state)
        progress->free_state(progress->state);
    progress->state = state;
    progress->free_state = free_state;
}

json_t *turn_go_on(struct request *request, void *state, GDestroyNotify free_state)
{
    turn_keep(request, state, free_state);
    request->progress->goes_on = true;
    return NULL;
}

json_t *turn_wait(struct request *request)
{
    request->progress->goes_on = true;
    request->progress->idle_until_us = g_get_monotonic_time() + CALL_POLL_US;
    return NULL;
}

bool turn_has_estimates(struct request *request)
{
    struct call_progress *progress = request->progress;
    if (progress->is_in_one_go || !engine_has_waiting_jobs(request->engine))
        return true;
    bool any_will_do = json_object_get(request->arguments, "page");
    if ((any_will_do && engine_has_estimates(request->engine)) ||
        estimate_runner_await(&request->scheduler->estimate_runner, request->engine,
                              &progress->estimate_ticket)) {
        engine_keep_estimates(request->engine, true);
        return true;
    }
    progress->awaits_estimates = true;
    turn_wait(request);
    return false;
}

bool turn_has_room_aside(const struct request *request)
{
    return request->progress->is_in_one_go || request->scheduler->calls_aside < MOST_CALLS_ASIDE;
}

json_t *turn_go_aside(struct request *request, void (*work)(void *state), void *state,
                      GDestroyNotify free_state)
{
    if (request->progress->is_in_one_go) {
        work(state);
    } else {
        request->progress->aside = thread_task_start(work, state);
        request->scheduler->calls_aside++;
    }
    return turn_go_on(request, state, free_state);
}

struct answer {
    void *copy;
    json_t *(*make)(void *copy);
    char *text;
};

static void write_answer(void *state)
{
    struct answer *answer = state;
    g_autoptr(Json) result = answer->make(answer->copy);
    answer->text = result ? json_to_text(result) : NULL;
}

static void answer_free(void *state)
{
    g_free(((struct answer *)state)->text);
    g_free(state);
}

json_t *turn_answer_from_copy(struct request *request,
                              void *(*copy)(struct request *request, size_t *rows, GError **error),
                              json_t *(*make)(void *copy), GError **error)
{
    struct answer *made = turn_state(request);
    if (made) {
        request->reply_text = g_steal_pointer(&made->text);
        return NULL;
    }
    if (!turn_has_room_aside(request))
        return turn_wait(request);
    size_t rows = 0;
    struct answer answer = {copy(request, &rows, error), make};
    if (!answer.copy)
        return NULL;
    if (rows <= PAGE_ROWS || request->progress->is_in_one_go)
        return make(answer.copy);
    return turn_go_aside(request, write_answer, g_memdup2(&answer, sizeof answer), answer_free);
}
