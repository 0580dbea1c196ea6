#include "formats/pbs/site.h"

#include "base/size.h"
#include "formats/slurm/records.h"

#include <string.h>

#define WORD_BYTES 8

struct slurm_entry *pbs_find(const struct slurm_site *site, const char *kind, const char *name)
{
    g_autofree char *identity = g_strconcat(kind, " ", name, NULL);
    const GPtrArray *found = g_hash_table_lookup(site->records, identity);
    return found ? found->pdata[0] : NULL;
}

struct slurm_entry *pbs_entry(struct slurm_site *site, const char *kind, const char *name,
                              const struct slurm_place *place, GError **error)
{
    struct slurm_entry *entry = pbs_find(site, kind, name);
    if (entry)
        return entry;
    entry = slurm_entry_new(site, kind, name, place, error);
    if (!entry)
        return NULL;
    GPtrArray *alone = g_ptr_array_new();
    g_ptr_array_add(alone, entry);
    g_hash_table_insert(site->records, g_strconcat(kind, " ", name, NULL), alone);
    if (strcmp(kind, "node") == 0)
        g_ptr_array_add(site->nodes, entry);
    return entry;
}

bool pbs_set(struct slurm_site *site, struct slurm_entry *entry, const char *key, const char *value,
             bool adds, const struct slurm_place *place, GError **error)
{
    const char *earlier = adds ? slurm_peek(entry, key) : NULL;
    g_autofree char *list = earlier ? g_strconcat(earlier, ",", value, NULL) : g_strdup(value);
    if (earlier && !slurm_site_afford(site, strlen(list), error)) {
        g_prefix_error(error, "%s:%d: ", place->file, place->line);
        return false;
    }
    return slurm_record_set(site, entry, key, list, place, error);
}

bool pbs_size_parse(const char *text, int64_t bare_bytes, int64_t *size_mib, GError **error)
{
    static const char prefixes[] = "kmgtp";
    char *end = NULL;
    double bytes = (double)g_ascii_strtoull(text, &end, 10);
    const char *prefix = *end ? strchr(prefixes, g_ascii_tolower(*end)) : NULL;
    const char *unit = end + (prefix != NULL);
    if (!g_ascii_isdigit(*text) || (*unit && !slurm_list_has("b,w", unit)))
        return failure(error, "`%.40s` is not a size, such as 64gb", text);
    bytes *= *end ? 1 : (double)bare_bytes;
    bytes *= slurm_list_has("w", unit) ? WORD_BYTES : 1;
    bytes *= prefix ? (double)(INT64_C(1) << 10 * (prefix - prefixes + 1)) : 1;
    *size_mib = (int64_t)MIN(bytes / BYTES_PER_MIB, SIZE_MAX_MIB);
    return true;
}

static bool has_match(const char *pattern, const char *text)
{
    g_autofree char *start = g_strndup(text, 1 << 16);
    return g_regex_match_simple(pattern, start, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

slurm_parser *pbs_parser_for(const char *text)
{
    if (has_match("^(create (queue|node|resource) |set (server|queue|node) )", text))
        return pbs_parse_qmgr;
    if (has_match("^[^\\s=#]++ *+\\n[ \\t]++(state|Mom|np|ntype) = ", text))
        return pbs_parse_nodes;
    if (has_match("(?i)^[ \\t]*+([a-z]{2,8}CFG\\[[^]\\n]*+\\][ "
                  "\\t]++[^\\s=]|(SERVERHOST|ADMIN1|(BACKFILL|RESERVATION|FS)POLICY|"
                  "RESERVATIONDEPTH|(QUEUETIME|FS|CRED|XFACTOR)WEIGHT)[ \\t]++[^\\s=])",
                  text))
        return maui_parse_config;
    return gold_is_balances(text) ? gold_parse_balances : NULL;
}
