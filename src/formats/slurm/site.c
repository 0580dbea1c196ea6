#include "formats/slurm/site.h"

#include "base/text.h"
#include "formats/jobs/lines.h"

#include <string.h>

#define TEXT_MAX_MIB 64
#define SETTINGS_MAX 4000000
#define ENTRY_SETTINGS_MAX 500
#define ENTRIES_MAX 500000

static struct slurm_entry *add_entry(struct slurm_site *site, struct slurm_entry entry)
{
    entry.settings = g_array_new(false, false, sizeof(struct slurm_setting));
    g_ptr_array_add(site->entries, g_memdup2(&entry, sizeof entry));
    return site->entries->pdata[site->entries->len - 1];
}

static void entry_free(void *data)
{
    struct slurm_entry *entry = data;
    g_array_unref(entry->settings);
    g_free(entry);
}

struct slurm_site *slurm_site_new(void)
{
    struct slurm_site *site = g_new(struct slurm_site, 1);
    *site = (struct slurm_site){
        .nodes = g_ptr_array_new(),
        .node_sets = g_ptr_array_new(),
        .partitions = g_ptr_array_new(),
        .associations = g_ptr_array_new(),
        .qos = g_ptr_array_new(),
        .reservations = g_ptr_array_new(),
        .records = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                         (GDestroyNotify)g_ptr_array_unref),
        .entries = g_ptr_array_new_with_free_func(entry_free),
        .texts = g_string_chunk_new(1 << 14),
    };
    site->cluster = add_entry(site, (struct slurm_entry){.kind = "cluster"});
    return site;
}

void slurm_site_free(struct slurm_site *site)
{
    if (!site)
        return;
    g_ptr_array_unref(site->nodes);
    g_ptr_array_unref(site->node_sets);
    g_ptr_array_unref(site->partitions);
    g_ptr_array_unref(site->associations);
    g_ptr_array_unref(site->qos);
    g_ptr_array_unref(site->reservations);
    g_hash_table_unref(site->records);
    g_ptr_array_unref(site->entries);
    g_string_chunk_free(site->texts);
    g_free(site);
}

const char *slurm_site_keep(struct slurm_site *site, const char *text)
{
    return g_string_chunk_insert_const(site->texts, text);
}

struct slurm_entry *slurm_entry_new(struct slurm_site *site, const char *kind, const char *name,
                                    const struct slurm_place *place, GError **error)
{
    g_autofree char *printable = text_printable(name);
    bool is_list = strcmp(kind, "node") == 0;
    if (!*name || strcmp(printable, name) != 0 || (!is_list && strchr(name, ',')))
        (void)slurm_failure(place, error, "`%.80s` cannot be the name of a %s", name, kind);
    else if (site->entries->len >= ENTRIES_MAX)
        (void)slurm_failure(place, error, "the files hold over %d entries", ENTRIES_MAX);
    else
        return add_entry(site, (struct slurm_entry){kind, slurm_site_keep(site, name), place->file,
                                                    place->line});
    return NULL;
}

bool slurm_entry_set(struct slurm_site *site, struct slurm_entry *entry,
                     struct slurm_setting setting, GError **error)
{
    if (++site->setting_count > SETTINGS_MAX)
        return slurm_failure(&setting, error, "the files hold over %d settings", SETTINGS_MAX);
    for (guint i = 0; i < entry->settings->len; i++) {
        if (!g_ascii_strcasecmp(g_array_index(entry->settings, struct slurm_setting, i).key,
                                setting.key)) {
            g_array_remove_index(entry->settings, i);
            break;
        }
    }
    g_array_append_val(entry->settings, setting);
    return entry->settings->len <= ENTRY_SETTINGS_MAX ||
           slurm_failure(&setting, error, "a %s can have at most %d different keys", entry->kind,
                         ENTRY_SETTINGS_MAX);
}

bool slurm_list_has(const char *list, const char *item)
{
    size_t item_length = strlen(item);
    while (list && *list) {
        size_t length = strcspn(list, ",");
        if (length == item_length && g_ascii_strncasecmp(list, item, length) == 0)
            return true;
        list += length + (list[length] == ',');
    }
    return false;
}

const struct slurm_setting *slurm_setting(const struct slurm_entry *entry, const char *keys)
{
    const struct slurm_setting *last = NULL;
    for (guint i = 0; i < entry->settings->len; i++) {
        struct slurm_setting *setting = &g_array_index(entry->settings, struct slurm_setting, i);
        if (slurm_list_has(keys, setting->key)) {
            setting->used = true;
            last = setting;
        }
    }
    return last && *last->value && !text_list_has("(null),N/A", last->value) ? last : NULL;
}

const char *slurm_value(const struct slurm_entry *entry, const char *keys)
{
    const struct slurm_setting *setting = slurm_setting(entry, keys);
    return setting ? setting->value : NULL;
}

const char *slurm_peek(const struct slurm_entry *entry, const char *key)
{
    for (guint i = 0; i < entry->settings->len; i++)
        if (slurm_list_has(key, g_array_index(entry->settings, struct slurm_setting, i).key))
            return g_array_index(entry->settings, struct slurm_setting, i).value;
    return NULL;
}

const char *slurm_prevailing_key(const struct slurm_entry *entry, const char *first,
                                 const char *second)
{
    slurm_mark_used(entry, second);
    return slurm_setting(entry, first) ? first : second;
}

bool slurm_value_has(const struct slurm_entry *entry, const char *keys, const char *item)
{
    return slurm_list_has(slurm_value(entry, keys), item);
}

GStrv slurm_items(const struct slurm_entry *entry, const char *keys)
{
    g_autofree char *list = g_strdup(slurm_value(entry, keys));
    g_autoptr(GStrvBuilder) items = g_strv_builder_new();
    for (char *rest = list, *item; (item = strsep(&rest, ","));)
        if (*g_strstrip(item))
            g_strv_builder_add(items, item);
    return g_strv_builder_end(items);
}

bool slurm_enforces(const struct slurm_entry *cluster, const char *what)
{
    const char *list = slurm_value(cluster, "AccountingStorageEnforce");
    if (!list || slurm_list_has("none,no,0", list))
        return false;
    return strcmp(what, "associations") == 0 || slurm_list_has(list, what) ||
           slurm_list_has(list, "all") ||
           (strcmp(what, "limits") == 0 && slurm_list_has(list, "safe"));
}

char *slurm_next_line(char **cursor, struct slurm_place *place)
{
    place->line++;
    return strsep(cursor, "\n");
}

bool slurm_site_afford(struct slurm_site *site, size_t bytes, GError **error)
{
    site->bytes_read += bytes;
    return site->bytes_read <= (size_t)TEXT_MAX_MIB << 20 ||
           failure(error, "a site's files can hold at most %d MiB in all", TEXT_MAX_MIB);
}

bool slurm_site_load(struct slurm_site *site, const char *path, GString *text, GError **error)
{
    g_autoptr(GError) cause = NULL;
    struct lines *lines = lines_open(path, &cause);
    for (struct line line; !cause && lines_next(lines, &line, &cause);) {
        if (strlen(line.text) != line.length)
            (void)failure(&cause, "line %d has a zero byte; this is not text", (int)line.number);
        else
            slurm_site_afford(site, line.length + 1, &cause);
        g_string_append_c(g_string_append(text, line.text), '\n');
    }
    lines_close(lines);
    return !cause || failure(error, "%s: %s", path, cause->message);
}

bool slurm_site_read(struct slurm_site *site, const char *path, slurm_parser *parse, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    return slurm_site_load(site, path, text, error) && parse(site, text->str, path, error);
}
