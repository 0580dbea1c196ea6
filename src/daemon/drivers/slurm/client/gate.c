#include "daemon/drivers/slurm/client/gate.h"

#include "gate_script.h"

#include <string.h>

#define FIRST_LINE "-- Written by `mete slurm-setup`.\n"
#define SITE_BEGINS "local function define_site_hooks(...) -- the site's own script, unchanged\n"
#define SITE_ENDS "end -- of the site's own script\ndefine_site_hooks()\n\n"

bool gate_has_lua(const struct slurm_entry *cluster)
{
    return slurm_value_has(cluster, "JobSubmitPlugins", "lua") ||
           slurm_value_has(cluster, "JobSubmitPlugins", "job_submit/lua");
}

/* The site's items, less any called `name`, and then `ours`. */
static void append_merged(GString *out, const struct slurm_entry *cluster, const char *key,
                          const char *name, const char *ours)
{
    g_auto(GStrv) items = slurm_items(cluster, key);
    g_string_append_printf(out, "%s=", key);
    for (char **item = items; *item; item++) {
        g_autofree char *called = g_strndup(*item, strcspn(*item, ":*="));
        if (!slurm_list_has(name, called))
            g_string_append_printf(out, "%s,", *item);
    }
    g_string_append_printf(out, "%s\n", ours);
}

char *gate_conf_lines(const struct slurm_entry *cluster)
{
    GString *out = g_string_new(
        "# Written by `mete slurm-setup`. Put these lines in slurm.conf, in place of any with the\n"
        "# same keys, put " GATE_SCRIPT_NAME " beside it, and restart slurmctld.\n");
    append_merged(out, cluster, "JobSubmitPlugins", "lua,job_submit/lua", "lua");
    append_merged(out, cluster, "Licenses", GATE_LICENSE, GATE_LICENSE_SETTING);
    append_merged(out, cluster, "SchedulerParameters", "batch_sched_delay", "batch_sched_delay=0");
    return g_string_free(out, false);
}

/* The site's script becomes the body of a function, so that its `return` and its locals end with
 * it. It is copied in because this file takes its place. */
char *gate_script(const char *site_script)
{
    GString *out = g_string_new(FIRST_LINE "slurm_job_submit, slurm_job_modify = nil, nil\n\n");
    if (site_script)
        g_string_append_printf(out, SITE_BEGINS "%s%s%s" SITE_ENDS, *site_script == '#' ? "--" : "",
                               site_script, g_str_has_suffix(site_script, "\n") ? "" : "\n");
    return g_string_free(g_string_append(out, GATE_SCRIPT_TEXT), false);
}

bool gate_script_is_ours(const char *script)
{
    return g_str_has_prefix(script, FIRST_LINE);
}

char *gate_script_site_part(const char *script)
{
    if (!gate_script_is_ours(script))
        return *script ? g_strdup(script) : NULL;
    const char *begin = strstr(script, SITE_BEGINS);
    const char *end = begin ? g_strrstr(begin, SITE_ENDS) : NULL;
    if (!end)
        return NULL;
    begin += strlen(SITE_BEGINS);
    return g_strndup(begin, end - begin);
}

char *gate_script_read(const char *path, GError **error)
{
    g_autoptr(SlurmSite) site = slurm_site_new();
    GString *text = g_string_new(NULL);
    return g_string_free(text, !slurm_site_load(site, path, text, error));
}
