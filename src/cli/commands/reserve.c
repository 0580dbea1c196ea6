#include "cli/cells.h"
#include "cli/client.h"
#include "cli/command.h"
#include "cli/output.h"
#include "formats/submit_values.h"
#include "store/codec.h"

#include <string.h>

extern const struct command command_reserve;

enum value {
    START,
    END,
    DURATION,
    DAYS,
    FROM,
    UNTIL,
    CPUS,
    NODES,
    CHARGE_IDLE_TO,
    USERS, /* this and the rest say who is allowed */
    GROUPS,
    ACCOUNTS,
    PARTITIONS,
    QOS,
    VALUE_COUNT,
};

static const struct {
    const char *name;
    const char *operand;
    const char *help;
} values[] = {
    {"start", "TIME", "When it starts, such as 2026-03-02T08:00 or now+1hour (default: now)"},
    {"end", "TIME", "When it ends"},
    {"duration", "DURATION", "How long it lasts, instead of --end"},
    {"days", "mon,tue,...", "A standing reservation's days (default: all)"},
    {"from", "HH:MM", "When a standing reservation starts on those days"},
    {"until", "HH:MM", "When it ends; this may be on the next day"},
    {"cpus", "N", "Reserve so many CPUs"},
    {"nodes", "LIST", "Reserve these nodes (default: all)"},
    {"charge-idle-to", "ACCOUNT", "Who pays for reserved time that stands idle"},
    {"users", "A,B,...", "Allow these users"},
    {"groups", "A,B,...", "Allow these groups"},
    {"accounts", "A,B,...", "Allow these accounts"},
    {"partitions", "A,B,...", "Allow jobs of these partitions"},
    {"qos", "A,B,...", "Allow these QOS"},
};

typedef struct flags {
    char *given[VALUE_COUNT];
    char *state;
    gboolean maintenance;
    gboolean as_json;
} Flags;

static void flags_clear(struct flags *flags)
{
    for (enum value value = 0; value < VALUE_COUNT; value++)
        g_free(flags->given[value]);
    g_free(flags->state);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flags, flags_clear)

static bool read_time(const char *text, GTimeZone *zone, int64_t *time_s, GError **error)
{
    return instant_parse(text, zone, time_s, NULL) ||
           begin_parse(text, g_get_real_time() / G_USEC_PER_SEC, zone, time_s, error);
}

static bool read_days(const char *text, uint8_t *weekdays, GError **error)
{
    g_auto(GStrv) names = g_strsplit(text, ",", -1);
    for (char **name = names; *name; name++)
        if (!weekday_add(*name, weekdays))
            return failure(error, "`%s` is not one of mon, tue, wed, thu, fri, sat, sun", *name);
    return true;
}

static bool read_value(enum value value, const char *text, GTimeZone *zone,
                       struct reservation *reservation, GError **error)
{
    int64_t duration_s = 0;
    switch (value) {
    case START:
        return read_time(text, zone, &reservation->start_s, error);
    case END:
        return read_time(text, zone, &reservation->end_s, error);
    case DURATION:
        if (!duration_parse(text, 0, &duration_s, error))
            return false;
        reservation->end_s = reservation->start_s + duration_s;
        return true;
    case DAYS:
        return read_days(text, &reservation->weekdays, error);
    case FROM:
        return time_of_day_parse(text, &reservation->from_clock_s, error);
    case UNTIL:
        return time_of_day_parse(text, &reservation->until_clock_s, error);
    case CPUS:
        return text_to_integer(text, 1, INT32_MAX, &reservation->cpus, error);
    default:
        return true;
    }
}

static bool check_combination(const struct flags *flags, GError **error)
{
    char *const *given = flags->given;
    if (given[END] && given[DURATION])
        return usage_failure(error, "give --end or --duration, not both");
    if (!given[FROM] != !given[UNTIL])
        return usage_failure(error, "a standing reservation needs both --from and --until");
    if (!given[END] && !given[DURATION] && !given[FROM] && !given[DAYS])
        return usage_failure(error, "say when the reservation ends, with --end or --duration");
    for (enum value value = USERS; value < VALUE_COUNT; value++)
        if (given[value] && flags->maintenance)
            return usage_failure(error, "--maintenance allows nobody, so --%s has no place",
                                 values[value].name);
    return true;
}

static json_t *describe(const struct flags *flags, const char *name, GTimeZone *zone,
                        GError **error)
{
    struct reservation reservation = {
        .name = name,
        .start_s = g_get_real_time() / G_USEC_PER_SEC,
        .end_s = TIME_NEVER,
        .weekdays = flags->given[FROM] && !flags->given[DAYS] ? EVERY_DAY : 0,
        .nodes = flags->given[NODES],
        .charge_idle_to = flags->given[CHARGE_IDLE_TO],
    };
    for (enum value value = 0; value < VALUE_COUNT; value++) {
        g_autoptr(GError) cause = NULL;
        if (flags->given[value] &&
            !read_value(value, flags->given[value], zone, &reservation, &cause)) {
            (void)usage_failure(error, "--%s: %s", values[value].name, cause->message);
            return NULL;
        }
    }
    /* Today's occurrence counts, though it may have begun already. */
    if (reservation.weekdays && !flags->given[START])
        reservation.start_s = TIME_NONE;
    json_t *json = reservation_to_json(&reservation);
    for (enum value value = USERS; value < VALUE_COUNT; value++) {
        g_auto(GStrv) names = flags->given[value] ? g_strsplit(flags->given[value], ",", -1) : NULL;
        if (names)
            json_object_set_new(json_object_get(json, "allow"), values[value].name,
                                json_texts((name_list)names));
    }
    return json;
}

static void allowed_cell(struct table *table, const json_t *allow)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (enum value value = USERS; value < VALUE_COUNT; value++) {
        g_autofree char *names = list_field(allow, values[value].name, ",");
        if (json_array_size(json_object_get(allow, values[value].name)))
            g_string_append_printf(text, "%s%s %s", text->len ? "; " : "", values[value].name,
                                   names);
    }
    table_cell(table, "%s", text->len ? text->str : "nobody");
}

static const char *state_of(const json_t *row)
{
    if (json_flag_at(row, "over"))
        return "over";
    return json_flag_at(row, "active") ? "active" : "coming";
}

static void print_reservations(const json_t *rows, GTimeZone *zone)
{
    g_autoptr(Table) table = table_new("NAME|STATE|START|END|REPEATS|CPUS>|NODES|ALLOWS|MADE BY");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        table_cell(table, "%s", text_field(row, "name"));
        table_cell(table, "%s", state_of(row));
        table_cell(table, "%s", instant_field(row, "next_start", zone).text);
        table_cell(table, "%s", instant_field(row, "next_end", zone).text);
        table_cell(table, "%s", json_integer_at(row, "weekdays") ? "yes" : "no");
        table_cell(table, "%s", number_field(row, "cpus", 0).text);
        table_cell(table, "%s", text_field(row, "nodes"));
        allowed_cell(table, json_object_get(row, "allow"));
        table_cell(table, "%s", json_flag_at(row, "from_policy") ? "policy" : "operator");
    }
    print_table(table);
}

/* Times are read and shown in the policy's zone, as those in the policy file are. */
static GTimeZone *policy_zone(const char *state, GError **error)
{
    g_autoptr(Json) policy = client_call(state, "policy", NULL, error);
    return policy ? zone_field(policy) : NULL;
}

static bool list(const struct flags *flags, GError **error)
{
    g_autoptr(GTimeZone) zone = policy_zone(flags->state, error);
    g_autoptr(Json) rows = zone ? client_call(flags->state, "reservations", NULL, error) : NULL;
    if (rows && flags->as_json)
        print_json(rows);
    else if (rows)
        print_reservations(rows, zone);
    return rows != NULL;
}

static bool add(const struct flags *flags, const char *name, GError **error)
{
    if (!check_combination(flags, error))
        return false;
    g_autoptr(GTimeZone) zone = policy_zone(flags->state, error);
    json_t *json = zone ? describe(flags, name, zone, error) : NULL;
    g_autoptr(Json) reply =
        json ? client_call(flags->state, "reserve", json_pack("{so}", "reservation", json), error)
             : NULL;
    if (reply && flags->as_json)
        print_json(reply);
    return reply != NULL;
}

static bool delete_one(const struct flags *flags, const char *name, GError **error)
{
    g_autoptr(Json) reply =
        client_call(flags->state, "unreserve", json_pack("{so}", "name", json_text(name)), error);
    return reply != NULL;
}

static bool dispatch(const struct flags *flags, int argc, char **argv, GError **error)
{
    if (argc == 3 && strcmp(argv[1], "add") == 0)
        return add(flags, argv[2], error);
    bool describes_one = flags->maintenance;
    for (enum value value = 0; value < VALUE_COUNT; value++)
        describes_one |= flags->given[value] != NULL;
    if (!describes_one && argc == 3 && strcmp(argv[1], "delete") == 0)
        return delete_one(flags, argv[2], error);
    if (!describes_one && (argc == 1 || (argc == 2 && strcmp(argv[1], "list") == 0)))
        return list(flags, error);
    return usage_failure(error, "expected `add NAME OPTION...`, `list` or `delete NAME`; "
                                "see `mete reserve --help`");
}

static int run(int argc, char **argv)
{
    g_auto(Flags) flags = {0};
    GOptionEntry entries[VALUE_COUNT + 4] = {
        [VALUE_COUNT] = {"maintenance", 0, 0, G_OPTION_ARG_NONE, &flags.maintenance,
                         "Allow nobody, which is also the default", NULL},
        STATE_OPTION(&flags.state),
        JSON_OPTION(&flags.as_json),
    };
    for (enum value value = 0; value < VALUE_COUNT; value++)
        entries[value] = (GOptionEntry){values[value].name,
                                        0,
                                        0,
                                        G_OPTION_ARG_FILENAME,
                                        &flags.given[value],
                                        values[value].help,
                                        values[value].operand};
    g_autoptr(GError) error = NULL;
    if (!command_parse(&command_reserve, entries, &argc, &argv, &error) ||
        !dispatch(&flags, argc, argv, &error))
        return command_report(error);
    return 0;
}

const struct command command_reserve = {
    .name = "reserve",
    .help_section = FOR_OPERATORS,
    .operands = "add NAME | list | delete NAME",
    .summary = "Reserve nodes or CPUs, for some users or for maintenance",
    .example =
        "mete reserve add upgrade --maintenance --start 2030-03-02T08:00 --duration 4h\n"
        "mete reserve add class --cpus 16 --days tue --from 14:00 --until 16:00 --groups students\n"
        "mete reserve list",
    .run = run,
};
