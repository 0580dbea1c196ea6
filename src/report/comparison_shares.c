#include "report/comparison.h"

enum group_kind share_kind(const json_t *comparison)
{
    const char *by = json_text_at(json_object_get(comparison, "shares"), "by");
    return g_strcmp0(by, group_kind_name(GROUP_ACCOUNT)) == 0 ? GROUP_ACCOUNT : GROUP_USER;
}

const json_t *share_groups(const json_t *comparison)
{
    return json_object_get(json_object_get(comparison, "shares"), "groups");
}

struct group_columns share_columns(const json_t *comparison)
{
    return (struct group_columns){{
        {"name", share_kind(comparison) == GROUP_ACCOUNT ? "Account" : "User", FIGURE_TEXT},
        {"policy", "Policy", FIGURE_TEXT},
        {"promised_share", "Promised", FIGURE_FRACTION},
        {"delivered_share", "Delivered", FIGURE_FRACTION},
    }};
}

json_t *share_rows(const json_t *comparison, size_t most)
{
    const json_t *groups = share_groups(comparison);
    json_t *rows = json_array();
    for (size_t i = 0; i < MIN(json_array_size(groups), most); i++) {
        const json_t *group = json_array_get(groups, i);
        for (size_t policy = 0; policy < policy_count(comparison); policy++) {
            json_t *row = json_copy((json_t *)policy_at(group, policy));
            json_put_text(row, "name", row_name(group));
            json_put_text(row, "policy", policy_name(comparison, policy));
            json_array_append_new(rows, row);
        }
    }
    return rows;
}
