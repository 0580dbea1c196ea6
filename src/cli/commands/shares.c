#include "cli/cells.h"
#include "cli/client.h"
#include "cli/output.h"
#include "cli/policy_options.h"
#include "formats/shares_json.h"
#include "replay/history.h"

extern const struct command command_shares;

static void percent_cell(struct table *table, const json_t *row, const char *key)
{
    table_cell(table, json_is_number(json_object_get(row, key)) ? "%.1f%%" : "-",
               100 * json_number_at(row, key));
}

static void print_tree(const json_t *rows)
{
    g_autoptr(Table) table = table_new(
        "ACCOUNT|USER|RAW SHARES>|SHARE>|RAW USAGE>|USAGE>|PROMISED>|DELIVERED>|FAIRSHARE>");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *user = json_text_at(row, "user");
        table_cell(table, "%*s%s", 2 * (int)json_integer_at(row, "depth"), "",
                   text_field(row, "account"));
        table_cell(table, "%s", user ? user : "");
        table_cell(table, "%s",
                   json_text_at(row, "shares") ? "parent" : number_field(row, "shares", 2).text);
        percent_cell(table, row, "share_fraction");
        table_cell(table, "%s", number_field(row, "usage", 0).text);
        percent_cell(table, row, "usage_fraction");
        percent_cell(table, row, "promised_share");
        percent_cell(table, row, "delivered_share");
        if (json_is_number(json_object_get(row, "fairshare")))
            table_cell(table, "%.4f", json_number_at(row, "fairshare"));
        else
            table_cell(table, "%s", "");
    }
    print_table(table);
}

static void print_users(const json_t *rows)
{
    g_autoptr(Json) users = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (json_text_at(json_array_get(rows, i), "user"))
            json_array_append(users, json_array_get(rows, i));
    print_json(users);
}

static json_t *shares_of_history(const char *policy, name_list overrides, name_list paths,
                                 const struct job_file_flags *flags, GError **error)
{
    g_autoptr(PolicySource) source =
        policy_source_load(policy ? policy : DEFAULT_POLICY, overrides, error);
    struct job_file_options options = job_file_options_from(flags);
    g_autoptr(History) history = source ? history_load(source, paths, &options, error) : NULL;
    return history ? shares_to_json(history->engine) : NULL;
}

static int run(int argc, char **argv)
{
    g_autofree char *state = NULL;
    g_autofree char *policy = NULL;
    g_auto(GStrv) overrides = NULL;
    g_auto(JobFileFlags) flags = {0};
    gboolean as_json = false;
    gboolean with_accounts = false;
    const GOptionEntry entries[] = {
        {"policy", 0, 0, G_OPTION_ARG_FILENAME, &policy, "The policy to apply to JOBS", "FILE"},
        SET_OPTION(&overrides),
        JOB_FILE_OPTIONS(&flags),
        STATE_OPTION(&state),
        JSON_OPTION(&as_json),
        {"tree", 0, 0, G_OPTION_ARG_NONE, &with_accounts, "With --json, the accounts' rows too",
         NULL},
        {0},
    };
    g_autoptr(GError) error = NULL;
    if (!command_parse(&command_shares, entries, &argc, &argv, &error))
        return command_report(error);
    if (argc == 1 && (policy || overrides || job_file_flags_given(&flags))) {
        command_warn("those options are for a history: name its job files too");
        return ERROR_USAGE;
    }
    g_autoptr(Json) rows = argc == 1 ? client_call(state, "shares", NULL, &error)
                                     : shares_of_history(policy, (name_list)overrides,
                                                         (name_list)argv + 1, &flags, &error);
    if (!rows)
        return command_report(error);
    if (as_json)
        (with_accounts ? print_json : print_users)(rows);
    else
        print_tree(rows);
    return 0;
}

const struct command command_shares = {
    .name = "shares",
    .help_section = FOR_USERS,
    .operands = "[JOBS...]",
    .summary = "Show the fair-share tree, live or at the end of a history",
    .example = "mete shares\nmete shares --policy policy.yaml jobs.csv --json",
    .run = run,
};
