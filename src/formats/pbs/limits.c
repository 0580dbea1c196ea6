/* `limits`, from Maui's throttling and PBS's own. All of them bind, as in a policy. */
#include "base/size.h"
#include "formats/pbs/importer.h"

#include <string.h>

struct throttle {
    const char *key;
    enum measure measure;
    enum limit_scope scope; /* PER_ALL: the credential's own total */
};

static const struct throttle throttles[] = {
    {"MAXJOB", MEASURE_RUNNING_JOBS, PER_ALL},
    {"MAXPROC", MEASURE_CPUS, PER_ALL},
    {"MAXNODE", MEASURE_NODES, PER_ALL},
    {"MAXMEM", MEASURE_MEMORY, PER_ALL},
    {"MAXJOB[USER]", MEASURE_RUNNING_JOBS, PER_USER},
    {"MAXPROC[USER]", MEASURE_CPUS, PER_USER},
    {"MAXNODE[USER]", MEASURE_NODES, PER_USER},
    {"MAXJOBPERUSER", MEASURE_RUNNING_JOBS, PER_USER},
    {"MAXPROCPERUSER", MEASURE_CPUS, PER_USER},
    {"MAXNODEPERUSER", MEASURE_NODES, PER_USER},
    {"MAX.NODE", MEASURE_NODES, PER_JOB},
    {"resources_max.nodect", MEASURE_NODES, PER_JOB},
    {"resources_max.mem", MEASURE_MEMORY, PER_JOB},
    {"resources_max.ngpus", MEASURE_GPUS, PER_JOB},
    {"max_running", MEASURE_RUNNING_JOBS, PER_ALL},
    {"max_user_run", MEASURE_RUNNING_JOBS, PER_USER},
    {"max_queuable", MEASURE_QUEUED_JOBS, PER_ALL},
    {"max_user_queuable", MEASURE_QUEUED_JOBS, PER_USER},
};

/* OpenPBS gives these as lists of `[u:PBS_GENERIC=5]`. */
static const struct throttle entity_limits[] = {
    {"max_run", MEASURE_RUNNING_JOBS},     {"max_run_soft", MEASURE_RUNNING_JOBS},
    {"max_run_res.ncpus", MEASURE_CPUS},   {"max_run_res_soft.ncpus", MEASURE_CPUS},
    {"max_run_res.mem", MEASURE_MEMORY},   {"max_run_res_soft.mem", MEASURE_MEMORY},
    {"max_run_res.ngpus", MEASURE_GPUS},   {"max_run_res_soft.ngpus", MEASURE_GPUS},
    {"max_run_res.nodect", MEASURE_NODES}, {"max_queued", MEASURE_QUEUED_JOBS},
};

struct rule {
    struct importer *importer;
    GHashTable *names;
    const struct slurm_entry *owner;
    const struct slurm_setting *setting;
    enum measure measure;
    enum limit_scope scope;
    const char *where; /* the insides of maps */
    const char *except;
};

static void write_rule(const struct rule *rule, const char *amount, bool is_soft)
{
    struct importer *importer = rule->importer;
    int64_t value = 0;
    GError *cause = NULL;
    bool is_memory = rule->measure == MEASURE_MEMORY;
    if (is_unlimited(amount))
        return;
    if (is_memory ? !pbs_size_parse(
                        amount, slurm_list_has("MAXMEM", rule->setting->key) ? BYTES_PER_MIB : 1,
                        &value, &cause)
                  : !count_parse(amount, &value, &cause))
        import_blame(importer, rule->setting, cause);
    if (g_hash_table_size(rule->names) == 0)
        put_section(importer, "limits",
                    "PBS counts running jobs too in what becomes `queued_jobs`.");
    const char *name =
        import_text(importer, "%s-%s%s", rule->owner->name ? rule->owner->name : "server",
                    rule->setting->key, is_soft ? "-soft" : "");
    while (!g_hash_table_add(rule->names, (char *)name))
        name = import_text(importer, "%s-%u", name, g_hash_table_size(rule->names));
    g_autoptr(GString) map = g_string_new(NULL);
    yaml_add(map, "name", yaml_name(importer, name));
    yaml_add(map, "per", limit_scope_name(rule->scope));
    if (*rule->where)
        g_string_append_printf(map, ", where: {%s}", rule->where);
    if (*rule->except)
        g_string_append_printf(map, ", except: {%s}", rule->except);
    yaml_add(map, measure_name(rule->measure),
             is_memory ? yaml_size(importer, value)
                       : yaml_number(importer, (double)MIN(value, INT32_MAX)));
    put_line(importer, "  - {%s%s}", map->str, is_soft ? ", soft: true" : "");
}

static const char *condition_key(const struct slurm_entry *entry)
{
    if (strcmp(entry->kind, "QOS") == 0)
        return "qos";
    return strcmp(entry->kind, "queue") == 0 ? "partition" : entry->kind;
}

static const char *condition_for(struct importer *importer, const struct slurm_entry *entry)
{
    if (!entry->name)
        return "";
    return import_text(
        importer, "%s: %s", condition_key(entry),
        yaml_name(importer, strcmp(entry->kind, "QOS") ? entry->name : pbs_qos_name(entry->name)));
}

/* The default user's or account's cap binds each who has none of their own. */
static void bind_the_rest(struct rule *rule)
{
    struct importer *importer = rule->importer;
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    g_autoptr(GString) except = g_string_new(NULL);
    kind_foreach(other, importer, rule->owner->kind) if (!is_default(other) &&
                                                         slurm_value(other, rule->setting->key))
        g_ptr_array_add(others, (char *)other->name);
    yaml_add_names(importer, except, condition_key(rule->owner), others);
    rule->except = import_text(importer, "%s", except->str);
    rule->where = "";
    if (rule->scope == PER_ALL)
        rule->scope = strcmp(rule->owner->kind, "user") == 0 ? PER_USER : PER_ACCOUNT;
}

/* `8`, or `2,8` for a soft and a hard cap. */
static void write_throttle(struct rule rule, const struct throttle *throttle)
{
    struct importer *importer = rule.importer;
    const struct slurm_entry *owner = rule.owner;
    bool is_for_each = is_default(owner) && slurm_list_has("user,account", owner->kind);
    if (is_default(owner) && slurm_list_has("queue", owner->kind))
        return; /* each queue takes it over */
    rule.setting = slurm_setting(slurm_list_has("queue,group", owner->kind)
                                     ? holder_of(importer, owner, throttle->key)
                                     : owner,
                                 throttle->key);
    rule.measure = throttle->measure;
    rule.scope = throttle->scope;
    if (!rule.setting)
        return;
    if (is_default(owner) && slurm_list_has("group", owner->kind)) {
        omit(importer, owner, throttle->key,
             "it binds only the groups that have a GROUPCFG of their own");
        return;
    }
    if (is_for_each)
        bind_the_rest(&rule);
    g_auto(GStrv) amounts = g_strsplit(rule.setting->value, ",", 2);
    if (amounts[1] && rule.measure != MEASURE_QUEUED_JOBS)
        write_rule(&rule, amounts[0], true);
    write_rule(&rule, amounts[amounts[1] != NULL], false);
}

/* `item` is like `[u:ada=5]`; `named` has the users with a cap of their own. */
static void write_entity_limit(struct rule rule, const char *item, const char *named)
{
    struct importer *importer = rule.importer;
    g_autofree char *copy = g_strdelimit(g_strdup(item), "[]", ' ');
    char *amount = copy;
    const char *kind = g_strstrip(strsep(&amount, ":"));
    const char *name = amount ? g_strstrip(strsep(&amount, "=")) : "";
    bool is_generic = strcmp(name, "PBS_GENERIC") == 0;
    if (!amount || !slurm_list_has(is_generic ? "u" : "u,g,o", kind)) {
        omit_as(importer, rule.owner, rule.setting->key,
                import_text(importer, "%s=%.80s", rule.setting->key, item),
                "mete has no caps for projects, or for each group");
        return;
    }
    rule.scope = is_generic ? PER_USER : PER_ALL;
    rule.except = is_generic ? named : "";
    if (!is_generic && *kind != 'o')
        rule.where = import_text(importer, "%s%s%s: %s", rule.where, *rule.where ? ", " : "",
                                 *kind == 'u' ? "user" : "group", yaml_name(importer, name));
    write_rule(&rule, g_strstrip(amount), strstr(rule.setting->key, "soft") != NULL);
}

static void write_entity_limits(struct rule rule, const struct throttle *limit)
{
    rule.setting = slurm_setting(rule.owner, limit->key);
    rule.measure = limit->measure;
    if (!rule.setting)
        return;
    g_auto(GStrv) items = slurm_items(rule.owner, limit->key);
    g_autoptr(GPtrArray) users = g_ptr_array_new_with_free_func(g_free);
    for (char **item = items; *item; item++)
        if (g_str_has_prefix(*item, "[u:") && !strstr(*item, "PBS_GENERIC"))
            g_ptr_array_add(users, g_strstrip(g_strndup(*item + strlen("[u:"),
                                                        strcspn(*item + strlen("[u:"), "="))));
    g_autoptr(GString) named = g_string_new(NULL);
    yaml_add_names(rule.importer, named, "user", users);
    for (char **item = items; *item && import_afford(rule.importer, rule.owner, 10); item++)
        write_entity_limit(rule, *item, named->str);
}

void write_pbs_limits(struct importer *importer)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    entries_foreach (const struct slurm_entry, entry, importer->site->entries) {
        if (!slurm_list_has("cluster,queue,user,group,account,QOS", entry->kind) ||
            !import_afford(importer, entry, 10))
            continue;
        struct rule rule = {importer, names, entry, .where = condition_for(importer, entry),
                            .except = ""};
        for (size_t i = 0; i < G_N_ELEMENTS(throttles); i++)
            write_throttle(rule, &throttles[i]);
        for (size_t i = 0; !is_default(entry) && i < G_N_ELEMENTS(entity_limits); i++)
            write_entity_limits(rule, &entity_limits[i]);
    }
}
