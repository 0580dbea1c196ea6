/* Reservations. Slurm takes the next occurrence of one that recurs, in local time. */
#include "base/calendar.h"
#include "formats/slurm/export/exporter.h"

#include <inttypes.h>

static const char *local_text(struct exporter *exporter, int64_t time_s)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    return export_text(exporter, "%s", instant_format(time_s, zone).text);
}

static void describe_access(struct exporter *exporter, const struct selector *allow,
                            const char *setting, struct item *item)
{
    const struct {
        const char *key;
        name_list names;
    } lists[] = {{"Accounts", allow->accounts}, {"Groups", allow->groups}, {"Users", allow->users}};
    bool has_list = false;
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        if (!lists[i].names || !*lists[i].names)
            continue;
        if (has_list)
            note_gap(exporter, setting,
                     "Slurm asks a job to match every list, so only one is given");
        else
            item_set(item, lists[i].key, export_names(exporter, lists[i].names));
        has_list = true;
    }
    if (!has_list)
        item_set(item, "Users", "root");
    if (allow->qos || allow->partitions)
        note_gap(exporter, setting,
                 "not every release of Slurm opens one to a QOS or a partition; name its users");
}

static struct item *describe_holding(struct exporter *exporter,
                                     const struct reservation *reservation, const char *name,
                                     const char *recurrence)
{
    struct item *item = item_for(exporter, ITEM_RESERVATION, name, NULL);
    if (reservation->cpus > 0)
        item_set(item, "CoreCnt", export_text(exporter, "%" PRId64, reservation->cpus));
    else
        item_set(item, "Nodes",
                 reservation->nodes
                     ? export_text(exporter, "'%s'", export_host_list(exporter, reservation->nodes))
                     : "ALL");
    item_set(
        item, "Flags",
        export_text(exporter, "IGNORE_JOBS,MAGNETIC,FLEX%s%s", *recurrence ? "," : "", recurrence));
    describe_access(exporter, &reservation->allow,
                    export_text(exporter, "reservations.%s", reservation->name), item);
    return item;
}

static void describe_standing(struct exporter *exporter, const struct reservation *reservation,
                              const char *name, unsigned weekdays, const char *recurrence)
{
    GTimeZone *zone = exporter->policy->zone;
    int64_t earliest_s = MAX(exporter->now_s, reservation->start_s);
    int64_t day = calendar_day(earliest_s, zone);
    while (!(weekdays >> calendar_weekday(day) & 1U) ||
           calendar_instant(day, reservation->from_clock_s, zone) < earliest_s)
        day++;
    int64_t length_s = reservation->until_clock_s - reservation->from_clock_s;
    struct item *item = describe_holding(exporter, reservation, name, recurrence);
    item_set(item, "StartTime",
             local_text(exporter, calendar_instant(day, reservation->from_clock_s, zone)));
    item_set(item, "Duration",
             export_duration(exporter, length_s > 0 ? length_s : length_s + DAY_S,
                             export_text(exporter, "reservations.%s", reservation->name)));
}

/* Days that Slurm has no flag for become a weekly reservation each. */
static void describe_recurrence(struct exporter *exporter, const struct reservation *reservation)
{
    static const struct {
        unsigned weekdays;
        const char *flag;
    } flags[] = {{EVERY_DAY, "DAILY"}, {MONDAY_TO_FRIDAY, "WEEKDAY"}, {WEEKEND, "WEEKEND"}};
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        if (reservation->weekdays == flags[i].weekdays) {
            describe_standing(exporter, reservation, reservation->name, flags[i].weekdays,
                              flags[i].flag);
            return;
        }
    }
    for (int day = 0; day < 7; day++)
        if (reservation->weekdays >> day & 1U)
            describe_standing(exporter, reservation,
                              reservation->weekdays == 1U << day
                                  ? reservation->name
                                  : export_text(exporter, "%s-%d", reservation->name, day + 1),
                              1U << day, "WEEKLY");
}

static void describe_reservation(struct exporter *exporter, const struct reservation *reservation)
{
    const char *setting = export_text(exporter, "reservations.%s", reservation->name);
    if (reservation->end_s <= exporter->now_s) {
        note_gap(exporter, setting, "it is over");
        return;
    }
    if (reservation->charge_idle_to)
        note_gap(exporter, setting, "Slurm charges nobody for idle time");
    if (reservation->weekdays && reservation->end_s < TIME_NEVER)
        note_gap(exporter, setting, "in Slurm it recurs until it is deleted");
    if (reservation->weekdays) {
        describe_recurrence(exporter, reservation);
        return;
    }
    struct item *item = describe_holding(exporter, reservation, reservation->name, "");
    item_set(item, "StartTime",
             reservation->start_s > exporter->now_s ? local_text(exporter, reservation->start_s)
                                                    : "now");
    if (reservation->end_s < TIME_NEVER)
        item_set(item, "EndTime", local_text(exporter, reservation->end_s));
    else
        item_set(item, "Duration", "UNLIMITED");
}

void describe_reservations(struct exporter *exporter)
{
    for (int32_t i = 0; i < exporter->policy->reservation_count; i++)
        describe_reservation(exporter, &exporter->policy->reservations[i]);
}
