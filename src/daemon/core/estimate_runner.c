#include "daemon/core/estimate_runner.h"

#include "os/thread_task.h"

/* From this size on, each of the two copies that estimates need gets a round of its own. */
#define LEAST_COPIED_APART 50000

void estimate_runner_go_on(struct estimate_runner *runner, struct engine *engine)
{
    if (!runner->estimation || runner->task)
        return;
    estimation_add_rough_starts(runner->estimation, engine);
    runner->task = thread_task_start(estimation_run, runner->estimation);
}

static void finish(struct estimate_runner *runner, struct engine *engine)
{
    thread_task_finish(g_steal_pointer(&runner->task));
    estimation_end(g_steal_pointer(&runner->estimation), engine);
    runner->ended_count++;
}

bool estimate_runner_collect(struct estimate_runner *runner, struct engine *engine)
{
    bool is_done = runner->task && thread_task_is_done(runner->task);
    if (is_done)
        finish(runner, engine);
    return is_done || (runner->estimation && !runner->task);
}

bool estimate_runner_await(struct estimate_runner *runner, struct engine *engine, int64_t *ticket)
{
    *ticket = *ticket ? *ticket : runner->begun_count + 1;
    if (engine_estimates_are_current(engine) ||
        (runner->ended_count >= *ticket && engine_has_estimates(engine)))
        return true;
    if (!runner->estimation) {
        runner->estimation = estimation_begin(engine);
        runner->begun_count++;
        if (engine_estimate_size(engine) < LEAST_COPIED_APART)
            estimate_runner_go_on(runner, engine);
    }
    return false;
}

void estimate_runner_discard(struct estimate_runner *runner)
{
    if (runner->task)
        finish(runner, NULL);
    g_clear_pointer(&runner->estimation, estimation_abandon);
}
