#include "cli/serve_options.h"

#include "cli/job_client.h"
#include "daemon/state_dir.h"

#include <string.h>

static bool check_built(const char *backend, const char *mode, GError **error)
{
    if (backend && strcmp(backend, "local") != 0)
        return usage_failure(error, "--backend %s is not available; `local` is the only back end",
                             backend);
    return !mode || usage_failure(error, "--mode is for a Slurm back end, which is not built yet");
}

int serve_with_options(const struct command *command, int argc, char **argv,
                       int (*serve)(const struct scheduler_options *options))
{
    g_autofree char *state = NULL;
    g_autofree char *policy = NULL;
    g_autofree char *notify = NULL;
    g_autofree char *record = NULL;
    g_autofree char *backend = NULL;
    g_autofree char *mode = NULL;
    g_autofree char *http = NULL;
    const GOptionEntry entries[] = {
        {"policy", 0, 0, G_OPTION_ARG_FILENAME, &policy,
         "A policy file or preset (default: the last one used here, else `fair`)", "FILE"},
        {"notify", 0, 0, G_OPTION_ARG_FILENAME, &notify,
         "Run this on a job's start and end, and on a low balance; remembered, until ''",
         "COMMAND"},
        {"record", 0, 0, G_OPTION_ARG_FILENAME, &record,
         "Append every event and decision to a file, for `mete verify`", "FILE"},
        {"backend", 0, 0, G_OPTION_ARG_FILENAME, &backend, "Where jobs run", "local"},
        {"mode", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &mode, NULL, NULL},
        {"http", 0, 0, G_OPTION_ARG_FILENAME, &http,
         "Serve a read-only dashboard and /metrics; a port alone is on loopback", "ADDR:PORT"},
        STATE_OPTION(&state),
        {0},
    };
    g_autoptr(GError) error = NULL;
    if (!command_parse(command, entries, &argc, &argv, &error) ||
        !require_no_operands(command, argc, argv, &error) || !check_built(backend, mode, &error))
        return command_report(error);
    g_autofree char *state_dir = state_dir_find(state);
    return serve(&(struct scheduler_options){state_dir, policy, notify, record, http});
}
