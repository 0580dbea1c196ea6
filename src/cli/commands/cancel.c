#include "cli/job_client.h"
#include "formats/submit_values.h"

extern const struct command command_cancel;

static int run(int argc, char **argv)
{
    g_autofree char *state = NULL;
    g_autofree char *signal_name = NULL;
    gboolean shell_only = false;
    const GOptionEntry entries[] = {
        {"signal", 's', 0, G_OPTION_ARG_FILENAME, &signal_name,
         "Only send this signal to the jobs' processes", "SIGNAL"},
        {"batch", 'b', 0, G_OPTION_ARG_NONE, &shell_only, "Send it to the batch shell alone", NULL},
        STATE_OPTION(&state),
        {0},
    };
    g_autoptr(GError) error = NULL;
    if (!command_parse(&command_cancel, entries, &argc, &argv, &error) ||
        !require_ids(&command_cancel, argc, &error))
        return command_report(error);
    const char *const *ids = (const char *const *)argv + 1;
    if (!signal_name && !shell_only)
        return jobs_change(state, "cancel", ids, json_object());

    int32_t signal = 0;
    if (!signal_name || !signal_parse(signal_name, &signal, &error)) {
        command_warn("--signal: %s", error ? error->message : "--batch needs it");
        return ERROR_USAGE;
    }
    return jobs_change(state, "signal", ids,
                       json_pack("{si sb}", "signal", signal, "shell_only", shell_only));
}

const struct command command_cancel = {
    .name = "cancel",
    .help_section = FOR_USERS,
    .operands = "ID...",
    .summary = "Cancel jobs, or send them a signal",
    .example = "mete cancel 15 16_3 '20_[1-5]'\nmete cancel --signal USR1 15",
    .run = run,
};
