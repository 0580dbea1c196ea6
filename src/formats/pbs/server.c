/* What qmgr and pbsnodes print, in TORQUE and in OpenPBS. Nodes get Slurm's keys. */
#include "formats/pbs/site.h"

#include <inttypes.h>
#include <string.h>

struct reading {
    struct slurm_site *site;
    struct slurm_place place;
    GError **error;
};

static bool set(const struct reading *reading, struct slurm_entry *entry, const char *key,
                const char *value, bool adds)
{
    return pbs_set(reading->site, entry, key, value, adds, &reading->place, reading->error);
}

static bool set_memory(const struct reading *reading, struct slurm_entry *node, const char *value)
{
    int64_t memory_mib = 0;
    if (!pbs_size_parse(value, 1, &memory_mib, reading->error)) {
        g_prefix_error(reading->error, "%s:%d: ", reading->place.file, reading->place.line);
        return false;
    }
    g_autofree char *text = g_strdup_printf("%" PRId64, memory_mib);
    return set(reading, node, "RealMemory", text, false);
}

/* The rest of what is shown of a node tells of its present state. */
static bool set_on_node(const struct reading *reading, struct slurm_entry *node, const char *key,
                        const char *value, bool adds)
{
    const char *physical = slurm_list_has("status", key) ? strstr(value, "physmem=") : NULL;
    if (physical) {
        physical += strlen("physmem=");
        g_autofree char *size = g_strndup(physical, strcspn(physical, ","));
        return set_memory(reading, node, size);
    }
    if (slurm_list_has("resources_available.mem", key))
        return set_memory(reading, node, value);
    if (slurm_list_has("np,resources_available.ncpus", key))
        return set(reading, node, "CPUs", value, false);
    if (slurm_list_has("properties", key))
        return set(reading, node, "Features", value, adds);
    if (slurm_list_has("gpus,resources_available.ngpus", key)) {
        g_autofree char *gres = g_strconcat("gpu:", value, NULL);
        return set(reading, node, "Gres", gres, false);
    }
    bool is_policy = slurm_list_has("queue", key) ||
                     (g_str_has_prefix(key, "resources_available.") &&
                      !slurm_list_has("arch,host,vnode,vmem,hpmem", strchr(key, '.') + 1));
    return !is_policy || set(reading, node, key, value, adds);
}

static char *next_word(char **cursor)
{
    if (*cursor)
        *cursor += strspn(*cursor, " \t");
    char *word = strsep(cursor, " \t");
    return word ? word : "";
}

/* `key = value` or `key += value`, where the value may be in quotes. */
static bool assign(const struct reading *reading, struct slurm_entry *entry, char *text)
{
    char *key = strsep(&text, "=");
    if (!text)
        return slurm_failure(&reading->place, reading->error,
                             "expected `attribute = value`, and found `%.40s`", key ? key : "");
    bool adds = g_str_has_suffix(key, "+");
    key[strlen(key) - adds] = '\0';
    if (g_str_has_suffix(key, "-"))
        return slurm_failure(&reading->place, reading->error,
                             "`-=` cannot be read; give the output of `qmgr -c 'print server'`");
    g_strstrip(key);
    g_strstrip(g_strdelimit(text, "\"", ' '));
    return strcmp(entry->kind, "node") == 0 ? set_on_node(reading, entry, key, text, adds)
                                            : set(reading, entry, key, text, adds);
}

static bool parse_directive(const struct reading *reading, char *line)
{
    const char *verb = next_word(&line);
    const char *noun = next_word(&line);
    if (!slurm_list_has("create,set", verb))
        return slurm_failure(&reading->place, reading->error,
                             "expected a line of `qmgr -c 'print server'`, and found `%.40s`",
                             verb);
    if (strcmp(noun, "server") == 0)
        return assign(reading, reading->site->cluster, line);
    if (strcmp(noun, "queue") != 0 && strcmp(noun, "node") != 0)
        return true; /* the types of resources, hooks and the like */
    struct slurm_entry *entry = pbs_entry(reading->site, *noun == 'q' ? "queue" : "node",
                                          next_word(&line), &reading->place, reading->error);
    return entry && (!line || assign(reading, entry, line));
}

bool pbs_parse_qmgr(struct slurm_site *site, const char *text, const char *file, GError **error)
{
    g_autofree char *copy = g_strdup(text);
    struct reading reading = {site, {slurm_site_keep(site, file), 0}, error};
    for (char *cursor = copy, *line; (line = slurm_next_line(&cursor, &reading.place));)
        if (*g_strstrip(line) && *line != '#' && !parse_directive(&reading, line))
            return false;
    return true;
}

bool pbs_parse_nodes(struct slurm_site *site, const char *text, const char *file, GError **error)
{
    g_autofree char *copy = g_strdup(text);
    struct reading reading = {site, {slurm_site_keep(site, file), 0}, error};
    struct slurm_entry *node = NULL;
    for (char *cursor = copy, *line; (line = slurm_next_line(&cursor, &reading.place));) {
        bool is_attribute = node && g_ascii_isspace(*line);
        if (!*g_strstrip(line) || *line == '#' || (is_attribute && !strchr(line, '=')))
            continue;
        if (!is_attribute && strpbrk(line, " \t=,"))
            return slurm_failure(
                &reading.place, error,
                "expected a node's name, as `pbsnodes -a` prints it, and found `%.40s`", line);
        /* A virtual node is named like `n1[0]`, which a host list would expand. */
        if (!is_attribute)
            node = pbs_entry(site, "node",
                             g_strchomp(g_strdelimit(g_strdelimit(line, "[", '-'), "]", ' ')),
                             &reading.place, error);
        if (!node || (is_attribute && !assign(&reading, node, line)))
            return false;
    }
    return true;
}
