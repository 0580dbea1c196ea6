#include "daemon/core/estimate_runner.h"

#include "os/thread_task.h"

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
    return is_done;
}

bool estimate_runner_await(struct estimate_runner *runner, struct engine *engine, int64_t *ticket)
{
    *ticket = *ticket ? *ticket : runner->begun_count + 1;
    if (engine_estimates_are_current(engine) ||
        (runner->ended_count >= *ticket && engine_has_estimates(engine)))
        return true;
    if (!runner->task) {
        runner->estimation = estimation_begin(engine);
        estimation_add_rough_starts(runner->estimation, engine);
        runner->task = thread_task_start(estimation_run, runner->estimation);
        runner->begun_count++;
    }
    return false;
}

void estimate_runner_discard(struct estimate_runner *runner)
{
    if (runner->task)
        finish(runner, NULL);
}
