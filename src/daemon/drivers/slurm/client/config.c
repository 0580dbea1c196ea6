#include "daemon/drivers/slurm/client/config.h"

#include "base/text.h"
#include "daemon/drivers/slurm/client/readiness.h"
#include "daemon/drivers/slurm/client/table.h"
#include "daemon/drivers/slurm/client/tool.h"
#include "formats/policy_file.h"

#include <string.h>

#define CREDENTIAL_LIFE_S (2 * MINUTE_S)

static json_t *partition_json(const struct slurm_site *site, const struct slurm_entry *partition)
{
    json_t *json = json_pack("{so}", "nodes", json_text(slurm_value(partition, "Nodes")));
    int64_t most_s = slurm_duration(slurm_value(partition, "MaxTime"));
    if (most_s > 0 && most_s < TIME_NEVER)
        json_put_text(json, "max_time", duration_format(most_s).text);
    int64_t usual_s = slurm_duration(slurm_value(partition, "DefaultTime"));
    if (usual_s > 0 && usual_s < TIME_NEVER && (most_s <= 0 || usual_s <= most_s))
        json_put_text(json, "default_time", duration_format(usual_s).text);
    if (slurm_value_has(partition, "Default", "YES"))
        json_object_set_new(json, "default", json_true());
    if (slurm_value_has(partition, "OverSubscribe", "EXCLUSIVE") ||
        slurm_value_has(partition, "Exclusive", "NODE") ||
        slurm_value_has(partition, "Exclusive", "TOPO") ||
        slurm_value_has(partition, "ExclusiveTopo", "YES") ||
        slurm_value_has(site->cluster, "SelectType", "select/linear"))
        json_object_set_new(json, "whole_nodes", json_true());
    return json;
}

static json_t *licenses_json(const char *shown)
{
    json_t *licenses = json_object();
    g_auto(GStrv) lines = g_strsplit(shown, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *name = slurm_item(*line, ' ', "LicenseName");
        g_autofree char *total = slurm_item(*line, ' ', "Total");
        if (name && strcmp(name, GATE_LICENSE) != 0)
            json_put_count(licenses, name, slurm_number(total));
    }
    return licenses;
}

/* Of an item such as `cred_expire=60` in a list of them. */
static int64_t number_in(const struct slurm_entry *settings, const char *key, const char *name,
                         int64_t otherwise)
{
    g_auto(GStrv) items = slurm_items(settings, key);
    for (char **item = items; *item; item++)
        if (g_ascii_strncasecmp(*item, name, strlen(name)) == 0)
            return slurm_number(*item + strlen(name));
    return otherwise;
}

/* Releases that do not know `requeue_delay` go by the life of a credential. */
static int64_t requeue_delay_s(const struct slurm_entry *settings)
{
    if (slurm_value_has(settings, "SlurmctldParameters", "enable_expedited_requeue"))
        return 0;
    int64_t credential_s = number_in(settings, "AuthInfo", "cred_expire=", CREDENTIAL_LIFE_S);
    return MIN(credential_s,
               number_in(settings, "SchedulerParameters", "requeue_delay=", credential_s));
}

static struct external_traits traits_of(const struct slurm_entry *settings)
{
    const char *selecting = slurm_value(settings, "SelectTypeParameters");
    const char *enforcing = slurm_value(settings, "AccountingStorageEnforce");
    const char *name = slurm_value(settings, "ClusterName");
    struct external_traits traits = {
        .next_job_id = slurm_number(slurm_value(settings, "NEXT_JOB_ID")),
        .forgets_after_s = slurm_number(slurm_value(settings, "MinJobAge")),
        .requeue_delay_s = requeue_delay_s(settings),
        .counts_memory = selecting && strcasestr(selecting, "memory"),
        .keeps_accounts =
            slurm_value_has(settings, "AccountingStorageType", "accounting_storage/slurmdbd"),
        .enforces_associations = enforcing && strstr(enforcing, "associations"),
    };
    g_strlcpy(traits.cluster, name ? name : "", sizeof traits.cluster);
    return traits;
}

/* From `slurm 24.11.5`. The commands may be older than the controller, and print in their own way.
 */
static int read_release(GError **error)
{
    g_autofree char *said = slurm_tool_output((const char *[]){"squeue", "--version", NULL}, error);
    if (!said)
        return 0;
    const char *year = said + strcspn(said, "123456789");
    const char *dot = strchr(year, '.');
    int64_t month = dot ? slurm_number(dot + 1) : 0;
    if (dot && dot - year == 2 && month > 0 && month <= 12)
        return (int)(slurm_number(year) * 100 + month);
    return failure(error, "`squeue --version` names no release of Slurm");
}

bool slurm_config_controller(json_t *sections, struct external_traits *traits, json_t *closed,
                             GError **error)
{
    const char *const show_licenses[] = {"scontrol", "-o", "show", "licenses", NULL};
    g_autoptr(SlurmSite) site = slurm_running_site(error);
    g_autofree char *licenses = site ? slurm_tool_output(show_licenses, error) : NULL;
    int release = licenses ? read_release(error) : 0;
    if (!release)
        return false;
    json_t *partitions = json_object();
    for (unsigned i = 0; i < site->partitions->len; i++) {
        const struct slurm_entry *partition = site->partitions->pdata[i];
        if (slurm_value(partition, "Nodes"))
            json_object_set_new(partitions, partition->name, partition_json(site, partition));
        if (slurm_value_has(partition, "State", "DOWN") ||
            slurm_value_has(partition, "State", "INACTIVE"))
            json_object_set_new(closed, partition->name, json_true());
    }
    json_object_set_new(sections, "partitions", partitions);
    json_object_set_new(sections, "licenses", licenses_json(licenses));
    *traits = traits_of(site->cluster);
    traits->release = release;
    return true;
}

static struct slurm_table *ask_sacctmgr(const char *what, const char *format, const char *filter,
                                        unsigned width, GError **error)
{
    const char *const arguments[] = {"sacctmgr", "-np", "show", what, format, filter, NULL};
    return slurm_table_cut(slurm_tool_output(arguments, error), "|", width, error);
}

static json_t *shares_json(const char *cell)
{
    return g_strcmp0(cell, "parent") == 0 ? json_string(cell) : json_integer(slurm_number(cell));
}

static json_t *object_at(json_t *object, const char *key)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

enum {
    ACCOUNT,
    USER,
    PARENT,
    SHARES,
    ASSOCIATION_WIDTH
};

/* `root` is the top of Slurm's tree, and stays only for the users who stand right under it. */
static json_t *accounts_json(const struct slurm_table *associations, bool admits_anyone)
{
    json_t *accounts = json_object();
    for (unsigned i = 0; i < slurm_table_rows(associations); i++) {
        const char *const *row = slurm_table_row(associations, i);
        json_t *account = row[ACCOUNT] ? object_at(accounts, row[ACCOUNT]) : NULL;
        if (account && row[USER])
            json_object_set_new(object_at(account, "users"), row[USER], shares_json(row[SHARES]));
        else if (account && row[PARENT])
            json_object_set_new(account, "shares", shares_json(row[SHARES]));
        if (account && !row[USER] && row[PARENT] && strcmp(row[PARENT], "root") != 0)
            json_put_text(account, "parent", row[PARENT]);
    }
    g_autoptr(Json) top = json_incref(json_object_get(accounts, "root"));
    json_object_del(accounts, "root");
    if (json_object_size(accounts) == 0)
        return accounts;
    json_t *others = object_at(object_at(accounts, UNDERLAY_OTHERS), "users");
    json_object_update(others, json_object_get(top, "users"));
    if (admits_anyone)
        json_put_count(others, "*", 1);
    return accounts;
}

bool slurm_config_accounts(json_t *sections, const struct external_traits *traits, GError **error)
{
    if (!traits->keeps_accounts)
        return true;
    g_autofree char *cluster = g_strconcat("cluster=", traits->cluster, NULL);
    g_autoptr(SlurmTable) associations = ask_sacctmgr(
        "assoc", "format=Account,User,ParentName,Share", cluster, ASSOCIATION_WIDTH, error);
    g_autoptr(SlurmTable) names =
        associations ? ask_sacctmgr("qos", "format=Name", NULL, 1, error) : NULL;
    if (!names)
        return false;
    json_t *qos = json_object();
    for (unsigned i = 0; i < slurm_table_rows(names); i++)
        object_at(qos, slurm_table_row(names, i)[0]);
    json_object_set_new(sections, "qos", qos);
    json_object_set_new(sections, "accounts",
                        accounts_json(associations, !traits->enforces_associations));
    return true;
}

char *slurm_reservation_group(const char *reservation)
{
    return g_strconcat("slurm-reservation:", reservation, NULL);
}

static json_t *date_json(const char *line, const char *key)
{
    g_autofree char *instant = slurm_item(line, ' ', key);
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc(slurm_number(instant));
    g_autofree char *text = date ? g_date_time_format(date, "%FT%TZ") : NULL;
    return json_text(text);
}

/* Its name; but NULL for one that holds no nodes, or floats ahead of the clock, which would be a
 * new policy every second. Free with g_free. */
static char *planned_reservation(const char *line)
{
    g_autofree char *nodes = slurm_item(line, ' ', "Nodes");
    g_autofree char *flags = slurm_item(line, ' ', "Flags");
    return nodes && !text_list_has(flags, "TIME_FLOAT") ? slurm_item(line, ' ', "ReservationName")
                                                        : NULL;
}

void slurm_config_reservations(json_t *sections, const char *shown)
{
    json_t *reservations = json_object();
    g_auto(GStrv) lines = g_strsplit(shown, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *name = planned_reservation(*line);
        if (!name)
            continue;
        g_autofree char *nodes = slurm_item(*line, ' ', "Nodes");
        g_autofree char *group = slurm_reservation_group(name);
        json_object_set_new(reservations, name,
                            json_pack("{so so so s{s[o]}}", "nodes", json_text(nodes), "start",
                                      date_json(*line, "StartTime"), "end",
                                      date_json(*line, "EndTime"), "allow", "groups",
                                      json_text(group)));
    }
    json_object_set_new(sections, "reservations", reservations);
}

json_t *slurm_reservation_terms(const char *shown)
{
    static const char *const keys[] = {"StartTime", "EndTime", "Flags", SLURM_ACCESS_KEYS};
    json_t *reservations = json_object();
    g_auto(GStrv) lines = g_strsplit(shown, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *name = planned_reservation(*line);
        for (size_t i = 0; name && i < G_N_ELEMENTS(keys); i++) {
            g_autofree char *value = slurm_item(*line, ' ', keys[i]);
            json_object_set_new(object_at(reservations, name), keys[i], json_text(value));
        }
    }
    return reservations;
}
