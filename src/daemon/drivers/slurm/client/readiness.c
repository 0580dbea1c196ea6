#include "daemon/drivers/slurm/client/readiness.h"

#include "daemon/drivers/slurm/client/gate.h"
#include "daemon/drivers/slurm/client/tool.h"

#include <string.h>

#define ASSOCIATION_COLUMNS                                                                        \
    "format=Account,User,ParentName,Partition,GrpJobs,GrpTRES,GrpSubmit,GrpWall,GrpTRESMins,"      \
    "GrpTRESRunMins,MaxJobs,MaxTRES,MaxTRESPerNode,MaxSubmit,MaxWall,MaxTRESMins"

#define say(sentences, ...) g_ptr_array_add(sentences, g_strdup_printf(__VA_ARGS__))

static bool ask(struct slurm_site *site, const char *const *arguments, slurm_parser *parse,
                GError **error)
{
    g_autofree char *output = slurm_tool_output(arguments, error);
    return output &&
           (g_str_has_prefix(output, "No partitions") || parse(site, output, arguments[0], error));
}

struct slurm_site *slurm_running_site(GError **error)
{
    g_autoptr(SlurmSite) site = slurm_site_new();
    bool ok = ask(site, (const char *[]){"scontrol", "show", "config", NULL},
                  slurm_parse_shown_config, error) &&
              ask(site, (const char *[]){"scontrol", "-a", "-o", "show", "partition", NULL},
                  slurm_parse_conf, error);
    return ok ? g_steal_pointer(&site) : NULL;
}

bool slurm_running_accounts(struct slurm_site *site, GError **error)
{
    const char *name = slurm_value(site->cluster, "ClusterName");
    g_autofree char *cluster = g_strconcat("cluster=", name, NULL);
    const char *const columns = ASSOCIATION_COLUMNS;
    return ask(site, (const char *[]){"sacctmgr", "-P", "show", "qos", NULL}, slurm_parse_qos,
               error) &&
           ask(site, (const char *[]){"sacctmgr", "-P", "show", "assoc", cluster, columns, NULL},
               slurm_parse_accounts, error);
}

static bool script_seems_to_gate(const struct slurm_site *running)
{
    const char *conf = slurm_value(running->cluster, "SLURM_CONF");
    g_autofree char *folder = g_path_get_dirname(conf ? conf : "/etc/slurm/slurm.conf");
    g_autofree char *path = g_build_filename(folder, GATE_SCRIPT_NAME, NULL);
    g_autofree char *script = gate_script_read(path, NULL);
    return script && strstr(script, ".licenses") &&
           (strstr(script, "\"" GATE_LICENSE "\"") || strstr(script, "'" GATE_LICENSE "'"));
}

/* A trial submission asks for more of the licence than there is. The gate's script makes that one
 * licence, and says so; with no script to change it, Slurm refuses. Otherwise the file decides. */
static bool script_gates(const struct slurm_site *running, GPtrArray *notices)
{
    const struct slurm_entry *first = running->partitions->pdata[0];
    g_autofree char *too_many = g_strdup_printf(GATE_LICENSE ":%d", GATE_LICENSE_COUNT + 1);
    const char *const trial[] = {"sbatch",     "--test-only", "--job-name=mete-gate-check",
                                 "--licenses", too_many,      "--partition",
                                 first->name,  "--time=1",    "--wrap=true",
                                 NULL};
    g_auto(ToolAnswer) answer = {0};
    slurm_tool_run(trial, NULL, TOOL_TIMEOUT_MS, &answer, NULL);
    bool has_answered = strstr(answer.complaint, "the gate is in place");
    if (has_answered && !strstr(answer.complaint, "and sees edits"))
        say(notices, GATE_SCRIPT_NAME " is that of an earlier mete, so an edit just before a start "
                                      "goes unchecked; install the one from `mete slurm-setup "
                                      "--write DIR --conf slurm.conf`");
    return has_answered ||
           (!strstr(answer.complaint, "Invalid license") && script_seems_to_gate(running));
}

GPtrArray *slurm_site_lacks(const struct slurm_site *running, GPtrArray *notices)
{
    GPtrArray *lacks = g_ptr_array_new_with_free_func(g_free);
    if (!gate_has_lua(running->cluster))
        say(lacks, "JobSubmitPlugins lacks `lua`, so no " GATE_SCRIPT_NAME " is run");
    if (!slurm_value_has(running->cluster, "Licenses", GATE_LICENSE_SETTING))
        say(lacks, "Licenses lacks `" GATE_LICENSE_SETTING "`");
    if (running->partitions->len == 0)
        say(lacks, "the cluster has no partition");
    if (lacks->len == 0 && !script_gates(running, notices))
        say(lacks,
            GATE_SCRIPT_NAME " does not add the licence `" GATE_LICENSE "` to jobs; install "
                             "the one from `mete slurm-setup --write DIR --conf slurm.conf`");
    return lacks;
}

GPtrArray *slurm_gate_lacks(GPtrArray *notices, GError **error)
{
    g_autoptr(SlurmSite) running = slurm_running_site(error);
    return running ? slurm_site_lacks(running, notices) : NULL;
}

GPtrArray *slurm_site_advice(const struct slurm_site *running)
{
    static const struct {
        const char *key;
        const char *item;
        bool is_wanted;
        const char *effect;
    } rules[] = {
        {"SchedulerParameters", "batch_sched_delay=0", true, "jobs start seconds late"},
        {"SchedulerParameters", "defer", false, "interactive jobs start late"},
        {"AccountingStorageType", "accounting_storage/slurmdbd", true,
         "runs that end while mete is away cannot be charged once Slurm forgets them"},
        {"PriorityType", "priority/basic", false, "`--mode advise` has no effect"},
        {"SchedulerType", "sched/builtin", false, "nothing backfills while mete is away"},
        {"PreemptType", "preempt/qos", false, "Slurm too may evict jobs"},
        {"PreemptType", "preempt/partition_prio", false, "Slurm too may evict jobs"},
        {"SelectType", "select/linear", false, "every partition needs `whole_nodes` in the policy"},
    };
    GPtrArray *advice = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        if (slurm_value_has(running->cluster, rules[i].key, rules[i].item) != rules[i].is_wanted)
            say(advice, "%s %s `%s`, so %s", rules[i].key, rules[i].is_wanted ? "lacks" : "has",
                rules[i].item, rules[i].effect);
    return advice;
}
