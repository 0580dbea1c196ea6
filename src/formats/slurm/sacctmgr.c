/* What sacctmgr writes: the file of `dump`, and the tables of `show`. */
#include "formats/slurm/records.h"

#include <string.h>

#define COLUMNS_MAX 200

struct reading {
    struct slurm_site *site;
    struct slurm_place place;
    const char *parent; /* in a dump, the account of the lines that follow */
    GError **error;
    bool takes_only_qos;
};

static struct slurm_entry *add_record(struct reading *reading, const char *kind, const char *name,
                                      const char *parent)
{
    return slurm_record_add(reading->site, kind, name, parent, &reading->place, reading->error);
}

/* A dump does not quote `GrpTRES=gres/gpu:a100=2`. This tells whether its colon is at `end`. */
static bool ends_in_family(const char *field, const char *end)
{
    const char *item = end;
    while (item > field && !strchr("=,:", item[-1]))
        item--;
    return item > field && item[-1] != ':' &&
           g_ascii_strncasecmp(item, "gres/", strlen("gres/")) == 0;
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
    for (char quote = 0; *in && (quote || *in != ':' || ends_in_family(field, out)); in++) {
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
    for (char *field; (field = take_field(&cursor));)
        if (*field &&
            !slurm_record_assign(reading->site, entry, field, &reading->place, reading->error))
            return false;
    return true;
}

/* `Account - 'physics':Description='physics':Fairshare=5` */
static bool parse_dumped_line(struct reading *reading, char *line)
{
    if (slurm_is_command(line))
        return slurm_parse_command(reading->site, line, &reading->place, reading->error);
    const char *word = g_strstrip(strsep(&line, "-"));
    const char *name = take_field(&line);
    if (!name || !slurm_list_has("Cluster,Machine,Parent,Account,Project,User,QOS", word))
        return slurm_failure(&reading->place, reading->error,
                             "expected a line of `sacctmgr dump`, such as `Account - 'physics'`");
    if (reading->takes_only_qos && !slurm_list_has("QOS", word))
        return true;
    if (slurm_list_has("Parent", word)) {
        reading->parent = slurm_site_keep(reading->site, name);
        return true;
    }
    bool is_cluster = slurm_list_has("Cluster,Machine", word);
    const char *kind = slurm_list_has("User,QOS", word) ? "QOS" : "account";
    if (slurm_list_has("User", word))
        kind = "user";
    bool has_parent = !is_cluster && strcmp(kind, "QOS") != 0;
    struct slurm_entry *entry =
        add_record(reading, kind, is_cluster ? "root" : name, has_parent ? reading->parent : NULL);
    return entry && take_dumped_settings(reading, entry, line);
}

GStrv slurm_split_row(const char *line, const char *rule)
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
    if (cell_under(headings, cells, "Type,Server,Account,User,Cluster")) {
        (void)slurm_failure(&reading->place, reading->error,
                            "this is not the table of QOS; save that with `sacctmgr -P show qos`");
        return NULL;
    }
    if (name)
        return add_record(reading, "QOS", name, NULL);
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
    return *user ? add_record(reading, "user", user, account)
                 : add_record(reading, "account", account, parent);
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
            !slurm_record_set(reading->site, entry, *headings, *cells, &reading->place,
                              reading->error))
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
    g_auto(GStrv) headings = slurm_split_row(heading, rule);
    if (g_strv_length(headings) > COLUMNS_MAX)
        return slurm_failure(&reading->place, reading->error, "a table can have at most %d columns",
                             COLUMNS_MAX);
    for (char **each = headings; *each; each++)
        g_strstrip(*each);
    int row_count = 0;
    for (char *line; (line = next_filled_line(reading, &cursor)); row_count++) {
        g_auto(GStrv) cells = slurm_split_row(line, rule);
        if (!parse_row(reading, headings, cells, rule, entry_of))
            return false;
    }
    return row_count > 0 || failure(reading->error, "%s: expected sacctmgr's heading and then rows",
                                    reading->place.file);
}

static bool begins_a_table(const char *line, const char *next)
{
    return !strchr(line, '-') && !slurm_is_command(line) &&
           (strchr(line, '|') || (next && *next == '-'));
}

static bool parse_any(struct reading *reading, const char *text, row_entry *entry_of)
{
    g_autofree char *copy = g_strdup(text);
    char *cursor = copy;
    char *line = next_filled_line(reading, &cursor);
    if (!line)
        return failure(reading->error, "%s is empty; save it with `%s`", reading->place.file,
                       reading->takes_only_qos ? "sacctmgr -P show qos"
                                               : "sacctmgr dump CLUSTER file=FILE");
    if (reading->takes_only_qos ? !g_str_has_prefix(line, "QOS - ") : begins_a_table(line, cursor))
        return parse_table(reading, line, cursor, entry_of);
    for (; line; line = next_filled_line(reading, &cursor))
        if (!parse_dumped_line(reading, g_strstrip(line)))
            return false;
    return true;
}

bool slurm_parse_qos(struct slurm_site *site, const char *text, const char *file, GError **error)
{
    const GPtrArray *known = site->qos;
    /* One dump may be given for both accounts and QOS. */
    if (known->len > 0 && strcmp(((struct slurm_entry *)known->pdata[0])->file, file) == 0)
        return true;
    struct reading reading = {site, {slurm_site_keep(site, file), 0}, NULL, error, true};
    return parse_any(&reading, text, qos_of_row);
}

bool slurm_parse_accounts(struct slurm_site *site, const char *text, const char *file,
                          GError **error)
{
    struct reading reading = {site, {slurm_site_keep(site, file), 0}, "root", error};
    return parse_any(&reading, text, association_of_row);
}
