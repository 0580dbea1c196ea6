#include "cli/cells.h"
#include "cli/client.h"
#include "cli/job_client.h"
#include "cli/output.h"

extern const struct command command_status;

static json_t *status_of(const json_t *policy, json_t *near_misses)
{
    const char *backend = json_text_at(policy, "backend");
    json_t *status = json_pack("{so sO sO sO}", "backend", json_text(backend), "policy",
                               json_object_get(policy, "origin"), "cpus",
                               json_object_get(policy, "cpus"), "near_misses", near_misses);
    json_object_update(status, json_object_get(policy, backend));
    return status;
}

static void print_status(const json_t *status)
{
    const char *mode = json_text_at(status, "mode");
    print_line("The scheduler has %s CPUs under the policy %s.",
               number_field(status, "cpus", 0).text, text_field(status, "policy"));
    if (json_integer_at(status, "near_misses") > 0)
        print_line("Near misses, runs that began later than booked: %s.",
                   number_field(status, "near_misses", 0).text);
    if (!mode)
        return;
    print_line("It is on Slurm, in %s mode. Its last cycle took %s s.", mode,
               number_field(status, "cycle_s", 2).text);
    if (json_text_at(status, "problem"))
        print_line("%s", json_text_at(status, "problem"));
}

static int run(int argc, char **argv)
{
    g_autofree char *state = NULL;
    gboolean as_json = false;
    const GOptionEntry entries[] = {STATE_OPTION(&state), JSON_OPTION(&as_json), {0}};
    g_autoptr(GError) error = NULL;
    if (!command_parse(&command_status, entries, &argc, &argv, &error) ||
        !require_no_operands(&command_status, argc, argv, &error))
        return command_report(error);
    g_autoptr(Json) policy = client_call(state, "policy", NULL, &error);
    g_autoptr(Json) near_misses = policy ? client_call(state, "near-misses", NULL, &error) : NULL;
    g_autoptr(Json) status = near_misses ? status_of(policy, near_misses) : NULL;
    if (!status)
        return command_report(error);
    (as_json ? print_json : print_status)(status);
    return json_text_at(status, "problem") ? ERROR_FAILED : 0;
}

const struct command command_status = {
    .name = "status",
    .help_section = FOR_OPERATORS,
    .operands = "",
    .summary = "Show the scheduler's policy and mode; fails while Slurm does not answer",
    .example = "mete status",
    .run = run,
};
