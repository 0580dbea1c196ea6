#include "base/hostlist.h"
#include "formats/slurm/export/exporter.h"
#include "formats/slurm/site.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.-@+"

const char *export_text(struct exporter *exporter, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_string_chunk_insert_const(exporter->texts, text);
}

const char *export_name(struct exporter *exporter, const char *name)
{
    if (name[strspn(name, NAME_CHARACTERS)] || strchr("+-", *name) ||
        slurm_list_has("ALL,DEFAULT,where,set", name))
        exporter->bad_name = export_text(exporter, "%s", name);
    return name;
}

const char *export_names(struct exporter *exporter, name_list names)
{
    for (name_list name = names; *name; name++)
        export_name(exporter, *name);
    g_autofree char *list = g_strjoinv(",", (char **)names);
    return export_text(exporter, "%s", list);
}

const char *export_host_list(struct exporter *exporter, const char *list)
{
    g_autoptr(GPtrArray) names = hostlist_expand(list, NULL);
    g_autoptr(GString) tidy = g_string_new(NULL);
    for (guint i = 0; i < names->len; i++)
        export_name(exporter, names->pdata[i]);
    hostlist_append(tidy, (name_list)names->pdata, names->len);
    return export_text(exporter, "%s", tidy->str);
}

const char *export_whole(struct exporter *exporter, double number, double most, const char *setting)
{
    double whole = round(MIN(number, most));
    if (whole != number)
        note_gap(exporter, setting,
                 export_text(exporter, "Slurm takes a whole number up to %.0f, so it is %.0f", most,
                             whole));
    return export_text(exporter, "%.0f", whole);
}

const char *export_duration(struct exporter *exporter, int64_t duration_s, const char *setting)
{
    int64_t minutes = (duration_s + MINUTE_S - 1) / MINUTE_S;
    if (duration_s >= TIME_NEVER)
        return "UNLIMITED";
    if (duration_s % MINUTE_S)
        note_gap(exporter, setting, "Slurm counts whole minutes, so it is rounded up");
    return export_text(exporter, "%" PRId64 "-%02d:%02d:00", minutes / (DAY_S / MINUTE_S),
                       (int)(minutes / 60 % 24), (int)(minutes % 60));
}

const char *export_tres(struct exporter *exporter, const struct resource_type *type)
{
    g_auto(GStrv) parts = g_strsplit(type->name, ":", 2);
    export_names(exporter, (name_list)parts);
    return export_text(exporter, "%s/%s", type->scope == PER_NODE ? "gres" : "license", type->name);
}

void note_gap(struct exporter *exporter, const char *setting, const char *why)
{
    struct slurm_gap gap = {setting, why};
    if (g_hash_table_add(exporter->known_gaps,
                         (char *)export_text(exporter, "%s: %s", setting, why)))
        g_array_append_val(exporter->gaps, gap);
}

static guint item_hash(const void *key)
{
    const struct item *item = key;
    return g_str_hash(item->name) * 31U + (item->account ? g_str_hash(item->account) : 0);
}

static gboolean items_equal(const void *left, const void *right)
{
    const struct item *a = left;
    const struct item *b = right;
    return a->kind == b->kind && strcmp(a->name, b->name) == 0 &&
           g_strcmp0(a->account, b->account) == 0;
}

static void item_free(void *data)
{
    g_array_unref(((struct item *)data)->assignments);
    g_free(data);
}

struct item *item_find(const struct exporter *exporter, enum item_kind kind, const char *name,
                       const char *account)
{
    return g_hash_table_lookup(exporter->by_identity, &(struct item){kind, name, account});
}

struct item *item_for(struct exporter *exporter, enum item_kind kind, const char *name,
                      const char *account)
{
    struct item *item = item_find(exporter, kind, name, account);
    if (item)
        return item;
    item = g_new(struct item, 1);
    /* Many sites have a partition of this name, and no list of partitions gives it a meaning. */
    bool is_all = kind == ITEM_PARTITION && g_ascii_strcasecmp(name, "all") == 0;
    *item = (struct item){kind, kind == ITEM_NODES || is_all ? name : export_name(exporter, name),
                          account, g_array_new(false, false, sizeof(struct assignment))};
    g_hash_table_add(exporter->by_identity, item);
    g_ptr_array_add(exporter->items[kind], item);
    return item;
}

static struct assignment *assignment_in(const struct item *item, const char *key, const char *tres)
{
    for (guint i = 0; item && i < item->assignments->len; i++) {
        struct assignment *each = &g_array_index(item->assignments, struct assignment, i);
        if (strcmp(each->key, key) == 0 && g_strcmp0(each->tres, tres) == 0)
            return each;
    }
    return NULL;
}

const char *item_value(const struct item *item, const char *key, const char *tres)
{
    const struct assignment *found = assignment_in(item, key, tres);
    return found ? found->value : NULL;
}

void item_assign(struct item *item, struct assignment assignment)
{
    struct assignment *earlier = assignment_in(item, assignment.key, assignment.tres);
    if (assignment.value && earlier)
        *earlier = assignment;
    else if (assignment.value)
        g_array_append_val(item->assignments, assignment);
}

/* With no policy, it has no items. */
static struct exporter described(const struct policy *policy, int64_t now_s, GStringChunk *texts)
{
    static void (*const steps[])(struct exporter *) = {
        describe_cluster,  describe_partitions, describe_qos,
        describe_accounts, describe_limits,     describe_reservations,
    };
    struct exporter exporter = {policy,
                                now_s,
                                texts,
                                .by_identity =
                                    g_hash_table_new_full(item_hash, items_equal, item_free, NULL),
                                .gaps = g_array_new(false, false, sizeof(struct slurm_gap)),
                                .known_gaps = g_hash_table_new(g_str_hash, g_str_equal)};
    for (enum item_kind kind = 0; kind < ITEM_KIND_COUNT; kind++)
        exporter.items[kind] = g_ptr_array_new();
    for (size_t i = 0; policy && i < G_N_ELEMENTS(steps); i++)
        steps[i](&exporter);
    return exporter;
}

static void exporter_release(struct exporter *exporter)
{
    for (enum item_kind kind = 0; kind < ITEM_KIND_COUNT; kind++)
        g_ptr_array_unref(exporter->items[kind]);
    g_hash_table_unref(exporter->by_identity);
    g_array_unref(exporter->gaps);
    g_hash_table_unref(exporter->known_gaps);
}

struct slurm_export *slurm_export(const struct policy *policy, const struct policy *today,
                                  int64_t now_s, GError **error)
{
    g_autoptr(SlurmExport) export = g_new(struct slurm_export, 1);
    *export = (struct slurm_export){g_ptr_array_new(), g_ptr_array_new(),
                                    g_array_new(false, false, sizeof(struct slurm_gap)),
                                    g_string_chunk_new(1 << 14)};
    struct exporter wanted = described(policy, now_s, export->texts);
    struct exporter present = described(today, now_s, export->texts);
    const char *bad_name = wanted.bad_name ? wanted.bad_name : present.bad_name;
    write_difference(&wanted, &present, export);
    exporter_release(&wanted);
    exporter_release(&present);
    if (!bad_name)
        return g_steal_pointer(&export);
    (void)failure(error,
                  "Slurm cannot take the name `%.80s`; use letters, digits, `_`, `.` and `-`, and "
                  "no word of Slurm's own",
                  bad_name);
    return NULL;
}

void slurm_export_free(struct slurm_export *export)
{
    if (!export)
        return;
    g_ptr_array_unref(export->conf_lines);
    g_ptr_array_unref(export->commands);
    g_array_unref(export->gaps);
    g_string_chunk_free(export->texts);
    g_free(export);
}
