#include "cli/cells.h"
#include "cli/job_client.h"
#include "cli/output.h"
#include "daemon/core/site_policy.h"

extern const struct command command_reload;

static json_t *reload(const char *state, const char *file, GError **error)
{
    g_autoptr(Json) current = client_call(state, "policy", NULL, error);
    if (!current)
        return NULL;
    g_autofree char *origin = NULL;
    g_autofree char *text = site_policy_read(file ? file : text_field(current, "origin"),
                                             json_text_at(current, "cluster"), &origin, error);
    if (!text)
        return NULL;
    return client_call(state, "reload",
                       json_pack("{so so}", "origin", json_text(origin), "text", json_text(text)),
                       error);
}

static void print_outcome(const json_t *reply)
{
    const json_t *inadmissible = json_object_get(reply, "stranded");
    print_line("The policy is now %s.", text_field(reply, "policy"));
    if (json_array_size(inadmissible) == 0)
        return;
    print_line("These jobs cannot run under it; they wait for `mete update` or another policy:");
    g_autoptr(Table) table = table_new("ID|REASON|DETAIL");
    for (size_t i = 0; i < json_array_size(inadmissible); i++) {
        table_cell(table, "%s", text_field(json_array_get(inadmissible, i), "label"));
        table_cell(table, "%s", text_field(json_array_get(inadmissible, i), "reason"));
        table_cell(table, "%s", text_field(json_array_get(inadmissible, i), "detail"));
    }
    print_table(table);
}

static int run(int argc, char **argv)
{
    g_autofree char *state = NULL;
    g_autofree char *policy = NULL;
    gboolean as_json = false;
    const GOptionEntry entries[] = {
        {"policy", 0, 0, G_OPTION_ARG_FILENAME, &policy, "The same as FILE", "FILE"},
        STATE_OPTION(&state),
        JSON_OPTION(&as_json),
        {0},
    };
    g_autoptr(GError) error = NULL;
    if (!command_parse(&command_reload, entries, &argc, &argv, &error))
        return command_report(error);
    if (argc > (policy ? 1 : 2)) {
        command_warn("name one policy file, or none to read the current one again");
        return ERROR_USAGE;
    }
    g_autoptr(Json) reply = reload(state, argc > 1 ? argv[1] : policy, &error);
    if (!reply)
        return command_report(error);
    if (json_text_at(reply, "warning"))
        command_warn("%s", json_text_at(reply, "warning"));
    (as_json ? print_json : print_outcome)(reply);
    return 0;
}

const struct command command_reload = {
    .name = "reload",
    .help_section = FOR_OPERATORS,
    .operands = "[FILE]",
    .summary = "Apply a new policy, or the current file again, with no job lost",
    .example = "mete reload\nmete reload new-policy.yaml",
    .run = run,
};
