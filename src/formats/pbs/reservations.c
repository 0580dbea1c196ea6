/* `reservations`, from SRCFG. */
#include "base/calendar.h"
#include "formats/pbs/importer.h"

#include <string.h>

static const char *clock_text(struct importer *importer, int64_t clock_s)
{
    clock_s %= DAY_S;
    return import_text(importer, "\"%02d:%02d:%02d\"", (int)(clock_s / HOUR_S),
                       (int)(clock_s / MINUTE_S % 60), (int)(clock_s % MINUTE_S));
}

static void add_times(struct importer *importer, const struct slurm_entry *entry, GString *map)
{
    bool is_endless = slurm_value_has(entry, "PERIOD", "INFINITY");
    g_autofree char *list = g_strdelimit(
        g_ascii_strdown(slurm_value(entry, "DAYS") ? slurm_value(entry, "DAYS") : "all", -1), ":",
        ',');
    g_auto(GStrv) days = g_strsplit(list, ",", -1);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (char **day = days; *day && !is_endless && !slurm_list_has("all,[all]", *day); day++) {
        if (!weekday_add(*day, &(uint8_t){0}))
            import_fail(importer, slurm_setting(entry, "DAYS"),
                        "DAYS: `%.40s` is not a day, such as MON", *day);
        g_ptr_array_add(names, *day);
    }
    yaml_add_names(importer, map, "days", names);
    yaml_add(map, "from",
             clock_text(importer, is_endless ? 0 : pbs_duration(importer, entry, "STARTTIME")));
    yaml_add(map, "until",
             clock_text(importer, is_endless ? 0 : pbs_duration(importer, entry, "ENDTIME")));
}

/* A task is a whole node, unless RESOURCES gives its PROCS. */
static bool add_holding(struct importer *importer, const struct slurm_entry *entry, GString *map)
{
    const char *nodes = pbs_host_list(importer, entry, "HOSTLIST");
    const char *resources = slurm_value(entry, "RESOURCES");
    const char *procs = resources ? strstr(import_lower(importer, resources), "procs") : NULL;
    int64_t task_cpus =
        procs && procs[strlen("procs")] ? g_ascii_strtoll(procs + strlen("procs:"), NULL, 10) : 0;
    int64_t tasks = import_count(importer, entry, "TASKCOUNT", 0);
    if (task_cpus > 0 && nodes)
        omit(importer, entry, "RESOURCES", "it holds the listed nodes whole");
    if (nodes)
        yaml_add(map, "nodes", yaml_name(importer, nodes));
    if (nodes || slurm_value_has(entry, "HOSTLIST", "ALL"))
        return true;
    if (task_cpus <= 0 && importer->nodes->len > 0)
        task_cpus = g_array_index(importer->nodes, struct site_node, 0).stock->cpus;
    if (tasks > 0 && task_cpus > 0)
        yaml_add(map, "cpus", yaml_number(importer, (double)tasks * (double)task_cpus));
    else
        omit_as(importer, entry, "TASKCOUNT", "SRCFG", "it is left out, as its size is not known");
    return tasks > 0 && task_cpus > 0;
}

static bool is_known(struct importer *importer, const char *kind, const char *name)
{
    if (strcmp(kind, "QOS") == 0)
        return qos_index(importer, name) >= 0;
    return !*kind || (pbs_find(importer->site, kind, name) && strcmp(name, DEFAULT_ENTRY) != 0);
}

static void add_access(struct importer *importer, const struct slurm_entry *entry,
                       const char *account_kind, GString *map)
{
    const char *const lists[][3] = {{"USERLIST", "users", ""},
                                    {"GROUPLIST", "groups", ""},
                                    {"ACCOUNTLIST", "accounts", account_kind},
                                    {"CLASSLIST", "partitions", "queue"},
                                    {"QOSLIST", "qos", "QOS"}};
    g_autoptr(GString) inside = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        g_autoptr(GPtrArray) listed = pbs_names(importer, entry, lists[i][0]);
        g_autoptr(GPtrArray) known = g_ptr_array_new();
        entries_foreach (const char, name, listed)
            if (is_known(importer, lists[i][2], name))
                g_ptr_array_add(known, (char *)name);
        if (known->len < listed->len)
            omit(importer, entry, lists[i][0], "names that the files do not describe are left out");
        yaml_add_names(importer, inside, lists[i][1], known);
    }
    if (inside->len > 0)
        g_string_append_printf(map, ", allow: {%s}", inside->str);
    const char *payer = slurm_peek(entry, "CHARGEACCOUNT");
    if (payer && is_known(importer, account_kind, payer) && slurm_value(entry, "CHARGEACCOUNT"))
        yaml_add(map, "charge_idle_to", yaml_name(importer, payer));
}

/* The times count from Sunday. An occurrence in a policy lasts at most a day, so each day gets its
 * own. */
static void write_weekly(struct importer *importer, const struct slurm_entry *entry,
                         const char *name, const char *rest)
{
    static const char *const days[] = {"sun", "mon", "tue", "wed", "thu", "fri", "sat"};
    const int64_t week_s = 7 * DAY_S;
    int64_t start_s = pbs_duration(importer, entry, "STARTTIME") % week_s;
    int64_t end_s = pbs_duration(importer, entry, "ENDTIME") % week_s;
    end_s += end_s <= start_s ? week_s : 0;
    for (int part = 1;
         start_s < end_s && import_afford(importer, entry, 1 + (int64_t)strlen(rest) / 8); part++) {
        int64_t until_s = MIN(end_s, (start_s / DAY_S + 1) * DAY_S);
        put_line(importer, "  %s: {days: [%s], from: %s, until: %s%s}",
                 yaml_name(importer, import_text(importer, "%s-%d", name, part)),
                 days[start_s / DAY_S % 7], clock_text(importer, start_s),
                 clock_text(importer, until_s), rest);
        start_s = until_s;
    }
}

void write_standing_reservations(struct importer *importer)
{
    bool has_begun = false;
    const char *account_kind = has_accounts(importer) ? "account" : "";
    kind_foreach(entry, importer, "reservation")
    {
        g_autoptr(GString) map = g_string_new(NULL);
        const char *name = slurm_value(entry, "NAME") ? slurm_value(entry, "NAME") : entry->name;
        bool is_weekly =
            slurm_value_has(entry, "PERIOD", "WEEK") && slurm_value(entry, "STARTTIME,ENDTIME");
        slurm_mark_used(entry, "DEPTH");
        add_times(importer, entry, map);
        size_t after_times = map->len;
        if (!add_holding(importer, entry, map))
            continue;
        add_access(importer, entry, account_kind, map);
        if (!has_begun)
            put_section(importer, "reservations", "The standing reservations.");
        has_begun = true;
        if (is_weekly)
            write_weekly(importer, entry, name, map->str + after_times);
        else
            put_line(importer, "  %s: {%s}", yaml_name(importer, name), map->str);
    }
}
