#include "cli/scontrol_handover.h"

#include "base/size.h"
#include "cli/client.h"
#include "daemon/drivers/slurm/client/gate.h"
#include "daemon/drivers/slurm/client/job.h"
#include "daemon/drivers/slurm/client/orders.h"
#include "daemon/drivers/slurm/client/tool.h"
#include "formats/submit/catalog.h"
#include "protocol/state_dir.h"
#include "store/external.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const char *const settings[OPTION_COUNT] = {
    [OPTION_NAME] = "JobName=",
    [OPTION_ACCOUNT] = "Account=",
    [OPTION_PARTITION] = "Partition=",
    [OPTION_QOS] = "QOS=",
    [OPTION_RESERVATION] = "ReservationName=",
    [OPTION_TAG] = "Comment=",
    [OPTION_COMMENT] = "Comment=",
    [OPTION_TIME] = "TimeLimit=",
    [OPTION_BEGIN] = "StartTime=now+",
    [OPTION_DEPENDENCY] = "Dependency=",
    [OPTION_NICE] = "Nice=",
    [OPTION_REQUEUE] = "Requeue=1",
    [OPTION_NO_REQUEUE] = "Requeue=0",
    [OPTION_TASKS] = "NumTasks=",
    [OPTION_CPUS_PER_TASK] = "CPUsPerTask=",
    [OPTION_NODES] = "NumNodes=",
    [OPTION_TASKS_PER_NODE] = "TasksPerNode=",
    [OPTION_MIN_CPUS] = "MinCPUsNode=",
    [OPTION_MEMORY] = "MinMemoryNode=",
    [OPTION_MEMORY_PER_CPU] = "MinMemoryCPU=",
    [OPTION_TMP] = "MinTmpDiskNode=",
    [OPTION_GRES] = "Gres=",
    [OPTION_GPUS_PER_NODE] = "Gres=gpu:",
    [OPTION_CONSTRAINT] = "Features=",
    [OPTION_LICENSES] = "Licenses=",
    [OPTION_NODE_LIST] = "ReqNodeList=",
    [OPTION_EXCLUDE] = "ExcNodeList=",
};

static bool enter_cluster(const char *state)
{
    g_autofree char *state_dir = state_dir_find(state);
    g_autofree char *conf = state_dir_slurm_conf(state_dir);
    if (conf && *conf)
        g_setenv("SLURM_CONF", conf, true);
    return conf != NULL;
}

/* Takes over the orders. Like mete's own changes, it goes on past one that fails. */
static int carry_out(GPtrArray *orders)
{
    external_orders_run(orders, DAY_S * G_USEC_PER_SEC);
    int status = 0;
    for (unsigned i = 0; i < orders->len; i++) {
        const struct external_order *order = orders->pdata[i];
        if (order->error)
            status = command_report(order->error);
    }
    g_ptr_array_unref(orders);
    return status;
}

/* Slurm's name for the job. Free with g_free. */
static char *label_of(const char *id)
{
    char *rest = NULL;
    uint64_t number = g_ascii_strtoull(id, &rest, 10);
    return number ? g_strdup_printf("%" PRIu64 "%s", number % LAP_IDS, rest) : g_strdup(id);
}

void scontrol_hold_if_on_slurm(const struct command *command, int argc, char **argv)
{
    g_autofree char *state = NULL;
    const GOptionEntry entries[] = {STATE_OPTION(&state), {0}};
    g_autofree char **copy = g_memdup2((void *)argv, ((size_t)argc + 1) * sizeof *argv);
    char **words = copy;
    if (!command_parse(command, entries, &argc, &words, NULL) || argc < 2 || !enter_cluster(state))
        return;
    GPtrArray *orders = external_orders_new();
    for (int i = 1; i < argc; i++) {
        g_autofree char *label = label_of(words[i]);
        slurm_orders_add(orders, 0, "scontrol", command->name, label, NULL);
    }
    exit(carry_out(orders));
}

/* The gate's script puts its licence back for all but root. */
static bool must_name_gate(void)
{
    const char *const show[] = {"scontrol", "-o", "show", "licenses", NULL};
    g_autofree char *shown = getuid() == 0 ? slurm_tool_output(show, NULL) : NULL;
    return shown && strstr(shown, "LicenseName=" GATE_LICENSE " ");
}

/* As scontrol wants it. Free with g_free. */
static char *respell(enum submit_option option, const char *value, int64_t begin_s)
{
    int64_t amount = 0;
    bool is_size =
        option == OPTION_MEMORY || option == OPTION_MEMORY_PER_CPU || option == OPTION_TMP;
    if (is_size && size_parse(value, &amount, NULL))
        return g_strdup_printf("%" PRId64, amount);
    if (option == OPTION_TIME && duration_parse(value, MINUTE_S, &amount, NULL) &&
        amount < TIME_NEVER)
        return g_strdup_printf("%" PRId64, (amount + MINUTE_S - 1) / MINUTE_S);
    if (option == OPTION_BEGIN)
        return g_strdup_printf("%" PRId64, MAX(begin_s - time(NULL), 0));
    if (option == OPTION_LICENSES && must_name_gate())
        return g_strconcat(value, "," GATE_LICENSE, NULL);
    return g_strdup(option == OPTION_NICE && !*value ? "100" : value);
}

static bool read_settings(const struct submit_options *options, int64_t begin_s, GPtrArray *words,
                          GError **error)
{
    for (enum submit_option option = 0; option < OPTION_COUNT; option++) {
        const char *value = submit_option(options, option);
        if (!value || option == OPTION_STATE)
            continue;
        if (!settings[option])
            return usage_failure(error,
                                 "`scontrol update` cannot change --%s of a job; submit it again",
                                 option_name(option));
        g_autofree char *spelt = respell(option, value, begin_s);
        g_ptr_array_add(words, g_strconcat(settings[option], spelt, NULL));
    }
    return words->len > 0 || usage_failure(error, "say what to change, as in `--time 2h`");
}

static int64_t count_of(const struct submit_options *options, enum submit_option option,
                        const char *label, const char *format)
{
    if (submit_option(options, option))
        return slurm_number(submit_option(options, option));
    g_autofree char *shown =
        slurm_tool_output((const char *[]){"squeue", "-h", "-j", label, "-O", format, NULL}, NULL);
    int64_t count = slurm_number(shown);
    return MAX(count, 1);
}

/* Slurm worked these out at submission, and would keep them. */
static void add_cpu_totals(struct external_order *order, const struct submit_options *options,
                           const char *label)
{
    bool has_task_cpus = submit_option(options, OPTION_CPUS_PER_TASK) != NULL;
    if (!has_task_cpus && !submit_option(options, OPTION_TASKS))
        return;
    int64_t task_cpus = count_of(options, OPTION_CPUS_PER_TASK, label, "cpus-per-task");
    int64_t cpus = task_cpus * count_of(options, OPTION_TASKS, label, "NumTasks");
    external_order_add_word(order, "NumCPUs=%" PRId64, cpus);
    if (has_task_cpus && !submit_option(options, OPTION_MIN_CPUS))
        external_order_add_word(order, "MinCPUsNode=%" PRId64, task_cpus);
}

void scontrol_update_if_on_slurm(const struct submit_options *options, int64_t begin_s,
                                 const char *const *ids)
{
    if (!enter_cluster(submit_option(options, OPTION_STATE)))
        return;
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) error = NULL;
    if (!read_settings(options, begin_s, words, &error))
        exit(command_report(error));
    GPtrArray *orders = external_orders_new();
    for (; *ids; ids++) {
        g_autofree char *label = label_of(*ids);
        struct external_order *order = slurm_orders_add_update(orders, 0, label);
        for (unsigned i = 0; i < words->len; i++)
            external_order_add_word(order, "%s", (const char *)words->pdata[i]);
        add_cpu_totals(order, options, label);
    }
    exit(carry_out(orders));
}

void scontrol_drain_if_on_slurm(const char *state, const char *nodes, bool drained,
                                const char *reason)
{
    if (!enter_cluster(state))
        return;
    GPtrArray *orders = external_orders_new();
    struct external_order *order = slurm_orders_add(orders, 0, "scontrol", "update", NULL);
    external_order_add_word(order, "NodeName=%s", nodes);
    external_order_add_word(order, "State=%s", drained ? "DRAIN" : "RESUME");
    /* Slurm insists on one. */
    if (drained)
        external_order_add_word(order, "Reason=%s", reason && *reason ? reason : "mete drain");
    exit(carry_out(orders));
}
