#include "cli/command.h"
#include "cli/output.h"
#include "cli/policy_options.h"
#include "formats/policy_file.h"
#include "formats/slurm/export.h"

#include <time.h>

extern const struct command command_export_policy;

static struct policy *load(const char *name, GStrv overrides, GError **error)
{
    g_autoptr(PolicySource) source = policy_source_load(name, (name_list)overrides, error);
    return source ? policy_build(source, NULL, error) : NULL;
}

static void print_as_json(const struct slurm_export *export)
{
    json_t *gaps = json_array();
    for (guint i = 0; i < export->gaps->len; i++) {
        const struct slurm_gap *gap = &g_array_index(export->gaps, struct slurm_gap, i);
        json_array_append_new(gaps, json_pack("{so so}", "setting", json_text(gap->setting), "why",
                                              json_text(gap->why)));
    }
    g_autoptr(Json) description =
        json_pack("{so so so}", "slurm_conf", json_text_array(export->conf_lines), "commands",
                  json_text_array(export->commands), "not_carried_over", gaps);
    print_json(description);
}

static void print_part(const char *heading, const GPtrArray *lines)
{
    print_line("# %s%s", heading, lines->len ? "" : " nothing.");
    for (guint i = 0; i < lines->len; i++)
        print_line("%s", (const char *)lines->pdata[i]);
}

static void print_as_text(const struct slurm_export *export)
{
    print_part("For slurm.conf, in place of like lines; keep other items of a list that you have:",
               export->conf_lines);
    print_line("%s", "");
    print_part("To run, in this order:", export->commands);
    if (export->gaps->len > 0) {
        print_line("%s", "");
        print_line("# Slurm cannot do these, or only roughly:");
    }
    for (guint i = 0; i < export->gaps->len; i++) {
        const struct slurm_gap *gap = &g_array_index(export->gaps, struct slurm_gap, i);
        print_line("# - %s: %s.", gap->setting, gap->why);
    }
}

static int run(int argc, char **argv)
{
    g_autofree char *from = NULL;
    g_auto(GStrv) overrides = NULL;
    gboolean as_json = false;
    const GOptionEntry entries[] = {{"from", 0, 0, G_OPTION_ARG_FILENAME, &from,
                                     "The policy that Slurm has now; only changes are written",
                                     "POLICY"},
                                    SET_OPTION(&overrides),
                                    JSON_OPTION(&as_json),
                                    {0}};
    g_autoptr(GError) error = NULL;
    if (!command_parse(&command_export_policy, entries, &argc, &argv, &error))
        return command_report(error);
    if (argc != 2) {
        command_warn("name one policy, as in `mete export-policy new.yaml --from today.yaml`");
        return ERROR_USAGE;
    }
    g_autoptr(Policy) policy = load(argv[1], overrides, &error);
    g_autoptr(Policy) today = policy && from ? load(from, NULL, &error) : NULL;
    g_autoptr(SlurmExport) export = error ? NULL : slurm_export(policy, today, time(NULL), &error);
    if (!export)
        return command_report(error);
    if (as_json)
        print_as_json(export);
    else
        print_as_text(export);
    return 0;
}

const struct command command_export_policy = {
    .name = "export-policy",
    .help_section = FOR_OPERATORS,
    .operands = "POLICY",
    .summary = "Write a policy, or its changes, as Slurm's settings",
    .example = "mete export-policy new.yaml --from today.yaml",
    .run = run,
};
