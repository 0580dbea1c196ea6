#include "cli/serve_options.h"

#include "base/text.h"
#include "cli/job_client.h"
#include "daemon/serve.h"
#include "protocol/state_dir.h"
#include "protocol/web_address.h"

#define SHORTEST_LEASE_S 10

static bool check_choice(const char *option, const char *value, const char *choices, GError **error)
{
    return !value || text_list_has(choices, value) ||
           usage_failure(error, "--%s: `%s` is not one of %s", option, value, choices);
}

/* `a,b`, with this separator. Free with g_free. */
static char *driver_names(bool only_external, const char *separator)
{
    GString *names = g_string_new("");
    for (const struct driver_ops *const *ops = serve_drivers; *ops; ops++)
        if ((*ops)->is_external || !only_external)
            g_string_append_printf(names, "%s%s", names->len ? separator : "", (*ops)->name);
    return g_string_free(names, false);
}

static bool check_backend(const char *state_dir, const char *backend, bool has_external_options,
                          GError **error)
{
    g_autofree char *all = driver_names(false, ",");
    g_autofree char *external = driver_names(true, ",");
    g_autofree char *slurm_conf = state_dir_slurm_conf(state_dir);
    bool is_external = backend ? text_list_has(external, backend) : slurm_conf != NULL;
    return check_choice("backend", backend, all, error) &&
           (!has_external_options || is_external ||
            usage_failure(error, "--mode, --on-failure and --lease go with --backend %s",
                          external));
}

static bool read_external_options(const char *lease, struct scheduler_options *options,
                                  GError **error)
{
    if (!check_choice("mode", options->mode, "observe,advise,control", error) ||
        !check_choice("on-failure", options->on_failure, "open,closed", error))
        return false;
    if (lease && (!duration_parse(lease, 0, &options->lease_s, NULL) ||
                  options->lease_s < SHORTEST_LEASE_S || options->lease_s > DAY_S))
        return usage_failure(error, "--lease: `%s` is not a time from 10s to 1d", lease);
    return !lease || g_strcmp0(options->on_failure, "closed") != 0 ||
           usage_failure(error, "--lease has no meaning with --on-failure closed");
}

static bool check_proxy_user(const char *user, const char *http, GError **error)
{
    if (!user || !*user)
        return true;
    if (!user_ids(user, &(uid_t){0}, &(gid_t){0}))
        return usage_failure(error, "--proxy-user: there is no user `%s`", user);
    return web_socket_path(http) ||
           usage_failure(error,
                         "--proxy-user goes with a Unix socket, as in --http /run/mete.sock; "
                         "on a port, anybody could pose as the proxy");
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
    g_autofree char *on_failure = NULL;
    g_autofree char *lease = NULL;
    g_autofree char *http = NULL;
    g_autofree char *proxy_user = NULL;
    gboolean trusts_clock = false;
    gboolean takes_over = false;
    gboolean is_standby = false;
    g_autofree char *backends = driver_names(false, "|");
    const GOptionEntry entries[] = {
        {"policy", 0, 0, G_OPTION_ARG_FILENAME, &policy,
         "A policy file or preset (default: the last one used here, else `fair`)", "FILE"},
        {"notify", 0, 0, G_OPTION_ARG_FILENAME, &notify,
         "Run this on a job's start and end, and on a low balance; remembered, until ''",
         "COMMAND"},
        {"record", 0, 0, G_OPTION_ARG_FILENAME, &record,
         "Append every event and decision to a file, for `mete verify`; remembered, until ''",
         "FILE"},
        {"backend", 0, 0, G_OPTION_ARG_FILENAME, &backend,
         "Where jobs run (default: as last time here, else local)", backends},
        {"mode", 0, 0, G_OPTION_ARG_FILENAME, &mode,
         "On a cluster: observe (at first), advise (Slurm only) or control; remembered", "MODE"},
        {"on-failure", 0, 0, G_OPTION_ARG_FILENAME, &on_failure,
         "Whether Slurm schedules by itself while mete is away (at first: open); remembered",
         "open|closed"},
        {"lease", 0, 0, G_OPTION_ARG_FILENAME, &lease,
         "How long it waits before that (at first: 2m); remembered", "TIME"},
        {"http", 0, 0, G_OPTION_ARG_FILENAME, &http,
         "Serve the dashboard, the portal and /metrics; a port alone is on loopback; remembered, "
         "until ''",
         "ADDR:PORT|/SOCKET"},
        {"proxy-user", 0, 0, G_OPTION_ARG_FILENAME, &proxy_user,
         "Believe this user, on the socket of --http, about who visits; remembered, until ''",
         "USER"},
        {"standby", 0, 0, G_OPTION_ARG_NONE, &is_standby,
         "Wait while another scheduler runs here, and take over when it stops or dies", NULL},
        {"trust-clock", 0, 0, G_OPTION_ARG_NONE, &trusts_clock,
         "Follow a clock that has jumped, at once; credit may lapse", NULL},
        {"take-over", 0, 0, G_OPTION_ARG_NONE, &takes_over,
         "Use a state directory of another host, on which nothing runs any more", NULL},
        STATE_OPTION(&state),
        {0},
    };
    g_autoptr(GError) error = NULL;
    if (!command_parse(command, entries, &argc, &argv, &error) ||
        !require_no_operands(command, argc, argv, &error))
        return command_report(error);
    g_autofree char *state_dir = state_dir_find(state);
    struct scheduler_options options = {state_dir,
                                        policy,
                                        notify,
                                        record,
                                        http,
                                        backend,
                                        mode,
                                        on_failure,
                                        .proxy_user = proxy_user,
                                        .trusts_clock = trusts_clock,
                                        .is_standby = is_standby,
                                        .takes_over = takes_over};
    if (!check_backend(state_dir, backend, mode || on_failure || lease, &error) ||
        !check_proxy_user(proxy_user, http, &error) ||
        !read_external_options(lease, &options, &error))
        return command_report(error);
    return serve(&options);
}
