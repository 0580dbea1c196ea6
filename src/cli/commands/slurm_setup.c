#include "cli/job_client.h"
#include "cli/output.h"
#include "cli/slurm_setup/parts.h"

extern const struct command command_slurm_setup;

static int run(int argc, char **argv)
{
    g_autofree char *folder = NULL;
    g_autofree char *conf = NULL;
    g_autofree char *script = NULL;
    g_autofree char *policy = NULL;
    g_autofree char *state = NULL;
    gboolean check = false;
    gboolean as_json = false;
    const GOptionEntry entries[] = {
        {"write", 0, 0, G_OPTION_ARG_FILENAME, &folder,
         "Write slurm.conf.add and job_submit.lua there", "DIR"},
        {"conf", 0, 0, G_OPTION_ARG_FILENAME, &conf,
         "Keep this slurm.conf's own settings and Lua script in them", "FILE"},
        {"lua", 0, 0, G_OPTION_ARG_FILENAME, &script,
         "The site's Lua script (default: the one beside slurm.conf)", "FILE"},
        {"check", 0, 0, G_OPTION_ARG_NONE, &check,
         "Say what the running cluster lacks, and where its limits are tighter", NULL},
        {"policy", 0, 0, G_OPTION_ARG_FILENAME, &policy,
         "The policy to compare them with (default: the running scheduler's)", "FILE"},
        STATE_OPTION(&state),
        JSON_OPTION(&as_json),
        {0},
    };
    g_autoptr(GError) error = NULL;
    if (!command_parse(&command_slurm_setup, entries, &argc, &argv, &error) ||
        !require_no_operands(&command_slurm_setup, argc, argv, &error))
        return command_report(error);
    if (check == (folder != NULL)) {
        command_warn("give either --write DIR or --check");
        return ERROR_USAGE;
    }
    if (check && conf) /* as for Slurm's own commands, it says which cluster is meant */
        g_setenv("SLURM_CONF", conf, true);
    bool ok = check ? setup_check(policy, state, as_json, &error)
                    : setup_write(folder, conf, script, as_json, &error);
    return ok ? 0 : command_report(error);
}

const struct command command_slurm_setup = {
    .name = "slurm-setup",
    .help_section = FOR_OPERATORS,
    .operands = "",
    .summary = "Prepare a Slurm cluster for control mode, or check it",
    .example = "mete slurm-setup --write gate --conf /etc/slurm/slurm.conf\n"
               "mete slurm-setup --check --policy policy.yaml",
    .run = run,
};
