#include "daemon/drivers/direct/launcher.h"

bool backend_launch(struct backend *backend, const struct launch *launch, GError **error)
{
    return backend->methods->launch(backend, launch, error);
}

void backend_signal(struct backend *backend, struct run_id id, int32_t signal, bool shell_only)
{
    backend->methods->signal(backend, id, signal, shell_only);
}

void backend_stop(struct backend *backend, struct run_id id, int64_t grace_s)
{
    backend->methods->stop(backend, id, grace_s);
}

enum adoption backend_adopt(struct backend *backend, struct run_id id, struct run_end *end)
{
    return backend->methods->adopt(backend, id, end);
}

void backend_ready(struct backend *backend)
{
    backend->methods->ready(backend);
}

void backend_forget(struct backend *backend, struct run_id id)
{
    backend->methods->forget(backend, id);
}

void backend_free(struct backend *backend)
{
    if (backend)
        backend->methods->free(backend);
}
