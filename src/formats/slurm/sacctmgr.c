/* What sacctmgr writes: the file of `dump`, and the tables of `show`. */
#include "formats/slurm/site.h"

#include <string.h>

#define COLUMNS_MAX 200

struct reading {
    struct slurm_site *site;
    struct slurm_place place;
    const char *parent; /* in a dump, the account of the lines that follow */
    GError **error;
};

static bool set(struct reading *reading, struct slurm_entry *entry, const char *key,
                const char *value)
{
    struct slurm_site *site = reading->site;
    struct slurm_setting setting = {slurm_site_keep(site, key), slurm_site_keep(site, value),
                                    reading->place.file, reading->place.line};
    return slurm_entry_set(site, entry, setting, reading->error);
}

/* Slurm keeps the names of accounts and QOS in lower case. */
static struct slurm_entry *add_entry(struct reading *reading, const char *kind, const char *name)
{
    struct slurm_site *site = reading->site;
    g_autofree char *lower = g_ascii_strdown(name, -1);
    struct slurm_entry *entry = slurm_entry_new(site, kind, strcmp(kind, "user") ? lower : name,
                                                &reading->place, reading->error);
    if (entry)
        g_ptr_array_add(strcmp(kind, "QOS") ? site->associations : site->qos, entry);
    return entry;
}

/* Cuts off the text up to the next colon outside quotes, and drops the quotes. A quote closes only
 * before a colon or the end, since Slurm does not escape one within a description. */
static char *take_field(char **cursor)
{
    char *field = *cursor;
    if (!field)
        return NULL;
    char *out = field;
    char *in = field;
    for (char quote = 0; *in && (quote || *in != ':'); in++) {
        if (!quote && (*in == '\'' || *in == '"'))
            quote = *in;
        else if (*in == quote && (in[1] == ':' || !in[1]))
            quote = 0;
        else
            *out++ = *in;
    }
    *cursor = *in ? in + 1 : NULL;
    *out = '\0';
    return g_strstrip(field);
}

static bool take_dumped_settings(struct reading *reading, struct slurm_entry *entry, char *cursor)
{
    for (char *field; (field = take_field(&cursor));) {
        char *key = strsep(&field, "=");
        if (*key && !field)
            return slurm_failure(&reading->place, reading->error,
                                 "expected `Key=value`, and found `%.40s`", key);
        if (*key && !set(reading, entry, g_strstrip(key), g_strstrip(field)))
            return false;
    }
    return true;
}

/* `Account - 'physics':Description='physics':Fairshare=5` */
static bool parse_dumped_line(struct reading *reading, char *line)
{
    const char *word = g_strstrip(strsep(&line, "-"));
    const char *name = take_field(&line);
    if (!name || !slurm_list_has("Cluster,Machine,Parent,Account,Project,User,QOS", word))
        return slurm_failure(&reading->place, reading->error,
                             "expected a line of `sacctmgr dump`, such as `Account - 'physics'`");
    if (slurm_list_has("Parent", word)) {
        reading->parent = slurm_site_keep(reading->site, name);
        return true;
    }
    bool is_cluster = slurm_list_has("Cluster,Machine", word);
    const char *kind = slurm_list_has("User,QOS", word) ? "QOS" : "account";
    if (slurm_list_has("User", word))
        kind = "user";
    struct slurm_entry *entry = add_entry(reading, kind, is_cluster ? "root" : name);
    return entry && take_dumped_settings(reading, entry, line) &&
           (is_cluster || strcmp(kind, "QOS") == 0 ||
            set(reading, entry, "ParentName", reading->parent));
}

/* `rule` is the row of dashes that gives the columns' widths, or NULL where `|` parts them. */
static GStrv split_row(const char *line, const char *rule)
{
    if (!rule)
        return g_strsplit(line, "|", COLUMNS_MAX + 1);
    g_autoptr(GStrvBuilder) cells = g_strv_builder_new();
    for (int count = 0; *rule == '-' && count <= COLUMNS_MAX; count++) {
        size_t width = strspn(rule, "-");
        width += strspn(rule + width, " ");
        size_t length = strnlen(line, width);
        g_autofree char *cell = g_strndup(line, length);
        g_strv_builder_add(cells, cell);
        line += length;
        rule += width;
    }
    return g_strv_builder_end(cells);
}

static const char *cell_under(char **headings, char **cells, const char *keys)
{
    for (; *headings; headings++, cells++)
        if (slurm_list_has(keys, *headings))
            return *cells;
    return NULL;
}

typedef struct slurm_entry *row_entry(struct reading *reading, char **headings, char **cells);

static struct slurm_entry *qos_of_row(struct reading *reading, char **headings, char **cells)
{
    const char *name = cell_under(headings, cells, "Name");
    if (name)
        return add_entry(reading, "QOS", name);
    (void)slurm_failure(&reading->place, reading->error,
                        "the table has no column `Name`; save it with `sacctmgr -P show qos`");
    return NULL;
}

static struct slurm_entry *association_of_row(struct reading *reading, char **headings,
                                              char **cells)
{
    const char *account = cell_under(headings, cells, "Account");
    const char *user = cell_under(headings, cells, "User");
    const char *parent = cell_under(headings, cells, "ParentName,Par Name");
    if (!account || !user || !parent) {
        (void)slurm_failure(&reading->place, reading->error,
                            "the table needs the columns Account, User and ParentName; or save the "
                            "accounts with `sacctmgr dump CLUSTER file=FILE`");
        return NULL;
    }
    struct slurm_entry *entry =
        add_entry(reading, *user ? "user" : "account", *user ? user : account);
    return entry && set(reading, entry, "ParentName", *user ? account : parent) ? entry : NULL;
}

static bool parse_row(struct reading *reading, char **headings, char **cells, const char *rule,
                      row_entry *entry_of)
{
    if (g_strv_length(cells) != g_strv_length(headings))
        return slurm_failure(&reading->place, reading->error,
                             "the row has %u columns, and the heading %u", g_strv_length(cells),
                             g_strv_length(headings));
    for (char **cell = cells; *cell; cell++)
        if (g_str_has_suffix(g_strstrip(*cell), "+") && rule)
            return slurm_failure(&reading->place, reading->error,
                                 "sacctmgr has cut `%s` short; save the table with `sacctmgr -P`",
                                 *cell);
    struct slurm_entry *entry = entry_of(reading, headings, cells);
    for (; entry && *headings; headings++, cells++)
        if (**cells && !slurm_list_has("Name,Account,User,ParentName,Par Name", *headings) &&
            !set(reading, entry, *headings, *cells))
            return false;
    return entry != NULL;
}

static char *next_filled_line(struct reading *reading, char **cursor)
{
    for (char *line; (line = slurm_next_line(cursor, &reading->place));) {
        const char *first = line + strspn(line, " \t");
        if (*first && *first != '#')
            return line;
    }
    return NULL;
}

static bool parse_table(struct reading *reading, const char *heading, char *cursor,
                        row_entry *entry_of)
{
    const char *rule = cursor && *cursor == '-' ? next_filled_line(reading, &cursor) : NULL;
    g_auto(GStrv) headings = split_row(heading, rule);
    if (g_strv_length(headings) > COLUMNS_MAX)
        return slurm_failure(&reading->place, reading->error, "a table can have at most %d columns",
                             COLUMNS_MAX);
    for (char **each = headings; *each; each++)
        g_strstrip(*each);
    int row_count = 0;
    for (char *line; (line = next_filled_line(reading, &cursor)); row_count++) {
        g_auto(GStrv) cells = split_row(line, rule);
        if (!parse_row(reading, headings, cells, rule, entry_of))
            return false;
    }
    return row_count > 0 || failure(reading->error, "%s: expected sacctmgr's heading and then rows",
                                    reading->place.file);
}

bool slurm_parse_qos(struct slurm_site *site, const char *text, const char *file, GError **error)
{
    struct reading reading = {site, {slurm_site_keep(site, file), 0}, .error = error};
    g_autofree char *copy = g_strdup(text);
    char *cursor = copy;
    const char *heading = next_filled_line(&reading, &cursor);
    return parse_table(&reading, heading ? heading : "", cursor, qos_of_row);
}

bool slurm_parse_accounts(struct slurm_site *site, const char *text, const char *file,
                          GError **error)
{
    struct reading reading = {site, {slurm_site_keep(site, file), 0}, "root", error};
    g_autofree char *copy = g_strdup(text);
    char *cursor = copy;
    char *line = next_filled_line(&reading, &cursor);
    if (!line)
        return failure(error, "%s is empty; save it with `sacctmgr dump CLUSTER file=FILE`", file);
    if (!strchr(line, '-') && (strchr(line, '|') || (cursor && *cursor == '-')))
        return parse_table(&reading, line, cursor, association_of_row);
    for (; line; line = next_filled_line(&reading, &cursor))
        if (!parse_dumped_line(&reading, g_strstrip(line)))
            return false;
    return true;
}
