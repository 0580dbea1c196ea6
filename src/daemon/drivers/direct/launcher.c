#include "daemon/drivers/direct/launcher.h"

bool launcher_launch(struct launcher *launcher, const struct launch *launch, GError **error)
{
    return launcher->methods->launch(launcher, launch, error);
}

void launcher_signal(struct launcher *launcher, struct run_id id, int32_t signal, bool shell_only)
{
    launcher->methods->signal(launcher, id, signal, shell_only);
}

void launcher_stop(struct launcher *launcher, struct run_id id, int64_t grace_s)
{
    launcher->methods->stop(launcher, id, grace_s);
}

void launcher_set_limit(struct launcher *launcher, struct run_id id, int64_t limit_s)
{
    if (launcher->methods->set_limit)
        launcher->methods->set_limit(launcher, id, limit_s);
}

void launcher_suspend(struct launcher *launcher, struct run_id id, bool suspends)
{
    if (launcher->methods->suspend)
        launcher->methods->suspend(launcher, id, suspends);
}

bool launcher_look(struct launcher *launcher, struct run_id id, struct run_sight *sight)
{
    return launcher->methods->look && launcher->methods->look(launcher, id, sight);
}

void launcher_visit(struct launcher *launcher, struct run_id id, int64_t token)
{
    launcher->methods->visit(launcher, id, token);
}

enum adoption launcher_adopt(struct launcher *launcher, struct run_id id, struct run_end *end)
{
    return launcher->methods->adopt(launcher, id, end);
}

void launcher_ready(struct launcher *launcher)
{
    launcher->methods->ready(launcher);
}

void launcher_forget(struct launcher *launcher, struct run_id id)
{
    launcher->methods->forget(launcher, id);
}

void launcher_flush(struct launcher *launcher)
{
    if (launcher->methods->flush)
        launcher->methods->flush(launcher);
}

void launcher_free(struct launcher *launcher)
{
    if (launcher)
        launcher->methods->free(launcher);
}
