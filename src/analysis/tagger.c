#include "analysis/tagger.h"

#include <string.h>

struct rule {
    char *tag; /* NULL: taken from the match */
    GRegex *pattern;
};

struct tagger {
    GArray *rules;
    char *matched;
};

static char *wildcard_to_regex(const char *wildcard)
{
    g_autofree char *escaped = g_regex_escape_string(wildcard, -1);
    GString *regex = g_string_new(escaped);
    g_string_replace(regex, "\\*", ".*", 0);
    g_string_replace(regex, "\\?", ".", 0);
    return g_string_free(g_string_append_c(regex, '$'), false);
}

static bool add_rule(struct tagger *tagger, const char *text, GError **error)
{
    size_t tag_length = strcspn(text, "=(");
    bool has_tag = text[tag_length] == '=';
    const char *pattern = has_tag ? text + tag_length + 1 : text;
    if (!*pattern || (has_tag && tag_length == 0))
        return usage_failure(error, "`%s` should be TAG=PATTERN, such as vasp=^vasp", text);
    g_autofree char *regex = *pattern == '*' ? wildcard_to_regex(pattern) : g_strdup(pattern);
    g_autoptr(GError) cause = NULL;
    struct rule rule = {.pattern = g_regex_new(regex, G_REGEX_CASELESS | G_REGEX_RAW, 0, &cause)};
    if (!rule.pattern)
        return usage_failure(error, "%s", cause->message);
    rule.tag = has_tag ? g_strndup(text, tag_length) : NULL;
    g_array_append_val(tagger->rules, rule);
    return true;
}

static void rule_clear(void *data)
{
    struct rule *rule = data;
    g_free(rule->tag);
    g_regex_unref(rule->pattern);
}

struct tagger *tagger_new(const char *const *rules, GError **error)
{
    g_autoptr(Tagger) tagger = g_new0(struct tagger, 1);
    tagger->rules = g_array_new(false, false, sizeof(struct rule));
    g_array_set_clear_func(tagger->rules, rule_clear);
    for (; rules && *rules; rules++)
        if (!add_rule(tagger, *rules, error))
            return NULL;
    return g_steal_pointer(&tagger);
}

void tagger_free(struct tagger *tagger)
{
    if (!tagger)
        return;
    g_array_unref(tagger->rules);
    g_free(tagger->matched);
    g_free(tagger);
}

const char *tagger_tag(struct tagger *tagger, const char *job_name)
{
    for (guint i = 0; job_name && i < tagger->rules->len; i++) {
        const struct rule *rule = &g_array_index(tagger->rules, struct rule, i);
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(rule->pattern, job_name, 0, &match))
            continue;
        if (rule->tag)
            return rule->tag;
        g_autofree char *text = g_match_info_fetch(match, g_match_info_get_match_count(match) > 1);
        g_free(tagger->matched);
        tagger->matched = g_ascii_strdown(text, -1);
        return tagger->matched;
    }
    return NULL;
}
