#include "formats/slurm/downtime.h"

#include "base/hostlist.h"
#include "base/text.h"
#include "formats/jobs/dates.h"
#include "formats/slurm/records.h"

#include <string.h>

#define ROWS_MAX 50000

#define SAVE_EVENTS "sacctmgr -P show event start=DATE"
#define SAVE_RESERVATIONS                                                                          \
    "sacctmgr -P show reservation start=DATE format=Name,Start,End,NodeNames,TRES,Flags"

struct reading {
    GArray *list;
    struct dates dates;
    struct slurm_place place;
    bool is_of_events;
    char **headings;
    char **cells;
    GError **error;
};

static void downtime_clear(void *data)
{
    struct downtime *downtime = data;
    g_free(downtime->nodes);
    g_free(downtime->reservation);
    g_free(downtime->reason);
}

GArray *downtime_list_new(void)
{
    GArray *list = g_array_new(false, true, sizeof(struct downtime));
    g_array_set_clear_func(list, downtime_clear);
    return list;
}

#define START "TimeStart,Time Start,Start,StartTime"
#define END "TimeEnd,Time End,End,EndTime"
#define NODES "NodeName,Node Name,NodeNames,Nodes"

/* NULL if the table has no such column, or the cell is empty. */
static const char *cell(const struct reading *reading, const char *keys)
{
    for (guint i = 0; reading->headings[i] && reading->cells[i]; i++)
        if (slurm_list_has(keys, reading->headings[i]))
            return *reading->cells[i] && strcmp(reading->cells[i], "(null)") != 0
                       ? reading->cells[i]
                       : NULL;
    return NULL;
}

static bool read_time(struct reading *reading, const char *keys, int64_t *time_s)
{
    const char *text = cell(reading, keys);
    g_autoptr(GError) cause = NULL;
    *time_s = TIME_NEVER;
    return !text || slurm_list_has("Unknown,None", text) ||
           dates_read(&reading->dates, text, time_s, &cause) ||
           slurm_failure(&reading->place, reading->error, "%s", cause->message);
}

static int64_t cpus_in(const char *tres)
{
    const char *count = tres ? strstr(tres, "cpu=") : NULL;
    return count ? CLAMP(g_ascii_strtoll(count + strlen("cpu="), NULL, 10), 0, INT32_MAX) : 0;
}

static bool has_word(const char *text, const char *word)
{
    g_autofree char *upper = g_ascii_strup(text ? text : "", -1);
    return strstr(upper, word) != NULL;
}

static bool check_nodes(struct reading *reading, const char *nodes)
{
    g_autoptr(GError) cause = NULL;
    if (g_str_has_suffix(nodes, "+"))
        return slurm_failure(&reading->place, reading->error,
                             "sacctmgr has cut `%s` short; save the table with `sacctmgr -P`",
                             nodes);
    return hostlist_count(nodes, HOSTLIST_MAX_NAMES, &cause) > 0 ||
           slurm_failure(&reading->place, reading->error, "%s", cause->message);
}

static bool add_row(struct reading *reading)
{
    const char *nodes = cell(reading, NODES);
    const char *state = cell(reading, reading->is_of_events ? "State" : "Flags");
    struct downtime row = {.cpus = cpus_in(cell(reading, "TRES"))};
    /* An event of no node tells of the cluster's size, and one that saves power takes none away. */
    if (reading->is_of_events ? !nodes || (has_word(state, "~") && !has_word(state, "DOWN") &&
                                           !has_word(state, "DRAIN"))
                              : !nodes && !row.cpus)
        return true;
    if (!read_time(reading, START, &row.start_s) || !read_time(reading, END, &row.end_s) ||
        (nodes && !check_nodes(reading, nodes)))
        return false;
    if (row.start_s == TIME_NEVER || row.end_s < row.start_s)
        return slurm_failure(&reading->place, reading->error,
                             "the row has no start, or ends before it");
    if (row.end_s == row.start_s)
        return true;
    const char *name = reading->is_of_events ? NULL : cell(reading, "Name,ReservationName");
    const char *reason = reading->is_of_events ? cell(reading, "Reason") : name;
    row.nodes = g_strdup(nodes);
    row.is_planned = !reading->is_of_events || has_word(state, "MAINT");
    row.reservation = has_word(state, "MAINT") ? NULL : g_strdup(name);
    row.reason = g_strconcat("from Slurm", reason ? ": " : NULL, reason, NULL);
    g_array_append_val(reading->list, row);
    return reading->list->len <= ROWS_MAX ||
           slurm_failure(&reading->place, reading->error,
                         "at most %d events and reservations can be read", ROWS_MAX);
}

static GStrv split_stripped(const char *line, const char *rule)
{
    GStrv cells = slurm_split_row(line, rule);
    for (char **each = cells; *each; each++)
        g_strstrip(*each);
    return cells;
}

static bool is_heading(struct reading *reading, char **headings)
{
    reading->headings = reading->cells = headings;
    return cell(reading, START) && cell(reading, END) &&
           (reading->is_of_events ? cell(reading, NODES) != NULL
                                  : cell(reading, "Name") && cell(reading, NODES ",TRES"));
}

/* Whatever stands above the heading, such as the command itself, is passed over. */
static bool read_table(struct reading *reading, char *cursor)
{
    g_auto(GStrv) headings = NULL;
    const char *rule = NULL;
    for (char *line; (line = slurm_next_line(&cursor, &reading->place));) {
        if (!headings && cursor && *cursor == '-')
            rule = slurm_next_line(&cursor, &reading->place);
        g_auto(GStrv) cells = split_stripped(line, rule);
        if (is_heading(reading, cells)) {
            g_strfreev(headings);
            headings = g_steal_pointer(&cells);
        } else if (headings && line[strspn(line, " \t|-")] && *line != '#') {
            reading->headings = headings;
            if (g_strv_length(cells) + 1 < g_strv_length(headings))
                return slurm_failure(&reading->place, reading->error,
                                     "the row has %u columns, and the heading %u",
                                     g_strv_length(cells), g_strv_length(headings));
            if (!add_row(reading))
                return false;
        }
    }
    return headings || failure(reading->error,
                               "%s: no heading names the %s and their start and "
                               "end; save the table with `%s`",
                               reading->place.file,
                               reading->is_of_events ? "nodes" : "reservations, their nodes",
                               reading->is_of_events ? SAVE_EVENTS : SAVE_RESERVATIONS);
}

static bool read_shown(struct reading *reading, struct slurm_site *site, const char *text)
{
    static const char *const keys[] = {"Name", "StartTime", "EndTime", "Nodes",
                                       "TRES", "Flags",     NULL};
    if (!slurm_parse_reservations(site, text, reading->place.file, reading->error))
        return false;
    for (guint i = 0; i < site->reservations->len; i++) {
        const struct slurm_entry *entry = site->reservations->pdata[i];
        const char *cells[G_N_ELEMENTS(keys)] = {entry->name};
        for (size_t key = 1; keys[key]; key++)
            cells[key] = slurm_peek(entry, keys[key]) ? slurm_peek(entry, keys[key]) : "";
        reading->headings = (char **)keys;
        reading->cells = (char **)cells;
        reading->place.line = entry->line;
        if (!add_row(reading))
            return false;
    }
    return true;
}

static bool read_file(GArray *list, const char *path, GTimeZone *zone, bool is_of_events,
                      GError **error)
{
    g_autoptr(SlurmSite) site = slurm_site_new();
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree struct reading *reading = g_new(struct reading, 1);
    *reading = (struct reading){list, {zone}, {path}, is_of_events, .error = error};
    if (!slurm_site_load(site, path, text, error))
        return false;
    g_auto(GStrv) lines = g_strsplit(text->str, "\n", ROWS_MAX);
    dates_learn_order(&reading->dates, lines);
    bool is_shown = strstr(text->str, "ReservationName=") || strstr(text->str, "No reservations");
    return is_shown && !is_of_events ? read_shown(reading, site, text->str)
                                     : read_table(reading, text->str);
}

bool downtime_read_events(GArray *list, const char *path, GTimeZone *zone, GError **error)
{
    return read_file(list, path, zone, true, error);
}

bool downtime_read_reservations(GArray *list, const char *path, GTimeZone *zone, GError **error)
{
    return read_file(list, path, zone, false, error);
}
