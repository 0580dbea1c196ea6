#include "cli/command.h"
#include "cli/output.h"
#include "formats/pbs/site.h"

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

struct sources {
    char *accounts;
    char *qos;
    char *reservations;
    double credits_per_unit;
};

static struct slurm_import *import_slurm(struct slurm_site *site, const struct sources *sources,
                                         GError **error)
{
    bool ok = (!sources->accounts ||
               slurm_site_read(site, sources->accounts, slurm_parse_accounts, error)) &&
              (!sources->qos || slurm_site_read(site, sources->qos, slurm_parse_qos, error)) &&
              (!sources->reservations ||
               slurm_site_read(site, sources->reservations, slurm_parse_reservations, error));
    return ok ? slurm_import(site, error) : NULL;
}

/* Either one slurm.conf, or any of a PBS site's files. */
static struct slurm_import *import_files(struct slurm_site *site, char **paths, int count,
                                         const struct sources *sources, GError **error)
{
    for (int i = 0; i < count; i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        if (!slurm_site_load(site, paths[i], text, error))
            return NULL;
        slurm_parser *parse = pbs_parser_for(text->str);
        if (!parse && count == 1 && sources->credits_per_unit == 0)
            return slurm_parse_conf(site, text->str, paths[i], error)
                       ? import_slurm(site, sources, error)
                       : NULL;
        if (!parse || sources->accounts || sources->qos || sources->reservations) {
            (void)usage_failure(error,
                                "%s: give one slurm.conf with Slurm's options, or any of maui.cfg, "
                                "moab.cfg, the output of `qmgr -c 'print server'` and `pbsnodes "
                                "-a`, and a CSV with Account and Balance",
                                paths[i]);
            return NULL;
        }
        site->cluster->file =
            site->cluster->file ? site->cluster->file : slurm_site_keep(site, paths[i]);
        if (!parse(site, text->str, paths[i], error))
            return NULL;
    }
    return pbs_import(site, sources->credits_per_unit, error);
}

static int run(int argc, char **argv)
{
    g_autofree char *accounts = NULL;
    g_autofree char *qos = NULL;
    g_autofree char *reservations = NULL;
    double credits_per_unit = 0;
    gboolean as_json = false;
    const GOptionEntry entries[] = {
        {"accounts", 0, 0, G_OPTION_ARG_FILENAME, &accounts,
         "Accounts and users, from `sacctmgr dump CLUSTER file=FILE`", "FILE"},
        {"qos", 0, 0, G_OPTION_ARG_FILENAME, &qos, "The table of `sacctmgr -P show qos`", "FILE"},
        {"reservations", 0, 0, G_OPTION_ARG_FILENAME, &reservations,
         "The output of `scontrol show reservation`", "FILE"},
        {"credits-per-unit", 0, 0, G_OPTION_ARG_DOUBLE, &credits_per_unit,
         "How many of Gold's or MAM's credits are a CPU-hour", "N"},
        JSON_OPTION(&as_json),
        {0},
    };
    g_autoptr(GError) error = NULL;
    if (!command_parse(&command_import_policy, entries, &argc, &argv, &error))
        return command_report(error);
    if (argc < 2) {
        command_warn("name a slurm.conf or a PBS site's files, as in `mete import-policy "
                     "/etc/slurm/slurm.conf`");
        return ERROR_USAGE;
    }
    g_autoptr(SlurmSite) site = slurm_site_new();
    struct sources sources = {accounts, qos, reservations, credits_per_unit};
    g_autoptr(SlurmImport) import = import_files(site, argv + 1, argc - 1, &sources, &error);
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
    .operands = "FILE...",
    .summary = "Write a policy from the configuration of Slurm, or of PBS and Moab",
    .example = "sacctmgr dump alder file=accounts.dump; sacctmgr -P show qos > qos.txt\n"
               "mete import-policy slurm.conf --accounts accounts.dump --qos qos.txt > policy.yaml",
    .run = run,
};
