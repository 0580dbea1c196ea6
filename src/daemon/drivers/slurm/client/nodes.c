/* Reading the nodes: their states with sinfo, and with scontrol what they have for jobs. */
#include "base/hostlist.h"
#include "base/text.h"
#include "daemon/drivers/slurm/client/config.h"
#include "daemon/drivers/slurm/client/job.h"
#include "daemon/drivers/slurm/client/tool.h"
#include "formats/policy_file.h"

#include <string.h>

enum {
    NAMES,
    STATE,
    REASON,
    COLUMN_COUNT
};

/* Signs follow the word: `*` for a node that does not answer, `@` or `^` for one to reboot, and `!`
 * or `%` for one that powers down. One that is off (`~`) or comes up (`#`) can be given jobs. */
static bool takes_jobs(const char *state)
{
    size_t length = strspn(state, "abcdefghijklmnopqrstuvwxyz_");
    g_autofree char *word = g_strndup(state, length);
    return !state[length + strspn(state + length, "~#$+-")] &&
           text_list_has("idle,mixed,allocated,completing,planned,reserved,maint", word);
}

static json_t *state_json(const char *const *row)
{
    const char *state = row[STATE] ? row[STATE] : "unknown";
    if (takes_jobs(state))
        return json_null();
    bool has_reason = row[REASON] && strcmp(row[REASON], "none") != 0;
    g_autofree char *text =
        g_strdup_printf("%s in Slurm%s%s", strpbrk(state, "!%") ? "powering down" : state,
                        has_reason ? ": " : "", has_reason ? row[REASON] : "");
    return json_text(text);
}

json_t *slurm_node_states(GError **error)
{
    struct slurm_token token = slurm_token_new();
    g_autofree char *format = g_strjoin(token.text, "%N", "%T", "%E", "", NULL);
    const char *const arguments[] = {"sinfo", "-ah", "--local", "--format", format, NULL};
    g_autoptr(SlurmTable) table =
        slurm_table_cut(slurm_tool_output(arguments, error), token.text, COLUMN_COUNT, error);
    json_t *states = table ? json_object() : NULL;
    for (unsigned i = 0; table && i < slurm_table_rows(table); i++) {
        const char *const *row = slurm_table_row(table, i);
        g_autoptr(GPtrArray) names = row[NAMES] ? hostlist_expand(row[NAMES], NULL) : NULL;
        g_autoptr(Json) state = state_json(row);
        for (unsigned j = 0; names && j < names->len; j++)
            json_object_set(states, names->pdata[j], state);
    }
    return states;
}

static int64_t number_at(const char *line, const char *key)
{
    g_autofree char *text = slurm_item(line, ' ', key);
    int64_t number = slurm_number(text);
    return CLAMP(number, 0, INT32_MAX);
}

static void put_gpus(json_t *hardware, const char *list)
{
    g_autoptr(Json) by_type = json_object();
    g_auto(GStrv) items = g_strsplit(list ? list : "", ",", -1);
    bool all_have_types = true;
    for (char **item = items; *item; item++) {
        struct slurm_gpus gpus = slurm_gpus_in(*item);
        if (gpus.count == 0)
            continue;
        all_have_types &= gpus.type[0] != '\0';
        json_put_count(by_type, gpus.type, json_integer_at(by_type, gpus.type) + gpus.count);
    }
    if (!all_have_types)
        json_put_count(hardware, "gpus", slurm_gpus_in(list).count);
    else if (json_object_size(by_type))
        json_object_set(hardware, "gpus", by_type);
}

static bool may_stand_in_a_policy(json_t *entry)
{
    g_autoptr(Json) whole = json_pack("{s[O]}", "nodes", entry);
    g_autofree char *text = json_to_text(whole);
    g_autoptr(PolicySource) source = policy_source_parse(text, "Slurm's nodes", NULL, NULL);
    g_autoptr(Policy) policy = source ? policy_build(source, NULL, NULL) : NULL;
    return policy != NULL;
}

/* One that a policy cannot hold, by its name or as a seventh, stays Slurm's to place. */
static void put_other_gres(json_t *entry, const char *list)
{
    g_autoptr(GArray) items = slurm_other_gres_in(list, &(bool){false});
    if (items->len == 0)
        return;
    json_t *resources = json_object();
    json_object_set_new(entry, "resources", resources);
    gres_foreach (item, items) {
        json_put_text(resources, item->name, gres_count_format(item->count).text);
        if (!may_stand_in_a_policy(entry))
            json_object_del(resources, item->name);
    }
}

/* Without the cores and the memory that are kept for the system. */
static json_t *hardware_json(const char *line, const struct external_traits *traits)
{
    int64_t threads = number_at(line, "ThreadsPerCore");
    int64_t cpus = MAX(number_at(line, "CPUEfctv"), 1);
    /* Some sites tell Slurm to count cores as its CPUs. */
    if (threads < 1 || cpus % threads ||
        number_at(line, "CPUTot") == number_at(line, "Sockets") * number_at(line, "CoresPerSocket"))
        threads = 1;
    json_t *hardware = json_pack("{sI sI}", "cores", (json_int_t)(cpus / threads),
                                 "threads_per_core", (json_int_t)threads);
    int64_t memory_mib = number_at(line, "RealMemory") - number_at(line, "MemSpecLimit");
    if (traits->counts_memory && memory_mib > 0)
        json_object_set_new(hardware, "memory", json_sprintf("%" G_GINT64_FORMAT "M", memory_mib));
    if (number_at(line, "Weight") > 1)
        json_put_count(hardware, "weight", number_at(line, "Weight"));
    g_autofree char *gres = slurm_item(line, ' ', "Gres");
    json_put_text(hardware, "gres", gres);
    g_autofree char *listed = slurm_item(line, ' ', "AvailableFeatures");
    g_auto(GStrv) features = listed ? g_strsplit(listed, ",", -1) : NULL;
    if (features)
        json_object_set_new(hardware, "features", json_texts((const char *const *)features));
    return hardware;
}

/* Empties `names`. */
static void add_entry(json_t *entries, json_t *hardware, GPtrArray *names)
{
    g_autoptr(GString) list = g_string_new(NULL);
    hostlist_append(list, (const char *const *)names->pdata, names->len);
    g_ptr_array_set_size(names, 0);
    json_t *entry = json_copy(hardware);
    json_put_text(entry, "names", list->str);
    json_object_del(entry, "gres");
    put_gpus(entry, json_text_at(hardware, "gres"));
    put_other_gres(entry, json_text_at(hardware, "gres"));
    json_array_append_new(entries, entry);
}

bool slurm_config_nodes(json_t *sections, const struct external_traits *traits, GError **error)
{
    g_autofree char *shown =
        slurm_tool_output((const char *[]){"scontrol", "-a", "-o", "show", "node", NULL}, error);
    if (!shown)
        return false;
    g_autoptr(Json) entries = json_array();
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Json) last = NULL;
    g_auto(GStrv) lines = g_strsplit(shown, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *name = slurm_item(*line, ' ', "NodeName");
        g_autofree char *partitions = slurm_item(*line, ' ', "Partitions");
        if (!name || !partitions)
            continue;
        json_t *hardware = hardware_json(*line, traits);
        if (last && !json_equal(last, hardware))
            add_entry(entries, last, names);
        json_decref(last);
        last = hardware;
        g_ptr_array_add(names, g_steal_pointer(&name));
    }
    if (!last)
        return failure(error, "Slurm has no node in any partition");
    add_entry(entries, last, names);
    json_object_set(sections, "nodes", entries);
    return true;
}
