/* slurm.conf: its lines, its defaults and its includes. */
#include "formats/slurm/records.h"

#include "base/text.h"

#include <fnmatch.h>
#include <string.h>

#define BLANKS " \t\r\v\f"
#define KEY_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_."
#define NOT_INHERITED "ExclusiveUser,ExclusiveTopo,SelectTypeParameters"
#define INCLUDE_DEPTH_MAX 16
#define INCLUDES_MAX 10000

struct reading {
    struct slurm_site *site;
    const char *folder; /* of the first file */
    struct slurm_entry *node_defaults;
    struct slurm_entry *partition_defaults;
    GPtrArray *open_files; /* the real paths of the includes being read */
    int include_count;
    GError **error;
};

static bool parse_text(struct reading *reading, const char *text, const char *file);

/* Appends a line without its comment and escapes. True if it goes on in the next one. */
static bool append_line(GString *statement, const char *line)
{
    if (statement->len > 0 && statement->str[statement->len - 1] == ',')
        line += strspn(line, BLANKS);
    for (; *line && *line != '#'; line++) {
        const char *after = line + 1 + strspn(line + 1, *line == '\\' ? BLANKS : "");
        if (*line == '\\' && (!*after || (*after == '#' && after > line + 1)))
            return true;
        line += *line == '\\';
        g_string_append_c(statement, *line);
    }
    return false;
}

static bool starts_a_setting(const char *text)
{
    size_t length = strspn(text, KEY_CHARACTERS);
    return length > 0 && text[length] == '=';
}

/* The length of a value in quotes, with them. Other quotes are part of a value. */
static size_t quoted_length(const char *text)
{
    const char *end = *text == '"' ? strchr(text + 1, '"') : NULL;
    return end && (!end[1] || strchr(BLANKS, end[1])) ? (size_t)(end + 1 - text) : 0;
}

/* Slurm allows blanks around the `=`. It takes `+=` and the like here too, but only as `=`. */
static bool take_setting(struct reading *reading, const char **cursor, bool stands_alone,
                         struct slurm_setting *setting)
{
    const char *text = *cursor;
    g_autofree char *key = g_strndup(text, strspn(text, KEY_CHARACTERS));
    text += strlen(key);
    text += strspn(text, BLANKS);
    text += *text && strchr("+-*/", *text);
    if (!*key || *text++ != '=')
        return slurm_failure(setting, reading->error,
                             "expected `Key=value`, as in a slurm.conf, and found `%.40s`",
                             *cursor);
    if (stands_alone || !starts_a_setting(text + strspn(text, BLANKS)))
        text += strspn(text, BLANKS);
    size_t quoted = quoted_length(text);
    size_t length = quoted ? quoted : strcspn(text, BLANKS);
    g_autofree char *value = quoted ? g_strndup(text + 1, length - 2) : g_strndup(text, length);
    setting->key = slurm_site_keep(reading->site, key);
    setting->value = slurm_site_keep(reading->site, value);
    *cursor = text + length + strspn(text + length, BLANKS);
    return true;
}

/* Slurm's other files, and what scontrol shows, have the same syntax, but keys of their own. */
static bool check_belongs(struct reading *reading, const struct slurm_entry *entry,
                          const struct slurm_setting *setting)
{
    static const struct {
        const char *kinds;
        const char *keys;
        const char *home;
    } strangers[] = {
        {"node,cluster", "Name,File,Files,MultipleFiles,AutoDetect,Count,Cores,Links,Type",
         "gres.conf; give slurm.conf, whose `Gres` says all that a policy needs"},
        {"node,cluster", "Helper,BasePath,AutoBasePath", "a plugin's file; give slurm.conf"},
        {"node", "CPUTot,CPUAlloc,Arch", "`scontrol show node`; give slurm.conf"},
        {"cluster", "DbdHost,StorageType,StorageHost,StoragePass",
         "slurmdbd.conf; give slurm.conf"},
        {"cluster", "SwitchName,BlockName", "topology.conf; give slurm.conf"},
        {"cluster",
         "CgroupPlugin,CgroupAutomount,ConstrainCores,ConstrainRAMSpace,ConstrainDevices",
         "cgroup.conf; give slurm.conf"},
        {"cluster", "ReservationName",
         "`scontrol show reservation`; give that with --reservations"},
        {"cluster",
         "Nodes,MaxTime,DefaultTime,AllowGroups,AllowAccounts,AllowQos,TRESBillingWeights,Default,"
         "PriorityTier,CPUs,RealMemory,Sockets,CoresPerSocket,Gres,Weight,Feature,Features",
         "the line of a partition or a node; end the line before it with `\\`"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(strangers); i++)
        if (slurm_list_has(strangers[i].kinds, entry->kind) &&
            slurm_list_has(strangers[i].keys, setting->key))
            return slurm_failure(setting, reading->error, "`%s` belongs in %s", setting->key,
                                 strangers[i].home);
    return true;
}

static bool take_settings(struct reading *reading, const char *cursor, struct slurm_entry *entry,
                          const struct slurm_place *place)
{
    struct slurm_setting setting = {.file = place->file, .line = place->line};
    while (*cursor)
        if (!take_setting(reading, &cursor, false, &setting) ||
            !check_belongs(reading, entry, &setting) ||
            !slurm_entry_set(reading->site, entry, setting, reading->error))
            return false;
    return true;
}

/* An entry named DEFAULT goes to `defaults`, where it adds to the one before. */
static bool add_entry(struct reading *reading, struct slurm_entry *entry, const char *settings,
                      GPtrArray *list, struct slurm_entry **defaults)
{
    if (!entry)
        return false;
    const GArray *inherited = defaults && *defaults ? (*defaults)->settings : NULL;
    for (guint i = 0; inherited && i < inherited->len; i++) {
        struct slurm_setting setting = g_array_index(inherited, struct slurm_setting, i);
        if (!slurm_list_has(NOT_INHERITED, setting.key) &&
            !slurm_entry_set(reading->site, entry, setting, reading->error))
            return false;
    }
    if (defaults && g_ascii_strcasecmp(entry->name, "DEFAULT") == 0)
        *defaults = entry;
    else
        g_ptr_array_add(list, entry);
    return take_settings(reading, settings, entry, &(struct slurm_place){entry->file, entry->line});
}

static bool parse_settings(struct reading *reading, const char *text,
                           const struct slurm_place *place)
{
    struct slurm_site *site = reading->site;
    struct slurm_setting first = {.file = place->file, .line = place->line};
    if (!take_setting(reading, &text, true, &first))
        return false;
    const struct {
        const char *key;
        const char *kind;
        GPtrArray *list;
        struct slurm_entry **defaults;
    } kinds[] = {
        {"NodeName", "node", site->nodes, &reading->node_defaults},
        {"NodeSet", "node set", site->node_sets, NULL},
        {"PartitionName", "partition", site->partitions, &reading->partition_defaults},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (slurm_list_has(kinds[i].key, first.key))
            return add_entry(
                reading, slurm_entry_new(site, kinds[i].kind, first.value, place, reading->error),
                text, kinds[i].list, kinds[i].defaults);
    /* The rest of such a line describes those machines, and not the cluster. */
    bool has_own_keys = slurm_list_has("DownNodes,FrontendName", first.key);
    return check_belongs(reading, site->cluster, &first) &&
           slurm_entry_set(site, site->cluster, first, reading->error) &&
           (has_own_keys || take_settings(reading, text, site->cluster, place));
}

/* The last part of `pattern` may have a `*`. True if its file, or then its folder, exists. */
static bool add_matches(const char *pattern, GPtrArray *paths)
{
    g_autofree char *folder = g_path_get_dirname(pattern);
    g_autofree char *wanted = g_path_get_basename(pattern);
    if (!strchr(wanted, '*')) {
        if (g_file_test(pattern, G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(paths, g_strdup(pattern));
        return paths->len > 0;
    }
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (*name != '.' && fnmatch(wanted, name, 0) == 0 &&
            g_file_test(path, G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    g_ptr_array_sort(paths, text_compare_pointed_to);
    return listing != NULL;
}

/* A copy of a site's files has lost its absolute paths, so ever shorter ends of the path are tried
 * beside the first file, and beside the one that includes it. */
static bool find_include(const struct reading *reading, const char *name, const char *includer,
                         GPtrArray *paths)
{
    if (g_path_is_absolute(name) && add_matches(name, paths))
        return true;
    g_autofree char *nearer = g_path_get_dirname(includer);
    for (const char *end = name; end; end = strchr(end + 1, '/')) {
        g_autofree char *by_first = g_build_filename(reading->folder, end, NULL);
        g_autofree char *by_includer = g_build_filename(nearer, end, NULL);
        if (add_matches(by_first, paths) || add_matches(by_includer, paths))
            return true;
        if (!g_path_is_absolute(name))
            break;
    }
    return false;
}

static bool include_file(struct reading *reading, const char *path, const struct slurm_place *place)
{
    g_autofree char *real_path = realpath(path, NULL);
    if (real_path &&
        g_ptr_array_find_with_equal_func(reading->open_files, real_path, g_str_equal, NULL))
        return slurm_failure(place, reading->error, "a cycle: %s comes to include itself", path);
    if (reading->open_files->len > INCLUDE_DEPTH_MAX)
        return slurm_failure(place, reading->error, "includes can be nested at most %d deep",
                             INCLUDE_DEPTH_MAX);
    if (++reading->include_count > INCLUDES_MAX)
        return slurm_failure(place, reading->error, "at most %d files can be included",
                             INCLUDES_MAX);
    g_autoptr(GString) text = g_string_new(NULL);
    g_ptr_array_add(reading->open_files, real_path ? real_path : (char *)path);
    bool ok = slurm_site_load(reading->site, path, text, reading->error) &&
              parse_text(reading, text->str, path);
    g_ptr_array_remove_index(reading->open_files, reading->open_files->len - 1);
    return ok;
}

static bool parse_include(struct reading *reading, const char *written,
                          const struct slurm_place *place)
{
    if (strlen(written) >= PATH_MAX)
        return slurm_failure(place, reading->error, "a path is at most %d bytes long", PATH_MAX);
    g_autofree char *bare = g_strstrip(g_strdelimit(g_strdup(written), "\"", ' '));
    const char *cluster = slurm_value(reading->site->cluster, "ClusterName");
    g_autofree char *short_cluster = g_strndup(cluster ? cluster : "%c", NAME_MAX);
    g_autofree char *lower_cluster = g_ascii_strdown(short_cluster, -1);
    g_autoptr(GString) name = g_string_new(bare);
    g_string_replace(name, "%c", lower_cluster, 0);

    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    if (name->len >= PATH_MAX || !find_include(reading, name->str, place->file, paths))
        return slurm_failure(place, reading->error,
                             "the included file `%.200s` is missing; put a copy of it in %s",
                             name->str, reading->folder);
    for (guint i = 0; i < paths->len; i++)
        if (!include_file(reading, paths->pdata[i], place))
            return false;
    return true;
}

static bool parse_statement(struct reading *reading, const char *text,
                            const struct slurm_place *place)
{
    size_t word = strlen("include");
    if (g_ascii_strncasecmp(text, "include", word) == 0 && g_ascii_isspace(text[word]))
        return parse_include(reading, text + word, place);
    if (slurm_is_command(text))
        return slurm_parse_command(reading->site, text, place, reading->error);
    return !*text || parse_settings(reading, text, place);
}

static bool parse_text(struct reading *reading, const char *text, const char *file)
{
    g_autofree char *copy = g_strdup(text);
    g_autoptr(GString) statement = g_string_new(NULL);
    struct slurm_place place = {slurm_site_keep(reading->site, file), 0};
    for (char *cursor = copy, *line; (line = slurm_next_line(&cursor, &place));) {
        const struct slurm_place start = place;
        g_string_truncate(statement, 0);
        while (line && append_line(statement, line))
            line = slurm_next_line(&cursor, &place);
        if (!parse_statement(reading, g_strstrip(statement->str), &start))
            return false;
    }
    return true;
}

bool slurm_parse_conf(struct slurm_site *site, const char *text, const char *file, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(file);
    g_autofree char *real_path = realpath(file, NULL);
    g_autoptr(GPtrArray) open_files = g_ptr_array_new();
    g_ptr_array_add(open_files, real_path ? real_path : (char *)file);
    struct reading reading = {site, folder, .open_files = open_files, .error = error};
    site->cluster->file = slurm_site_keep(site, file);
    if (!parse_text(&reading, text, file))
        return false;
    /* A file with nothing but defaults describes the one partition that a policy then has. */
    if (site->partitions->len == 0 && reading.partition_defaults) {
        reading.partition_defaults->name = "main";
        g_ptr_array_add(site->partitions, reading.partition_defaults);
    }
    return true;
}

bool slurm_parse_shown_config(struct slurm_site *site, const char *text, const char *file,
                              GError **error)
{
    g_autofree char *copy = g_strdup(text);
    struct slurm_place place = {slurm_site_keep(site, file), 0};
    /* After the first empty line come the settings of plugins. */
    for (char *cursor = copy, *line; (line = slurm_next_line(&cursor, &place)) && *line;) {
        char *key = strsep(&line, "=");
        if (!line)
            continue;
        struct slurm_setting setting = {slurm_site_keep(site, g_strstrip(key)),
                                        slurm_site_keep(site, g_strstrip(line)), place.file,
                                        place.line};
        if (!slurm_entry_set(site, site->cluster, setting, error))
            return false;
    }
    return true;
}
