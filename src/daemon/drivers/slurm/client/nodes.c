/* Reading the nodes with sinfo. */
#include "base/hostlist.h"
#include "base/text.h"
#include "daemon/drivers/slurm/client/config.h"
#include "daemon/drivers/slurm/client/job.h"
#include "daemon/drivers/slurm/client/tool.h"

#include <string.h>

enum {
    NAME,
    STATE,
    REASON,
    CPUS,
    SOCKETS,
    CORES,
    THREADS,
    MEMORY,
    GRES,
    FEATURES,
    COLUMN_COUNT
};
static const char *const codes[] = {"%N", "%T", "%E", "%c", "%X", "%Y",
                                    "%Z", "%m", "%G", "%f", "",   NULL};

/* A `*` follows the state of a node that does not answer, and `@` or `^` that of one to reboot. */
static bool takes_jobs(const char *state)
{
    g_autofree char *word = g_strndup(state, strspn(state, "abcdefghijklmnopqrstuvwxyz_"));
    return !strpbrk(state, "*@^") &&
           text_list_has("idle,mixed,allocated,completing,planned,reserved,maint", word);
}

static json_t *state_json(const char *const *row)
{
    const char *state = row[STATE] ? row[STATE] : "unknown";
    if (takes_jobs(state))
        return json_null();
    bool has_reason = row[REASON] && strcmp(row[REASON], "none") != 0;
    g_autofree char *text = g_strdup_printf("%s in Slurm%s%s", state, has_reason ? ": " : "",
                                            has_reason ? row[REASON] : "");
    return json_text(text);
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

static json_t *entry_json(const char *const *row, const GPtrArray *names,
                          const struct slurm_traits *traits)
{
    g_autoptr(GString) list = g_string_new(NULL);
    hostlist_append(list, (const char *const *)names->pdata, names->len);
    int64_t threads = MAX(slurm_number(row[THREADS]), 1);
    int64_t cpus = MAX(slurm_number(row[CPUS]), 1);
    /* Some sites tell Slurm to count cores as its CPUs. */
    if (cpus % threads || cpus == slurm_number(row[SOCKETS]) * slurm_number(row[CORES]))
        threads = 1;
    json_t *entry =
        json_pack("{so sI sI}", "names", json_text(list->str), "cores",
                  (json_int_t)(cpus / threads), "threads_per_core", (json_int_t)threads);
    if (traits->counts_memory && slurm_number(row[MEMORY]) > 0)
        json_object_set_new(entry, "memory", json_sprintf("%sM", row[MEMORY]));
    put_gpus(entry, row[GRES]);
    g_auto(GStrv) features = row[FEATURES] ? g_strsplit(row[FEATURES], ",", -1) : NULL;
    if (features)
        json_object_set_new(entry, "features", json_texts((const char *const *)features));
    return entry;
}

static bool are_alike(const char *const *a, const char *const *b)
{
    for (int column = CPUS; column < COLUMN_COUNT; column++)
        if (g_strcmp0(a[column], b[column]) != 0)
            return false;
    return true;
}

static struct slurm_table *ask_sinfo(GError **error)
{
    struct slurm_token token = slurm_token_new();
    g_autofree char *format = g_strjoinv(token.text, (char **)codes);
    const char *const arguments[] = {"sinfo", "-ahN", "--local", "--format", format, NULL};
    return slurm_table_cut(slurm_tool_output(arguments, error), token.text, COLUMN_COUNT, error);
}

bool slurm_config_nodes(json_t *sections, const struct slurm_traits *traits, json_t *states,
                        GError **error)
{
    g_autoptr(SlurmTable) table = ask_sinfo(error);
    if (!table)
        return false;
    g_autoptr(Json) entries = json_array();
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    const char *const *last = NULL;
    for (unsigned i = 0; i < slurm_table_rows(table); i++) {
        const char *const *row = slurm_table_row(table, i);
        /* A node is listed once for each of its partitions. */
        if (!row[NAME] || json_object_get(states, row[NAME]))
            continue;
        if (last && !are_alike(last, row)) {
            json_array_append_new(entries, entry_json(last, names, traits));
            g_ptr_array_set_size(names, 0);
        }
        json_object_set_new(states, row[NAME], state_json(row));
        g_ptr_array_add(names, (char *)row[NAME]);
        last = row;
    }
    if (!last)
        return failure(error, "sinfo lists no node");
    json_array_append_new(entries, entry_json(last, names, traits));
    json_object_set(sections, "nodes", entries);
    return true;
}
