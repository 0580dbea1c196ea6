/* `reservations` and `outages`. */
#include "base/calendar.h"
#include "base/hostlist.h"
#include "formats/policy/reader.h"

#include <inttypes.h>
#include <string.h>

static bool read_day(struct reader *reader, const struct tree *value, uint8_t *weekdays)
{
    if (!expect_text(reader, value))
        return false;
    if (weekday_add(value->text, weekdays))
        return true;
    return reject(reader, value, "`%s` is not one of mon, tue, wed, thu, fri, sat, sun",
                  value->text);
}

static bool read_days(struct reader *reader, const struct tree *value, void *target)
{
    if (value->kind == TREE_TEXT)
        return read_day(reader, value, target);
    if (value->kind != TREE_LIST || value->children->len == 0)
        return reject(reader, value, "expected a list of days, such as [mon, tue]");
    tree_foreach (child, value)
        if (!read_day(reader, child, target))
            return false;
    return true;
}

static bool read_clock(struct reader *reader, const struct tree *value, void *target)
{
    return expect_text(reader, value) &&
           located(reader, value, time_of_day_parse(value->text, target, reader->error));
}

static bool read_instant(struct reader *reader, const struct tree *value, void *target)
{
    return expect_text(reader, value) &&
           located(reader, value,
                   instant_parse(value->text, reader->policy->zone, target, reader->error));
}

/* A date with no time of day includes that day. */
static bool read_end(struct reader *reader, const struct tree *value, void *target)
{
    int64_t *end_s = target;
    GTimeZone *zone = reader->policy->zone;
    if (!read_instant(reader, value, end_s))
        return false;
    if (g_pattern_match_simple("?*-?*-?*", value->text) && !strchr(value->text, ':'))
        *end_s = calendar_instant(calendar_day(*end_s, zone) + 1, 0, zone);
    return true;
}

static bool read_reserved_cpus(struct reader *reader, const struct tree *value, void *target)
{
    if (tree_given(value->parent, "nodes"))
        return reject(reader, value, "give `cpus` or `nodes`, not both");
    if (!read_integer(reader, value, 1, INT32_MAX, target))
        return false;
    int64_t cluster_cpus = policy_cpu_count(reader->policy);
    return cluster_cpus == 0 || *(int64_t *)target <= cluster_cpus ||
           reject(reader, value, "the cluster has only %" PRId64 " CPUs", cluster_cpus);
}

static bool read_reservation(struct reader *reader, const struct tree *value, void *target)
{
    static const struct field fields[] = {
        {"days", read_days, offsetof(struct reservation, weekdays)},
        {"from", read_clock, offsetof(struct reservation, from_clock_s)},
        {"until", read_clock, offsetof(struct reservation, until_clock_s)},
        {"start", read_instant, offsetof(struct reservation, start_s)},
        {"end", read_end, offsetof(struct reservation, end_s)},
        {"cpus", read_reserved_cpus, offsetof(struct reservation, cpus)},
        {"nodes", read_host_list, offsetof(struct reservation, nodes)},
        {"allow", read_selector, offsetof(struct reservation, allow)},
        {"charge_idle_to", read_account_name, offsetof(struct reservation, charge_idle_to)},
        {0},
    };
    struct reservation *reservation = target;
    reservation->name = policy_keep(reader->policy, value->key);
    reservation->start_s = TIME_NONE;
    reservation->end_s = TIME_NEVER;
    if (!read_fields(reader, value, fields, reservation))
        return false;
    if (value->children->len == 0)
        return reject(reader, value, "say when it holds, with `days`, `from` or `start`");
    if (reservation->from_clock_s >= DAY_S)
        return reject(reader, tree_child(value, "from"), "write the start of a day as 00:00");
    if (!reservation->weekdays && (tree_given(value, "from") || tree_given(value, "until")))
        reservation->weekdays = EVERY_DAY;
    return reservation->start_s < reservation->end_s ||
           reject(reader, tree_child(value, "end"), "it is not after `start`");
}

bool read_reservations(struct reader *reader, const struct tree *value, void *target)
{
    struct policy *policy = target;
    policy->reservations = read_entries(reader, value, TREE_MAP, sizeof(struct reservation),
                                        read_reservation, &policy->reservation_count);
    return policy->reservations != NULL;
}

static bool read_lost_cpus(struct reader *reader, const struct tree *value, void *target)
{
    if (tree_given(value->parent, "nodes"))
        return reject(reader, value, "give `cpus` or `nodes`, not both");
    return read_integer(reader, value, 1, INT32_MAX, target);
}

static bool read_lost_nodes(struct reader *reader, const struct tree *value, void *target)
{
    return read_text(reader, value, target) &&
           located(reader, value,
                   hostlist_count(value->text, HOSTLIST_MAX_NAMES, reader->error) > 0);
}

static bool read_outage(struct reader *reader, const struct tree *value, void *target)
{
    static const struct field fields[] = {
        {"start", read_instant, offsetof(struct outage, start_s)},
        {"end", read_end, offsetof(struct outage, end_s)},
        {"cpus", read_lost_cpus, offsetof(struct outage, cpus)},
        {"nodes", read_lost_nodes, offsetof(struct outage, nodes)},
        {"planned", read_switch, offsetof(struct outage, is_planned)},
        {0},
    };
    struct outage *outage = target;
    return read_fields(reader, value, fields, outage) && expect_key(reader, value, "start") &&
           expect_key(reader, value, "end") &&
           (outage->start_s < outage->end_s ||
            reject(reader, tree_child(value, "end"), "it is not after `start`"));
}

bool read_outages(struct reader *reader, const struct tree *value, void *target)
{
    struct policy *policy = target;
    if (value->children->len > POLICY_OUTAGES_MAX)
        return reject(reader, value, "there can be at most %d outages", POLICY_OUTAGES_MAX);
    policy->outages = read_entries(reader, value, TREE_LIST, sizeof(struct outage), read_outage,
                                   &policy->outage_count);
    return policy->outages != NULL;
}
