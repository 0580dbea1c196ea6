#include "replay/calibration/site.h"

#include "base/hostlist.h"
#include "base/names.h"
#include "base/text.h"

#include <string.h>

/* More than so many partitions or QOS are noise in a column, and not a site's. */
#define NAMES_MAX 1000

const char *site_keep(struct site *site, const char *text)
{
    return text ? g_string_chunk_insert_const(site->texts, text) : NULL;
}

const char *site_keep_hosts(struct site *site, const GPtrArray *names)
{
    g_autoptr(GString) list = g_string_new(NULL);
    hostlist_append(list, (const char *const *)names->pdata, names->len);
    return site_keep(site, list->str);
}

bool site_can_name(const char *name)
{
    return name && *name && !strchr(name, ',') && !name[text_printable_length(name)] &&
           !g_str_has_suffix(name, "+") && strcmp(name, "<<") != 0;
}

bool site_has_partition(const struct site *site, const char *name)
{
    array_foreach (struct found_name, partition, site->partitions)
        if (strcmp(partition->name, name) == 0)
            return true;
    return false;
}

static int by_falling_jobs(const void *left, const void *right)
{
    int64_t a = ((const struct found_name *)left)->jobs;
    int64_t b = ((const struct found_name *)right)->jobs;
    return (a < b) - (a > b);
}

/* The most used first. `offset` is that of the name in a request. */
static GArray *find_names(struct site *site, const struct workload *workload, size_t offset)
{
    GArray *found = g_array_new(false, true, sizeof(struct found_name));
    struct names names;
    names_init(&names);
    for (guint i = 0; i < workload->records->len; i++) {
        const char *name =
            G_STRUCT_MEMBER(const char *, &workload_at(workload, i)->common->request, offset);
        uint32_t number = names_find(&names, name);
        if (number == NO_NAME && found->len < NAMES_MAX && site_can_name(name)) {
            number = names_number(&names, name);
            g_array_append_val(found, ((struct found_name){site_keep(site, name)}));
        }
        if (number != NO_NAME)
            g_array_index(found, struct found_name, number - 1).jobs +=
                !workload_at(workload, i)->is_extra_run;
    }
    names_release(&names);
    g_array_sort(found, by_falling_jobs);
    return found;
}

struct site *site_new(const struct workload *workload)
{
    struct site *site = g_new0(struct site, 1);
    site->texts = g_string_chunk_new(1 << 12);
    site->nodes = g_array_new(false, true, sizeof(struct found_nodes));
    site->partitions = find_names(site, workload, offsetof(struct job_request, partition));
    site->qos = find_names(site, workload, offsetof(struct job_request, qos));
    site->parts = g_array_new(false, true, sizeof(struct found_part));
    site->caps = g_array_new(false, true, sizeof(struct found_cap));
    site->outages = g_array_new(false, true, sizeof(struct found_outage));
    site->reservations = g_array_new(false, true, sizeof(struct found_reservation));
    return site;
}

void site_free(struct site *site)
{
    if (!site)
        return;
    GArray *arrays[] = {site->nodes, site->partitions, site->qos,         site->parts,
                        site->caps,  site->outages,    site->reservations};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    adjustments_release(&site->adjustments);
    g_string_chunk_free(site->texts);
    g_free(site);
}

/* A cap as a rule, but for its name and its level. */
typedef struct cap_rule {
    struct limit limit;
    GStrv place;
    GStrv subjects;
} CapRule;

static void cap_rule_clear(struct cap_rule *rule)
{
    g_strfreev(rule->place);
    g_strfreev(rule->subjects);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CapRule, cap_rule_clear)

static struct cap_rule rule_of(const struct found_cap *cap)
{
    const char *place = cap->qos ? cap->qos : cap->partition;
    struct cap_rule rule = {{.per = cap->per},
                            place ? g_strsplit(place, ",", 1) : NULL,
                            cap->subjects ? g_strsplit(cap->subjects, ",", -1) : NULL};
    struct selector *where = &rule.limit.where;
    *(cap->qos ? &where->qos : &where->partitions) = (name_list)rule.place;
    *(cap->per == PER_USER ? &where->users : &where->accounts) = (name_list)rule.subjects;
    return rule;
}

bool site_cap_is_known(const struct found_cap *cap, const struct policy_source *source)
{
    g_auto(CapRule) rule = rule_of(cap);
    return policy_source_knows_inferred(source, &rule.limit, cap->measure);
}

bool site_cap_is_replaced(const struct site *site, const struct found_cap *cap,
                          const struct limit *stated)
{
    struct found_cap alike = *cap;
    if (site->accounts_are_users && stated->per == PER_ACCOUNT && cap->per == PER_USER)
        alike.per = PER_ACCOUNT;
    g_auto(CapRule) rule = rule_of(&alike);
    return g_str_equal(stated->name, cap->name) ||
           limit_replaces(stated, &rule.limit, cap->measure, cap->is_below_stated);
}

static json_t *list_to_json(const char *list)
{
    g_auto(GStrv) items = list ? g_strsplit(list, ",", -1) : NULL;
    return items ? json_texts((name_list)items) : json_null();
}

static json_t *describe_caps(const struct site *site)
{
    json_t *rows = json_array();
    array_foreach (struct found_cap, cap, site->caps)
        json_array_append_new(
            rows, json_pack("{ss ss ss sI so so so sI}", "name", cap->name, "per",
                            limit_scope_name(cap->per), "measure", measure_name(cap->measure),
                            "max", (json_int_t)cap->most, "partition", json_text(cap->partition),
                            "qos", json_text(cap->qos), "only", list_to_json(cap->subjects), "jobs",
                            (json_int_t)cap->jobs));
    return rows;
}

static json_t *describe_outages(const struct site *site)
{
    json_t *rows = json_array();
    array_foreach (struct found_outage, found, site->outages) {
        const struct outage *outage = &found->outage;
        if (!found->is_stated)
            json_array_append_new(
                rows, json_pack("{so so so so sb sI}", "start", json_seconds(outage->start_s),
                                "end", json_seconds(outage->end_s), "cpus",
                                found->lost_cpus ? json_integer(found->lost_cpus) : json_null(),
                                "nodes", json_text(outage->nodes), "planned", outage->is_planned,
                                "jobs", (json_int_t)found->jobs));
    }
    return rows;
}

json_t *site_to_json(const struct site *site)
{
    json_t *nodes = json_array();
    array_foreach (struct found_nodes, found, site->nodes)
        json_array_append_new(nodes,
                              json_pack("{so si si si si}", "names", json_text(found->names),
                                        "count", found->count, "cores", found->cores, "memory_mib",
                                        found->memory_mib, "gpus", found->gpus));
    json_t *parts = json_array();
    array_foreach (struct found_part, part, site->parts)
        json_array_append_new(
            parts, json_pack("{so so sI}", "partitions", list_to_json(part->partitions), "nodes",
                             json_text(part->nodes), "cpus", (json_int_t)part->cpus));
    return json_pack("{so so so so so}", "cpus",
                     site->is_size_inferred ? json_integer(site->pool_cpus) : json_null(), "nodes",
                     nodes, "partitions", parts, "caps", describe_caps(site), "outages",
                     describe_outages(site));
}
