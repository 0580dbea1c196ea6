/* `reservations`. scontrol shows the next occurrence of one that recurs, in local time. */
#include "base/calendar.h"
#include "formats/slurm/import/importer.h"

#include <string.h>

#define CARRIED_FLAGS                                                                              \
    "DAILY,WEEKLY,WEEKDAY,WEEKEND,MAINT,SPEC_NODES,ALL_NODES,STATIC,STATIC_ALLOC,PART_NODES,"      \
    "IGNORE_JOBS,OVERLAP,MAGNETIC,FLEX"

struct occurrence {
    GTimeZone *zone;
    int64_t start_s;
    int64_t end_s;
};

static int64_t instant_of(struct importer *importer, const struct slurm_entry *entry,
                          const char *key, GTimeZone *zone)
{
    const struct slurm_setting *setting = slurm_setting(entry, key);
    int64_t time_s = TIME_NONE;
    GError *cause = NULL;
    if (setting && !slurm_list_has("now", setting->value) &&
        !instant_parse(setting->value, zone, &time_s, &cause))
        import_blame(importer, setting, cause);
    return time_s;
}

static unsigned weekdays_of(const struct slurm_entry *entry, const struct occurrence *first)
{
    if (slurm_value_has(entry, "Flags", "WEEKLY"))
        return 1U << calendar_weekday(calendar_day(first->start_s, first->zone));
    if (slurm_value_has(entry, "Flags", "WEEKDAY"))
        return MONDAY_TO_FRIDAY;
    if (slurm_value_has(entry, "Flags", "WEEKEND"))
        return WEEKEND;
    return slurm_value_has(entry, "Flags", "DAILY") ? EVERY_DAY : 0;
}

static const char *instant_text(struct importer *importer, int64_t time_s, GTimeZone *zone)
{
    return import_text(importer, "%s", instant_format(time_s, zone).text);
}

static const char *clock_text(struct importer *importer, int64_t time_s, GTimeZone *zone)
{
    const char *clock = strchr(instant_text(importer, time_s, zone), 'T');
    return import_text(importer, "\"%s\"", clock ? clock + 1 : "00:00");
}

/* An occurrence in a policy lasts at most a day, but those that touch count as one. */
static void add_recurrence(struct importer *importer, const struct slurm_entry *entry,
                           const struct occurrence *first, GString *map)
{
    static const char *const names[] = {"mon", "tue", "wed", "thu", "fri", "sat", "sun"};
    unsigned days = weekdays_of(entry, first);
    int64_t length_s = first->end_s - first->start_s;
    for (int64_t day = 1; day < 7 && day * DAY_S < length_s; day++)
        days |= (days << 1 | days >> 6) & EVERY_DAY;
    if (length_s > DAY_S && length_s % DAY_S)
        omit(importer, entry, "Duration",
             "one that recurs and is over a day long lasts whole days");
    g_autoptr(GPtrArray) listed = g_ptr_array_new();
    for (size_t day = 0; day < G_N_ELEMENTS(names); day++)
        if (days >> day & 1U)
            g_ptr_array_add(listed, (char *)names[day]);
    yaml_add_names(importer, map, "days", listed);
    yaml_add(map, "from", clock_text(importer, first->start_s, first->zone));
    yaml_add(map, "until",
             clock_text(importer, length_s < DAY_S ? first->end_s : first->start_s, first->zone));
}

static bool add_times(struct importer *importer, const struct slurm_entry *entry, GString *map)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    struct occurrence first = {zone, instant_of(importer, entry, "StartTime", zone),
                               instant_of(importer, entry, "EndTime", zone)};
    int64_t length_s = import_duration(importer, entry, "Duration", TIME_NEVER);
    if (first.start_s == TIME_NONE && first.end_s != TIME_NONE) {
        yaml_add(map, "end", instant_text(importer, first.end_s, zone));
        return true;
    }
    if (first.end_s == TIME_NONE)
        first.end_s = length_s < TIME_NEVER ? first.start_s + length_s : TIME_NEVER;
    if (first.start_s == TIME_NONE || first.end_s <= first.start_s)
        return false;
    yaml_add(map, "start", instant_text(importer, first.start_s, zone));
    if (weekdays_of(entry, &first))
        add_recurrence(importer, entry, &first, map);
    else if (first.end_s < TIME_NEVER)
        yaml_add(map, "end", instant_text(importer, first.end_s, zone));
    return true;
}

static int64_t cpus_of(struct importer *importer, const struct slurm_entry *entry)
{
    g_auto(GStrv) items = slurm_items(entry, "TRES");
    double cpus = (double)import_count(importer, entry, "CoreCnt", 0);
    for (char **item = items; *item; item++)
        if (g_str_has_prefix(*item, "cpu="))
            tres_count_parse(*item + strlen("cpu="), &cpus, NULL);
    return (int64_t)MIN(cpus, INT32_MAX);
}

static bool add_holding(struct importer *importer, const struct slurm_entry *entry, GString *map)
{
    int64_t cpus = cpus_of(importer, entry);
    bool has_nodes = slurm_value(entry, "Nodes");
    struct site_partition held = nodes_of_entry(importer, entry);
    bool is_part =
        (double)cpus < total_of(importer, (struct slot){.measure = MEASURE_CPUS}, held.nodes);
    if (cpus > 0 && (is_part || slurm_value(entry, "CoreIDs") || !has_nodes)) {
        yaml_add(map, "cpus", yaml_number(importer, (double)cpus));
        if (has_nodes)
            omit(importer, entry, "Nodes",
                 "it has only some of their cores, so it holds that many anywhere");
        return true;
    }
    if (held.host_list)
        yaml_add(map, "nodes", yaml_name(importer, held.host_list));
    return !held.is_empty;
}

/* Leaves out a list of those who are kept out, each of whom has a `-` in front. */
static GPtrArray *admitted(struct importer *importer, const struct slurm_entry *entry,
                           const char *key)
{
    g_auto(GStrv) items = slurm_items(entry, key);
    GPtrArray *names = g_ptr_array_new();
    for (char **item = items; *item && import_afford(importer, entry, 1); item++) {
        if (**item == '-')
            omit(importer, entry, key, "a reservation has no list of those who are kept out");
        else if (slurm_list_has("Accounts,QOS", key))
            g_ptr_array_add(names, (char *)import_lower(importer, *item));
        else
            g_ptr_array_add(names, (char *)import_text(importer, "%s", *item));
    }
    return names;
}

/* Slurm asks a job to match every list, and a policy any one, so only the narrowest kind is kept.
 */
static void add_access(struct importer *importer, const struct slurm_entry *entry, GString *map)
{
    static const char *const keys[][2] = {
        {"Users", "users"}, {"Groups", "groups"}, {"Accounts", "accounts"}, {"QOS", "qos"}};
    bool has_list = false;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        g_autoptr(GPtrArray) names = admitted(importer, entry, keys[i][0]);
        if (strcmp(keys[i][0], "Accounts") == 0)
            drop_unknown_accounts(importer, entry, "Accounts", names);
        if (names->len > 0 && has_list)
            omit(importer, entry, keys[i][0], "a reservation asks a job to match only one list");
        else if (names->len > 0)
            g_string_append_printf(map, ", allow: {%s: %s}", keys[i][1],
                                   yaml_names(importer, names));
        has_list = has_list || names->len > 0;
    }
}

static void omit_flags(struct importer *importer, const struct slurm_entry *entry)
{
    g_auto(GStrv) flags = slurm_items(entry, "Flags");
    for (char **flag = flags; *flag; flag++)
        if (!slurm_list_has(CARRIED_FLAGS, *flag))
            omit_as(importer, entry, "Flags", import_text(importer, "Flags=%.80s", *flag),
                    "mete has no such flag");
}

static bool is_gate(const struct slurm_entry *entry)
{
    return strcmp(entry->name, GATE_LICENSE) == 0;
}

void write_reservations(struct importer *importer)
{
    bool has_begun = false;
    entries_foreach (const struct slurm_entry, entry, importer->site->reservations) {
        g_autoptr(GString) map = g_string_new(NULL);
        if (is_gate(entry))
            continue;
        slurm_mark_used(entry, "NodeCnt,NodeName,CoreIDs,Features,PartitionName,State,Watts");
        if (!add_times(importer, entry, map) || !add_holding(importer, entry, map)) {
            omit_as(importer, entry, "Nodes", "ReservationName",
                    "it holds no nodes or CPUs at a stated time");
            continue;
        }
        add_access(importer, entry, map);
        omit_flags(importer, entry);
        if (!has_begun)
            put_section(importer, "reservations", "Jobs that they allow use them without asking.");
        has_begun = true;
        put_line(importer, "  %s: {%s}", yaml_name(importer, entry->name), map->str);
        omit_unused_of(importer, entry);
    }
}
