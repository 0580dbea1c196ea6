#include "model/aliases.h"

#include "base/text.h"

#include <string.h>

static const size_t places[ALIAS_KINDS] = {
    [ALIAS_PARTITION] = offsetof(struct job_request, partition),
    [ALIAS_QOS] = offsetof(struct job_request, qos),
    [ALIAS_ACCOUNT] = offsetof(struct job_request, account),
    [ALIAS_GPU_TYPE] = offsetof(struct job_request, gpu_type),
};

static const char **names_in(const struct job_request *request, enum alias_kind kind)
{
    return (const char **)((const char *)request + places[kind]);
}

bool policy_knows(const struct policy *policy, enum alias_kind kind, const char *name)
{
    if (kind == ALIAS_PARTITION)
        return policy_partition(policy, name) != NULL;
    if (kind == ALIAS_QOS)
        return policy_qos(policy, name) != NULL;
    if (kind == ALIAS_ACCOUNT)
        return policy->account_count == 0 || policy_account(policy, name);
    g_autofree char *resource = g_strconcat(RESOURCE_GPU_NAME ":", name, NULL);
    return policy_resource(policy, PER_NODE, resource) != NULL;
}

static bool fits(const char *pattern, const char *name)
{
    size_t stem = strcspn(pattern, "*");
    return pattern[stem] ? strncmp(pattern, name, stem) == 0 : strcmp(pattern, name) == 0;
}

/* The alias with the longest pattern wins, so their order is of no account. */
static const char *local_name(const struct policy *policy, enum alias_kind kind, const char *name)
{
    const struct aliases *aliases = &policy->aliases[kind];
    const struct alias *best = NULL;
    for (int32_t i = 0; i < aliases->count; i++) {
        const struct alias *alias = &aliases->all[i];
        if (fits(alias->pattern, name) &&
            (!best || !strchr(alias->pattern, '*') ||
             (strchr(best->pattern, '*') && strlen(alias->pattern) > strlen(best->pattern))))
            best = alias;
    }
    return best && !policy_knows(policy, kind, name) ? best->name : name;
}

void aliases_apply(const struct policy *policy, struct submission *submission)
{
    for (enum alias_kind kind = 0; kind < ALIAS_KINDS; kind++) {
        const char **list = names_in(&submission->request, kind);
        if (!*list || policy->aliases[kind].count == 0)
            continue;
        g_auto(GStrv) names = g_strsplit(*list, ",", -1);
        g_autoptr(GString) local = g_string_new("");
        for (char **name = names; *name; name++) {
            const char *own = local_name(policy, kind, *name);
            if (own && !text_list_has(local->str, own))
                g_string_append_printf(local, "%s%s", local->len ? "," : "", own);
        }
        *list = local->len ? submission_keep(submission, local->str) : NULL;
    }
}

void aliases_add_to_refusal(const struct policy *policy, const struct job_request *request,
                            GError **error)
{
    bool has_unknown = false;
    for (enum alias_kind kind = 0; error && *error && kind < ALIAS_KINDS; kind++) {
        const char *list = *names_in(request, kind);
        g_auto(GStrv) names = g_strsplit(list ? list : "", ",", -1);
        for (char **name = names; *name; name++)
            has_unknown |= !policy_knows(policy, kind, *name);
    }
    if (!has_unknown)
        return;
    g_autofree char *refusal = (*error)->message;
    (*error)->message = g_strdup_printf(
        "%s; `aliases` in the policy can map another site's names to this one's", refusal);
}
