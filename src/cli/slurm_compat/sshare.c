#include "base/text.h"
#include "cli/client.h"
#include "cli/slurm_compat/jobs.h"
#include "os/users.h"

#include <unistd.h>

#define DEFAULT_FORMAT "Account,User,RawShares,NormShares,RawUsage,EffectvUsage,FairShare"
#define LONG_FORMAT                                                                                \
    "Account,User,RawShares,NormShares,RawUsage,NormUsage,EffectvUsage,FairShare,LevelFS"

static const struct field fields[] = {
    {"Account", "indented", AS_USERS_TEXT, NULL, -20},
    {"Cluster", NULL, AS_TEXT, CLUSTER_NAME, 10},
    {"EffectvUsage", "usage_fraction", AS_FRACTION, NULL, 13},
    {"FairShare", "fairshare", AS_FRACTION, NULL, 10},
    {"LevelFS", "level", AS_FRACTION, NULL, 10},
    {"NormShares", "share_fraction", AS_FRACTION, NULL, 11},
    {"NormUsage", "usage_of_all", AS_FRACTION, NULL, 11},
    {"RawShares", "shares", AS_TEXT, NULL, 10},
    {"RawUsage", "usage", AS_ROUNDED, NULL, 11},
    {"User", "user", AS_TEXT, NULL, 10},
    {0},
};

static void describe(json_t *row, double all_usage, bool indents)
{
    int depth = (int)json_integer_at(row, "depth");
    double usage_fraction = json_number_at(row, "usage_fraction");
    row_put(row, "indented",
            json_sprintf("%*s%s", indents ? depth : 0, "", json_text_at(row, "account")));
    if (depth == 0) {
        json_object_del(row, "shares");
        return;
    }
    row_put(row, "usage_of_all",
            json_real(all_usage > 0 ? json_number_at(row, "usage") / all_usage : 0));
    row_put(row, "level",
            usage_fraction > 0 ? json_figure(json_number_at(row, "share_fraction") / usage_fraction)
                               : json_string("inf"));
}

static int run(const struct slurm_line *line)
{
    g_autoptr(GError) error = NULL;
    g_auto(Layout) layout = layout_new(fields, line);
    g_autofree char *accounts = line_list(line, "accounts");
    g_autofree char *users =
        line_value(line, "users") ? line_list(line, "users") : user_name(getuid());
    const char *format = line_value(line, "format");
    if (!format)
        format = line_value(line, "long") ? LONG_FORMAT : DEFAULT_FORMAT;
    g_autoptr(Json) all =
        layout_read_ruled(&layout, format, &error)
            ? client_call(NULL, "associations", json_pack("{so}", "user", json_text(users)), &error)
            : NULL;
    if (!all)
        return slurm_fail(error);

    bool users_only = line_value(line, "Users") != NULL;
    g_autoptr(Json) rows = json_array();
    size_t i = 0;
    json_t *row = NULL;
    json_array_foreach (all, i, row) {
        const char *user = json_text_at(row, "user");
        describe(row, json_number_at(json_array_get(all, 0), "usage"), !users_only);
        if (user ? line_value(line, "all") || text_list_has(users, user) : !users_only)
            json_array_append(rows, row);
    }
    rows_keep(rows, "account", accounts);
    layout_print(&layout, rows);
    return 0;
}

static const struct slurm_option options[] = {
    {"all", 'a', NULL, "Every user, not only you"},
    {"users", 'u', "LIST", "These users"},
    {"Users", 'U', NULL, "Only users' lines"},
    {"accounts", 'A', "LIST", "Only these accounts"},
    {"long", 'l', NULL, "More columns"},
    {"format", 'o', "LIST", "Columns: Account%30,FairShare"},
    RULED_LAYOUT_OPTIONS,
    CLUSTERS_OPTION,
    {0},
};

const struct slurm_command slurm_sshare = {
    .name = "sshare",
    .summary = "List shares, usage and fair-share factors",
    .example = "sshare --all",
    .options = options,
    .run = run,
};
