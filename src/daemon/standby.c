#include "daemon/standby.h"

#include "daemon/core/site_policy.h"
#include "os/log.h"
#include "os/spawn.h"
#include "os/systemd.h"
#include "protocol/state_dir.h"

#include <unistd.h>

/* Waiting in the kernel would miss a lock whose file is deleted and made again. */
#define POLL_US 100000

static bool check_options(const struct scheduler_options *options, GError **error)
{
    g_autofree char *database = g_build_filename(options->state_dir, STATE_DATABASE, NULL);
    g_autoptr(Store) store = store_open_to_read(database, error);
    if (!store || !options->policy)
        return store != NULL;
    g_autofree char *cluster = site_policy_cluster(store);
    g_autofree char *origin = NULL;
    g_autofree char *text = site_policy_read(options->policy, cluster, &origin, error);
    return text != NULL;
}

static bool await_turn(const char *state_dir, GError **error)
{
    for (;;) {
        while (state_dir_is_locked(state_dir))
            g_usleep(POLL_US);
        /* A process that is killed may lose its locks a moment before its ports. */
        g_usleep(POLL_US);
        g_autoptr(GError) cause = NULL;
        if (state_dir_lock(state_dir, &cause) >= 0)
            return true;
        /* Otherwise another standby was quicker. */
        if (!state_dir_is_locked(state_dir))
            return failure(error, "%s", cause->message);
    }
}

bool standby_await_lock(const struct scheduler_options *options, GError **error)
{
    g_auto(Descriptor) mark = state_dir_mark_standby(options->state_dir, error);
    if (mark < 0)
        return false;
    /* A scheduler that is only just starting may have no database yet. */
    g_autofree char *socket = g_build_filename(options->state_dir, STATE_SOCKET, NULL);
    if (state_dir_is_locked(options->state_dir)) {
        if (access(socket, F_OK) == 0 && !check_options(options, error))
            return false;
        log_line("mete " METE_VERSION " stands by in %s as process %d", options->state_dir,
                 (int)getpid());
        systemd_tell_ready();
    }
    return await_turn(options->state_dir, error);
}
