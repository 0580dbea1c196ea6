#include "cli/bank/subcommands.h"

#include "protocol/state_dir.h"
#include "store/ledger_audit.h"

#include <unistd.h>

/* Whoever can open the database reads the history here. That keeps the scheduler free, and works on
 * a ledger that is too damaged for one to start. */
static json_t *audit(const char *state, GError **error)
{
    g_autofree char *state_dir = state_dir_find(state);
    g_autofree char *path = g_build_filename(state_dir, STATE_DATABASE, NULL);
    if (access(path, R_OK) != 0)
        return client_call(state_dir, "bank-audit", NULL, error);

    int connection = client_connect(state_dir, NULL);
    g_autoptr(Json) report =
        connection < 0 ? json_object()
                       : client_exchange(connection, "bank-audit",
                                         json_pack("{sb}", "without_history", true), error);
    if (connection >= 0)
        close(connection);
    return report && ledger_audit_file(path, report, error) ? g_steal_pointer(&report) : NULL;
}

static void print_report(const json_t *report)
{
    const json_t *differences = json_object_get(report, "differences");
    for (size_t i = 0; i < json_array_size(differences); i++)
        print_line("%s", json_string_value(json_array_get(differences, i)));
    int64_t count = json_integer_at(report, "difference_count");
    print_line("%s: %" G_GINT64_FORMAT " difference%s (entries: %" G_GINT64_FORMAT
               ", accounts: %" G_GINT64_FORMAT ", paid runs: %" G_GINT64_FORMAT "%s).",
               count ? "The audit failed" : "The ledger is sound", count, count == 1 ? "" : "s",
               json_integer_at(report, "entries"), json_integer_at(report, "accounts"),
               json_integer_at(report, "runs"),
               json_flag_at(report, "live") ? "" : "; no scheduler is running");
}

static int run(int argc, char **argv)
{
    g_autofree char *state = NULL;
    gboolean json = FALSE;
    const GOptionEntry entries[] = {JSON_OPTION(&json), STATE_OPTION(&state), {0}};
    g_autoptr(GError) error = NULL;
    g_autoptr(Json) none = bank_parse(&bank_audit_command, entries, (const char *const[]){NULL}, 0,
                                      argc, argv, &error);
    g_autoptr(Json) report = none ? audit(state, &error) : NULL;
    if (!report)
        return command_report(error);
    if (json)
        print_json(report);
    else
        print_report(report);
    return json_flag_at(report, "ok") ? 0 : ERROR_FAILED;
}

const struct command bank_audit_command = {
    .name = "bank audit",
    .operands = "",
    .summary = "Rebuild every balance and match every run with its charge (operators)",
    .example = "mete bank audit || echo 'the books do not agree'",
    .run = run,
};
