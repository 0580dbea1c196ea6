#include "cli/node_change.h"

#include "cli/client.h"
#include "cli/job_client.h"
#include "cli/scontrol_handover.h"

#include <string.h>

int node_change_command(const struct command *command, int argc, char **argv, bool drained)
{
    g_autofree char *state = NULL;
    g_autofree char *reason = NULL;
    const GOptionEntry entries[] = {
        STATE_OPTION(&state),
        {drained ? "reason" : NULL, 0, 0, G_OPTION_ARG_FILENAME, &reason, "Shown by `mete nodes`",
         "TEXT"},
        {0},
    };
    g_autoptr(GError) error = NULL;
    if (!command_parse(command, entries, &argc, &argv, &error))
        return command_report(error);
    if (argc < 2) {
        command_warn("name at least one node; `mete nodes` lists them");
        return ERROR_USAGE;
    }
    g_autofree char *nodes = g_strjoinv(",", argv + 1);
    scontrol_drain_if_on_slurm(state, nodes, drained, reason);
    json_t *arguments = json_pack("{so sb so}", "nodes", json_text(nodes), "drained", drained,
                                  "reason", json_text(reason));
    g_autoptr(Json) reply = client_call(state, "drain", arguments, &error);
    /* A node's name may be a number, and goes first. */
    bool names_jobs =
        !drained && g_ascii_isdigit(*nodes) && !nodes[strspn(nodes, "0123456789_[],-")];
    if (!reply && names_jobs)
        return jobs_change(state, command->name, (const char *const *)argv + 1, json_object());
    return reply ? 0 : command_report(error);
}
