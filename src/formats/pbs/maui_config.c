/* maui.cfg and moab.cfg: lines of `PARAMETER VALUE` or `PARAMETER[NAME] KEY=VALUE ...`. */
#include "formats/pbs/site.h"

#include <string.h>

#define BLANKS " \t"
#define LIST_KEYS                                                                                  \
    "QLIST,QFLAGS,FLAGS,USERLIST,GROUPLIST,ACCOUNTLIST,CLASSLIST,QOSLIST,MEMBERULIST,"             \
    "REQUIREDUSERLIST"

struct statement {
    struct slurm_site *site;
    struct slurm_place place;
    GError **error;
    const char *parameter;
    const char *index; /* or NULL */
    char *rest;
};

/* Cuts off the text up to a blank outside quotes, and drops those. NULL at the end. */
static char *next_word(char **rest)
{
    char *word = *rest + strspn(*rest, BLANKS);
    char *out = word;
    char *at = word;
    for (char quote = 0; *at && (quote || !strchr(BLANKS, *at)); at++) {
        if (*at == quote)
            quote = 0;
        else if (!quote && strchr("'\"", *at) && strchr(at + 1, *at))
            quote = *at;
        else
            *out++ = *at;
    }
    bool is_last = at == word;
    *rest = at + (*at != '\0');
    *out = '\0';
    return is_last ? NULL : word;
}

static bool set_attribute(const struct statement *statement, struct slurm_entry *entry,
                          const char *key, char *value, bool adds)
{
    bool is_list = slurm_list_has(LIST_KEYS, key);
    return pbs_set(statement->site, entry, key, is_list ? g_strdelimit(value, ":", ',') : value,
                   adds || is_list, &statement->place, statement->error);
}

static bool set_attributes(const struct statement *statement, struct slurm_entry *entry)
{
    for (char *rest = statement->rest, *word; entry && (word = next_word(&rest));) {
        char *key = strsep(&word, "=");
        if (!word || !*key || g_str_has_suffix(key, "-"))
            return slurm_failure(&statement->place, statement->error,
                                 "expected `KEY=VALUE`, and found `%.40s`", key);
        bool adds = key[1] && g_str_has_suffix(key, "+");
        key[strlen(key) - adds] = '\0';
        if (!set_attribute(statement, entry, key, word, adds))
            return false;
    }
    return entry != NULL;
}

/* Before SRCFG, each attribute was a parameter: `SRHOSTLIST[0] n1 n2`, and `SRWENDTIME[0]` in a
 * week. */
static bool set_on_numbered_reservation(const struct statement *statement)
{
    const char *key = statement->parameter + strlen("SR");
    key += slurm_list_has("WSTARTTIME,WENDTIME", key);
    g_autoptr(GString) items = g_string_new(NULL);
    for (char *rest = statement->rest, *word; (word = next_word(&rest));)
        g_string_append_printf(items, "%s%s", items->len ? "," : "", word);
    struct slurm_entry *entry = pbs_entry(statement->site, "reservation", statement->index,
                                          &statement->place, statement->error);
    return entry && set_attribute(statement, entry, key, items->str, false);
}

static bool take_statement(const struct statement *statement)
{
    static const char *const kinds[][2] = {{"USERCFG", "user"},        {"GROUPCFG", "group"},
                                           {"ACCOUNTCFG", "account"},  {"QOSCFG", "QOS"},
                                           {"CLASSCFG", "queue"},      {"SRCFG", "reservation"},
                                           {"NODECFG", "node setting"}};
    struct slurm_site *site = statement->site;
    const struct slurm_place *place = &statement->place;
    const char *index = statement->index;
    for (size_t i = 0; index && i < G_N_ELEMENTS(kinds); i++)
        if (slurm_list_has(kinds[i][0], statement->parameter))
            return set_attributes(statement,
                                  pbs_entry(site, kinds[i][1], index, place, statement->error));
    if (index && g_ascii_strncasecmp(statement->parameter, "SR", 2) == 0 && statement->parameter[2])
        return set_on_numbered_reservation(statement);
    if (slurm_list_has("ADMINCFG", statement->parameter) && g_strcmp0(index, "1") == 0 &&
        g_ascii_strncasecmp(statement->rest, "USERS=", strlen("USERS=")) == 0) {
        statement->rest[strcspn(statement->rest, BLANKS)] = '\0';
        return pbs_set(site, site->cluster, "ADMIN1", statement->rest + strlen("USERS="), true,
                       place, statement->error);
    }
    bool is_pool = slurm_list_has("RESERVATIONDEPTH,RESERVATIONQOSLIST", statement->parameter);
    struct slurm_entry *entry =
        is_pool ? pbs_entry(site, "pool", index ? index : "0", place, statement->error)
                : site->cluster;
    if (is_pool || slurm_list_has("ADMIN1", statement->parameter))
        g_strdelimit(statement->rest, BLANKS, ',');
    return entry && pbs_set(site, entry, statement->parameter, statement->rest, false, place,
                            statement->error);
}

static bool parse_statement(struct statement *statement, char *text)
{
    statement->rest = text;
    char *word = strsep(&statement->rest, BLANKS);
    if (!statement->rest || strchr(word, '=') ||
        (strchr(word, '[') && !g_str_has_suffix(word, "]")))
        return slurm_failure(
            &statement->place, statement->error,
            "expected `PARAMETER VALUE` or `PARAMETER[NAME] KEY=VALUE`, and found `%.40s`", word);
    g_strstrip(statement->rest);
    statement->parameter = strsep(&word, "[");
    statement->index = word;
    if (word)
        word[strlen(word) - 1] = '\0';
    return take_statement(statement);
}

/* Appends a line without its comment. True if it goes on in the next one. */
static bool append_words(GString *text, char *line)
{
    line[strcspn(line, "#")] = '\0';
    bool goes_on = g_str_has_suffix(g_strchomp(line), "\\");
    g_string_append_len(text, line, (gssize)strlen(line) - goes_on);
    return goes_on;
}

bool maui_parse_config(struct slurm_site *site, const char *text, const char *file, GError **error)
{
    g_autofree char *copy = g_strdup(text);
    g_autoptr(GString) joined = g_string_new(NULL);
    struct slurm_place place = {slurm_site_keep(site, file), 0};
    for (char *cursor = copy, *line; (line = slurm_next_line(&cursor, &place));) {
        struct statement statement = {site, place, error};
        if (g_str_has_prefix(line, "#INCLUDE ") &&
            !pbs_set(site, site->cluster, "#INCLUDE", g_strstrip(line + strlen("#INCLUDE ")), true,
                     &place, error))
            return false;
        g_string_truncate(joined, 0);
        while (line && append_words(joined, line))
            line = slurm_next_line(&cursor, &place);
        if (*g_strstrip(joined->str) && !parse_statement(&statement, joined->str))
            return false;
    }
    return true;
}
