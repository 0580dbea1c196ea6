#include "formats/submit/catalog.h"

#include "base/text.h"

#include <string.h>

#define HELP_WIDTH 96
#define IGNORE(name, letter, value)                                                                \
    {                                                                                              \
        name, letter, value, OPTION_COUNT, NULL, IGNORED                                           \
    }
#define REFUSE(name, letter)                                                                       \
    {                                                                                              \
        name, letter, NULL, OPTION_COUNT, NULL, REFUSED                                            \
    }

static const struct option_entry catalog[] = {
    {"job-name", 'J', "NAME", OPTION_NAME, "The job's name"},
    {"account", 'A', "NAME", OPTION_ACCOUNT, "The account to charge"},
    {"partition", 'p', "LIST", OPTION_PARTITION, "The first of these that admits the job"},
    {"qos", 'q', "NAME", OPTION_QOS, "Quality of service"},
    {"reservation", 0, "NAME", OPTION_RESERVATION, "Run inside this reservation"},
    {"tag", 0, "SOFTWARE", OPTION_TAG, "The software used, for reports"},
    {"comment", 0, "TEXT", OPTION_COMMENT, "A note to keep with the job"},
    {"time", 't', "TIME", OPTION_TIME, "Limit: minutes, H:M:S, D-H, or 90s, 2h"},
    {"begin", 'b', "TIME", OPTION_BEGIN, "Not before now+2hours, 16:00 or a date"},
    {"dependency", 'd', "LIST", OPTION_DEPENDENCY, "afterok:ID, afterany:ID, singleton..."},
    {"array", 'a', "TASKS", OPTION_ARRAY, "One job for each index: 0-99%4"},
    {"hold", 'H', NULL, OPTION_HOLD, "Wait for `mete release`"},
    {"nice", 0, "[N]", OPTION_NICE, "Lower the priority, by 100 if no N"},
    {"requeue", 0, NULL, OPTION_REQUEUE, "Run again if interrupted (the default)"},
    {"no-requeue", 0, NULL, OPTION_NO_REQUEUE, "Never run twice"},
    {"signal", 0, "SIG@S", OPTION_SIGNAL, "Warn before the limit: B:USR1@60"},

    {"ntasks", 'n', "N", OPTION_TASKS, "Tasks"},
    {"tasks", 0, "N", OPTION_TASKS},
    {"cpus-per-task", 'c', "N", OPTION_CPUS_PER_TASK, "CPUs for each task"},
    {"nodes", 'N', "N", OPTION_NODES, "Nodes"},
    {"ntasks-per-node", 0, "N", OPTION_TASKS_PER_NODE, "Tasks on each node"},
    {"tasks-per-node", 0, "N", OPTION_TASKS_PER_NODE},
    {"mincpus", 0, "N", OPTION_MIN_CPUS, "At least so many CPUs on each node"},
    {"mem", 0, "SIZE", OPTION_MEMORY, "Memory on each node: 4G; 0 for all"},
    {"mem-per-cpu", 0, "SIZE", OPTION_MEMORY_PER_CPU, "Memory for each CPU"},
    {"mem-per-gpu", 0, "SIZE", OPTION_MEMORY_PER_GPU, "Memory for each GPU"},
    {"gres", 0, "gpu[:TYPE]:N", OPTION_GRES, "GPUs on each node"},
    {"gpus", 'G', "TYPE:N", OPTION_GPUS, "GPUs in all; the type is optional"},
    {"gpus-per-node", 0, "TYPE:N", OPTION_GPUS_PER_NODE, "GPUs on each node"},
    {"gpus-per-task", 0, "TYPE:N", OPTION_GPUS_PER_TASK, "GPUs for each task"},
    {"cpus-per-gpu", 0, "N", OPTION_CPUS_PER_GPU, "CPUs for each GPU"},
    {"ntasks-per-gpu", 0, "N", OPTION_TASKS_PER_GPU, "Tasks for each GPU"},
    {"hint", 0, "HINT", OPTION_HINT, "nomultithread: each CPU is a whole core"},
    {"threads-per-core", 0, "N", OPTION_THREADS_PER_CORE, "1 is --hint=nomultithread"},
    {"exclusive", 0, "[]", OPTION_EXCLUSIVE, "Take whole nodes"},
    {"constraint", 'C', "FEATURES", OPTION_CONSTRAINT, "Only nodes with these: a&b|c"},
    {"licenses", 'L', "LIST", OPTION_LICENSES, "Licences: matlab:2,ansys"},
    {"nodelist", 'w', "NODES", OPTION_NODE_LIST, "Run on these nodes"},
    {"exclude", 'x', "NODES", OPTION_EXCLUDE, "Keep off these nodes"},

    {"chdir", 'D', "DIR", OPTION_DIRECTORY, "Start in this directory"},
    {"workdir", 0, "DIR", OPTION_DIRECTORY},
    {"input", 'i', "FILE", OPTION_INPUT, "Standard input"},
    {"output", 'o', "FILE", OPTION_OUTPUT, "Standard output (default: slurm-%j.out)"},
    {"error", 'e', "FILE", OPTION_ERROR, "Standard error (default: with the output)"},
    {"open-mode", 0, "MODE", OPTION_OPEN_MODE, "append or truncate"},
    {"export", 0, "LIST", OPTION_EXPORT, "ALL (the default), NONE, NAME, NAME=VALUE"},
    {"ignore-pbs", 0, NULL, OPTION_IGNORE_PBS, "Skip the script's #PBS lines"},

    {"wrap", 0, "LINE", OPTION_WRAP, "Run this line with sh"},
    {"pty", 0, NULL, OPTION_PTY, "Run on this terminal"},
    {"wait", 'W', NULL, OPTION_WAIT, "Wait, and exit with the job's status"},
    {"test-only", 0, NULL, OPTION_TEST_ONLY, "Print the quote and submit nothing"},
    {"parsable", 0, NULL, OPTION_PARSABLE, "Print the id alone"},
    {"quiet", 'Q', NULL, OPTION_QUIET, "Print nothing but errors"},
    {"json", 0, NULL, OPTION_JSON, "Print JSON"},
    {"state", 0, "DIR", OPTION_STATE, "The scheduler's state directory"},
    {"policy", 0, "FILE", OPTION_POLICY, "For a quote: price by this policy, offline"},
    {"set", 0, "KEY=VALUE", OPTION_SET, "With --policy: change one of its keys"},
    {"user", 0, "NAME", OPTION_USER, "With --policy: the user to quote for"},
    {"help", 'h', NULL, OPTION_HELP, "Show this help"},

    IGNORE("acctg-freq", 0, "V"),
    IGNORE("contiguous", 0, NULL),
    IGNORE("cores-per-socket", 0, "V"),
    IGNORE("cpu-bind", 0, "V"),
    IGNORE("cpu-freq", 0, "V"),
    IGNORE("distribution", 'm', "V"),
    IGNORE("get-user-env", 0, "[V]"),
    IGNORE("gpu-bind", 0, "V"),
    IGNORE("gpu-freq", 0, "V"),
    IGNORE("gres-flags", 0, "V"),
    IGNORE("kill-on-invalid-dep", 0, "V"),
    IGNORE("mail-type", 0, "V"),
    IGNORE("mail-user", 0, "V"),
    IGNORE("mem-bind", 0, "V"),
    IGNORE("no-kill", 'k', "[V]"),
    IGNORE("ntasks-per-core", 0, "V"),
    IGNORE("ntasks-per-socket", 0, "V"),
    IGNORE("oversubscribe", 's', NULL),
    IGNORE("prefer", 0, "V"),
    IGNORE("profile", 0, "V"),
    IGNORE("propagate", 0, "[V]"),
    IGNORE("sockets-per-node", 0, "V"),
    IGNORE("spread-job", 0, NULL),
    IGNORE("switches", 0, "V"),
    IGNORE("time-min", 0, "V"),
    IGNORE("use-min-nodes", 0, NULL),
    IGNORE("verbose", 'v', NULL),
    IGNORE("wait-all-nodes", 0, "V"),
    IGNORE("wckey", 0, "V"),

    REFUSE("batch", 0),
    REFUSE("bb", 0),
    REFUSE("bbf", 0),
    REFUSE("cluster-constraint", 0),
    REFUSE("clusters", 'M'),
    REFUSE("container", 0),
    REFUSE("core-spec", 'S'),
    REFUSE("deadline", 0),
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
    REFUSE("priority", 0),
    REFUSE("reboot", 0),
    REFUSE("thread-spec", 0),
    REFUSE("tmp", 0),
    REFUSE("uid", 0),
    {0},
};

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
}

const struct option_entry *option_by_name(const char *name, GError **error)
{
    const struct option_entry *found = NULL;
    const struct option_entry *rival = NULL;
    for (const struct option_entry *entry = catalog; entry->name && *name; entry++) {
        if (strcmp(entry->name, name) == 0)
            return entry;
        if (!g_str_has_prefix(entry->name, name))
            continue;
        if (!found)
            found = entry;
        else if (!rival && (entry->option != found->option || entry->treatment != HONOURED))
            rival = entry;
    }
    if (!found)
        report_unknown(name, error);
    if (rival)
        (void)usage_failure(error, "--%s could be --%s or --%s; write it out", name, found->name,
                            rival->name);
    return rival ? NULL : found;
}

const struct option_entry *option_by_letter(char letter, GError **error)
{
    for (const struct option_entry *entry = catalog; entry->name; entry++)
        if (entry->letter == letter)
            return entry;
    (void)usage_failure(error, "there is no option -%c; see `mete submit --help`", letter);
    return NULL;
}

const char *option_name(enum submit_option option)
{
    const struct option_entry *entry = catalog;
    while (entry->name && entry->option != option)
        entry++;
    return entry->name;
}

static void describe_entry(GString *out, const struct option_entry *entry)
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
            describe_entry(out, entry);
    g_string_append(out, "\nAccepted and ignored:");
    size_t column = HELP_WIDTH;
    for (const struct option_entry *entry = catalog; entry->name; entry++) {
        if (entry->treatment != IGNORED)
            continue;
        size_t width = strlen(" --") + strlen(entry->name);
        bool wraps = column + width > HELP_WIDTH;
        g_string_append_printf(out, "%s --%s", wraps ? "\n " : "", entry->name);
        column = (wraps ? 1 : column) + width;
    }
    g_string_append_c(out, '\n');
}
