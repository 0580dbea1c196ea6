/* The lines and commands that turn one list of items into another. */
#include "formats/slurm/export/exporter.h"

#include <string.h>

struct writing {
    struct exporter *wanted;
    const struct exporter *today;
    struct slurm_export *export;
};

static const char *const nouns[ITEM_KIND_COUNT] = {
    [ITEM_NODES] = "NodeName", [ITEM_PARTITION] = "PartitionName",
    [ITEM_QOS] = "qos",        [ITEM_ACCOUNT] = "account",
    [ITEM_USER] = "user",      [ITEM_COORDINATOR] = "coordinator",
};

#define put(writing, list, ...)                                                                    \
    g_ptr_array_add((writing)->export->list, (char *)export_text((writing)->wanted, __VA_ARGS__))

static struct item *counterpart(const struct exporter *other, const struct item *item)
{
    return item ? item_find(other, item->kind, item->name, item->account) : NULL;
}

/* What takes a setting back. sacctmgr clears a list with no value, and all else with -1. */
static const char *cleared(const char *key)
{
    if (strcmp(key, "AdminLevel") == 0)
        return "None";
    return strcmp(key, "Preempt") == 0 ? "''" : "-1";
}

/* The assignments that `item` has and `old` has not, and then those that it takes back. */
static GArray *changes_of(const struct item *item, const struct item *old)
{
    GArray *changes = g_array_new(false, false, sizeof(struct assignment));
    for (guint i = 0; i < item->assignments->len; i++) {
        struct assignment each = g_array_index(item->assignments, struct assignment, i);
        if (g_strcmp0(item_value(old, each.key, each.tres), each.value) != 0)
            g_array_append_val(changes, each);
    }
    for (guint i = 0; old && i < old->assignments->len; i++) {
        struct assignment each = g_array_index(old->assignments, struct assignment, i);
        each.value = cleared(each.key);
        if (!item_value(item, each.key, each.tres))
            g_array_append_val(changes, each);
    }
    return changes;
}

static bool has_changed(const struct writing *writing, const struct item *item)
{
    const struct item *old = counterpart(writing->today, item);
    g_autoptr(GArray) changes = changes_of(item, old);
    return !old || changes->len > 0;
}

/* ` Key=value Key=tres=value,tres=value`. QOS may name each other, so `Preempt` comes apart. */
static const char *words_of(const struct writing *writing, const GArray *assignments, bool preempts)
{
    g_autoptr(GString) words = g_string_new(NULL);
    g_autoptr(GHashTable) written = g_hash_table_new(g_str_hash, g_str_equal);
    const struct assignment *all = (const struct assignment *)assignments->data;
    for (guint i = 0; i < assignments->len; i++) {
        if ((strcmp(all[i].key, "Preempt") == 0) != preempts ||
            !g_hash_table_add(written, (char *)all[i].key))
            continue;
        g_string_append_printf(words, " %s=%s", all[i].key, all[i].tres ? "" : all[i].value);
        for (guint j = i; all[i].tres && j < assignments->len; j++)
            if (strcmp(all[j].key, all[i].key) == 0)
                g_string_append_printf(words, "%s%s=%s", j > i ? "," : "", all[j].tres,
                                       all[j].value);
    }
    return export_text(writing->wanted, "%s", words->str);
}

static const char *conf_line(const struct writing *writing, const struct item *item)
{
    const char *words = words_of(writing, item->assignments, false);
    return item->kind == ITEM_SETTING
               ? words + 1
               : export_text(writing->wanted, "%s=%s%s", nouns[item->kind], item->name, words);
}

/* A site's own line may have more keys, so the comment says which are to change. */
static void put_changed_keys(const struct writing *writing, const struct item *item,
                             const struct item *old)
{
    g_autoptr(GArray) changes = changes_of(item, old);
    g_autoptr(GString) keys = g_string_new(NULL);
    for (guint i = 0; i < changes->len; i++) {
        const struct assignment *each = &g_array_index(changes, struct assignment, i);
        if (i == 0 || strcmp(each->key, each[-1].key) != 0)
            g_string_append_printf(keys, "%s%s", i ? ", " : "", each->key);
    }
    put(writing, conf_lines,
        "# In the line that you have, change %s:", keys->len ? keys->str : "QOS");
}

static void write_conf(const struct writing *writing, enum item_kind kind)
{
    const GPtrArray *olds = writing->today->items[kind];
    for (guint i = 0; i < olds->len; i++)
        if (!counterpart(writing->wanted, olds->pdata[i]))
            put(writing, conf_lines, "# Remove: %s", conf_line(writing, olds->pdata[i]));
    const GPtrArray *items = writing->wanted->items[kind];
    for (guint i = 0; i < items->len; i++) {
        struct item *item = items->pdata[i];
        const struct item *old = counterpart(writing->today, item);
        if (!has_changed(writing, item) && !(item->caps && has_changed(writing, item->caps)))
            continue;
        if (old && kind != ITEM_SETTING)
            put_changed_keys(writing, item, old);
        put(writing, conf_lines, "%s", conf_line(writing, item));
        if (item->caps)
            item->caps->is_due = true;
    }
}

static const char *selection_of(const struct writing *writing, const struct item *item)
{
    return export_text(writing->wanted, "Name=%s%s%s", item->name, item->account ? " Account=" : "",
                       item->account ? item->account : "");
}

static void put_modification(const struct writing *writing, const struct item *item,
                             const char *words)
{
    if (*words)
        put(writing, commands, "sacctmgr -i modify %s where %s set%s", nouns[item->kind],
            selection_of(writing, item), words);
}

/* Every Slurm has these. */
static bool is_built_in(const struct item *item)
{
    if (item->kind == ITEM_QOS)
        return strcmp(item->name, "normal") == 0;
    return item->kind != ITEM_COORDINATOR && strcmp(item->name, "root") == 0 &&
           (!item->account || strcmp(item->account, "root") == 0);
}

/* A partition's QOS is written whole, as the site may keep those caps under another name. */
static void write_caps(const struct writing *writing, const struct item *item,
                       const struct item *old)
{
    g_autoptr(GArray) all = changes_of(item, NULL);
    g_autoptr(GArray) changes = changes_of(item, old);
    for (guint i = 0; i < changes->len; i++) {
        const struct assignment *each = &g_array_index(changes, struct assignment, i);
        if (!item_value(item, each->key, each->tres))
            g_array_append_val(all, *each);
    }
    put(writing, commands, "sacctmgr -i add qos Name=%s%s", item->name, old ? " || true" : "");
    put_modification(writing, item, words_of(writing, all, false));
}

static void write_record(const struct writing *writing, const struct item *item)
{
    const struct item *old = counterpart(writing->today, item);
    g_autoptr(GArray) changes = changes_of(item, old);
    const char *words = words_of(writing, changes, false);
    if (item->holds_caps && item->is_due)
        write_caps(writing, item, old);
    else if (old || is_built_in(item))
        put_modification(writing, item, words);
    else
        put(writing, commands, "sacctmgr -i add %s %s%s", nouns[item->kind],
            selection_of(writing, item), words);
}

static void write_preemption(const struct writing *writing, const struct item *item)
{
    g_autoptr(GArray) changes = changes_of(item, counterpart(writing->today, item));
    put_modification(writing, item, words_of(writing, changes, true));
}

static void write_reservation(const struct writing *writing, const struct item *item)
{
    if (!has_changed(writing, item))
        return;
    if (counterpart(writing->today, item))
        put(writing, commands, "scontrol delete ReservationName=%s", item->name);
    put(writing, commands, "scontrol create reservation ReservationName=%s%s", item->name,
        words_of(writing, item->assignments, false));
}

static void write_each(const struct writing *writing, enum item_kind kind,
                       void (*write)(const struct writing *, const struct item *))
{
    for (guint i = 0; i < writing->wanted->items[kind]->len; i++)
        write(writing, writing->wanted->items[kind]->pdata[i]);
}

/* From the last to the first, so that an account goes after those below it. */
static void write_removals(const struct writing *writing, enum item_kind kind)
{
    const GPtrArray *olds = writing->today->items[kind];
    for (guint i = olds->len; i-- > 0;) {
        const struct item *old = olds->pdata[i];
        if (counterpart(writing->wanted, old) || old->holds_caps || is_built_in(old))
            continue;
        if (kind == ITEM_RESERVATION)
            put(writing, commands, "scontrol delete ReservationName=%s", old->name);
        else
            put(writing, commands, "sacctmgr -i delete %s %s", nouns[kind],
                selection_of(writing, old));
    }
}

void write_difference(struct exporter *wanted, const struct exporter *today,
                      struct slurm_export *export)
{
    struct writing writing = {wanted, today, export};
    for (enum item_kind kind = 0; kind <= ITEM_PARTITION; kind++)
        write_conf(&writing, kind);
    write_each(&writing, ITEM_QOS, write_record);
    write_each(&writing, ITEM_QOS, write_preemption);
    for (enum item_kind kind = ITEM_ACCOUNT; kind <= ITEM_COORDINATOR; kind++)
        write_each(&writing, kind, write_record);
    for (enum item_kind kind = ITEM_RESERVATION; kind >= ITEM_QOS; kind--)
        write_removals(&writing, kind);
    write_each(&writing, ITEM_RESERVATION, write_reservation);
    g_array_append_vals(export->gaps, wanted->gaps->data, wanted->gaps->len);
}
