#include "formats/slurm/licenses.h"

#include "formats/slurm/site.h"
#include "model/policy.h"

#include <string.h>

static bool is_kept(const char *name, const struct policy *policy, enum licenses_left_out left_out)
{
    if (policy && policy_license_index(policy, name) >= 0)
        return true;
    return *name && strcmp(name, GATE_LICENSE) != 0 &&
           (left_out == LICENSES_GATE || (left_out == LICENSES_ELSEWHERE && !strchr(name, '@')));
}

char *slurm_licenses_read(const char *list, const struct policy *policy,
                          enum licenses_left_out left_out)
{
    GString *kept = g_string_new(NULL);
    g_auto(GStrv) items = g_strsplit_set(list ? list : "", ",;", -1);
    for (char **item = items; *item; item++) {
        (*item)[strcspn(*item, "|")] = '\0';
        g_strstrip(*item);
        g_autofree char *name = g_strndup(*item, strcspn(*item, ":*="));
        if (is_kept(name, policy, left_out))
            g_string_append_printf(kept, "%s%s", kept->len ? "," : "",
                                   g_strdelimit(*item, "*=", ':'));
    }
    return g_string_free(kept, false);
}
