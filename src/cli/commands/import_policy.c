#include "cli/command.h"
#include "cli/output.h"
#include "formats/slurm/import.h"

#include <stdio.h>

#define OMISSIONS_SHOWN 30

extern const struct command command_import_policy;

static json_t *describe(const struct slurm_import *import)
{
    json_t *omissions = json_array();
    for (guint i = 0; i < import->omissions->len; i++) {
        const struct slurm_omission *omission = import->omissions->pdata[i];
        json_array_append_new(
            omissions,
            json_pack("{so ss so so si ss}", "setting", json_text(omission->setting), "kind",
                      omission->kind, "names", json_text_array(omission->owners), "file",
                      json_text(omission->file), "line", omission->line, "why", omission->why));
    }
    return json_pack("{so so so}", "policy", json_text(import->text), "not_carried_over", omissions,
                     "left_to_slurm", json_text_array(import->other_keys));
}

static void warn_of_omissions(const GPtrArray *omissions)
{
    for (guint i = 0; i < MIN(omissions->len, OMISSIONS_SHOWN); i++) {
        g_autofree char *sentence = slurm_omission_describe(omissions->pdata[i]);
        command_warn("not carried over: %s", sentence);
    }
    if (omissions->len > OMISSIONS_SHOWN)
        command_warn("%u more are listed at the policy's end", omissions->len - OMISSIONS_SHOWN);
}

static int run(int argc, char **argv)
{
    g_autofree char *accounts = NULL;
    g_autofree char *qos = NULL;
    g_autofree char *reservations = NULL;
    gboolean as_json = false;
    const GOptionEntry entries[] = {
        {"accounts", 0, 0, G_OPTION_ARG_FILENAME, &accounts,
         "Accounts and users, from `sacctmgr dump CLUSTER file=FILE`", "FILE"},
        {"qos", 0, 0, G_OPTION_ARG_FILENAME, &qos, "The table of `sacctmgr -P show qos`", "FILE"},
        {"reservations", 0, 0, G_OPTION_ARG_FILENAME, &reservations,
         "The output of `scontrol show reservation`", "FILE"},
        JSON_OPTION(&as_json),
        {0},
    };
    g_autoptr(GError) error = NULL;
    if (!command_parse(&command_import_policy, entries, &argc, &argv, &error))
        return command_report(error);
    if (argc != 2) {
        command_warn("name one slurm.conf, as in `mete import-policy /etc/slurm/slurm.conf`");
        return ERROR_USAGE;
    }
    g_autoptr(SlurmSite) site = slurm_site_new();
    bool ok =
        slurm_site_read(site, argv[1], slurm_parse_conf, &error) &&
        (!accounts || slurm_site_read(site, accounts, slurm_parse_accounts, &error)) &&
        (!qos || slurm_site_read(site, qos, slurm_parse_qos, &error)) &&
        (!reservations || slurm_site_read(site, reservations, slurm_parse_reservations, &error));
    g_autoptr(SlurmImport) import = ok ? slurm_import(site, &error) : NULL;
    if (!import)
        return command_report(error);
    if (as_json) {
        g_autoptr(Json) description = describe(import);
        print_json(description);
        return 0;
    }
    fputs(import->text, stdout);
    fflush(stdout);
    warn_of_omissions(import->omissions);
    return 0;
}

const struct command command_import_policy = {
    .name = "import-policy",
    .help_section = FOR_OPERATORS,
    .operands = "SLURM_CONF",
    .summary = "Write a policy from a Slurm cluster's configuration",
    .example = "sacctmgr dump alder file=accounts.dump; sacctmgr -P show qos > qos.txt\n"
               "mete import-policy slurm.conf --accounts accounts.dump --qos qos.txt > policy.yaml",
    .run = run,
};
