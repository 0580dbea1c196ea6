#include "formats/submit/catalog.h"

#include "base/text.h"

#include <string.h>

#define HELP_WIDTH 96
#define HINT(name, letter, value, met)                                                             \
    {                                                                                              \
        name, letter, OPTION_COUNT, value, NULL, HINT, met                                         \
    }
#define REFUSE(name, letter)                                                                       \
    {                                                                                              \
        name, letter, OPTION_COUNT, NULL, NULL, REFUSED                                            \
    }

static const struct option_entry catalog[] = {
    {"job-name", 'J', OPTION_NAME, "NAME", "The job's name"},
    {"account", 'A', OPTION_ACCOUNT, "NAME", "The account to charge"},
    {"partition", 'p', OPTION_PARTITION, "LIST", "The first of these that admits the job"},
    {"clusters", 'M', OPTION_CLUSTERS, "NAME"},
    {"qos", 'q', OPTION_QOS, "NAME", "Quality of service"},
    {"reservation", 0, OPTION_RESERVATION, "NAME", "Run inside this reservation"},
    {"tag", 0, OPTION_TAG, "SOFTWARE", "The software used, for reports"},
    {"wckey", 0, OPTION_TAG, "SOFTWARE"},
    {"comment", 0, OPTION_COMMENT, "TEXT", "A note to keep with the job"},
    {"time", 't', OPTION_TIME, "TIME", "Limit: minutes, H:M:S, D-H, or 90s, 2h"},
    {"begin", 'b', OPTION_BEGIN, "TIME", "Not before now+2hours, 16:00 or a date"},
    {"dependency", 'd', OPTION_DEPENDENCY, "LIST", "afterok:ID, afterany:ID, singleton..."},
    {"array", 'a', OPTION_ARRAY, "TASKS", "One job for each index: 0-99%4"},
    {"hold", 'H', OPTION_HOLD, NULL, "Wait for `mete release`"},
    {"nice", 0, OPTION_NICE, "[N]", "Lower the priority, by 100 if no N"},
    {"priority", 0, OPTION_PRIORITY, "N", "For operators: raise the priority by N, or to TOP"},
    {"deadline", 0, OPTION_DEADLINE, "TIME", "Cancel it once it could not end by then"},
    {"mail-type", 0, OPTION_MAIL_TYPE, "LIST", "Send mail at BEGIN, END, FAIL, REQUEUE or ALL"},
    {"mail-user", 0, OPTION_MAIL_USER, "ADDRESS", "Send it there (default: to you)"},
    {"requeue", 0, OPTION_REQUEUE, NULL, "Run again if interrupted (the default)"},
    {"no-requeue", 0, OPTION_NO_REQUEUE, NULL, "Never run twice"},
    {"signal", 0, OPTION_SIGNAL, "SIG@S", "Warn before the limit: B:USR1@60"},

    {"ntasks", 'n', OPTION_TASKS, "N", "Tasks"},
    {"tasks", 0, OPTION_TASKS, "N"},
    {"cpus-per-task", 'c', OPTION_CPUS_PER_TASK, "N", "CPUs for each task"},
    {"nodes", 'N', OPTION_NODES, "N", "Nodes"},
    {"ntasks-per-node", 0, OPTION_TASKS_PER_NODE, "N", "Tasks on each node"},
    {"tasks-per-node", 0, OPTION_TASKS_PER_NODE, "N"},
    {"mincpus", 0, OPTION_MIN_CPUS, "N", "At least so many CPUs on each node"},
    {"mem", 0, OPTION_MEMORY, "SIZE", "Memory on each node: 4G; 0 for all"},
    {"mem-per-cpu", 0, OPTION_MEMORY_PER_CPU, "SIZE", "Memory for each CPU"},
    {"mem-per-gpu", 0, OPTION_MEMORY_PER_GPU, "SIZE", "Memory for each GPU"},
    {"tmp", 0, OPTION_TMP, "SIZE", "Temporary disk on each node: 50G"},
    {"gres", 0, OPTION_GRES, "NAME[:TYPE]:N", "On each node: gpu:a100:2,scratch:100"},
    {"gpus", 'G', OPTION_GPUS, "TYPE:N", "GPUs in all; the type is optional"},
    {"gpus-per-node", 0, OPTION_GPUS_PER_NODE, "TYPE:N", "GPUs on each node"},
    {"gpus-per-task", 0, OPTION_GPUS_PER_TASK, "TYPE:N", "GPUs for each task"},
    {"cpus-per-gpu", 0, OPTION_CPUS_PER_GPU, "N", "CPUs for each GPU"},
    {"ntasks-per-gpu", 0, OPTION_TASKS_PER_GPU, "N", "Tasks for each GPU"},
    {"hint", 0, OPTION_HINT, "HINT", "nomultithread: each CPU is a whole core"},
    {"threads-per-core", 0, OPTION_THREADS_PER_CORE, "N", "1 is --hint=nomultithread"},
    {"exclusive", 0, OPTION_EXCLUSIVE, "[]", "Take whole nodes"},
    {"constraint", 'C', OPTION_CONSTRAINT, "FEATURES", "Only nodes with these: a&b|c"},
    {"licenses", 'L', OPTION_LICENSES, "LIST", "Licences: matlab:2,ansys"},
    {"nodelist", 'w', OPTION_NODE_LIST, "NODES", "Run on these nodes"},
    {"exclude", 'x', OPTION_EXCLUDE, "NODES", "Keep off these nodes"},

    {"chdir", 'D', OPTION_DIRECTORY, "DIR", "Start in this directory"},
    {"workdir", 0, OPTION_DIRECTORY, "DIR"},
    {"input", 'i', OPTION_INPUT, "FILE", "Standard input"},
    {"output", 'o', OPTION_OUTPUT, "FILE", "Standard output (default: slurm-%j.out)"},
    {"error", 'e', OPTION_ERROR, "FILE", "Standard error (default: with the output)"},
    {"open-mode", 0, OPTION_OPEN_MODE, "MODE", "append or truncate"},
    {"export", 0, OPTION_EXPORT, "LIST", "ALL (the default), NONE, NAME, NAME=VALUE"},
    {"get-user-env", 0, OPTION_LOGIN_VARIABLES, "[]", "Add the variables of a new login shell"},
    {"propagate", 0, OPTION_PROPAGATE, "[LIST]", "Your ulimits: ALL (the default), NONE, STACK..."},
    {"ignore-pbs", 0, OPTION_IGNORE_PBS, NULL, "Skip the script's #PBS lines"},

    {"wrap", 0, OPTION_WRAP, "LINE", "Run this line with sh"},
    {"pty", 0, OPTION_PTY, NULL, "Run on this terminal"},
    {"wait", 'W', OPTION_WAIT, NULL, "Wait, and exit with the job's status"},
    {"test-only", 0, OPTION_TEST_ONLY, NULL, "Print the quote or the refusal, and submit nothing"},
    {"parsable", 0, OPTION_PARSABLE, NULL, "Print the id alone"},
    {"quiet", 'Q', OPTION_QUIET, NULL, "Print nothing but errors"},
    {"json", 0, OPTION_JSON, NULL, "Print JSON"},
    {"state", 0, OPTION_STATE, "DIR", "The scheduler's state directory"},
    {"policy", 0, OPTION_POLICY, "FILE", "For a quote: price by this policy, offline"},
    {"set", 0, OPTION_SET, "KEY=VALUE", "With --policy: change one of its keys"},
    {"user", 0, OPTION_USER, "NAME", "With --policy: the user to quote for"},
    {"help", 'h', OPTION_HELP, NULL, "Show this help"},

    HINT("acctg-freq", 0, "V", NULL),
    HINT("contiguous", 0, NULL, NULL),
    HINT("cores-per-socket", 0, "V", NULL),
    HINT("cpu-bind", 0, "V", "*"),
    HINT("cpu-freq", 0, "V", NULL),
    HINT("distribution", 'm', "V", "*"),
    HINT("gpu-bind", 0, "V", "*"),
    HINT("gpu-freq", 0, "V", NULL),
    HINT("gres-flags", 0, "V", "disable-binding"),
    HINT("kill-on-invalid-dep", 0, "V", "yes"),
    HINT("mem-bind", 0, "V", "no,none"),
    HINT("no-kill", 'k', "[V]", "*"),
    HINT("ntasks-per-core", 0, "V", "*"),
    HINT("ntasks-per-socket", 0, "V", NULL),
    HINT("oversubscribe", 's', NULL, "*"),
    HINT("prefer", 0, "V", NULL),
    HINT("profile", 0, "V", "none,NONE"),
    HINT("sockets-per-node", 0, "V", "1"),
    HINT("spread-job", 0, NULL, NULL),
    HINT("switches", 0, "V", "*"),
    HINT("time-min", 0, "V", "*"),
    HINT("use-min-nodes", 0, NULL, "*"),
    HINT("verbose", 'v', NULL, NULL),
    HINT("wait-all-nodes", 0, "V", "*"),

    REFUSE("batch", 0),
    REFUSE("bb", 0),
    REFUSE("bbf", 0),
    REFUSE("cluster-constraint", 0),
    REFUSE("container", 0),
    REFUSE("core-spec", 'S'),
    REFUSE("delay-boot", 0),
    REFUSE("export-file", 0),
    REFUSE("extra-node-info", 'B'),
    REFUSE("gid", 0),
    REFUSE("gpus-per-socket", 0),
    REFUSE("mcs-label", 0),
    REFUSE("network", 0),
    REFUSE("nodefile", 'F'),
    REFUSE("overcommit", 'O'),
    REFUSE("power", 0),
    REFUSE("reboot", 0),
    REFUSE("thread-spec", 0),
    REFUSE("uid", 0),
    {0},
};

const struct option_entry *option_catalog(void)
{
    return catalog;
}

bool option_fault(const char *name, enum error_code code, GError **error)
{
    g_autofree char *subject = g_strconcat("--", name, NULL);
    error_add_facts(error, (struct error_facts){code, subject});
    return false;
}

static void report_unknown(const char *name, GError **error)
{
    const char *names[G_N_ELEMENTS(catalog)];
    for (size_t i = 0; i < G_N_ELEMENTS(catalog); i++)
        names[i] = catalog[i].name;
    const char *nearest = text_nearest(name, names);
    if (nearest)
        (void)usage_failure(error, "there is no option --%s; did you mean --%s?", name, nearest);
    else
        (void)usage_failure(error, "there is no option --%s; see `mete submit --help`", name);
    option_fault(name, CODE_UNKNOWN_OPTION, error);
}

const struct option_entry *option_by_name(const char *name, GError **error)
{
    const struct option_entry *found = NULL;
    const struct option_entry *other = NULL;
    for (const struct option_entry *entry = catalog; entry->name && *name; entry++) {
        if (*entry->name != *name || !g_str_has_prefix(entry->name, name))
            continue;
        if (strcmp(entry->name, name) == 0)
            return entry;
        if (!found)
            found = entry;
        else if (!other && (entry->option != found->option || entry->treatment != HONOURED))
            other = entry;
    }
    if (!found)
        report_unknown(name, error);
    if (other) {
        (void)usage_failure(error, "--%s could be --%s or --%s; write it out", name, found->name,
                            other->name);
        option_fault(name, CODE_BAD_OPTION, error);
    }
    return other ? NULL : found;
}

const struct option_entry *option_by_letter(char letter, GError **error)
{
    for (const struct option_entry *entry = catalog; entry->name; entry++)
        if (entry->letter == letter)
            return entry;
    const char option[] = {'-', letter, '\0'};
    (void)usage_failure_as(error, CODE_UNKNOWN_OPTION, option,
                           "there is no option %s; see `mete submit --help`", option);
    return NULL;
}

const char *option_name(enum submit_option option)
{
    const struct option_entry *entry = catalog;
    while (entry->name && entry->option != option)
        entry++;
    return entry->name;
}

void option_describe(GString *out, const struct option_entry *entry)
{
    g_autoptr(GString) usage = g_string_new("");
    if (entry->letter)
        g_string_printf(usage, "-%c,", entry->letter);
    g_string_append_printf(usage, "%*s--%s", entry->letter ? 1 : 4, "", entry->name);
    if (entry->value && *entry->value != '[')
        g_string_append_printf(usage, "=%s", entry->value);
    else if (entry->value && entry->value[1] != ']')
        g_string_append_printf(usage, "[=%s", entry->value + 1);
    g_string_append_printf(out, "  %-28s %s\n", usage->str, entry->help);
}

void submit_options_describe(GString *out)
{
    for (const struct option_entry *entry = catalog; entry->name; entry++)
        if (entry->help)
            option_describe(out, entry);
    g_string_append(out, "\nHints, which are named in a warning where they have no effect:");
    size_t column = HELP_WIDTH;
    for (const struct option_entry *entry = catalog; entry->name; entry++) {
        if (entry->treatment != HINT)
            continue;
        size_t width = strlen(" --") + strlen(entry->name);
        bool wraps = column + width > HELP_WIDTH;
        g_string_append_printf(out, "%s --%s", wraps ? "\n " : "", entry->name);
        column = (wraps ? 1 : column) + width;
    }
    g_string_append_c(out, '\n');
}
