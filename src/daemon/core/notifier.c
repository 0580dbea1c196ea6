#include "daemon/core/notifier.h"

#include "daemon/core/job_json.h"
#include "os/hook.h"
#include "os/log.h"

#include <string.h>

struct notifier {
    struct hook *hook;
    char *command;
    char *state_dir;
    json_t *low_balances;
};

static void complain(void *context G_GNUC_UNUSED, const char *message)
{
    log_line("%s", message);
}

struct notifier *notifier_new(struct event_base *loop, const char *command, const char *state_dir)
{
    if (!command || !*command)
        return NULL;
    struct notifier notifier = {hook_new(loop, complain, NULL), g_strdup(command),
                                g_strdup(state_dir), json_array()};
    return g_memdup2(&notifier, sizeof notifier);
}

void notifier_free(struct notifier *notifier)
{
    if (!notifier)
        return;
    hook_free(notifier->hook);
    g_free(notifier->command);
    g_free(notifier->state_dir);
    json_decref(notifier->low_balances);
    g_free(notifier);
}

/* Users may choose an account's name, so only what no shell could misread becomes a variable. */
static bool is_plain_word(const char *text)
{
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-.@+";
    return text[strspn(text, plain)] == '\0';
}

static void run_command(struct notifier *notifier, const char *event, json_t *facts)
{
    static const char *const exported[][2] = {
        {"METE_EVENT", "event"},         {"METE_JOB_ID", "id"}, {"METE_JOB_STATE", "state"},
        {"METE_EXIT_CODE", "exit_code"}, {"METE_USER", "user"}, {"METE_ACCOUNT", "account"},
        {"METE_BALANCE", "balance"},
    };
    json_object_set_new(facts, "event", json_string(event));
    g_auto(GStrv) variables = g_environ_setenv(NULL, "METE_STATE", notifier->state_dir, true);
    for (size_t i = 0; i < G_N_ELEMENTS(exported); i++) {
        const json_t *fact = json_object_get(facts, exported[i][1]);
        g_autofree char *value =
            json_is_number(fact) ? json_to_text(fact) : g_strdup(json_string_value(fact));
        if (value && is_plain_word(value))
            variables = g_environ_setenv(variables, exported[i][0], value, true);
    }
    g_autofree char *text = json_to_text(facts);
    g_autofree char *line = g_strconcat(text, "\n", NULL);
    hook_run(notifier->hook, notifier->command, (const char *const *)variables, line);
}

void notifier_job(struct notifier *notifier, struct scheduler *scheduler, const char *event,
                  int64_t job_id)
{
    g_autoptr(StoredJob) job = notifier ? job_store_get(scheduler->store, job_id) : NULL;
    if (!job)
        return;
    g_autoptr(Json) facts = job_json(scheduler, job);
    run_command(notifier, event, facts);
}

void notifier_low_balance(struct notifier *notifier, const char *account, struct funds funds)
{
    if (notifier)
        json_array_append_new(notifier->low_balances,
                              json_pack("{so sf sf}", "account", json_text(account), "balance",
                                        units_to_number(funds.balance), "available",
                                        units_to_number(funds.available)));
}

void notifier_flush(struct notifier *notifier)
{
    for (size_t i = 0; notifier && i < json_array_size(notifier->low_balances); i++)
        run_command(notifier, "low_balance", json_array_get(notifier->low_balances, i));
    notifier_discard(notifier);
}

void notifier_discard(struct notifier *notifier)
{
    if (notifier)
        json_array_clear(notifier->low_balances);
}
