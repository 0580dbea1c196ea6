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
    g_autofree char *new_folder = NULL;
    gboolean check = false;
    gboolean probe = false;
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
        {"probe", 0, 0, G_OPTION_ARG_NONE, &probe, "With --check: prove the gate with a real job",
         NULL},
        {"new-cluster", 0, 0, G_OPTION_ARG_FILENAME, &new_folder,
         "Write a whole Slurm configuration for the policy's nodes there", "DIR"},
        {"policy", 0, 0, G_OPTION_ARG_FILENAME, &policy,
         "The policy to compare with or to write from (default: the running scheduler's)", "FILE"},
        STATE_OPTION(&state),
        JSON_OPTION(&as_json),
        {0},
    };
    g_autoptr(GError) error = NULL;
    if (!command_parse(&command_slurm_setup, entries, &argc, &argv, &error) ||
        !require_no_operands(&command_slurm_setup, argc, argv, &error))
        return command_report(error);
    if ((check != 0) + (folder != NULL) + (new_folder != NULL) != 1 || (probe && !check) ||
        (new_folder && (conf || script))) {
        command_warn("give either --write DIR or --check [--probe], or else --new-cluster DIR");
        return ERROR_USAGE;
    }
    if (check && conf) /* as for Slurm's own commands, it says which cluster is meant */
        g_setenv("SLURM_CONF", conf, true);
    bool ok = check        ? setup_check(policy, state, probe, as_json, &error)
              : new_folder ? setup_new_cluster(new_folder, policy, state, as_json, &error)
                           : setup_write(folder, conf, script, as_json, &error);
    return ok ? 0 : command_report(error);
}

const struct command command_slurm_setup = {
    .name = "slurm-setup",
    .help_section = FOR_OPERATORS,
    .operands = "",
    .summary = "Prepare a Slurm cluster for control mode, check it, or write a new one",
    .example = "mete slurm-setup --write gate --conf /etc/slurm/slurm.conf\n"
               "mete slurm-setup --check --probe --policy policy.yaml\n"
               "mete slurm-setup --new-cluster cluster --policy policy.yaml",
    .run = run,
};
