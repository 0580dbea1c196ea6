#include "cli/cells.h"
#include "cli/client.h"
#include "cli/job_client.h"
#include "cli/output.h"
#include "model/error_code.h"

#include <sys/socket.h>
#include <unistd.h>

#define PATIENCE_S 10

extern const struct command command_status;

/* Unlike other commands, this one must not hang with the scheduler. */
static json_t *ask_for_health(const char *state, GError **error)
{
    int connection = client_connect(state, error);
    if (connection < 0)
        return NULL;
    struct timeval patience = {.tv_sec = PATIENCE_S};
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    g_autoptr(GError) cause = NULL;
    json_t *health = client_exchange(connection, "health", NULL, &cause);
    close(connection);
    if (!health && error_is(cause, CODE_SCHEDULER_GONE))
        (void)failure(error, "the scheduler has not answered within %d s", PATIENCE_S);
    else if (!health)
        g_propagate_error(error, g_steal_pointer(&cause));
    return health;
}

static json_t *ask_for_status(const char *state, GError **error)
{
    g_autoptr(Json) health = ask_for_health(state, error);
    g_autoptr(Json) policy = health ? client_call(state, "policy", NULL, error) : NULL;
    g_autoptr(Json) near_misses = policy ? client_call(state, "near-misses", NULL, error) : NULL;
    if (!near_misses)
        return NULL;
    const char *backend = json_text_at(policy, "backend");
    json_t *status = json_pack("{so sO sO sO}", "backend", json_text(backend), "policy",
                               json_object_get(policy, "origin"), "cpus",
                               json_object_get(policy, "cpus"), "near_misses", near_misses);
    json_object_update(status, json_object_get(policy, backend));
    json_object_update(status, health);
    json_t *problems = json_object_get(status, "problems");
    if (json_text_at(status, "problem"))
        json_array_insert(problems, 0, json_object_get(status, "problem"));
    json_put_text(status, "problem", json_string_value(json_array_get(problems, 0)));
    return status;
}

static void print_settings(const json_t *status)
{
    static const char *const options[][2] = {
        {"backend", "backend"},       {"mode", "mode"},
        {"on-failure", "on_failure"}, {"http", "http"},
        {"proxy-user", "proxy_user"}, {"record", "record"},
        {"notify", "notify"},
    };
    print_line("Its settings, which a restart keeps:");
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        if (json_text_at(status, options[i][1]))
            print_line("  --%s %s", options[i][0], json_text_at(status, options[i][1]));
    if (json_integer_at(status, "lease_s"))
        print_line("  --lease %s", duration_format(json_integer_at(status, "lease_s")).text);
}

static bool add_start_record(const char *state, json_t *status, GError **error)
{
    json_t *record = client_call(state, "start-estimates", NULL, error);
    return json_object_set_new(status, "start_estimates", record) == 0;
}

static void print_start_record(const json_t *record)
{
    if (json_integer_at(record, "jobs") == 0)
        return;
    print_line("Of the last %s estimated starts, %.0f%% began within their range, whose median "
               "width was %s.",
               number_field(record, "jobs", 0).text, 100 * json_number_at(record, "range_coverage"),
               duration_format_brief((int64_t)json_number_at(record, "median_range_s")).text);
}

static void print_status(const json_t *status)
{
    const char *mode = json_text_at(status, "mode");
    print_line("The scheduler has %s CPUs under the policy %s.",
               number_field(status, "cpus", 0).text, text_field(status, "policy"));
    if (json_integer_at(status, "near_misses") > 0)
        print_line("Near misses, runs that began later than booked: %s.",
                   number_field(status, "near_misses", 0).text);
    print_start_record(json_object_get(status, "start_estimates"));
    if (mode)
        print_line("It is on %s, in %s mode. Its last cycle took %s s.",
                   text_field(status, "manager"), mode, number_field(status, "cycle_s", 2).text);
    if (json_integer_at(status, "failed_starts") > 0)
        print_line("Starts that failed: %s. The last: %s.",
                   number_field(status, "failed_starts", 0).text,
                   text_field(status, "last_start_failure"));
    print_settings(status);
    if (json_flag_at(status, "has_standby"))
        print_line("A standby is waiting to take over.");
    if (json_integer_at(status, "notices_waiting") > 0)
        print_line("Notices not yet delivered: %s.",
                   number_field(status, "notices_waiting", 0).text);
    if (json_text_at(status, "notify_failure"))
        print_line("The last call of --notify failed: %s.", text_field(status, "notify_failure"));
    const json_t *problems = json_object_get(status, "problems");
    for (size_t i = 0; i < json_array_size(problems); i++)
        print_line("Problem: %s", json_string_value(json_array_get(problems, i)));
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
    g_autoptr(Json) status = ask_for_status(state, &error);
    if (!status || !add_start_record(state, status, &error))
        return command_report(error);
    (as_json ? print_json : print_status)(status);
    return json_text_at(status, "problem") ? ERROR_FAILED : 0;
}

const struct command command_status = {
    .name = "status",
    .help_section = FOR_OPERATORS,
    .operands = "",
    .summary = "Show the scheduler's policy and settings; fails while it cannot do its work",
    .example = "mete status",
    .run = run,
};
