#include "cli/command.h"
#include "cli/output.h"
#include "cli/output_file.h"
#include "cli/slurm_setup/parts.h"
#include "daemon/drivers/slurm/client/gate.h"

#include <errno.h>
#include <string.h>

/* The script that Slurm now runs, which lies beside slurm.conf; NULL if there is none. */
static char *installed_script(const struct slurm_entry *cluster, const char *conf)
{
    g_autofree char *folder = g_path_get_dirname(conf);
    g_autofree char *path = g_build_filename(folder, GATE_SCRIPT_NAME, NULL);
    bool exists = g_file_test(path, G_FILE_TEST_EXISTS);
    if (exists && !gate_has_lua(cluster))
        command_warn("%s is not chained, as JobSubmitPlugins lacks `lua`; --lua would chain it",
                     path);
    if (!exists && gate_has_lua(cluster))
        command_warn("JobSubmitPlugins has `lua`, but %s is missing, so the site's script is NOT "
                     "chained; name it with --lua",
                     path);
    return exists && gate_has_lua(cluster) ? g_steal_pointer(&path) : NULL;
}

static void warn_of_license(const struct slurm_entry *cluster)
{
    g_auto(GStrv) licenses = slurm_items(cluster, "Licenses");
    for (char **license = licenses; *license; license++) {
        g_autofree char *name = g_strndup(*license, strcspn(*license, ":*="));
        if (strcmp(name, GATE_LICENSE) == 0 && strcmp(*license, GATE_LICENSE_SETTING) != 0)
            command_warn(
                "the site's licence `%s` gives way to the gate's; if jobs use it, rename it",
                *license);
    }
}

/* The site's only copy of its script may be the one in that folder. */
static bool check_nothing_lost(const char *path, bool chains, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return true;
    g_autofree char *old = gate_script_read(path, error);
    if (!old)
        return false;
    g_autofree char *old_site_script = gate_script_site_part(old);
    return !old_site_script || (gate_script_is_ours(old) && chains) ||
           failure(error, "%s holds a script of the site's; write to another folder", path);
}

static void report(const char *conf_path, const char *script_path, const char *chained,
                   bool as_json)
{
    if (as_json) {
        g_autoptr(Json) done = json_pack("{so so so}", "conf", json_text(conf_path), "script",
                                         json_text(script_path), "chained", json_text(chained));
        print_json(done);
        return;
    }
    print_line("Wrote %s and %s.", conf_path, script_path);
    if (chained)
        print_line("The new script runs a copy of %s first.", chained);
    print_line("1. Keep a copy of slurm.conf, and of any " GATE_SCRIPT_NAME " beside it.");
    print_line("2. Put the lines of " GATE_CONF_NAME
               " in slurm.conf, in place of any with those keys.");
    print_line("3. Put " GATE_SCRIPT_NAME " beside slurm.conf, and restart slurmctld.");
    print_line("4. Run `mete slurm-setup --check`.");
    print_line("Slurm schedules as before until `mete serve --backend slurm --mode control` runs.");
}

bool setup_write(const char *folder, const char *conf, const char *site_script, bool as_json,
                 GError **error)
{
    g_autoptr(SlurmSite) site = slurm_site_new();
    if (conf && !slurm_site_read(site, conf, slurm_parse_conf, error))
        return false;
    warn_of_license(site->cluster);
    g_autofree char *source =
        conf && !site_script ? installed_script(site->cluster, conf) : g_strdup(site_script);
    g_autofree char *found = source ? gate_script_read(source, error) : g_strdup("");
    if (!found)
        return false;
    g_autofree char *chained = gate_script_site_part(found);
    g_autofree char *script = gate_script(chained);
    g_autofree char *lines = gate_conf_lines(site->cluster);

    g_autofree char *conf_path = g_build_filename(folder, GATE_CONF_NAME, NULL);
    g_autofree char *script_path = g_build_filename(folder, GATE_SCRIPT_NAME, NULL);
    if (g_mkdir_with_parents(folder, 0755) != 0)
        return failure(error, "cannot make the folder %s: %s", folder, g_strerror(errno));
    if (!check_nothing_lost(script_path, chained != NULL, error) ||
        !output_file_write(conf_path, lines, error) ||
        !output_file_write(script_path, script, error))
        return false;
    report(conf_path, script_path, chained ? source : NULL, as_json);
    return true;
}
